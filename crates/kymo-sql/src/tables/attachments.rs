//! The tables of what comes with a program's events: images, embedded files, parameters and crashes.

use std::sync::Arc;

use kymo_model::code::{Blob, BlobKind};
use kymo_model::rows::{Crash, FrameImage, ParameterKey, ParameterKind};
use kymo_store::{Row, Selection, Trace, Walk};

use super::list::copy;
use super::{Column, Source, Table};

pub fn all() -> Vec<Table> {
    vec![frame_images(), embedded(), parameters(), crashes()]
}

/// A table of stored rows that have no time to prune by.
fn untimed<R: Row>(name: &'static str, description: &'static str, columns: Vec<Column<Vec<R>>>) -> Table {
    let rows = |trace: Arc<Trace>, _| {
        let mut walk = Walk::new(trace.roots(R::TABLE), &Selection::all());
        let next_page = move || {
            let mut page: Vec<R> = Vec::new();
            trace.read_page(&walk.next(&trace, |_| false)?, &mut page);
            Some(page)
        };
        std::iter::from_fn(next_page).flatten()
    };
    Table::new(name, description, columns, |columns| vec![Source::list(columns, |_| 1, rows, R::key)])
}

#[rustfmt::skip]
fn frame_images() -> Table {
    type C = Column<Vec<FrameImage>>;
    untimed("frame_images", "One row a picture of a frame. The viewer shows them.", vec![
        C::name("name", "The name of the frame's set.", |image, catalog| Some(&catalog.frame_sets[image.set].name)),
        C::int("number", "The frame's number.", |image, _| image.number),
        C::int("width", "In pixels.", |image, _| image.size.0),
        C::int("height", "In pixels.", |image, _| image.size.1),
    ])
}

#[rustfmt::skip]
fn embedded() -> Table {
    type C = Column<Vec<Blob>>;
    untimed("embedded", "One row a source file, a function's machine code or other data that the trace carries.", vec![
        C::name("kind", "`source`, `code` or `data`.", |blob, _| Some(blob.kind.as_str())),
        C::text("name", "The file's path, or the name of the function or the data.", |blob, _, out| copy(&blob.name, out)),
        C::int("address", "The address of machine code.", |blob, _| (blob.kind == BlobKind::MachineCode).then_some(blob.address)),
        C::int("size", "Its size in bytes.", |blob, _| blob.bytes.len() as u64),
        C::text("text", "The content, as text, unless it is machine code.",
            |blob, _, out| copy((blob.kind != BlobKind::MachineCode).then_some(&blob.bytes)?, out)),
    ])
}

#[rustfmt::skip]
fn parameters() -> Table {
    type C = Column<Vec<ParameterKey>>;
    let list = |trace: &Arc<Trace>| trace.catalog().parameters.keys().copied().collect();
    Table::listed("parameters", "One row a setting that a program offers to the viewer.", list, vec![
        C::name("name", "What it is called.", |key, catalog| Some(&catalog.parameters[key].name)),
        C::name("kind", "`integer`, `switch` or `trigger`.", |key, catalog| Some(match catalog.parameters[key].kind {
            ParameterKind::Integer => "integer",
            ParameterKind::Switch => "switch",
            ParameterKind::Trigger => "trigger",
        })),
        C::int("value", "Its latest value.", |key, catalog| i64::from(catalog.parameters[key].value)),
        C::int("pid", "The OS's id of its process.", |key, _| key.pid),
    ])
}

#[rustfmt::skip]
fn crashes() -> Table {
    type C = Column<Vec<Crash>>;
    Table::listed("crashes", "One row a crash that a program reported.", |trace| trace.catalog().crashes.clone(), vec![
        C::int("ts_ns", "When it crashed.", |crash, _| crash.time),
        C::int("track_id", "The thread that crashed.", |crash, _| crash.track.0),
        C::text("reason", "What went wrong.", |crash, _, out| copy(&crash.reason, out)),
        C::int("stack_id", "Where it went wrong, in `stacks`.", |crash, _| crash.stack.map(u32::from)),
    ])
}
