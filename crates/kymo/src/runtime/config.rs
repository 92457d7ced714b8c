use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, io};

use kymo_ring::directory::Recorder;

#[derive(Clone, Debug)]
pub(super) enum Destination {
    Recorder(Recorder),
    File(PathBuf),
    Tcp(String),
    Ring(PathBuf),
}

/// As the variable `KYMO` would have it.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Destination::Recorder(_) => Ok(()),
            Destination::File(path) => write!(f, "file:{}", path.display()),
            Destination::Tcp(address) => write!(f, "tcp:{address}"),
            Destination::Ring(path) => write!(f, "ring:{}", path.display()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Frame,
    Zone,
}

/// A trigger for what takes too long.
#[derive(Clone, Debug)]
pub(super) struct Limit {
    pub subject: Subject,
    pub name: String,
    pub longest: Duration,
}

/// Where [`start`](crate::start) records to, and when a flight recorder takes snapshots.
///
/// ```no_run
/// use std::time::Duration;
///
/// let config = kymo::Config::ring("game.ring").on_slow_frame("", Duration::from_millis(33)).on_panic();
/// kymo::start(config)?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "it does nothing until it is given to `kymo::start`"]
pub struct Config {
    pub(super) destination: Destination,
    pub(super) token: String,
    pub(super) ring_bytes: u64,
    pub(super) limits: Vec<Limit>,
    pub(super) on_panic: bool,
    pub(super) on_signal: bool,
    pub(super) after: Duration,
    pub(super) snapshots: u32,
    pub(super) snapshot_bytes: usize,
}

impl Config {
    pub(super) fn to(destination: Destination) -> Config {
        Config {
            destination,
            token: String::new(),
            ring_bytes: 32 << 20,
            limits: Vec::new(),
            on_panic: false,
            on_signal: false,
            after: Duration::from_millis(100),
            snapshots: 10,
            snapshot_bytes: 32 << 20,
        }
    }

    /// Everything goes to a file. An earlier run's file is kept, and this one gets the pid in its name.
    pub fn file(path: impl Into<PathBuf>) -> Config {
        Config::to(Destination::File(path.into()))
    }

    /// Everything goes to `kymo record --listen` at `HOST:PORT`, as soon as that answers.
    pub fn tcp(address: impl Into<String>) -> Config {
        Config::to(Destination::Tcp(address.into()))
    }

    /// A flight recorder: the latest events are always in a file of fixed size, which is named as for [`Config::file`].
    pub fn ring(path: impl Into<PathBuf>) -> Config {
        Config::to(Destination::Ring(path.into()))
    }

    /// The secret that `kymo record --listen` asks for, of up to 128 bytes.
    pub fn token(self, token: impl Into<String>) -> Config {
        Config { token: token.into(), ..self }
    }

    /// The ring's size in MiB, from 4 to the default of 32.
    pub fn ring_megabytes(self, megabytes: u32) -> Config {
        Config { ring_bytes: u64::from(megabytes) << 20, ..self }
    }

    /// Takes a snapshot when a frame of this set is longer than `limit`. The default set's name is empty.
    pub fn on_slow_frame(self, set: &str, limit: Duration) -> Config {
        self.with_limit(Subject::Frame, set, limit)
    }

    /// Takes a snapshot when a zone of this name ends after more than `limit`. An empty name stands for any zone.
    pub fn on_slow_zone(self, name: &str, limit: Duration) -> Config {
        self.with_limit(Subject::Zone, name, limit)
    }

    fn with_limit(mut self, subject: Subject, name: &str, longest: Duration) -> Config {
        self.limits.push(Limit { subject, name: name.to_owned(), longest });
        self
    }

    /// Takes a snapshot when a thread panics.
    pub fn on_panic(self) -> Config {
        Config { on_panic: true, ..self }
    }

    /// Takes a snapshot when a fatal signal comes, as from a segmentation fault or an abort.
    pub fn on_fatal_signal(self) -> Config {
        Config { on_signal: true, ..self }
    }

    /// How long after its trigger a snapshot is taken. The default is 100 ms.
    pub fn after_trigger(self, after: Duration) -> Config {
        Config { after, ..self }
    }

    /// How many snapshots a process takes at most. The default is 10.
    pub fn max_snapshots(self, snapshots: u32) -> Config {
        Config { snapshots, ..self }
    }

    /// The most that a snapshot holds, in MiB before compression and at least 1. By default it holds the whole ring.
    pub fn snapshot_megabytes(self, megabytes: u32) -> Config {
        Config { snapshot_bytes: (megabytes.clamp(1, 32) as usize) << 20, ..self }
    }

    /// Adds triggers as `KYMO_TRIGGERS` lists them, such as `frame=33ms,zone:physics=5ms,panic,signal`.
    pub fn triggers(self, list: &str) -> io::Result<Config> {
        list.split(',').map(str::trim).filter(|trigger| !trigger.is_empty()).try_fold(self, |config, trigger| {
            let (what, limit) = trigger.rsplit_once('=').unwrap_or((trigger, ""));
            match (what.split_once(':').unwrap_or((what, "")), parse_duration(limit)) {
                _ if trigger == "panic" => Ok(config.on_panic()),
                _ if trigger == "signal" => Ok(config.on_fatal_signal()),
                (("frame", set), Some(limit)) => Ok(config.on_slow_frame(set, limit)),
                (("zone", name), Some(limit)) => Ok(config.on_slow_zone(name, limit)),
                _ => Err(invalid(format!("{trigger:?} is not frame[:SET]=TIME, zone[:NAME]=TIME, panic or signal"))),
            }
        })
    }
}

/// Takes what the variable `KYMO` does: `file:PATH`, `ring:PATH` or `tcp:HOST:PORT`.
impl FromStr for Config {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Config> {
        match text.split_once(':').filter(|(_, place)| !place.is_empty()) {
            Some(("file", path)) => Ok(Config::file(path)),
            Some(("ring", path)) => Ok(Config::ring(path)),
            Some(("tcp", address)) => Ok(Config::tcp(address)),
            _ => Err(invalid(format!("{text:?} is not file:PATH, ring:PATH or tcp:HOST:PORT"))),
        }
    }
}

/// It leaves out the token.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("destination", &self.destination).finish_non_exhaustive()
    }
}

pub(super) fn invalid(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason)
}

/// A time as people say it: `1.5s`, `200ms`, `40us`.
pub(super) fn parse_duration(text: &str) -> Option<Duration> {
    let units = [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0)];
    let (number, seconds) = units.into_iter().find_map(|(unit, seconds)| text.strip_suffix(unit).zip(Some(seconds)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()
}
