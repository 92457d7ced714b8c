//! `kymo convert`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use kymo_export::{Options, Report, Target};
use kymo_model::{Span, Time};
use kymo_store::{Reader, Trace, Tuning, Writer};

use crate::output::Output;
use crate::report::tell;
use crate::{input, units};

#[derive(clap::Args)]
pub struct Args {
    /// The traces
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What to merge them into: .kymo, .json, .fxt, .folded or .pprof; or a .parquet folder to add them to.
    /// Put .gz or .zst after .json, .fxt or .folded to compress it
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    range: units::Range,
    /// Replace the file, or the data set's traces of the same names
    #[arg(short, long)]
    force: bool,
    /// Make .folded or .pprof stacks from zones, even if there are samples
    #[arg(long)]
    zones: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let extension = args.output.extension().map(|extension| extension.to_string_lossy().to_lowercase());
    let (is_parquet, target) = (extension.as_deref() == Some("parquet"), Target::of(&args.output));
    ensure!(
        is_parquet || target.is_some() || extension.as_deref() == Some("kymo"),
        "the extension of {} must say which format to write: .kymo, .parquet, {}",
        args.output.display(),
        kymo_export::EXTENSIONS
    );
    ensure!(!args.zones || target.is_some_and(|it| it.format.is_profile()), "--zones is only for .folded and .pprof");
    let span = args.range.span()?;
    let traces = args.files.iter().map(|file| input::trace(file)).collect::<anyhow::Result<Vec<_>>>()?;
    match target {
        Some(target) => export(args, &place(&traces, span)?, span, target)?,
        None if is_parquet => write_parquet(args, &traces, span)?,
        None => write_trace(args, &place(&traces, span)?, span)?,
    }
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

/// A trace, and how far its times move to be on the output's clock.
type Placed = (Arc<Trace>, Time);

fn place(traces: &[Arc<Trace>], span: Span) -> anyhow::Result<Vec<Placed>> {
    let offsets = kymo_store::clock_offsets(traces).unwrap_or_else(|| {
        if traces.len() > 1 {
            tell(format_args!("warning: the traces do not all say when they began, so each starts from time 0"));
        }
        vec![0; traces.len()]
    });
    let placed: Vec<_> = traces.iter().cloned().zip(offsets).collect();
    ensure_any_in(span, placed.iter().map(|(trace, offset)| (&**trace, *offset)))?;
    Ok(placed)
}

fn create_trace(path: &Path) -> std::io::Result<Writer> {
    Writer::create(path, Tuning { background: true, ..Tuning::default() })
}

fn write_trace(args: &Args, placed: &[Placed], span: Span) -> anyhow::Result<()> {
    let (output, mut writer) = Output::create(&args.output, args.force, create_trace)?;
    output.as_private_as(&args.files);
    kymo_store::copy(placed, span, &mut writer);
    writer.finish().with_context(|| format!("cannot write {}", args.output.display()))?;
    output.keep()
}

fn export_to(file: File, args: &Args, placed: &[Placed], span: Span, target: Target) -> anyhow::Result<Report> {
    let options = Options { span, prefers_zones: args.zones };
    if let [(trace, _)] = placed {
        return Ok(kymo_export::export(trace, options, target, file)?);
    }
    // Beside the output, as the temporary folder may be small or in memory.
    let beside = std::path::absolute(&args.output)?.with_file_name("");
    let folder = tempfile::Builder::new().prefix("kymo-merging-").tempdir_in(beside)?;
    let merged = folder.path().join("merged.kymo");
    let mut writer = create_trace(&merged)?;
    kymo_store::copy(placed, span, &mut writer);
    writer.finish()?;
    Ok(kymo_export::export(&Reader::open(&merged)?.trace(), options, target, file)?)
}

fn export(args: &Args, placed: &[Placed], span: Span, target: Target) -> anyhow::Result<()> {
    let (output, file) = Output::create(&args.output, args.force, |draft| File::create_new(draft))?;
    output.as_private_as(&args.files);
    let (written, name) = (export_to(file, args, placed, span, target), args.output.display());
    let Report { left_out, shift } = written.with_context(|| format!("cannot write {name}"))?;
    output.keep()?;
    if shift != 0 {
        let shift = units::exact_time(shift.into());
        tell(format_args!("every time in {name} is {shift} later, as other tools take none before 0"));
    }
    if !left_out.counts().is_empty() {
        tell(format_args!("left out of {name}: {left_out}"));
    }
    Ok(())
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
