//! Recording a command: how its programs start and end, and that none is left waiting.

use std::io::{Read, Write, copy};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;
use std::time::Instant;

use kymo_capture::Activity;
use kymo_capture::tracy::TracySource;
use kymo_formats::tracy::greeting;
use kymo_model::ZoneStatus;

use crate::support::*;

#[test]
fn a_command_with_no_client_leaves_the_trace_empty() {
    let mut recording = Recording::of(TracySource::for_command(kymo_capture::Origin::now()).unwrap());
    assert_eq!(recording.poll(), Activity::Absent);
    let trace = recording.finish();
    assert!(trace.catalog().properties.is_empty() && trace.catalog().tracks.is_empty() && trace.anomalies.is_empty());
}

#[test]
fn a_program_that_exits_at_once_is_recorded() {
    assert_eq!(record(PLAIN, &["exit_at_once"]).zone("only").status, ZoneStatus::Complete);
}

#[test]
fn a_program_that_exits_inside_a_zone_exits_normally() {
    with_each_client(|client| {
        let (mut recording, mut program) = Recording::start(command(client, &["open_at_exit"]));
        assert_eq!(recording.until_exit(&mut program).code(), Some(7));
        assert_eq!(recording.source.crash(), None);
        let trace = recording.finish();
        let (open, closed) = (trace.zone("open"), trace.zone("closed"));
        assert_eq!((open.status, closed.status), (ZoneStatus::Unfinished, ZoneStatus::Complete));
        assert!(closed.end <= open.end);
    });
}

#[test]
fn a_worker_that_outlives_main_does_not_hold_up_the_exit() {
    let started = Instant::now();
    check_scenario("worker_outlives_main", |trace| {
        assert_eq!(trace.zones_named("work")[0].status, ZoneStatus::Complete)
    });
    // A recorder that waited for the worker would give up after ten.
    assert!(started.elapsed().as_secs() < 8);
}

#[test]
fn a_crash_is_reported_and_the_zones_before_it_are_kept() {
    with_each_client(|client| {
        let (mut recording, mut program) = Recording::start(command(client, &["segfault"]));
        assert!(!recording.until_exit(&mut program).success());
        let report = recording.source.crash().unwrap();
        assert!(report.ends_with("Fault address: 0x10"), "{report}");
        let trace = recording.finish();
        assert_eq!(
            ["open", "closed"].map(|name| trace.zone(name).status),
            [ZoneStatus::Unfinished, ZoneStatus::Complete]
        );
        let crash = &trace.catalog().crashes[0];
        assert!(crash.time >= trace.zone("closed").end && trace.functions(crash.stack.unwrap()).contains(&"main"));
    });
}

#[test]
fn programs_that_run_in_turn_share_the_recordings_clock() {
    let before = Instant::now();
    let mut recording = Recording::of(TracySource::for_command(kymo_capture::Origin::now()).unwrap());
    let after = Instant::now();
    let runs = [PLAIN, ON_DEMAND, PLAIN].map(|client| {
        let earliest = after.elapsed().as_nanos() as i64;
        let mut program = Program::spawn(&recording.source, command(client, &["one_zone"]));
        assert!(recording.until_exit(&mut program).success());
        earliest..before.elapsed().as_nanos() as i64
    });
    let trace = recording.finish();
    assert_eq!((trace.zones.len(), trace.catalog().processes.len()), (3, 3));
    for (run, zone) in runs.iter().zip(&trace.zones) {
        assert!(run.contains(&zone.start), "{zone:?} is outside {run:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_script_passes_the_port_on_to_each_of_its_programs() {
    let trace = record("sh", &["-c", r#""$0" exit_at_once && "$0" exit_at_once"#, PLAIN]);
    assert_eq!(trace.zones_named("only").len(), 2);
}

#[test]
fn stopping_resolves_names_and_lets_the_program_carry_on() {
    with_each_client(|client| {
        let (mut recording, mut program) = Recording::start(command(client, &["pause_in_zone"]));
        // As soon as the zones have come, their names are still on the way.
        eventually(|| {
            recording.poll();
            (recording.sink.progress().zones == 3).then_some(())
        });
        let trace = recording.finish();
        assert_eq!(
            ["open", "closed"].map(|name| trace.zone(name).status),
            [ZoneStatus::Unfinished, ZoneStatus::Complete]
        );
        assert_eq!(trace.anomaly_counts(), [("unfinished_zone", 2)]);
        assert!(program.wait().success());
    });
}

#[test]
fn a_program_that_starts_after_the_recording_can_still_exit() {
    with_each_client(|client| {
        let recording = Recording::of(TracySource::for_command(kymo_capture::Origin::now()).unwrap());
        let mut late = command(client, &["exit_at_once"]);
        recording.source.configure(&mut late);
        assert!(recording.finish().zones.is_empty());
        assert!(Program::from(late).wait().success());
    });
}

/// Makes a real client of protocol 82 look like one of protocol 63, by changing the number in the greeting.
fn relay_as_protocol_63(listener: TcpListener, client_address: &str) {
    for mut recorder in listener.incoming().map(Result::unwrap) {
        let mut greeted = [0; 12];
        recorder.read_exact(&mut greeted).unwrap();
        let is_match = greeted[..] == greeting(63);
        let mut client = TcpStream::connect(client_address).unwrap();
        client.write_all(&greeting(if is_match { 82 } else { 0 })).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| (copy(&mut &client, &mut &recorder), recorder.shutdown(Shutdown::Both)));
            let _ = (copy(&mut &recorder, &mut &client), client.shutdown(Shutdown::Both));
        });
        if is_match {
            return;
        }
    }
}

#[test]
fn a_program_on_an_unknown_protocol_is_named_and_let_go() {
    let mut unattended = Unattended::start(PLAIN, &["one_zone"]);
    let mut recording = Recording::of(TracySource::for_command(kymo_capture::Origin::now()).unwrap());
    let listener = TcpListener::bind(address_of(&recording.source)).unwrap();
    let address = unattended.address.clone();
    thread::spawn(move || relay_as_protocol_63(listener, &address));

    assert!(recording.until_exit(&mut unattended.program).success());
    let subject = format!("Tracy protocol 63; {KNOWN_PROTOCOLS}");
    assert_eq!(anomalies(&recording.finish()), [("unknown_protocol", subject.as_str(), 1)]);
}

#[cfg(target_os = "linux")]
#[test]
fn two_programs_at_once_under_one_command_are_reported() {
    use std::sync::atomic::{AtomicBool, Ordering};

    let script = r#"trap 'kill -9 $a $b; exit' TERM; mkfifo held
        "$0" pause_in_zone <>held & a=$!; "$0" pause_in_zone <>held & b=$!; wait"#;
    let (scratch, seen) = (kymo_testkit::Scratch::default(), AtomicBool::new(false));
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, PLAIN]).current_dir(scratch.folder.path());
    let (sink, limit) = (kymo_ingest::Ingest::create(&scratch.path).unwrap(), std::time::Duration::from_secs(60));
    let watch = |progress: kymo_ingest::Progress| seen.store(progress.anomalies > 0, Ordering::Relaxed);
    let outcome =
        kymo_capture::Recording::launch(shell, &Default::default()).unwrap().run(sink, Some(limit), &seen, watch);
    let mut shell = outcome.program.unwrap();
    shell.terminate();
    shell.wait().unwrap();
    assert!(outcome.summary.unwrap().anomalies.iter().any(|anomaly| anomaly.kind == "shared_port"));
}

#[test]
fn the_kernels_switches_lie_within_a_clients_zones() {
    let scratch = kymo_testkit::Scratch::default();
    let recording = kymo_capture::Recording::launch(command(PLAIN, &["sleeps"]), &Default::default()).unwrap();
    let outcome = recording.run(kymo_ingest::Ingest::create(&scratch.path).unwrap(), None, &false.into(), drop);
    assert_eq!(outcome.program.unwrap().wait().unwrap(), 0);
    let loaded = kymo_testkit::Loaded::open(&scratch.path);
    if !loaded.catalog().properties.contains_key("scheduling") {
        return eprintln!("skipped: there are no perf events here");
    }
    assert_eq!(loaded.zones_named("sleep").len(), 5);
    for zone in loaded.zones_named("sleep") {
        let tid = loaded.catalog().tracks[zone.id.track].tid;
        assert_eq!(loaded.catalog().tracks.iter().filter(|(_, track)| track.tid == tid).count(), 1);
        let mut turns = loaded.turns.iter().filter(|turn| Some(turn.tid) == tid && !turn.was_preempted());
        assert!(turns.any(|turn| zone.start <= turn.left && turn.running.start <= zone.end));
    }
}
