//! The rules that all of kymo's sources share: nesting, identity, order and anomalies.
//!
//! [`Ingest`] is the [`Sink`](kymo_model::Sink) that decoders write to. It turns whatever they report into rows that
//! the store can rely on, and counts what it had to repair.

mod anomalies;
mod event_sink;
mod flows;
mod frames;
mod identities;
mod images;
mod ingest;
mod lanes;
mod locks;
mod memory;
mod names;
mod nesting;
mod sched;
mod sink;
mod spans;
mod stacks;
mod system_sink;

pub use ingest::{Ingest, Progress, Summary};
