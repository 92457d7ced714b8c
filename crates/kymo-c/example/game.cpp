// cmake -B build && cmake --build build && kymo record -o game.kymo -- build/game

#include <kymo.h>

#include <mutex>
#include <thread>
#include <vector>

KYMO_LOCKABLE(std::mutex, world_lock);
std::vector<double> heights(10000, 100.0);

void fall() {
    KYMO_FUNCTION();
    std::lock_guard<decltype(world_lock)> hold(world_lock);
    for (double &height : heights) height *= 0.99;
}

int main() {
    KYMO_MESSAGE("%zu bodies", heights.size());
    for (int frame = 0; frame < 100; frame++) {
        KYMO_FRAME();
        KYMO_ZONE_AS(update, "update");
        KYMO_ZONE_FIELD(update, "frame", frame);
        std::thread helper(fall);
        fall();
        helper.join();
        KYMO_PLOT("height", heights[0]);
    }
}
