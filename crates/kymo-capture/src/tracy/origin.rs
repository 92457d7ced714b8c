//! Where a program's start lies on the recording's clock.

use std::time::{Instant, SystemTime};

use kymo_formats::tracy::Welcome;
use kymo_model::{Sink, Time};

/// Time 0 of a recording that may hold several programs, all on this machine.
pub(super) struct Origin {
    instant: Instant,
    ticks: Option<i64>,
    unix_ns: i64,
}

impl Origin {
    pub fn now() -> Origin {
        let unix = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Origin { instant: Instant::now(), ticks: read_counter(), unix_ns: unix.as_nanos() as i64 }
    }

    fn start_of(&self, welcome: &Welcome) -> Time {
        let elapsed = self.instant.elapsed().as_nanos() as i64;
        match (self.ticks, read_counter()) {
            // A start between our two readings shows that the client reads the same counter.
            (Some(first), Some(last)) if (first..last).contains(&welcome.start_ticks) => {
                (i128::from(welcome.start_ticks - first) * i128::from(elapsed) / i128::from(last - first)) as Time
            }
            // Otherwise, it began to listen no more than one redial ago.
            _ => elapsed.saturating_sub(welcome.ready_ns).clamp(0, elapsed),
        }
    }
}

/// Tells the sink when time 0 was, and gives the time of the program's start. With no origin, that start is time 0.
pub(super) fn place(origin: Option<&Origin>, welcome: &Welcome, sink: &mut impl Sink) -> Time {
    let start_unix_ns = (welcome.start_unix_seconds as i64).saturating_mul(1_000_000_000);
    sink.origin(origin.map_or(start_unix_ns, |origin| origin.unix_ns));
    origin.map_or(0, |origin| origin.start_of(welcome))
}

/// The counter that Tracy's client uses by default, where that is one we can read.
#[cfg(target_arch = "x86_64")]
fn read_counter() -> Option<i64> {
    // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
    Some(unsafe { std::arch::x86_64::_rdtsc() } as i64)
}

#[cfg(not(target_arch = "x86_64"))]
fn read_counter() -> Option<i64> {
    None
}
