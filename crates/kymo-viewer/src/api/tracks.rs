//! The tracks, in the order of the timeline, each with what it has to show.

use std::collections::BTreeMap;

use axum::Json;
use kymo_analysis::{Identities, Overview};
use kymo_model::{Catalog, Track, TrackId, TrackKind};
use serde::Serialize;
use ts_rs::TS;

use super::inspect::brief;
use super::stack::{StackLine, stack_lines};
use super::status::with_process;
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
    Json(track_infos(trace.catalog(), &Identities::new(trace.catalog()), &session.overview(&trace)))
}

/// By process, kind and thread id, which mostly puts the main thread first; but those with zones come before those that
/// were only sampled. An extra lane is part of its track.
pub(super) fn track_infos(catalog: &Catalog, identities: &Identities<'_>, overview: &Overview) -> Vec<TrackInfo> {
    let place_of = |id: TrackId| {
        let owner = catalog.tracks[id].lane_of.unwrap_or(id);
        let Track { pid, kind, tid, .. } = catalog.tracks[owner];
        let has_no_zones = overview.tracks.get(owner.0 as usize).is_none_or(|summary| summary.zones == 0);
        (pid, has_no_zones, rank(kind), tid, owner)
    };
    let mut infos = BTreeMap::new();
    for summary in &overview.tracks {
        let info = infos.entry(place_of(summary.id)).or_insert_with_key(|&(pid, .., id)| TrackInfo {
            id: id.0,
            name: catalog.tracks[id].name.clone(),
            detail: with_process(identities, pid, &describe(&catalog.tracks[id])),
            zone_lanes: Vec::new(),
            has_locks: false,
            has_samples: false,
            crashes: Vec::new(),
        });
        info.zone_lanes.extend((summary.depth > 0).then_some(ZoneLane { track: summary.id.0, depth: summary.depth }));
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
