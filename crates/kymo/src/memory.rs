//! Allocations, from the global allocator or from any other.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use kymo_ring::word::{Kind, Subject};

use crate::__private::ENABLE;
use crate::instants::now;
use crate::payload::Payload;
use crate::{Name, is_recording, stack, thread};

/// Which allocations are recorded with their call stacks. A stack costs some microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stacks {
    /// None.
    None,
    /// Every allocation and every free.
    All,
    /// About one allocation in each so many bytes: each is chosen at random, with a chance of its size over this.
    EveryBytes(usize),
}

thread_local! {
    static RANDOM: Cell<u64> = const { Cell::new(0) };
}

impl Stacks {
    #[inline]
    fn are_wanted(self, size: usize) -> bool {
        match self {
            Stacks::None => false,
            Stacks::All => true,
            Stacks::EveryBytes(bytes) => RANDOM.with(|random| {
                let last = if random.get() == 0 { now() } else { random.get() };
                random.set(last.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
                (u128::from(random.get()) * bytes as u128) >> 64 < size as u128
            }),
        }
    }
}

/// A named set of addresses that are given out and taken back, such as an arena's or a GPU's.
///
/// ```
/// static TEXTURES: kymo::Pool = kymo::Pool::new("textures");
///
/// TEXTURES.allocated(0x1000, 4096);
/// TEXTURES.freeing(0x1000);
/// ```
#[derive(Debug)]
pub struct Pool {
    name: Name,
    stacks: Stacks,
    /// Whether its frees are known to be valid, so that one of an unknown block is from before the recording.
    is_global: bool,
}

impl Pool {
    /// The pool of this name.
    pub const fn new(name: &'static str) -> Pool {
        Pool { name: Name::new(name), stacks: Stacks::None, is_global: false }
    }

    /// The same, with call stacks.
    pub const fn with_stacks(self, stacks: Stacks) -> Pool {
        Pool { stacks, ..self }
    }

    /// Call this after a block has been obtained, and before it is handed on.
    #[inline(always)]
    pub fn allocated(&self, address: usize, size: usize) {
        self.record(Kind::Allocate, [address as u64, size as u64], size);
    }

    /// Call this before a block can be given out again.
    #[inline(always)]
    pub fn freeing(&self, address: usize) {
        self.record(Kind::Free, [address as u64], 0);
    }

    /// Call this before every block is freed at once.
    #[inline(always)]
    pub fn discarding(&self) {
        self.record(Kind::Discard, [0], 0);
    }

    #[inline(always)]
    fn record<const N: usize>(&self, kind: Kind, words: [u64; N], size: usize) {
        // The profiler's own allocations are left out.
        if ENABLE && !thread::is_busy() && is_recording() {
            let subject = Subject { id: self.name.id(), detail: self.is_global.into() }.pack();
            if self.stacks.are_wanted(size) {
                record_with_stack(kind, subject, &words);
            } else {
                thread::stamp(kind, subject, words);
            }
        }
    }
}

#[inline(never)]
fn record_with_stack(kind: Kind, subject: u64, words: &[u64]) {
    let mut payload = Payload::new(kind, subject, now());
    payload.words(words);
    stack::write(&mut payload, false);
}

/// Records all that a global allocator does.
///
/// ```
/// use kymo::{Allocator, Stacks};
///
/// #[global_allocator]
/// static HEAP: Allocator = Allocator::new(std::alloc::System).with_stacks(Stacks::EveryBytes(512 << 10));
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct Allocator<A = System> {
    inner: A,
    pool: Pool,
}

impl<A> Allocator<A> {
    /// Records `inner` into the pool named `default`.
    pub const fn new(inner: A) -> Allocator<A> {
        Allocator::named("default", inner)
    }

    /// Records `inner` into a pool of another name.
    pub const fn named(pool: &'static str, inner: A) -> Allocator<A> {
        Allocator { inner, pool: Pool { is_global: true, ..Pool::new(pool) } }
    }

    /// The same, with call stacks.
    pub const fn with_stacks(mut self, stacks: Stacks) -> Allocator<A> {
        self.pool.stacks = stacks;
        self
    }

    /// The allocator that it wraps.
    pub const fn inner(&self) -> &A {
        &self.inner
    }

    #[inline(always)]
    fn allocated(&self, block: *mut u8, size: usize) -> *mut u8 {
        if !block.is_null() {
            self.pool.allocated(block.addr(), size);
        }
        block
    }
}

// SAFETY: every call is passed on unchanged, and recording neither touches the blocks nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        self.allocated(unsafe { self.inner.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        self.allocated(unsafe { self.inner.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.pool.freeing(block.addr());
        // SAFETY: the caller keeps the same contract.
        unsafe { self.inner.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // Another thread may be given the old address before this returns.
        self.pool.freeing(block.addr());
        // SAFETY: the caller keeps the same contract.
        let moved = unsafe { self.inner.realloc(block, layout, size) };
        let (live, size) = if moved.is_null() { (block, layout.size()) } else { (moved, size) };
        self.allocated(live, size);
        moved
    }
}
