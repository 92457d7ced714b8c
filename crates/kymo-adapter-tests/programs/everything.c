/* Uses all of the C interface. With one argument it does so carelessly, and with two it starts a flight recorder. */

#define _POSIX_C_SOURCE 200809L
#include <kymo.h>

#include <pthread.h>
#include <string.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "failed: %s\n", #condition); exit(1); } } while (0)

static void zones(void) {
    static kymo_site coloured = KYMO_SITE("coloured", 0x4080ff);
    static kymo_name ready = {"ready", NULL};
    kymo_zone inner;
    KYMO_ZONE_BEGIN(outer, "outer");
    KYMO_ZONE_FIELD(outer, "bool", kymo_bool(true));
    KYMO_ZONE_FIELD(outer, "bytes", kymo_bytes("abcdef", 3));
    KYMO_ZONE_FIELD(outer, "float", kymo_float(0.5));
    KYMO_ZONE_FIELD(outer, "int", kymo_int(-3));
    KYMO_ZONE_FIELD(outer, "name", kymo_interned(&ready));
    KYMO_ZONE_FIELD(outer, "pointer", kymo_pointer((void *)0x10));
    KYMO_ZONE_FIELD(outer, "uint", kymo_uint(UINT64_MAX));
    KYMO_ZONE_TEXT(outer, kymo_text("a line"));
    KYMO_ZONE_LABEL(outer, kymo_int(7));
    kymo_zone_tint(outer, 0xff0000);
    kymo_zone_stack(outer);
    kymo_zone_end(kymo_zone_begin(&coloured));
    inner = kymo_zone_begin_named(&coloured, kymo_text("named"));
    kymo_zone_end(kymo_zone_begin_at(kymo_text("script"), "think", "game.lua", 12));
    kymo_zone_end(inner);
    KYMO_ZONE_END(outer);
}

static void *finish_request(void *id) {
    kymo_set_thread_name("worker");
    {
        KYMO_ZONE_BEGIN(zone, "receive");
        kymo_flow_step(*(uint64_t *)id);
        KYMO_ZONE_END(zone);
    }
    KYMO_SPAN_FIELD(*(uint64_t *)id, "status", kymo_int(200));
    KYMO_SPAN_END(*(uint64_t *)id);
    return NULL;
}

static void moving_work(void) {
    static kymo_name fiber = {"fiber 1", NULL};
    uint64_t id = kymo_new_id();
    pthread_t worker;
    KYMO_ZONE_BEGIN(send, "send");
    KYMO_SPAN_BEGIN(id, "request");
    kymo_span_text(id, kymo_text("GET"));
    kymo_span_label(id, kymo_text("/index"));
    kymo_span_tint(id, 0x00ff00);
    kymo_span_stack(id);
    kymo_flow_begin(id);
    KYMO_ZONE_END(send);
    CHECK(pthread_create(&worker, NULL, finish_request, &id) == 0 && pthread_join(worker, NULL) == 0);
    kymo_fiber_enter(&fiber);
    {
        KYMO_ZONE_BEGIN(job, "job");
        kymo_flow_end(id);
        KYMO_ZONE_END(job);
    }
    kymo_fiber_leave();
}

static void instants(void) {
    static unsigned char pixels[8 * 4 * 4];
    static kymo_name flip = {"flip", NULL};
    kymo_field generation[1];
    kymo_collection *collection = kymo_collection_begin();
    KYMO_FRAME();
    kymo_frame_image(NULL, pixels, 8, 4, 0, true);
    KYMO_FRAME();
    kymo_frame_begin("load");
    kymo_frame_end("load");
    KYMO_PLOT("heap", 1);
    kymo_plot_styled("heap", 2, KYMO_UNIT_BYTES | KYMO_STEPPED | KYMO_HOLLOW, 0x123456);
    KYMO_MESSAGE("%d of %s", 3, "four");
    KYMO_LOG(KYMO_WARNING, "%600s", "long");
    kymo_message(KYMO_FATAL | KYMO_WITH_STACK, 0x0000ff, kymo_text("the end"));

    kymo_label_address((void *)0x20, kymo_text("nursery"));
    kymo_category_set("quiet", false);
    CHECK(!kymo_category_is_on("quiet") && kymo_category_is_on("gc") == KYMO_COMPILED_IN);
    KYMO_EVENT("quiet.noise", "never", kymo_int((abort(), 0)));
    KYMO_EVENT("gc.grow", "arena, by", kymo_pointer((void *)0x20), kymo_uint(4096), kymo_bool(false));
    KYMO_DEBUG_EVENT("gc.check", "ok", kymo_bool(true));
    KYMO_INSTANT("tick");

    kymo_collection_begin_pause(collection, &flip);
    kymo_collection_end_pause(collection);
    generation[0].key = "generation";
    generation[0].value = kymo_int(1);
    kymo_collection_end(collection, "full", 100, 40, generation, 1);
}

static void resources(void) {
    static kymo_site lock = KYMO_SITE("table", 0), shadows = KYMO_SITE("shadows", 0);
    static kymo_pool arena = {"arena", 1, NULL};
    static kymo_parameter quality = {"quality", KYMO_INTEGER, 2, NULL}, fog = {"fog", KYMO_SWITCH, 1, NULL},
                          reload = {"reload", KYMO_TRIGGER, 0, NULL};
    kymo_gpu *gpu = kymo_gpu_new("graphics", 2.0, 1000);
    kymo_lock_waiting(&lock, &arena, true);
    kymo_lock_obtained(&lock, &arena, true);
    kymo_lock_releasing(&lock, &arena, true);

    kymo_allocated(NULL, 0x100, 10);
    kymo_allocated(NULL, 0x200, 20);
    kymo_freeing(NULL, 0x100);
    kymo_allocated(&arena, 0, 30);
    kymo_discarding(&arena);

    kymo_gpu_calibrate(gpu, 1000, 0);
    kymo_gpu_begin(gpu, &shadows, 0, 1);
    kymo_gpu_end(gpu, 0, 2);
    kymo_gpu_time(gpu, 2, 2500);
    kymo_gpu_time(gpu, 1, 2000);
    kymo_gpu_free(gpu);

    CHECK(kymo_parameter_get(&quality) == 2 && kymo_parameter_get(&fog) == 1 && !kymo_parameter_take(&reload));
    kymo_parameter_set(&quality, 3);
    CHECK(kymo_parameter_get(&quality) == 3);
}

static void careless(void) {
    static kymo_site empty, broken = {"caf\xe9", NULL, "\xff", 0, 0, NULL};
    static kymo_name nameless;
    static kymo_event blank;
    static kymo_pool pool;
    kymo_value unknown = {99, 99, {99}};
    kymo_zone zone = kymo_zone_begin(&broken);
    CHECK(!kymo_zone_begin(NULL) && !kymo_zone_begin_named(NULL, unknown) && !kymo_event_is_on(NULL));
    kymo_zone_field(zone, NULL, unknown);
    kymo_zone_field(zone, &nameless, kymo_bytes(NULL, 5));
    kymo_zone_text(zone, kymo_text("\xff"));
    kymo_zone_label(0, kymo_interned(NULL));
    kymo_zone_end(kymo_zone_begin(&empty));
    kymo_zone_end(kymo_zone_begin_at(kymo_text(NULL), NULL, NULL, 0));
    kymo_zone_end(0);
    kymo_zone_end(zone);
    kymo_span_begin(NULL, 0);
    kymo_span_field(0, NULL, unknown);
    kymo_fiber_enter(NULL);
    kymo_set_thread_name(NULL);
    kymo_set_thread_name("\xfe");
    kymo_frame_begin(NULL);
    kymo_frame_image("\xfe", NULL, 4, 4, 0, false);
    kymo_frame_image(NULL, &zone, UINT32_MAX, UINT32_MAX, UINT32_MAX, false);
    kymo_plot_styled(NULL, 1, UINT32_MAX, UINT32_MAX);
    kymo_message(14, 0, kymo_text(NULL));
    kymo_lock_waiting(NULL, NULL, false);
    kymo_allocated(NULL, 0, 1);
    kymo_freeing(NULL, 0);
    kymo_discarding(&pool);
    kymo_event_emit(NULL, NULL, 3);
    kymo_event_emit(&blank, NULL, 3);
    kymo_category_set(NULL, true);
    kymo_label_address(NULL, unknown);
    kymo_collection_begin_pause(NULL, NULL);
    kymo_collection_end_pause(NULL);
    kymo_collection_end(NULL, NULL, 0, 0, NULL, 3);
    kymo_collection_end(kymo_collection_begin(), NULL, 0, 0, NULL, 3);
    kymo_gpu_free(kymo_gpu_new(NULL, 0, 0));
    kymo_gpu_calibrate(NULL, 0, UINT64_MAX);
    kymo_gpu_begin(NULL, NULL, 0, 0);
    kymo_gpu_end(NULL, 0, 0);
    kymo_gpu_time(NULL, 0, 0);
    kymo_gpu_free(NULL);
    kymo_parameter_set(NULL, 1);
    CHECK(!kymo_parameter_get(NULL) && !kymo_parameter_take(NULL) && !kymo_snapshot(NULL));
    CHECK(kymo_start(NULL) && kymo_save(NULL));
    KYMO_MESSAGE("survived");
}

static void flight(const char *ring, const char *saved) {
    kymo_config config = {NULL, "sometimes", NULL, 4, 1, 1, 0};
    const char *text;
    config.destination = ring;
    CHECK((text = kymo_start(&config)) && strstr(text, "sometimes"));
    CHECK(!kymo_is_recording() && !kymo_output_path());
    config.triggers = "signal";
    CHECK(!kymo_start(&config) && kymo_is_recording());
    CHECK((text = kymo_output_path()) && !strcmp(text, ring + strlen("ring:")));
    zones();
    CHECK(!kymo_save(saved) && kymo_snapshot("asked") && kymo_flush() && !kymo_snapshot("one too many"));
}

int main(int count, char **arguments) {
    if (count == 2) {
        careless();
    } else if (count == 3) {
        flight(arguments[1], arguments[2]);
    } else {
        zones();
        moving_work();
        instants();
        resources();
    }
    return 0;
}
