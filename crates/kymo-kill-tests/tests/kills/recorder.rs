//! The recorder gets `kill -9`, or its file can grow no more.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::time::Instant;

use kymo_store::TraceState;
use kymo_testkit::{Loaded, eventually};

use crate::counter::{Counter, numbers, reporting};
use crate::round::{Process, Round, each_round, has_anomaly};
use crate::{KYMO_CLIENT, ON_DEMAND_CLIENT, TRACY_CLIENT};

fn kill_and_check(mut recorder: Process, mut counter: Counter, round: &Round) {
    round.wait_for_its_moment();
    let killed = Instant::now();
    recorder.kill();
    assert_eq!(recorder.wait().signal(), Some(libc::SIGKILL));
    counter.assert_carries_on();
    // A child that the recorder was just starting holds the trace's lock until its `exec`.
    let is_live = |trace: &Loaded| trace.trace.state() == TraceState::Live;
    let trace = eventually(|| Some(round.trace()).filter(|trace| !trace.as_ref().is_some_and(is_live)));
    counter.assert_short_by_a_second_at_most(trace.as_ref(), killed);
    assert!(trace.iter().all(|trace| has_anomaly(trace, "file_cut")), "{:?}", trace.unwrap().catalog().ending);
}

fn running(client: &str) {
    each_round(|round| {
        let (counter, recorder) = Counter::under(round.recorder().args(reporting(client)));
        kill_and_check(recorder, counter, round);
    });
}

#[test]
fn while_it_runs_kymos_client() {
    running(KYMO_CLIENT);
}

#[test]
fn while_it_runs_tracys_clients() {
    running(TRACY_CLIENT);
    running(ON_DEMAND_CLIENT);
}

/// kymo's counter, with no recorder above it.
fn recording_to(destination: &str) -> (Counter, Process) {
    let [shell, arguments @ ..] = reporting(KYMO_CLIENT);
    Counter::under(Command::new(shell).args(arguments).env("KYMO", destination).env("KYMO_WAIT_MS", "3600000"))
}

#[test]
fn while_it_listens() {
    each_round(|round| {
        let (recorder, destination) = round.listener();
        // The program goes on calling the port. While a connection to it lingers, the OS gives it to nobody else.
        let _reservation = std::net::TcpStream::connect(destination.trim_start_matches("tcp:")).unwrap();
        let (counter, _process) = recording_to(&destination);
        kill_and_check(recorder, counter, round);
    });
}

#[test]
fn while_it_follows_a_flight_recorder() {
    each_round(|round| {
        let (mut counter, _process) = recording_to(&format!("ring:{}", round.file("ring").display()));
        let pid = counter.pid();
        counter.wait_for_a_count();
        let recorder = Process::start(round.recorder().args(["--pid", &pid.to_string()]));
        kill_and_check(recorder, counter, round);
    });
}

#[test]
fn when_its_file_can_grow_no_more() {
    for client in [KYMO_CLIENT, TRACY_CLIENT, ON_DEMAND_CLIENT] {
        each_round(|round| {
            let (mut command, bytes) = (round.recorder(), round.pick(12..30_000));
            let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
            // SAFETY: the call may be made between fork and exec, and the pointer is to a live `rlimit`.
            unsafe {
                command.pre_exec(move || {
                    libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
                    Ok(())
                })
            };
            let (mut counter, mut recorder) = Counter::under(command.args(reporting(client)));
            let trace = eventually(|| round.trace().filter(|trace| trace.trace.state() == TraceState::Cut));
            counter.assert_carries_on();
            assert_eq!((recorder.wait().code(), trace.trace.file_bytes()), (Some(2), bytes));
            assert!(numbers(&trace).start == 0 && has_anomaly(&trace, "file_cut"));
        });
    }
}
