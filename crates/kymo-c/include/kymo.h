/* The client of the kymo tracing profiler, for C99 and C++11. Define KYMO_ENABLE and link kymo_c. Without that
 * definition, all of this compiles to nothing and there is nothing to link.
 *
 * A pointer that is not null must be valid. A null one stands for empty text, or makes the call do nothing.
 * Text need not be UTF-8, and is copied before the call returns. A colour is 0xRRGGBB, or 0 for none.
 * Every call may come from any thread. */

#ifndef KYMO_H
#define KYMO_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef KYMO_ENABLE
#define KYMO_FUNCTION_(type, name, parameters) type name parameters;
#define KYMO_PROCEDURE_(name, parameters) void name parameters;
#define KYMO_COMPILED_IN 1
#else
#define KYMO_FUNCTION_(type, name, parameters) static inline type name parameters { return 0; }
#define KYMO_PROCEDURE_(name, parameters) static inline void name parameters {}
#define KYMO_COMPILED_IN 0
#endif

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define KYMO_PRINTF_(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#else
#define KYMO_PRINTF_(format_index)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Values. Make them with the functions further down. Where text is wanted, any value is written as text. */

enum { KYMO_TEXT, KYMO_BYTES, KYMO_INTERNED, KYMO_BOOL, KYMO_INT, KYMO_UINT, KYMO_FLOAT, KYMO_POINTER };

typedef struct kymo_value {
    uint32_t kind;
    uint32_t length;
    union { int64_t i; uint64_t u; double f; const void *p; } as;
} kymo_value;

typedef struct kymo_field { const char *key; kymo_value value; } kymo_field;

/* Descriptions. Each is copied at its first use, and the copy is kept for good, so make them static. They must be
 * writable, with `handle` null at first. */

/* A place in the source: of a zone, a span or a lock. */
typedef struct kymo_site { const char *name, *function, *file; uint32_t line, colour; void *handle; } kymo_site;
/* Text that is sent only once. */
typedef struct kymo_name { const char *text; void *handle; } kymo_name;
/* A set of addresses that are given out and taken back. About one allocation in each `stack_every_bytes` has its call
 * stack: with 0 none does, and with 1 every allocation and free does. */
typedef struct kymo_pool { const char *name; size_t stack_every_bytes; void *handle; } kymo_pool;
/* A kind of instant. `keys` names its fields, with commas between. A null category is the name up to its first dot. */
typedef struct kymo_event { kymo_site site; const char *category, *keys; void *handle; } kymo_event;
/* A setting that the viewer can change. */
enum { KYMO_INTEGER, KYMO_SWITCH, KYMO_TRIGGER };
typedef struct kymo_parameter { const char *name; uint32_t kind; int32_t initial; void *handle; } kymo_parameter;

/* Recording. Under `kymo record`, or with the variable KYMO set, none of these is needed. */

/* A member that is 0 or null takes its default. `destination` is as KYMO, and `triggers` as KYMO_TRIGGERS. */
typedef struct kymo_config {
    const char *destination, *triggers, *token;
    uint32_t ring_megabytes, after_trigger_ms, max_snapshots, snapshot_megabytes;
} kymo_config;

KYMO_FUNCTION_(bool, kymo_is_recording, (void))
/* These two give null, or what went wrong. That text lasts until the thread calls either again. */
KYMO_FUNCTION_(const char *, kymo_start, (const kymo_config *config))
KYMO_FUNCTION_(const char *, kymo_save, (const char *path))
/* Has the flight recorder write a snapshot a little later, and says whether it will. */
KYMO_FUNCTION_(bool, kymo_snapshot, (const char *reason))
/* Waits until every event so far has left the process. An exit does this; `exec` and `_exit` do not. */
KYMO_FUNCTION_(bool, kymo_flush, (void))
/* The file or ring that is being recorded to, or null. */
KYMO_FUNCTION_(const char *, kymo_output_path, (void))
KYMO_PROCEDURE_(kymo_set_thread_name, (const char *name))

/* Zones. One ends on the thread or fiber that began it. It is 0 if it is not being recorded. */

typedef uint32_t kymo_zone;

KYMO_FUNCTION_(kymo_zone, kymo_zone_begin, (kymo_site *site))
/* For a name, or a whole place, that is known only now. It is sent each time. */
KYMO_FUNCTION_(kymo_zone, kymo_zone_begin_named, (kymo_site *site, kymo_value name))
KYMO_FUNCTION_(kymo_zone, kymo_zone_begin_at, (kymo_value name, const char *function, const char *file, uint32_t line))
KYMO_PROCEDURE_(kymo_zone_end, (kymo_zone zone))
KYMO_PROCEDURE_(kymo_zone_field, (kymo_zone zone, kymo_name *key, kymo_value value))
KYMO_PROCEDURE_(kymo_zone_text, (kymo_zone zone, kymo_value text))
/* A name and a colour for this one instance. */
KYMO_PROCEDURE_(kymo_zone_label, (kymo_zone zone, kymo_value label))
KYMO_PROCEDURE_(kymo_zone_tint, (kymo_zone zone, uint32_t colour))
KYMO_PROCEDURE_(kymo_zone_stack, (kymo_zone zone))

/* Spans may overlap and end on any thread. Flows are arrows between the innermost open zones of the calling threads.
 * Both go by an id: any number that is not in use, such as an address or one from `kymo_new_id`. */

KYMO_FUNCTION_(uint64_t, kymo_new_id, (void))
KYMO_PROCEDURE_(kymo_span_begin, (kymo_site *site, uint64_t id))
KYMO_PROCEDURE_(kymo_span_end, (uint64_t id))
KYMO_PROCEDURE_(kymo_span_field, (uint64_t id, kymo_name *key, kymo_value value))
KYMO_PROCEDURE_(kymo_span_text, (uint64_t id, kymo_value text))
KYMO_PROCEDURE_(kymo_span_label, (uint64_t id, kymo_value label))
KYMO_PROCEDURE_(kymo_span_tint, (uint64_t id, uint32_t colour))
KYMO_PROCEDURE_(kymo_span_stack, (uint64_t id))
KYMO_PROCEDURE_(kymo_flow_begin, (uint64_t id))
KYMO_PROCEDURE_(kymo_flow_step, (uint64_t id))
KYMO_PROCEDURE_(kymo_flow_end, (uint64_t id))
/* Each fiber's name is a track. Leave a fiber before another thread can resume it. */
KYMO_PROCEDURE_(kymo_fiber_enter, (kymo_name *name))
KYMO_PROCEDURE_(kymo_fiber_leave, (void))

/* Frames, plots and messages. A null set is the default one. */

KYMO_PROCEDURE_(kymo_frame, (const char *set))
KYMO_PROCEDURE_(kymo_frame_begin, (const char *set))
KYMO_PROCEDURE_(kymo_frame_end, (const char *set))
/* Four bytes a pixel with no padding, and no side over 4,096. If `flipped`, the rows run from the bottom up. */
KYMO_PROCEDURE_(kymo_frame_image, (const char *set, const void *rgba, uint32_t width, uint32_t height,
                                   uint32_t frames_ago, bool flipped))

/* A style is one unit, with either flag. */
enum { KYMO_UNIT_NUMBER, KYMO_UNIT_BYTES, KYMO_UNIT_PERCENT, KYMO_UNIT_WATTS, KYMO_STEPPED = 16, KYMO_HOLLOW = 32 };
KYMO_PROCEDURE_(kymo_plot, (const char *name, double value))
KYMO_PROCEDURE_(kymo_plot_styled, (const char *name, double value, uint32_t style, uint32_t colour))

/* A level is one severity, with or without the flag. */
enum { KYMO_TRACE, KYMO_DEBUG, KYMO_INFO, KYMO_WARNING, KYMO_ERROR, KYMO_FATAL, KYMO_WITH_STACK = 16 };
KYMO_PROCEDURE_(kymo_message, (uint32_t level, uint32_t colour, kymo_value text))

/* Locks. One is known by its site and its address. Call `waiting` before blocking, `obtained` once the lock is held,
 * and `releasing` before letting go. */

KYMO_PROCEDURE_(kymo_lock_waiting, (kymo_site *site, const void *lock, bool shared))
KYMO_PROCEDURE_(kymo_lock_obtained, (kymo_site *site, const void *lock, bool shared))
KYMO_PROCEDURE_(kymo_lock_releasing, (kymo_site *site, const void *lock, bool shared))

/* Memory. Call `allocated` after a block is obtained, and the others before it can be given out again. A null pool is
 * the one named "default". Address 0 counts only in another pool, where it may be an offset. */

KYMO_PROCEDURE_(kymo_allocated, (kymo_pool *pool, uintptr_t address, size_t size))
KYMO_PROCEDURE_(kymo_freeing, (kymo_pool *pool, uintptr_t address))
/* Every block of the pool at once. */
KYMO_PROCEDURE_(kymo_discarding, (kymo_pool *pool))

/* Typed events. */

KYMO_FUNCTION_(bool, kymo_event_is_on, (kymo_event *event))
/* A value for which the event has no key goes under its index. */
KYMO_PROCEDURE_(kymo_event_emit, (kymo_event *event, const kymo_value *values, size_t count))
KYMO_FUNCTION_(bool, kymo_category_is_on, (const char *category))
KYMO_PROCEDURE_(kymo_category_set, (const char *category, bool is_on))
/* From now on, pointer fields that hold the address show this name. */
KYMO_PROCEDURE_(kymo_label_address, (const void *address, kymo_value name))

/* Garbage collections. One is used by a thread at a time, and freed by its end. It is null if recording is off. */

typedef struct kymo_collection kymo_collection;

KYMO_FUNCTION_(kymo_collection *, kymo_collection_begin, (void))
KYMO_PROCEDURE_(kymo_collection_begin_pause, (kymo_collection *collection, kymo_name *kind))
KYMO_PROCEDURE_(kymo_collection_end_pause, (kymo_collection *collection))
KYMO_PROCEDURE_(kymo_collection_end, (kymo_collection *collection, const char *reason, uint64_t condemned_bytes,
                                      uint64_t survived_bytes, const kymo_field *fields, size_t count))

/* GPU zones. Have the GPU write a timestamp to the query of each begin and end, and pass the times on when they are
 * ready. Zones nest within one list. */

typedef struct kymo_gpu kymo_gpu;

/* A queue whose counter reads `ticks` now. */
KYMO_FUNCTION_(kymo_gpu *, kymo_gpu_new, (const char *name, double ns_per_tick, uint64_t ticks))
KYMO_PROCEDURE_(kymo_gpu_free, (kymo_gpu *gpu))
KYMO_PROCEDURE_(kymo_gpu_calibrate, (const kymo_gpu *gpu, uint64_t ticks, uint64_t ns_ago))
KYMO_PROCEDURE_(kymo_gpu_begin, (const kymo_gpu *gpu, kymo_site *site, uint32_t list, uint32_t query))
KYMO_PROCEDURE_(kymo_gpu_end, (const kymo_gpu *gpu, uint32_t list, uint32_t query))
KYMO_PROCEDURE_(kymo_gpu_time, (const kymo_gpu *gpu, uint32_t query, uint64_t ticks))

/* Parameters. These two keep their meaning without the library. */

#ifdef KYMO_ENABLE
int32_t kymo_parameter_get(kymo_parameter *parameter);
void kymo_parameter_set(kymo_parameter *parameter, int32_t value);
#else
static inline int32_t kymo_parameter_get(kymo_parameter *parameter) { return parameter ? parameter->initial : 0; }
static inline void kymo_parameter_set(kymo_parameter *parameter, int32_t value) {
    if (parameter) parameter->initial = value;
}
#endif
/* Whether a trigger has been pressed since the last call. */
KYMO_FUNCTION_(bool, kymo_parameter_take, (kymo_parameter *parameter))

#ifdef __cplusplus
}
#endif
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

#define KYMO_VALUE_(name, parameters, its_kind, its_length, member, content) \
    static inline kymo_value name parameters { \
        kymo_value made = {its_kind, its_length, {0}}; \
        made.as.member = content; \
        return made; \
    }
KYMO_VALUE_(kymo_text, (const char *text), KYMO_TEXT, 0, p, text)
KYMO_VALUE_(kymo_bytes, (const void *bytes, size_t length), KYMO_BYTES,
            length < UINT32_MAX ? (uint32_t)length : UINT32_MAX, p, bytes)
KYMO_VALUE_(kymo_interned, (kymo_name *name), KYMO_INTERNED, 0, p, name)
KYMO_VALUE_(kymo_bool, (bool value), KYMO_BOOL, 0, u, value)
KYMO_VALUE_(kymo_int, (int64_t value), KYMO_INT, 0, i, value)
KYMO_VALUE_(kymo_uint, (uint64_t value), KYMO_UINT, 0, u, value)
KYMO_VALUE_(kymo_float, (double value), KYMO_FLOAT, 0, f, value)
KYMO_VALUE_(kymo_pointer, (const void *address), KYMO_POINTER, 0, p, address)

/* A message that is formatted as by printf. */
KYMO_PRINTF_(2) static inline void kymo_messagef(uint32_t level, const char *format, ...) {
    char line[512], *longer = NULL;
    va_list arguments;
    int length;
    if (!format || !kymo_is_recording()) return;
    va_start(arguments, format);
    length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof line && (longer = (char *)malloc((size_t)length + 1)) != NULL) {
        va_start(arguments, format);
        vsnprintf(longer, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    kymo_message(level, 0, kymo_text(longer ? longer : length < 0 ? format : line));
    free(longer);
}

/* Macros. While recording is off, they do not evaluate their values. In C++, a value may be of any usual type. */

#define KYMO_IF_(condition, ...) do { if (KYMO_COMPILED_IN && (condition)) { __VA_ARGS__; } } while (0)
/* Makes any call only while recording is on. */
#define KYMO_CALL(...) KYMO_IF_(kymo_is_recording(), __VA_ARGS__)
#define KYMO_JOIN_(a, b) a##b
#define KYMO_UNIQUE_(name, number) KYMO_JOIN_(name, number)
#ifdef __cplusplus
#define KYMO_AS_VALUE_(value) ::kymo::Value(value)
#define KYMO_EMIT_(event, ...) ::kymo::emit(event, {__VA_ARGS__})
#else
#define KYMO_AS_VALUE_(value) (value)
#define KYMO_EMIT_(event, ...) \
    kymo_event_emit(event, (const kymo_value[]){__VA_ARGS__}, sizeof((kymo_value[]){__VA_ARGS__}) / sizeof(kymo_value))
#endif

/* The initialiser of a site here. */
#define KYMO_SITE(name, colour) {name, __func__, __FILE__, __LINE__, colour, NULL}

/* Declares the variable `zone`, and begins it. */
#ifdef KYMO_ENABLE
#define KYMO_ZONE_BEGIN(zone, name) \
    static kymo_site kymo_site_of_##zone = KYMO_SITE(name, 0); \
    kymo_zone zone = kymo_zone_begin(&kymo_site_of_##zone)
#else
#define KYMO_ZONE_BEGIN(zone, name) kymo_zone zone = 0
#endif
#define KYMO_ZONE_END(zone) KYMO_IF_(zone, kymo_zone_end(zone))
#define KYMO_ZONE_TEXT(zone, text) KYMO_IF_(zone, kymo_zone_text(zone, KYMO_AS_VALUE_(text)))
#define KYMO_ZONE_LABEL(zone, label) KYMO_IF_(zone, kymo_zone_label(zone, KYMO_AS_VALUE_(label)))
#define KYMO_WITH_KEY_(call, subject, key, value) \
    static kymo_name kymo_key_ = {key, NULL}; \
    call(subject, &kymo_key_, KYMO_AS_VALUE_(value))
#define KYMO_ZONE_FIELD(zone, key, value) KYMO_IF_(zone, KYMO_WITH_KEY_(kymo_zone_field, zone, key, value))

#define KYMO_SPAN_BEGIN(id, name) \
    KYMO_CALL(static kymo_site kymo_site_ = KYMO_SITE(name, 0); kymo_span_begin(&kymo_site_, id))
#define KYMO_SPAN_FIELD(id, key, value) KYMO_CALL(KYMO_WITH_KEY_(kymo_span_field, id, key, value))
#define KYMO_SPAN_END(id) KYMO_CALL(kymo_span_end(id))
#define KYMO_FRAME() KYMO_CALL(kymo_frame(NULL))
#define KYMO_PLOT(name, value) KYMO_CALL(kymo_plot(name, (double)(value)))
#define KYMO_MESSAGE(...) KYMO_CALL(kymo_messagef(KYMO_INFO, __VA_ARGS__))
#define KYMO_LOG(level, ...) KYMO_CALL(kymo_messagef(level, __VA_ARGS__))

#define KYMO_EVENT_(name, keys, ...) \
    KYMO_CALL(static kymo_event kymo_event_ = {KYMO_SITE(name, 0), NULL, keys, NULL}; \
              if (kymo_event_is_on(&kymo_event_)) __VA_ARGS__)
/* KYMO_EVENT("cache.miss", "key, size", kymo_text(key), kymo_uint(size)) */
#define KYMO_EVENT(name, keys, ...) KYMO_EVENT_(name, keys, KYMO_EMIT_(&kymo_event_, __VA_ARGS__))
/* An event with no fields. */
#define KYMO_INSTANT(name) KYMO_EVENT_(name, NULL, kymo_event_emit(&kymo_event_, NULL, 0))
/* An event that is compiled only without NDEBUG. */
#ifdef NDEBUG
#define KYMO_DEBUG_EVENT(...) KYMO_IF_(0, KYMO_EVENT(__VA_ARGS__))
#else
#define KYMO_DEBUG_EVENT(...) KYMO_EVENT(__VA_ARGS__)
#endif

#ifdef __cplusplus
extern "C++" {
#include "kymo.hpp"
}
#endif

#endif
