//! What is said of a typed event, a collection, or a state of a thread.

use kymo_analysis::{Identities, fields_as_text};
use kymo_model::event::{Collection, Event};
use kymo_model::system::Turn;
use kymo_model::{Catalog, Span};
use kymo_store::{Trace, WithFields};
use serde::Serialize;
use ts_rs::TS;

use super::inspect::{SiteInfo, brief, brief_fields, site_info, thread_title};
use super::time::TimeSpan;

#[derive(Serialize, TS)]
pub(super) struct EventInfo {
    span: TimeSpan,
    site: SiteInfo,
    category: Option<String>,
    scope: &'static str,
    fields: Vec<(String, String)>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct CollectionInfo {
    span: TimeSpan,
    reason: String,
    pause_ns: u64,
    condemned_bytes: u64,
    survived_bytes: u64,
    fields: Vec<(String, String)>,
}

/// One part of a thread's turn: blocked, then runnable, then running.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct StateInfo {
    span: TimeSpan,
    /// 0 is running, 1 runnable and 2 blocked.
    row: u32,
    thread: String,
    /// The state that it left its last core in.
    left_as: &'static str,
    wait_reason: Option<String>,
    woken_by: Option<String>,
    preempted_by: Option<String>,
    runnable_ns: u64,
    cpu: Option<u32>,
    migrated: bool,
}

pub(super) fn event_info(trace: &Trace, event: &WithFields<Event>) -> EventInfo {
    let (catalog, Event { track, time, site, category, scope }) = (trace.catalog(), event.row);
    EventInfo {
        span: Span::at(time).into(),
        site: site_info(catalog, site),
        category: category.map(|name| brief(&catalog.names[name])),
        scope: scope.as_str(),
        fields: brief_fields(&fields_as_text(trace, track, time, event.notes())),
    }
}

pub(super) fn collection_info(trace: &Trace, collection: &WithFields<Collection>) -> CollectionInfo {
    let Collection { track, span, reason, pause_ns, condemned_bytes, survived_bytes } = collection.row;
    let fields = brief_fields(&fields_as_text(trace, track, span.start, collection.notes()));
    let reason = brief(&trace.catalog().names[reason]);
    CollectionInfo { span: span.into(), reason, pause_ns, condemned_bytes, survived_bytes, fields }
}

pub(super) fn state_info(catalog: &Catalog, (turn, span): (Turn, Span), row: u32) -> StateInfo {
    let identities = Identities::new(catalog);
    let cause = turn.cause.map(|tid| thread_title(&identities, tid));
    let (woken_by, preempted_by) = if turn.was_preempted() { (None, cause) } else { (cause, None) };
    StateInfo {
        span: span.into(),
        row,
        thread: thread_title(&identities, turn.tid),
        left_as: turn.state.as_str(),
        wait_reason: turn.wait_reason.map(|reason| brief(&catalog.names[reason])),
        woken_by,
        preempted_by,
        runnable_ns: turn.runnable().duration(),
        cpu: turn.cpu,
        migrated: turn.migrated,
    }
}
