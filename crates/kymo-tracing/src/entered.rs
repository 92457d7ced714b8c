//! The spans that each thread is inside.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use kymo::Zone;

/// The address of a table of spans, and an id in it.
pub(crate) type Key = (usize, u64);

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub key: Key,
    /// From [`Zone::into_raw`].
    pub zone: u32,
    /// The count of changes that the zone has been told of.
    pub changes: u32,
}

struct Stack {
    entries: Vec<Entry>,
    strays_seen: u64,
}

thread_local! {
    static STACK: RefCell<Stack> = const { RefCell::new(Stack { entries: Vec::new(), strays_seen: 0 }) };
}

/// The latest spans to be left on a thread that had not entered them, as when a guard is held across an `await`.
static STRAYS: Mutex<VecDeque<Key>> = Mutex::new(VecDeque::new());
static STRAY_COUNT: AtomicU64 = AtomicU64::new(0);
const MOST_STRAYS: usize = 4096;

#[inline]
fn with_stack<T>(action: impl FnOnce(&mut Stack) -> Option<T>) -> Option<T> {
    STACK.try_with(|stack| action(&mut *stack.try_borrow_mut().ok()?)).ok().flatten()
}

impl Stack {
    #[inline]
    fn remove(&mut self, key: Key) -> Option<Entry> {
        self.entries.pop_if(|entry| entry.key == key).or_else(|| {
            let index = self.entries.iter().rposition(|entry| entry.key == key)?;
            Some(self.entries.remove(index))
        })
    }

    /// Otherwise all of the thread's later zones would nest in them.
    #[cold]
    fn end_strays(&mut self) {
        let strays = STRAYS.lock().unwrap_or_else(PoisonError::into_inner);
        let count = STRAY_COUNT.load(Relaxed);
        for &key in strays.iter().rev().take((count - self.strays_seen) as usize) {
            drop(self.remove(key).map(|entry| Zone::from_raw(entry.zone)));
        }
        self.strays_seen = count;
    }
}

/// Has `begin` open a zone, unless the thread is past keeping track of it.
#[inline]
pub(crate) fn push(begin: impl FnOnce() -> Option<Entry>) {
    with_stack(|stack| {
        if stack.strays_seen != STRAY_COUNT.load(Relaxed) {
            stack.end_strays();
        }
        begin().map(|entry| stack.entries.push(entry))
    });
}

#[inline]
pub(crate) fn remove(key: Key) -> Option<Entry> {
    with_stack(|stack| stack.remove(key))
}

/// Runs `action` on this thread's innermost span of a table.
pub(crate) fn with_innermost<T>(table: usize, action: impl FnOnce(&mut Entry) -> T) -> Option<T> {
    with_stack(|stack| stack.entries.iter_mut().rfind(|entry| entry.key.0 == table).map(action))
}

/// Asks the thread that entered a span to end its zone.
#[cold]
pub(crate) fn report_stray(key: Key) {
    let mut strays = STRAYS.lock().unwrap_or_else(PoisonError::into_inner);
    if strays.len() == MOST_STRAYS {
        strays.pop_front();
    }
    strays.push_back(key);
    STRAY_COUNT.fetch_add(1, Relaxed);
}
