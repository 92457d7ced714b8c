//! Simulated recordings, written through ingest and flushed as a live one is.

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use kymo_ingest::Ingest;
use kymo_model::{FrameSet, Note, Sink, Site, SiteId, Time, TrackId, Value};

use crate::process::measure as measure_process;
use crate::recorder::print_recorder;

const FLUSH_NS: Time = 250_000_000;
const FRAME_NS: Time = 16_666_667;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(bound)) >> 64) as u64
    }

    pub fn log_uniform(&mut self, least: u64, most: u64) -> u64 {
        (least as f64 * (most as f64 / least as f64).powf(self.next() as f64 / u64::MAX as f64)) as u64
    }
}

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
}

struct Thread {
    track: TrackId,
    now: Time,
    zones: u64,
}

struct Simulation {
    sink: Ingest,
    random: Random,
    shape: Shape,
    sites: Vec<SiteId>,
    depth: u64,
    /// Work between two events takes up to `2^this` times 32 ns.
    work_octaves: u64,
    left: u64,
}

impl Simulation {
    fn work(&mut self, thread: &mut Thread) {
        let octave = 32 << self.random.below(self.work_octaves);
        thread.now += (octave + self.random.below(octave)) as Time;
    }

    fn tree(&mut self, thread: &mut Thread, depth: u64) {
        let per_depth = self.sites.len() as u64 / self.depth;
        let site = self.sites[(depth * per_depth + self.random.below(per_depth)) as usize];
        self.sink.begin(thread.track, thread.now, site);
        (self.left, thread.zones) = (self.left - 1, thread.zones + 1);
        if self.shape == Shape::Text {
            let key = self.sink.name("bytes");
            self.sink.annotate(thread.track, Note::Text(format!("request {:x}", self.random.next() >> 24).as_bytes()));
            self.sink.annotate(thread.track, Note::Field(key, Value::Uint(self.random.below(4096))));
        }
        self.work(thread);
        for _ in 0..if depth + 1 < self.depth { self.random.below(4) } else { 0 } {
            if self.left > 0 {
                self.tree(thread, depth + 1);
                self.work(thread);
            }
        }
        self.sink.end(thread.track, thread.now);
    }
}

pub fn write(shape: Shape, zones: u64, file: &Path) -> anyhow::Result<()> {
    let (thread_count, depth, work_octaves, zone_period) =
        if shape == Shape::Trickle { (100, 3, 13, 5_000_000) } else { (8, 8, 6, 1_000) };
    let mut sink = Ingest::create(file)?;
    let site = |line| Site { name: format!("site_{line:03}"), file: "synthetic.rs".into(), line, ..Site::default() };
    let sites = (0..if shape == Shape::Sites { 100_000 } else { 200 }).map(|line| sink.site(&site(line))).collect();
    let mut threads: Vec<_> =
        (0..thread_count).map(|tid| Thread { track: sink.thread(1, tid), now: 0, zones: 0 }).collect();
    let frames = sink.frame_set(1, FrameSet::DEFAULT);
    let mut simulation = Simulation { sink, random: Random(1), shape, sites, depth, work_octaves, left: zones };
    let mut until = 0;
    while simulation.left > 0 {
        until += FRAME_NS;
        for thread in &mut threads {
            while thread.now < until && simulation.left > 0 {
                simulation.tree(thread, 0);
                // Idle for a random time that keeps the thread at its rate.
                let behind = (thread.zones as Time * zone_period - thread.now).max(0) as u64;
                thread.now += (behind / 2 + simulation.random.below(behind + 1)) as Time;
            }
        }
        simulation.sink.frame_mark(frames, until);
        if until % FLUSH_NS < FRAME_NS {
            simulation.sink.flush()?;
        }
    }
    simulation.sink.finish()?;
    Ok(())
}

/// Writes the trace in a process of its own, to measure that. Its CPU time includes the simulation's.
pub fn measure(folder: &Path, shape: Shape, zones: Option<u64>) -> anyhow::Result<PathBuf> {
    let zones = zones.unwrap_or(if shape == Shape::Trickle { 100 * 200 * 8 * 3600 } else { 20_000_000 });
    let name = shape.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    let file = folder.join(&name).with_extension("kymo");
    if file.exists() {
        std::fs::remove_file(&file)?;
    }
    let usage =
        measure_process(Command::new(std::env::current_exe()?).args(["write", &name, &zones.to_string()]).arg(&file))?;
    print_recorder(&format!("simulated {name}"), &usage, zones, &file)?;
    Ok(file)
}
