//! How often `kymo explain` ranks a planted cause first, on real recordings, and how long it takes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::process::{Usage, measure, median_of, own};
use crate::recorder::record_huge;

#[derive(clap::Args)]
pub struct Args {
    /// The frames that each program plays. A tenth have a planted cause
    #[arg(long, default_value_t = 2000)]
    frames: u64,
    /// The trace to time it on, with frames and a zone `site_000` [default: 100 million zones]
    #[arg(long)]
    huge: Option<PathBuf>,
}

fn explain(file: &Path, options: &[&str]) -> anyhow::Result<Usage> {
    measure(Command::new(own("kymo")?).args(["explain", "--format", "json"]).args(options).arg(file))
}

/// A planted frame that is not found to be a hitch counts as wrong.
fn judge(file: &Path, program: &str, frames: u64) -> anyhow::Result<()> {
    let seed = std::process::id().to_string();
    let mut record = Command::new(own("kymo")?);
    record.args(["record", "--force", "-o"]).arg(file).arg("--").arg(own(program)?).args([&frames.to_string(), &seed]);
    let planted = measure(&mut record)?.stdout;
    let found: Vec<Value> = serde_json::from_str(&explain(file, &["--limit", "65535"])?.stdout)?;
    let mut scores: BTreeMap<&str, (u32, u32)> = BTreeMap::new();
    for line in planted.lines() {
        let [frame, kind, name] = line.split(' ').collect::<Vec<_>>().try_into().ok().context("a line of the plan")?;
        let first = found.iter().find(|it| it["number"].as_u64() == frame.parse().ok()).map(|it| &it["causes"][0]);
        let is_right = first.is_some_and(|cause| cause["kind"] == kind && cause["name"] == name);
        if !is_right {
            println!(
                "  frame {frame}, {kind}: {}",
                first.map_or("not found".into(), |cause| cause["text"].to_string())
            );
        }
        for score in [kind, "all"] {
            let (right, all) = scores.entry(score).or_default();
            (*right, *all) = (*right + u32::from(is_right), *all + 1);
        }
    }
    ensure!(!scores.is_empty(), "{program} planted nothing");
    let scores: Vec<String> = scores.iter().map(|(kind, (right, all))| format!("{kind} {right} of {all}")).collect();
    println!("{program}: {}", scores.join(", "));
    Ok(())
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    for program in ["kymo-hitches", "tracy-hitches"] {
        judge(&folder.join(program).with_extension("kymo"), program, args.frames)?;
    }
    let huge = args.huge.clone().map_or_else(|| record_huge(folder, 100_000_000, 1).map(|(file, _)| file), Ok)?;
    for options in [&["--frame", "5000"][..], &["--limit", "1"], &["--zone", "site_000", "--limit", "1"], &[]] {
        let usage = median_of(5, |usage: &Usage| usage.wall_s, |_| explain(&huge, options))?;
        println!("explain {}: {:.0} ms, {:.0} MB", options.join(" "), usage.wall_s * 1e3, usage.peak_mb);
    }
    Ok(())
}
