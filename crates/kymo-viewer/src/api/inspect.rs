//! What is under the pointer.

use axum::Json;
use kymo_analysis::{Identities, Spot, ZoneDetails, family, row_at, turn_at, zone_at};
use kymo_model::system::{Access, CoreStay, HardwareSample, LockHold, Sample};
use kymo_model::{Catalog, FrameSetId, SiteId, Span, TrackId, ZoneStatus};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::abridged;
use super::events::{CollectionInfo, EventInfo, StateInfo, collection_info, event_info, state_info};
use super::stack::{StackLine, code_lines, stack_lines};
use super::time::{ExactTime, TimeSpan};
use crate::session::Session;

const TOOLTIP_CHARS: usize = 1000;
const MOST_MESSAGES: usize = 1000;

/// Asks for the item that a cell of a picture stands for.
#[derive(Deserialize, TS)]
pub(super) struct ItemRequest {
    pub(super) kind: ItemKind,
    key: u32,
    row: u32,
    span: TimeSpan,
}

impl ItemRequest {
    pub(super) fn spot(&self) -> Spot {
        Spot { key: self.key, row: self.row, span: self.span.into() }
    }
}

/// The kinds of lane whose items hold more than their cells show.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) enum ItemKind {
    Zones,
    Locks,
    Stays,
    Samples,
    HardwareSamples,
    Events,
    Collections,
    States,
}

#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum Item {
    Zone(ZoneInfo),
    Lock(LockInfo),
    Stay(StayInfo),
    Sample(SampleInfo),
    Event(EventInfo),
    Collection(CollectionInfo),
    State(StateInfo),
}

#[derive(Serialize, TS)]
pub(super) struct SiteInfo {
    id: u32,
    name: String,
    function: String,
    file: String,
    line: u32,
}

/// What some track or thread did to an item, and when.
#[derive(Serialize, TS)]
struct Cause {
    by: Option<String>,
    time: ExactTime,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct ZoneInfo {
    /// In decimal.
    id: String,
    span: TimeSpan,
    site: SiteInfo,
    label: Option<String>,
    self_ns: u64,
    text: Option<String>,
    fields: Vec<(String, String)>,
    stack: Vec<StackLine>,
    submitted: Option<Cause>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct LockInfo {
    /// The wait or the hold, whichever was asked for.
    span: TimeSpan,
    name: String,
    site: SiteInfo,
    shared: bool,
    track: String,
    wait: TimeSpan,
    /// Null if it was never obtained.
    hold: Option<TimeSpan>,
    released: bool,
    blocker: Option<String>,
    mark: Option<SiteInfo>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct StayInfo {
    span: TimeSpan,
    thread: Option<String>,
    tid: u64,
    process: Option<String>,
    pid: Option<u64>,
    end_state: &'static str,
    wait_reason: Option<String>,
    woken: Option<Cause>,
}

#[derive(Serialize, TS)]
pub(super) struct SampleInfo {
    span: TimeSpan,
    /// What took it.
    trigger: String,
    stack: Vec<StackLine>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) enum ZoneState {
    Complete,
    Unfinished,
    Partial,
}

impl From<ZoneStatus> for ZoneState {
    fn from(status: ZoneStatus) -> ZoneState {
        match status {
            ZoneStatus::Complete => ZoneState::Complete,
            ZoneStatus::Unfinished => ZoneState::Unfinished,
            ZoneStatus::Partial => ZoneState::Partial,
        }
    }
}

#[derive(Deserialize, TS)]
pub(super) struct MessagesRequest {
    track: u32,
    span: TimeSpan,
    limit: usize,
}

#[derive(Serialize, TS)]
pub(super) struct MessageInfo {
    time: ExactTime,
    severity: &'static str,
    text: String,
    stack: Vec<StackLine>,
}

/// Its reply is the width as a little-endian `u32` and then RGBA pixels, or nothing if the frame has no picture.
#[derive(Deserialize, TS)]
pub(super) struct ImageRequest {
    set: u32,
    frame: u64,
}

/// Asks where a zone is.
#[derive(Deserialize, TS)]
pub(super) struct PlaceRequest {
    /// Its id, in decimal.
    zone: String,
}

#[derive(Serialize, TS)]
pub(super) struct ZonePlace {
    track: u32,
    depth: u32,
    span: TimeSpan,
}

pub(super) fn brief(text: &str) -> String {
    abridged(text, TOOLTIP_CHARS)
}

pub(super) fn brief_fields(fields: &[(String, String)]) -> Vec<(String, String)> {
    fields.iter().map(|(key, value)| (brief(key), brief(value))).collect()
}

pub(super) fn site_info(catalog: &Catalog, id: SiteId) -> SiteInfo {
    let site = &catalog.sites[id];
    SiteInfo {
        id: id.0,
        name: brief(&site.name),
        function: brief(&site.function),
        file: site.file.clone(),
        line: site.line,
    }
}

pub(super) fn track_name(catalog: &Catalog, track: TrackId) -> String {
    brief(&catalog.tracks[track].name)
}

fn zone_item(catalog: &Catalog, zone: ZoneDetails) -> Item {
    let submission = |(track, time)| Cause { by: Some(track_name(catalog, track)), time: ExactTime(time) };
    Item::Zone(ZoneInfo {
        id: zone.id.to_string(),
        span: Span::new(zone.start, zone.end).into(),
        site: site_info(catalog, zone.site),
        label: zone.label.as_deref().map(brief),
        self_ns: zone.self_ns,
        text: zone.text.as_deref().map(brief),
        fields: brief_fields(&zone.fields),
        stack: stack_lines(catalog, zone.stack),
        submitted: zone.submitted.map(submission),
    })
}

fn lock_item(catalog: &Catalog, hold: LockHold, row: u32) -> Item {
    Item::Lock(LockInfo {
        span: hold.hold().filter(|_| row > 0).unwrap_or(hold.wait()).into(),
        name: brief(catalog.lock_name(hold.lock)),
        site: site_info(catalog, catalog.locks[hold.lock].site),
        shared: hold.access == Access::Shared,
        track: track_name(catalog, hold.track),
        wait: hold.wait().into(),
        hold: hold.hold().map(TimeSpan::from),
        released: hold.released,
        blocker: hold.blocker.map(|track| track_name(catalog, track)),
        mark: hold.mark.map(|site| site_info(catalog, site)),
    })
}

/// What an OS thread is shown as.
pub(super) fn thread_title(identities: &Identities<'_>, tid: u64) -> String {
    let identity = identities.of(tid);
    let thread = identity.thread.map_or_else(|| format!("thread {tid}"), brief);
    match identity.process.filter(|&process| process != thread) {
        Some(process) => format!("{thread} · {}", brief(process)),
        None => thread,
    }
}

fn stay_item(catalog: &Catalog, stay: CoreStay) -> Item {
    let identities = Identities::new(catalog);
    let identity = identities.of(stay.tid);
    Item::Stay(StayInfo {
        span: stay.span.into(),
        thread: identity.thread.map(brief),
        tid: stay.tid,
        process: identity.process.map(brief),
        pid: identity.pid,
        end_state: stay.end_state.as_str(),
        wait_reason: stay.wait_reason.map(|reason| brief(&catalog.names[reason])),
        woken: stay.wakeup.map(|wakeup| Cause {
            by: wakeup.waker.map(|tid| thread_title(&identities, tid)),
            time: ExactTime(wakeup.time),
        }),
    })
}

fn sample_item(catalog: &Catalog, sample: Sample) -> Item {
    Item::Sample(SampleInfo {
        span: Span::at(sample.time).into(),
        trigger: if sample.blocking { "as the thread blocked" } else { "by the timer" }.to_owned(),
        stack: stack_lines(catalog, Some(sample.stack)),
    })
}

fn hardware_sample_item(catalog: &Catalog, sample: HardwareSample) -> Item {
    Item::Sample(SampleInfo {
        span: Span::at(sample.time).into(),
        trigger: format!("by the counter of {}", brief(&catalog.names[sample.counter])),
        stack: code_lines(&catalog.code[sample.code]),
    })
}

pub(super) fn item(session: &Session, request: ItemRequest) -> Json<Option<Item>> {
    let (trace, spot) = (&session.trace(), request.spot());
    let catalog = trace.catalog();
    Json(match request.kind {
        ItemKind::Zones => zone_at(trace, spot).map(|zone| zone_item(catalog, zone)),
        ItemKind::Locks => row_at(trace, spot).map(|hold| lock_item(catalog, hold, spot.row)),
        ItemKind::Stays => row_at(trace, spot).map(|stay| stay_item(catalog, stay)),
        ItemKind::Samples => row_at(trace, spot).map(|sample| sample_item(catalog, sample)),
        ItemKind::HardwareSamples => row_at(trace, spot).map(|sample| hardware_sample_item(catalog, sample)),
        ItemKind::Events => row_at(trace, spot).map(|event| Item::Event(event_info(trace, &event))),
        ItemKind::Collections => row_at(trace, spot).map(|it| Item::Collection(collection_info(trace, &it))),
        ItemKind::States => turn_at(trace, spot).map(|part| Item::State(state_info(catalog, part, spot.row))),
    })
}

pub(super) fn messages(session: &Session, request: MessagesRequest) -> Json<Vec<MessageInfo>> {
    let (trace, limit) = (session.trace(), request.limit.min(MOST_MESSAGES));
    let messages = kymo_analysis::messages_in(&trace, TrackId(request.track), request.span.into(), limit);
    let infos = messages.iter().map(|message| MessageInfo {
        time: ExactTime(message.time),
        severity: message.severity.as_str(),
        text: brief(&String::from_utf8_lossy(&message.text)),
        stack: stack_lines(trace.catalog(), message.stack),
    });
    Json(infos.collect())
}

pub(super) fn image(session: &Session, ImageRequest { set, frame }: ImageRequest) -> Vec<u8> {
    let bitmap = kymo_analysis::frame_image(&session.trace(), FrameSetId(set), frame);
    bitmap.map(|bitmap| [&bitmap.size.0.to_le_bytes()[..], &bitmap.rgba].concat()).unwrap_or_default()
}

pub(super) fn place(session: &Session, request: PlaceRequest) -> Json<Option<ZonePlace>> {
    let found = request.zone.parse().ok().and_then(|id| family::find(&session.trace(), id));
    Json(found.map(|found| ZonePlace {
        track: found.id.track.0,
        depth: found.zone.depth.into(),
        span: found.zone.span().into(),
    }))
}
