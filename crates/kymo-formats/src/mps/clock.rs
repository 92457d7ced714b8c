//! A log does not say how fast it ticks. It pairs ticks with the process's CPU time, and while exactly one thread is
//! busy the two keep pace.

use kymo_model::Time;

use super::records::{Batch, Flaws};
use super::table::Dialect;

/// POSIX's `CLOCKS_PER_SEC`, for a log that does not tell.
const USUAL_CLOCKS_PER_SECOND: u64 = 1_000_000;
const FRACTION_BITS: u32 = 40;
const ONE: u128 = 1 << FRACTION_BITS;

pub struct Clock {
    origin: u64,
    /// Nanoseconds a tick, in fixed point.
    period: u128,
    /// How the rate was found, if it is not certain.
    pub doubt: Option<&'static str>,
    /// Whether the ticks are the CPU time itself, as on processors other than x86.
    pub is_cpu_time: bool,
}

impl Clock {
    /// Takes the median rate between the syncs in the start of a log, which leaves out the times when it was idle.
    pub fn estimate<'a>(dialect: &'a Dialect, mut start: &'a [u8]) -> Clock {
        let (mut batch, mut flaws, mut syncs) = (Batch::default(), Flaws::default(), Vec::new());
        let (mut origin, mut per_second) = (None, USUAL_CLOCKS_PER_SECOND);
        while !start.is_empty() {
            batch.take(dialect, &mut start, &mut flaws);
            if origin.is_none() {
                let stated = batch.records.iter().find_map(|record| record.find("clocksPerSec"));
                per_second = stated.filter(|&stated| stated > 0).unwrap_or(per_second);
                origin = batch.records.first().map(|record| record.tick);
            }
            syncs.extend(batch.records.last().filter(|last| last.is_sync()).map(|sync| (sync.tick, sync.get("clock"))));
        }
        let period_of = |ticks: u64, clocks: u64| {
            (u128::from(clocks) * 1_000_000_000).saturating_mul(ONE) / (u128::from(ticks) * u128::from(per_second))
        };
        // A sync reads its tick just before its clock.
        let alike = syncs.iter().filter(|(tick, clock)| tick.abs_diff(*clock) <= per_second / 1000).count();
        let is_cpu_time = alike * 2 > syncs.len();

        syncs.dedup_by_key(|(_, clock)| *clock);
        let rising = syncs.array_windows().filter(|[before, after]| before.0 < after.0 && before.1 < after.1);
        let mut periods: Vec<_> = rising.map(|[from, to]| period_of(to.0 - from.0, to.1 - from.1)).collect();
        periods.sort_unstable();
        let (period, doubt) = match periods.get(periods.len() / 2) {
            _ if is_cpu_time => (period_of(1, 1), None),
            Some(&median) => (median.max(1), Some("from the program's CPU time")),
            None => (ONE, Some("the log is too short to tell, and 1 GHz is assumed")),
        };
        Clock { origin: origin.unwrap_or_default(), period: period.min(u64::MAX.into()), doubt, is_cpu_time }
    }

    /// It stays far enough inside its type for two to be subtracted.
    #[inline]
    pub fn time(&self, tick: u64) -> Time {
        let distance = (u128::from(tick.abs_diff(self.origin)) * self.period) >> FRACTION_BITS;
        let distance = distance.min(Time::MAX as u128 / 2) as Time;
        if tick < self.origin { -distance } else { distance }
    }

    pub fn ticks_per_second(&self) -> u128 {
        1_000_000_000 * ONE / self.period.max(1)
    }
}
