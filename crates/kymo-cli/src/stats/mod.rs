//! `kymo stats`.

mod gc;
mod samples;
mod threads;

use std::path::PathBuf;

use anyhow::bail;
use kymo_analysis::{StatsQuery, StatsRow, TracyMeasure};
use kymo_store::Trace;

use crate::report::{Column, Datum, Format, Report, tell};
use crate::{input, tracy_csv, units};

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
    /// How to print it. CSV and JSON give times as integer nanoseconds, and tracy-csv has tracy-csvexport's columns
    #[arg(long, value_enum, default_value = "table")]
    format: StatsFormat,
    /// With --format tracy-csv: measure each zone less its children, like tracy-csvexport -e
    #[arg(long = "self")]
    self_time: bool,
    /// Rank functions by their samples, instead of zones
    #[arg(long, group = "subject", conflicts_with_all = ["by", "self_time"])]
    samples: bool,
    /// Give each thread's time running, runnable and blocked, instead of zones
    #[arg(long, group = "subject", conflicts_with_all = ["by", "self_time", "filter"])]
    threads: bool,
    /// Give the garbage collector's pauses, and the least share of time left to the program, instead of zones
    #[arg(long, group = "subject", conflicts_with_all = ["by", "self_time", "filter", "thread"])]
    gc: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StatsFormat {
    Table,
    Csv,
    Json,
    Markdown,
    TracyCsv,
}

impl StatsFormat {
    /// The same format among those that every report takes.
    fn common(self) -> Option<Format> {
        match self {
            StatsFormat::Table => Some(Format::Table),
            StatsFormat::Csv => Some(Format::Csv),
            StatsFormat::Json => Some(Format::Json),
            StatsFormat::Markdown => Some(Format::Markdown),
            StatsFormat::TracyCsv => None,
        }
    }
}

const TIMES: [&str; 10] =
    ["total_ns", "outer_ns", "self_ns", "mean_ns", "min_ns", "max_ns", "std_ns", "p50_ns", "p90_ns", "p99_ns"];

fn times(row: &StatsRow) -> [u64; 10] {
    let StatsRow { total_ns, outer_ns, self_ns, mean_ns, min_ns, max_ns, std_ns, p50_ns, p90_ns, p99_ns, .. } = *row;
    [total_ns, outer_ns, self_ns, mean_ns, min_ns, max_ns, std_ns, p50_ns, p90_ns, p99_ns]
}

/// A column of times. People see the unit in each value, and so not in its name.
fn time_column(name: &str, format: Format) -> Column {
    Column::number(if matches!(format, Format::Table | Format::Markdown) { name.trim_end_matches("_ns") } else { name })
}

/// Gives the counts of rows, and of zones left out as incomplete.
fn print(trace: &Trace, query: &StatsQuery, format: Format) -> anyhow::Result<(usize, u64)> {
    let stats = kymo_analysis::stats(trace, query);

    // For people the long paths go last, and a share of the range is added.
    let is_for_people = matches!(format, Format::Table | Format::Markdown);
    let mut columns = vec![Column::text("name")];
    if !is_for_people {
        columns.extend([Column::text("file"), Column::number("line")]);
    }
    let is_taken = |by: &str| ["name", "file", "line", "count"].contains(&by) || TIMES.contains(&by);
    columns
        .extend(query.by.iter().map(|by| Column::text(if is_taken(by) { format!("field_{by}") } else { by.clone() })));
    columns.push(Column::number("count"));
    columns.extend(is_for_people.then(|| Column::number("%")));
    columns.extend(TIMES.map(|name| time_column(name, format)));
    columns.extend(is_for_people.then(|| Column::text("source")));

    let mut report = Report::start(format, columns)?;
    for row in &stats.rows {
        let mut data = vec![Datum::from(&row.name)];
        if !is_for_people {
            data.extend([Datum::from(&row.file), Datum::Int(row.line.into())]);
        }
        data.extend(query.by.as_ref().map(|_| row.group.as_ref().map_or(Datum::Null, Datum::from)));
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
    Ok((stats.rows.len(), stats.incomplete))
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    match args.format.common() {
        Some(_) if args.self_time => bail!("--self is for --format tracy-csv: the other formats have a column for it"),
        None if args.samples || args.threads || args.gc => bail!("--format tracy-csv is for zones alone"),
        None if args.by.is_some() => bail!("--format tracy-csv has no column for --by"),
        _ => {}
    }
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
    type Print = fn(&Trace, &StatsQuery, Format) -> anyhow::Result<()>;
    let others: [(bool, Print); 3] =
        [(args.samples, samples::print), (args.threads, threads::print), (args.gc, gc::print)];
    if let Some(((_, print), format)) = others.into_iter().find(|(is_asked, _)| *is_asked).zip(args.format.common()) {
        return print(&trace, &query, format).inspect(|()| input::warn_of_losses(&trace));
    }
    let measure = if args.self_time { TracyMeasure::SelfTime } else { TracyMeasure::Duration };
    let (rows, incomplete) = match args.format.common() {
        Some(format) => print(&trace, &query, format)?,
        None => tracy_csv::print(&trace, &query, measure)?,
    };

    input::warn_of_losses(&trace);
    if incomplete > 0 {
        tell(format_args!("warning: left out {} whose begin or end is missing", units::count(incomplete, "zone")));
    } else if rows == 0 {
        tell(format_args!("no zones match; `kymo info` shows the trace's threads and its range of time"));
    }
    Ok(())
}
