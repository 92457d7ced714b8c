//! A process's settings, as the environment gives them and as a child gets them.

use std::process::Command;
use std::time::Duration;
use std::{env, io};

use kymo_ring::clock::Clock;
use kymo_ring::directory::Recorder;

use super::config::{Config, Destination, Subject, invalid, parse_duration};
use super::os;

const DEFAULT_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Settings {
    pub config: Config,
    pub clock: Clock,
    /// How long a thread waits for a recorder that frees nothing.
    pub patience: Duration,
    pub name: String,
}

/// A variable's value, unless it is unset or empty, or would let a user choose where a privileged program writes.
fn variable<T>(name: &str, parse: impl FnOnce(&str) -> Option<T>) -> io::Result<Option<T>> {
    let parse = |text: std::ffi::OsString| {
        text.to_str().and_then(parse).ok_or_else(|| invalid(format!("{name} cannot be {text:?}")))
    };
    env::var_os(name).filter(|text| !text.is_empty() && !os::is_privileged()).map(parse).transpose()
}

fn text(name: &str) -> io::Result<Option<String>> {
    variable(name, |text| Some(text.to_owned()))
}

impl Settings {
    /// None if the environment asks for no recording. `kymo record` comes before `KYMO`.
    pub fn from_environment() -> io::Result<Option<Settings>> {
        let config = match Recorder::from_environment().filter(|recorder| !os::is_privileged() && !recorder.is_gone()) {
            Some(recorder) => Some(Config::to(Destination::Recorder(recorder))),
            None => {
                text("KYMO")?.map(|text| text.parse().map_err(|error| invalid(format!("KYMO: {error}")))).transpose()?
            }
        };
        config.map(Settings::of).transpose()
    }

    /// The other variables change what `config` says.
    pub fn of(mut config: Config) -> io::Result<Settings> {
        type Change = fn(Config, u32) -> Config;
        let numbers: [(_, Change); 3] = [
            ("KYMO_RING_MB", Config::ring_megabytes),
            ("KYMO_SNAPSHOTS", Config::max_snapshots),
            ("KYMO_SNAPSHOT_MB", Config::snapshot_megabytes),
        ];
        for (name, change) in numbers {
            config = variable(name, |text| text.parse().ok())?.into_iter().fold(config, change);
        }
        config = variable("KYMO_AFTER_TRIGGER", parse_duration)?.into_iter().fold(config, Config::after_trigger);
        config = text("KYMO_TOKEN")?.into_iter().fold(config, Config::token);
        config = text("KYMO_TRIGGERS")?.iter().try_fold(config, |config, list| config.triggers(list))?;
        if let megabytes @ (..4 | 33..) = config.ring_bytes >> 20 {
            return Err(invalid(format!("a ring cannot have {megabytes} MiB, but only 4 to 32")));
        }

        let milliseconds = variable("KYMO_WAIT_MS", |text| text.parse().ok())?;
        let program = env::current_exe().unwrap_or_default();
        Ok(Settings {
            clock: if env::var_os("KYMO_CLOCK").is_some_and(|name| name == "os") { Clock::Os } else { Clock::best() },
            patience: match config.destination {
                Destination::Tcp(_) => Duration::ZERO,
                _ => milliseconds.map_or(DEFAULT_PATIENCE, Duration::from_millis),
            },
            name: program.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            config,
        })
    }

    /// Sets the variables that give `command` the same settings.
    pub fn pass_on(&self, command: &mut Command) {
        let config = &self.config;
        if let Destination::Recorder(recorder) = &config.destination {
            return recorder.pass_on(command);
        }
        let limits = config.limits.iter().filter(|limit| !limit.name.contains(',')).map(|limit| {
            let subject = if limit.subject == Subject::Frame { "frame" } else { "zone" };
            format!("{subject}:{}={}ns", limit.name, limit.longest.as_nanos())
        });
        let others = [config.on_panic.then(|| "panic".to_owned()), config.on_signal.then(|| "signal".to_owned())];
        command.envs([
            ("KYMO", config.destination.to_string()),
            ("KYMO_TOKEN", config.token.clone()),
            ("KYMO_RING_MB", (config.ring_bytes >> 20).to_string()),
            ("KYMO_TRIGGERS", limits.chain(others.into_iter().flatten()).collect::<Vec<_>>().join(",")),
            ("KYMO_AFTER_TRIGGER", format!("{}ns", config.after.as_nanos())),
            ("KYMO_SNAPSHOTS", config.snapshots.to_string()),
            ("KYMO_SNAPSHOT_MB", (config.snapshot_bytes >> 20).to_string()),
        ]);
    }
}
