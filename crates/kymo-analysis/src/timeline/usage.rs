//! How busy the CPUs were. No summary holds sums of stays, so this reads them, or an even sample of them.

use kymo_model::system::CoreStay;
use kymo_model::{Span, Time};
use kymo_store::{Cell, Entry, Lane, Selection, Table, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Detail, Picture, Viewport};
use crate::Identities;

/// The stays that a quick and a full answer may read.
const QUICK_STAYS: u64 = 200_000;
const FULL_STAYS: u64 = 1_000_000;
/// A tree with no more pages than this in view is read whole: one page says little of the others.
const FEW_PAGES: usize = 16;

/// The time on CPUs in each bucket: of all threads, and of those of traced processes.
struct Busy {
    span: Span,
    shift: u8,
    buckets: Vec<[u64; 2]>,
}

impl Busy {
    fn new(viewport: &Viewport) -> Busy {
        let (span, shift) = (viewport.span, viewport.shift());
        Busy { span, shift, buckets: vec![[0; 2]; (span.duration() >> shift) as usize + 1] }
    }

    fn bucket(&self, index: usize) -> Span {
        let start = self.span.start + ((index as Time) << self.shift);
        Span::new(start, start.saturating_add(1 << self.shift))
    }

    fn add(&mut self, stay: Span, is_traced: bool) {
        let shown = stay.intersection(self.span);
        if shown.is_empty() {
            return;
        }
        let index = |time: Time| (time.abs_diff(self.span.start) >> self.shift) as usize;
        for index in index(shown.start)..=index(shown.end) {
            let ns = stay.intersection(self.bucket(index)).duration();
            self.buckets[index][..=usize::from(is_traced)].iter_mut().for_each(|sum| *sum = sum.saturating_add(ns));
        }
    }

    fn merged(mut self, other: Busy) -> Busy {
        let sums = self.buckets.as_flattened_mut().iter_mut().zip(other.buckets.as_flattened());
        sums.for_each(|(sum, more)| *sum = sum.saturating_add(*more));
        self
    }
}

/// Where a time of the span `from` falls when that is stretched over `to`.
fn stretched(time: Time, from: Span, to: Span) -> Time {
    let offset = i128::from(time - from.start) * i128::from(to.duration()) / i128::from(from.duration().max(1));
    to.start.saturating_add(offset as Time)
}

/// CPU usage under key 0: row 0 for all threads, and row 1 for those of traced processes. A cell's peak is the time on
/// CPUs within it. Its count is 1 if that is exact, and otherwise how many pages each one that was read stands for.
pub fn usage(trace: &Trace, viewport: &Viewport) -> Picture {
    let selection = Selection::during(viewport.span);
    let pages_of = |root| trace.walk(vec![root], &selection, |_| false).collect();
    let trees: Vec<Vec<Entry>> = trace.roots(Table::STAYS).into_iter().map(pages_of).collect();
    let stays = trees.iter().flatten().map(Entry::rows).fold(0, u64::saturating_add);
    let budget = if viewport.detail == Detail::Quick { QUICK_STAYS } else { FULL_STAYS };
    let stride = |pages: &[Entry]| (stays.div_ceil(budget) as usize).min(pages.len().div_ceil(FEW_PAGES)).max(1);
    let groups: Vec<&[Entry]> = trees.iter().flat_map(|pages| pages.chunks(stride(pages))).collect();

    let identities = Identities::new(trace.catalog());
    let add = |mut busy: Busy, group: &&[Entry]| {
        let (read, mut page, mut traced) = (&group[group.len() / 2], Vec::<CoreStay>::new(), FxHashMap::default());
        let whole = group.iter().map(Entry::span).fold(Span::EMPTY, Span::union);
        trace.read_page(read, &mut page);
        for stay in &page {
            let [start, end] = [stay.span.start, stay.span.end].map(|time| stretched(time, read.span(), whole));
            let is_traced = *traced.entry(stay.tid).or_insert_with(|| identities.of(stay.tid).is_traced);
            busy.add(Span::new(start, end), is_traced);
        }
        busy
    };
    let busy = groups.par_iter().fold(|| Busy::new(viewport), add).reduce(|| Busy::new(viewport), Busy::merged);

    let count = groups.iter().map(|group| group.len() as u64).max().unwrap_or(1);
    let lane = |row: u32| {
        let used = busy.buckets.iter().enumerate().filter(|(_, sums)| sums[0] > 0);
        let cells = used.map(|(index, sums)| {
            let Span { start, end } = busy.bucket(index);
            Cell { start, end, count, peak: sums[row as usize], tag: 0, style: None }
        });
        Lane { key: 0, row, cells: cells.collect() }
    };
    Picture { lanes: vec![lane(0), lane(1)], coarse: count > 1 && viewport.detail == Detail::Quick }
}

#[cfg(test)]
mod tests {
    use kymo_ingest::Ingest;
    use kymo_model::system::ThreadState;
    use kymo_model::{Sink, SystemSink};
    use kymo_store::Reader;

    use super::*;

    /// A traced thread is on one CPU for 30 ns of every 100, and a stranger on another for 50 of them in the first half.
    #[test]
    fn usage_is_exact_in_full_and_close_when_sampled() {
        const PERIODS: Time = 400_000;
        let scratch = kymo_testkit::Scratch::default();
        let mut ingest = Ingest::create(&scratch.path).unwrap();
        ingest.thread(1, 10);
        for period in 0..PERIODS {
            for (cpu, tid, ns) in [(0, 10, 30), (1, 20, 50)].into_iter().take(if period < PERIODS / 2 { 2 } else { 1 })
            {
                let (span, end_state) = (Span::new(100 * period, 100 * period + ns), ThreadState::Sleeping);
                ingest.stay(CoreStay { cpu, tid, span, end_state, wait_reason: None, wakeup: None });
            }
        }
        ingest.finish().unwrap();
        let trace = Reader::open(&scratch.path).unwrap().trace();
        let picture = |detail| usage(&trace, &Viewport { span: Span::new(0, 100 * PERIODS), columns: 20, detail });
        let sums = |picture: &Picture| [0, 1].map(|row| picture.lanes[row].cells.iter().map(|it| it.peak).sum::<u64>());
        let (full, quick) = (picture(Detail::Full), picture(Detail::Quick));
        assert_eq!((sums(&full), full.coarse), ([55 * PERIODS as u64, 30 * PERIODS as u64], false));
        assert!(quick.coarse && quick.lanes[0].cells[0].count > 1);
        for (sampled, exact) in sums(&quick).into_iter().zip(sums(&full)) {
            assert!(sampled.abs_diff(exact) < exact / 20, "{sampled} for {exact}");
        }
    }
}
