//! Programs whose events are mostly of one kind that is not a zone.

use kymo_ingest::Ingest;
use kymo_model::code::{Code, SourceLine};
use kymo_model::event::{Event, Scope};
use kymo_model::system::{Access, Lock, MemoryCall, Sample, Switch, ThreadState};
use kymo_model::{
    CodeId, EventSink, LockId, Message, PoolId, Severity, Sink, SiteId, StackId, SystemSink, Time, TrackId, Value,
};

use super::{Shape, Simulation};
use crate::random::Random;

const EVENTS_PER_ZONE: u64 = 100;
const CORES: usize = 16;
const LIVE_BLOCKS: u64 = 200_000;

pub struct System {
    shape: Shape,
    random: Random,
    now: Time,
    left: u64,
    /// A thread's id is its place here, plus 1.
    tracks: Vec<TrackId>,
    sites: Vec<SiteId>,
    stacks: Vec<StackId>,
    locks: Vec<LockId>,
    pool: Option<PoolId>,
    on_core: [Option<u64>; CORES],
}

/// Stacks that grow from one another, over a tenth as many functions.
fn stacks(sink: &mut Ingest, random: &mut Random, count: u64) -> Vec<StackId> {
    let mut function = |number: u64| {
        let (address, file) = (0x1000 + number * 64, format!("file_{}.rs", number % 100));
        let lines = vec![SourceLine { function: format!("function_{number}"), file, line: number as u32 }];
        let (id, _) = sink.code(1, address);
        sink.describe_code(id, Code { address, image: "synthetic".into(), symbol: address, lines });
        id
    };
    let functions: Vec<CodeId> = (0..count.div_ceil(10)).map(&mut function).collect();
    let mut all: Vec<Vec<CodeId>> = vec![Vec::new()];
    for _ in 0..count {
        let caller = &all[all.len() - 1 - random.below(all.len().div_ceil(3) as u64) as usize];
        all.push([&[random.pick(&functions)], &caller[..]].concat());
    }
    all.iter().filter_map(|calls| sink.stack(calls)).collect()
}

impl System {
    pub fn new(sink: &mut Ingest, shape: Shape, events: u64) -> System {
        let (mut random, sites) = (Random(1), super::sites(sink, 200));
        let only_for = |shapes: &[Shape], count: u64| if shapes.contains(&shape) { count.min(events) } else { 0 };
        let tracks: Vec<_> = (1..=only_for(&[Shape::Switches], 200).max(8)).map(|tid| sink.thread(1, tid)).collect();
        tracks.iter().for_each(|&track| sink.begin(track, 0, sites[0]));
        let stacks = stacks(sink, &mut random, only_for(&[Shape::Allocations, Shape::Samples], 50_000));
        let locks = (0..only_for(&[Shape::Locks], 1000))
            .map(|_| sink.add_lock(Lock { site: random.pick(&sites), name: None }))
            .collect();
        let pool = (shape == Shape::Allocations).then(|| sink.pool(1, "default"));
        System { shape, random, now: 0, left: events, tracks, sites, stacks, locks, pool, on_core: [None; CORES] }
    }

    fn tick(&mut self) -> Time {
        self.now += 100 + self.random.below(1000) as Time;
        self.now
    }

    /// Most blocks die young, and the rest when their address comes up again.
    fn allocate(&mut self, sink: &mut Ingest, pool: PoolId, track: TrackId) {
        let slot = if self.random.below(10) == 0 { self.random.below(LIVE_BLOCKS) } else { self.random.below(64) };
        let address = 0x7f00_0000_0000 + slot * 4096;
        if sink.is_live(pool, address) {
            sink.free(pool, address, MemoryCall { time: self.tick(), track, stack: None });
        }
        let call = MemoryCall { time: self.tick(), track, stack: Some(self.random.pick(&self.stacks)) };
        sink.allocate(pool, address, 16 << self.random.below(8), call);
    }

    fn hold_lock(&mut self, sink: &mut Ingest, track: TrackId) {
        let (lock, rival) = (self.random.pick(&self.locks), self.random.pick(&self.tracks));
        sink.lock_obtain(lock, track, self.tick(), Access::Exclusive);
        let is_contended = rival != track && self.random.below(8) == 0;
        if is_contended {
            sink.lock_wait(lock, rival, self.tick(), Access::Exclusive);
        }
        sink.lock_release(lock, Some(track), self.tick(), Access::Exclusive);
        if is_contended {
            sink.lock_obtain(lock, rival, self.tick(), Access::Exclusive);
            sink.lock_release(lock, Some(rival), self.tick(), Access::Exclusive);
        }
    }

    fn switch(&mut self, sink: &mut Ingest) {
        let (cpu, tid) = (self.random.below(CORES as u64), 1 + self.random.below(self.tracks.len() as u64));
        let to = Some(tid).filter(|_| !self.on_core.contains(&Some(tid)));
        if to.is_some() {
            sink.wakeup(tid, self.tick(), Some(self.random.below(CORES as u64) as u32));
        }
        let from = std::mem::replace(&mut self.on_core[cpu as usize], to);
        let state = self.random.pick(&[ThreadState::Runnable, ThreadState::Sleeping]);
        sink.switch(Switch { cpu: cpu as u32, time: self.tick(), from, state, wait_reason: None, to });
    }

    fn report(&mut self, sink: &mut Ingest, track: TrackId) {
        let (time, number) = (self.tick(), self.random.below(1 << 20));
        match number % 3 {
            0 => {
                let text = format!("loaded asset {number} in {} us", self.random.below(5000)).into_bytes();
                sink.message(Message { track, time, severity: Severity::Info, colour: None, stack: None, text });
            }
            1 => {
                let (site, key) = (self.random.pick(&self.sites), sink.name("bytes"));
                let event = Event { track, time, site, category: None, scope: Scope::Thread };
                sink.event(event, &[(key, Value::Uint(number))]);
            }
            _ => {
                let plot = sink.plot(1, self.random.pick(&["entities", "draw calls", "heap", "voices"]));
                sink.plot_point(plot, time, number as f64);
            }
        }
    }
}

impl Simulation for System {
    fn run_until(&mut self, sink: &mut Ingest, time: Time) -> bool {
        while self.now < time && self.left > 0 {
            self.left -= 1;
            let track = self.random.pick(&self.tracks);
            if self.left.is_multiple_of(EVENTS_PER_ZONE) {
                sink.end(track, self.now);
                sink.begin(track, self.now, self.random.pick(&self.sites));
            }
            match (self.shape, self.pool) {
                (_, Some(pool)) => self.allocate(sink, pool, track),
                (Shape::Locks, _) => self.hold_lock(sink, track),
                (Shape::Switches, _) => self.switch(sink),
                (Shape::Samples, _) => {
                    let (time, stack) = (self.tick(), self.random.pick(&self.stacks));
                    sink.sample(Sample { track, time, stack, blocking: false });
                }
                _ => self.report(sink, track),
            }
        }
        if self.left == 0 {
            self.tracks.iter().for_each(|&track| sink.end(track, self.now));
        }
        self.left > 0
    }
}
