//! What the panels about messages, memory, locks, CPUs, code and the recording itself ask.

mod embedded;
mod parameters;

use std::sync::Arc;

use axum::Router;
use kymo_analysis::Embedded;

use super::post;
use super::work::answer;
use crate::session::{LastAnswer, Session};

/// What these panels keep between requests.
#[derive(Default)]
pub(crate) struct Kept {
    embedded: LastAnswer<u64, Embedded>,
}

pub(super) fn routes() -> Router<Arc<Session>> {
    Router::new()
        .route("/embedded", answer(embedded::embedded))
        .route("/parameters", answer(parameters::list))
        .route("/parameter", post(parameters::set))
}

#[test]
fn the_apps_types_are_up_to_date() {
    super::typescript::check_panels("resources", |types| {
        types.add::<embedded::EmbeddedCode>();
        types.add::<parameters::Parameters>();
        types.add::<parameters::ParameterChange>();
    });
}
