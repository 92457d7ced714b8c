//! What the scheduler did. Threads go by their OS ids; [`Identities`](crate::Identities) says whose each is.
//!
//! A query of one core or one thread costs a path down the index, and then only what it gives.

use std::cmp::Reverse;

use itertools::Itertools;
use kymo_model::system::{CoreStay, Turn};
use kymo_model::{Catalog, Span, Time, TrackId, TrackKind};
use kymo_store::{LongTurn, Row, Selection, Table, Trace};
use rustc_hash::FxHashMap;

use crate::ordered::{self, Direction};
use crate::stats::holds;
use crate::{Identities, StatsQuery};

/// The stays on a core that overlap `span`.
pub fn core_stays(trace: &Trace, cpu: u32, span: Span, direction: Direction) -> impl Iterator<Item = CoreStay> {
    ordered::rows(trace, Selection::of(cpu, span), direction)
}

/// A thread's turns that overlap `span`. Each that has a CPU ends with a stay on it.
pub fn turns(trace: &Trace, tid: u64, span: Span, direction: Direction) -> impl Iterator<Item = Turn> {
    let selection = Selection::of(tid as u32, span);
    let long = ordered::rows(trace, selection.clone(), direction).map(|LongTurn(turn)| turn);
    let is_first = move |a: &Turn, b: &Turn| direction.rank(a.span()) <= direction.rank(b.span());
    ordered::rows(trace, selection, direction).merge_by(long, is_first).filter(move |turn| turn.tid == tid)
}

/// The stay that a core was in at `time`. At a switch, it is the one that begins.
pub fn stay_at(trace: &Trace, cpu: u32, time: Time) -> Option<CoreStay> {
    core_stays(trace, cpu, Span::at(time), Direction::Forwards).find(|stay| time < stay.span.end)
}

/// The turn that a thread was in at `time`.
pub fn turn_at(trace: &Trace, tid: u64, time: Time) -> Option<Turn> {
    turns(trace, tid, Span::at(time), Direction::Forwards).find(|turn| time < turn.running.end)
}

/// The core that a thread was on at `time`.
pub fn core_of(trace: &Trace, tid: u64, time: Time) -> Option<u32> {
    turn_at(trace, tid, time).filter(|turn| turn.running.contains(time))?.cpu
}

/// The OS thread that a track stands for.
pub fn thread_of(catalog: &Catalog, track: TrackId) -> Option<u64> {
    Some(&catalog.tracks[track]).filter(|track| track.kind == TrackKind::Thread)?.tid
}

/// The track that an OS thread had at `time`. Where its id was reused, that is the last whose zones had begun by then.
pub fn track_of(trace: &Trace, tid: u64, time: Time) -> Option<TrackId> {
    let catalog = trace.catalog();
    let own =
        catalog.tracks.iter().filter(|(id, track)| track.lane_of.is_none() && thread_of(catalog, *id) == Some(tid));
    let tracks: Vec<TrackId> = own.map(|(id, _)| id).collect();
    let has_begun = |track: &&TrackId| {
        ordered::runs(trace, Selection::of(**track, Span::new(Span::ALL.start, time))).next().is_some()
    };
    tracks.iter().skip(1).rfind(has_begun).or(tracks.first()).copied()
}

/// The OS threads whose name, or whose process's, holds `text` in any case, or whose id it is.
pub fn threads_named(catalog: &Catalog, text: &str) -> Vec<u64> {
    let identities = Identities::new(catalog);
    let traced = catalog.tracks.iter().filter_map(|(_, track)| track.tid);
    let is_named = |tid: &u64| {
        let identity = identities.of(*tid);
        text.parse() == Ok(*tid)
            || [identity.thread, identity.process].into_iter().flatten().any(|it| holds(it, Some(text)))
    };
    catalog.os_threads.keys().copied().chain(traced).sorted().dedup().filter(is_named).collect()
}

/// For how much of each span a track's thread was on a core; none where its turns do not cover the span.
pub fn on_cpu(trace: &Trace, track: TrackId, spans: &[Span]) -> Vec<Option<u64>> {
    let whole = spans.iter().copied().fold(Span::EMPTY, Span::union);
    let tid = thread_of(trace.catalog(), track);
    let mut turns = tid.into_iter().flat_map(|tid| turns(trace, tid, whole, Direction::Forwards)).peekable();
    if turns.peek().is_none() {
        return vec![None; spans.len()];
    }
    let mut edges: Vec<(Time, usize)> = spans.iter().flat_map(|span| [span.start, span.end]).zip(0..).collect();
    edges.sort_unstable();
    // The time running, and the time accounted for, up to each edge.
    let (mut sums, mut passed) = (vec![None; edges.len()], [0u64; 2]);
    let add = |[running, known]: [u64; 2], turn: &Turn, until: Time| {
        let part = |span: Span| span.intersection(Span::new(span.start, until)).duration();
        [running.wrapping_add(part(turn.running)), known.wrapping_add(part(turn.span()))]
    };
    for (time, index) in edges {
        while let Some(turn) = turns.next_if(|turn| turn.running.end < time) {
            passed = add(passed, &turn, time);
        }
        sums[index] = turns.peek().filter(|turn| turn.left <= time).map(|turn| add(passed, turn, time));
    }
    let within = |(span, sums): (&Span, &[Option<[u64; 2]>])| {
        let (before, after) = (sums[0]?, sums[1]?);
        (after[1].wrapping_sub(before[1]) == span.duration()).then(|| after[0].wrapping_sub(before[0]))
    };
    spans.iter().zip(sums.chunks(2)).map(within).collect()
}

/// How one thread spent a span.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ThreadTimes {
    /// The OS's id of the thread.
    pub tid: u64,
    /// On a core.
    pub running_ns: u64,
    /// Waiting for one.
    pub runnable_ns: u64,
    /// Waiting for anything else.
    pub blocked_ns: u64,
    /// Its stays that began in the span.
    pub stays: u64,
    /// Those of them that followed a preemption.
    pub preemptions: u64,
    /// Those of them that were on another CPU than the one before.
    pub migrations: u64,
    /// How often each thread woke it.
    pub wakers: FxHashMap<u64, u64>,
    /// How often each thread took its core.
    pub preemptors: FxHashMap<u64, u64>,
}

impl ThreadTimes {
    fn add(&mut self, turn: &Turn, span: Span) {
        let parts = [&mut self.running_ns, &mut self.runnable_ns, &mut self.blocked_ns];
        for (sum, part) in parts.into_iter().zip([turn.running, turn.runnable(), turn.blocked()]) {
            // The span includes its last nanosecond.
            *sum = sum.saturating_add(part.intersection(Span::new(span.start, span.end + 1)).duration());
        }
        if turn.cpu.is_some() && span.contains(turn.running.start) {
            self.stays += 1;
            self.preemptions += u64::from(turn.was_preempted());
            self.migrations += u64::from(turn.migrated);
            let causes = if turn.was_preempted() { &mut self.preemptors } else { &mut self.wakers };
            turn.cause.into_iter().for_each(|cause| *causes.entry(cause).or_default() += 1);
        }
    }
}

/// The thread with the greatest count, such as among [wakers](ThreadTimes::wakers).
pub fn most_often(counts: &FxHashMap<u64, u64>) -> Option<u64> {
    counts.iter().max_by_key(|&(tid, count)| (count, Reverse(tid))).map(|(&tid, _)| tid)
}

/// The times of the query's threads in its span, the longest running first. It reads every turn there.
pub fn thread_times(trace: &Trace, query: &StatsQuery) -> Vec<ThreadTimes> {
    let named = query.thread.as_ref().map(|text| threads_named(trace.catalog(), text));
    let mut selection = Selection::during(query.span);
    named.iter().for_each(|tids| selection.keys = tids.iter().map(|&tid| tid as u32).collect());
    let mut threads: FxHashMap<u64, ThreadTimes> = FxHashMap::default();
    let mut add = |turn: &Turn| {
        if query.span.overlaps(turn.span()) {
            threads
                .entry(turn.tid)
                .or_insert_with(|| ThreadTimes { tid: turn.tid, ..Default::default() })
                .add(turn, query.span);
        }
    };
    trace.visit_pages(trace.roots(Table::TURNS), &selection, |page: &Vec<Turn>| page.iter().for_each(&mut add));
    trace.visit_pages(trace.roots(Table::LONG_TURNS), &selection, |page: &Vec<LongTurn>| {
        page.iter().for_each(|it| add(&it.0))
    });
    let wanted =
        threads.into_values().filter(|times| named.as_ref().is_none_or(|tids| tids.binary_search(&times.tid).is_ok()));
    wanted.sorted_by_key(|times| (Reverse(times.running_ns), times.tid)).collect()
}
