//! How long the frames of one set took.

use std::cmp::Reverse;

use kymo_model::{Frame, FrameSetId, SiteId, Span};
use kymo_store::summary::Tally;
use kymo_store::zones::Zone;
use kymo_store::{Selection, Table, Trace};

const MOST_SLOWEST: usize = 200;

/// The frames of a set that start in a span.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameTimes {
    /// How many there are.
    pub count: u64,
    /// Their mean duration.
    pub mean_ns: u64,
    /// The durations at 50, 90, 99 and 99.9%, to within 1%.
    pub percentiles_ns: [u64; 4],
    /// How many took longer than the budget.
    pub late: u64,
    /// The slowest 200, the worst first.
    pub slowest: Vec<Frame>,
}

/// Reads the frames that start in `span`, but for one that starts at its very end: selecting a frame selects one.
pub fn frame_times(trace: &Trace, set: FrameSetId, span: Span, budget_ns: u64) -> FrameTimes {
    let (mut times, mut tally) = (FrameTimes::default(), Tally::default());
    let duration = |frame: &Frame| Span::new(frame.start, frame.end).duration();
    let mut least_kept = 0;
    trace.visit_pages(trace.roots(Table::FRAMES), &Selection::of(set, span), |page: &Vec<Frame>| {
        for frame in page.iter().filter(|frame| frame.set == set && (span.start..span.end).contains(&frame.start)) {
            let mut zone = Zone::new(frame.start, SiteId(0), 0, false);
            zone.end = frame.end;
            tally.add(0, &zone);
            times.late += u64::from(duration(frame) > budget_ns);
            times.slowest.extend((duration(frame) >= least_kept).then_some(*frame));
        }
        times.slowest.sort_by_key(|frame| (Reverse(duration(frame)), frame.number));
        times.slowest.truncate(MOST_SLOWEST);
        least_kept = times.slowest.get(MOST_SLOWEST - 1).map_or(0, |frame| duration(frame) + 1);
    });
    if let Some(stats) = tally.take().iter().next() {
        let sums = stats.sums;
        (times.count, times.mean_ns) = (sums.count, sums.total_ns / sums.count.max(1));
        times.percentiles_ns = [500, 900, 990, 999].map(|per_mille| {
            let value = stats.histogram.at_rank((sums.count * per_mille).div_ceil(1000));
            value.unwrap_or(sums.max_ns).clamp(sums.min_ns, sums.max_ns)
        });
    }
    times
}
