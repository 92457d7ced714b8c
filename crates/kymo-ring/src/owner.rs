use std::time::UNIX_EPOCH;

use crate::chunk::NAME_WORDS;
use crate::clock::{Clock, Reading};
use crate::{ShortName, os};

pub(crate) const OWNER_WORDS: usize = 6 + NAME_WORDS;

/// The process that writes a ring.
#[derive(Clone, Copy, Debug)]
pub struct Owner {
    /// The OS's id of it.
    pub pid: u64,
    /// Its name.
    pub name: ShortName,
    /// The clock that its ticks come from.
    pub clock: Clock,
    /// Its [machine](os::machine).
    pub machine: u64,
    /// When it began to record.
    pub started: Reading,
    /// The same moment, in nanoseconds since the Unix epoch.
    pub unix_ns: i64,
}

impl Owner {
    /// This process, beginning now.
    pub fn this_process(name: &str, clock: Clock) -> Owner {
        Owner {
            pid: std::process::id().into(),
            name: ShortName::new(name),
            clock,
            machine: os::machine(),
            started: Reading::now(),
            unix_ns: UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64),
        }
    }

    /// Tells its ring from the machine's others.
    pub fn id(&self) -> u64 {
        self.started.ns ^ self.pid.rotate_right(24)
    }

    pub(crate) fn pack(&self) -> impl Iterator<Item = u64> + use<> {
        let Owner { pid, name, clock, machine, started, unix_ns } = *self;
        let numbers = [pid, (clock == Clock::Counter).into(), machine, started.ticks, started.ns, unix_ns as u64];
        numbers.into_iter().chain(name.0)
    }

    pub(crate) fn unpack([pid, uses_counter, machine, ticks, ns, unix_ns, name @ ..]: [u64; OWNER_WORDS]) -> Owner {
        let clock = if uses_counter != 0 { Clock::Counter } else { Clock::Os };
        Owner { pid, name: ShortName(name), clock, machine, started: Reading { ticks, ns }, unix_ns: unix_ns as i64 }
    }
}

/// What a process last said of its own end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// Nothing: it is running, or was killed with no chance to speak.
    #[default]
    Unknown,
    /// It is exiting, with this status if it knows it.
    Exited(Option<i32>),
    /// It has got this fatal signal.
    Signalled(i32),
}

impl Fate {
    pub(crate) fn pack(self) -> u64 {
        let (kind, number) = match self {
            Fate::Unknown => (0, 0),
            Fate::Exited(None) => (1, 0),
            Fate::Exited(Some(status)) => (2, status),
            Fate::Signalled(signal) => (3, signal),
        };
        kind << 32 | u64::from(number as u32)
    }

    pub(crate) fn unpack(word: u64) -> Fate {
        match word >> 32 {
            1 => Fate::Exited(None),
            2 => Fate::Exited(Some(word as i32)),
            3 => Fate::Signalled(word as i32),
            _ => Fate::Unknown,
        }
    }
}
