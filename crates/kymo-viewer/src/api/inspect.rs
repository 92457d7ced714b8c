//! What is under the pointer.

use axum::Json;
use kymo_model::{Span, TrackId, ZoneStatus};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::abridged;
use super::time::{ExactTime, TimeSpan};
use crate::session::Session;

const TOOLTIP_CHARS: usize = 1000;
const MOST_MESSAGES: usize = 1000;

/// Asks for the longest zone at one depth that overlaps a span.
#[derive(Deserialize, TS)]
pub(super) struct ZoneRequest {
    track: u32,
    depth: u32,
    span: TimeSpan,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct ZoneInfo {
    name: String,
    label: Option<String>,
    function: String,
    file: String,
    line: u32,
    span: TimeSpan,
    self_ns: u64,
    state: ZoneState,
    text: Option<String>,
    fields: Vec<(String, String)>,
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
}

fn brief(text: &str) -> String {
    abridged(text, TOOLTIP_CHARS)
}

pub(super) fn zone(session: &Session, request: ZoneRequest) -> Json<Option<ZoneInfo>> {
    let trace = session.trace();
    let found = kymo_analysis::zone_at(&trace, TrackId(request.track), request.depth, request.span.into());
    Json(found.map(|zone| {
        let site = &trace.catalog().sites[zone.site];
        ZoneInfo {
            name: brief(&site.name),
            label: zone.label.as_deref().map(brief),
            function: brief(&site.function),
            file: site.file.clone(),
            line: site.line,
            span: Span::new(zone.start, zone.end).into(),
            self_ns: zone.self_ns,
            state: zone.status.into(),
            text: zone.text.as_deref().map(brief),
            fields: zone.fields.iter().map(|(key, value)| (brief(key), brief(value))).collect(),
        }
    }))
}

pub(super) fn messages(session: &Session, request: MessagesRequest) -> Json<Vec<MessageInfo>> {
    let limit = request.limit.min(MOST_MESSAGES);
    let messages = kymo_analysis::messages_in(&session.trace(), TrackId(request.track), request.span.into(), limit);
    let infos = messages.iter().map(|message| MessageInfo {
        time: ExactTime(message.time),
        severity: message.severity.as_str(),
        text: brief(&String::from_utf8_lossy(&message.text)),
    });
    Json(infos.collect())
}
