//! Call trees, searches and a zone's insides, against plain lists of the same events.

#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../queries/model.rs"]
mod model;
mod searches;
mod trees;

/// A callback that never stops a query.
fn go_on<T: ?Sized>(_: f64, _: &T) -> Result<(), ()> {
    Ok(())
}
