//! Importing a `.tracy` file, beside Tracy's own loading of it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{Usage, measure, median_of, own, peer};
use crate::recorder::{capture, workload};
use crate::scores::{Goal, Scores};

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = "tree", value_parser = ["tree", "flat", "alloc", "lock"])]
    mode: String,
    #[arg(default_value_t = 20_000_000)]
    events: u64,
    #[arg(default_value_t = 1)]
    threads: u64,
    /// Time this file, instead of one that tracy-capture records now
    #[arg(long, conflicts_with_all = ["mode", "events", "threads"])]
    file: Option<PathBuf>,
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

fn print(name: &str, runs: usize, run: impl FnMut(usize) -> anyhow::Result<Usage>) -> anyhow::Result<Usage> {
    let usage @ Usage { wall_s, cpu_s, peak_mb, .. } = median_of(runs, |usage: &Usage| usage.wall_s, run)?;
    println!("{name:32} {wall_s:8.3} s {cpu_s:8.2} s CPU {peak_mb:7.0} MB");
    Ok(usage)
}

fn compare(folder: &Path, file: &Path, runs: usize, scores: &mut Scores) -> anyhow::Result<()> {
    let name = format!("a .tracy file of {:.0} MB", file.metadata()?.len() as f64 / 1e6);
    let caches = tempfile::tempdir_in(folder)?;
    let stats = |cache: usize| {
        let mut command = Command::new(own("kymo")?);
        command.env("KYMO_CACHE", caches.path().join(cache.to_string())).env_remove("KYMO_CACHE_MB");
        measure(command.arg("stats").arg(file))
    };
    let import = print("kymo stats, importing", runs, stats)?;
    scores.add(12, format!("{name}: MB"), import.peak_mb, Goal::AtMost(512.0));
    print("kymo stats, from the cache", runs, |_| stats(0))?;
    if let Some(export) = peer("tracy-csvexport") {
        let tracy = print("tracy-csvexport", runs, |_| measure(Command::new(&export).arg(file)))?;
        scores.add(12, format!("{name}: times faster"), tracy.wall_s / import.wall_s, Goal::AtLeast(2.0));
    }
    Ok(())
}

pub fn run(folder: &Path, args: &Args, scores: &mut Scores) -> anyhow::Result<()> {
    if let Some(file) = &args.file {
        return compare(folder, file, args.runs, scores);
    }
    let Some(recorder) = peer("tracy-capture") else {
        anyhow::bail!("nothing can write a file to import: give --file")
    };
    let file = folder.join(format!("{}.tracy", args.mode));
    let (program, _) = capture(&recorder, &workload(&args.mode, args.events, args.threads), &file)?;
    println!("{} events", program.figure("events")?);
    compare(folder, &file, args.runs, scores)
}
