cmake_minimum_required(VERSION 3.16)
project(game CXX)

add_subdirectory(.. kymo)

add_executable(game game.cpp)
target_link_libraries(game PRIVATE kymo::static)
