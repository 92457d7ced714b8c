//! What the page polls: the state of the trace, and the rows that it has.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::Json;
use kymo_analysis::Overview;
use kymo_model::{Anomaly, Catalog, Ending, FrameSet, PlotUnit, Track};
use kymo_store::TraceState;
use serde::Serialize;
use ts_rs::TS;

use super::time::{ExactTime, TimeSpan};
use crate::session::{Session, revision};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    /// Changes whenever any answer may have.
    revision: String,
    /// Changes whenever the list of tracks does, which is too long to send at each poll.
    tracks_revision: String,
    name: String,
    path: String,
    file_bytes: u64,
    state: State,
    /// Why the recording stopped, in words.
    ending: Option<String>,
    ended_badly: bool,
    /// Null while the trace is empty.
    span: Option<TimeSpan>,
    zones: u64,
    properties: Vec<(String, String)>,
    anomalies: Vec<AnomalyInfo>,
    plots: Vec<PlotInfo>,
    /// The main set comes first.
    frame_sets: Vec<FrameSetInfo>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
enum State {
    Live,
    Complete,
    Cut,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct AnomalyInfo {
    kind: String,
    detail: String,
    count: u64,
    first_time: Option<ExactTime>,
    first_track: Option<String>,
}

#[derive(Serialize, TS)]
struct PlotInfo {
    id: u32,
    name: String,
    unit: Unit,
    stepped: bool,
    hollow: bool,
    colour: Option<u32>,
    min: f64,
    max: f64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
enum Unit {
    Number,
    Bytes,
    Percent,
    Watts,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct FrameSetInfo {
    id: u32,
    name: String,
    frames: u64,
    longest_ns: u64,
}

#[derive(Hash, Serialize, TS)]
pub(super) struct TrackInfo {
    id: u32,
    name: String,
    /// What tells it from a track of the same name.
    detail: String,
    /// How many rows of zones it has.
    depth: u32,
}

pub(super) fn status(session: &Session) -> Json<Status> {
    session.refresh();
    let trace = session.trace();
    let (catalog, overview) = (trace.catalog(), session.overview(&trace));
    let mut tracks_hash = DefaultHasher::new();
    track_infos(catalog, &overview).hash(&mut tracks_hash);
    let ended_well = matches!(catalog.ending, None | Some(Ending::Stopped | Ending::Exited(None | Some(0))));
    Json(Status {
        revision: revision(&trace),
        tracks_revision: tracks_hash.finish().to_string(),
        name: trace.path().file_name().unwrap_or_default().display().to_string(),
        path: trace.path().display().to_string(),
        file_bytes: trace.file_bytes(),
        state: match trace.state() {
            TraceState::Live => State::Live,
            TraceState::Complete => State::Complete,
            TraceState::Cut => State::Cut,
        },
        ending: catalog.ending.as_ref().map(Ending::to_string),
        ended_badly: !ended_well || trace.state() == TraceState::Cut,
        span: (!trace.span().is_empty()).then(|| trace.span().into()),
        zones: overview.tracks.iter().map(|track| track.zones).sum(),
        properties: catalog.properties.clone().into_iter().collect(),
        anomalies: trace.anomalies().into_iter().map(|anomaly| anomaly_info(catalog, anomaly)).collect(),
        plots: plot_infos(catalog, &overview),
        frame_sets: frame_set_infos(catalog, &overview),
    })
}

pub(super) fn tracks(session: &Session) -> Json<Vec<TrackInfo>> {
    let trace = session.trace();
    Json(track_infos(trace.catalog(), &session.overview(&trace)))
}

/// By process, with each extra lane under the track that it belongs to.
fn track_infos(catalog: &Catalog, overview: &Overview) -> Vec<TrackInfo> {
    let mut tracks: Vec<_> = overview.tracks.iter().map(|summary| (summary, &catalog.tracks[summary.id])).collect();
    tracks.sort_by_key(|(summary, track)| (track.pid, track.lane_of.unwrap_or(summary.id), summary.id));
    let infos = tracks.into_iter().map(|(summary, track)| TrackInfo {
        id: summary.id.0,
        name: track.name.clone(),
        detail: with_process(catalog, track.pid, &describe(track)),
        depth: summary.depth,
    });
    infos.collect()
}

fn describe(track: &Track) -> String {
    match (track.lane_of, track.tid) {
        (Some(_), _) => "overlapping zones".to_owned(),
        (None, Some(tid)) => format!("{} {tid}", track.kind.as_str()),
        (None, None) => track.kind.as_str().to_owned(),
    }
}

/// Adds the process's name to `text`, in a trace of several.
pub(super) fn with_process(catalog: &Catalog, pid: u64, text: &str) -> String {
    match catalog.processes.get(&pid) {
        Some(process) if catalog.processes.len() > 1 => format!("{text} · {process}"),
        _ => text.to_owned(),
    }
}

fn plot_infos(catalog: &Catalog, overview: &Overview) -> Vec<PlotInfo> {
    let infos = overview.plots.iter().filter(|summary| summary.points > 0).map(|summary| {
        let plot = &catalog.plots[summary.id];
        PlotInfo {
            id: summary.id.0,
            name: with_process(catalog, plot.pid, &plot.name),
            unit: match plot.style.unit {
                PlotUnit::Number => Unit::Number,
                PlotUnit::Bytes => Unit::Bytes,
                PlotUnit::Percent => Unit::Percent,
                PlotUnit::Watts => Unit::Watts,
            },
            stepped: plot.style.stepped,
            hollow: plot.style.hollow,
            colour: plot.style.colour.map(|colour| colour.0),
            min: summary.min,
            max: summary.max,
        }
    });
    infos.collect()
}

fn frame_set_infos(catalog: &Catalog, overview: &Overview) -> Vec<FrameSetInfo> {
    let mut sets: Vec<_> = overview.frame_sets.iter().filter(|summary| summary.frames > 0).collect();
    sets.sort_by_key(|summary| catalog.frame_sets[summary.id].name != FrameSet::DEFAULT);
    let infos = sets.into_iter().map(|summary| {
        let set = &catalog.frame_sets[summary.id];
        let name = with_process(catalog, set.pid, &set.name);
        FrameSetInfo { id: summary.id.0, name, frames: summary.frames, longest_ns: summary.longest }
    });
    infos.collect()
}

fn anomaly_info(catalog: &Catalog, anomaly: Anomaly) -> AnomalyInfo {
    AnomalyInfo {
        detail: anomaly.detail(),
        kind: anomaly.kind,
        count: anomaly.count,
        first_time: anomaly.first_time.map(ExactTime),
        first_track: anomaly.first_track.map(|track| catalog.tracks[track].name.clone()),
    }
}
