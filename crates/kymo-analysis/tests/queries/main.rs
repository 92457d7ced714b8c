//! Every query, against a plain in-memory model of the same events.

#![allow(clippy::unwrap_used)]

mod examples;
mod explain;
mod faults;
mod frames;
mod lookups;
mod model;
mod paths;
mod properties;
mod sched;
mod searches;
mod statistics;
mod trees;

/// A callback that never stops a query.
fn go_on<T: ?Sized>(_: f64, _: &T) -> Result<(), ()> {
    Ok(())
}
