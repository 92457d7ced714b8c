//! Connecting to a program that is already running, and to things that are no such program.

use std::thread;

use kymo_capture::tracy::TracySource;
use kymo_capture::{Activity, Source};
use kymo_formats::tracy::Protocol;
use kymo_model::{Ending, ZoneStatus};

use crate::stream::Stream;
use crate::support::*;

fn refusal(address: &str) -> String {
    TracySource::connect(&[address]).err().expect("the connection should be refused").to_string()
}

fn peer_that_replies(reply: Vec<u8>) -> String {
    peer(move |_| reply.clone())
}

fn noise() -> impl Iterator<Item = u8> {
    (1..4096u32).map(|index| (index.wrapping_mul(0x9E37_79B9) >> 24) as u8)
}

#[test]
fn a_program_is_recorded_until_it_exits() {
    with_each_client(|client| {
        let mut unattended = Unattended::start(client, &["one_zone"]);
        let mut recording = Recording::connect(&unattended.address);
        assert_eq!(recording.until_ended(), Ending::Exited(None));
        assert_eq!(recording.poll(), Activity::Ended(Ending::Exited(None)));
        assert!(unattended.program.wait().success());
        assert_eq!(recording.finish().zone("only").status, ZoneStatus::Complete);
    });
}

#[test]
fn a_crash_ends_the_recording_with_its_report() {
    let unattended = Unattended::start(PLAIN, &["segfault"]);
    let ending = Recording::connect(&unattended.address).until_ended();
    assert!(matches!(&ending, Ending::Crashed(report) if report.ends_with("Fault address: 0x10")), "{ending}");
}

#[test]
fn a_killed_program_keeps_what_it_had_sent() {
    with_each_client(|client| {
        let mut unattended = Unattended::start(client, &["pause_in_zone"]);
        let mut recording = Recording::connect(&unattended.address);
        recording.until(|trace| !trace.zones_named("closed").is_empty() && !trace.messages.is_empty());
        unattended.program.kill();
        assert_eq!(recording.until_ended(), Ending::Disconnected);
        let trace = recording.finish();
        assert_eq!(
            ["open", "closed"].map(|name| trace.zone(name).status),
            [ZoneStatus::Unfinished, ZoneStatus::Complete]
        );
    });
}

#[test]
fn a_second_session_is_refused_by_an_ordinary_client() {
    let mut unattended = Unattended::start(PLAIN, &["pause_in_zone"]);
    let mut first = Recording::connect(&unattended.address);
    first.until_message("literal");
    first.finish();
    assert!(refusal(&unattended.address).contains("recorded already"));
    assert!(unattended.program.wait().success());
}

#[test]
fn an_on_demand_client_can_be_recorded_again() {
    let mut unattended = Unattended::start(ON_DEMAND, &["pause_in_zone"]);
    let mut first = Recording::connect(&unattended.address);
    first.until_message("literal");
    first.finish();

    let mut second = Recording::connect(&unattended.address);
    unattended.program.resume();
    assert_eq!(second.until_ended(), Ending::Exited(None));
    let trace = second.finish();
    assert_eq!((trace.zones.len(), trace.zones_named("later").len()), (1000, 1000));
    assert_eq!(anomalies(&trace), []);
}

#[test]
fn a_bad_address_is_an_error() {
    assert!(refusal("no port").starts_with("cannot connect to no port: "));
}

#[test]
fn a_closed_port_and_a_silent_peer_are_errors() {
    // Each takes seconds, so they wait together.
    let silent = thread::spawn(|| refusal(&peer_that_replies(Vec::new())));
    let port = TracySource::for_command(kymo_capture::Origin::now()).unwrap();
    let address = address_of(&port);
    assert!(refusal(&address).starts_with(&format!("cannot connect to {address}: ")));
    assert!(silent.join().unwrap().contains("did not answer"));
}

#[test]
fn a_noisy_peer_is_an_error() {
    for reply in [b"HTTP/1.1 400 Bad Request\r\n\r\n".to_vec(), [1].into_iter().chain(noise()).collect()] {
        assert!(refusal(&peer_that_replies(reply)).contains("is not a Tracy client"));
    }
}

#[test]
fn an_unknown_protocol_is_an_error_that_lists_the_known_ones() {
    let error = refusal(&peer_that_replies(vec![2]));
    assert!(error.ends_with(KNOWN_PROTOCOLS), "{error}");
}

#[test]
fn noise_after_a_real_welcome_is_an_error_and_an_anomaly() {
    let mut reply = Stream::fixture(Protocol::find(83).unwrap()).handshake;
    reply.extend(noise());
    let mut recording = Recording::connect(&peer_that_replies(reply));
    let error = eventually(|| recording.source.poll(&mut recording.sink).err()).to_string();
    assert!(error.contains("a block claims"), "{error}");
    assert_eq!(recording.until_ended(), Ending::Failed(error));
    assert_eq!(recording.finish().anomaly_counts(), [("malformed_data", 1)]);
}
