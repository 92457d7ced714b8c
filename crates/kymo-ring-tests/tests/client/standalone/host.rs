//! A recorded program behaves as it would unrecorded.

use std::os::unix::process::ExitStatusExt;

use kymo_model::{Ending, ZoneStatus};

use super::socket::Recorder;
use super::{Place, ending, program, text};
use crate::harness::{Program, faults};

#[test]
fn an_unhandled_sigterm_loses_nothing_and_a_handled_one_ends_nothing() {
    let runs = ["unhandled", "chained"].map(|how| {
        let place = Place::new("file");
        (Program::start(&mut place.program(&["terminated", how])), place)
    });
    let expected = [(Some(libc::SIGTERM), Ending::Signalled(libc::SIGTERM)), (None, Ending::Exited(Some(0)))];
    for ((mut program, place), (signal, end)) in runs.into_iter().zip(expected) {
        assert_eq!(program.wait().signal(), signal);
        let trace = place.load();
        assert_eq!(
            (trace.zone("last").status, ending(&trace), faults(&trace)),
            (ZoneStatus::Complete, Some(end), vec![])
        );
    }
}

#[test]
fn a_child_that_is_forked_while_stacks_are_taken_can_use_the_loader() {
    let output = Place::new("ring").run(&["forks"]);
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_forked_child_can_use_its_parents_gpu_queue_at_once() {
    let place = Place::new("ring");
    assert!(place.run(&["gpu-forks"]).status.success());
    assert_eq!(
        place.load().zones_named("in child").iter().map(|zone| zone.end - zone.start).collect::<Vec<_>>(),
        [20; 10]
    );
}

#[test]
fn a_program_ends_with_its_last_thread() {
    for place in ["file", "ring"].map(Place::new) {
        assert!(Program::start(&mut place.program(&["outlived"])).wait().success());
        let trace = place.load();
        assert_eq!(
            (trace.zone("outliving").status, ending(&trace)),
            (ZoneStatus::Complete, Some(Ending::Exited(Some(0))))
        );
    }
}

#[test]
fn a_descriptor_that_the_program_has_taken_over_is_not_written() {
    let place = Place::new("file");
    let own = place.path.with_file_name("own");
    let output = place.run(&["closing", own.to_str().unwrap()]);
    assert!(text(&output.stderr).contains("the program has closed its file descriptor"), "{output:?}");
    assert_eq!(own.metadata().unwrap().len(), 0);
}

#[test]
fn a_socket_that_the_program_has_taken_over_is_opened_again() {
    let (place, recorder) = (Place::new("file"), Recorder::start(&Default::default()));
    let mut command = program(&["closing", place.path.to_str().unwrap()], &recorder.destination());
    assert!(command.output().unwrap().status.success());
    let trace = recorder.complete().0;
    assert_eq!((trace.zones_named("afterwards").len(), place.path.metadata().unwrap().len()), (1, 0));
    assert_eq!(ending(&trace), Some(Ending::Exited(Some(0))));
}

#[test]
fn a_ring_of_a_size_that_it_cannot_have_is_refused() {
    let place = Place::new("ring");
    let output = place.program(&["one"]).env("KYMO_RING_MB", "256").output().unwrap();
    assert!(output.status.success() && text(&output.stderr).contains("only 4 to 32") && !place.path.exists());
}
