//! What the panels about messages, memory, locks, CPUs, code and the recording itself ask.

mod collections;
mod cpu;
mod embedded;
mod locks;
mod log;
mod memory;
mod parameters;
mod source;
mod trend;

use std::sync::Arc;

use axum::Router;
use kymo_analysis::Embedded;
use kymo_analysis::resources::costs::Costs;
use kymo_analysis::resources::log::{EventFilter, MessageFilter};
use kymo_analysis::resources::memory::MemoryReport;
use kymo_model::Span;

use super::post;
use super::time::span_or_all;
use super::work::{Stop, Work, answer};
use crate::session::{LastAnswer, Session};

/// What these panels keep between requests.
#[derive(Default)]
pub(crate) struct Kept {
    embedded: LastAnswer<u64, Embedded>,
    embedded_files: LastAnswer<u64, Vec<String>>,
    messages: log::KeptLog<MessageFilter>,
    events: log::KeptLog<EventFilter>,
    memory: LastAnswer<(String, Span), MemoryReport>,
    costs: LastAnswer<(String, Span), Costs>,
}

/// Tells the page how far some work is, with no answer until it is done.
fn share_only(work: &Work) -> impl FnMut(f64, &()) -> Result<(), Stop> {
    |share, _| work.report(share, || None::<()>)
}

pub(super) fn routes() -> Router<Arc<Session>> {
    Router::new()
        .route("/embedded", answer(embedded::embedded))
        .route("/parameters", answer(parameters::list))
        .route("/parameter", post(parameters::set))
        .route("/messages", answer(log::messages))
        .route("/events", answer(log::events))
        .route("/event-kinds", answer(log::event_kinds))
        .route("/memory", answer(memory::memory))
        .route("/blocks", answer(memory::blocks))
        .route("/block", answer(memory::block))
        .route("/locks", answer(locks::locks))
        .route("/cpu", answer(cpu::cpu))
        .route("/collections", answer(collections::collections))
        .route("/files", answer(source::files))
        .route("/source", answer(source::source))
        .route("/disassembly", answer(source::disassembly))
}

#[test]
fn the_apps_types_are_up_to_date() {
    super::typescript::check_panels("resources", |types| {
        types.add::<embedded::EmbeddedCode>();
        types.add::<parameters::Parameters>();
        types.add::<parameters::ParameterChange>();
        types.add::<log::MessagesQuery>();
        types.add::<log::EventsQuery>();
        types.add::<log::LogPage<log::MessageRow>>();
        types.add::<log::MessageRow>();
        types.add::<log::EventRow>();
        types.add::<log::EventKind>();
        types.add::<memory::MemoryRequest>();
        types.add::<memory::MemoryReply>();
        types.add::<memory::BlocksRequest>();
        types.add::<memory::Blocks>();
        types.add::<memory::BlockRequest>();
        types.add::<memory::BlockDetails>();
        types.add::<locks::LocksReply>();
        types.add::<cpu::CpuReply>();
        types.add::<collections::CollectionsRequest>();
        types.add::<collections::CollectionsReply>();
        types.add::<source::SourceFiles>();
        types.add::<source::SourceRequest>();
        types.add::<source::SourceReply>();
        types.add::<source::DisassemblyRequest>();
        types.add::<source::Disassembly>();
    });
}
