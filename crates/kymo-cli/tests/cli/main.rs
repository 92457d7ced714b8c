//! The `kymo` command, as users and scripts run it.

#![allow(clippy::unwrap_used)]

mod awkward;
mod convert;
mod diff;
mod explain;
mod export;
#[cfg(unix)]
mod full_disk;
mod import;
#[cfg(target_os = "linux")]
mod record;
mod reports;
#[cfg(feature = "sql")]
mod sql;
mod viewports;

use std::ffi::OsStr;
use std::process::Command;

const KYMO: &str = env!("CARGO_BIN_EXE_kymo");

/// What a command did.
struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Ran {
    fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    /// Its output, which must have come with success.
    fn json(&self) -> serde_json::Value {
        assert_eq!(self.status, 0, "{}", self.err);
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Runs `kymo WORDS... FILE`.
fn kymo(words: &[&str], file: impl AsRef<OsStr>) -> Ran {
    Ran::of(Command::new(KYMO).args(words).arg(file))
}
