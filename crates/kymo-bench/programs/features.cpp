// The C API's counterpart of `kymo-bench emit FEATURE EVENTS`. It prints nothing for a feature that C lacks.

#include <kymo.h>

#include <chrono>
#include <mutex>
#include <string>

static const char *const NAMES[] = {"textures/stone.png", "meshes/tree.obj", "sounds/step.ogg", "scripts/door.lua"};
static kymo_site site = {"zone", "main", __FILE__, __LINE__, 0, nullptr};
static kymo_pool pool = {"pool", 0, nullptr};
KYMO_LOCKABLE(std::mutex, mutex);

int main(int count, char **arguments) {
    if (count != 4) return 2;
    const std::string feature = arguments[2];
    const long events = atol(arguments[3]);
    // Makes the ring before anything is timed.
    kymo_is_recording();

    const auto time = [&](const char *name, auto emit) {
        if (feature != name) return;
        const auto started = std::chrono::steady_clock::now();
        for (long index = 0; index < events; index++) emit(index);
        const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - started;
        printf("wall_ns_per_event %.2f\n", elapsed.count() / events);
    };
    const auto in_zone = [](auto annotate) {
        return [annotate](long index) {
            const kymo_zone zone = kymo_zone_begin(&site);
            annotate(zone, index);
            kymo_zone_end(zone);
        };
    };
    time("zone", in_zone([](kymo_zone, long) {}));
    time("zone-with-field", in_zone([](kymo_zone zone, long index) { KYMO_ZONE_FIELD(zone, "index", index); }));
    time("zone-with-text", in_zone([](kymo_zone zone, long index) { KYMO_ZONE_TEXT(zone, NAMES[index % 4]); }));
    time("zone-named-at-run-time", [](long index) { kymo_zone_end(kymo_zone_begin_named(&site, kymo_text(NAMES[index % 4]))); });
    time("zone-with-stack", in_zone([](kymo_zone zone, long) { kymo_zone_stack(zone); }));
    time("frame", [](long) { KYMO_FRAME(); });
    time("plot", [](long index) { KYMO_PLOT("plot", index); });
    time("message", [](long index) { KYMO_MESSAGE("loaded asset %ld", index); });
    time("event", [](long index) { KYMO_EVENT("cache.miss", "key", index); });
    time("span", [](long) {
        const uint64_t id = kymo_new_id();
        KYMO_SPAN_BEGIN(id, "span");
        KYMO_SPAN_END(id);
    });
    time("flow", in_zone([](kymo_zone, long) {
        const uint64_t id = kymo_new_id();
        kymo_flow_begin(id);
        kymo_flow_end(id);
    }));
    time("allocation", [](long index) {
        kymo_allocated(&pool, 64 + index % 4096 * 64, 64);
        kymo_freeing(&pool, 64 + index % 4096 * 64);
    });
    time("lock", [](long) {
        mutex.lock();
        mutex.unlock();
    });
}
