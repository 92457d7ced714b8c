//! Allocations. They have no times, so each is dated by the last marker before it in the order of serials.

use kymo_model::system::{MemoryCall, Pool};
use kymo_model::{PoolId, Sink, StackId, Time, TrackId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::record::Record;
use super::schema::{Key, Route};

#[derive(Clone, Copy)]
enum Action {
    Allocate(u64),
    Free,
    /// The block becomes a heap that holds other blocks. It is left out from then on, so no byte counts twice.
    Mark,
    Unmark,
}

#[derive(Clone, Copy)]
pub(super) struct Change {
    action: Action,
    address: u64,
    /// The heap, which for an allocation or a free is a root.
    heap: u16,
    track: TrackId,
    stack: Option<StackId>,
}

#[derive(Default)]
pub(super) struct Memory {
    pub time: Time,
    pub size_shift: u32,
    /// The root of each heap that has been described, and its own name.
    heaps: FxHashMap<u16, (u16, String)>,
    pools: FxHashMap<u16, PoolId>,
    /// Blocks that were heaps, and whose frees are still to come.
    unmarked: FxHashSet<(PoolId, u64)>,
}

impl Memory {
    pub fn define_heap(&mut self, record: Record<'_>) {
        let (id, parent) = (record.uint(Key::Id) as u16, record.uint(Key::ParentId) as u16);
        let root = self.heaps.get(&parent).filter(|_| record.uint(Key::Flags) & 1 == 0).map_or(id, |(root, _)| *root);
        self.heaps.insert(id, (root, record.text(Key::Name)));
    }

    #[inline]
    pub fn read(&self, record: Record<'_>, track: TrackId, stack: Option<StackId>) -> Change {
        let root = |default: u8| record.get(Key::RootHeap).unwrap_or(default.into());
        let (action, heap) = match record.kind.route {
            Route::Allocate(default) => {
                let low = record.uint(Key::AlignmentPow2_SizeLower) & !u64::MAX.unbounded_shl(self.size_shift);
                (Action::Allocate(record.uint(Key::Size).unbounded_shl(self.size_shift) | low), root(default))
            }
            Route::Free(default) => (Action::Free, root(default)),
            Route::HeapMark => (Action::Mark, record.uint(Key::Heap)),
            _ => (Action::Unmark, record.uint(Key::Heap)),
        };
        Change { action, address: record.uint(Key::Address), heap: heap as u16, track, stack }
    }

    #[inline]
    fn pool(&mut self, pid: u64, heap: u16, sink: &mut impl Sink) -> PoolId {
        *self.pools.entry(heap).or_insert_with(|| {
            let root = self.heaps.get(&heap).map_or(heap, |(root, _)| *root);
            match (root, self.heaps.get(&root)) {
                (0, _) => sink.pool(pid, Pool::DEFAULT),
                (1, _) => sink.pool(pid, "video"),
                (_, Some((_, name))) => sink.pool(pid, name),
                _ => sink.pool(pid, &format!("heap {root}")),
            }
        })
    }

    #[inline]
    pub fn apply(&mut self, pid: u64, change: Change, sink: &mut impl Sink) {
        let Change { action, address, heap, track, stack } = change;
        let (pool, call) = (self.pool(pid, heap, sink), MemoryCall { time: self.time, track, stack });
        let was_heap = !self.unmarked.is_empty() && self.unmarked.remove(&(pool, address));
        match action {
            Action::Allocate(size) if address != 0 => sink.allocate(pool, address, size, call),
            Action::Free | Action::Mark if !was_heap => sink.free(pool, address, call),
            Action::Unmark => drop(self.unmarked.insert((pool, address))),
            _ => {}
        }
    }
}
