//! What the panels about zones, samples and frames ask.

mod compare;
mod details;
mod explain;
mod find;
mod stats;
mod trees;

use std::sync::Arc;

use axum::Router;
use kymo_analysis::diff::Diff;
use kymo_analysis::timeline::FrameTimes;
use kymo_analysis::zones::Tree;
use kymo_analysis::{Device, StatsReport};
use kymo_model::{FrameSetId, Span};

use super::time::span_or_all;
use super::work::answer;
use crate::session::{LastAnswer, Session};

/// The median, p90, p99 and p99.9.
pub(super) const PER_MILLE: [u64; 4] = [500, 900, 990, 999];

/// What these panels keep between requests: sorting, scrolling and zooming ask for the same answer again.
#[derive(Default)]
pub(crate) struct Kept {
    pub(super) frames: LastAnswer<(String, (FrameSetId, Span), u64), FrameTimes>,
    stats: LastAnswer<(String, Span, [String; 2], Device), StatsReport>,
    tree: LastAnswer<(String, Span, trees::TreeSource, String), Tree>,
    diff: LastAnswer<compare::Pair, Diff>,
    compared_tree: LastAnswer<(compare::Pair, trees::TreeSource), Tree>,
}

/// What was typed into a filter, if anything.
fn part(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

pub(super) fn routes() -> Router<Arc<Session>> {
    Router::new()
        .route("/stats", answer(stats::stats))
        .route("/explain", answer(explain::explain))
        .route("/flame", answer(trees::flame))
        .route("/calls", answer(trees::calls))
        .route("/histogram", answer(find::histogram))
        .route("/instances", answer(find::instances))
        .route("/details", answer(details::details))
        .route("/compare", answer(compare::rows))
        .route("/compare/histograms", answer(compare::histograms))
        .route("/compare/flame", answer(compare::flame))
}

#[test]
fn the_apps_types_are_up_to_date() {
    super::typescript::check_panels("zones", |types| {
        types.add::<stats::StatsRequest>();
        types.add::<stats::StatsPage>();
        types.add::<explain::ExplainRequest>();
        types.add::<explain::Explained>();
        types.add::<trees::FlameRequest>();
        types.add::<trees::FlameGraph>();
        types.add::<trees::CallsRequest>();
        types.add::<trees::Calls>();
        types.add::<find::TimesInfo>();
        types.add::<find::InstancesRequest>();
        types.add::<find::Instances>();
        types.add::<details::DetailsRequest>();
        types.add::<details::ZoneReport>();
        types.add::<compare::Comparison>();
        types.add::<compare::ComparedFlameRequest>();
        types.add::<compare::OverlayRequest>();
    });
}
