//! A plot, as a small chart.

use kymo_analysis::resources::trend::trend;
use kymo_model::{PlotId, Span};
use kymo_store::Trace;
use serde::Serialize;
use ts_rs::TS;

#[derive(Serialize, TS)]
pub(super) struct TrendInfo {
    /// Each point's place in the span, from 0 to 1, and its value.
    points: Vec<(f32, f64)>,
    peak: Option<f64>,
}

pub(super) fn trend_info(trace: &Trace, plot: PlotId, span: Span) -> TrendInfo {
    let span = span.intersection(trace.span());
    let trend = if span.is_empty() { Default::default() } else { trend(trace, plot, span) };
    let place = |time| Span::new(span.start, time).duration() as f32 / span.duration().max(1) as f32;
    TrendInfo { peak: trend.peak(), points: trend.points.iter().map(|&(time, value)| (place(time), value)).collect() }
}
