//! The tracks, in the order of the timeline, each with what it has to show.

use std::collections::BTreeMap;

use axum::Json;
use kymo_analysis::Overview;
use kymo_analysis::timeline::{self, Detail, Viewport};
use kymo_model::event::Collection;
use kymo_model::{Span, Track, TrackId, TrackKind};
use kymo_store::{Trace, WithFields};
use serde::Serialize;
use ts_rs::TS;

use super::inspect::brief;
use super::machine::cpu_of;
use super::stack::{StackLine, stack_lines};
use super::time::ExactTime;
use crate::session::Session;

#[derive(Hash, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct TrackInfo {
    id: u32,
    name: String,
    /// What tells it from a track of the same name.
    detail: String,
    /// Itself and its extra lanes, if they have zones.
    zone_lanes: Vec<ZoneLane>,
    is_async: bool,
    pid: u64,
    /// Its process's name, if it has one.
    process: Option<String>,
    /// The key of its thread's states, if scheduling tells them.
    states: Option<u32>,
    has_events: bool,
    has_collections: bool,
    has_locks: bool,
    has_samples: bool,
    crashes: Vec<CrashInfo>,
}

#[derive(Hash, Serialize, TS)]
struct ZoneLane {
    track: u32,
    /// How many rows of zones it has.
    depth: u32,
}

#[derive(Hash, Serialize, TS)]
struct CrashInfo {
    time: ExactTime,
    reason: String,
    stack: Vec<StackLine>,
}

pub(super) fn tracks(session: &Session) -> Json<Vec<TrackInfo>> {
    let trace = session.trace();
    Json(track_infos(&trace, &session.overview(&trace)))
}

/// By process, kind and thread id, which mostly puts the main thread first; but those with zones come before those that
/// were only sampled. An extra lane is part of its track.
pub(super) fn track_infos(trace: &Trace, overview: &Overview) -> Vec<TrackInfo> {
    let (catalog, collectors) = (trace.catalog(), collectors(trace, overview));
    let place_of = |id: TrackId| {
        let owner = catalog.tracks[id].lane_of.unwrap_or(id);
        let Track { pid, kind, tid, .. } = catalog.tracks[owner];
        let has_no_zones = overview.tracks.get(owner.0 as usize).is_none_or(|summary| summary.zones == 0);
        (pid, has_no_zones, rank(kind), tid, owner)
    };
    let mut infos = BTreeMap::new();
    for summary in overview.tracks.iter().filter(|it| it.zones > 0 || cpu_of(&catalog.tracks[it.id]).is_none()) {
        let info = infos.entry(place_of(summary.id)).or_insert_with_key(|&(pid, .., id)| TrackInfo {
            id: id.0,
            name: catalog.tracks[id].name.clone(),
            detail: describe(&catalog.tracks[id]),
            zone_lanes: Vec::new(),
            is_async: catalog.tracks[id].kind == TrackKind::Async,
            pid,
            process: catalog.processes.get(&pid).map(|name| brief(name)),
            states: None,
            has_events: false,
            has_collections: false,
            has_locks: false,
            has_samples: false,
            crashes: Vec::new(),
        });
        info.zone_lanes.extend((summary.depth > 0).then_some(ZoneLane { track: summary.id.0, depth: summary.depth }));
        info.states =
            info.states.or(catalog.tracks[summary.id].tid.filter(|_| summary.has_states).map(|tid| tid as u32));
        info.has_events |= summary.events > 0;
        info.has_collections |= collectors.contains(&summary.id.0);
        info.has_locks |= summary.lock_holds > 0 || summary.lock_waits > 0;
        info.has_samples |= summary.samples > 0;
    }
    for crash in &catalog.crashes {
        infos.entry(place_of(crash.track)).and_modify(|info| {
            let stack = stack_lines(catalog, crash.stack);
            info.crashes.push(CrashInfo { time: ExactTime(crash.time), reason: brief(&crash.reason), stack });
        });
    }
    infos.into_values().collect()
}

/// The tracks that reported collections.
fn collectors(trace: &Trace, overview: &Overview) -> Vec<u32> {
    let everything = Viewport { span: Span::ALL, columns: 1, detail: Detail::Quick };
    let ids: Vec<_> = overview.tracks.iter().map(|track| track.id).take_while(|_| overview.collections > 0).collect();
    timeline::rows::<WithFields<Collection>>(trace, &everything, &ids).lanes.iter().map(|lane| lane.key).collect()
}

/// The few tracks that concern a whole process come first, where many threads cannot push them out of sight.
fn rank(kind: TrackKind) -> u8 {
    match kind {
        TrackKind::Async => 0,
        TrackKind::Gpu => 1,
        TrackKind::Thread => 2,
        TrackKind::Fiber => 3,
        TrackKind::Core => 4,
    }
}

fn describe(track: &Track) -> String {
    match (track.kind, track.tid) {
        (TrackKind::Gpu, _) => "GPU queue".to_owned(),
        (kind, Some(tid)) => format!("{} {tid}", kind.as_str()),
        (kind, None) => kind.as_str().to_owned(),
    }
}
