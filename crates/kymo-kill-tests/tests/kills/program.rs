//! The program gets `kill -9`.

use std::process::Command;
use std::time::Instant;

use kymo_model::Ending;
use kymo_store::TraceState;
use kymo_testkit::{Loaded, eventually};

use crate::counter::{Counter, numbers};
use crate::round::{Round, each_round, has_anomaly, load};
use crate::{KYMO_CLIENT, ON_DEMAND_CLIENT, TRACY_CLIENT};

fn kill(counter: &mut Counter, round: &Round) -> Instant {
    counter.pid();
    round.wait_for_its_moment();
    counter.kill()
}

fn under_the_recorder(client: &str, check: impl Fn(&Counter, &Loaded, Instant) + Sync) {
    each_round(|round| {
        let (mut counter, mut recorder) = Counter::under(round.recorder().arg(client));
        let killed = kill(&mut counter, round);
        assert_eq!(recorder.wait().code(), Some(128 + libc::SIGKILL));
        let trace = round.trace().unwrap();
        assert_eq!(trace.trace.state(), TraceState::Complete);
        assert_eq!(trace.catalog().ending, Some(Ending::Signalled(libc::SIGKILL)));
        check(&counter, &trace, killed);
    });
}

#[test]
fn under_the_recorder_kymos_client_loses_nothing() {
    under_the_recorder(KYMO_CLIENT, |counter, trace, _| {
        let (numbers, told) = (numbers(trace), counter.count_at(Instant::now()));
        assert!(numbers.start == 0 && numbers.end >= told, "{numbers:?}, of {told}");
    });
}

#[test]
fn under_the_recorder_tracys_clients_lose_a_second_at_most() {
    for client in [TRACY_CLIENT, ON_DEMAND_CLIENT] {
        under_the_recorder(client, |counter, trace, killed| {
            counter.assert_short_by_a_second_at_most(Some(trace), killed);
        });
    }
}

#[test]
fn a_file_loses_a_second_at_most_and_says_that_it_was_cut() {
    each_round(|round| {
        let destination = format!("file:{}", round.file("stream").display());
        let (mut counter, _process) = Counter::under(Command::new(KYMO_CLIENT).env("KYMO", destination));
        let killed = kill(&mut counter, round);
        let trace = load(round.file("stream"));
        counter.assert_short_by_a_second_at_most(trace.as_ref(), killed);
        assert!(trace.is_none_or(|trace| has_anomaly(&trace, "file_cut") && trace.catalog().ending.is_none()));
    });
}

#[test]
fn a_flight_recorder_has_the_last_zone_and_says_what_it_overwrote() {
    each_round(|round| {
        let destination = format!("ring:{}", round.file("ring").display());
        let mut command = Command::new(KYMO_CLIENT);
        let (mut counter, mut process) = Counter::under(command.env("KYMO", destination).env("KYMO_RING_MB", "4"));
        kill(&mut counter, round);
        process.wait();
        let (trace, told) = (load(round.file("ring")), counter.count_at(Instant::now()));
        let Some(trace) = trace.filter(|trace| !trace.catalog().processes.is_empty()) else {
            return assert_eq!(told, 0);
        };
        let (numbers, properties) = (numbers(&trace), &trace.catalog().properties);
        assert!(numbers.end >= told && numbers.end - numbers.start >= told.min(2_000), "{numbers:?}, of {told}");
        assert!(numbers.start == 0 || (properties.contains_key("overwritten") && has_anomaly(&trace, "lost_events")));
        assert!(properties["program state"].starts_with("killed"));
    });
}

#[test]
fn a_socket_loses_a_second_at_most_and_the_trace_says_that_it_broke() {
    each_round(|round| {
        let (mut recorder, destination) = round.listener();
        let (mut counter, _process) = Counter::under(Command::new(KYMO_CLIENT).env("KYMO", destination));
        // A recorder that no program has reached goes on waiting for one.
        eventually(|| round.trace().filter(|trace| !trace.catalog().processes.is_empty()));
        let killed = kill(&mut counter, round);
        assert!(recorder.wait().success());
        let trace = round.trace().unwrap();
        counter.assert_short_by_a_second_at_most(Some(&trace), killed);
        assert_eq!(trace.catalog().ending, Some(Ending::Disconnected));
    });
}
