// The benchmarks' C++ counterpart of `kymo-call-tree flat ZONES THREADS`.

#include <kymo.h>

#include <ctime>
#include <thread>
#include <vector>

static double now_ns(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **arguments) {
    const long threads = count == 4 ? atol(arguments[3]) : 0;
    if (threads < 1) return 2;
    const long each = atol(arguments[2]) / threads, events = each * threads;
    // Makes the ring before anything is timed.
    kymo_is_recording();

    std::vector<double> cpu(threads), wall(threads);
    std::vector<std::thread> pool;
    for (long thread = 0; thread < threads; thread++) {
        pool.emplace_back([&, each, thread] {
            const double cpu_start = now_ns(CLOCK_THREAD_CPUTIME_ID), wall_start = now_ns(CLOCK_MONOTONIC);
            for (long left = each; left > 0; left--) {
                KYMO_ZONE("flat");
            }
            cpu[thread] = now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
            wall[thread] = now_ns(CLOCK_MONOTONIC) - wall_start;
        });
    }
    double cpu_ns = 0, wall_ns = 0;
    for (long thread = 0; thread < threads; thread++) {
        pool[thread].join();
        cpu_ns += cpu[thread] / events;
        wall_ns += wall[thread] / events;
    }
    printf("events %ld thread_ns_per_event %.2f wall_ns_per_event %.2f\n", events, cpu_ns, wall_ns);
}
