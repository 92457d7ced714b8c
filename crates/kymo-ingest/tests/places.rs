//! An anomaly says on which thread, and when, it first happened.

use kymo_model::system::MemoryCall;
use kymo_model::*;
use kymo_testkit::record;

#[test]
fn a_wrong_free_and_a_double_allocation_each_have_their_thread_and_time() {
    let loaded = record(|sink| {
        let ([first, second], pool) = ([1, 2].map(|tid| sink.thread(1, tid)), sink.pool(1, "heap"));
        let call = |track, time| MemoryCall { time, track, stack: None };
        sink.free(pool, 16, call(first, 5));
        sink.allocate(pool, 32, 1, call(first, 6));
        sink.allocate(pool, 32, 1, call(second, 7));
    });
    let places: Vec<_> = loaded.anomalies.iter().map(|it| (it.kind.as_str(), it.first_track, it.first_time)).collect();
    assert_eq!(places, [("unknown_free", Some(TrackId(0)), Some(5)), ("double_allocation", Some(TrackId(1)), Some(7))]);
}
