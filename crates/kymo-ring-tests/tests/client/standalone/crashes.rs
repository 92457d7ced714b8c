//! Panics and fatal signals, in every mode.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use kymo_capture::ring::RingHost;
use kymo_capture::{Origin, Source};
use kymo_model::Ending;
use kymo_testkit::Loaded;

use super::socket::Recorder;
use super::{Place, ending, load, program, text};

fn under_recorder(command: &mut Command) -> (Output, Loaded) {
    let mut host = RingHost::create(Origin::now()).unwrap();
    host.configure(command);
    let output = command.output().unwrap();
    let trace = kymo_testkit::record(|sink| {
        host.poll(sink).unwrap();
        sink.set_ending(host.crash().map_or(Ending::Exited(output.status.code()), Ending::Crashed));
        host.finish(sink);
        kymo_symbols::Resolver::default().finish(sink.take_unresolved(), sink);
    });
    (output, trace)
}

/// Runs it unrecorded and in each mode, and checks that it does the same in all. Gives that, and the traces.
fn in_every_mode(how: &str) -> (Output, [Loaded; 4]) {
    let arguments = ["crash", how];
    let stored = |mode| {
        let place = Place::new(mode);
        (place.run(&arguments), place.load())
    };
    let recorder = Recorder::start(&Default::default());
    let sent = (program(&arguments, &recorder.destination()).output().unwrap(), recorder.complete().0);
    let plain = program(&arguments, "").output().unwrap();
    let traces =
        [stored("file"), stored("ring"), sent, under_recorder(&mut program(&arguments, ""))].map(|(output, trace)| {
            let words = |output: &Output| text(&output.stderr).replace(char::is_numeric, "");
            assert_eq!((output.status, &output.stdout, words(&output)), (plain.status, &plain.stdout, words(&plain)));
            assert_eq!(trace.zones_named("before").len(), 1);
            trace
        });
    (plain, traces)
}

fn assert_crashed(traces: &[Loaded], reason: &str, function: &str) {
    for trace in traces {
        let crash = trace.catalog().crashes.last().unwrap();
        assert!(crash.reason.contains(reason), "{}", crash.reason);
        assert_eq!(ending(trace), Some(Ending::Crashed(crash.reason.clone())));
        let functions = trace.functions(crash.stack.unwrap());
        assert!(functions.iter().any(|name| name.contains(function)), "{functions:?}");
    }
    assert!(traces.iter().all(|trace| trace.catalog().crashes.len() == 1), "a crash is there twice");
}

#[test]
fn a_segmentation_fault_is_recorded_even_as_a_threads_first_event() {
    for how in ["segfault", "new-thread"] {
        let (output, traces) = in_every_mode(how);
        assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
        assert_crashed(&traces, "SIGSEGV (segmentation fault) at address 0x8", "culprit");
    }
}

#[test]
fn the_programs_own_handler_still_runs() {
    let (output, traces) = in_every_mode("handled");
    assert_eq!(output.status.code(), Some(42));
    assert_crashed(&traces, "SIGSEGV", "culprit");
}

#[test]
fn rust_still_reports_a_stack_overflow() {
    let (output, traces) = in_every_mode("overflow");
    assert!(text(&output.stderr).contains("has overflowed its stack"));
    assert_crashed(&traces, "SIGSEGV", "bottomless");
}

#[test]
fn a_first_event_before_main_displaces_neither_rusts_handler_nor_ours() {
    for (how, function) in [("overflow", "bottomless"), ("segfault", "culprit")] {
        let place = Place::new("file");
        let output = place.program(&["crash", how]).env("RECORD_HEAP", "1").output().unwrap();
        assert_eq!(text(&output.stderr).contains("has overflowed its stack"), how == "overflow");
        assert_crashed(&[place.load()], "SIGSEGV", function);
    }
}

#[test]
fn an_abort_is_recorded() {
    assert_crashed(&in_every_mode("abort").1, "SIGABRT", "scenarios::crash");
}

#[test]
fn a_panic_is_recorded_and_the_programs_own_hook_still_runs() {
    let (output, traces) = in_every_mode("panic");
    assert_eq!(text(&output.stdout), "own hook\n");
    assert_crashed(&traces, "no more room", "scenarios::crash");
}

#[test]
fn what_the_program_survives_does_not_end_its_trace() {
    for (how, status) in [("caught", 0), ("repaired", 0), ("caught-then-failed", 2)] {
        for trace in in_every_mode(how).1 {
            assert_eq!((trace.catalog().crashes.len(), ending(&trace)), (1, Some(Ending::Exited(Some(status)))));
        }
    }
}

#[test]
fn a_panic_or_a_signal_triggers_a_snapshot() {
    for (how, trigger, reason) in [("panic", "panic", "no more room"), ("segfault", "signal", "SIGSEGV")] {
        let place = Place::new("ring");
        place.program(&["crash", how]).env("KYMO_TRIGGERS", trigger).output().unwrap();
        let [snapshot] = &place.others()[..] else { panic!("{:?}", place.others()) };
        let trace = load(snapshot);
        assert!(trace.catalog().crashes[0].reason.contains(reason) && trace.zones.len() == 1);
    }
}
