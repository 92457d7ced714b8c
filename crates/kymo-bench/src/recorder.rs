//! The recorder's CPU, memory and file size on random call trees, beside tracy-capture's.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{anyhow, ensure};
use kymo_analysis::Overview;
use kymo_store::Reader;

use crate::process::{Usage, measure, median_of, own, peer};
use crate::scores::{Goal, Scores};

/// `MODE ZONES THREADS`, as both call-tree programs take them.
pub fn workload(mode: &str, zones: u64, threads: u64) -> [String; 3] {
    [mode.to_owned(), zones.to_string(), threads.to_string()]
}

/// Runs one of the call-tree programs under `kymo record`, and checks that every event arrived.
pub fn record(program: &str, workload: &[String; 3], file: &Path) -> anyhow::Result<Usage> {
    let mut command = Command::new(own("kymo")?);
    // The Tracy program is built without system tracing.
    command.args(["record", "--no-kernel", "--force", "-o"]).arg(file);
    let usage = measure(command.arg("--").arg(own(program)?).args(workload))?;
    let Overview { tracks, allocations, .. } = kymo_analysis::overview(&Reader::open(file)?.trace());
    let stored = tracks.iter().map(|track| track.zones + track.lock_holds).sum::<u64>() + allocations;
    ensure!(stored as f64 == usage.figure("events")?, "{stored} events were stored, but: {}", usage.stdout);
    Ok(usage)
}

/// Runs the Tracy program beside tracy-capture, and returns the usage of each.
pub fn capture(capture: &Path, workload: &[String; 3], file: &Path) -> anyhow::Result<(Usage, Usage)> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
    let mut program = Command::new(own("tracy-call-tree")?);
    program.args(workload).env("TRACY_PORT", &port).env("TRACY_NO_EXIT", "1");
    let program = std::thread::spawn(move || measure(&mut program));
    let recorder = measure(Command::new(capture).args(["-f", "-a", "127.0.0.1", "-p", &port, "-o"]).arg(file))?;
    Ok((program.join().map_err(|_| anyhow!("the program's watcher panicked"))??, recorder))
}

/// Prints what a recording took, and gives the bytes of a zone in its file.
pub fn report(name: &str, usage: &Usage, zones: u64, file: &Path) -> anyhow::Result<f64> {
    let (cpu_ns, bytes) = (usage.cpu_s * 1e9 / zones as f64, file.metadata()?.len() as f64 / zones as f64);
    let Usage { peak_mb, wall_s, .. } = usage;
    println!("{name:32} {cpu_ns:6.1} ns CPU a zone {peak_mb:7.0} MB {bytes:6.2} bytes a zone {wall_s:7.1} s");
    Ok(bytes)
}

pub fn time_opening(name: &str, runs: usize, command: &mut Command) -> anyhow::Result<Usage> {
    let usage = median_of(runs, |usage: &Usage| usage.wall_s, |_| measure(command))?;
    println!("{name:32} {:8.1} ms {:7.0} MB", usage.wall_s * 1e3, usage.peak_mb);
    Ok(usage)
}

pub fn time_stats(file: &Path) -> anyhow::Result<Usage> {
    time_opening("kymo stats", 9, Command::new(own("kymo")?).arg("stats").arg(file))
}

pub fn compare(
    folder: &Path,
    mode: &str,
    zones: u64,
    threads: u64,
    runs: usize,
    scores: &mut Scores,
) -> anyhow::Result<()> {
    let (workload, cpu) = (workload(mode, zones, threads), |usage: &Usage| usage.cpu_s);
    let (file, tracy_file) = (folder.join(format!("{mode}.kymo")), folder.join(format!("{mode}.tracy")));
    let measure_peer = |tracy: PathBuf| {
        let usage = median_of(runs, cpu, |_| Ok(capture(&tracy, &workload, &tracy_file)?.1))?;
        anyhow::Ok((report("tracy-capture, Tracy client", &usage, zones, &tracy_file)?, usage.cpu_s))
    };
    let tracy = peer("tracy-capture").map(measure_peer).transpose()?;
    let mut score = |target, what: &str, measured, goal| {
        if mode == "tree" {
            scores.add(target, format!("{} M zones: {what}", zones / 1_000_000), measured, goal);
        }
    };
    for (program, client, target, goal) in [("kymo-call-tree", "kymo", 7, 6.0), ("tracy-call-tree", "Tracy", 6, 4.0)] {
        let usage = median_of(runs, cpu, |_| record(program, &workload, &file))?;
        let bytes = report(&format!("kymo record, {client} client"), &usage, zones, &file)?;
        score(8, &format!("recorder's MB, {client} client"), usage.peak_mb, Goal::AtMost(256.0));
        if let Some((tracy_bytes, tracy_cpu_s)) = tracy {
            score(
                target,
                &format!("times less recorder CPU, {client} client"),
                tracy_cpu_s / usage.cpu_s,
                Goal::AtLeast(goal),
            );
            score(9, &format!("times smaller a file, {client} client"), tracy_bytes / bytes, Goal::AtLeast(2.0));
        }
    }
    let stats = time_stats(&file)?;
    if let Some(export) = peer("tracy-csvexport").filter(|_| tracy.is_some()) {
        let tracy = time_opening("tracy-csvexport", runs, Command::new(export).arg(&tracy_file))?;
        score(10, "times faster to open and print statistics", tracy.wall_s / stats.wall_s, Goal::AtLeast(100.0));
    }
    Ok(())
}

pub fn record_huge(folder: &Path, zones: u64, threads: u64) -> anyhow::Result<(PathBuf, Usage)> {
    let file = folder.join("huge.kymo");
    record("kymo-call-tree", &workload("tree", zones, threads), &file).map(|usage| (file, usage))
}
