# add_subdirectory this folder, and link kymo::static or kymo::shared.
cmake_minimum_required(VERSION 3.16)
project(kymo C)

option(KYMO_ENABLE "Compile kymo's instrumentation in" ON)
set(KYMO_LIBRARY_DIR "" CACHE PATH "Where kymo_c is already built. If it is empty, cargo builds it")

foreach(kind static shared)
    add_library(kymo_${kind} INTERFACE)
    add_library(kymo::${kind} ALIAS kymo_${kind})
    target_include_directories(kymo_${kind} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
endforeach()
if(NOT KYMO_ENABLE)
    return()
endif()

set(folder "${KYMO_LIBRARY_DIR}")
if(NOT KYMO_LIBRARY_DIR)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/cargo/release")
endif()
find_package(Threads REQUIRED)
if(MSVC)
    set(static "${folder}/kymo_c.lib")
    set(shared "${folder}/kymo_c.dll.lib")
    set(system ntdll userenv ws2_32 dbghelp)
else()
    set(static "${folder}/libkymo_c.a")
    set(shared "${folder}/libkymo_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
    set(system Threads::Threads ${CMAKE_DL_LIBS} m)
endif()
target_link_libraries(kymo_static INTERFACE "${static}" ${system})
target_link_libraries(kymo_shared INTERFACE "${shared}")
target_compile_definitions(kymo_static INTERFACE KYMO_ENABLE)
target_compile_definitions(kymo_shared INTERFACE KYMO_ENABLE)

if(NOT KYMO_LIBRARY_DIR)
    add_custom_target(kymo_cargo
        COMMAND cargo build --release --locked -p kymo-c --target-dir "${CMAKE_CURRENT_BINARY_DIR}/cargo"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        BYPRODUCTS "${static}" "${shared}")
    add_dependencies(kymo_static kymo_cargo)
    add_dependencies(kymo_shared kymo_cargo)
endif()
