// Short programs, each of which uses Tracy in one awkward way.
//
//   scenarios NAME
//
// A scenario that pauses goes on when its standard input closes.
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "tracy/Tracy.hpp"
#include "tracy/TracyC.h"

static void nap(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

static void pause_for_test() {
    while (getchar() != EOF) {}
}

static void one_zone() { ZoneScopedN("only"); }

static void sleeps() {
    const char* count = getenv("SLEEPS");
    for (int left = count ? atoi(count) : 5; left > 0; left--) {
        ZoneScopedN("sleep");
        nap(30);
    }
}

static void end_without_begin() {
    using namespace tracy;
    {
        TracyQueuePrepare(QueueType::ZoneEnd);
        MemWrite(&item->zoneEnd.time, Profiler::GetTime());
        TracyQueueCommit(zoneEndThread);
    }
    ZoneScopedN("outer");
    { ZoneScopedN("inner"); }
}

static void ended_twice() {
    TracyCZoneN(outer, "outer", 1);
    TracyCZoneN(inner, "inner", 1);
    TracyCZoneEnd(inner);
    TracyCZoneEnd(inner);
    { ZoneScopedN("later"); }
    TracyCZoneEnd(outer);
}

static void overlap() {
    TracyCZoneN(a, "a", 1);
    TracyCZoneN(b, "b", 1);
    TracyCZoneText(a, "for a", 5);
    TracyCZoneEnd(a);
    nap(1);
    TracyCZoneText(b, "for b", 5);
    TracyCZoneEnd(b);
}

static void end_on_another_thread() {
    TracyCZoneN(handed, "handed over", 1);
    { ZoneScopedN("before"); }
    std::thread([&] {
        TracyCZoneEnd(handed);
        TracyMessageL("ended");
    }).join();
    // The client sends one thread's events at a time, in no set order. The test reads the end before this goes on.
    pause_for_test();
    { ZoneScopedN("after"); }
}

static void odd_plot() {
    for (double value : {1.0, double(NAN), double(INFINITY), 2.0}) TracyPlot("odd", value);
    ZoneScopedN("after");
}

static void texts() {
    static char longest[65534];
    memset(longest, 'x', sizeof longest);
    memcpy(longest + sizeof longest - 2, "\xC3\xA9", 2);
    for (size_t length : {size_t(255), size_t(256), sizeof longest}) TracyMessage(longest, length);
    TracyMessage("\xFF\0\xFE", 3);
    TracyMessageL("literal \xFF");
    ZoneScopedN("name \xFF");
    ZoneText(longest, sizeof longest);
}

static void diagnostics() {
    using namespace tracy;
    Profiler::LogString(MessageSourceType::Tracy, MessageSeverity::Debug, 0, 0, "chatter");
    Profiler::LogString(MessageSourceType::Tracy, MessageSeverity::Error, 0, 0, "trouble");
}

static void copies_of_a_name() {
    static char first[] = "load", second[] = "load";
    for (int i = 0; i < 3; i++) {
        FrameMarkStart(first);
        FrameMarkEnd(second);
        TracyPlot(i % 2 ? first : second, int64_t(i));
    }
}

constexpr uint32_t kSites = 100000;

static void static_sites() {
    static char names[kSites][8];
    static tracy::SourceLocationData sites[kSites];
    for (uint32_t i = 0; i < kSites; i++) {
        snprintf(names[i], sizeof names[i], "s%u", i);
        sites[i] = {names[i], "function", "file.cpp", i, 0};
        tracy::ScopedZone zone(&sites[i], 0, true);
    }
}

static void dynamic_sites() {
    for (uint32_t i = 0; i < kSites; i++) {
        char name[8];
        const size_t length = snprintf(name, sizeof name, "s%u", i);
        tracy::ScopedZone zone(i, "file.cpp", 8, "function", 8, name, length, 0, 0, true);
    }
}

static void short_threads() {
    for (int batch = 0; batch < 100; batch++) {
        std::thread threads[100];
        for (auto& thread : threads) thread = std::thread([] {
            ZoneScopedN("life");
            ZoneValue(tracy::GetThreadHandle());
        });
        for (auto& thread : threads) thread.join();
    }
}

static void named_late() {
    std::thread([] {
        TracyMessageL("unnamed yet");
        pause_for_test();
        tracy::SetThreadName("late name");
    }).join();
}

static void recurse(int depth) {
    ZoneScopedN("recurse");
    if (depth > 1) recurse(depth - 1);
}

// Each zone holds its length by the OS's clock, measured from inside and from outside. Between them come other events
// that move the thread's clock, and a pause too long for a 16-bit time.
static void timed() {
    using namespace std::chrono;
    static const ___tracy_source_location_data gpu{"gpu", "timed", __FILE__, __LINE__, 0};
    const auto before = steady_clock::now();
    nanoseconds inside;
    {
        ZoneScopedN("timed");
        const auto start = steady_clock::now();
        nap(20);
        const auto section = TracySectionEnter("section");
        nap(20);
        ___tracy_emit_gpu_zone_begin({(uint64_t)&gpu, 0, 0});
        nap(20);
        ___tracy_emit_gpu_zone_end({1, 0});
        nap(20);
        TracySectionLeave(section);
        nap(20);
        TracyAlloc(&inside, 1);
        TracyPlot("plot", 1.f);
        inside = steady_clock::now() - start;
    }
    TracyPlot("inside", int64_t(inside.count()));
    TracyPlot("outside", int64_t(nanoseconds(steady_clock::now() - before).count()));
}

static void open_at_exit() {
    ZoneScopedN("open");
    { ZoneScopedN("closed"); }
    exit(7);
}

static void worker_outlives_main() {
    static std::atomic<bool> emitting;
    std::thread([] {
        for (;; emitting = true) {
            ZoneScopedN("work");
            nap(1);
        }
    }).detach();
    while (!emitting) nap(1);
}

static void segfault() {
    ZoneScopedN("open");
    { ZoneScopedN("closed"); }
    *(volatile int*)0x10 = 1;
}

static void pause_in_zone() {
    ZoneScopedN("open");
    { ZoneScopedN("closed"); }
    ZoneNamedN(last, "last", true);
    TracyMessageL("literal");
    pause_for_test();
    for (int i = 0; i < 1000; i++) { ZoneScopedN("later"); }
}

static void each_kind_of_name() {
    { ZoneScopedN("zone"); }
    TracyPlot("plot", 1.0);
    TracyMessageL("literal");
    TracyMessage("dynamic", 7);
}

static void double_free() {
    static char blocks[2];
    TracyAlloc(&blocks[0], 10);
    TracyFree(&blocks[0]);
    TracyFree(&blocks[0]);
    TracyAlloc(&blocks[1], 20);
    TracyAlloc(&blocks[1], 30);
    ZoneScopedN("after");
}

static void crowded_lock() {
    TracyLockable(std::mutex, door);
    std::vector<std::thread> threads;
    door.lock();
    for (int i = 0; i < 300; i++) threads.emplace_back([&] { std::lock_guard<LockableBase(std::mutex)> hold(door); });
    door.unlock();
    for (auto& thread : threads) thread.join();
}

// The waits are reported by hand, so that the frame surely comes after them in the same queue.
static void deadlock() {
    static const tracy::SourceLocationData sites[] = {{nullptr, "left", __FILE__, __LINE__, 0}, {nullptr, "right", __FILE__, __LINE__, 0}};
    static tracy::LockableCtx locks[] = {&sites[0], &sites[1]};
    static std::atomic<int> steps;
    for (int i = 0; i < 2; i++) std::thread([i] {
        locks[i].BeforeLock();
        locks[i].AfterLock();
        for (steps++; steps < 2;) nap(1);
        locks[1 - i].BeforeLock();
        for (steps++;;) nap(1000);
    }).detach();
    while (steps < 4) nap(1);
    FrameMarkStart("stuck");
    FrameMarkEnd("stuck");
    pause_for_test();
}

// On a 32-bit counter, two zones overlap across its wrap. Their times come in reverse, and a third zone gets none.
static void gpu_disorder() {
    static const ___tracy_source_location_data sites[] = {
        {"first", "gpu", __FILE__, __LINE__, 0}, {"second", "gpu", __FILE__, __LINE__, 0}, {"untimed", "gpu", __FILE__, __LINE__, 0}};
    const int64_t wrap = 1ll << 32;
    ___tracy_emit_gpu_new_context({wrap - 1000, 2.f, 0, 0, 2});
    for (uint16_t i = 0; i < 3; i++) {
        ___tracy_emit_gpu_zone_begin({(uint64_t)&sites[i], uint16_t(2 * i), 0});
        ___tracy_emit_gpu_zone_end({uint16_t(2 * i + 1), 0});
    }
    const int64_t times[] = {wrap - 500, 100, wrap - 200, 700};
    for (int query = 3; query >= 0; query--) ___tracy_emit_gpu_time({times[query], uint16_t(query), 0});
}

static void parameter() {
    static std::atomic<int> quality{3};
    TracyParameterRegister([](void*, uint32_t index, int32_t value) { if (index == 7) quality = value; }, nullptr);
    TracyParameterSetup(7, "quality", TracyParamTypeInt, 3);
    while (quality == 3) nap(1);
    TracyPlot("quality", int64_t(quality));
}

static void frames_until_resumed() {
    static std::atomic<bool> resumed;
    std::thread waiter([] { pause_for_test(), resumed = true; });
    for (; !resumed; nap(1)) {
        { ZoneScopedN("tick"); }
        FrameMark;
    }
    waiter.join();
}

static void overlapping_sections() {
    const auto first = TracySectionEnter("first");
    const auto second = TracySectionEnter("second");
    TracySectionLeave(first);
    std::thread([&] { TracySectionLeave(second); }).join();
    TracySectionEnter("open");
}

static void with_stack() { ZoneScopedNS("stacked", 4); }

int main(int argc, char** argv) {
    static const struct { const char* name; void (*run)(); } scenarios[] = {
        {"one_zone", one_zone},
        {"sleeps", sleeps},
        {"end_without_begin", end_without_begin},
        {"ended_twice", ended_twice},
        {"overlap", overlap},
        {"end_on_another_thread", end_on_another_thread},
        {"odd_plot", odd_plot},
        {"texts", texts},
        {"diagnostics", diagnostics},
        {"copies_of_a_name", copies_of_a_name},
        {"static_sites", static_sites},
        {"dynamic_sites", dynamic_sites},
        {"short_threads", short_threads},
        {"named_late", named_late},
        {"deep_recursion", [] { recurse(5000); }},
        {"timed", timed},
        {"open_at_exit", open_at_exit},
        {"worker_outlives_main", worker_outlives_main},
        {"segfault", segfault},
        {"pause_in_zone", pause_in_zone},
        {"each_kind_of_name", each_kind_of_name},
        {"double_free", double_free},
        {"crowded_lock", crowded_lock},
        {"deadlock", deadlock},
        {"gpu_disorder", gpu_disorder},
        {"parameter", parameter},
        {"frames_until_resumed", frames_until_resumed},
        {"overlapping_sections", overlapping_sections},
        {"with_stack", with_stack},
    };
    if (argc == 2 && !strcmp(argv[1], "exit_at_once")) return one_zone(), 0;
    for (const auto& scenario : scenarios) {
        if (argc != 2 || strcmp(argv[1], scenario.name)) continue;
        // Until then, an on-demand client drops events, and no client reports a crash.
        while (!TracyIsConnected) nap(1);
        scenario.run();
        return 0;
    }
    fputs("usage: scenarios NAME\n", stderr);
    return 2;
}
