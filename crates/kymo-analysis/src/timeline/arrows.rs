//! What led to what: flows, wake-ups, GPU submissions, and locks that passed from one track to another.

use itertools::Itertools;
use kymo_model::event::Flow;
use kymo_model::system::{CoreStay, LockHold, Turn};
use kymo_model::{Span, Time, TrackId, TrackKind, ZoneId};
use kymo_store::zones::ZonePage;
use kymo_store::{LongTurn, Row, Selection, Table, Trace};
use rustc_hash::FxHashMap;

use crate::ordered::{self, Direction};
use crate::{ZoneDetails, family, sched};

/// More than this many arrows of one kind explain nothing.
const MOST_ARROWS: usize = 200;
/// A search for arrows gives up after this many rows.
const MOST_READ: usize = 200_000;
/// How long after a zone's end the GPU work that it submitted is looked for.
const GPU_LAG_NS: Time = 250_000_000;

/// Where one end of an [`Arrow`] is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// A zone, at its depth.
    Zone(ZoneId, u32),
    /// A track, outside its zones.
    Track(TrackId),
    /// The states of an OS thread.
    Thread(u64),
    /// A logical CPU.
    Cpu(u32),
    /// A track's locks.
    Locks(TrackId),
}

/// What an [`Arrow`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A step of a flow.
    Flow,
    /// One thread woke another.
    Wakeup,
    /// A thread submitted work to a GPU.
    Submission,
    /// A lock passed to a track that waited for it.
    Lock,
}

/// From a cause to its effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrow {
    /// What it stands for.
    pub cause: Cause,
    /// Its tail.
    pub from: (Anchor, Time),
    /// Its head.
    pub to: (Anchor, Time),
}

/// The rows that are wanted, unless there are over `most` or they are too deeply buried among others.
fn few<R: Row>(trace: &Trace, selection: Selection, most: usize, is_wanted: impl Fn(&R) -> bool) -> Option<Vec<R>> {
    let mut found = Vec::new();
    for (read, row) in ordered::rows::<R>(trace, selection, Direction::Forwards).enumerate() {
        found.extend(is_wanted(&row).then_some(row));
        if found.len() > most || read > MOST_READ {
            return None;
        }
    }
    Some(found)
}

/// Calls `visit` with the id, span and depth of each zone in the pages that hold `time` of a track.
fn visit_zones_near(trace: &Trace, track: TrackId, time: Time, mut visit: impl FnMut(ZoneId, Span, u32)) {
    let selection = Selection::of(track, Span::at(time));
    trace.visit_pages(trace.roots(Table::ZONES), &selection, |page: &ZonePage| {
        for run in page.runs().filter(|run| run.track() == track) {
            run.zones.iter().enumerate().for_each(|(index, zone)| visit(run.id(index), zone.span(), zone.depth.into()));
        }
    });
}

fn innermost(trace: &Trace, track: TrackId, time: Time) -> Anchor {
    let mut deepest = None;
    visit_zones_near(trace, track, time, |id, span, depth| {
        deepest = deepest.max(span.contains(time).then_some((depth, id)));
    });
    deepest.map_or(Anchor::Track(track), |(depth, id)| Anchor::Zone(id, depth))
}

fn flow_arrows(trace: &Trace, flows: &[Flow]) -> Vec<Arrow> {
    let ends = || flows.iter().flat_map(|flow| [flow.from, flow.to]);
    let mut depths: FxHashMap<ZoneId, Option<u32>> = ends().map(|(zone, _)| (zone, None)).collect();
    // One page usually holds the zones of many ends.
    for (zone, time) in ends() {
        if depths[&zone].is_none() {
            visit_zones_near(trace, zone.track, time, |id, _, depth| {
                depths.entry(id).and_modify(|known| *known = Some(depth));
            });
        }
    }
    let anchor = |(zone, time): (ZoneId, Time)| {
        let depth = depths[&zone].or_else(|| Some(family::find(trace, zone)?.zone.depth.into()));
        (depth.map_or(Anchor::Track(zone.track), |depth| Anchor::Zone(zone, depth)), time)
    };
    flows.iter().map(|flow| Arrow { cause: Cause::Flow, from: anchor(flow.from), to: anchor(flow.to) }).collect()
}

/// The flows that leave or reach one of `tracks` during `span`; none if there are too many to draw.
pub fn flows(trace: &Trace, span: Span, tracks: &[TrackId]) -> Option<Vec<Arrow>> {
    let is_shown = |(zone, time): (ZoneId, Time)| span.contains(time) && tracks.contains(&zone.track);
    let flows =
        few(trace, Selection::during(span), MOST_ARROWS, |flow: &Flow| is_shown(flow.from) || is_shown(flow.to));
    Some(flow_arrows(trace, &flows?))
}

/// The wake-up that ended a turn's blocked time, if a thread caused it.
pub fn of_turn(turn: &Turn) -> Option<Arrow> {
    let waker = turn.cause.filter(|_| !turn.was_preempted())?;
    let (from, to) = ((Anchor::Thread(waker), turn.ready), (Anchor::Thread(turn.tid), turn.running.start));
    Some(Arrow { cause: Cause::Wakeup, from, to })
}

/// The wake-ups during `span` for which `is_wanted` holds of the waker and the woken; none if there are over `most`.
pub fn wakeups(trace: &Trace, span: Span, most: usize, is_wanted: impl Fn(u64, u64) -> bool) -> Option<Vec<Arrow>> {
    let is_wanted = |turn: &Turn| {
        span.contains(turn.ready) && !turn.was_preempted() && turn.cause.is_some_and(|by| is_wanted(by, turn.tid))
    };
    let short = few(trace, Selection::during(span), most, is_wanted)?;
    let long = few(trace, Selection::during(span), most - short.len(), |LongTurn(turn): &LongTurn| is_wanted(turn))?;
    Some(short.iter().chain(long.iter().map(|long| &long.0)).filter_map(of_turn).collect())
}

/// The wake-up that led to a stay, from the CPU that the waker was on.
pub fn of_stay(trace: &Trace, stay: &CoreStay) -> Option<Arrow> {
    let (waker, time) = stay.wakeup.and_then(|wakeup| Some((wakeup.waker?, wakeup.time)))?;
    let from = sched::core_of(trace, waker, time).map_or(Anchor::Thread(waker), Anchor::Cpu);
    Some(Arrow { cause: Cause::Wakeup, from: (from, time), to: (Anchor::Cpu(stay.cpu), stay.span.start) })
}

/// From the track that a wait was for to the wait's end.
pub fn of_lock(hold: &LockHold) -> Option<Arrow> {
    let [from, to] = [hold.blocker?, hold.track].map(|track| (Anchor::Locks(track), hold.wait().end));
    Some(Arrow { cause: Cause::Lock, from, to })
}

/// The outermost GPU zones that a track submitted during `span`.
fn submissions(trace: &Trace, from: Anchor, track: TrackId, span: Span) -> Vec<Arrow> {
    let queues = trace.catalog().tracks.iter().filter(|(_, track)| track.kind == TrackKind::Gpu);
    let later = Span::new(span.start, span.end.saturating_add(GPU_LAG_NS));
    let (mut arrows, mut read) = (Vec::new(), 0);
    for held in ordered::runs(trace, Selection { span: later, keys: queues.map(|(id, _)| id).collect() }) {
        let run = held.run();
        for (index, zone) in run.zones.iter().enumerate() {
            let submitted = held.page.notes(run.offset + index).submitted();
            if let Some((_, time)) = submitted.filter(|&(by, time)| by == track && span.contains(time)) {
                let to = (Anchor::Zone(run.id(index), zone.depth.into()), zone.start);
                arrows.push((zone.depth, Arrow { cause: Cause::Submission, from: (from, time), to }));
            }
        }
        read += run.zones.len();
        if read > MOST_READ {
            break;
        }
    }
    arrows.into_iter().min_set_by_key(|(depth, _)| *depth).into_iter().map(|it| it.1).take(MOST_ARROWS).collect()
}

/// A zone's flows, its submission or the GPU work that it submitted, and the wake-ups of and by its thread during it.
/// A kind of which it has too many to draw is left out.
pub fn of_zone(trace: &Trace, zone: &ZoneDetails) -> Vec<Arrow> {
    const MOST_WAKEUPS: usize = 40;
    let (span, own) = (Span::new(zone.start, zone.end), Anchor::Zone(zone.id, zone.depth));
    let is_own = |flow: &Flow| flow.from.0 == zone.id || flow.to.0 == zone.id;
    let mut arrows = flow_arrows(trace, &few(trace, Selection::during(span), MOST_ARROWS, is_own).unwrap_or_default());
    match zone.submitted {
        Some((track, time)) => {
            let from = (innermost(trace, track, time), time);
            arrows.push(Arrow { cause: Cause::Submission, from, to: (own, zone.start) });
        }
        None => arrows.extend(submissions(trace, own, zone.id.track, span)),
    }
    if let Some(tid) = sched::thread_of(trace.catalog(), zone.id.track) {
        arrows.extend(wakeups(trace, span, MOST_WAKEUPS, |by, woken| by == tid || woken == tid).unwrap_or_default());
    }
    arrows
}
