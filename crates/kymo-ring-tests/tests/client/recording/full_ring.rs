//! A program that writes more than its ring holds, under a recorder that is slow, stopped, finished or dead.

use std::path::Path;

use kymo_capture::ring::RingHost;
use kymo_model::{GapKind, ZoneStatus};
use kymo_ring::directory::VARIABLE;

use crate::harness::{Program, Recording, eventually, faults, scenario};

/// Lets a flood run until it is asleep, which it is only when it waits for room.
fn fill_ring(program: &mut Program) {
    program.resume();
    assert_eq!(program.line(), "flooding");
    let stat = format!("/proc/{}/stat", program.child.id());
    eventually(|| std::fs::read_to_string(&stat).unwrap().contains(") S ").then_some(()));
}

fn assert_carries_on(mut program: Program) {
    assert_eq!(program.line(), "flooded");
    program.resume();
    assert!(program.wait().success());
}

#[test]
fn a_slow_recorder_is_waited_for_and_the_wait_is_shown() {
    let mut recording = Recording::start(&mut scenario("flood"));
    recording.program.line();
    fill_ring(&mut recording.program);
    recording.program.resume();
    let trace = recording.complete().0;
    assert_eq!(trace.zones_named("filler").len(), 10_000);
    assert!(trace.zones_named("filler").iter().all(|zone| zone.text.as_ref().unwrap().len() == 4_000));
    assert!(!trace.gaps.is_empty() && trace.gaps.iter().all(|gap| gap.kind == GapKind::Waited && gap.start < gap.end));
    assert_eq!(faults(&trace), []);
}

#[test]
fn a_stopped_recorder_is_given_up_on_and_then_finds_the_last_window() {
    let mut recording = Recording::start(scenario("flood").env("KYMO_WAIT_MS", "20"));
    recording.program.line();
    recording.poll();
    recording.program.resume();
    assert_eq!([recording.program.line(), recording.program.line()], ["flooding", "flooded"]);
    recording.poll();
    recording.program.resume();
    let trace = recording.complete().0;

    let statuses = |name| trace.zones_named(name).iter().map(|zone| (zone.status, zone.depth)).collect::<Vec<_>>();
    assert_eq!(statuses("across"), [(ZoneStatus::Unfinished, 0), (ZoneStatus::Partial, 0)]);
    assert_eq!(statuses("step")[..2], [(ZoneStatus::Partial, 1), (ZoneStatus::Complete, 1)]);
    assert_eq!(statuses("after"), [(ZoneStatus::Complete, 1)]);
    let fillers = trace.zones_named("filler");
    assert!((5_000..10_000).contains(&fillers.len()));
    assert!(fillers[1..].iter().all(|zone| zone.depth == 2 && zone.text.as_ref().unwrap().len() == 4_000));
    let losses: Vec<_> = trace.gaps.iter().filter(|gap| gap.kind == GapKind::Lost).collect();
    assert!(losses.len() == 1 && losses[0].start < losses[0].end && losses[0].end <= fillers[0].start);
    assert!(faults(&trace).iter().all(|(kind, _)| ["lost_events", "partial_zone", "unfinished_zone"].contains(kind)));
}

#[test]
fn a_recorder_that_finishes_takes_what_there_is_and_releases_the_program() {
    let mut recording = Recording::start(&mut scenario("flood"));
    recording.program.line();
    fill_ring(&mut recording.program);
    let (trace, program) = recording.finish();
    assert!(trace.zones_named("filler").len() > 5_000);
    assert_eq!(trace.zone("across").status, ZoneStatus::Unfinished);
    assert_carries_on(program);
}

#[test]
fn a_killed_recorder_releases_the_program_and_the_next_one_clears_up() {
    let recorder = Program::start(&mut scenario("idle-recorder"));
    let directory = recorder.line();
    let mut program = Program::start(scenario("flood").env(VARIABLE, &directory));
    program.line();
    fill_ring(&mut program);
    drop(recorder);
    assert_carries_on(program);
    assert_eq!(Program::start(scenario("footprint").env(VARIABLE, &directory)).line(), "false 0 0 0");
    drop(RingHost::create(kymo_capture::Origin::now()).unwrap());
    eventually(|| (!Path::new(&directory).exists()).then_some(()));
}
