//! Where the GPU's counter lies on the CPU's clock.
//!
//! wgpu cannot read both at once. But a timestamp is written after its submission and before its result is seen, so
//! the estimate moves only when it is outside such bounds.

use std::time::{Duration, Instant};

/// The recorder is told this often even if nothing moved, since its own clock drifts too.
const REFRESH: Duration = Duration::from_secs(1);
/// A prediction that is further out than this means that the counter wrapped or was reset.
const MOST_DRIFT: Duration = Duration::from_millis(100);

pub(crate) struct Clock {
    ns_per_tick: f64,
    anchor: Option<(u64, Instant)>,
}

impl Clock {
    pub fn new(ns_per_tick: f64) -> Clock {
        Clock { ns_per_tick, anchor: None }
    }

    fn predict(&self, ticks: u64) -> Option<Instant> {
        let (then, moment) = self.anchor?;
        moment.checked_add(Duration::from_nanos((ticks.checked_sub(then)? as f64 * self.ns_per_tick) as u64))
    }

    /// The counter read `ticks` between two moments. Gives `calibrate` any moment that the recorder should know of.
    pub fn observe(&mut self, ticks: u64, earliest: Instant, latest: Instant, mut calibrate: impl FnMut(Instant)) {
        let is_near = |at: &Instant| earliest.duration_since(*at).max(at.duration_since(latest)) < MOST_DRIFT;
        let predicted = self.predict(ticks).filter(is_near);
        let moment = predicted.map_or(earliest, |at| at.min(latest).max(earliest));
        match predicted {
            // The prediction goes first, or the recorder would take the step for a change of rate.
            Some(predicted) if predicted != moment => calibrate(predicted),
            Some(_) if self.anchor.is_some_and(|(_, last)| moment.duration_since(last) < REFRESH) => return,
            _ => {}
        }
        calibrate(moment);
        self.anchor = Some((ticks, moment));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_moves_only_as_far_as_it_must() {
        let (start, mut clock) = (Instant::now(), Clock::new(1e6));
        let mut observe = |ticks, earliest, latest| {
            let ([earliest, latest], mut told) =
                ([earliest, latest].map(|ms| start + Duration::from_millis(ms)), vec![]);
            clock.observe(ticks, earliest, latest, |moment| told.push((moment - start).as_millis()));
            told
        };
        assert_eq!(observe(500, 0, 30), [0]);
        assert_eq!(observe(600, 90, 130), [0; 0]);
        assert_eq!(observe(700, 205, 230), [200, 205]);
        assert_eq!(observe(800, 290, 302), [305, 302]);
        assert_eq!(observe(2800, 2000, 2500), [2302]);
        // The counter is reset, and then it stalls.
        assert_eq!(observe(7, 3000, 3030), [3000]);
        assert_eq!(observe(8, 9000, 9030), [9000]);
    }
}
