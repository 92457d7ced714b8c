//! What the page polls: the state of the trace, and the rows that it has.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::Json;
use kymo_analysis::{Identities, Overview, TrackOverview};
use kymo_model::{Anomaly, Catalog, Ending, FrameSet, PlotUnit, TrackKind};
use kymo_store::{Trace, TraceState};
use serde::Serialize;
use ts_rs::TS;

use super::machine::{CounterInfo, CpuInfo, Topology, counter_infos, cpu_infos, topology};
use super::time::{ExactTime, TimeSpan};
use super::tracks::track_infos;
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
    cpus: Vec<CpuInfo>,
    counters: Vec<CounterInfo>,
    topology: Topology,
    counts: Counts,
    /// The name of the trace that this one is compared with.
    baseline: Option<String>,
    /// Whether this build can run queries.
    has_sql: bool,
}

/// How much there is for each panel to show.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct Counts {
    gpu_zones: u64,
    messages: u64,
    events: u64,
    samples: u64,
    lock_holds: u64,
    lock_waits: u64,
    allocations: u64,
    flows: u64,
    collections: u64,
    parameters: usize,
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
    images: u64,
}

pub(super) fn status(session: &Session) -> Json<Status> {
    session.refresh();
    let trace = session.trace();
    let (catalog, overview) = (trace.catalog(), session.overview(&trace));
    let identities = Identities::new(catalog);
    let baseline = session.baseline().map(|baseline| baseline.trace());
    let mut tracks_hash = DefaultHasher::new();
    track_infos(&trace, &overview).hash(&mut tracks_hash);
    let ended_well = matches!(catalog.ending, None | Some(Ending::Stopped | Ending::Exited(None | Some(0))));
    Json(Status {
        revision: [Some(&trace), baseline.as_ref()]
            .into_iter()
            .flatten()
            .map(|it| revision(it) + &file_name(it))
            .collect(),
        tracks_revision: tracks_hash.finish().to_string(),
        name: file_name(&trace),
        path: trace.path().display().to_string(),
        file_bytes: session.file_bytes(&trace),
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
        plots: plot_infos(catalog, &identities, &overview),
        frame_sets: frame_set_infos(catalog, &identities, &overview),
        cpus: cpu_infos(catalog, &overview),
        counters: counter_infos(catalog, &overview),
        topology: topology(catalog),
        counts: counts(catalog, &overview),
        baseline: baseline.as_deref().map(file_name),
        has_sql: cfg!(feature = "sql"),
    })
}

fn file_name(trace: &Trace) -> String {
    trace.path().file_name().unwrap_or_default().display().to_string()
}

fn counts(catalog: &Catalog, overview: &Overview) -> Counts {
    let sum = |count: &dyn Fn(&TrackOverview) -> u64| overview.tracks.iter().map(count).fold(0, u64::saturating_add);
    Counts {
        gpu_zones: sum(&|track| if catalog.tracks[track.id].kind == TrackKind::Gpu { track.zones } else { 0 }),
        messages: sum(&|track| track.messages),
        events: sum(&|track| track.events),
        samples: sum(&|track| track.samples),
        lock_holds: sum(&|track| track.lock_holds),
        lock_waits: sum(&|track| track.lock_waits),
        allocations: overview.allocations,
        flows: overview.flows,
        collections: overview.collections,
        parameters: catalog.parameters.len(),
    }
}

/// Adds the process's name to `text`, in a trace of several.
pub(super) fn with_process(identities: &Identities<'_>, pid: u64, text: &str) -> String {
    identities.telling_process(pid).map_or_else(|| text.to_owned(), |process| format!("{text} · {process}"))
}

fn plot_infos(catalog: &Catalog, identities: &Identities<'_>, overview: &Overview) -> Vec<PlotInfo> {
    let infos = overview.plots.iter().filter(|summary| summary.points > 0).map(|summary| {
        let plot = &catalog.plots[summary.id];
        PlotInfo {
            id: summary.id.0,
            name: with_process(identities, plot.pid, &plot.name),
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

fn frame_set_infos(catalog: &Catalog, identities: &Identities<'_>, overview: &Overview) -> Vec<FrameSetInfo> {
    let mut sets: Vec<_> = overview.frame_sets.iter().filter(|summary| summary.frames > 0).collect();
    sets.sort_by_key(|summary| catalog.frame_sets[summary.id].name != FrameSet::DEFAULT);
    let infos = sets.into_iter().map(|summary| {
        let set = &catalog.frame_sets[summary.id];
        let name = with_process(identities, set.pid, &set.name);
        FrameSetInfo {
            id: summary.id.0,
            name,
            frames: summary.frames,
            longest_ns: summary.longest,
            images: summary.images,
        }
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
