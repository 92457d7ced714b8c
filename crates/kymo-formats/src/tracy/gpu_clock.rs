//! From a GPU's counter to the trace's nanoseconds. The counter may drift, be reset, and wrap at an unknown width.

use kymo_model::Time;

use super::clock::Clock;

/// No counter is narrower than 32 bits, so a smaller drop is a time that came out of order.
const SMALLEST_WRAP: i64 = 1 << 32;
/// Two readings that are closer than this tell the rate less well than the GPU does.
const SHORTEST_BASELINE: Time = 100_000_000;

pub(crate) struct GpuClock {
    clock: Clock,
    /// The ticks at the last calibration; none if the context has no calibration.
    calibrated_ticks: Option<i64>,
    /// The latest reading, unwrapped, and about when it was taken.
    last: (i64, Time),
    /// The count at which the counter wraps, once it has.
    wrap: Option<i64>,
}

impl GpuClock {
    /// A counter that read `ticks` at `time`, unless the period is one that no counter has.
    pub fn new(ticks: i64, time: Time, ns_per_tick: f32, is_calibrated: bool) -> Option<GpuClock> {
        let clock = Clock::new(ticks, ns_per_tick.into())?.starting_at(time);
        Some(GpuClock { clock, calibrated_ticks: is_calibrated.then_some(ticks), last: (ticks, time), wrap: None })
    }

    /// The time of a reading that the CPU asked for at `submitted`.
    pub fn time(&mut self, reading: i64, submitted: Time) -> Time {
        let ticks = self.unwrap(reading, submitted);
        self.clock.time(ticks)
    }

    /// Takes a reading from `time`, which was `elapsed_ns` after the last such reading.
    pub fn calibrate(&mut self, reading: i64, time: Time, elapsed_ns: i64) {
        let Some(earlier) = self.calibrated_ticks else { return };
        let ticks = self.unwrap(reading, time);
        let ns_per_tick = elapsed_ns as f64 / ticks.wrapping_sub(earlier) as f64;
        self.clock = Clock::new(ticks, ns_per_tick).unwrap_or(self.clock).reading(time, ticks);
        self.calibrated_ticks = Some(ticks);
    }

    /// Takes a reading from `time`, from a source that does not tell drift from a reset. A small error is drift.
    pub fn follow(&mut self, reading: i64, time: Time, elapsed_ns: i64) {
        let ticks = self.unwrap(reading, time);
        if elapsed_ns >= SHORTEST_BASELINE && self.clock.time(ticks).abs_diff(time) < elapsed_ns as u64 / 100 {
            return self.calibrate(reading, time, elapsed_ns);
        }
        (self.clock, self.calibrated_ticks) = (self.clock.reading(time, ticks), Some(ticks));
    }

    /// Starts over from a reading at `time`, as after the counter was reset.
    pub fn synchronise(&mut self, reading: i64, time: Time) {
        self.clock = self.clock.reading(time, reading);
        self.calibrated_ticks = self.calibrated_ticks.map(|ticks| ticks.wrapping_add(self.surprise(reading, time)));
        (self.last, self.wrap) = ((reading, time), None);
    }

    /// How far `reading` lies from the ticks that were expected at `time`.
    fn surprise(&self, reading: i64, time: Time) -> i64 {
        let (last_ticks, last_time) = self.last;
        let elapsed_ticks = (time.wrapping_sub(last_time) as f64 / self.clock.ns_per_tick()) as i64;
        reading.wrapping_sub(last_ticks.wrapping_add(elapsed_ticks))
    }

    fn unwrap(&mut self, reading: i64, time: Time) -> i64 {
        let last_ticks = self.last.0;
        self.wrap = self.wrap.filter(|&wrap| reading < wrap).or_else(|| {
            let wrap = i64::try_from(u64::try_from(last_ticks).ok()?.checked_add(1)?.next_power_of_two()).ok()?;
            (wrap >= SMALLEST_WRAP && reading >= 0 && last_ticks - reading > wrap / 2).then_some(wrap)
        });
        // Of the counts that read the same, the one nearest to what the CPU's clock suggests. That places a late time
        // from before a wrap, and one after a pause of several wraps.
        let ticks = self
            .wrap
            .map_or(reading, |wrap| reading.wrapping_sub(self.surprise(reading, time).wrapping_add(wrap / 2) & -wrap));
        self.last = (ticks, time);
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRAP: i64 = 1 << 32;

    #[test]
    fn a_large_count_loses_no_nanosecond() {
        let start = (1 << 60) + 1;
        let mut clock = GpuClock::new(start, 7, 2.5, false).unwrap();
        assert_eq!([2, 4].map(|ticks| clock.time(start + ticks, 0)), [12, 17]);
    }

    #[test]
    fn times_on_both_sides_of_a_wrap_can_come_in_any_order() {
        let mut clock = GpuClock::new(WRAP - 100, 0, 1.0, false).unwrap();
        assert_eq!([WRAP - 50, 20, WRAP - 10, 30].map(|reading| clock.time(reading, 0)), [50, 120, 90, 130]);
        assert_eq!(clock.time(40, 3 * WRAP), 3 * WRAP + 140);
    }

    #[test]
    fn a_very_late_time_is_no_wrap() {
        let mut clock = GpuClock::new(1 << 40, 0, 1.0, false).unwrap();
        assert_eq!([3 * WRAP, 5].map(|ticks| clock.time((1 << 40) + ticks, 0)), [3 * WRAP, 5]);
    }

    #[test]
    fn drift_is_followed_and_a_reset_keeps_the_rate() {
        let (mut clock, second) = (GpuClock::new(0, 0, 1.0, true).unwrap(), 1_000_000_000);
        clock.follow(second, second + second / 256, second + second / 256);
        assert_eq!(clock.time(second + 256, second), second + second / 256 + 257);
        clock.follow(second + 1000, 3 * second, 2 * second);
        assert_eq!(clock.time(second + 1256, 3 * second), 3 * second + 257);
    }

    #[test]
    fn calibration_sets_the_rate_and_a_sync_the_offset() {
        let mut clock = GpuClock::new(1000, 0, 1.0, true).unwrap();
        clock.calibrate(2000, 1500, 1500);
        assert_eq!(clock.time(2100, 0), 1650);
        clock.synchronise(0, 9000);
        assert_eq!(clock.time(100, 9000), 9150);
    }
}
