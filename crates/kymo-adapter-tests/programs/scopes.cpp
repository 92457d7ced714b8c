// Uses all of the C++ interface.

#include <kymo.hpp>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#if __cplusplus >= 201402L
#include <shared_mutex>
#endif

KYMO_LOCKABLE(std::mutex, global);

struct Queue {
    KYMO_LOCKABLE(std::timed_mutex, member);
};

enum class Rank : short { Weak = -2 };

static void throws() {
    KYMO_FUNCTION();
    throw 1;
}

static void zones() {
    KYMO_ZONE_AS(outer, "outer scope");
    char buffer[] = "mutable";
    KYMO_ZONE_FIELD(outer, "buffer", buffer);
    KYMO_ZONE_FIELD(outer, "string", std::string(20, 's'));
    KYMO_ZONE_TEXT(outer, 5);
    KYMO_EVENT("all.types", "a,b,c,d,e,f,g,h", true, -1, 2u, 0.25f, Rank::Weak, std::string(20, 't'),
               reinterpret_cast<int *>(0x30), kymo_int(9));
    try {
        KYMO_ZONE("first"); KYMO_ZONE_COLOURED("second", 0x112233);
        throws();
    } catch (int) {
        KYMO_ZONE_NAMED(std::string("job ") + std::to_string(7));
    }
}

static void locks() {
    Queue queues[2];
    for (Queue &queue : queues) {
        std::unique_lock<kymo::Lockable<std::timed_mutex>> hold(queue.member, std::chrono::seconds(100));
    }
    std::unique_lock<decltype(global)> hold(global);
    std::condition_variable_any changed;
    bool is_done = false;
    std::thread other([&] {
        std::lock_guard<decltype(global)> guard(global);
        is_done = true;
        changed.notify_one();
    });
    changed.wait(hold, [&] { return is_done; });
    other.join();

    KYMO_LOCKABLE(std::recursive_mutex, recursive);
    std::lock_guard<decltype(recursive)> once(recursive), again(recursive);
#if __cplusplus >= 201402L
    KYMO_LOCKABLE(std::shared_timed_mutex, table);
    std::shared_lock<decltype(table)> reader(table);
#endif
}

int main() {
    zones();
    locks();
}
