//! What switches and samples cost, and how true they are, beside perf.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, ensure};
use kymo_model::system::{ThreadState, Turn};
use kymo_testkit::Loaded;

use crate::process::{Usage, measure, median_of, own, peer};

const SCENARIO: &str = "kymo-kernel-scenario";

#[derive(clap::Args)]
pub struct Args {
    /// How long the programs that check the clocks sleep, in steps of 30 ms
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    drift: u64,
    /// Check only the clocks
    #[arg(long)]
    only_drift: bool,
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    if !args.only_drift {
        start_up(folder)?;
        accounts(folder)?;
        samples(folder, args.runs)?;
        switches(folder)?;
    }
    let sleeps = (args.drift * 1000 / 30).to_string();
    let mut tracy = recorder(&folder.join("tracy.kymo"), &[], own("tracy-scenarios-82")?, &["sleeps"])?;
    tracy.env("SLEEPS", &sleeps);
    let tracy = std::thread::spawn(move || measure(&mut tracy));
    drift("kymo client", &record(folder, &["sleeps", &sleeps])?.1)?;
    tracy.join().ok().context("the recorder's watcher panicked")??;
    drift("Tracy client", &Loaded::open(&folder.join("tracy.kymo")))
}

fn recorder(file: &Path, options: &[&str], program: PathBuf, arguments: &[&str]) -> anyhow::Result<Command> {
    let mut command = Command::new(own("kymo")?);
    command.args(["record", "--force", "-o"]).arg(file).args(options).arg("--").arg(program).args(arguments);
    Ok(command)
}

fn record(folder: &Path, scenario: &[&str]) -> anyhow::Result<(Usage, Loaded)> {
    let file = folder.join("kernel.kymo");
    Ok((measure(&mut recorder(&file, &[], own(SCENARIO)?, scenario)?)?, Loaded::open(&file)))
}

fn turns<'a>(loaded: &'a Loaded, thread: &str) -> impl Iterator<Item = &'a Turn> {
    let tid = loaded.catalog().tracks.iter().find(|(_, track)| track.name == thread).and_then(|(_, track)| track.tid);
    loaded.turns.iter().filter(move |turn| Some(turn.tid) == tid)
}

fn start_up(folder: &Path) -> anyhow::Result<()> {
    for options in [&["--no-kernel"][..], &[]] {
        let mut command = recorder(&folder.join("true.kymo"), options, "true".into(), &[])?;
        let mut median_ms = |pause| {
            let run = |_| {
                std::thread::sleep(pause);
                measure(&mut command)
            };
            anyhow::Ok(median_of(7, |usage: &Usage| usage.wall_s, run)?.wall_s * 1e3)
        };
        // The kernel takes a while to release one recording's tracepoints, and the next has to wait for that.
        let (alone, in_a_row) = (median_ms(Duration::from_millis(300))?, median_ms(Duration::ZERO)?);
        println!("kymo record {:11} -- true {alone:6.1} ms, or {in_a_row:.1} ms right after another", options.concat());
    }
    Ok(())
}

fn accounts(folder: &Path) -> anyhow::Result<()> {
    for (scenario, threads) in [(["turns", "40"], &["turns"][..]), (["pinned", "500"], &["first", "second"])] {
        let (usage, loaded) = record(folder, &scenario)?;
        for thread in threads {
            let ours: u64 = turns(&loaded, thread).map(|turn| turn.running.duration()).sum();
            let excess = (ours as f64 / usage.figure(&format!("{thread}.cpu_ns"))? - 1.0) * 100.0;
            println!("on a core, {thread:6} {:7.1} ms, {excess:+.2}% from the kernel's account", ours as f64 / 1e6);
        }
    }
    Ok(())
}

fn print_hottest<'a>(name: &str, functions: impl Iterator<Item = &'a str>) {
    let mut counts = HashMap::<&str, usize>::new();
    functions.for_each(|function| *counts.entry(function.rsplit("::").next().unwrap_or_default()).or_default() += 1);
    let (total, mut ranked) = (counts.values().sum::<usize>(), Vec::from_iter(counts));
    ranked.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let shares = ranked.iter().take(3).map(|(function, count)| format!("{function} {}%", count * 100 / total));
    println!("{name:5} {total} samples: {}", shares.collect::<Vec<_>>().join(", "));
}

fn samples(folder: &Path, runs: usize) -> anyhow::Result<()> {
    let (workload, file) = (["hot", "5000"], folder.join("hot.kymo"));
    let mut recorded = recorder(&file, &[], own(SCENARIO)?, &workload)?;
    // In pairs, so that a change in the machine's speed touches both.
    let pair = |_| {
        let (alone, usage) = (measure(Command::new(own(SCENARIO)?).args(workload))?, measure(&mut recorded)?);
        let slowdown = |figure| anyhow::Ok((usage.figure(figure)? / alone.figure(figure)? - 1.0) * 100.0);
        Ok((slowdown("wall_ns")?, slowdown("cpu_ns")?, usage))
    };
    let (wall, cpu, usage) = median_of(runs, |result: &(f64, f64, Usage)| result.0, pair)?;
    println!("at 1 kHz the program slows by {wall:+.1}%, and takes {cpu:+.1}% CPU");
    let print_cost = |name: &str, cpu_s: f64, file: &Path| {
        println!("{name:19} {:6.0} ms CPU {:9.1} kB", cpu_s * 1e3, file.metadata()?.len() as f64 / 1e3);
        anyhow::Ok(())
    };
    print_cost("kymo", usage.cpu_s, &file)?;
    let usage = measure(&mut recorder(&file, &["--scheduling=none"], own(SCENARIO)?, &workload)?)?;
    print_cost("kymo, samples alone", usage.cpu_s, &file)?;
    let loaded = Loaded::open(&file);
    let catalog = loaded.catalog();
    let innermost =
        loaded.samples.iter().filter(|it| !it.blocking).map(|it| &catalog.code[catalog.stacks[it.stack].code]);
    print_hottest("kymo", innermost.map(|code| code.lines.last().map_or("", |line| &line.function)));

    let (Some(perf), data) = (peer("perf"), folder.join("perf.data")) else { return Ok(()) };
    let mut record = Command::new(&perf);
    record.args(["record", "-N", "-F", "1000", "--call-graph", "dwarf", "-o"]).arg(&data).arg(own(SCENARIO)?);
    let recording = measure(record.args(workload))?;
    let slowdown = (recording.figure("cpu_ns")? / usage.figure("cpu_ns")? - 1.0) * 100.0;
    println!("under perf the program takes {slowdown:+.1}% CPU against kymo's samples alone");
    let script = |options: &[&str]| measure(Command::new(&perf).args(["script", "-i"]).arg(&data).args(options));
    let resolving = script(&[])?;
    print_cost("perf record, script", recording.cpu_s + resolving.cpu_s + resolving.children_cpu_s, &data)?;
    let innermost = script(&["--hide-call-graph", "-F", "ip,sym"])?.stdout;
    print_hottest("perf", innermost.lines().filter_map(|line| line.split_whitespace().nth(1)));
    Ok(())
}

fn switches(folder: &Path) -> anyhow::Result<()> {
    let (usage, loaded) = record(folder, &["ping-pong", "300000"])?;
    let made = usage.figure("first.switches")? + usage.figure("second.switches")?;
    let kept = turns(&loaded, "first").count() + turns(&loaded, "second").count();
    let (rate, cpu_ns) = (made / usage.figure("wall_ns")? * 1e9, usage.cpu_s * 1e9 / made);
    println!("{made} switches, {rate:.0} a second: {kept} stays kept, at {cpu_ns:.0} ns of the recorder's CPU each");
    loaded.anomalies.iter().for_each(|anomaly| println!("  {}: {}", anomaly.kind, anomaly.count));
    Ok(())
}

/// How far inside its zone each sleep's two switches lie. If the clocks drift, one margin grows and the other shrinks.
fn drift(name: &str, loaded: &Loaded) -> anyhow::Result<()> {
    let zones = loaded.zones_named("sleep");
    let tid = loaded.catalog().tracks[zones.first().context("no zones came")?.id.track].tid;
    let is_sleep = |turn: &&Turn| Some(turn.tid) == tid && turn.state == ThreadState::Sleeping;
    let mut sleeps: Vec<&Turn> = loaded.turns.iter().filter(is_sleep).collect();
    sleeps.sort_by_key(|turn| turn.left);
    let margins = zones.iter().filter_map(|zone| {
        let sleep = sleeps[..sleeps.partition_point(|turn| turn.left < zone.start.midpoint(zone.end))].last()?;
        Some([sleep.left - zone.start, zone.end - sleep.running.start])
    });
    let margins: Vec<[i64; 2]> = margins.collect();
    ensure!(margins.len() >= 10, "too few sleeps were seen");
    let count = |is_so: fn(&i64) -> bool| margins.as_flattened().iter().filter(|margin| is_so(margin)).count();
    let (outside, far) = (count(|&margin| margin < 0), count(|&margin| margin.abs() > 20_000));
    println!(
        "{name}: of {} switches, {outside} lie outside their zone, and {far} over 20 µs from its edge",
        count(|_| true)
    );
    let tenth = margins.len() / 10;
    for (part, margins) in [("first", &margins[..tenth]), ("last", &margins[margins.len() - tenth..])] {
        let [out, back] = [0, 1].map(|side| {
            let mut margins: Vec<i64> = margins.iter().map(|margins| margins[side]).collect();
            *margins.select_nth_unstable(tenth / 2).1 as f64 / 1e3
        });
        println!("  {part:5} tenth, median: out {out:.1} µs after the begin, in {back:.1} µs before the end");
    }
    Ok(())
}
