//! What the panels about zones, samples and frames ask.

mod stats;

use std::sync::Arc;

use axum::Router;
use kymo_analysis::StatsReport;
use kymo_model::Span;

use super::work::answer;
use crate::session::{LastAnswer, Session};

/// What these panels keep between requests.
#[derive(Default)]
pub(crate) struct Kept {
    /// Sorting and scrolling a table ask for the same report again.
    stats: LastAnswer<(String, Span, Option<String>), StatsReport>,
}

pub(super) fn routes() -> Router<Arc<Session>> {
    Router::new().route("/stats", answer(stats::stats))
}

#[test]
fn the_apps_types_are_up_to_date() {
    super::typescript::check_panels("zones", |types| {
        types.add::<stats::StatsRequest>();
        types.add::<stats::StatsPage>();
    });
}
