//! One kill: its moment, its files and its recorder.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use kymo_testkit::{Loaded, Scratch, eventually};

/// In microseconds: the start, the first flush, later ones, and late enough for a second to be missed.
const STRETCHES: [Range<u64>; 4] = [0..30_000, 30_000..400_000, 400_000..1_100_000, 1_100_000..1_600_000];

pub struct Round {
    number: usize,
    scratch: Scratch,
}

/// Runs the rounds, those of each stretch on a thread of their own.
pub fn each_round(test: impl Fn(&Round) + Sync) {
    let rounds = std::env::var("KYMO_KILLS").map_or(STRETCHES.len(), |rounds| rounds.parse().unwrap());
    thread::scope(|scope| {
        for first in 0..STRETCHES.len() {
            let (numbers, test) = ((first..rounds).step_by(STRETCHES.len()), &test);
            scope.spawn(move || {
                for number in numbers {
                    println!("round {number}");
                    test(&Round { number, scratch: Scratch::default() });
                }
            });
        }
    });
}

impl Round {
    /// The same in every run.
    pub fn pick(&self, range: Range<u64>) -> u64 {
        range.start + BuildHasherDefault::<DefaultHasher>::new().hash_one(self.number) % (range.end - range.start)
    }

    pub fn wait_for_its_moment(&self) {
        thread::sleep(Duration::from_micros(self.pick(STRETCHES[self.number % STRETCHES.len()].clone())));
    }

    /// A path in its own folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path.with_file_name(name)
    }

    /// `kymo record`. A third of the rounds take the kernel's events too.
    pub fn recorder(&self) -> Command {
        let built = || PathBuf::from(crate::KYMO_CLIENT).with_file_name("kymo");
        let kymo = std::env::var_os("KYMO_BIN").map_or_else(built, PathBuf::from);
        assert!(kymo.exists(), "{} is missing: run `cargo build`, or set KYMO_BIN", kymo.display());
        let mut command = Command::new(kymo);
        command.arg("record").arg("-o").arg(&self.scratch.path).args((self.number % 3 != 1).then_some("--no-kernel"));
        command.env_remove("KYMO_TOKEN").stderr(Stdio::null());
        command
    }

    /// A recorder that listens, and the value of `KYMO` that leads to it.
    pub fn listener(&self) -> (Process, String) {
        let mut recorder = Process::start(self.recorder().args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()));
        let mut line = String::new();
        BufReader::new(recorder.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        (recorder, format!("tcp:{}", line.split_whitespace().last().unwrap()))
    }

    /// What the recorder wrote.
    pub fn trace(&self) -> Option<Loaded> {
        load(self.scratch.path.clone())
    }
}

/// None if the kill came before the file had its first bytes.
pub fn load(path: PathBuf) -> Option<Loaded> {
    let is_begun = path.metadata().is_ok_and(|file| file.len() > 0);
    is_begun.then(|| Loaded::of(kymo_import::open(&path, None, &|_, _| {}).unwrap().reader.trace()))
}

pub fn has_anomaly(trace: &Loaded, kind: &str) -> bool {
    trace.anomalies.iter().any(|anomaly| anomaly.kind == kind)
}

/// A child that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Process {
        Process(command.spawn().unwrap())
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.0.try_wait().unwrap())
    }

    pub fn kill(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
