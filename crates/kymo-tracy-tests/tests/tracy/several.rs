//! Several programs in one trace, and several sessions of one program.

use std::io::copy;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Instant;

use kymo_capture::tracy::TracySource;
use kymo_formats::tracy::Protocol;
use kymo_model::Ending;
use kymo_testkit::Loaded;

use crate::stream::{Stream, peer_that_sends};
use crate::support::*;

fn reconnecting(address: &str) -> Recording {
    let mut recording = Recording::connect(address);
    recording.source.keep_reconnecting();
    recording
}

/// The address of a relay to `address`, and its side of each connection that it has passed on.
fn relay(address: String) -> (String, Receiver<TcpStream>) {
    let (listener, (sender, connections)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let relay_address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for recorder in listener.incoming().map(Result::unwrap) {
            let Ok(client) = TcpStream::connect(&address) else { return };
            let _ = sender.send(recorder.try_clone().unwrap());
            thread::scope(|scope| {
                scope.spawn(|| (copy(&mut &client, &mut &recorder), recorder.shutdown(Shutdown::Both)));
                let _ = (copy(&mut &recorder, &mut &client), client.shutdown(Shutdown::Both));
            });
        }
    });
    (relay_address, connections)
}

#[test]
fn programs_that_run_at_once_share_a_clock_that_starts_with_the_first() {
    let mut programs = [PLAIN, ON_DEMAND].map(|client| Unattended::start(client, &["pause_in_zone"]));
    let mut recording = Recording::of(TracySource::connect(&[&programs[1].address, &programs[0].address]).unwrap());
    recording.until(|trace| trace.messages.len() == 2);
    let before = Instant::now();
    for (done, unattended) in (1..).zip(&mut programs) {
        unattended.program.resume();
        recording.until(|trace| trace.zones_named("later").len() == 1000 * done);
    }
    let elapsed = before.elapsed().as_nanos() as i64;
    assert_eq!(recording.until_ended(), Ending::Exited(None));

    let trace = recording.finish();
    let times_of = |program: &Unattended| {
        let is_its =
            |zone: &&kymo_testkit::LoadedZone| trace.catalog().tracks[zone.id.track].pid == program.program.pid();
        trace.zones_named("later").into_iter().filter(is_its).map(|zone| zone.start).collect::<Vec<_>>()
    };
    let [first, second] = programs.each_ref().map(times_of);
    assert!(0 < first[0] && first[999] < second[0] && second[999] - first[0] < elapsed);
    assert_eq!(anomalies(&trace), []);
}

#[test]
fn programs_with_one_pid_on_two_machines_stay_apart() {
    let here = Stream::fixture(Protocol::find(83).unwrap());
    let mut there = here.clone();
    // The counter at its start.
    there.handshake[1 + 8] ^= 1;
    let addresses = [&here, &there].map(peer_that_sends);
    let mut recording = Recording::of(TracySource::connect(&addresses).unwrap());
    recording.until_ended();
    let trace = recording.finish();
    assert_eq!((trace.catalog().processes.len(), trace.zones_named("update").len()), (2, 120));
    assert_eq!((trace.frames_of("frame").len(), anomalies(&trace)), (118, vec![]));
}

#[test]
fn an_on_demand_program_is_recorded_again_after_its_connection_breaks() {
    let unattended = Unattended::start(ON_DEMAND, &["frames_until_resumed"]);
    let (address, connections) = relay(unattended.address.clone());
    let mut recording = reconnecting(&address);
    recording.until(|trace| trace.frames.len() > 3 && !trace.zones_named("tick").is_empty());
    connections.recv().unwrap().shutdown(Shutdown::Both).unwrap();

    let is_in_second_session = |trace: &Loaded| trace.zones.last().unwrap().id.track != trace.zones[0].id.track;
    recording.until(is_in_second_session);
    let trace = recording.finish();
    assert!(trace.zones.is_sorted_by_key(|zone| zone.start) && trace.zones.iter().all(|zone| zone.name == "tick"));
    assert!(trace.frames.iter().map(|frame| frame.number).eq(0..trace.frames.len() as u64));
    assert_eq!(trace.catalog().processes.len(), 1);
    assert!(anomalies(&trace).contains(&("reconnected", "", 1)));
}

#[test]
fn a_program_that_restarts_is_recorded_on_the_same_clock() {
    let before = Instant::now();
    let mut unattended = Unattended::start(PLAIN, &["one_zone"]);
    let mut recording = reconnecting(&unattended.address);
    assert!(recording.until_exit(&mut unattended.program).success());
    let mut again = Program::spawn(&unattended.port, command(PLAIN, &["one_zone"]));
    assert!(recording.until_exit(&mut again).success());
    let trace = recording.finish();
    let [first, second] = &trace.zones[..] else { panic!("{:?}", trace.zones) };
    assert!([0, first.end, second.start, before.elapsed().as_nanos() as i64].is_sorted());
    assert_eq!((trace.catalog().processes.len(), anomalies(&trace)), (2, vec![]));
}
