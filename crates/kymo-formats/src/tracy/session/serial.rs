//! Reads the events of locks and memory, which all threads send through one queue.

use kymo_model::Sink;
use kymo_model::system::{Access, MemoryCall};

use super::Session;
use crate::tracy::event::{Fields, Kind, Layout, Queue};
use crate::tracy::named::PoolChange;

/// The kinds that come by the million.
const FREQUENT: [Kind; 8] = [
    Kind::LockWait(Access::Exclusive),
    Kind::LockObtain(Access::Exclusive),
    Kind::LockRelease(Access::Exclusive),
    Kind::Allocate { pooled: false, stacked: false },
    Kind::Free { pooled: false, stacked: false },
    Kind::PoolName,
    Kind::Allocate { pooled: true, stacked: false },
    Kind::Free { pooled: true, stacked: false },
];

/// The tag and the size of each of the [`FREQUENT`] kinds.
#[derive(Clone, Copy)]
pub(super) struct SerialTags([(u8, u8); FREQUENT.len()]);

impl SerialTags {
    pub fn of(layouts: &[Layout]) -> SerialTags {
        SerialTags(FREQUENT.map(|kind| {
            let tag = layouts.iter().position(|layout| layout.kind == kind).expect("every protocol has these");
            (tag as u8, layouts[tag].size)
        }))
    }
}

impl Session {
    /// Takes the fast path for locks and memory for as long as it applies. With more bytes at hand than any of their
    /// events takes, no field needs a test of length.
    #[inline(never)]
    pub(super) fn decode_serial_run<'a>(&mut self, mut events: &'a [u8], sink: &mut impl Sink) -> &'a [u8] {
        let SerialTags(tags) = self.serial_tags;
        while let Some([tag, fields @ ..]) = events.first_chunk::<32>() {
            // A chain of comparisons, as a table of jumps is predicted far worse.
            macro_rules! try_kinds {
                ($($index:literal)*) => {$(
                    if *tag == tags[$index].0 {
                        self.handle_serial(FREQUENT[$index], Fields(fields), sink);
                        events = &events[1 + usize::from(tags[$index].1)..];
                        continue;
                    }
                )*};
            }
            try_kinds!(0 1 2 3 4 5 6 7);
            break;
        }
        events
    }

    /// Handles a wait, obtain or release of a lock, or an allocation, free or pool name.
    #[inline(always)]
    pub(super) fn handle_serial(&mut self, kind: Kind, mut fields: Fields<'_>, sink: &mut impl Sink) {
        match kind {
            Kind::LockWait(access) => {
                let (track, lock) = (self.thread(fields.u32(), sink), self.locks.id(fields.u32(), sink));
                sink.lock_wait(lock, track, self.tracks.advance_in(Queue::Serial, fields.i64()), access);
            }
            Kind::LockObtain(access) => {
                let (track, lock) = (self.thread(fields.u32(), sink), self.locks.id(fields.u32(), sink));
                sink.lock_obtain(lock, track, self.tracks.advance_in(Queue::Serial, fields.i64()), access);
            }
            Kind::LockRelease(access) => {
                let (lock, time) =
                    (self.locks.id(fields.u32(), sink), self.tracks.advance_in(Queue::Serial, fields.i64()));
                let track = (access == Access::Shared).then(|| self.thread(fields.u32(), sink));
                sink.lock_release(lock, track, time, access);
            }
            Kind::Allocate { pooled, stacked } => {
                let call = self.memory_call(&mut fields, stacked, sink);
                let change = PoolChange::Allocate { address: fields.u64(), size: fields.u48() };
                self.named.change_pool(if pooled { self.pool_name } else { 0 }, change, call, &mut self.queries, sink);
            }
            Kind::Free { pooled, stacked } => {
                let call = self.memory_call(&mut fields, stacked, sink);
                let change = PoolChange::Free { address: fields.u64() };
                self.named.change_pool(if pooled { self.pool_name } else { 0 }, change, call, &mut self.queries, sink);
            }
            Kind::PoolName => self.pool_name = fields.u64(),
            _ => {}
        }
    }

    #[inline(always)]
    pub(super) fn memory_call(&mut self, fields: &mut Fields<'_>, stacked: bool, sink: &mut impl Sink) -> MemoryCall {
        let time = self.tracks.advance_in(Queue::Serial, fields.i64());
        MemoryCall { time, track: self.thread(fields.u32(), sink), stack: self.stack(Queue::Serial, stacked) }
    }
}
