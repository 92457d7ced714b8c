use std::time::UNIX_EPOCH;

use kymo_ring::clock::Reading;

/// Time 0 of a recording, on each of this machine's clocks.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// On the processor's counter, and on the OS's steady clock.
    pub reading: Reading,
    /// On the calendar, in nanoseconds since the Unix epoch.
    pub unix_ns: i64,
}

impl Origin {
    /// This moment.
    pub fn now() -> Origin {
        Origin { reading: Reading::now(), unix_ns: UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as i64) }
    }
}
