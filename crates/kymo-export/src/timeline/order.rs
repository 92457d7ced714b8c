//! Each track's zones in the order of their begins, with every long zone put back where its place-holder is.
//! Perfetto drops a slice that comes after a child with the same start.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use kymo_analysis::ordered::{self, HeldRun};
use kymo_model::TrackId;
use kymo_store::{Selection, Trace};

#[derive(Default)]
struct Progress {
    /// A run that waits for a long zone, and the place in it of that zone's place-holder.
    waiting: Option<(HeldRun, usize)>,
    /// Every long zone before this ordinal has come, or never will.
    settled: u64,
}

impl Progress {
    fn resume(&mut self, visit: &mut impl FnMut(&HeldRun, Range<usize>) -> io::Result<()>) -> io::Result<()> {
        let Some((held, from)) = self.waiting.take() else { return Ok(()) };
        let run = held.run();
        let is_awaited = |&place: &usize| run.zones[place].is_continued() && run.id(place).ordinal >= self.settled;
        let stop = (from..run.zones.len()).find(is_awaited);
        visit(&held, from..stop.unwrap_or(run.zones.len()))?;
        self.waiting = stop.map(|stop| (held, stop));
        Ok(())
    }
}

/// Visits stretches of runs, in which place-holders are to be skipped.
pub fn visit_zones(
    trace: &Trace,
    selection: &Selection,
    mut visit: impl FnMut(&HeldRun, Range<usize>) -> io::Result<()>,
) -> io::Result<()> {
    let mut tracks: BTreeMap<TrackId, Progress> = BTreeMap::new();
    for held in ordered::runs(trace, selection.clone()) {
        let (run, first) = (held.run(), held.run().head.first.ordinal);
        let track = tracks.entry(run.track()).or_default();
        track.settled = track.settled.max(first);
        track.resume(&mut visit)?;
        if matches!(run.zones, [alone] if !alone.is_continued()) {
            visit(&held, 0..1)?;
            track.settled = track.settled.max(first.saturating_add(1));
        } else if let Some((stuck, from)) = track.waiting.replace((held, 0)) {
            // Only in a damaged file do two runs overlap.
            visit(&stuck, from..stuck.run().zones.len())?;
        }
        track.resume(&mut visit)?;
    }
    tracks.into_values().try_for_each(|track| Progress { settled: u64::MAX, ..track }.resume(&mut visit))
}
