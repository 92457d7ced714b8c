//! Locks, memory, spans, tasks, fibers and flows, which all need one order across threads.

use std::collections::BTreeSet;

use kymo_model::system::{Access, LockHold};
use kymo_model::{TrackKind, ZoneStatus};
use kymo_testkit::Loaded;

use crate::harness::{Recording, faults, patient, record, scenario};

fn holds<'a>(trace: &'a Loaded, name: &str) -> Vec<&'a LockHold> {
    let mut holds: Vec<_> =
        trace.locks.iter().filter(|hold| trace.catalog().lock_name(hold.lock).starts_with(name)).collect();
    holds.sort_by_key(|hold| hold.obtained);
    holds
}

#[test]
fn three_hundred_threads_on_one_lock_keep_every_hold() {
    let trace = record(&mut scenario("crowded lock"));
    let holds = holds(&trace, "count");
    assert_eq!((holds.len(), faults(&trace)), (15_001, vec![]));
    assert_eq!(holds.iter().map(|hold| hold.track).collect::<BTreeSet<_>>().len(), 301);
    assert!(holds.windows(2).all(|pair| pair[0].released && Some(pair[0].until) <= pair[1].obtained));
    assert!(holds.iter().any(|hold| hold.blocker.is_some() && Some(hold.asked) < hold.obtained));
}

#[test]
fn the_stand_ins_do_what_those_of_std_do() {
    let trace = record(&mut scenario("lock forms"));
    assert_eq!(faults(&trace), []);
    assert_eq!([holds(&trace, "shared.rs:").len(), holds(&trace, "poisoned").len()], [1, 2]);
    let table: Vec<_> = holds(&trace, "table").iter().map(|hold| hold.access).collect();
    assert_eq!(table, [Access::Shared, Access::Shared, Access::Exclusive, Access::Shared]);
    assert!(holds(&trace, "ready").len() >= 5);
}

#[test]
fn very_many_locks_share_ids_but_never_a_busy_one() {
    let trace = record(&mut scenario("short-lived locks"));
    let holds = holds(&trace, "brief");
    assert_eq!((holds.len(), trace.catalog().locks.len(), faults(&trace)), (50_000, 4_096, vec![]));
    assert!(holds[1..].iter().all(|hold| hold.lock != holds[0].lock));
}

#[test]
fn addresses_that_go_round_between_threads_are_paired() {
    let trace = record(&mut scenario("pools"));
    assert_eq!((trace.allocations.len(), faults(&trace)), (20_002, vec![("unknown_free", 1)]));
    assert!(trace.allocations.iter().all(|block| block.freed.unwrap().track == block.allocated.track));
}

#[test]
fn the_global_allocator_gives_no_anomaly_and_samples_its_stacks() {
    let trace = record(&mut patient(env!("CARGO_BIN_EXE_kymo-heap"), &[]));
    assert_eq!(faults(&trace), []);
    let of_size = |size| trace.allocations.iter().filter(move |block| block.size == size);
    let track = |id| trace.catalog().tracks[id].name.as_str();
    assert_eq!([of_size(1_001).count(), of_size(2_003).count()], [10_000; 2]);
    assert!(of_size(2_003).all(|block| track(block.freed.unwrap().track) == "main"));
    let producers: BTreeSet<_> = of_size(2_003).map(|block| track(block.allocated.track)).collect();
    assert_eq!(producers, ["a producer with a long name", "producer"].into());
    // About 19 are expected.
    assert!((1..100).contains(&of_size(2_003).filter(|block| block.allocated.stack.is_some()).count()));
    let leak = of_size(1 << 20).next().unwrap();
    assert!(
        leak.freed.is_none() && trace.functions(leak.allocated.stack.unwrap()).contains(&"kymo_heap::leak_a_megabyte")
    );
}

#[test]
fn spans_overlap_and_end_on_other_threads_and_flows_join_zones() {
    let trace = record(&mut scenario("spans"));
    let (a, b) = (trace.zone("a"), trace.zone("b"));
    assert!(a.start < b.start && b.start < a.end && a.end < b.end && a.id.track != b.id.track);
    assert_eq!((a.label.as_deref(), &b.fields[..]), (Some("first"), &[("status".into(), "200".into())][..]));
    assert_eq!(trace.zone("by id").fields, [("late".into(), "true".into())]);
    let [cause, relay, effect] = ["cause", "relay", "effect"].map(|name| trace.zone(name).id);
    let flows: BTreeSet<_> = trace.flows.iter().map(|flow| (flow.from.0, flow.to.0)).collect();
    assert_eq!((flows, faults(&trace)), ([(cause, relay), (relay, effect)].into(), vec![]));
}

#[test]
fn tasks_show_their_polls_and_waits_on_lanes_that_they_share() {
    let trace = record(&mut scenario("tasks"));
    let children = |name| {
        let task = trace.zone(name).id;
        let inside = trace.zones.iter().filter(|zone| zone.id.track == task.track && zone.parent == Some(task.ordinal));
        inside.map(|zone| zone.name.as_str()).collect::<Vec<_>>()
    };
    assert_eq!(
        ["parse", "cancelled", "never polled"].map(children),
        [&["poll", "wait", "poll"][..], &["poll", "wait"], &[]]
    );
    assert_eq!(trace.zone("parse").fields, [("task".into(), "1".into()), ("text".into(), "4".into())]);
    let (polls, inside) = (trace.zones_named("parse (poll)"), trace.zone("inside"));
    assert!(polls[0].id.track != inside.id.track && polls[1].id.track == inside.id.track && inside.depth == 1);
    let lanes: BTreeSet<_> = trace.zones_named("opaque").iter().map(|zone| zone.id.track).collect();
    assert_eq!((trace.zones_named("opaque").len(), lanes.len(), faults(&trace)), (1_000, 1, vec![]));
}

#[test]
fn a_fibers_zones_end_on_another_thread() {
    let trace = record(&mut scenario("fibers"));
    let (job, step) = (trace.zone("job"), trace.zone("step 1"));
    assert_eq!(trace.catalog().tracks[job.id.track].kind, TrackKind::Fiber);
    assert_eq!((job.track.as_str(), job.depth, step.depth, step.text.as_deref()), ("fiber 1", 0, 1, Some("moved")));
    assert_eq!((trace.zone("scheduler").track.as_str(), trace.zone("idle").depth), ("main", 0));
    assert_eq!(faults(&trace), []);
}

#[test]
fn the_fiber_the_images_and_the_settings_outlive_a_wrap() {
    let mut recording = Recording::start(scenario("fiber flood").env("KYMO_WAIT_MS", "0"));
    assert!(recording.program.wait().success());
    let trace = recording.finish().0;
    let (last, scheduler) = (trace.zone("last"), trace.zone("scheduler"));
    assert_eq!(
        (last.track.as_str(), scheduler.track.as_str(), scheduler.status),
        ("fiber 1", "main", ZoneStatus::Partial)
    );
    assert!(trace.functions(last.stack.unwrap()).contains(&"kymo_scenario::shared::fiber_flood"));
    assert!(trace.catalog().parameters.values().map(|it| (it.name.as_str(), it.value)).eq([("quality", 3)]));
}
