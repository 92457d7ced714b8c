//! The least of recorders, so that tests can record as another user or in a namespace. It prints what is missing.
//!
//!     kymo-kernel-recorder FILE PID
//!     kymo-kernel-recorder FILE COMMAND...

use std::error::Error;
use std::process::Command;
use std::sync::atomic::AtomicBool;

use kymo_capture::Recording;
use kymo_capture::perf::{Counter, Settings};
use kymo_ingest::Ingest;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, target, rest @ ..] = &arguments[..] else { return Err("give a file, and a pid or a command".into()) };
    let settings = Settings { counters: Counter::ALL.iter().collect(), ..Settings::default() };
    let recording = if let Ok(pid) = target.parse() {
        Recording::follow(pid, &settings)?
    } else {
        let mut command = Command::new(target);
        command.args(rest);
        Recording::launch(command, &settings)?
    };
    eprintln!("{}", recording.missing().unwrap_or_default());
    let outcome = recording.run(Ingest::create(file.as_ref())?, None, &AtomicBool::new(false), drop);
    outcome.summary?;
    std::process::exit(outcome.program.map_or(Ok(0), |mut program| program.wait())?)
}
