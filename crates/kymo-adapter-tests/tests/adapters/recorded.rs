//! Runs programs that record themselves to a file. The tests of kymo-wgpu include this too.

use std::path::Path;
use std::process::Command;

use kymo_testkit::{Loaded, Scratch};

const IS_CHILD: &str = "KYMO_TEST_CHILD";

pub fn load(path: &Path) -> Loaded {
    Loaded::of(kymo_import::open(path, None, &|_, _| {}).unwrap().reader.trace())
}

/// Runs a command, which must succeed, and gives what it printed.
pub fn run(command: &mut Command) -> String {
    let output = command.env_remove("KYMO_RECORDER").output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}\n{stderr}", output.status);
    stdout.into_owned()
}

pub fn record(command: &mut Command) -> Loaded {
    let scratch = Scratch::default();
    let destination = format!("file:{}", scratch.path.display());
    run(command.env("KYMO", destination).env("KYMO_RING_MB", "4").env("KYMO_WAIT_MS", "3600000"));
    load(&scratch.path)
}

/// Records `program`, a closure written in the calling test, by running that test again in a process of its own.
pub fn recorded(program: impl FnOnce()) -> Loaded {
    if std::env::var_os(IS_CHILD).is_some() {
        program();
        std::process::exit(0);
    }
    let path = std::any::type_name_of_val(&program).split_once("::").unwrap().1;
    let test = path.trim_end_matches("::{{closure}}");
    record(Command::new(std::env::current_exe().unwrap()).args([test, "--exact", "--nocapture"]).env(IS_CHILD, "1"))
}

/// The anomalies, less the waits that a loaded machine can cause in any test.
pub fn faults(trace: &Loaded) -> Vec<(&str, u64)> {
    trace.anomaly_counts().into_iter().filter(|(kind, _)| *kind != "waited_for_recorder").collect()
}

/// Each zone's name and depth.
pub fn outline(trace: &Loaded) -> Vec<(&str, u16)> {
    trace.zones.iter().map(|zone| (zone.name.as_str(), zone.depth)).collect()
}
