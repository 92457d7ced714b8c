//! Simulated recordings, written through ingest and flushed as a live one is.

mod system;
mod trees;

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use kymo_ingest::Ingest;
use kymo_model::{FrameSet, Sink, Site, SiteId, Time};

use self::system::System;
use self::trees::Trees;
use crate::process::{Usage, measure};

const FLUSH_NS: Time = 250_000_000;
const FRAME_NS: Time = 16_666_667;
/// A trace idles until then, so that it has frames enough to explain.
const LEAST_NS: Time = 30 * FRAME_NS;

/// The zones of 8 hours of [`Shape::Trickle`].
pub const TRICKLE_ZONES: u64 = 100 * 200 * 8 * 3600;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Shape {
    /// 100 threads at 200 zones a second each, in random trees 3 deep, with 200 sites
    Trickle,
    /// 8 busy threads, 8 deep, with 200 sites
    Threads,
    /// The same with 100,000 sites
    Sites,
    /// The same with unique text and a field on every zone
    Text,
    /// The same on 2,000 threads
    Crowd,
    /// 8 busy threads, in recursion up to 2,000 deep
    Deep,
    /// Allocations with stacks, of which about 200,000 are live, and a few zones
    Allocations,
    /// Holds of 1,000 locks, some contended, and a few zones
    Locks,
    /// Switches and wake-ups of 200 threads on 16 cores, and a few zones
    Switches,
    /// Samples of 50,000 stacks, and a few zones
    Samples,
    /// Messages, typed events and plot points, and a few zones
    Messages,
}

impl Shape {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn is_mostly_zones(self) -> bool {
        matches!(self, Shape::Trickle | Shape::Threads | Shape::Sites | Shape::Text | Shape::Crowd | Shape::Deep)
    }
}

/// A program that has a number of events to emit.
trait Simulation {
    /// Returns whether it has more.
    fn run_until(&mut self, sink: &mut Ingest, time: Time) -> bool;
}

fn sites(sink: &mut Ingest, count: u32) -> Vec<SiteId> {
    let site = |line| Site { name: format!("site_{line:03}"), file: "synthetic.rs".into(), line, ..Site::default() };
    (0..count).map(|line| sink.site(&site(line))).collect()
}

pub fn write(shape: Shape, events: u64, file: &Path) -> anyhow::Result<()> {
    let mut sink = Ingest::create(file)?;
    let mut simulation: Box<dyn Simulation> = match shape.is_mostly_zones() {
        true => Box::new(Trees::new(&mut sink, shape, events)),
        false => Box::new(System::new(&mut sink, shape, events)),
    };
    let frames = sink.frame_set(1, FrameSet::DEFAULT);
    let (mut until, mut has_more) = (0, true);
    while has_more || until < LEAST_NS {
        until += FRAME_NS;
        has_more = has_more && simulation.run_until(&mut sink, until);
        sink.frame_mark(frames, until);
        if until % FLUSH_NS < FRAME_NS {
            sink.flush()?;
        }
    }
    sink.finish()?;
    Ok(())
}

/// Writes the trace in a process of its own, to measure that. Its CPU time includes the simulation's.
pub fn record(folder: &Path, shape: Shape, events: u64) -> anyhow::Result<(PathBuf, Usage)> {
    let file = folder.join(format!("{}-{events}.kymo", shape.name()));
    if file.exists() {
        std::fs::remove_file(&file)?;
    }
    let mut writer = Command::new(std::env::current_exe()?);
    let usage = measure(writer.args(["write", &shape.name(), &events.to_string()]).arg(&file))?;
    Ok((file, usage))
}
