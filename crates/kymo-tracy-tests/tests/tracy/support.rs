//! Runs programs under a recorder. Everything waits for a condition, never for a length of time.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::{self, sleep};
use std::time::Duration;

use kymo_capture::tracy::TracySource;
use kymo_capture::{Activity, Source};
use kymo_ingest::Ingest;
use kymo_model::Ending;
pub use kymo_testkit::eventually;
use kymo_testkit::{Loaded, Scratch};

pub const CALL_TREE: &str = env!("CARGO_BIN_EXE_tracy-call-tree");
pub const EVERYTHING: &str = env!("CARGO_BIN_EXE_tracy-everything");
/// Protocol 82, with a queue for each thread and a single session.
pub const PLAIN: &str = env!("CARGO_BIN_EXE_tracy-scenarios-82");
/// Protocol 83, on demand, and with the one queue that fibers need.
pub const ON_DEMAND: &str = env!("CARGO_BIN_EXE_tracy-scenarios-83");

pub const KNOWN_PROTOCOLS: &str = "kymo records Tracy 0.10 (protocol 64), Tracy 0.11.0 (protocol 66), Tracy 0.11.1 \
    (protocol 69), Tracy 0.12 (protocol 74), Tracy 0.13 (protocol 76), Tracy 0.14 (protocol 82), Tracy 0.15 (protocol 83)";

pub fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::null());
    command
}

/// A child that does not outlive its test.
pub struct Program(Child);

impl Program {
    pub fn spawn(source: &TracySource, mut command: Command) -> Program {
        source.configure(&mut command);
        Program::from(command)
    }

    /// Lets it past any pause.
    pub fn resume(&mut self) {
        self.0.stdin = None;
    }

    pub fn pid(&self) -> u64 {
        self.0.id().into()
    }

    pub fn kill(&mut self) {
        self.0.kill().unwrap();
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().unwrap()
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.resume();
        eventually(|| self.status())
    }
}

impl From<Command> for Program {
    fn from(mut command: Command) -> Program {
        Program(command.spawn().unwrap())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// Where a source expects its command's clients to listen.
pub fn address_of(source: &TracySource) -> String {
    let mut command = Command::new("");
    source.configure(&mut command);
    let (_, port) = command.get_envs().find(|(name, _)| *name == "TRACY_PORT").unwrap();
    format!("127.0.0.1:{}", port.unwrap().display())
}

/// The address of a peer that answers each greeting with what `reply` makes of it, and then waits.
pub fn peer(reply: impl Fn(&[u8]) -> Vec<u8> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut recorder in listener.incoming().map(Result::unwrap) {
            let mut greeting = [0; 12];
            let _ = recorder.read_exact(&mut greeting).and_then(|()| recorder.write_all(&reply(&greeting)));
            let _ = recorder.read_to_end(&mut Vec::new());
        }
    });
    address
}

/// A program on a port of its own, which nothing is recording.
pub struct Unattended {
    pub program: Program,
    pub address: String,
    /// Never polled: it only keeps the port.
    pub port: TracySource,
}

impl Unattended {
    /// Returns once the program listens.
    pub fn start(program: &str, arguments: &[&str]) -> Unattended {
        Unattended::of(command(program, arguments))
    }

    pub fn of(command: Command) -> Unattended {
        let port = TracySource::for_command(kymo_capture::Origin::now()).unwrap();
        let (program, address) = (Program::spawn(&port, command), address_of(&port));
        eventually(|| TcpStream::connect(&address).ok());
        Unattended { program, address, port }
    }
}

pub struct Recording {
    pub source: TracySource,
    pub sink: Ingest,
    scratch: Scratch,
}

impl Recording {
    pub fn of(source: TracySource) -> Recording {
        let scratch = Scratch::default();
        Recording { source, sink: Ingest::create(&scratch.path).unwrap(), scratch }
    }

    pub fn start(command: Command) -> (Recording, Program) {
        let recording = Recording::of(TracySource::for_command(kymo_capture::Origin::now()).unwrap());
        let program = Program::spawn(&recording.source, command);
        (recording, program)
    }

    pub fn connect(address: &str) -> Recording {
        Recording::of(TracySource::connect(&[address]).unwrap())
    }

    /// Polls until no more data is waiting.
    pub fn poll(&mut self) -> Activity {
        loop {
            match self.source.poll(&mut self.sink).unwrap() {
                Activity::Busy => {}
                activity => return activity,
            }
        }
    }

    /// Records until the file has a message with this text.
    pub fn until_message(&mut self, text: &str) {
        self.until(|trace| trace.messages.iter().any(|message| message.text == text.as_bytes()));
    }

    /// Records until something holds of the file, and gives what it then has.
    pub fn until(&mut self, holds: impl Fn(&Loaded) -> bool) -> Loaded {
        eventually(|| {
            self.poll();
            self.sink.flush().unwrap();
            sleep(Duration::from_millis(10));
            Some(Loaded::open(&self.scratch.path)).filter(&holds)
        })
    }

    pub fn until_exit(&mut self, program: &mut Program) -> ExitStatus {
        program.resume();
        eventually(|| {
            assert!(!matches!(self.poll(), Activity::Ended(_)), "a command's source never ends by itself");
            program.status()
        })
    }

    pub fn until_ended(&mut self) -> Ending {
        eventually(|| if let Activity::Ended(ending) = self.poll() { Some(ending) } else { None })
    }

    pub fn finish(mut self) -> Loaded {
        self.source.finish(&mut self.sink);
        self.sink.finish().unwrap();
        Loaded::open(&self.scratch.path)
    }
}

/// Records a command that is expected to succeed.
pub fn record(program: &str, arguments: &[&str]) -> Loaded {
    let (mut recording, mut program) = Recording::start(command(program, arguments));
    let status = recording.until_exit(&mut program);
    assert!(status.success(), "{status}");
    recording.finish()
}

/// Runs a check with each client, at the same time.
pub fn with_each_client(check: impl Fn(&'static str) + Sync) {
    thread::scope(|scope| {
        scope.spawn(|| check(PLAIN));
        check(ON_DEMAND);
    });
}

/// Checks the trace that a scenario gives with each client.
pub fn check_scenario(name: &str, check: impl Fn(Loaded) + Sync) {
    with_each_client(|client| check(record(client, &[name])));
}

/// Each anomaly's kind, subject and count, sorted.
pub fn anomalies(trace: &Loaded) -> Vec<(&str, &str, u64)> {
    let mut all: Vec<_> = trace.anomalies.iter().map(|a| (a.kind.as_str(), a.subject.as_str(), a.count)).collect();
    all.sort_unstable();
    all
}

/// The messages' texts, in the order in which they were sent.
pub fn message_texts(trace: &Loaded) -> Vec<&[u8]> {
    let mut messages: Vec<_> = trace.messages.iter().collect();
    messages.sort_by_key(|message| message.time);
    messages.into_iter().map(|message| message.text.as_slice()).collect()
}
