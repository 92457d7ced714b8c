//! The noise within one run. Neighbouring calls are alike, so it is read from a few long batches, not from calls.

use kymo_model::Span;
use kymo_store::summary::Sums;

use super::model::median;

pub(super) const BATCHES: usize = 12;
/// Fewer batches, or calls, than this say nothing of the noise.
const LEAST_BATCHES: usize = 5;

/// The relative variance of the ratio of two sums, from their parts.
fn ratio_variance(parts: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let (top, bottom, count) =
        parts.clone().fold((0.0, 0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1, sum.2 + 1.0));
    let squares: f64 = parts.map(|part| (part.0 - part.1 * top / bottom).powi(2)).sum();
    if top > 0.0 { squares * count / (count - 1.0) / (top * top) } else { 0.0 }
}

/// The variance of the middle of some batches' values, which a few disturbed batches do not move.
pub(super) fn middle_variance(values: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let (middle, count) = (median(values.clone())?, values.clone().count());
    // Scaled to be the standard deviation of normal noise.
    let spread = 1.4826 * median(values.map(|value| (value - middle).abs()))?;
    Some(spread * spread / count as f64)
}

/// Each batch's mean logarithm.
pub(super) type Course = [f32; BATCHES];

#[derive(Clone, Copy, Default)]
struct Batch {
    calls: f64,
    self_ns: f64,
    logs: f64,
}

/// One row's calls in one run.
#[derive(Clone, Default)]
pub(super) struct Batches {
    /// How many calls there will be.
    pub expected: u64,
    seen: u64,
    /// Equal shares of the calls, so that a site that is busy for only a moment has as many as any.
    shares: [Batch; BATCHES],
    /// The calls in equal slices of the run's time.
    slices: [f64; BATCHES],
}

impl Batches {
    pub fn expecting(calls: u64) -> Batches {
        Batches { expected: calls, ..Batches::default() }
    }

    /// Adds calls, with their sum of self time and their typical one, that began in the `span` of a `whole` run.
    pub fn add(&mut self, calls: u64, self_ns: u64, typical_ns: f64, span: Span, whole: Span) {
        let place = |part: f64, all: u64| ((part / all.max(1) as f64 * BATCHES as f64) as usize).min(BATCHES - 1);
        let batch = &mut self.shares[place(self.seen as f64, self.expected)];
        self.seen = self.seen.saturating_add(calls);
        let (calls, self_ns) = (calls as f64, self_ns as f64);
        batch.calls += calls;
        batch.self_ns += self_ns;
        batch.logs += calls * typical_ns.max(1.0).ln();
        let [first, last] =
            [span.start, span.end].map(|time| place(time.saturating_sub(whole.start) as f64, whole.duration()));
        let slices = &mut self.slices[first..=last.max(first)];
        let each = calls / slices.len() as f64;
        slices.iter_mut().for_each(|slice| *slice += each);
    }

    /// The relative variances of the typical self time and of the mean one. If summaries leave the calls in too few
    /// batches, each batch is taken to vary as much as one call does, by their `sums`.
    pub fn time_variances(&self, sums: &Sums) -> Option<[f64; 2]> {
        let used = self.shares.iter().filter(|batch| batch.calls > 0.0);
        if used.clone().count() < LEAST_BATCHES {
            let total = sums.total_ns.max(1) as f64;
            let call_variance = (sums.squares as f64 * sums.count as f64 / (total * total) - 1.0).max(0.0);
            return (self.seen >= LEAST_BATCHES as u64).then_some([call_variance / LEAST_BATCHES as f64; 2]);
        }
        let typical = middle_variance(used.clone().map(|batch| batch.logs / batch.calls))?;
        Some([typical, ratio_variance(used.map(|batch| (batch.self_ns, batch.calls)))])
    }

    /// How the self time went over the run, if every batch has calls.
    pub fn course(&self) -> Option<Course> {
        let is_full = self.shares.iter().all(|batch| batch.calls > 0.0);
        is_full.then(|| self.shares.map(|batch| (batch.logs / batch.calls) as f32))
    }

    /// The relative variance of the calls per frame.
    pub fn rate_variance(&self, frames: &Batches) -> f64 {
        ratio_variance(self.slices.iter().copied().zip(frames.slices))
    }
}
