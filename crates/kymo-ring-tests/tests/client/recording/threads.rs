use std::collections::BTreeSet;

use kymo_model::ZoneStatus;

use crate::harness::{Recording, faults, outline, record, scenario};

#[test]
fn threads_have_stds_names_until_they_are_renamed() {
    let trace = record(&mut scenario("thread-names"));
    let names: Vec<_> = trace.zones.iter().map(|zone| &zone.track).collect();
    assert_eq!(names, ["main", "short", "a name that the kernel would cut", "nouveau né"]);
}

#[test]
fn ten_thousand_short_threads_each_have_a_track() {
    let trace = record(&mut scenario("short-threads"));
    assert_eq!(trace.zones.iter().map(|zone| zone.id.track).collect::<BTreeSet<_>>().len(), 10_000);
    assert!(trace.zones.iter().map(|zone| zone.fields[0].1.parse::<u32>().unwrap()).eq(0..10_000));
    assert_eq!(faults(&trace), []);
}

#[test]
fn more_live_threads_than_chunks_lose_nothing() {
    let trace = record(&mut scenario("crowd"));
    let threads: Vec<_> = trace.zones.chunk_by(|a, b| a.id.track == b.id.track).collect();
    assert_eq!(threads.len(), 1_200);
    assert!(threads.iter().all(|zones| zones.len() == 21 && zones[1..].iter().all(|zone| zone.depth == 1)));
    assert_eq!(faults(&trace), []);
}

#[test]
fn destructors_before_and_after_the_profilers_own_are_recorded() {
    let trace = record(&mut scenario("destructors"));
    assert_eq!(outline(&trace), [("work", 0), ("drop", 0), ("drop", 0)]);
    assert_eq!(faults(&trace), []);
}

#[test]
fn a_threads_first_event_may_come_from_its_last_destructor() {
    assert_eq!(outline(&record(&mut scenario("last-destructor"))), [("last words", 0)]);
}

#[test]
fn a_worker_that_is_still_busy_does_not_hold_up_the_exit() {
    assert_eq!(record(&mut scenario("busy-at-exit")).zone("never ends").status, ZoneStatus::Unfinished);
}

#[test]
fn a_signal_handlers_zones_are_kept_or_counted() {
    let (trace, program) = Recording::start(&mut scenario("signals")).complete();
    let [loops, handled] = program.numbers();
    let count = |name| trace.zones_named(name).len() as u64;
    assert_eq!(count("in loop"), loops);
    let dropped = handled - count("in handler");
    assert_eq!(faults(&trace), Vec::from_iter((dropped > 0).then_some(("reentered_profiler", dropped))));
}
