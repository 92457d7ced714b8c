// What kymo.h adds in C++: values of any usual type, scopes, and locks. Either header includes the other.

#include "kymo.h"

#ifndef KYMO_HPP
#define KYMO_HPP

#include <initializer_list>
#include <type_traits>
#include <utility>

namespace kymo {

// A value of any usual type. It borrows text, so it lasts no longer than the expression that made it.
struct Value {
    template <bool Condition> using If = typename std::enable_if<Condition, int>::type;

    kymo_value raw;

    Value(kymo_value value) : raw(value) {}
    Value(bool value) : raw(kymo_bool(value)) {}
    Value(const char *text) : raw(kymo_text(text)) {}
    Value(kymo_name *name) : raw(kymo_interned(name)) {}
    Value(const void *address) : raw(kymo_pointer(address)) {}
    Value(decltype(nullptr)) : raw(kymo_pointer(nullptr)) {}
    template <class T, If<std::is_integral<T>::value> = 0>
    Value(T value)
        : raw(std::is_signed<T>::value ? kymo_int(static_cast<int64_t>(value))
                                       : kymo_uint(static_cast<uint64_t>(value))) {}
    template <class T, If<std::is_enum<T>::value> = 0>
    Value(T value) : Value(static_cast<typename std::underlying_type<T>::type>(value)) {}
    template <class T, If<std::is_floating_point<T>::value> = 0>
    Value(T value) : raw(kymo_float(static_cast<double>(value))) {}
    // std::string, std::string_view and their like.
    template <class T, If<std::is_convertible<decltype(std::declval<const T &>().data()), const char *>::value> = 0>
    Value(const T &text) : raw(kymo_bytes(text.data(), text.size())) {}

    operator kymo_value() const { return raw; }
};

// A standard-layout struct has the address of its first member, and Value has no other.
static inline void emit(kymo_event *event, std::initializer_list<Value> values) {
    kymo_event_emit(event, reinterpret_cast<const kymo_value *>(values.begin()), values.size());
}

// Ends a zone with its scope. It can be passed wherever a kymo_zone is wanted.
class Zone {
public:
    explicit Zone(kymo_zone zone) noexcept : zone_(zone) {}
    Zone(const Zone &) = delete;
    Zone &operator=(const Zone &) = delete;
    ~Zone() { KYMO_ZONE_END(zone_); }

    operator kymo_zone() const noexcept { return zone_; }

private:
    kymo_zone zone_;
};

#ifdef KYMO_ENABLE
// Records any mutex of the standard's kinds. An attempt with a time limit is recorded without its wait.
template <class Mutex> class Lockable {
public:
    // A function keeps the site, so that a global lock needs no constructor to run.
    constexpr explicit Lockable(kymo_site *(*site)()) : site_(site) {}

    // Trying first spares an uncontended lock a wait, and so a reading of the clock.
    void lock() {
        if (!mutex_.try_lock()) {
            kymo_lock_waiting(site_(), this, false);
            mutex_.lock();
        }
        obtained(true, false);
    }
    bool try_lock() { return obtained(mutex_.try_lock(), false); }
    template <class T> bool try_lock_for(const T &limit) { return obtained(mutex_.try_lock_for(limit), false); }
    template <class T> bool try_lock_until(const T &limit) { return obtained(mutex_.try_lock_until(limit), false); }
    void unlock() {
        kymo_lock_releasing(site_(), this, false);
        mutex_.unlock();
    }

    void lock_shared() {
        if (!mutex_.try_lock_shared()) {
            kymo_lock_waiting(site_(), this, true);
            mutex_.lock_shared();
        }
        obtained(true, true);
    }
    bool try_lock_shared() { return obtained(mutex_.try_lock_shared(), true); }
    template <class T> bool try_lock_shared_for(const T &limit) {
        return obtained(mutex_.try_lock_shared_for(limit), true);
    }
    template <class T> bool try_lock_shared_until(const T &limit) {
        return obtained(mutex_.try_lock_shared_until(limit), true);
    }
    void unlock_shared() {
        kymo_lock_releasing(site_(), this, true);
        mutex_.unlock_shared();
    }

private:
    bool obtained(bool is_held, bool shared) {
        if (is_held) kymo_lock_obtained(site_(), this, shared);
        return is_held;
    }

    Mutex mutex_{};
    kymo_site *(*site_)();
};
#else
template <class Mutex> using Lockable = Mutex;
#endif

} // namespace kymo

#ifdef KYMO_ENABLE
#define KYMO_GUARD_(zone, name, colour) \
    static kymo_site KYMO_UNIQUE_(kymo_site_of_, zone) = KYMO_SITE(name, colour); \
    const ::kymo::Zone zone(kymo_zone_begin(&KYMO_UNIQUE_(kymo_site_of_, zone)))
#define KYMO_NAMED_(zone, name) \
    static kymo_site KYMO_UNIQUE_(kymo_site_of_, zone) = KYMO_SITE("", 0); \
    const ::kymo::Zone zone( \
        kymo_is_recording() ? kymo_zone_begin_named(&KYMO_UNIQUE_(kymo_site_of_, zone), ::kymo::Value(name)) : 0)
// Declares a lock, global or member, that is shown by its variable's name. Its type is kymo::Lockable<type>.
#define KYMO_LOCKABLE(type, name) \
    ::kymo::Lockable<type> name { \
        []() -> kymo_site * { \
            static kymo_site kymo_site_ = {#name, "", __FILE__, __LINE__, 0, nullptr}; \
            return &kymo_site_; \
        } \
    }
#else
#define KYMO_GUARD_(zone, name, colour) const kymo_zone zone = 0; (void)zone
#define KYMO_NAMED_(zone, name) (void)sizeof(name)
#define KYMO_LOCKABLE(type, name) type name
#endif

#define KYMO_SCOPE_ KYMO_UNIQUE_(kymo_zone_, __COUNTER__)
// A zone until the end of the scope: with a constant name, a colour too, the function's name, or any value as its name.
#define KYMO_ZONE(name) KYMO_GUARD_(KYMO_SCOPE_, name, 0)
#define KYMO_ZONE_COLOURED(name, colour) KYMO_GUARD_(KYMO_SCOPE_, name, colour)
#define KYMO_FUNCTION() KYMO_ZONE(__func__)
#define KYMO_ZONE_NAMED(name) KYMO_NAMED_(KYMO_SCOPE_, name)
// The same as KYMO_ZONE, in the variable `zone`, for KYMO_ZONE_FIELD and the like.
#define KYMO_ZONE_AS(zone, name) KYMO_GUARD_(zone, name, 0)

#endif
