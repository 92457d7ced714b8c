//! Whether this process is being recorded, and what its threads share if it is.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{env, ptr, thread};

use kymo_ring::clock::Clock;
use kymo_ring::directory::Recorder;
use kymo_ring::{ChunkHead, Lease, Loss, Owner, Ring, ShortName, os};

use crate::__private::ENABLE;

const DEFAULT_PATIENCE: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_micros(100);
/// Long enough that a crowd of waiting threads leaves the recorder time to run.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

const OFF: u8 = 0;
const ON: u8 = 1;
const UNDECIDED: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(UNDECIDED);
/// Null or leaked, since a thread may still be writing while the process exits. After a fork it is the parent's,
/// until the child has decided.
static PROCESS: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());
/// The pid of the process in which a thread is deciding. A lock would stay shut in a child forked at that moment.
static DECIDER: AtomicU32 = AtomicU32::new(0);
/// Events that interrupted the decision, before there was a ring to count them in.
static REENTERED_EARLY: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static IS_DECIDING: Cell<bool> = const { Cell::new(false) };
}

/// Whether events are being recorded. Use it to skip work that only instrumentation needs.
#[inline]
pub fn is_recording() -> bool {
    ENABLE
        && match STATE.load(Acquire) {
            OFF => false,
            state => state == ON || decide(),
        }
}

/// This process's recording, if it has one.
#[inline]
pub(crate) fn current() -> Option<&'static Process> {
    if is_recording() { latest() } else { None }
}

fn latest() -> Option<&'static Process> {
    // SAFETY: the pointer is null or came from `Box::into_raw`, and is never freed or written through.
    unsafe { PROCESS.load(Acquire).as_ref() }
}

/// Looks for a recorder, once. Other threads wait for the answer, so that none loses its first events.
#[cold]
fn decide() -> bool {
    if IS_DECIDING.replace(true) {
        REENTERED_EARLY.fetch_add(1, Relaxed);
        return false;
    }
    // Asking for a pid panics on WebAssembly.
    let pid = if cfg!(target_family = "wasm") { 1 } else { std::process::id() };
    if DECIDER.swap(pid, Relaxed) != pid {
        let process = Process::start(latest()).map(|process| PROCESS.store(Box::into_raw(Box::new(process)), Release));
        STATE.store(if process.is_some() { ON } else { OFF }, Release);
    }
    while STATE.load(Acquire) == UNDECIDED {
        thread::sleep(FIRST_PAUSE);
    }
    IS_DECIDING.set(false);
    current().inspect(|process| process.ring.count_loss(Loss::Reentered, REENTERED_EARLY.swap(0, Relaxed))).is_some()
}

/// A child must not write its parent's ring. It makes its own at its first event, so `fork` and `exec` stays cheap.
extern "C" fn leave_parent() {
    DECIDER.store(0, Relaxed);
    STATE.store(UNDECIDED, Relaxed);
    crate::thread::leave_parent();
}

#[derive(Clone)]
struct Settings {
    recorder: Recorder,
    clock: Clock,
    /// How long a thread waits for a recorder that frees nothing.
    patience: Duration,
    name: String,
}

impl Settings {
    fn from_environment() -> Option<Settings> {
        let recorder = Recorder::from_environment()?;
        let milliseconds = env::var("KYMO_WAIT_MS").ok().and_then(|text| text.parse().ok());
        let program = env::current_exe().unwrap_or_default();
        Some(Settings {
            recorder,
            clock: if env::var_os("KYMO_CLOCK").is_some_and(|name| name == "os") { Clock::Os } else { Clock::best() },
            patience: milliseconds.map_or(DEFAULT_PATIENCE, Duration::from_millis),
            name: program.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        })
    }
}

pub(crate) struct Process {
    pub ring: Ring,
    settings: Settings,
    threads_seen: AtomicU64,
    /// How many threads keep a chunk open between their events.
    residents: AtomicUsize,
    /// [`Ring::freed`] when a thread last gave up on the recorder. Nobody waits again until that moves.
    given_up_at: AtomicU64,
}

impl Process {
    fn start(parent: Option<&Process>) -> Option<Process> {
        let settings = parent.map(|parent| parent.settings.clone()).or_else(Settings::from_environment)?;
        if settings.recorder.is_gone() {
            return None;
        }
        let owner =
            Owner { pid: std::process::id().into(), name: ShortName::new(&settings.name), clock: settings.clock };
        let ring = settings.recorder.offer(owner).ok()?;
        match parent {
            Some(parent) => ring.sites().inherit(parent.ring.sites()),
            None => os::after_fork(leave_parent),
        }
        Some(Process { ring, settings, threads_seen: 0.into(), residents: 0.into(), given_up_at: u64::MAX.into() })
    }

    pub fn clock(&self) -> Clock {
        self.settings.clock
    }

    /// The head of the calling thread's first chunk.
    pub fn introduce_thread(&self) -> ChunkHead {
        ChunkHead {
            tid: os::thread_id(),
            serial: self.threads_seen.fetch_add(1, Relaxed),
            name: os::thread_name(&self.settings.name),
            ..ChunkHead::default()
        }
    }

    /// Whether one more thread may keep a chunk open. A quarter of the ring stays in circulation, so that idle
    /// threads cannot starve the rest.
    pub fn admit_resident(&self) -> bool {
        let limit = self.ring.chunk_count() / 4 * 3;
        self.residents.fetch_update(Relaxed, Relaxed, |count| (count < limit).then_some(count + 1)).is_ok()
    }

    pub fn release_resident(&self) {
        self.residents.fetch_sub(1, Relaxed);
    }

    /// Opens a chunk and fills in the times of `head`. If the ring is full, it waits while the recorder makes
    /// progress, and otherwise overwrites.
    pub fn claim(&self, head: &mut ChunkHead) -> Option<Lease<'_>> {
        let mut waiting_since = None;
        let (mut pause, mut silence, mut freed) = (FIRST_PAUSE, Duration::ZERO, self.ring.freed());
        loop {
            let given_up = self.given_up_at.load(Relaxed) == freed;
            let lease = Lease::claim(&self.ring, given_up, || {
                head.base = self.clock().now();
                head.waited = waiting_since.map_or(0, |since| head.base.saturating_sub(since));
                *head
            });
            if lease.is_some() || given_up {
                return lease;
            }
            if silence >= self.settings.patience || (!silence.is_zero() && self.settings.recorder.is_gone()) {
                self.given_up_at.store(freed, Relaxed);
                continue;
            }
            waiting_since.get_or_insert_with(|| self.clock().now());
            thread::sleep(pause);
            // Pauses are summed, not timed, so that Ctrl-Z on both processes does not use up the patience.
            let freed_now = self.ring.freed();
            silence = if freed_now == freed { silence + pause } else { Duration::ZERO };
            freed = freed_now;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
