//! `kymo stats --format tracy-csv`: the columns of tracy-csvexport, worked out as it does.

use kymo_analysis::{StatsQuery, TracyMeasure, tracy_sums};
use kymo_import::TRACY_LAST_TIME_PROPERTY;
use kymo_model::Span;
use kymo_store::Trace;
use kymo_store::summary::Sums;

use crate::report::{Column, Datum, Format, Report};

const COLUMNS: [&str; 10] =
    ["name", "src_file", "src_line", "total_ns", "total_perc", "counts", "mean_ns", "min_ns", "max_ns", "std_ns"];

/// What `total_perc` is a share of: from time 0 to the last event, which need not be one that a trace keeps.
fn whole_span(trace: &Trace) -> Span {
    let last_time = trace.catalog().properties.get(TRACY_LAST_TIME_PROPERTY).and_then(|time| time.parse().ok());
    Span::new(0, last_time.unwrap_or(0).max(trace.span().end))
}

/// The sample standard deviation, about a mean that has been rounded down.
fn deviation(sums: &Sums, mean: u64) -> f64 {
    let (count, total, mean) = (u128::from(sums.count), u128::from(sums.total_ns), u128::from(mean));
    let spread = sums.squares.wrapping_add(mean * mean * count).wrapping_sub((total * mean).wrapping_mul(2));
    if count > 1 { (spread as f64 / (count - 1) as f64).sqrt() } else { 0.0 }
}

/// Gives the counts of rows, and of zones left out as incomplete.
pub fn print(trace: &Trace, query: &StatsQuery, measure: TracyMeasure) -> anyhow::Result<(usize, u64)> {
    let mut rows = tracy_sums(trace, query, measure);
    let incomplete = rows.iter().fold(0u64, |sum, (_, sums)| sum.saturating_add(sums.incomplete));
    rows.retain(|(_, sums)| sums.count > 0);

    let span_ns = whole_span(trace).intersection(query.span).duration().max(1);
    let decimal = |value: f64| Datum::Text(format!("{value:.6}").into());
    let mut report = Report::start(Format::Csv, COLUMNS.map(Column::text).into())?;
    for (site, sums) in &rows {
        let (site, mean) = (&trace.catalog().sites[*site], sums.total_ns / sums.count);
        report.row(&[
            Datum::from(&site.name),
            Datum::from(&site.file),
            Datum::Int(site.line.into()),
            Datum::Duration(sums.total_ns),
            decimal(100.0 * sums.total_ns as f64 / span_ns as f64),
            Datum::Int(sums.count.into()),
            Datum::Duration(mean),
            Datum::Duration(sums.min_ns),
            Datum::Duration(sums.max_ns),
            decimal(deviation(sums, mean)),
        ])?;
    }
    report.finish()?;
    Ok((rows.len(), incomplete))
}
