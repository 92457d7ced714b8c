//! Puts a client of this machine on the recording's clock, and keeps it there.
//!
//! A client measures its counter's rate once, against a clock that NTP bends. Within a second that is off by more than
//! a context switch lasts, so the rate is measured here instead, over the whole recording.

use kymo_formats::tracy::{Clock, Welcome};
use kymo_model::Time;
use kymo_ring::clock::Reading;

const TOLERANCE_NS: Time = 2_000;
const CHECK_PERIOD_NS: u64 = 5_000_000_000;
/// A counter that seems further off than this was reset, as by a suspend, and no change of rate would catch up.
const LARGEST_CORRECTION: f64 = 1e-3;

/// The line through both readings, if the client started between them on the processor's counter.
fn measured(origin: Reading, now: Reading, welcome: &Welcome) -> Option<Clock> {
    let clock = Clock::new(origin.ticks as i64, rate(origin, now))?;
    (origin.ticks..now.ticks).contains(&(welcome.start_ticks as u64)).then_some(clock)
}

fn rate(origin: Reading, now: Reading) -> f64 {
    (now.ns - origin.ns) as f64 / now.ticks.wrapping_sub(origin.ticks) as f64
}

/// The clock for a client that has started since `origin`.
pub(super) fn local_clock(origin: Reading, welcome: &Welcome) -> Clock {
    let now = Reading::now();
    let elapsed = (now.ns - origin.ns) as Time;
    // A client that cannot use the counter reads the recording's own clock.
    let reads_os_clock = (origin.ns..now.ns).contains(&(welcome.start_ticks as u64));
    let known = measured(origin, now, welcome).or(Clock::new(origin.ns as i64, 1.0).filter(|_| reads_os_clock));
    // Otherwise, it began to listen no more than one redial ago.
    known.unwrap_or_else(|| welcome.clock.starting_at(elapsed.saturating_sub(welcome.ready_ns).clamp(0, elapsed)))
}

pub(super) struct Drift {
    origin: Reading,
    checked_ns: u64,
}

impl Drift {
    /// None unless the client reads the processor's counter.
    pub fn watch(origin: Reading, welcome: &Welcome) -> Option<Drift> {
        let now = Reading::now();
        measured(origin, now, welcome).map(|_| Drift { origin, checked_ns: now.ns })
    }

    pub fn correct(&mut self, clock: &mut Clock) {
        if kymo_ring::clock::Clock::Os.now() - self.checked_ns >= CHECK_PERIOD_NS {
            self.correct_at(Reading::now(), clock);
        }
    }

    /// Bends the clock, so that no time jumps. It aims to be right when the recording is twice as old.
    fn correct_at(&mut self, now: Reading, clock: &mut Clock) {
        self.checked_ns = now.ns;
        let elapsed = (now.ns - self.origin.ns) as Time;
        let error = clock.time(now.ticks as i64).saturating_sub(elapsed);
        let correction = error as f64 / elapsed as f64;
        if error.saturating_abs() > TOLERANCE_NS && correction.abs() < LARGEST_CORRECTION {
            *clock = clock.bent(now.ticks as i64, rate(self.origin, now) * (1.0 - correction));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_that_starts_wrong_stays_within_microseconds_for_a_day() {
        let at = |seconds: u64| Reading { ticks: 500 + seconds * 3_000_000_000, ns: 70 + seconds * 1_000_000_000 };
        let mut drift = Drift { origin: at(0), checked_ns: 0 };
        let mut clock = Clock::new(500, (1.0 + 1e-6) / 3.0).unwrap();
        for seconds in (5..86_400).step_by(5) {
            let just_before = at(seconds).ticks as i64 - 3_000;
            let told = clock.time(just_before);
            drift.correct_at(at(seconds), &mut clock);
            assert!(clock.time(just_before).abs_diff(told) <= 1);
            assert!(told.abs_diff(seconds as Time * 1_000_000_000 - 1_000) < 6_000, "{told} at {seconds}");
        }
    }
}
