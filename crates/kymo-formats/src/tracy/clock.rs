//! From a client's ticks to the trace's nanoseconds.

use kymo_model::Time;

const FRACTION_BITS: u32 = 48;

/// A counter of a client or of its GPU. The rate is held in fixed point, so a time is as exact after a year as after a second.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    start_ticks: i64,
    start: Time,
    scaled_ns_per_tick: i64,
    /// The rate before `start_ticks`.
    earlier_scaled_ns_per_tick: i64,
}

impl Clock {
    /// A clock that reads 0 at `start_ticks`, unless the rate is one that no counter has.
    pub fn new(start_ticks: i64, ns_per_tick: f64) -> Option<Clock> {
        let scaled_ns_per_tick = (ns_per_tick * (1u64 << FRACTION_BITS) as f64).round() as i64;
        (1e-3..=1e4).contains(&ns_per_tick).then_some(Clock {
            start_ticks,
            start: 0,
            scaled_ns_per_tick,
            earlier_scaled_ns_per_tick: scaled_ns_per_tick,
        })
    }

    /// The same clock, reading `start` where it read 0.
    pub fn starting_at(self, start: Time) -> Clock {
        Clock { start, ..self }
    }

    /// Its rate.
    pub fn ns_per_tick(self) -> f64 {
        self.scaled_ns_per_tick as f64 / (1u64 << FRACTION_BITS) as f64
    }

    /// The same rate, reading `time` at `ticks`.
    pub fn reading(self, time: Time, ticks: i64) -> Clock {
        Clock { start: time, start_ticks: ticks, ..self }
    }

    /// The same clock up to `ticks`, and at another rate from there on.
    pub fn bent(self, ticks: i64, ns_per_tick: f64) -> Clock {
        let (start, earlier_scaled_ns_per_tick) = (self.time(ticks), self.scaled_ns_per_tick);
        Clock::new(ticks, ns_per_tick).map_or(self, |later| Clock { start, earlier_scaled_ns_per_tick, ..later })
    }

    /// The time at a reading of the counter. Nonsense wraps, and the sink reports it as out of range.
    #[inline]
    pub fn time(self, ticks: i64) -> Time {
        let elapsed = ticks.wrapping_sub(self.start_ticks);
        let rate = if elapsed < 0 { self.earlier_scaled_ns_per_tick } else { self.scaled_ns_per_tick };
        let scaled = i128::from(elapsed) * i128::from(rate);
        ((scaled >> FRACTION_BITS) as i64).wrapping_add(self.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nanoseconds_stay_distinct_after_a_year() {
        let year = 365 * 86_400 * 1_000_000_000;
        let clock = Clock::new(1000, 0.25).unwrap().starting_at(7);
        assert_eq!([0, 4].map(|ticks| clock.time(1000 + 4 * year + ticks)), [year + 7, year + 8]);
    }

    #[test]
    fn impossible_rates_are_refused() {
        assert!([0.0, -1.0, f64::NAN, f64::INFINITY].into_iter().all(|rate| Clock::new(0, rate).is_none()));
    }
}
