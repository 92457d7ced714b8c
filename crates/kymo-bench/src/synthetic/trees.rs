//! Threads that emit random trees of zones.

use kymo_ingest::Ingest;
use kymo_model::{Note, Sink, SiteId, Time, TrackId, Value};

use super::{Shape, Simulation};
use crate::random::Random;

struct Thread {
    track: TrackId,
    now: Time,
    zones: u64,
}

pub struct Trees {
    threads: Vec<Thread>,
    /// The mean time between two zones of a thread.
    zone_period: Time,
    grower: Grower,
}

struct Grower {
    random: Random,
    shape: Shape,
    sites: Vec<SiteId>,
    depth: u64,
    /// Work between two events takes up to `2^this` times 32 ns.
    work_octaves: u64,
    left: u64,
}

impl Grower {
    fn work(&mut self, thread: &mut Thread) {
        let octave = 32 << self.random.below(self.work_octaves);
        thread.now += (octave + self.random.below(octave)) as Time;
    }

    fn children(&mut self, depth: u64) -> u64 {
        match self.shape {
            _ if depth + 1 >= self.depth => 0,
            Shape::Deep => (self.random.below(self.depth) > 0).into(),
            _ => self.random.below(4),
        }
    }

    fn tree(&mut self, sink: &mut Ingest, thread: &mut Thread, depth: u64) {
        let per_level = self.sites.len() / self.depth.min(8) as usize;
        let site = self.random.pick(&self.sites[depth as usize % 8 * per_level..][..per_level]);
        sink.begin(thread.track, thread.now, site);
        (self.left, thread.zones) = (self.left - 1, thread.zones + 1);
        if self.shape == Shape::Text {
            let key = sink.name("bytes");
            sink.annotate(thread.track, Note::Text(format!("request {:x}", self.random.word() >> 24).as_bytes()));
            sink.annotate(thread.track, Note::Field(key, Value::Uint(self.random.below(4096))));
        }
        self.work(thread);
        for _ in 0..self.children(depth) {
            if self.left > 0 {
                self.tree(sink, thread, depth + 1);
                self.work(thread);
            }
        }
        sink.end(thread.track, thread.now);
    }
}

impl Trees {
    pub fn new(sink: &mut Ingest, shape: Shape, zones: u64) -> Trees {
        let (threads, depth, work_octaves, zone_period) = match shape {
            Shape::Trickle => (100, 3, 13, 5_000_000),
            Shape::Crowd => (2000, 8, 6, 1_000_000),
            Shape::Deep => (8, 2000, 6, 1_000),
            _ => (8, 8, 6, 1_000),
        };
        // A small trace has no more sites and threads than it uses.
        let sites = super::sites(sink, if shape == Shape::Sites { zones.clamp(200, 100_000) as u32 } else { 200 });
        let threads = (0..zones.min(threads)).map(|tid| Thread { track: sink.thread(1, tid), now: 0, zones: 0 });
        let grower = Grower { random: Random(1), shape, sites, depth, work_octaves, left: zones };
        Trees { threads: threads.collect(), zone_period, grower }
    }
}

impl Simulation for Trees {
    fn run_until(&mut self, sink: &mut Ingest, time: Time) -> bool {
        for thread in &mut self.threads {
            while thread.now < time && self.grower.left > 0 {
                self.grower.tree(sink, thread, 0);
                // Idle for a random time that keeps the thread at its rate.
                let behind = (thread.zones as Time * self.zone_period - thread.now).max(0) as u64;
                thread.now += (behind / 2 + self.grower.random.below(behind + 1)) as Time;
            }
        }
        self.grower.left > 0
    }
}
