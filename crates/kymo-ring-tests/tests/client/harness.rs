use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use kymo_capture::ring::RingHost;
use kymo_capture::{Activity, Source};
use kymo_ingest::Ingest;
use kymo_model::rows::ParameterKey;
use kymo_ring::directory::VARIABLE;
use kymo_symbols::Resolver;
pub use kymo_testkit::eventually;
use kymo_testkit::{Loaded, Scratch};

pub const SCENARIO: &str = env!("CARGO_BIN_EXE_kymo-scenario");

/// Only a hang takes this long.
const DEADLINE: Duration = Duration::from_secs(120);

/// A command whose threads never give up on a live recorder, however loaded the machine is.
pub fn patient(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).env_remove(VARIABLE).env("KYMO_WAIT_MS", "3600000");
    command
}

pub fn scenario(name: &str) -> Command {
    patient(SCENARIO, &[name])
}

/// A running program, which is killed if a test fails.
pub struct Program {
    pub child: Child,
    lines: Receiver<String>,
}

impl Program {
    pub fn start(command: &mut Command) -> Program {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Program { child, lines }
    }

    pub fn line(&self) -> String {
        self.lines.recv_timeout(DEADLINE).unwrap()
    }

    pub fn numbers<const N: usize>(&self) -> [u64; N] {
        self.line().split(' ').map(|number| number.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
    }

    /// Lets it go on from a pause.
    pub fn resume(&mut self) {
        writeln!(self.child.stdin.as_ref().unwrap()).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A program under a recorder that polls only when it is told to.
pub struct Recording {
    pub program: Program,
    pub directory: PathBuf,
    host: RingHost,
    sink: Ingest,
    scratch: Scratch,
}

impl Recording {
    pub fn start(command: &mut Command) -> Recording {
        let (host, scratch) = (RingHost::create(kymo_capture::Origin::now()).unwrap(), Scratch::default());
        host.configure(command);
        let directory = command.get_envs().find(|(name, _)| *name == VARIABLE).unwrap().1.unwrap().into();
        let sink = Ingest::create(&scratch.path).unwrap();
        Recording { program: Program::start(command), directory, host, sink, scratch }
    }

    /// Polls until the host has caught up.
    pub fn poll(&mut self) -> Activity {
        loop {
            match self.host.poll(&mut self.sink).unwrap() {
                Activity::Busy => {}
                activity => return activity,
            }
        }
    }

    fn poll_until_exit(&mut self) -> ExitStatus {
        eventually(|| {
            self.poll();
            self.program.child.try_wait().unwrap()
        })
    }

    pub fn set_parameter(&mut self, key: ParameterKey, value: i32) {
        self.host.set_parameter(key, value, &mut self.sink);
    }

    /// The trace as a live view would find it.
    pub fn so_far(&mut self) -> Loaded {
        self.sink.flush().unwrap();
        Loaded::open(&self.scratch.path)
    }

    /// Stops recording, and checks that nothing is left behind.
    pub fn finish(mut self) -> (Loaded, Program) {
        self.host.finish(&mut self.sink);
        Resolver::default().finish(self.sink.take_unresolved(), &mut self.sink);
        self.sink.finish().unwrap();
        assert!(!self.directory.exists());
        (Loaded::open(&self.scratch.path), self.program)
    }

    /// Records the program to its end, which must be a success.
    pub fn complete(mut self) -> (Loaded, Program) {
        assert!(self.poll_until_exit().success());
        self.finish()
    }
}

pub fn record(command: &mut Command) -> Loaded {
    Recording::start(command).complete().0
}

/// The anomalies, less the waits that a loaded machine can cause in any test.
pub fn faults(trace: &Loaded) -> Vec<(&str, u64)> {
    let mut counts = trace.anomaly_counts();
    counts.retain(|(kind, _)| *kind != "waited_for_recorder");
    counts.sort();
    counts
}

/// Each zone's name and depth.
pub fn outline(trace: &Loaded) -> Vec<(&str, u16)> {
    trace.zones.iter().map(|zone| (zone.name.as_str(), zone.depth)).collect()
}
