//! How long the frames of one set took.

use kymo_model::{Frame, FrameSetId, SiteId, Span};
use kymo_store::summary::Tally;
use kymo_store::zones::Zone;
use kymo_store::{Selection, Trace};

use crate::resources::scan::pages;
use crate::resources::{Greatest, Progress};
use crate::zones::Distribution;

/// The frames of a set that start in a span.
#[derive(Clone, Debug, Default)]
pub struct FrameTimes {
    /// How long they took.
    pub durations: Distribution,
    /// How many took longer than the budget.
    pub late: u64,
    /// The slowest.
    pub slowest: Greatest<Frame, 200>,
}

/// Reads the frames that start in `span`, but for one that starts at its very end: selecting a frame selects one.
pub fn frame_times<E>(
    trace: &Trace,
    (set, span): (FrameSetId, Span),
    budget_ns: u64,
    mut progress: impl Progress<FrameTimes, E>,
) -> Result<FrameTimes, E> {
    let (mut times, mut tally) = (FrameTimes::default(), Tally::default());
    for (frames, share) in pages::<Frame>(trace, Selection::of(set, span)) {
        for frame in frames.into_iter().filter(|frame| (span.start..span.end).contains(&frame.start)) {
            let mut zone = Zone::new(frame.start, SiteId(0), 0, false);
            zone.end = frame.end;
            tally.add(0, &zone);
            times.late += u64::from(zone.duration() > budget_ns);
            times.slowest.offer(zone.duration(), frame);
        }
        times.durations.absorb(&mut tally);
        progress(share, &times)?;
    }
    Ok(times)
}
