//! What an empty zone, an allocation and a lock cost the program, in a burst that fits the ring and in a sustained run.

use std::path::Path;
use std::process::Command;

use kymo_model::{Gap, GapKind};
use kymo_store::{Reader, Selection, Table};

use crate::process::{Usage, measure, median_of, own, peer};
use crate::recorder::{capture, record, workload};
use crate::scores::{Goal, Scores};

/// Each mode, what it counts, how many of those fit the ring as a burst, and how many zones take the room of one.
const MODES: [(&str, &str, u64, u64); 3] =
    [("flat", "zones", 1_000_000, 1), ("alloc", "allocations", 400_000, 4), ("lock", "lock holds", 400_000, 4)];

#[derive(clap::Args)]
pub struct Args {
    /// The zones of a sustained run, which has a quarter as many allocations or locks
    #[arg(default_value_t = 20_000_000)]
    zones: u64,
    /// Tracy's sustained runs are slow, and are made once
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

pub fn thread_ns(usage: &Usage) -> f64 {
    usage.figure("thread_ns_per_event").unwrap_or(f64::NAN)
}

pub fn waited_ns(file: &Path) -> anyhow::Result<i64> {
    let (trace, mut waited) = (Reader::open(file)?.trace(), 0);
    trace.visit_pages(trace.roots(Table::GAPS), &Selection::all(), |gaps: &Vec<Gap>| {
        waited += gaps.iter().filter(|gap| gap.kind == GapKind::Waited).map(|gap| gap.end - gap.start).sum::<i64>();
    });
    Ok(waited)
}

pub fn run(folder: &Path, &Args { zones, runs }: &Args, scores: &mut Scores) -> anyhow::Result<()> {
    let unrecorded = |name: &str, workload: &[String; 3]| {
        let mut alone = Command::new(own("kymo-call-tree")?);
        alone.args(workload);
        let ns = thread_ns(&median_of(runs, thread_ns, |_| measure(&mut alone))?);
        println!("  {name} {ns:.1}");
        anyhow::Ok(ns)
    };
    let off_ns = unrecorded("a zone with no recorder, in ns:", &workload("flat", zones, 1))?;
    scores.add(1, "ns a zone with no recorder", off_ns, Goal::AtMost(1.0));
    let (file, tracy) = (folder.join("flat.kymo"), peer("tracy-capture"));
    let cases = MODES.into_iter().flat_map(|(mode, what, burst, weight)| {
        let sizes = [(true, burst), (false, zones / weight)];
        sizes.into_iter().flat_map(move |size| [1, 2].map(|threads| (mode, what, size, threads)))
    });
    for (mode, what, (is_burst, events), threads) in cases {
        let (clock, workload) = (workload("clock", events, threads), workload(mode, events, threads));
        let case = format!("{events} {what}, {threads} threads");
        // Start-up outweighs a burst, and CPU time comes in steps of 10 ms.
        let all_threads = |cpu_s: f64| match is_burst {
            true => String::new(),
            false => format!(", {:5.1} on all threads", cpu_s * 1e9 / events as f64),
        };
        println!("{case}, in ns each:");
        let recorded = |_| Ok((record("kymo-call-tree", &workload, &file)?, waited_ns(&file)?));
        let (usage, waited) = median_of(runs, |(usage, _)| thread_ns(usage), recorded)?;
        let (wall, waited) = (usage.figure("wall_ns_per_event")?, waited as f64 / events as f64);
        let cpu = all_threads(usage.children_cpu_s);
        println!("  kymo  {:5.1} on the calling threads{cpu}, {wall:.1} wall, {waited:.1} waiting", thread_ns(&usage));
        if mode == "flat" {
            let ratio = thread_ns(&usage) / unrecorded("two clock reads", &clock)?;
            scores.add(1, format!("{case}: times the clock reads"), ratio, Goal::AtMost(1.1));
        }
        if let Some(tracy) = &tracy {
            let (kymo, runs) = (usage, if is_burst { runs } else { 1 });
            let usage = median_of(runs, thread_ns, |_| Ok(capture(tracy, &workload, &folder.join("flat.tracy"))?.0))?;
            let cpu = all_threads(usage.cpu_s);
            println!("  Tracy {:5.1} on the calling threads{cpu}, {:.0} MB", thread_ns(&usage), usage.peak_mb);
            let (on_callers, on_all) = (thread_ns(&usage) / thread_ns(&kymo), usage.cpu_s / kymo.children_cpu_s);
            match mode {
                "flat" if is_burst => {}
                "flat" => scores.add(2, format!("{case}: times less on all threads"), on_all, Goal::AtLeast(2.4)),
                _ => scores.add(
                    if mode == "lock" { 4 } else { 3 },
                    format!("{case}: times less"),
                    on_callers,
                    Goal::AtLeast(3.0),
                ),
            }
        }
    }
    Ok(())
}
