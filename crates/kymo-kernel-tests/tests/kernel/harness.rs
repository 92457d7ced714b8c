use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};
use std::sync::Mutex;

use kymo_capture::perf::{Part, examine};
use kymo_model::system::{Sample, Turn};
use kymo_model::{Track, TrackId};
use kymo_testkit::{Loaded, Scratch};

pub const RECORDER: &str = "./recorder";
pub const SCENARIO: &str = "./scenario";
const NOBODY: u32 = 65534;

/// A folder with both programs, that any user may use.
pub struct Bench {
    pub scratch: Scratch,
    user: Option<u32>,
}

/// Runs a test as the current user, and if that is root as an ordinary one too. Only one runs at a time, because each
/// would see the others' switches.
pub fn as_each_user(test: impl Fn(&Bench)) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    if let Some(refusal) = examine().into_iter().find(|it| it.part == Part::Switches).unwrap().refusal {
        return eprintln!("skipped: {}", refusal.reason);
    }
    let mut bench = Bench { scratch: Scratch::default(), user: None };
    let folder = bench.scratch.folder.path();
    fs::set_permissions(folder, Permissions::from_mode(0o777)).unwrap();
    // A copy made by this process could still be open in a child that another test has just forked.
    let copy = |from, to| assert!(Command::new("cp").arg(from).arg(folder.join(to)).status().unwrap().success());
    copy(env!("CARGO_BIN_EXE_kymo-kernel-recorder"), RECORDER);
    copy(env!("CARGO_BIN_EXE_kymo-kernel-scenario"), SCENARIO);
    test(&bench);
    if !bench.is_root() || paranoia() > 2 {
        return eprintln!("skipped for another user: that needs root, and kernel.perf_event_paranoid at 2 or less");
    }
    let _ = fs::remove_file(&bench.scratch.path);
    bench.user = Some(NOBODY);
    test(&bench);
}

pub fn paranoia() -> i32 {
    fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap().trim().parse().unwrap()
}

impl Bench {
    pub fn is_root(&self) -> bool {
        // SAFETY: the call has no arguments and cannot fail.
        self.user.is_none() && unsafe { libc::geteuid() } == 0
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.scratch.folder.path());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub fn record(&self, scenario: &[&str]) -> Recorded {
        self.record_under(&[], scenario)
    }

    /// Records a scenario, with the recorder run by a wrapper.
    pub fn record_under(&self, wrapper: &[&str], scenario: &[&str]) -> Recorded {
        let words = [wrapper, &[RECORDER, "trace.kymo", SCENARIO], scenario].concat();
        self.load(self.command(&words).output().unwrap())
    }

    pub fn load(&self, output: Output) -> Recorded {
        let [printed, missing] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(output.status.success(), "{missing}");
        Recorded { loaded: Loaded::open(&self.scratch.path), printed, missing }
    }
}

pub struct Recorded {
    pub loaded: Loaded,
    printed: String,
    /// The recorder's line on what it could not have.
    pub missing: String,
}

impl Recorded {
    pub fn has(&self, part: Part) -> bool {
        !self.missing.contains(part.name())
    }

    /// The number that the scenario printed after a name.
    pub fn figure(&self, name: &str) -> u64 {
        self.printed.split_whitespace().skip_while(|word| *word != name).nth(1).unwrap().parse().unwrap()
    }

    pub fn tracks(&self, name: &str) -> Vec<(TrackId, &Track)> {
        self.loaded.catalog().tracks.iter().filter(|(_, track)| track.name == name).collect()
    }

    pub fn tid(&self, name: &str) -> u64 {
        let tracks = self.tracks(name);
        assert_eq!(tracks.len(), 1, "{name} in {:?}", self.loaded.catalog().tracks);
        tracks[0].1.tid.unwrap()
    }

    pub fn turns(&self, thread: &str) -> Vec<Turn> {
        let tid = self.tid(thread);
        self.loaded.turns.iter().filter(|turn| turn.tid == tid).copied().collect()
    }

    /// The samples with one of the scenario's functions on their stack.
    pub fn samples_in(&self, function: &str, blocking: bool) -> Vec<Sample> {
        let function = format!("kymo_kernel_scenario::linux::{function}");
        let is_in = |sample: &&Sample| self.loaded.functions(sample.stack).contains(&&*function);
        self.loaded.samples.iter().filter(|sample| sample.blocking == blocking).filter(is_in).copied().collect()
    }
}
