//! Keeps a `fork` and the taking of a stack apart. That holds the loader's lock, which would stay shut in the child.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

/// Either side may hold a lock that the other needs, so neither waits for good.
const PATIENCE: Duration = Duration::from_secs(1);

static WALKS: AtomicU32 = AtomicU32::new(0);
static FORKS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Other handlers of a fork may allocate, and so take stacks.
    static IS_FORKING: Cell<bool> = const { Cell::new(false) };
}

pub fn watch() {
    extern "C" fn before() {
        IS_FORKING.set(true);
        FORKS.fetch_add(1, SeqCst);
        wait_for_none(&WALKS);
    }
    extern "C" fn in_parent() {
        // A fork that was under way when these were registered has not been counted.
        FORKS.fetch_sub(IS_FORKING.replace(false).into(), SeqCst);
    }
    extern "C" fn in_child() {
        IS_FORKING.set(false);
        FORKS.store(0, SeqCst);
        WALKS.store(0, SeqCst);
    }
    // SAFETY: the handlers are safe functions, and glibc forgets them if their library is unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// No other thread forks while this is held.
pub struct Walking(());

impl Walking {
    pub fn begin() -> Walking {
        let mut is_patient = !IS_FORKING.get();
        WALKS.fetch_add(1, SeqCst);
        while is_patient && FORKS.load(SeqCst) > 0 {
            WALKS.fetch_sub(1, SeqCst);
            is_patient = wait_for_none(&FORKS);
            WALKS.fetch_add(1, SeqCst);
        }
        Walking(())
    }
}

impl Drop for Walking {
    fn drop(&mut self) {
        WALKS.fetch_sub(1, SeqCst);
    }
}

fn wait_for_none(count: &AtomicU32) -> bool {
    let started = Instant::now();
    while count.load(SeqCst) > 0 {
        if started.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep(Duration::from_micros(50));
    }
    true
}
