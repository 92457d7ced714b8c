//! The one thread that the crate may start, and how others ask it to catch up.

use std::io;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use kymo_ring::{Fate, Ring};

use super::os;

/// However steadily it makes progress, it is not waited for any longer.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// How often the thread checks that it is not all that keeps the process alive.
const LOOK_PERIOD: Duration = Duration::from_millis(250);
/// Stands for every request, once the thread has ended.
const ALL: u64 = u64::MAX;

/// What a round of the thread's work is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    Routine,
    /// Somebody is waiting for it to leave nothing pending.
    Flush,
    /// The same, and it is the last.
    Last,
}

#[derive(Default)]
pub struct Worker {
    requested: AtomicU64,
    served: AtomicU64,
    is_stopping: AtomicBool,
    /// Rung without the lock, which a signal handler could not take. A missed ring costs one pause.
    bell: (Mutex<()>, Condvar),
    thread: OnceLock<os::Thread>,
}

impl Worker {
    /// Starts the thread, which records nothing.
    pub fn start(&'static self, run: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let thread = os::Thread::spawn(move || {
            run();
            self.served.store(ALL, Release);
        });
        thread.map(|thread| _ = self.thread.set(thread))
    }

    /// On the thread: calls `work` until the last round. It gives the pause before the next.
    pub fn repeat(&self, ring: &Ring, mut work: impl FnMut(Round) -> Duration) {
        let mut looked = Instant::now();
        loop {
            if looked.elapsed() >= LOOK_PERIOD {
                looked = Instant::now();
                if os::is_last_thread() {
                    ring.set_fate(Fate::Exited(Some(0)));
                    self.is_stopping.store(true, Release);
                }
            }
            let (is_last, request) = (self.is_stopping.load(Acquire), self.requested.load(Acquire));
            if is_last {
                work(Round::Last);
                return;
            }
            let pause = work(if request > self.served.load(Acquire) { Round::Flush } else { Round::Routine });
            self.served.store(request, Release);
            if self.requested.load(Acquire) == request && !pause.is_zero() {
                drop(self.bell.1.wait_timeout(self.bell.0.lock().unwrap_or_else(PoisonError::into_inner), pause));
            }
        }
    }

    /// Waits for a whole round, unless the thread frees no chunk for as long as `patience`.
    pub fn flush(&self, ring: &Ring, patience: Duration) -> bool {
        self.wait_for(self.requested.fetch_add(1, AcqRel) + 1, ring, patience)
    }

    /// Waits likewise for the last round, and then for the thread to be gone: its code may be about to be unloaded.
    pub fn stop(&self, ring: &Ring, patience: Duration) {
        if !self.is_stopping.swap(true, AcqRel) && self.wait_for(ALL, ring, patience) {
            self.thread.get().inspect(|thread| thread.join());
        }
    }

    fn wait_for(&self, request: u64, ring: &Ring, patience: Duration) -> bool {
        let started = Instant::now();
        let mut progress = (ring.freed(), started);
        while self.served.load(Acquire) < request {
            if progress.0 != ring.freed() {
                progress = (ring.freed(), Instant::now());
            }
            if progress.1.elapsed() > patience || started.elapsed() > LONGEST_WAIT {
                return false;
            }
            self.bell.1.notify_one();
            std::thread::sleep(Duration::from_micros(200));
        }
        true
    }
}
