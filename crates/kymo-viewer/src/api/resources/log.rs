//! Pages of messages and of typed events.

use kymo_analysis::fields_as_text;
use kymo_analysis::resources::log::{self, EventFilter, EventKinds, Filter, Log, MessageFilter};
use kymo_model::{Severity, Span, TrackId};
use kymo_store::{Selection, Trace};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::span_or_all;
use crate::api::abridged;
use crate::api::inspect::{brief, brief_fields, track_name};
use crate::api::time::{ExactTime, TimeSpan};
use crate::api::work::{Stop, Work};
use crate::session::{LastAnswer, Session, revision};

const MOST_ROWS: usize = 50_000;
const MESSAGE_CHARS: usize = 10_000;
const MOST_KINDS: usize = 10_000;

pub(super) type KeptLog<F> = LastAnswer<(String, Span, Option<u32>, F), Log<F>>;

/// What a list of either kind is asked with.
#[derive(Deserialize, TS)]
struct LogQuery {
    /// Null for the whole trace.
    span: Option<TimeSpan>,
    track: Option<u32>,
    text: String,
    offset: u64,
    /// At most 50,000 rows come at once.
    limit: usize,
}

#[derive(Deserialize, TS)]
pub(super) struct MessagesQuery {
    list: LogQuery,
    /// The least that is listed, from 0 for `trace` to 5 for `fatal`.
    severity: usize,
}

#[derive(Deserialize, TS)]
pub(super) struct EventsQuery {
    list: LogQuery,
    name: Option<String>,
    category: Option<String>,
}

#[derive(Serialize, TS)]
pub(super) struct LogPage<Row> {
    rows: Vec<Row>,
    /// How many come before them.
    offset: u64,
    /// How many there are, on all pages.
    total: u64,
    /// The ids and names of the tracks that have any, whatever the filters.
    tracks: Vec<(u32, String)>,
}

#[derive(Serialize, TS)]
pub(super) struct MessageRow {
    time: ExactTime,
    track: u32,
    thread: String,
    severity: &'static str,
    colour: Option<u32>,
    text: String,
}

#[derive(Serialize, TS)]
pub(super) struct EventRow {
    time: ExactTime,
    track: u32,
    thread: String,
    name: String,
    category: Option<String>,
    fields: Vec<(String, String)>,
}

#[derive(Serialize, TS)]
pub(super) struct EventKind {
    name: String,
    category: Option<String>,
    count: u64,
}

fn page<F: Filter + Clone + PartialEq, Row: Serialize>(
    (trace, kept, work): (&Trace, &KeptLog<F>, &Work),
    (query, filter): (LogQuery, F),
    tracks: impl Iterator<Item = TrackId>,
    present: impl Fn(&F::Row) -> Row,
) -> Result<LogPage<Row>, Stop> {
    let (span, offset) = (span_or_all(query.span), query.offset);
    let tracks: Vec<_> = tracks.map(|track| (track.0, track_name(trace.catalog(), track))).collect();
    let reply = |log: &Log<F>| {
        let rows = log.rows(trace, offset, query.limit.min(MOST_ROWS)).iter().map(&present).collect();
        LogPage { rows, offset, total: log.total(), tracks: tracks.clone() }
    };
    let selection = query.track.map_or(Selection::during(span), |track| Selection::of(track, span));
    let log = kept.try_get((revision(trace), span, query.track, filter.clone()), || {
        Log::count(trace, selection, filter, |share, log: &Log<F>| work.report(share, || Some(reply(log))))
    })?;
    Ok(reply(&log))
}

pub(super) fn messages(session: &Session, query: MessagesQuery, work: &Work) -> Result<LogPage<MessageRow>, Stop> {
    let trace = &*session.trace();
    let severity = *Severity::ALL.get(query.severity).ok_or("There is no such severity.")?;
    let (filter, overview) =
        (MessageFilter { text: query.list.text.to_lowercase(), severity }, session.overview(trace));
    let tracks = overview.tracks.iter().filter(|track| track.messages > 0).map(|track| track.id);
    page((trace, &session.resources.messages, work), (query.list, filter), tracks, |message| MessageRow {
        time: ExactTime(message.time),
        track: message.track.0,
        thread: track_name(trace.catalog(), message.track),
        severity: message.severity.as_str(),
        colour: message.colour.map(|colour| colour.0),
        text: abridged(&String::from_utf8_lossy(&message.text), MESSAGE_CHARS),
    })
}

pub(super) fn events(session: &Session, query: EventsQuery, work: &Work) -> Result<LogPage<EventRow>, Stop> {
    let trace = &*session.trace();
    let (catalog, overview) = (trace.catalog(), session.overview(trace));
    let filter = EventFilter { text: query.list.text.to_lowercase(), name: query.name, category: query.category };
    let tracks = overview.tracks.iter().filter(|track| track.events > 0).map(|track| track.id);
    page((trace, &session.resources.events, work), (query.list, filter), tracks, |event| EventRow {
        time: ExactTime(event.row.time),
        track: event.row.track.0,
        thread: track_name(catalog, event.row.track),
        name: brief(&catalog.sites[event.row.site].name),
        category: event.row.category.map(|category| brief(&catalog.names[category])),
        fields: brief_fields(&fields_as_text(trace, event.row.track, event.row.time, event.notes())),
    })
}

/// The most frequent kinds. Their names are whole, since the page filters by them.
pub(super) fn event_kinds(session: &Session, span: Option<TimeSpan>, work: &Work) -> Result<Vec<EventKind>, Stop> {
    let reply = |kinds: &EventKinds<'_>| {
        let mut kinds: Vec<_> = kinds.iter().collect();
        kinds.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let kind = |(&(name, category), &count): (&(&str, Option<&str>), &u64)| EventKind {
            name: name.to_owned(),
            category: category.map(str::to_owned),
            count,
        };
        kinds.into_iter().take(MOST_KINDS).map(kind).collect::<Vec<_>>()
    };
    let (trace, selection) = (session.trace(), Selection::during(span_or_all(span)));
    let progress = |share, kinds: &EventKinds<'_>| work.report(share, || Some(reply(kinds)));
    Ok(reply(&log::event_kinds(&trace, selection, progress)?))
}
