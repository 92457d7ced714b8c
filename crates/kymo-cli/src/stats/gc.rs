//! `kymo stats --gc`.

use kymo_analysis::StatsQuery;
use kymo_analysis::gc::GcReport;
use kymo_store::Trace;

use crate::report::{Column, Datum, Format, Report, tell};
use crate::units;

const PERCENTILES: [(&str, usize); 4] = [("p50", 50), ("p90", 90), ("p99", 99), ("max", 100)];

fn facts(gc: &GcReport) -> Vec<(String, Datum<'static>)> {
    let counts = [
        ("pid", gc.pid),
        ("collections", gc.collections),
        ("condemned_bytes", gc.condemned_bytes),
        ("survived_bytes", gc.survived_bytes),
        ("pauses", gc.pauses_ns.len() as u64),
    ];
    let mut facts: Vec<_> = counts.map(|(name, count)| (name.to_owned(), Datum::Int(count.into()))).into();
    facts.push(("pause_total_ns".into(), Datum::Duration(gc.pauses_ns.iter().sum())));
    for (name, percent) in PERCENTILES {
        facts.push((format!("pause_{name}_ns"), gc.pause_at(percent).map_or(Datum::Null, Datum::Duration)));
    }
    for &(window, share) in &gc.least_shares {
        let name = format!("least_share_{}", units::exact_time(window.into()));
        facts.push((name, Datum::Float((share * 1e4).round() / 1e4)));
    }
    facts
}

/// For machines a process is a row. For people it is a column, as there is mostly one.
pub fn print(trace: &Trace, query: &StatsQuery, format: Format) -> anyhow::Result<()> {
    let processes: Vec<_> = kymo_analysis::gc::reports(trace, query.span).iter().map(facts).collect();
    let Some(first) = processes.first() else {
        tell(format_args!("no garbage collections or pauses lie in that range of the trace"));
        return if format == Format::Json { Report::start(format, Vec::new())?.finish() } else { Ok(()) };
    };
    let names = first.iter().map(|(name, _)| name);
    let (columns, rows): (Vec<Column>, Vec<Vec<Datum<'_>>>) = if matches!(format, Format::Csv | Format::Json) {
        let values = |facts: &Vec<(String, Datum<'static>)>| facts.iter().map(|(_, value)| value.clone()).collect();
        (names.map(Column::number).collect(), processes.iter().map(values).collect())
    } else {
        let row = |(index, name): (usize, &String)| {
            let name = name.trim_end_matches("_ns").replace("least_share", "least share left to the program in");
            let values = processes.iter().map(|facts| facts[index].1.clone());
            [Datum::Text(name.replace('_', " ").into())].into_iter().chain(values).collect()
        };
        let columns = [Column::text("collector")].into_iter().chain(processes.iter().map(|_| Column::number("")));
        (columns.collect(), names.enumerate().map(row).collect())
    };
    let mut report = Report::start(format, columns)?;
    rows.iter().try_for_each(|row| report.row(row))?;
    report.finish()
}
