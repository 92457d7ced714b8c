//! `KYMO=tcp:` and the listener, over loopback.

use std::fs;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use kymo_capture::listen::{Admission, Listener};
use kymo_capture::{Activity, Recording, Source, perf};
use kymo_ingest::Ingest;
use kymo_model::GapKind;
use kymo_testkit::{Loaded, Scratch};

use super::{PROGRAM, Place, assert_whole_family, is_unbroken, load, numbers, program, text};
use crate::harness::{Program, eventually, faults};

/// Only a hang takes this long.
const DEADLINE: Duration = Duration::from_secs(120);

/// A recording of a listener, on a thread.
pub struct Recorder {
    address: String,
    notices: mpsc::Receiver<String>,
    go: mpsc::Sender<()>,
    thread: JoinHandle<Loaded>,
}

impl Recorder {
    /// One that reads nothing until it is told to `go`.
    fn stalled(address: &str, admission: &Admission) -> Recorder {
        let ((tell, notices), (go, wait)) = (mpsc::channel(), mpsc::channel());
        let listener = Listener::bind(address, admission, move |line| _ = tell.send(line.to_string())).unwrap();
        let address = listener.address().unwrap().to_string();
        let thread = thread::spawn(move || {
            let (scratch, _) = (Scratch::default(), wait.recv());
            let ingest = Ingest::create(&scratch.path).unwrap();
            let built = [Path::new(PROGRAM).parent().unwrap().canonicalize().unwrap()];
            Recording::listen(listener, &built).run(ingest, Some(DEADLINE), &false.into(), drop).summary.unwrap();
            Loaded::open(&scratch.path)
        });
        Recorder { address, notices, go, thread }
    }

    pub fn start(admission: &Admission) -> Recorder {
        let recorder = Recorder::stalled("127.0.0.1:0", admission);
        recorder.go.send(()).unwrap();
        recorder
    }

    pub fn destination(&self) -> String {
        format!("tcp:{}", self.address)
    }

    fn send(&self, bytes: &[u8]) -> TcpStream {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.write_all(bytes).unwrap();
        socket
    }

    fn notice(&self) -> String {
        self.notices.recv_timeout(DEADLINE).unwrap()
    }

    /// Waits until it ends by itself. Gives the trace, and the notices that are left.
    pub fn complete(self) -> (Loaded, Vec<String>) {
        drop(self.go);
        (self.thread.join().unwrap(), self.notices.try_iter().collect())
    }
}

fn with_token(allows_tokenless: bool) -> Admission {
    Admission { token: Some("sesame".into()), allows_tokenless }
}

#[test]
fn a_family_is_one_trace() {
    let recorder = Recorder::start(&with_token(false));
    let output = program(&["family"], &recorder.destination()).env("KYMO_TOKEN", "sesame").output().unwrap();
    assert_eq!(text(&output.stderr), "");
    let (trace, notices) = recorder.complete();
    assert_whole_family(&trace);
    assert_eq!(notices, [""; 0]);
}

#[test]
fn silence_noise_and_a_wrong_token_are_told_and_harm_nobody() {
    let recorder = Recorder::start(&with_token(false));
    let mut good = Program::start(program(&["flood", "10"], &recorder.destination()).env("KYMO_TOKEN", "sesame"));
    good.line();
    let _silent = recorder.send(b"");
    let greeting = [&b"kymotcp\x01"[..], &kymo_ring::stream::padded_token("sesame").unwrap()].concat();
    let damaged = [&greeting[..], &kymo_ring::stream::MAGIC, &[7; 100]].concat();
    let unreal = fs::read(unreal_fixture()).unwrap();
    let mut peers = Vec::new();
    for bytes in [b"GET / HTTP/1.1\r\n\r\n", &b"kymotcp\x09"[..], &damaged, &unreal[..100]] {
        peers.push(recorder.send(bytes));
    }
    let mut intruder = Program::start(program(&["flood", "0"], &recorder.destination()).env("KYMO_TOKEN", "sesam"));
    let notices = [(); 6].map(|()| recorder.notice()).join("\n");
    for expected in ["spoke neither", "another version", "damaged", "--allow-tokenless", "KYMO_TOKEN", "within 5 s"] {
        assert!(notices.contains(expected), "{notices}");
    }
    for program in [&mut intruder, &mut good] {
        program.resume();
        program.resume();
        assert!(program.wait().success());
    }
    let (trace, notices) = recorder.complete();
    assert!(numbers(trace.zones_named("step")).into_iter().eq(0..10));
    assert_eq!((trace.catalog().processes.len(), notices), (1, vec![]));
}

#[test]
fn an_address_beyond_loopback_is_refused_without_a_token() {
    // It is refused before anything is bound.
    let refusal = Listener::bind("0.0.0.0:0", &Admission::default(), |_| {}).err().unwrap();
    assert!(refusal.to_string().contains("set KYMO_TOKEN"));
}

#[test]
fn a_stalled_recorder_never_holds_the_program_up_and_the_loss_is_drawn() {
    let recorder = Recorder::stalled("127.0.0.1:0", &Admission::default());
    let mut program = Program::start(&mut program(&["flood", "10000"], &recorder.destination()));
    program.line();
    program.resume();
    assert_eq!(program.line(), "flooded");
    recorder.go.send(()).unwrap();
    program.resume();
    let trace = recorder.complete().0;
    let numbers = numbers(trace.zones_named("step"));
    assert!(numbers.len() < 10_000 && numbers.is_sorted() && is_unbroken(&numbers[numbers.len() - 100..]));
    assert!(!trace.gaps.is_empty() && trace.gaps.iter().all(|gap| gap.kind == GapKind::Lost));
    assert!(trace.anomalies.iter().any(|anomaly| anomaly.subject.contains("overwritten") && anomaly.count > 0));
}

#[test]
fn a_program_outlives_its_recorder_and_finds_the_next() {
    let first = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = first.local_addr().unwrap().to_string();
    let mut program = Program::start(&mut program(&["flood", "10"], &format!("tcp:{address}")));
    program.line();
    let connection = first.accept().unwrap();
    drop((first, connection));
    let mut second = Listener::bind(&address, &Admission::default(), |_| {}).unwrap();
    let trace = kymo_testkit::record(|sink| {
        eventually(|| (second.poll(sink).unwrap() != Activity::Absent).then_some(()));
        program.resume();
        program.resume();
        eventually(|| (second.poll(sink).unwrap() == Activity::Absent).then_some(()));
        second.finish(sink);
    });
    assert!(numbers(trace.zones_named("step")).into_iter().eq(0..10) && program.wait().success());
}

#[test]
fn what_came_before_the_recorder_is_kept() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap();
    let (destination, place) = (format!("tcp:{}", address.local_addr().unwrap()), address.local_addr().unwrap());
    drop(address);
    let mut program = Program::start(&mut program(&["flood", "10"], &destination));
    program.line();
    let recorder = Recorder::stalled(&place.to_string(), &Admission::default());
    recorder.go.send(()).unwrap();
    program.resume();
    program.resume();
    let trace = recorder.complete().0;
    assert!(trace.zone("across").start < 0 && trace.zones.len() == 11);
    assert_eq!(faults(&trace), []);
}

#[test]
fn a_parameter_reaches_the_program_over_a_socket_and_through_a_ring() {
    let listener = Listener::bind("127.0.0.1:0", &Admission::default(), |_| {}).unwrap();
    let mut sender = Program::start(&mut program(&["parameter"], &format!("tcp:{}", listener.address().unwrap())));
    let place = Place::new("ring");
    let mut flier = Program::start(&mut place.program(&["parameter"]));
    assert_eq!([sender.line(), flier.line()], ["2", "2"]);
    let follower = Recording::follow(flier.child.id(), &perf::Settings::OFF).unwrap();
    for (mut recording, program) in [(Recording::listen(listener, &[]), &mut sender), (follower, &mut flier)] {
        let (scratch, (change, changes)) = (Scratch::default(), mpsc::channel());
        recording.take_parameter_changes(changes);
        let is_over = AtomicBool::new(false);
        recording.run(Ingest::create(&scratch.path).unwrap(), Some(DEADLINE), &is_over, |_| {
            Loaded::open(&scratch.path).catalog().parameters.keys().for_each(|&key| change.send((key, 7)).unwrap());
            is_over.store(program.child.try_wait().unwrap().is_some(), Relaxed);
        });
        assert_eq!(program.wait().code(), Some(7));
    }
}

fn unreal_fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../kymo-import/tests/fixtures/synthetic-protocol7.utrace")
}

#[test]
fn unreal_over_the_socket_gives_what_its_file_does() {
    let corpus = std::env::var_os("KYMO_CORPUS").and_then(|corpus| Path::new(&corpus).join("unreal").read_dir().ok());
    let files = corpus.into_iter().flatten().map(|entry| entry.unwrap().path());
    let is_small_stream =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "utrace") && path.metadata().unwrap().len() < 4 << 20;
    for path in files.filter(is_small_stream).chain([unreal_fixture()]) {
        let recorder = Recorder::start(&with_token(true));
        drop(recorder.send(&fs::read(&path).unwrap()));
        let outline = |trace: &Loaded| {
            trace.zones.iter().map(|zone| (zone.name.clone(), zone.end - zone.start)).collect::<Vec<_>>()
        };
        let ((sent, notices), stored) = (recorder.complete(), load(&path));
        assert!(!sent.zones.is_empty() && outline(&sent) == outline(&stored) && notices.is_empty(), "{path:?}");
    }
}
