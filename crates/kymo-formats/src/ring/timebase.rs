use std::collections::VecDeque;

use kymo_model::{TIME_LIMIT, Time};
use kymo_ring::clock::{Clock, Reading};

/// The oldest readings are forgotten beyond this many. Events are converted a few readings after they happen.
const MAX_KNOTS: usize = 4096;
const SLOPE_FRACTION_BITS: u32 = 48;
/// A counter that is still behind its last reading after this long was reset, as by a suspend.
const RESET_AFTER: Time = 100_000_000;

#[derive(Clone, Copy, Debug, Default)]
struct Knot {
    ticks: u64,
    time: Time,
}

/// Turns ticks into times, along straight lines between readings of both clocks.
///
/// It never extrapolates, as a later reading would contradict the guess: ticks outside the readings get the time of
/// the nearest. So add a reading after finding events and before decoding them.
pub struct Timebase {
    origin_ns: u64,
    /// Never empty, and rising in both ticks and time.
    knots: VecDeque<Knot>,
}

impl Timebase {
    /// For the processor's counter, with time 0 at `origin`.
    pub fn counter(origin: Reading) -> Timebase {
        Timebase::new(Clock::Counter, origin, origin.ns)
    }

    /// For ticks that are the OS's nanoseconds, which need no further readings.
    pub fn os(origin: Reading) -> Timebase {
        Timebase::new(Clock::Os, origin, origin.ns)
    }

    /// For ticks from the reading `first` on, with time 0 at `origin_ns` on the OS's clock, be that earlier or later.
    pub fn new(clock: Clock, first: Reading, origin_ns: u64) -> Timebase {
        let mut timebase = Timebase { origin_ns, knots: VecDeque::new() };
        let time = timebase.time_at(first.ns);
        let ticks = if clock == Clock::Counter { first.ticks } else { first.ns };
        timebase.knots.push_back(Knot { ticks, time });
        if clock == Clock::Os {
            timebase.knots.push_back(Knot { ticks: ticks.saturating_add(TIME_LIMIT.abs_diff(time)), time: TIME_LIMIT });
        }
        timebase
    }

    /// The time of a moment on the OS's clock.
    pub fn time_at(&self, ns: u64) -> Time {
        (ns.wrapping_sub(self.origin_ns) as Time).clamp(-TIME_LIMIT, TIME_LIMIT)
    }

    /// The time of some ticks.
    pub fn time_of(&self, ticks: u64) -> Time {
        Segment::default().time(ticks, self)
    }

    /// Extends the map up to `reading`.
    pub fn observe(&mut self, reading: Reading) {
        let time = self.time_at(reading.ns);
        let last = self.knots[self.knots.len() - 1];
        if reading.ticks <= last.ticks && time - last.time > RESET_AFTER {
            self.knots.clear();
        } else if reading.ticks <= last.ticks || time <= last.time {
            return;
        } else if self.knots.len() == MAX_KNOTS {
            self.knots.pop_front();
        }
        self.knots.push_back(Knot { ticks: reading.ticks, time });
    }

    /// The segment that holds `ticks`.
    #[cold]
    fn segment(&self, ticks: u64) -> Segment {
        let index = self.knots.partition_point(|knot| knot.ticks <= ticks);
        let before = index.checked_sub(1).map(|index| self.knots[index]);
        match (before, self.knots.get(index)) {
            (Some(start), Some(&end)) => Segment::between(start, end),
            _ => Segment::flat(self.knots[index.saturating_sub(1)]),
        }
    }
}

/// The piece of a [`Timebase`] that a thread is on.
#[derive(Clone, Copy, Default)]
pub(super) struct Segment {
    start: Knot,
    ticks: u64,
    /// Nanoseconds a tick, rounded down so that no time passes the next segment's start.
    slope: u64,
}

impl Segment {
    fn between(start: Knot, end: Knot) -> Segment {
        let ticks = end.ticks - start.ticks;
        let slope = (u128::from(end.time.abs_diff(start.time)) << SLOPE_FRACTION_BITS) / u128::from(ticks);
        Segment { start, ticks, slope: slope.try_into().unwrap_or(u64::MAX) }
    }

    /// It holds no ticks, so that the next conversion looks again.
    fn flat(knot: Knot) -> Segment {
        Segment { start: knot, ticks: 0, slope: 0 }
    }

    /// Converts `ticks`, moving to their segment first.
    #[inline]
    pub fn time(&mut self, ticks: u64, timebase: &Timebase) -> Time {
        if ticks.wrapping_sub(self.start.ticks) >= self.ticks {
            *self = timebase.segment(ticks);
        }
        let elapsed = u128::from(ticks.wrapping_sub(self.start.ticks)) * u128::from(self.slope);
        self.start.time + (elapsed >> SLOPE_FRACTION_BITS) as Time
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORIGIN: Reading = Reading { ticks: 7_000, ns: 1_000 };

    fn timebase(knots: impl IntoIterator<Item = (u64, u64)>) -> Timebase {
        let mut timebase = Timebase::counter(ORIGIN);
        for (ticks, time) in knots {
            timebase.observe(Reading { ticks, ns: ORIGIN.ns + time });
        }
        timebase
    }

    fn times<const N: usize>(timebase: &Timebase, ticks: [u64; N]) -> [Time; N] {
        let mut segment = Segment::default();
        ticks.map(|ticks| segment.time(ticks, timebase))
    }

    #[test]
    fn follows_a_change_of_rate_and_stops_at_the_last_reading() {
        let timebase = timebase([(9_000, 1_000), (13_000, 2_000)]);
        let ticks = [0, 7_000, 8_000, 9_000, 11_000, 13_000, u64::MAX, 8_000];
        assert_eq!(times(&timebase, ticks), [0, 0, 500, 1_000, 1_500, 2_000, 2_000, 500]);
    }

    #[test]
    fn is_exact_to_a_nanosecond_across_eight_hours() {
        let hours = 8 * 3_600_000_000_000;
        let timebase = timebase([(ORIGIN.ticks + 3 * hours, hours)]);
        let [time] = times(&timebase, [ORIGIN.ticks + 3 * (hours - 10)]);
        assert!((hours as Time - 10 - time) <= 1);
    }

    #[test]
    fn os_ticks_only_lose_their_origin() {
        assert_eq!(times(&Timebase::os(ORIGIN), [1_000, 1_001, (1 << 60) + 1_003]), [0, 1, (1 << 60) + 3]);
    }

    #[test]
    fn a_thread_that_lags_behind_forgotten_readings_still_moves_forward() {
        let mut timebase = timebase([(8_000, 900)]);
        let mut segment = Segment::default();
        let before = segment.time(7_999, &timebase);
        for step in 1..=2 * MAX_KNOTS as u64 {
            timebase.observe(Reading { ticks: 8_000 + step * 1_000, ns: ORIGIN.ns + 900 + step * 250 });
        }
        assert_eq!(timebase.knots.len(), MAX_KNOTS);
        assert_eq!([before, segment.time(8_004, &timebase)], [899, timebase.knots[0].time]);
    }

    #[test]
    fn skips_a_stale_reading_and_recovers_from_a_reset() {
        let second = 1_000_000_000;
        assert_eq!(times(&timebase([(9_000, 1_000), (8_999, 1_010), (11_000, 2_000)]), [10_000]), [1_500]);
        assert_eq!(times(&timebase([(100, second), (300, second + 100)]), [200]), [second as Time + 50]);
    }
}
