//! `kymo diff`.

mod rows;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};
use kymo_analysis::diff::{Diff, Kind, Row, Scope, Verdict, diff_within};
use kymo_store::Trace;

use crate::report::{Format, FormatOption, tell};
use crate::{input, units};

/// Markdown is for a pull request, where a comment must be short.
const MARKDOWN_ROWS: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// A trace of the old build, or a folder with a trace of each of its runs
    base: PathBuf,
    /// The same for the new build
    new: PathBuf,
    /// Exit with status 1 if anything is worse beyond the noise, and by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    #[command(flatten)]
    range: units::Range,
    #[command(flatten)]
    format: FormatOption,
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').unwrap_or(text).parse().ok();
    percent.filter(|it: &f64| it.is_finite() && *it >= 0.0).ok_or_else(|| "give a percentage, such as 5".into())
}

/// The trace at `path`, or each one in that folder.
fn runs(path: &Path) -> anyhow::Result<Vec<Arc<Trace>>> {
    if !path.is_dir() {
        return Ok(vec![input::trace(path)?]);
    }
    let listed = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listed.with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file| file.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    files.sort();
    let open = |file: &PathBuf| input::trace(file).map_err(|error| tell(format_args!("warning: skipped: {error:#}")));
    let traces: Vec<_> = files.iter().flat_map(open).collect();
    ensure!(!traces.is_empty(), "{} holds no traces: record each run into it with `kymo record -o`", path.display());
    Ok(traces)
}

fn headline(diff: &Diff) -> String {
    let count = |verdict| diff.rows.iter().filter(|row| row.verdict == verdict).count();
    let words = [
        (Verdict::Worse, "worse"),
        (Verdict::Better, "better"),
        (Verdict::New, "new"),
        (Verdict::Vanished, "vanished"),
    ];
    let found = words.iter().filter(|(it, _)| count(*it) > 0).map(|(it, word)| format!("{} {word}", count(*it)));
    let found = match found.collect::<Vec<_>>().join(", ") {
        found if !found.is_empty() => found,
        _ if is_judged(diff) => "No change beyond the noise".into(),
        _ => "Nothing could be judged".into(),
    };
    let [base, new] = diff.runs.map(|runs| units::count(runs as u64, "run"));
    let unit = if diff.frame_set.is_some() { "frame" } else { "call, and effects are per run" };
    format!("{found}, from {base} of the base and {new} of the new build. Zones show self time per {unit}.")
}

fn is_judged(diff: &Diff) -> bool {
    diff.rows.iter().any(|row| row.change.is_some())
}

/// What a reader must know beside the rows. None of it quotes a trace.
fn cautions(diff: &Diff) -> impl Iterator<Item = &'static str> {
    let any = |is: fn(&Row) -> bool| diff.rows.iter().any(is);
    let cautions = [
        (
            !diff.knows_run_noise(),
            "With one run on a side, run-to-run noise is unknown, so only large changes are reported. \
             Give two folders of five runs each to find small ones.",
        ),
        (diff.is_unlike, "Most zones are on one side only. Check that both sides are the same program."),
        (diff.has_losses, "A run lost data, so calls per frame are not judged, and the rest rests on what was kept."),
        (
            any(|row| row.kind == Kind::Common && row.verdict.is_change()),
            "All zones moved together, which a compiler option or another machine can cause. Their rows include that.",
        ),
        (
            any(|row| row.verdict == Verdict::TooFew),
            "Some rows have too few instances to judge. Record for longer, or give folders of repeated runs.",
        ),
    ];
    cautions.into_iter().filter(|(holds, _)| *holds).map(|(_, caution)| caution)
}

fn print(diff: &Diff, format: Format) -> anyhow::Result<()> {
    if matches!(format, Format::Csv | Format::Json) {
        cautions(diff).for_each(|caution| tell(format_args!("note: {caution}")));
        return rows::for_machines(diff, format);
    }
    let shown = if format == Format::Markdown { diff.rows.len().min(MARKDOWN_ROWS) } else { diff.rows.len() };
    writeln!(io::stdout(), "{}\n", headline(diff))?;
    rows::for_people(&diff.rows[..shown], format)?;
    if let left @ 1.. = diff.rows.len() - shown {
        writeln!(io::stdout(), "\nThe other formats list {} more.", units::count(left as u64, "row"))?;
    }
    Ok(cautions(diff).try_for_each(|caution| writeln!(io::stdout(), "\n{caution}"))?)
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let scope = Scope { spans: [args.range.span()?; 2], ..Scope::default() };
    let (base, new) = (runs(&args.base)?, runs(&args.new)?);
    let diff = diff_within(&base, &new, scope);
    base.iter().chain(&new).for_each(|trace| input::warn_of_losses(trace));
    let diff = diff?;
    // A closed pipe must not turn a failed check into a passed one.
    let is_closed = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    };
    print(&diff, args.format.format).or_else(|error| if is_closed(&error) { Ok(()) } else { Err(error) })?;

    let Some(percent) = args.fail_above else { return Ok(ExitCode::SUCCESS) };
    ensure!(is_judged(&diff), "--fail-above has nothing to check: everything has too few instances to judge");
    let failed: Vec<&Row> = diff.rows.iter().filter(|row| row.regressed_above(percent)).collect();
    let Some(first) = failed.first() else { return Ok(ExitCode::SUCCESS) };
    let count = units::count(failed.len() as u64, "regression");
    tell(format_args!("{count} above {percent}%, led by {}", first.name));
    Ok(ExitCode::from(1))
}
