//! `kymo stats`.

use std::path::PathBuf;

use anyhow::bail;
use kymo_analysis::{StatsQuery, StatsRow};

use crate::report::{Column, Datum, Format, FormatOption, Report, tell};
use crate::{input, units};

#[derive(clap::Args)]
pub struct Args {
    /// The trace
    file: PathBuf,
    #[command(flatten)]
    range: units::Range,
    /// Only threads whose name holds this text, in any case, or whose id it is
    #[arg(long, value_name = "TEXT")]
    thread: Option<String>,
    /// Only sites whose name holds this text, in any case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Split each site by the value of this field
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    #[command(flatten)]
    format: FormatOption,
}

const TIMES: [&str; 10] =
    ["total_ns", "outer_ns", "self_ns", "mean_ns", "min_ns", "max_ns", "std_ns", "p50_ns", "p90_ns", "p99_ns"];

fn times(row: &StatsRow) -> [u64; 10] {
    let StatsRow { total_ns, outer_ns, self_ns, mean_ns, min_ns, max_ns, std_ns, p50_ns, p90_ns, p99_ns, .. } = *row;
    [total_ns, outer_ns, self_ns, mean_ns, min_ns, max_ns, std_ns, p50_ns, p90_ns, p99_ns]
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let trace = input::trace(&args.file)?;
    let keys: Vec<&str> = trace.catalog().names.iter().map(|(_, name)| name.as_str()).collect();
    match args.by.as_deref().filter(|by| !keys.contains(by)) {
        Some(by) if keys.is_empty() => bail!("{} has no fields, so none named {by}", args.file.display()),
        Some(by) => {
            bail!("{} has no field named {by}; it has {}", args.file.display(), keys[..keys.len().min(30)].join(", "))
        }
        None => {}
    }
    let query = StatsQuery {
        span: args.range.span()?,
        thread: args.thread.clone(),
        filter: args.filter.clone(),
        by: args.by.clone(),
    };
    let stats = kymo_analysis::stats(&trace, &query);

    // For people the long paths go last, and a share of the range is added.
    let format = args.format.format;
    let is_for_people = matches!(format, Format::Table | Format::Markdown);
    let mut columns = vec![Column::text("name")];
    if !is_for_people {
        columns.extend([Column::text("file"), Column::number("line")]);
    }
    let is_taken = |by: &str| ["name", "file", "line", "count"].contains(&by) || TIMES.contains(&by);
    columns
        .extend(args.by.iter().map(|by| Column::text(if is_taken(by) { format!("field_{by}") } else { by.clone() })));
    columns.push(Column::number("count"));
    columns.extend(is_for_people.then(|| Column::number("%")));
    columns.extend(TIMES.map(|name| Column::number(if is_for_people { name.trim_end_matches("_ns") } else { name })));
    columns.extend(is_for_people.then(|| Column::text("source")));

    let mut report = Report::start(format, columns)?;
    for row in &stats.rows {
        let mut data = vec![Datum::from(&row.name)];
        if !is_for_people {
            data.extend([Datum::from(&row.file), Datum::Int(row.line.into())]);
        }
        data.extend(args.by.as_ref().map(|_| row.group.as_ref().map_or(Datum::Null, Datum::from)));
        data.push(Datum::Int(row.count.into()));
        let share = || 100.0 * row.outer_ns as f64 / stats.span.duration().max(1) as f64;
        data.extend(is_for_people.then(|| Datum::Text(format!("{:.1}", share()).into())));
        data.extend(times(row).map(Datum::Duration));
        let source =
            || if row.file.is_empty() { Datum::Null } else { Datum::Text(format!("{}:{}", row.file, row.line).into()) };
        data.extend(is_for_people.then(source));
        report.row(&data)?;
    }
    report.finish()?;

    input::warn_of_losses(&trace);
    if stats.incomplete > 0 {
        tell(format_args!(
            "warning: left out {} whose begin or end is missing",
            units::count(stats.incomplete, "zone")
        ));
    } else if stats.rows.is_empty() {
        tell(format_args!("no zones match; `kymo info` shows the trace's threads and its range of time"));
    }
    Ok(())
}
