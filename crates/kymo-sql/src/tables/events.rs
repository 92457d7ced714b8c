//! The tables of typed events, flows and garbage collections.

use kymo_model::event::{Collection, Event, Flow, Pause};
use kymo_store::WithFields;

use super::list::{length, start, track_id, track_name};
use super::{Column, Role, Table};
use crate::fields;

pub fn all() -> Vec<Table> {
    vec![events(), flows(), collections(), pauses()]
}

#[rustfmt::skip]
fn events() -> Table {
    type C = Column<Vec<WithFields<Event>>>;
    Table::stored("events", "One row an instant, or an event with typed fields.", vec![
        C::name("name", "Its name.", |event, catalog| Some(&catalog.sites[event.row.site].name)),
        C::name("category", "The category that switches it on and off.",
            |event, catalog| Some(&catalog.names[event.row.category?])),
        start("ts_ns", "When it happened."),
        track_id("The track that sent it."),
        track_name(),
        C::name("scope", "What it concerns: `thread`, `process` or `trace`.", |event, _| Some(event.row.scope.as_str())),
        C::text("fields", "Its typed fields, if any, as a JSON object that `field` reads.",
            |event, catalog, out| fields::write_notes(out, catalog, (event.row.track, event.row.time), event.notes())),
    ])
}

#[rustfmt::skip]
fn flows() -> Table {
    type C = Column<Vec<Flow>>;
    Table::stored("flows", "One row an arrow from the zone that caused some work to the zone that did it.", vec![
        C::int("from_zone_id", "The cause.", |flow, _| flow.from.0.number()),
        C::int("to_zone_id", "The effect.", |flow, _| flow.to.0.number()),
        C::int("from_ns", "When it leaves the cause.", |flow, _| flow.from.1).role(Role::Time),
        C::int("to_ns", "When it reaches the effect.", |flow, _| flow.to.1).role(Role::Time),
    ])
}

#[rustfmt::skip]
fn collections() -> Table {
    type C = Column<Vec<WithFields<Collection>>>;
    Table::stored("collections", "One row a garbage collection.", vec![
        start("start_ns", "When it began."),
        length(),
        C::name("reason", "Why it ran.", |it, catalog| Some(&catalog.names[it.row.reason])),
        C::int("pause_ns", "How long the program was stopped for it, in all.", |it, _| it.row.pause_ns),
        C::int("condemned_bytes", "How much memory it examined.", |it, _| it.row.condemned_bytes),
        C::int("survived_bytes", "How much of that was still in use.", |it, _| it.row.survived_bytes),
        track_id("The track that reported it."),
        C::text("fields", "What else the collector says, such as each generation's mortality, as a JSON object.",
            |it, catalog, out| fields::write_notes(out, catalog, (it.row.track, it.row.span.start), it.notes())),
    ])
}

#[rustfmt::skip]
fn pauses() -> Table {
    Table::stored("pauses", "One row a stretch in which a collector held up its process. They may nest.", vec![
        start("start_ns", "When it began."),
        length(),
        Column::name("kind", "What it was for, such as `flip`.", |pause: &Pause, catalog| Some(&catalog.names[pause.kind])),
        track_id("The track that did the collector's work."),
    ])
}
