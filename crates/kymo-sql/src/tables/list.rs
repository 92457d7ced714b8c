//! Every table, and the columns of all but `zones`. The lists are laid out by hand, a column to a line or two.

use std::sync::Arc;

use kymo_model::{Anomaly, Frame, FrameSetId, Gap, GapKind, Message, PlotId, PlotPoint, TrackId, Value};
use kymo_store::{Row, Trace};

use super::{Batch, Column, Owner, Role, Table, attachments, events, sites, system, zones};
use crate::fields;

pub fn all() -> Vec<Table> {
    let mut tables = vec![traces(), tracks(), zones::table(), sites::table(), frames(), plots(), messages(), gaps()];
    tables.extend([events::all(), system::all(), attachments::all()].into_iter().flatten());
    // Last, as reading the others is what finds a file's damage.
    tables.push(anomalies());
    tables
}

pub fn copy(text: impl AsRef<[u8]>, out: &mut Vec<u8>) -> Option<()> {
    out.extend_from_slice(text.as_ref());
    Some(())
}

/// For a table whose key is a track.
pub fn by_track<B: Batch>(column: Column<Vec<u32>>) -> Column<B> {
    Column::by(Owner::Key, |catalog| catalog.tracks.len(), column)
}

pub fn track_id<B: Batch>(description: &'static str) -> Column<B> {
    by_track(Column::int("track_id", description, |&id: &u32, _| id))
}

pub fn track_name<B: Batch>() -> Column<B> {
    by_track(Column::name("track", "That track's name.", |&id, catalog| Some(&catalog.tracks[TrackId(id)].name)))
}

pub fn start<R: Row>(name: &'static str, description: &'static str) -> Column<Vec<R>> {
    Column::int(name, description, |row: &R, _| row.span().start).role(Role::Time)
}

pub fn length<R: Row>() -> Column<Vec<R>> {
    Column::int("dur_ns", "Its length.", |row: &R, _| row.span().duration()).role(Role::Length)
}

#[rustfmt::skip]
fn traces() -> Table {
    type C = Column<Vec<Arc<Trace>>>;
    Table::listed("traces", "One row a file.", |trace| vec![Arc::clone(trace)], vec![
        C::int("start_ns", "The time of its first event.",
            |trace, _| (!trace.span().is_empty()).then(|| trace.span().start)),
        C::int("dur_ns", "From its first event to its last.", |trace, _| trace.span().duration()),
        C::int("origin_unix_ns", "Its time 0, from the Unix epoch, if that is known.",
            |_, catalog| catalog.origin_unix_ns),
        C::text("ending", "Why its recording stopped.",
            |_, catalog, out| copy(catalog.ending.as_ref()?.to_string(), out)),
        C::text("fields", "What its source says of it, as a JSON object that `field` reads.", |_, catalog, out| {
            let properties = catalog.properties.iter();
            fields::write(out, properties.map(|(key, value)| (key.as_str(), Value::Text(value.as_bytes()))))
        }),
    ])
}

#[rustfmt::skip]
fn tracks() -> Table {
    type C = Column<Vec<TrackId>>;
    let list = |trace: &Arc<Trace>| trace.catalog().tracks.iter().map(|(id, _)| id).collect();
    Table::listed("tracks", "One row a thread, or other line on which zones nest.", list, vec![
        C::int("id", "Unique within one trace.", |id, _| id.0),
        C::name("name", "What it is shown as.", |&id, catalog| Some(&catalog.tracks[id].name)),
        C::name("kind", "`thread`, `fiber`, `async`, `gpu` or `core`.",
            |&id, catalog| Some(catalog.tracks[id].kind.as_str())),
        C::int("pid", "The OS's id of its process.", |&id, catalog| catalog.tracks[id].pid),
        C::int("tid", "The OS's id of its thread, if it is one.", |&id, catalog| catalog.tracks[id].tid),
        C::int("lane_of", "For an extra lane, the track whose zones it takes when they overlap without nesting.",
            |&id, catalog| catalog.tracks[id].lane_of.map(u32::from)),
        C::name("process", "Its process's name.", |&id, catalog| Some(catalog.processes.get(&catalog.tracks[id].pid)?)),
    ])
}

#[rustfmt::skip]
fn frames() -> Table {
    let by_set = |column| Column::by(Owner::Key, |catalog| catalog.frame_sets.len(), column);
    Table::stored::<Vec<Frame>>("frames", "One row a frame.", vec![
        by_set(Column::name("name", "Its set's name; `frame` for the unnamed set.",
            |&id, catalog| Some(&catalog.frame_sets[FrameSetId(id)].name))),
        Column::int("number", "Its place in its set, from 0.", |frame: &Frame, _| frame.number),
        start("start_ns", "When it began."),
        length(),
        by_set(Column::int("pid", "The OS's id of its process.",
            |&id, catalog| catalog.frame_sets[FrameSetId(id)].pid)),
    ])
}

#[rustfmt::skip]
fn plots() -> Table {
    let by_plot = |column| Column::by(Owner::Key, |catalog| catalog.plots.len(), column);
    Table::stored::<Vec<PlotPoint>>("plots", "One row a value of a plot.", vec![
        by_plot(Column::name("name", "The plot's name.", |&id, catalog| Some(&catalog.plots[PlotId(id)].name))),
        start("ts_ns", "When it was reported."),
        Column::float("value", "The value, which is always finite.", |point: &PlotPoint| point.value),
        by_plot(Column::int("pid", "The OS's id of its process.", |&id, catalog| catalog.plots[PlotId(id)].pid)),
    ])
}

#[rustfmt::skip]
fn messages() -> Table {
    type C = Column<Vec<Message>>;
    Table::stored("messages", "One row a line of the program's log.", vec![
        start("ts_ns", "When it was sent."),
        track_id("The track that sent it."),
        track_name(),
        C::name("severity", "`trace`, `debug`, `info`, `warning`, `error` or `fatal`.",
            |message, _| Some(message.severity.as_str())),
        C::text("text", "What it says.", |message, _, out| copy(&message.text, out)),
        C::int("stack_id", "The call stack that sent it, in `stacks`.", |message, _| message.stack.map(u32::from)),
    ])
}

#[rustfmt::skip]
fn gaps() -> Table {
    Table::stored("gaps", "One row a stretch in which the profiler failed a track or held it up.", vec![
        track_id("The track that was affected."),
        track_name(),
        Column::name("kind", "`lost` (its events were) or `waited` (for the recorder).",
            |gap: &Gap, _| Some(match gap.kind { GapKind::Lost => "lost", GapKind::Waited => "waited" })),
        start("start_ns", "When it began."),
        length(),
    ])
}

#[rustfmt::skip]
fn anomalies() -> Table {
    type C = Column<Vec<Anomaly>>;
    let list = |trace: &Arc<Trace>| {
        if trace.is_quick_to_verify() {
            trace.verify();
        }
        trace.anomalies()
    };
    Table::listed("anomalies", "One row a kind of thing that was dropped, repaired or guessed.", list, vec![
        C::text("kind", "Its name, such as `unfinished_zone`.", |anomaly, _, out| copy(&anomaly.kind, out)),
        C::int("count", "How often it happened.", |anomaly, _| anomaly.count),
        C::int("first_ns", "When it first happened.", |anomaly, _| anomaly.first_time).role(Role::Time),
        C::text("detail", "What happened, and what to do about it.", |anomaly, _, out| copy(anomaly.detail(), out)),
    ])
}
