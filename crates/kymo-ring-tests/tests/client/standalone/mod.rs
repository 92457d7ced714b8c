//! Real programs that record themselves: to a file, a socket or a flight recorder.

mod crashes;
mod file;
mod flight;
mod host;
mod socket;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use kymo_model::Ending;
use kymo_testkit::{Loaded, Scratch};

use crate::harness;

const PROGRAM: &str = env!("CARGO_BIN_EXE_kymo-standalone");

/// A scenario with a small ring, and `KYMO` set to `destination`.
fn program(arguments: &[&str], destination: &str) -> Command {
    let mut command = harness::patient(PROGRAM, arguments);
    command.env("KYMO", destination).env("KYMO_RING_MB", "4").env_remove("KYMO_TOKEN");
    command
}

/// A path for a program to record to.
struct Place {
    mode: &'static str,
    path: PathBuf,
    scratch: Scratch,
}

impl Place {
    fn new(mode: &'static str) -> Place {
        let scratch = Scratch::default();
        Place { mode, path: scratch.folder.path().join("run.out"), scratch }
    }

    fn destination(&self) -> String {
        format!("{}:{}", self.mode, self.path.display())
    }

    fn program(&self, arguments: &[&str]) -> Command {
        program(arguments, &self.destination())
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.program(arguments).output().unwrap()
    }

    fn load(&self) -> Loaded {
        load(&self.path)
    }

    /// The other files in its folder, by name.
    fn others(&self) -> Vec<PathBuf> {
        let files = self.scratch.folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut others: Vec<_> = files.filter(|path| *path != self.path).collect();
        others.sort();
        others
    }
}

fn load(path: &Path) -> Loaded {
    Loaded::of(kymo_import::open(path, None, &|_, _| {}).unwrap().reader.trace())
}

fn ending(trace: &Loaded) -> Option<Ending> {
    trace.catalog().ending.clone()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The `number` field of each zone of this name that has one, in order.
fn numbers<'a>(zones: impl IntoIterator<Item = &'a kymo_testkit::LoadedZone>) -> Vec<u64> {
    zones.into_iter().filter_map(|zone| zone.fields.first()).map(|(_, number)| number.parse().unwrap()).collect()
}

fn is_unbroken(numbers: &[u64]) -> bool {
    numbers.windows(2).all(|pair| pair[0] + 1 == pair[1])
}

/// Checks a trace of the scenario `family`: four processes, each child within the zone that waited for it.
fn assert_whole_family(trace: &Loaded) {
    assert_eq!((trace.catalog().processes.len(), harness::faults(trace)), (4, vec![]));
    let pid = |zone: &kymo_testkit::LoadedZone| trace.catalog().tracks[zone.id.track].pid;
    for (around, name, count) in [("around fork", "on_both_sides", 1), ("around exec", "one", 2)] {
        let (around, mut children) = (trace.zone(around), trace.zones_named(name));
        children.retain(|zone| pid(zone) != pid(around));
        assert_eq!(children.len(), count);
        assert!(children.iter().all(|zone| around.start < zone.start && zone.end < around.end));
    }
    assert_eq!(ending(trace), Some(Ending::Exited(Some(0))));
}
