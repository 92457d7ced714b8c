//! Recording without a recorder, from code.

use std::io;
use std::panic::PanicHookInfo;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

pub use super::config::Config;
use super::config::Destination;
use super::flight::{self, Cause};
use super::settings::Settings;
use crate::{crash, process, thread};

/// A program that catches panics as a matter of course would otherwise fill its trace with crashes.
const MOST_PANICS: u32 = 100;

/// Starts recording, until the process ends.
///
/// It does nothing if the process is being recorded already, so `kymo record` and the variable `KYMO` come first.
///
/// ```no_run
/// if let Err(error) = kymo::start(kymo::Config::file("run.kymos")) {
///     eprintln!("{error}");
/// }
/// ```
pub fn start(config: Config) -> io::Result<()> {
    process::start(|| Settings::of(config.clone()))
}

/// The file or ring that this process records to. It has the pid in its name if an earlier run had left a file.
pub fn output_path() -> Option<&'static Path> {
    match &process::current()?.settings.config.destination {
        Destination::File(path) | Destination::Ring(path) => Some(path),
        Destination::Recorder(_) | Destination::Tcp(_) => None,
    }
}

/// Makes `command` record into this process's trace. A child that inherits the variable `KYMO` does so anyway.
pub fn pass_on(command: &mut Command) -> &mut Command {
    process::current().inspect(|process| process.settings.pass_on(command));
    command
}

/// Waits until every event so far has left the process and any snapshot is written, and says whether that went well.
///
/// An exit does this by itself. Call it before `exec` or `_exit`.
pub fn flush() -> bool {
    process::running().is_none_or(super::flush)
}

/// Has the flight recorder write a snapshot beside its ring, a little later and on its own thread.
///
/// Says whether it will: not without a flight recorder, nor beyond [`Config::max_snapshots`].
pub fn snapshot(reason: &str) -> bool {
    process::current().is_some_and(|process| process.outlet.flight().is_some_and(|it| it.trigger(process, reason)))
}

/// Writes what the flight recorder holds to a new file, at once and on this thread.
pub fn save(path: impl AsRef<Path>) -> io::Result<()> {
    let process = process::current().filter(|process| process.outlet.flight().is_some());
    let process = process.ok_or_else(|| io::Error::new(io::ErrorKind::Unsupported, "no flight recorder is running"))?;
    let (path, cause) = (path.as_ref(), Cause::now(process, "saved by the program"));
    thread::unrecorded(|| flight::write_new(path, &flight::pack(process, cause, u64::MAX)?))
}

/// Records a panic with its stack, as kymo's own hook does. It is for a hook that has replaced that one.
pub fn record_panic(info: &PanicHookInfo<'_>) {
    static PANICS: AtomicU32 = AtomicU32::new(0);
    let Some(process) = process::current() else { return };
    if PANICS.fetch_update(Relaxed, Relaxed, |count| (count < MOST_PANICS).then_some(count + 1)).is_err() {
        return;
    }
    let text = info.payload_as_str().unwrap_or("(no message)");
    match info.location() {
        Some(place) => crash::record(format_args!("panicked at {place}: {text}")),
        None => crash::record(format_args!("panicked: {text}")),
    }
    if let Some(flight) = process.outlet.flight().filter(|_| process.settings.config.on_panic) {
        flight.trigger(process, "a panic");
    }
}
