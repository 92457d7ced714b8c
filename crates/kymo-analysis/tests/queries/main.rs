//! Every query, against a plain in-memory model of the same events.

#![allow(clippy::unwrap_used)]

mod examples;
mod faults;
mod lookups;
mod model;
mod properties;
