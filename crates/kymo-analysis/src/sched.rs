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
    selected_turns(trace, Selection::of(tid as u32, span), direction).filter(move |turn| turn.tid == tid)
}

fn selected_turns(trace: &Trace, selection: Selection, direction: Direction) -> impl Iterator<Item = Turn> {
    let long = ordered::rows(trace, selection.clone(), direction).map(|LongTurn(turn)| turn);
    let is_first = move |a: &Turn, b: &Turn| direction.rank(a.span()) <= direction.rank(b.span());
    ordered::rows(trace, selection, direction).merge_by(long, is_first)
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

/// For how much of each span its track's thread was on a core; none where the thread's turns do not cover the span.
/// Threads' turns share pages, so one call for many tracks costs little more than a call for one.
pub fn on_cpu(trace: &Trace, spans: &[(TrackId, Span)]) -> Vec<Option<u64>> {
    /// The time running, and the time accounted for.
    type Sums = [u64; 2];
    if [Table::TURNS, Table::LONG_TURNS].into_iter().all(|table| trace.roots(table).is_empty()) {
        return vec![None; spans.len()];
    }
    // Each thread's sums so far, and the edges that it has yet to pass, the nearest last.
    let (mut threads, mut whole) = (FxHashMap::<u64, (Sums, Vec<(Time, usize)>)>::default(), Span::EMPTY);
    for (index, &(track, span)) in spans.iter().enumerate() {
        if let Some(tid) = thread_of(trace.catalog(), track) {
            threads.entry(tid).or_default().1.extend([(span.start, 2 * index), (span.end, 2 * index + 1)]);
            whole = whole.union(span);
        }
    }
    threads.values_mut().for_each(|(_, edges)| edges.sort_unstable_by_key(|&edge| Reverse(edge)));
    let add = |[running, known]: Sums, turn: &Turn, until: Time| {
        let part = |span: Span| span.intersection(Span::new(span.start, until)).duration();
        [running.wrapping_add(part(turn.running)), known.wrapping_add(part(turn.span()))]
    };
    let mut at_edges = vec![None; 2 * spans.len()];
    let selection = Selection { span: whole, keys: threads.keys().map(|&tid| tid as u32).collect() };
    for turn in selected_turns(trace, selection, Direction::Forwards) {
        let Some((passed, edges)) = threads.get_mut(&turn.tid) else { continue };
        while let Some((time, index)) = edges.pop_if(|(time, _)| *time <= turn.running.end) {
            at_edges[index] = (turn.left <= time).then(|| add(*passed, &turn, time));
        }
        *passed = add(*passed, &turn, turn.running.end);
    }
    let within = |((_, span), sums): (&(TrackId, Span), &[Option<Sums>])| {
        let (before, after) = (sums[0]?, sums[1]?);
        (after[1].wrapping_sub(before[1]) == span.duration()).then(|| after[0].wrapping_sub(before[0]))
    };
    spans.iter().zip(at_edges.chunks(2)).map(within).collect()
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
