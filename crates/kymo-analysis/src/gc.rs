//! What garbage collection cost the program.

use std::collections::VecDeque;

use itertools::Itertools;
use kymo_model::event::{Collection, Pause};
use kymo_model::{Span, Time};
use kymo_store::{KeySet, Selection, Trace, WithFields};

use crate::ordered::{self, Direction};

/// The lengths of window for which the least share is given: 1 ms to 10 s.
const WINDOWS_NS: [u64; 5] = [1_000_000, 10_000_000, 100_000_000, 1_000_000_000, 10_000_000_000];

/// One process's collections and pauses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GcReport {
    /// The OS's id of the process.
    pub pid: u64,
    /// The collections that began in the span.
    pub collections: u64,
    /// The memory that they examined.
    pub condemned_bytes: u64,
    /// How much of it was still in use.
    pub survived_bytes: u64,
    /// The length of each pause, the shortest first. Pauses that overlap or nest count as one.
    pub pauses_ns: Vec<u64>,
    /// For each length of window that fits in the span, the least share of any such window left to the program.
    pub least_shares: Vec<(u64, f64)>,
}

impl GcReport {
    /// The pause that this share of them does not exceed.
    pub fn pause_at(&self, percent: usize) -> Option<u64> {
        self.pauses_ns.get((self.pauses_ns.len() * percent).div_ceil(100).saturating_sub(1)).copied()
    }
}

/// The most paused time in any window of one length. Some worst window ends as a pause does.
struct Window {
    length: Time,
    recent: VecDeque<Span>,
    recent_ns: u64,
    most_ns: u64,
}

impl Window {
    fn add(&mut self, pause: Span) {
        self.recent.push_back(pause);
        self.recent_ns += pause.duration();
        let start = pause.end - self.length;
        while let Some(old) = self.recent.pop_front_if(|old| old.end <= start) {
            self.recent_ns -= old.duration();
        }
        let outside = self.recent.front().map_or(0, |oldest| Span::new(oldest.start, start).duration());
        self.most_ns = self.most_ns.max(self.recent_ns - outside);
    }
}

/// A [`Window`] of each length.
pub(crate) struct Windows(Vec<Window>);

impl Windows {
    pub(crate) fn fitting(span: Span) -> Windows {
        let fitting = WINDOWS_NS.into_iter().filter(|&length| length <= span.duration());
        let window = |length| Window { length: length as Time, recent: VecDeque::new(), recent_ns: 0, most_ns: 0 };
        Windows(fitting.map(window).collect())
    }

    pub(crate) fn add(&mut self, pause: Span) {
        self.0.iter_mut().for_each(|window| window.add(pause));
    }

    pub(crate) fn least_shares(&self) -> Vec<(u64, f64)> {
        self.0.iter().map(|window| (window.length as u64, 1.0 - window.most_ns as f64 / window.length as f64)).collect()
    }
}

pub(crate) fn tracks_of(trace: &Trace, pid: u64) -> KeySet {
    trace.catalog().tracks.iter().filter(|(_, track)| track.pid == pid).map(|(id, _)| id).collect()
}

/// The stretches of `span` in which a collector held up a process, in order. None overlaps another.
pub fn pauses(trace: &Trace, pid: u64, span: Span) -> impl Iterator<Item = Span> {
    let pauses = ordered::rows(trace, Selection { span, keys: tracks_of(trace, pid) }, Direction::Forwards);
    let spans = pauses.map(move |pause: Pause| pause.span.intersection(span));
    spans.coalesce(|first, next| {
        if next.start < first.end || first.covers(next) { Ok(first.union(next)) } else { Err((first, next)) }
    })
}

fn report(trace: &Trace, pid: u64, span: Span) -> GcReport {
    let mut report = GcReport { pid, ..GcReport::default() };
    let selection = Selection { span, keys: tracks_of(trace, pid) };
    let collections = ordered::rows(trace, selection, Direction::Forwards).map(|it: WithFields<Collection>| it.row);
    for collection in collections.filter(|collection| span.contains(collection.span.start)) {
        report.collections += 1;
        report.condemned_bytes = report.condemned_bytes.saturating_add(collection.condemned_bytes);
        report.survived_bytes = report.survived_bytes.saturating_add(collection.survived_bytes);
    }
    let mut windows = Windows::fitting(span);
    for pause in pauses(trace, pid, span) {
        report.pauses_ns.push(pause.duration());
        windows.add(pause);
    }
    report.pauses_ns.sort_unstable();
    GcReport { least_shares: windows.least_shares(), ..report }
}

/// A report for each process that collected or paused in `span`.
pub fn reports(trace: &Trace, span: Span) -> Vec<GcReport> {
    let pids = trace.catalog().tracks.iter().map(|(_, track)| track.pid).sorted().dedup();
    let all = pids.map(|pid| report(trace, pid, span.intersection(trace.span())));
    all.filter(|report| report.collections > 0 || !report.pauses_ns.is_empty()).collect()
}
