//! `record` and `demo`. The instrumented program is the demo's game.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::net::UdpSocket;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use kymo_model::Ending;
use kymo_store::{Reader, TraceState};
use kymo_testkit::{Loaded, Scratch, eventually};

use crate::{KYMO, Ran, kymo};

/// A shell in the scratch folder, where `kymo` is this build and `game N` plays for N seconds.
fn shell(scratch: &Scratch, script: &str) -> Command {
    let game = scratch.folder.path().join("game");
    // The game ends when its stdin does, and a FIFO that it also holds open for writing never ends.
    fs::write(game, "mkfifo in.$$; exec kymo demo --play --seconds=$1 <>in.$$").unwrap();
    let path = format!("{}:{}", Path::new(KYMO).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(scratch.folder.path()).env("PATH", path);
    shell
}

#[track_caller]
fn wait_until(mut is_done: impl FnMut() -> bool) {
    eventually(|| is_done().then_some(()));
}

/// Starts a script that records, and waits until its trace shows frames.
fn recording(scratch: &Scratch, script: &str) -> Child {
    let recorder = shell(scratch, script).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| Reader::open(&scratch.path).is_ok_and(|r| Loaded::of(r.trace()).frames.len() > 5));
    recorder
}

fn signal(process: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {}", process.id())]).status().unwrap().success());
}

#[test]
fn the_demo_records_a_game_without_anomalies() {
    let scratch = Scratch::default();
    assert_eq!(kymo(&["demo", "--no-view", "--scheduling=program", "--seconds", "0.5", "-o"], &scratch.path).status, 0);
    let loaded = Loaded::open(&scratch.path);
    assert_eq!(loaded.anomaly_counts(), []);
    assert_eq!(scratch.path.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert!(loaded.catalog().tracks.len() >= 5 && !loaded.points.is_empty() && !loaded.messages.is_empty());
    assert!(loaded.zones_named("update").len().abs_diff(loaded.frames_of("frame").len()) <= 1);
}

#[test]
fn the_commands_status_is_passed_on_and_the_file_says_how_it_ended() {
    for (script, status, ending) in [("exit 7", 7, Ending::Exited(Some(7))), ("kill -9 $$", 137, Ending::Signalled(9))]
    {
        let scratch = Scratch::default();
        let ran = Ran::of(&mut shell(&scratch, &format!("kymo record -- sh -c 'sh game 0.1; {script}'")));
        let loaded = Loaded::open(&scratch.path);
        assert_eq!((ran.status, loaded.catalog().ending.clone()), (status, Some(ending)));
        assert!(!loaded.zones_named("update").is_empty());
    }
}

#[test]
fn a_program_that_a_launcher_leaves_behind_is_recorded() {
    let scratch = Scratch::default();
    let ran = Ran::of(&mut shell(&scratch, "kymo record --scheduling=program -- sh -c '(sleep 0.3; sh game 0.1) &'"));
    assert!(ran.status == 0 && !ran.err.contains("warning"), "{}", ran.err);
    assert!(!Loaded::open(&scratch.path).zones_named("update").is_empty());
}

#[test]
fn an_old_trace_is_replaced_only_with_force_and_only_once_recording_starts() {
    let scratch = Scratch::default();
    fs::write(&scratch.path, "old").unwrap();
    let run = |arguments: &str| Ran::of(&mut shell(&scratch, &format!("kymo record {arguments}")));
    assert!(run("-o trace.kymo -- true").err.contains("trace.kymo exists: give --force to replace it"));
    assert!(run("--force -o trace.kymo -- ./no-such-program").err.contains("cannot run ./no-such-program"));
    let told = run("-- true").err;
    assert!(told.contains("trace-2.kymo: 0 zones") && told.contains("instrumentation on?"), "{told}");
    assert_eq!(fs::read(&scratch.path).unwrap(), b"old");
    assert!(run("--force --no-kernel -o trace.kymo -- true").err.contains("no events came"));
    assert_eq!(Loaded::open(&scratch.path).trace.state(), TraceState::Complete);
    assert_eq!(fs::read_dir(scratch.folder.path()).unwrap().count(), 3);
}

#[test]
fn a_time_limit_or_an_interrupt_ends_the_recording_and_the_command() {
    let (limited, interrupted) = (Scratch::default(), Scratch::default());
    assert_eq!(Ran::of(&mut shell(&limited, "kymo record --seconds 0.3 -- sh game 600")).status, 0);
    let mut recorder = recording(&interrupted, "exec kymo record -- sh game 600");
    assert_eq!(Reader::open(&interrupted.path).unwrap().trace().state(), TraceState::Live);
    assert!(
        Ran::of(&mut shell(&interrupted, "kymo record -f -o trace.kymo -- true")).err.contains("still being recorded")
    );
    signal(&recorder, "INT");
    assert!(recorder.wait().unwrap().success());
    for trace in [limited, interrupted].map(|scratch| Reader::open(&scratch.path).unwrap().trace()) {
        assert_eq!((trace.state(), trace.catalog().ending.clone()), (TraceState::Complete, Some(Ending::Stopped)));
    }
}

#[test]
fn a_killed_recorder_leaves_a_trace_that_opens_and_the_program_carries_on() {
    let scratch = Scratch::default();
    let mut recorder = recording(&scratch, "exec kymo record -- sh -c 'sh game 3 && touch done'");
    let seen = Loaded::open(&scratch.path).zones.len();
    recorder.kill().unwrap();
    recorder.wait().unwrap();
    assert!(Loaded::open(&scratch.path).zones.len() >= seen);
    let stats = kymo(&["stats"], &scratch.path);
    assert!(stats.status == 0 && stats.out.contains("update") && stats.err.contains("file_cut"), "{}", stats.err);
    wait_until(|| scratch.folder.path().join("done").exists());
}

#[test]
fn a_file_that_cannot_grow_ends_the_recording_and_not_the_program() {
    let scratch = Scratch::default();
    let script = "ulimit -S -f 8; kymo record --no-kernel -- sh -c 'ulimit -S -f unlimited; sh game 2 && touch done'";
    let ran = Ran::of(&mut shell(&scratch, script));
    assert!(ran.status == 2 && ran.err.contains("cannot write the trace"), "{}", ran.err);
    assert!(scratch.folder.path().join("done").exists());
    let loaded = Loaded::open(&scratch.path);
    assert_eq!(loaded.trace.state(), TraceState::Cut);
    assert!(!loaded.catalog().sites.is_empty());
}

#[test]
fn a_running_programs_flight_recorder_is_followed_and_the_program_carries_on() {
    let scratch = Scratch::default();
    let mut game = shell(&scratch, "KYMO=ring:game.ring exec sh game 60").spawn().unwrap();
    wait_until(|| kymo(&["stats"], scratch.folder.path().join("game.ring")).out.contains("update"));
    let script = format!("kymo record --no-kernel --seconds 0.2 --pid {}", game.id());
    let (ran, is_running) = (Ran::of(&mut shell(&scratch, &script)), game.try_wait().unwrap().is_none());
    game.kill().unwrap();
    game.wait().unwrap();
    assert!(ran.status == 0 && is_running, "{}", ran.err);
    assert!(Loaded::open(&scratch.path).zones_named("update")[0].start < 0);
    assert!(Ran::of(&mut shell(&scratch, &script)).err.contains("there is no such process"));
}

#[test]
fn a_listener_records_only_the_program_that_has_its_token() {
    let scratch = Scratch::default();
    let script = "KYMO_TOKEN=right exec kymo record --seconds 60 --listen 127.0.0.1:0";
    let mut recorder = shell(&scratch, script).stderr(Stdio::piped()).spawn().unwrap();
    let (mut errors, mut told) = (BufReader::new(recorder.stderr.take().unwrap()), String::new());
    errors.read_line(&mut told).unwrap();
    let address = told.split_whitespace().last().unwrap();
    for token in ["wrong", "right"] {
        let script = format!("KYMO_TOKEN={token} KYMO=tcp:{address} sh game 0.2");
        assert_eq!(Ran::of(&mut shell(&scratch, &script)).status, 0);
    }
    errors.read_to_string(&mut told).unwrap();
    assert!(recorder.wait().unwrap().success() && told.contains("did not give the recorder's KYMO_TOKEN"), "{told}");
    let loaded = Loaded::open(&scratch.path);
    assert_eq!((loaded.catalog().processes.len(), loaded.catalog().ending.clone()), (1, Some(Ending::Exited(Some(0)))));
    assert!(!loaded.zones_named("update").is_empty());
}

#[test]
fn discovery_lists_the_programs_that_match() {
    let (scratch, socket) = (Scratch::default(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let script = format!("kymo record --discover game --list --seconds 1 --discover-at {address}");
    let mut lister = shell(&scratch, &script).stdout(Stdio::piped()).spawn().unwrap();
    wait_until(|| {
        for (port, name) in [(1, "game\0"), (2, "editor\0")] {
            socket.send_to(&[&[2, 0, port, 0, 76, 0, 0, 0, 9, 0, 0, 0], name.as_bytes()].concat(), address).unwrap();
        }
        lister.try_wait().unwrap().is_some()
    });
    let out = String::from_utf8(lister.wait_with_output().unwrap().stdout).unwrap();
    assert!(out.split_whitespace().collect::<Vec<_>>().ends_with(&["127.0.0.1:1", "game", "76"]), "{out}");
    assert!(!scratch.path.exists());
}

#[test]
fn record_takes_exactly_one_kind_of_target() {
    for arguments in ["", "--list", "--reconnect -- true", "--connect 127.0.0.1:1 -- true"] {
        let ran = Ran::of(&mut shell(&Scratch::default(), &format!("kymo record {arguments}")));
        assert!(ran.status == 2 && ran.err.contains("Usage:"), "{}", ran.err);
    }
}

#[test]
fn what_the_doctor_promises_is_recorded_unless_it_is_turned_off() {
    let report = Ran::of(&mut shell(&Scratch::default(), "kymo doctor --format csv")).out;
    assert!(report.starts_with("what,works,reason,remedy") && report.contains("kymo's zones,yes"), "{report}");
    let (switches, samples) = (report.contains("context switches,yes"), report.contains("stack samples,yes"));
    for (options, has_stays, period) in [
        ("--sample-rate 2000", switches, samples.then_some("500000")),
        ("--scheduling none", false, samples.then_some("1000000")),
        ("--sample-rate 0 --blocking-rate 0", switches, None),
        ("--no-kernel", false, None),
    ] {
        let scratch = Scratch::default();
        let busy = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done";
        assert_eq!(Ran::of(&mut shell(&scratch, &format!("kymo record {options} -- sh -c '{busy}'"))).status, 0);
        let loaded = Loaded::open(&scratch.path);
        assert_eq!(loaded.catalog().properties.get("sample_period_ns").map(String::as_str), period, "{options}");
        assert_eq!([!loaded.stays.is_empty(), !loaded.samples.is_empty()], [has_stays, period.is_some()], "{options}");
    }
}
