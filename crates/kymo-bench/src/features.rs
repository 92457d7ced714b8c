//! What each kind of event costs the program and the recorder, from Rust and from C.

use std::future::Future;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::task::{Context, Waker};
use std::time::Instant;

use anyhow::Context as _;

use crate::adapters::compile;
use crate::process::{Usage, measure, median_of, own};

/// A name, and what emits the event of some index.
type Feature = (&'static str, fn(u64));

/// `programs/features.cpp` has the same, where C has them.
const FEATURES: [Feature; 14] = [
    ("zone", |_| drop(kymo::zone_guard!("zone"))),
    ("zone-with-field", |index| drop(kymo::zone_guard!("zone", index = index))),
    ("zone-with-text", |index| drop(kymo::zone_guard!("zone", text: NAMES[index as usize % NAMES.len()]))),
    ("zone-named-at-run-time", |index| drop(kymo::zone_guard!(NAMES[index as usize % NAMES.len()]))),
    ("zone-with-stack", |_| drop(kymo::zone_guard!("zone", stack: true))),
    ("frame", |_| kymo::frame!()),
    ("plot", |index| kymo::plot!("plot", index)),
    ("message", |index| kymo::message!("loaded asset {index}")),
    ("event", |index| kymo::event!("cache.miss", key = index)),
    ("span", |_| drop(kymo::span!("span"))),
    ("task", |_| poll_once(kymo::task!("task", async {}))),
    ("flow", |_| {
        kymo::zone!("zone");
        kymo::Flow::begin().end();
    }),
    ("allocation", |index| {
        POOL.allocated(64 + index as usize % 4096 * 64, 64);
        POOL.freeing(64 + index as usize % 4096 * 64);
    }),
    ("lock", |_| drop(MUTEX.lock())),
];
const NAMES: [&str; 4] = ["textures/stone.png", "meshes/tree.obj", "sounds/step.ogg", "scripts/door.lua"];
static POOL: kymo::Pool = kymo::Pool::new("pool");
static MUTEX: kymo::Mutex<()> = kymo::Mutex::new(());

/// So many of the largest fit the ring.
const BURST: u64 = 200_000;

fn poll_once(future: impl Future) {
    let _ = black_box(std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())));
}

#[derive(clap::Args)]
pub struct Args {
    /// The events of a sustained run
    #[arg(default_value_t = 2_000_000)]
    events: u64,
}

pub fn emit(feature: &str, events: u64) -> anyhow::Result<()> {
    let (_, emit) = FEATURES.iter().find(|(name, _)| *name == feature).context("no such feature")?;
    // Makes the ring before anything is timed.
    black_box(kymo::is_recording());
    let started = Instant::now();
    (0..events).for_each(emit);
    println!("wall_ns_per_event {}", started.elapsed().as_nanos() as f64 / events as f64);
    Ok(())
}

fn wall_ns(usage: &Usage) -> f64 {
    usage.figure("wall_ns_per_event").unwrap_or(f64::NAN)
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    let (rust, file) = (std::env::current_exe()?, folder.join("features.kymo"));
    let c = compile("kymo-bench/programs/features.cpp", "libkymo_c.a", folder)?;
    let record = |program: &Path, feature: &str, events: u64| {
        let mut kymo = Command::new(own("kymo")?);
        kymo.args(["record", "--no-kernel", "--force", "-o"]).arg(&file).arg("--").arg(program);
        measure(kymo.args(["emit", feature, &events.to_string()]))
    };
    println!("{:24} ns in a burst: Rust, C | the recorder: ns of CPU, MB, bytes each", "");
    for (feature, _) in FEATURES {
        let burst = |program| median_of(5, wall_ns, |_| record(program, feature, BURST)).map(|usage| wall_ns(&usage));
        let (from_rust, from_c) = (burst(&rust)?, burst(&c)?);
        let Usage { cpu_s, peak_mb, .. } = record(&rust, feature, args.events)?;
        let [cpu_ns, bytes] = [cpu_s * 1e9, file.metadata()?.len() as f64].map(|total| total / args.events as f64);
        println!("{feature:24} {from_rust:14.1} {from_c:7.1} | {cpu_ns:15.0} {peak_mb:10.0} {bytes:8.1}");
    }
    Ok(())
}
