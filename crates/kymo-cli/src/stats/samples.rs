//! `kymo stats --samples`.

use kymo_analysis::StatsQuery;
use kymo_store::Trace;

use super::time_column;
use crate::report::{Column, Datum, Format, Report, tell};

pub fn print(trace: &Trace, query: &StatsQuery, format: Format) -> anyhow::Result<()> {
    let ranked = kymo_analysis::samples::by_function(trace, query);
    let mut columns = Vec::new();
    for kind in ["self", "total"] {
        columns.extend(["samples", "percent"].map(|what| Column::number(format!("{kind}_{what}"))));
        columns.push(time_column(&format!("{kind}_ns"), format));
    }
    columns.extend(["function", "image"].map(Column::text));
    let mut report = Report::start(format, columns)?;
    for row in &ranked.rows {
        let figures = |count: u64| {
            let time = ranked.period_ns.map_or(Datum::Null, |period| Datum::Duration(count.saturating_mul(period)));
            [
                Datum::Int(count.into()),
                Datum::Float((1000.0 * count as f64 / ranked.samples as f64).round() / 10.0),
                time,
            ]
        };
        let names = [Datum::Text(row.function.name.clone()), Datum::Text(row.function.image.into())];
        report.row(&[&figures(row.own)[..], &figures(row.total), &names].concat())?;
    }
    report.finish()?;
    if ranked.rows.is_empty() {
        tell(format_args!(
            "no samples match; `kymo info` counts the trace's, and `kymo doctor` says what can be recorded"
        ));
    }
    Ok(())
}
