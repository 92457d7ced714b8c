//! `KYMO=ring:`, its snapshots, and a recorder that attaches.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use kymo_capture::ring::RingHost;
use kymo_capture::{Activity, Origin, Source};
use kymo_import::Cache;
use kymo_model::{Ending, GapKind, ZoneStatus};
use kymo_testkit::Loaded;

use super::{Place, ending, is_unbroken, load, numbers, text};
use crate::harness::{Program, eventually, faults};

fn property<'a>(trace: &'a Loaded, key: &str) -> &'a str {
    &trace.catalog().properties[key]
}

/// Every thread's zones count without a break, and nest.
fn assert_consistent(trace: &Loaded) {
    for track in trace.zones.iter().map(|zone| zone.id.track).collect::<BTreeSet<_>>() {
        let zones = || trace.zones.iter().filter(|zone| zone.id.track == track);
        assert!(is_unbroken(&numbers(zones())));
        assert!(zones().all(|zone| zone.status != ZoneStatus::Complete || (zone.name == "inner") == (zone.depth == 1)));
        assert!(zones().filter(|zone| zone.status != ZoneStatus::Complete).count() <= 4);
    }
    let expected = ["lost_events", "partial_zone", "unfinished_zone"];
    assert!(faults(trace).iter().all(|(kind, _)| expected.contains(kind)), "{:?}", faults(trace));
}

#[test]
fn a_kill_at_any_moment_leaves_a_consistent_last_window() {
    let rounds = std::env::var("KYMO_KILLS").map_or(20, |rounds| rounds.parse().unwrap());
    let mut zones = 0;
    for round in 0..rounds {
        let place = Place::new("ring");
        let program = Program::start(&mut place.program(&["endless"]));
        assert_eq!(program.line(), "true");
        // The clock's last digits pick the moment, within a span that doubles from round to round.
        std::thread::sleep(Duration::from_nanos(kymo_ring::os::now().wrapping_mul(7_919) % (100_000 << (round % 10))));
        if round % 5 == 4 {
            assert_consistent(&place.load());
        }
        drop(program);
        let trace = place.load();
        assert_consistent(&trace);
        zones += trace.zones.len();
    }
    assert!(zones > 0);
}

#[test]
fn a_ring_opens_while_it_is_live_and_never_from_a_stale_copy() {
    let (place, folder) = (Place::new("ring"), Place::new("ring"));
    let cache = Cache::new(folder.path.clone(), u64::MAX);
    let open = || Loaded::of(kymo_import::open(&place.path, Some(&cache), &|_, _| {}).unwrap().reader.trace());
    let mut program = Program::start(&mut place.program(&["flood"]));
    program.line();
    assert_eq!((open().zones.len(), ending(&open())), (1, Some(Ending::Stopped)));
    program.resume();
    program.line();
    drop(program);

    let trace = open();
    let numbers = numbers(trace.zones_named("step"));
    assert!((150..300).contains(&numbers.len()) && is_unbroken(&numbers) && numbers.last() == Some(&999));
    assert!(property(&trace, "overwritten").starts_with("events before"));
    assert!(trace.gaps.iter().map(|gap| gap.kind).eq([GapKind::Lost]));

    let whole = fs::read(&place.path).unwrap();
    for length in [24, 1 << 20, whole.len() - 100_000] {
        fs::write(&place.path, &whole[..length]).unwrap();
        assert!(faults(&open()).iter().any(|(kind, _)| *kind == "file_cut"));
    }
}

#[test]
fn times_after_the_last_reading_are_right() {
    let place = Place::new("ring");
    let started = std::time::Instant::now();
    place.run(&["slow"]);
    let (most, trace) = (started.elapsed().as_nanos() as i64, place.load());
    assert!((299_900_000..most).contains(&(trace.zone("physics").end - trace.zone("physics").start)));
}

#[test]
fn a_ring_whose_file_is_truncated_does_not_kill_its_program() {
    let place = Place::new("ring");
    let mut program = Program::start(&mut place.program(&["flood"]));
    program.line();
    fs::File::options().write(true).open(&place.path).unwrap().set_len(0).unwrap();
    program.resume();
    assert_eq!(program.line(), "flooded");
    program.resume();
    assert!(program.wait().success());
}

#[test]
fn a_ring_whose_file_is_truncated_does_not_kill_its_recorder() {
    for length in [0, 1 << 20] {
        let place = Place::new("ring");
        let mut program = Program::start(&mut place.program(&["flood"]));
        program.line();
        let mut host = RingHost::attach(program.child.id(), Origin::now()).unwrap().unwrap();
        let trace = kymo_testkit::record(|sink| {
            host.poll(sink).unwrap();
            fs::File::options().write(true).open(&place.path).unwrap().set_len(length).unwrap();
            assert_eq!(host.poll(sink).unwrap(), Activity::Absent);
            host.finish(sink);
        });
        assert_eq!(faults(&trace), [("lost_events", 1), ("unfinished_zone", 1)]);
        program.resume();
        assert_eq!(program.line(), "flooded");
    }
}

#[test]
fn what_is_slow_triggers_a_snapshot_with_some_time_after() {
    let cases = [
        ("frame=290ms", Some("a frame took")),
        ("zone:physics=290ms", Some("zone physics took")),
        ("zone:script 1=290ms", Some("zone named at run time took")),
        ("zone=0.29s", Some("zone named at run time took")),
        ("frame=100s,frame:audio=1ns,zone:other=1ns,zone=100s,panic,signal", None),
    ];
    let start = |(triggers, reason)| {
        let place = Place::new("ring");
        (Program::start(place.program(&["slow"]).env("KYMO_TRIGGERS", triggers)), place, reason)
    };
    for (mut program, place, reason) in cases.map(start) {
        assert!(program.wait().success());
        assert_eq!(place.others().len(), usize::from(reason.is_some()));
        for (path, reason) in place.others().iter().zip(reason) {
            let trace = load(path);
            assert!(property(&trace, "snapshot").starts_with(reason), "{}", property(&trace, "snapshot"));
            assert_eq!((trace.zones.len(), trace.frames.len(), faults(&trace)), (4, 2, vec![]));
        }
    }
}

#[test]
fn snapshots_from_code_are_capped_in_number_and_size() {
    let (place, saved) = (Place::new("ring"), Place::new("file"));
    let mut program = place.program(&["snapshots", saved.path.to_str().unwrap()]);
    let output = program.envs([("KYMO_RING_MB", "8"), ("KYMO_SNAPSHOTS", "2"), ("KYMO_SNAPSHOT_MB", "1")]).output();
    assert_eq!(text(&output.unwrap().stdout), "[true, true, false] true false\n");
    assert_eq!(place.others(), ["snapshot-1", "snapshot-2"].map(|name| place.path.with_added_extension(name)));
    for (path, asking) in place.others().iter().chain([&saved.path]).zip(1..) {
        let trace = load(path);
        assert_eq!((trace.zones_named("asking").len(), ending(&trace)), (asking, Some(Ending::Stopped)));
        assert!((200..262).contains(&trace.zones_named("filler").len()));
        assert!(property(&trace, "overwritten").starts_with("events before"));
    }
    assert_eq!(place.load().zones_named("filler").len(), 600);
}

#[test]
fn an_attached_recorder_gets_the_past_and_misses_nothing() {
    let place = Place::new("ring");
    let mut program = Program::start(&mut place.program(&["flood"]));
    program.line();
    let attach = || RingHost::attach(program.child.id(), Origin::now());
    let mut host = attach().unwrap().unwrap();
    assert!(attach().err().unwrap().to_string().contains("another recorder"));
    let trace = kymo_testkit::record(|sink| {
        host.poll(sink).unwrap();
        program.resume();
        program.resume();
        eventually(|| (host.poll(sink).unwrap() == Activity::Absent).then_some(()));
        host.finish(sink);
    });
    assert!(numbers(trace.zones_named("step")).into_iter().eq(0..1_000));
    assert!(trace.zone("across").start < 0 && trace.zones_named("step")[0].start > 0);
    assert_eq!(faults(&trace), []);
    assert_eq!(numbers(place.load().zones_named("step")).last(), Some(&999));
}

#[test]
fn a_recorder_that_goes_away_is_not_waited_for() {
    let place = Place::new("ring");
    let mut program = Program::start(&mut place.program(&["flood"]));
    program.line();
    let mut host = RingHost::attach(program.child.id(), Origin::now()).unwrap().unwrap();
    kymo_testkit::record(|sink| _ = host.poll(sink));
    drop(host);
    program.resume();
    assert_eq!(program.line(), "flooded");

    let mut plain = Program::start(&mut super::program(&["flood"], ""));
    plain.line();
    assert!(RingHost::attach(plain.child.id(), Origin::now()).unwrap().is_none());
    plain.resume();
}
