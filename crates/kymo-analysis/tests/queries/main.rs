//! Every query, against a plain in-memory model of the same events.

#![allow(clippy::unwrap_used)]

mod examples;
mod explain;
mod faults;
mod lookups;
mod model;
mod paths;
mod properties;
mod sched;
