//! What a zone costs with no recorder outside: to a file, a socket or a flight recorder.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

use crate::client::thread_ns;
use crate::process::{Usage, measure, median_of, own, peer};
use crate::recorder::{capture, workload};

const BURST: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// The zones of a sustained run
    #[arg(default_value_t = 20_000_000)]
    zones: u64,
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

/// The variable `KYMO`'s mode, and `KYMO_TRIGGERS`. No limit is ever passed, so every event is examined.
const MODES: [(&str, &str); 4] = [("ring", ""), ("ring", "frame=100s,zone:other=100s"), ("file", ""), ("tcp", "")];

/// Runs the program, and gives what the output took or kept.
fn run_once(mode: &str, program: &mut Command, zones: u64, folder: &Path) -> anyhow::Result<(Usage, String)> {
    let file = folder.join(format!("modes.{mode}"));
    if mode != "tcp" {
        let usage = measure(program.env("KYMO", format!("{mode}:{}", file.display())))?;
        let bytes = file.metadata()?.len() as f64;
        fs::remove_file(file)?;
        return Ok((
            usage,
            if mode == "file" { format!(", {:.2} bytes a zone", bytes / zones as f64) } else { "".into() },
        ));
    }
    let mut recorder = Command::new(own("kymo")?);
    recorder
        .args(["record", "--no-kernel", "--seconds=600", "--listen=127.0.0.1:0", "-o"])
        .arg(&file)
        .stderr(Stdio::piped());
    let mut recorder = recorder.spawn()?;
    let mut lines = BufReader::new(recorder.stderr.take().context("no stderr")?).lines();
    let line = lines.next().context("the recorder said nothing")??;
    let usage = measure(program.env("KYMO", format!("tcp:{}", line.rsplit(' ').next().unwrap_or_default())))?;
    let summary = lines.map_while(Result::ok).collect::<Vec<_>>().join("\n");
    ensure!(recorder.wait()?.success(), "the recorder failed: {summary}");
    fs::remove_file(file)?;
    let kept = summary.split_once(" zones").and_then(|(before, _)| before.rsplit(' ').next()).unwrap_or("?");
    Ok((usage, format!(", {kept} zones arrived")))
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    let program = |workload: &[String]| {
        let mut program = Command::new(own("kymo-call-tree")?);
        program.args(workload);
        anyhow::Ok(program)
    };
    let clock = median_of(args.runs, thread_ns, |_| measure(&mut program(&workload("clock", args.zones, 1))?))?;
    println!("two clock reads: {:.1} ns", thread_ns(&clock));
    let tracy = peer("tracy-capture");
    for (shape, zones, threads) in
        [("flat", BURST, 1), ("flat", args.zones, 1), ("flat", args.zones, 2), ("tree", args.zones, 1)]
    {
        let workload = workload(shape, zones, threads);
        // Start-up outweighs a burst, and CPU time comes in steps of 10 ms.
        let all = |usage: &Usage| match zones {
            BURST => String::new(),
            _ => format!(", {:5.1} on all threads", usage.cpu_s * 1e9 / zones as f64),
        };
        println!("{shape}, {zones} zones on {threads} threads, in ns a zone:");
        for (mode, triggers) in MODES {
            let once = |_| run_once(mode, program(&workload)?.env("KYMO_TRIGGERS", triggers), zones, folder);
            let (usage, output) = median_of(args.runs, |(usage, _)| thread_ns(usage), once)?;
            let (name, wall) =
                (if triggers.is_empty() { mode } else { "ring, triggers" }, usage.figure("wall_ns_per_event")?);
            println!(
                "  {name:14} {:5.1} on the calling threads{}, {wall:.1} wall{output}",
                thread_ns(&usage),
                all(&usage)
            );
        }
        if let Some(tracy) = tracy.as_ref().filter(|_| zones > BURST && threads == 1) {
            let usage = capture(tracy, &workload, &folder.join("modes.tracy"))?.0;
            println!("  {:14} {:5.1} on the calling threads{}", "Tracy, tcp", thread_ns(&usage), all(&usage));
        }
    }
    Ok(())
}
