//! `kymo sql`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use kymo_sql::{Cancel, Engine, Nanoseconds, ResultColumn, Rows, SqlError, SqlType, Value};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::input;
use crate::report::{Column, Datum, Format, FormatOption, Report, tell};

const PAGE_ROWS: usize = 4096;
const LEAST_MEMORY_LIMIT: f64 = 32e6;

#[derive(clap::Args)]
pub struct Args {
    /// One statement, such as "SELECT name, sum(dur_ns) AS total_ns FROM zones GROUP BY name" or "SHOW TABLES"
    // A query may start with a comment.
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// The traces, which the column `trace` tells apart
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Sorts, joins and aggregates spill to the temporary folder beyond this, such as 500MB or 4GB [default: 1GB]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_limit)]
    memory_limit: Option<usize>,
    #[command(flatten)]
    format: FormatOption,
}

fn parse_memory_limit(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units =
        [("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9), ("t", 1e12), ("mi", 1_048_576.0), ("gi", 1_073_741_824.0)];
    let scale = units.iter().find(|(name, _)| unit.trim_end_matches(['b', 'B']).eq_ignore_ascii_case(name));
    match number.trim().parse::<f64>().ok().zip(scale).map(|(number, (_, scale))| number * scale) {
        Some(bytes) if bytes >= LEAST_MEMORY_LIMIT => Ok(bytes as usize),
        Some(_) => Err("a query needs at least 32MB"),
        None => Err("give a number and a unit, such as 500MB or 4GB"),
    }
}

/// A first signal cancels the query, so that what it spilled is removed. A second ends the process.
fn cancel_on_signal() -> anyhow::Result<Cancel> {
    let signalled = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(&signalled))?;
        signal_hook::flag::register(signal, Arc::clone(&signalled))?;
    }
    Ok(signalled.into())
}

fn datum<'a>(value: Value<'a>, column: &ResultColumn, format: Format) -> Datum<'a> {
    let nanoseconds = |ns: i128, kind| match (kind, u64::try_from(ns)) {
        (Nanoseconds::Length, Ok(ns)) => Datum::Duration(ns),
        _ => Datum::Time(ns),
    };
    match (value, column.nanoseconds.filter(|_| matches!(format, Format::Table | Format::Markdown))) {
        (Value::Int(ns), Some(kind)) => nanoseconds(ns, kind),
        (Value::Float(ns), Some(kind)) if ns.is_finite() => nanoseconds(ns.round() as i128, kind),
        (Value::Null, _) => Datum::Null,
        (Value::Bool(value), _) => Datum::Bool(value),
        (Value::Int(value), _) => Datum::Int(value),
        (Value::Float(value), _) => Datum::Float(value),
        (Value::Text(text), _) => Datum::Text(text.into()),
    }
}

fn print(mut rows: Rows, format: Format) -> anyhow::Result<()> {
    rows.warning().inspect(|warning| tell(format_args!("warning: {warning}")));
    let columns = rows.columns().to_vec();
    let heading = |ResultColumn { name, sql_type, .. }: &ResultColumn| match sql_type {
        SqlType::BigInt | SqlType::Double => Column::number(name),
        SqlType::Boolean | SqlType::Varchar => Column::text(name),
    };
    let mut report = Report::start(format, columns.iter().map(heading).collect())?;
    while let Some(page) = rows.next_page(PAGE_ROWS)? {
        let mut data = Vec::new();
        for row in 0..page.rows() {
            data.clear();
            data.extend(page.row(row).zip(&columns).map(|(value, column)| datum(value, column, format)));
            report.row(&data)?;
        }
    }
    report.finish()
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(!Path::new(&args.query).is_file(), "the query comes first: kymo sql \"SELECT ...\" {}", args.query);
    let traces = args.files.iter().map(|file| input::trace(file)).collect::<anyhow::Result<Vec<_>>>()?;
    let engine = Engine::new(&traces).with_memory_limit(args.memory_limit.unwrap_or(Engine::DEFAULT_MEMORY_LIMIT));
    let rows = engine.query(&args.query, &cancel_on_signal()?).map_err(anyhow::Error::from);
    if let Err(error) = rows.and_then(|rows| print(rows, args.format.format)) {
        return match error.downcast_ref() {
            Some(SqlError::Cancelled) => Ok(ExitCode::from(128 + SIGINT as u8)),
            Some(SqlError::OutOfMemory) => Err(anyhow::anyhow!("{error}: raise --memory-limit, or select fewer rows")),
            _ => Err(error),
        };
    }
    traces.iter().for_each(|trace| input::warn_of_losses(trace));
    Ok(ExitCode::SUCCESS)
}
