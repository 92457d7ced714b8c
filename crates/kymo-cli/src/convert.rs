//! `kymo convert`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use kymo_model::{Span, Time};
use kymo_store::{Trace, Tuning, Writer};

use crate::output::Output;
use crate::report::tell;
use crate::{input, units};

#[derive(clap::Args)]
pub struct Args {
    /// The traces
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A .kymo file to merge them into, or a .parquet folder to add them to
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    range: units::Range,
    /// Replace the file, or the data set's traces of the same names
    #[arg(short, long)]
    force: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let extension = args.output.extension().map(|extension| extension.to_string_lossy().to_lowercase());
    let write = match extension.as_deref() {
        Some("kymo") => write_trace,
        Some("parquet") => write_parquet,
        _ => bail!("the extension of {} must say which format to write: .kymo or .parquet", args.output.display()),
    };
    let span = args.range.span()?;
    let traces = args.files.iter().map(|file| input::trace(file)).collect::<anyhow::Result<Vec<_>>>()?;
    write(args, &traces, span)?;
    traces.iter().for_each(|trace| input::warn_of_losses(trace));
    Ok(())
}

/// A range that misses everything is a slip, and with `--force` it would put nothing in place of something.
fn ensure_any_in<'a>(span: Span, placed: impl Iterator<Item = (&'a Trace, Time)>) -> anyhow::Result<()> {
    let spans = placed.filter(|(trace, _)| !trace.span().is_empty()).map(|(trace, offset)| trace.span().moved(offset));
    let whole = spans.fold(Span::EMPTY, Span::union);
    let [start, end] = [whole.start, whole.end].map(|time| units::exact_time(time.into()));
    ensure!(
        whole.is_empty() || whole.overlaps(span),
        "nothing lies in that range: the events run from {start} to {end}"
    );
    Ok(())
}

fn write_trace(args: &Args, traces: &[Arc<Trace>], span: Span) -> anyhow::Result<()> {
    let offsets = kymo_store::clock_offsets(traces).unwrap_or_else(|| {
        if traces.len() > 1 {
            tell(format_args!("warning: the traces do not all say when they began, so each starts from time 0"));
        }
        vec![0; traces.len()]
    });
    let placed: Vec<_> = traces.iter().cloned().zip(offsets).collect();
    ensure_any_in(span, placed.iter().map(|(trace, offset)| (&**trace, *offset)))?;
    let tuning = Tuning { background: true, ..Tuning::default() };
    let (output, mut writer) = Output::create(&args.output, args.force, |draft| Writer::create(draft, tuning))?;
    kymo_store::copy(&placed, span, &mut writer);
    writer.finish().with_context(|| format!("cannot write {}", args.output.display()))?;
    output.keep()
}

#[cfg(feature = "sql")]
fn write_parquet(args: &Args, traces: &[Arc<Trace>], span: Span) -> anyhow::Result<()> {
    ensure_any_in(span, traces.iter().map(|trace| (&**trace, 0)))?;
    match kymo_sql::write_parquet(traces, &args.output, span, args.force) {
        Err(error @ kymo_sql::SqlError::AlreadyThere { .. }) => bail!("{error}: give --force to replace it"),
        outcome => Ok(outcome?),
    }
}

#[cfg(not(feature = "sql"))]
fn write_parquet(_: &Args, _: &[Arc<Trace>], _: Span) -> anyhow::Result<()> {
    bail!("this kymo was built without its feature `sql`, which writes Parquet")
}
