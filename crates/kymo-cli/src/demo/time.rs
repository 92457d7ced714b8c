//! How the pretend game passes time.
//!
//! The main thread works for real, and so does a hitch. The other threads mostly sleep through their zones, so that the
//! game needs only a fraction of one core.

use std::thread;
use std::time::{Duration, Instant};

/// Random numbers that are the same on every run.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % limit
    }

    /// `micros`, give or take a fifth.
    fn about(&mut self, micros: u64) -> Duration {
        Duration::from_nanos(micros * (800 + self.below(400)))
    }

    pub fn work(&mut self, micros: u64) {
        let end = Instant::now() + self.about(micros);
        while Instant::now() < end {
            std::hint::spin_loop();
        }
    }

    pub fn idle(&mut self, micros: u64) {
        thread::sleep(self.about(micros));
    }
}

/// A steady beat that does not try to catch up after a miss.
pub struct Pace {
    period: Duration,
    last: Instant,
}

impl Pace {
    pub fn new(period: Duration) -> Pace {
        Pace { period, last: Instant::now() }
    }

    pub fn wait(&mut self) {
        let now = Instant::now();
        self.last = now.max(self.last + self.period);
        thread::sleep(self.last - now);
    }
}
