//! The part of each run that counts, and how far the passes over it have come.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use kymo_model::{Span, ZoneStatus};
use kymo_store::zones::{Zone, ZonePage};
use kymo_store::{Entry, Selection, Trace};

use super::DiffError;

/// The steps of progress in one pass.
const STEPS: u64 = 1000;

/// The times that a run is gone through, in their order.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    Census,
    Batches,
    Sample,
}

/// The progress of all runs together, which are read at once.
pub(super) struct Progress<'a> {
    goes_on: &'a (dyn Fn(f64) -> bool + Sync),
    steps: Vec<AtomicU64>,
    is_stopped: AtomicBool,
}

impl<'a> Progress<'a> {
    pub fn new(runs: usize, goes_on: &'a (dyn Fn(f64) -> bool + Sync)) -> Progress<'a> {
        Progress { goes_on, steps: (0..runs).map(|_| AtomicU64::new(0)).collect(), is_stopped: AtomicBool::new(false) }
    }

    /// Fails if a pass was cut short, so that its figures are no good.
    pub fn check(&self) -> Result<(), DiffError> {
        if self.is_stopped.load(Relaxed) { Err(DiffError::Stopped) } else { Ok(()) }
    }

    fn advance(&self, run: usize, step: u64) -> bool {
        if self.steps[run].fetch_max(step, Relaxed) <= step && self.check().is_ok() {
            let done: u64 = self.steps.iter().map(|steps| steps.load(Relaxed)).sum();
            let all = self.steps.len() as u64 * (Pass::Sample as u64 + 1) * STEPS;
            self.is_stopped.fetch_or(!(self.goes_on)(done as f64 / all as f64), Relaxed);
        }
        self.check().is_ok()
    }
}

/// One run, of which the zones and frames that start in a span count.
pub(super) struct Reading<'a> {
    pub trace: &'a Trace,
    pub selection: Selection,
    /// As much of the selection's span as the trace has.
    pub span: Span,
    progress: &'a Progress<'a>,
    run: usize,
}

impl<'a> Reading<'a> {
    pub fn new(trace: &'a Trace, span: Span, progress: &'a Progress<'a>, run: usize) -> Reading<'a> {
        Reading { trace, selection: Selection::during(span), span: span.intersection(trace.span()), progress, run }
    }

    /// Says that a pass has come to `entry`, and gives whether it should go on.
    pub fn reaches(&self, pass: Pass, entry: &Entry) -> bool {
        let share = entry.span().start.saturating_sub(self.span.start) as f64 / self.span.duration().max(1) as f64;
        self.progress.advance(self.run, pass as u64 * STEPS + (share.clamp(0.0, 1.0) * STEPS as f64) as u64)
    }

    /// The complete zones of a page that count.
    pub fn zones<'p>(&self, page: &'p ZonePage) -> impl Iterator<Item = &'p Zone> + use<'p> {
        let span = self.selection.span;
        let is_complete = |zone: &&Zone| !zone.is_continued() && zone.status() == ZoneStatus::Complete;
        page.zones().iter().filter(is_complete).filter(move |zone| span.contains(zone.start))
    }
}
