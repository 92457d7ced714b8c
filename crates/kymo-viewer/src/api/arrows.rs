//! The arrows to draw: those of one item, or all in view where they are few.

use kymo_analysis::timeline::arrows::{self, Anchor, Arrow, Cause};
use kymo_analysis::{row_at, turn_at, zone_at};
use kymo_model::{Span, Time, TrackId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::inspect::{ItemKind, ItemRequest};
use super::picture::LaneKind;
use super::time::{ExactTime, TimeSpan};
use super::work::{Stop, Work};
use crate::session::Session;

/// Threads wake one another so often that more would hide the zones.
const MOST_WAKEUPS: usize = 24;

#[derive(Deserialize, TS)]
pub(super) struct ArrowsRequest {
    span: TimeSpan,
    /// The tracks, and the threads with states, that are on screen.
    tracks: Vec<u32>,
    threads: Vec<u32>,
}

#[derive(Serialize, TS)]
pub(super) struct ArrowInfo {
    kind: ArrowKind,
    from: ArrowEnd,
    to: ArrowEnd,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
enum ArrowKind {
    Flow,
    Wakeup,
    Submission,
    Lock,
}

/// A time on one lane.
#[derive(Serialize, TS)]
struct ArrowEnd {
    kind: LaneKind,
    key: u32,
    row: u32,
    time: ExactTime,
    /// The id of the zone there.
    zone: Option<String>,
}

fn end((anchor, time): (Anchor, Time)) -> ArrowEnd {
    let (kind, key, row, zone) = match anchor {
        Anchor::Zone(id, depth) => (LaneKind::Zones, id.track.0, depth, Some(id.to_string())),
        Anchor::Track(track) => (LaneKind::Messages, track.0, 0, None),
        Anchor::Thread(tid) => (LaneKind::States, tid as u32, 0, None),
        Anchor::Cpu(cpu) => (LaneKind::Stays, cpu, 0, None),
        Anchor::Locks(track) => (LaneKind::Locks, track.0, 0, None),
    };
    ArrowEnd { kind, key, row, time: ExactTime(time), zone }
}

fn info(Arrow { cause, from, to }: Arrow) -> ArrowInfo {
    let kind = match cause {
        Cause::Flow => ArrowKind::Flow,
        Cause::Wakeup => ArrowKind::Wakeup,
        Cause::Submission => ArrowKind::Submission,
        Cause::Lock => ArrowKind::Lock,
    };
    ArrowInfo { kind, from: end(from), to: end(to) }
}

pub(super) fn in_view(session: &Session, request: ArrowsRequest, work: &Work) -> Result<Vec<ArrowInfo>, Stop> {
    let (trace, span) = (session.trace(), Span::from(request.span));
    let tracks: Vec<TrackId> = request.tracks.into_iter().map(TrackId).collect();
    let flows = arrows::flows(&trace, span, &tracks);
    work.check()?;
    let is_shown = |tid: u64| request.threads.contains(&(tid as u32));
    let are_shown = |by, woken| is_shown(by) && is_shown(woken);
    let wakeups = (request.threads.len() > 1).then(|| arrows::wakeups(&trace, span, MOST_WAKEUPS, are_shown));
    Ok(flows.into_iter().chain(wakeups.flatten()).flatten().map(info).collect())
}

pub(super) fn of_item(session: &Session, request: ItemRequest, _: &Work) -> Result<Vec<ArrowInfo>, Stop> {
    let (trace, spot) = (&session.trace(), request.spot());
    let found = match request.kind {
        ItemKind::Zones => zone_at(trace, spot).map(|zone| arrows::of_zone(trace, &zone)).unwrap_or_default(),
        ItemKind::States => Vec::from_iter(turn_at(trace, spot).and_then(|(turn, _)| arrows::of_turn(&turn))),
        ItemKind::Stays => Vec::from_iter(row_at(trace, spot).and_then(|stay| arrows::of_stay(trace, &stay))),
        ItemKind::Locks => Vec::from_iter(row_at(trace, spot).and_then(|hold| arrows::of_lock(&hold))),
        ItemKind::Samples | ItemKind::HardwareSamples | ItemKind::Events | ItemKind::Collections => Vec::new(),
    };
    Ok(found.into_iter().map(info).collect())
}
