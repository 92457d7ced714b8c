//! Whether this process is being recorded, and what its threads share if it is.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{io, ptr, thread};

use kymo_ring::clock::Clock;
use kymo_ring::{ChunkHead, Lease, Ring, os};

use crate::__private::ENABLE;
use crate::runtime::{self, Outlet, Settings};

const FIRST_PAUSE: Duration = Duration::from_micros(100);
/// Long enough that a crowd of waiting threads leaves the recorder time to run.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Enough for std to get from its first allocation to `main`.
const EARLY_EVENTS: u32 = 16;

const OFF: u8 = 0;
const ON: u8 = 1;
const UNDECIDED: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(UNDECIDED);
/// Null or leaked, since a thread may still be writing while the process exits. After a fork it is the parent's,
/// until the child has decided.
static PROCESS: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());
/// The pid of the process in which a thread is deciding. A lock would stay shut in a child forked at that moment.
static DECIDER: AtomicU32 = AtomicU32::new(0);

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

/// The same, but it never starts one, so a signal handler may call it.
pub(crate) fn running() -> Option<&'static Process> {
    if STATE.load(Acquire) == ON { latest().filter(|process| process.is_of_this_process()) } else { None }
}

fn latest() -> Option<&'static Process> {
    // SAFETY: the pointer is null or came from `Box::leak`, and is never written through.
    unsafe { PROCESS.load(Acquire).as_ref() }
}

pub(crate) fn pid() -> u32 {
    // Asking for a pid panics on WebAssembly.
    if cfg!(target_family = "wasm") { 1 } else { std::process::id() }
}

/// Looks at the environment, once. Other threads wait for the answer, so that none loses its first events.
#[cold]
fn decide() -> bool {
    if IS_DECIDING.get() {
        return false;
    }
    let settings = || latest().map_or_else(Settings::from_environment, |parent| Ok(Some(parent.settings.clone())));
    let start = || settings().and_then(Process::start).inspect_err(|error| runtime::tell(error));
    settle(|| DECIDER.swap(pid(), Relaxed) != pid(), start);
    while STATE.load(Acquire) == UNDECIDED {
        thread::sleep(FIRST_PAUSE);
    }
    STATE.load(Acquire) == ON
}

/// Starts recording, unless it is on already.
pub(crate) fn start(settings: impl Fn() -> io::Result<Settings>) -> io::Result<()> {
    let undecide = || {
        DECIDER.store(pid(), Relaxed);
        STATE.compare_exchange(OFF, UNDECIDED, AcqRel, Acquire).is_ok()
    };
    while ENABLE && !is_recording() && !IS_DECIDING.get() {
        if let Some(result) = settle(undecide, || Process::start(Some(settings()?))) {
            return result;
        }
    }
    Ok(())
}

/// If this thread `wins` the right to, it takes the state from undecided to on or off. What that allocates is not
/// recorded. Signals wait until it is over, or a handler's event would wait for its own thread.
fn settle(
    wins: impl FnOnce() -> bool,
    start: impl FnOnce() -> io::Result<Option<&'static Process>>,
) -> Option<io::Result<()>> {
    let work = || {
        IS_DECIDING.set(true);
        let (is_first, started) = (latest().is_none(), start());
        if let Ok(Some(process)) = started {
            if is_first {
                os::after_fork(leave_parent);
            }
            PROCESS.store(ptr::from_ref(process).cast_mut(), Release);
            STATE.store(ON, Release);
            // This takes locks that a thread which waits for the answer may hold.
            if is_first {
                runtime::watch_for_the_end();
            }
        } else {
            STATE.store(OFF, Release);
        }
        IS_DECIDING.set(false);
        started.map(drop)
    };
    runtime::os::without_signals(|| wins().then(|| crate::thread::unrecorded(work)))
}

/// A child must not write its parent's ring. It makes its own at its first event, so `fork` and `exec` stays cheap.
extern "C" fn leave_parent() {
    DECIDER.store(0, Relaxed);
    STATE.store(UNDECIDED, Relaxed);
    crate::thread::leave_parent();
}

pub(crate) struct Process {
    pub ring: Ring,
    pub outlet: Outlet,
    pub settings: Settings,
    pid: u32,
    early_events: AtomicU32,
    threads_seen: AtomicU64,
    /// How many threads keep a chunk open between their events.
    residents: AtomicUsize,
    /// [`Ring::freed`] when a thread last gave up on the recorder. Nobody waits again until that moves.
    given_up_at: AtomicU64,
}

impl Process {
    fn start(settings: Option<Settings>) -> io::Result<Option<&'static Process>> {
        let Some(mut settings) = settings else { return Ok(None) };
        let Some((ring, outlet)) = Outlet::open(&mut settings)? else { return Ok(None) };
        if let Some(parent) = latest() {
            ring.sites().inherit(parent.ring.sites());
        }
        // Nobody drains a flight recorder, until a recorder shows itself.
        let given_up_at = if outlet.flight().is_some() { ring.freed() } else { u64::MAX }.into();
        let (early_events, threads_seen, residents) = Default::default();
        let process =
            Process { ring, outlet, settings, pid: pid(), early_events, threads_seen, residents, given_up_at };
        let process = Box::leak(Box::new(process));
        process.outlet.start_thread(process).map(|()| Some(&*process))
    }

    /// Whether it is not a parent's, left over from a fork.
    pub fn is_of_this_process(&self) -> bool {
        self.pid == pid()
    }

    pub fn clock(&self) -> Clock {
        self.settings.clock
    }

    /// Whether threads may write directly. The first events go the slow way, and check that crashes are still caught.
    pub fn allows_direct_writes(&self) -> bool {
        let count = |events| (events < EARLY_EVENTS).then_some(events + 1);
        let is_early = self.early_events.fetch_update(Relaxed, Relaxed, count).is_ok();
        if is_early {
            runtime::os::watch_again();
        }
        !is_early && self.clock() == Clock::Counter
    }

    /// The head of the calling thread's first chunk.
    pub fn introduce_thread(&self, may_allocate: bool) -> ChunkHead {
        ChunkHead {
            tid: os::thread_id(),
            serial: self.threads_seen.fetch_add(1, Relaxed),
            name: os::thread_name(&self.settings.name, may_allocate),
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
            if silence >= self.settings.patience || (!silence.is_zero() && self.outlet.is_abandoned()) {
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
