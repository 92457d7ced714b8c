// hitches FRAMES SEED: a game loop in which every tenth frame has one planted cause, of a random size.
//
// It prints "FRAME KIND NAME" for each. kymo-hitches in kymo-ring-tests is the same program for kymo's client.
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>

#include "tracy/Tracy.hpp"

enum Plant { kSlower, kMoreCalls, kLock, kPreempted, kBlocked, kNone };
constexpr const char* kPlants[] = {"slower animate", "more_calls body", "lock assets", "preempted hog", "blocked input"};
constexpr int kHogs = 6;

// Spins for CPU time, so that preemption makes it take longer.
static void work(long micros) {
    auto now = [] {
        timespec time;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return time.tv_sec * 1000000 + time.tv_nsec / 1000;
    };
    for (long end = now() + micros; now() < end;) {}
}

template <class Job>
static void helper(const char* name, sem_t* orders, Job job) {
    std::thread([=] {
        tracy::SetThreadName(name);
        for (;;) {
            if (sem_wait(orders) == 0) job();
        }
    }).detach();
}

int main(int count, char** arguments) {
    if (count != 3) return 2;
    srand(atoi(arguments[2]));
    static TracyLockableN(std::mutex, assets, "assets");
    static std::atomic<bool> is_hogging, is_held;
    static std::atomic<long> size;
    static sem_t loader, hogs;
    sem_init(&loader, 0, 0);
    sem_init(&hogs, 0, 0);
    helper("loader", &loader, [] {
        ZoneScopedN("decode");
        std::lock_guard held(assets);
        is_held = true;
        work(size);
    });
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    for (int hog = 0; hog < kHogs; hog++) helper("hog", &hogs, [] { while (is_hogging) {} });

    FrameMark;
    for (int frame = 0; frame < atoi(arguments[1]); frame++) {
        Plant plant = frame % 10 == 9 ? Plant(frame / 10 % kNone) : kNone;
        size = 4000 + rand() % 8000;
        auto extra = [&](Plant kind) { return plant == kind ? size.load() : 0; };
        is_hogging = plant == kPreempted;
        for (int hog = 0; is_hogging && hog < kHogs; hog++) sem_post(&hogs);
        {
            ZoneScopedN("input");
            work(200 + rand() % 200);
            if (plant == kBlocked) usleep(size);
        }
        {
            ZoneScopedN("physics");
            for (long bodies = 9 + rand() % 3 + extra(kMoreCalls) / 150; bodies > 0; bodies--) {
                ZoneScopedN("body");
                work(120 + rand() % 60);
            }
        }
        {
            ZoneScopedN("animate");
            work(900 + rand() % 200 + extra(kSlower));
        }
        {
            ZoneScopedN("render");
            if (plant == kLock) {
                sem_post(&loader);
                while (!is_held.exchange(false)) sched_yield();
            }
            { std::lock_guard held(assets); }
            work(1000 + rand() % 400);
        }
        is_hogging = false;
        if (plant != kNone) printf("%d %s\n", frame, kPlants[plant]);
        FrameMark;
    }
}
