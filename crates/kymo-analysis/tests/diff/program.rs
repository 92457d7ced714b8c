//! A simulated game on a simulated machine.

use std::sync::Arc;

use kymo_analysis::diff::{Diff, Row, Verdict, diff};
use kymo_ingest::Ingest;
use kymo_model::system::MemoryCall;
use kymo_model::{FrameSet, Sink, Site, SystemSink, Time};
use kymo_store::{Reader, Trace};
use kymo_testkit::Scratch;

/// Uniform between −1 and 1.
struct Random(u64);

impl Random {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((self.0 ^ self.0 >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) as i64) as f64 / i64::MAX as f64
    }
}

#[derive(Clone)]
pub struct Part {
    pub site: Site,
    pub ns: f64,
    pub calls: u32,
    /// Every tenth frame, a call takes this many times as long.
    pub hitch: f64,
}

/// Each frame runs `update`, with the next two parts inside it, and then the rest.
#[derive(Clone)]
pub struct Program {
    pub parts: Vec<Part>,
    pub frames: u32,
    pub marks_frames: bool,
    pub peak_bytes: u64,
    /// The most that a whole run is slowed by. Sites respond unequally.
    pub run_noise: f64,
    /// The chance that a call is preempted for 4 ms.
    pub preemption: f64,
}

pub fn part(name: &str, file: &str, line: u32, ns: f64) -> Part {
    Part { site: Site { name: name.into(), file: file.into(), line, ..Site::default() }, ns, calls: 1, hitch: 1.0 }
}

pub fn trace(write: impl FnOnce(&mut Ingest)) -> Arc<Trace> {
    Reader::open(&Scratch::with(write).path).unwrap().trace()
}

impl Program {
    pub fn quiet() -> Program {
        let names = ["update", "physics", "ai", "input", "cull", "draw", "hud", "audio"];
        let parts = (1..).zip(names).map(|(line, name)| part(name, "src/game.rs", line, 2e4 * f64::from(line)));
        let parts = parts.collect();
        Program { parts, frames: 60, marks_frames: true, peak_bytes: 1 << 20, run_noise: 0.0, preemption: 0.0 }
    }

    pub fn noisy() -> Program {
        Program { run_noise: 0.25, preemption: 0.03, ..Program::quiet() }
    }

    pub fn with(mut self, name: &str, change: impl Fn(&mut Part)) -> Program {
        self.parts.iter_mut().filter(|part| name == "*" || part.site.name == name).for_each(change);
        self
    }

    pub fn write(&self, sink: &mut Ingest, seed: u64) {
        let (mut random, mut now) = (Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)), 0);
        let (track, set, pool) = (sink.thread(1, 1), sink.frame_set(1, FrameSet::DEFAULT), sink.pool(1, "heap"));
        let slowness = self.run_noise * random.next().abs();
        let speed = |index: usize| (1.0 + slowness * (0.7 + 0.2 * (index % 4) as f64)) * (1.0 + 0.02 * random.next());
        let speeds: Vec<f64> = (0..self.parts.len()).map(speed).collect();
        let sites: Vec<_> = self.parts.iter().map(|part| sink.site(&part.site)).collect();
        sink.allocate(pool, 8, self.peak_bytes, MemoryCall { time: 0, track, stack: None });
        let mut drift = 0.0;
        for frame in 0..self.frames {
            drift = 0.9 * drift + 0.02 * random.next();
            for (index, part) in self.parts.iter().enumerate() {
                for _ in 0..part.calls {
                    sink.begin(track, now, sites[index]);
                    let hitch = if frame % 10 == 0 { part.hitch } else { 1.0 };
                    now += (part.ns * hitch * speeds[index] * (drift + 0.1 * random.next()).exp()) as Time;
                    now += if random.next().abs() < self.preemption { 4_000_000 } else { 0 };
                    if index > 0 {
                        sink.end(track, now);
                    }
                }
                if index == 2 {
                    sink.end(track, now);
                }
            }
            if self.marks_frames {
                sink.frame_mark(set, now);
            }
        }
    }

    pub fn runs(&self, first_seed: u64, count: u64) -> Vec<Arc<Trace>> {
        (first_seed..first_seed + count).map(|seed| trace(|sink| self.write(sink, seed))).collect()
    }

    pub fn against(&self, new: &Program, runs: u64) -> Diff {
        diff(&self.runs(1, runs), &new.runs(101, runs)).unwrap()
    }
}

pub fn row<'a>(diff: &'a Diff, name: &str) -> &'a Row {
    diff.rows.iter().find(|row| row.name == name).unwrap()
}

/// The rows that changed, in their order.
pub fn changes(diff: &Diff) -> Vec<(&str, Verdict)> {
    diff.rows.iter().filter(|row| row.verdict.is_change()).map(|row| (row.name.as_str(), row.verdict)).collect()
}
