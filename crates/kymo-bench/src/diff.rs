//! How often `kymo diff` is right on real recordings, and how long it takes on large ones.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::ensure;
use kymo_analysis::diff::{Diff, Kind, Verdict, diff};
use kymo_store::{Reader, Trace};

use crate::process::{Usage, measure, median_of, own};
use crate::recorder::{record, workload};

const RUNS: usize = 5;
/// Every zone of `kymo-workload`, parents too. Each round slows the next.
const ZONES: &str =
    "input update physics broad_phase solve ai find_path scripts animation render cull sort_draws draw hud audio";

#[derive(clap::Args)]
pub struct Args {
    /// How many comparisons of each kind
    #[arg(long, default_value_t = 100)]
    rounds: usize,
    /// The frames in a run
    #[arg(long, default_value_t = 100)]
    frames: u64,
    /// The zones in each of the two large traces; 0 leaves them out
    #[arg(long, default_value_t = 100_000_000)]
    zones: u64,
}

/// Records runs one after another into a folder of their own.
fn record_runs(folder: PathBuf, count: usize, arguments: &[&str]) -> anyhow::Result<Vec<Arc<Trace>>> {
    std::fs::create_dir_all(&folder)?;
    let run = |number| {
        let (file, mut command) = (folder.join(format!("{number}.kymo")), Command::new(own("kymo")?));
        command
            .args(["record", "--no-kernel", "--force", "-o"])
            .arg(&file)
            .arg("--")
            .arg(own("kymo-workload")?)
            .args(arguments);
        ensure!(command.stderr(Stdio::null()).status()?.success(), "{command:?} failed");
        Ok(Reader::open(&file)?.trace())
    };
    (0..count).map(run).collect()
}

fn has_alarm(diff: &Diff) -> bool {
    diff.rows.iter().any(|row| row.verdict.is_change())
}

fn fails_for(diff: &Diff, zone: &str) -> bool {
    diff.rows.iter().any(|row| row.name == zone && row.regressed_above(5.0))
}

fn blames_another(diff: &Diff, zone: &str) -> bool {
    diff.rows.iter().any(|row| row.kind == Kind::Zone && row.name != zone && row.verdict == Verdict::Worse)
}

/// How often each thing happened, in how many tries.
#[derive(Default)]
struct Rates(Vec<(&'static str, usize, usize)>);

impl Rates {
    fn count(&mut self, what: &'static str, happened: bool) {
        match self.0.iter_mut().find(|rate| rate.0 == what) {
            Some(rate) => (rate.1, rate.2) = (rate.1 + usize::from(happened), rate.2 + 1),
            None => self.0.push((what, happened.into(), 1)),
        }
    }
}

fn print_rates(folder: &Path, args: &Args) -> anyhow::Result<()> {
    let (frames, mut rates, mut frame_means) = (args.frames.to_string(), Rates::default(), Vec::new());
    let mut base = record_runs(folder.join("plain-0"), RUNS, &[&frames])?;
    for (round, zone) in (1..=args.rounds).zip(ZONES.split(' ').cycle()) {
        let runs = |name: &str, count, slowed: &[&str]| {
            record_runs(folder.join(format!("{name}-{round}")), count, &[&[frames.as_str()], slowed].concat())
        };
        let plain = runs("plain", RUNS, &[])?;
        let planted = diff(&plain, &runs("planted", RUNS, &[zone, "15"])?)?;
        rates.count("5 runs a side, itself: any alarm", has_alarm(&diff(&base, &plain)?));
        rates.count("5 runs a side, one zone 15% slower: caught", fails_for(&planted, zone));
        rates.count("  and ranked first", fails_for(&planted, zone) && planted.rows[0].name == zone);
        rates.count("  another zone blamed", blames_another(&planted, zone));

        let single = diff(&base[..1], &plain[..1])?;
        rates.count("1 run a side, itself: any alarm", has_alarm(&single));
        let doubled = diff(&plain[..1], &runs("doubled", 1, &[zone, "100"])?)?;
        rates.count("1 run a side, one zone doubled: caught", fails_for(&doubled, zone));
        if round % 10 == 0 {
            let all = diff(&plain, &runs("all", RUNS, &["all", "30"])?)?;
            rates.count(
                "5 runs a side, all zones 30% slower: caught",
                all.rows.iter().any(|row| row.regressed_above(5.0)),
            );
            rates.count("  as a common shift", fails_for(&all, "all zones"));
        }
        let frame_row = single.rows.iter().find(|row| row.kind == Kind::Frames);
        frame_means.extend(frame_row.and_then(|row| Some(row.new?.mean_ns / 1e3)));
        base = plain;
    }
    for (what, happened, tries) in rates.0 {
        println!("{what:46} {happened:4} of {tries}");
    }
    frame_means.sort_by(f64::total_cmp);
    if let Some(last) = frame_means.len().checked_sub(1) {
        let [low, middle, high] = [1, 5, 9].map(|tenths| frame_means[last * tenths / 10]);
        println!("the mean frame of a plain run: p10 {low:.0} us, p50 {middle:.0} us, p90 {high:.0} us");
    }
    println!(
        "Caught means that the slowed zone's row fails --fail-above 5. Runs are recorded in blocks, not in turns.\n\
         Comparisons share runs: a block of plain runs is compared with the block before, the block after, and its\n\
         round's slowed runs. Slowed runs are used once."
    );
    Ok(())
}

fn print_speed(folder: &Path, zones: u64) -> anyhow::Result<()> {
    let files = ["base.kymo", "new.kymo"].map(|name| folder.join(name));
    for file in &files {
        record("kymo-call-tree", &workload("tree", zones, 1), file)?;
    }
    let usage = median_of(3, |it: &Usage| it.wall_s, |_| measure(Command::new(own("kymo")?).arg("diff").args(&files)))?;
    println!("kymo diff of two traces of {zones} zones: {:.3} s, {:.0} MB", usage.wall_s, usage.peak_mb);
    println!("  {}", usage.stdout.lines().next().unwrap_or_default());
    Ok(())
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    print_rates(folder, args)?;
    if args.zones > 0 { print_speed(folder, args.zones) } else { Ok(()) }
}
