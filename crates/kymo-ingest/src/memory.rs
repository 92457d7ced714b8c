//! Pairs one pool's allocations with their frees, in 32 bytes and a table slot for each that is live.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use kymo_model::system::{Allocation, MemoryCall};
use kymo_model::{AnomalyKind, PlotId, PlotPoint, PoolId, StackId, Time, TrackId};
use kymo_store::{LongAllocation, Writer};
use rustc_hash::FxBuildHasher;

use crate::anomalies::Anomalies;

/// An allocation that outlives this many later ones, or a flush, is stored while it is still live.
const YOUTH: usize = 1 << 16;
/// Within this long, the plot of live bytes keeps only its least, greatest and last value.
const USAGE_WINDOW_NS: Time = 10_000;

/// In a size: the file does not have the allocation yet.
const YOUNG: u64 = 1 << 63;
const NO_STACK: u32 = u32::MAX;
const NO_SLOT: u32 = u32::MAX;
const RECENT_BITS: u32 = 8;

/// A live allocation. In a free slot, `address` is the next free slot.
#[derive(Clone, Copy)]
struct Slot {
    address: u64,
    size: u64,
    time: Time,
    track: TrackId,
    stack: u32,
}

impl Slot {
    #[inline(always)]
    fn allocation(&self, pool: PoolId, freed: Option<MemoryCall>) -> Allocation {
        let stack = (self.stack != NO_STACK).then_some(StackId(self.stack));
        let allocated = MemoryCall { time: self.time, track: self.track, stack };
        Allocation { pool, address: self.address, size: self.size & !YOUNG, allocated, freed }
    }
}

/// The live bytes of a pool, as a plot.
struct Usage {
    plot: PlotId,
    bytes: u64,
    /// The current window's start, and its least, greatest and last value, each with its time.
    window: Option<(Time, [(Time, u64); 3])>,
}

impl Usage {
    #[inline(always)]
    fn set(&mut self, time: Time, bytes: u64, writer: &mut Writer) {
        self.bytes = bytes;
        match &mut self.window {
            Some((start, [least, greatest, last])) if time - *start < USAGE_WINDOW_NS => {
                *last = (time.max(last.0), bytes);
                if bytes < least.1 {
                    *least = *last;
                } else if bytes > greatest.1 {
                    *greatest = *last;
                }
            }
            _ => {
                self.store_window(writer);
                self.window = Some((time, [(time, bytes); 3]));
            }
        }
    }

    #[inline(never)]
    fn store_window(&mut self, writer: &mut Writer) {
        let Some((_, [least, greatest, last])) = self.window.take() else { return };
        let extremes = [least.min(greatest), least.max(greatest)];
        let distinct = extremes.into_iter().skip((least == greatest).into()).filter(|&extreme| extreme != last);
        for (time, bytes) in distinct.chain([last]) {
            writer.push(PlotPoint { plot: self.plot, time, value: bytes as f64 });
        }
    }
}

pub struct Heap {
    pool: PoolId,
    slots: Vec<Slot>,
    first_free: u32,
    /// Most blocks are freed soon, and never reach the table. Each waits here until another takes its place.
    recent: [u32; 1 << RECENT_BITS],
    by_address: HashTable<u32>,
    /// The slots that have been young since the last ageing. Many are free again by now.
    young: Vec<u32>,
    usage: Usage,
}

#[inline]
fn hash(address: u64) -> u64 {
    FxBuildHasher.hash_one(address)
}

/// Its place among the recent blocks.
#[inline]
fn place(address: u64) -> usize {
    (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - RECENT_BITS)) as usize
}

impl Heap {
    pub fn new(pool: PoolId, plot: PlotId) -> Heap {
        let usage = Usage { plot, bytes: 0, window: None };
        let (slots, by_address, young) = Default::default();
        Heap { pool, slots, first_free: NO_SLOT, recent: [NO_SLOT; _], by_address, young, usage }
    }

    /// The plot of its live bytes.
    pub fn plot(&self) -> PlotId {
        self.usage.plot
    }

    #[inline(always)]
    fn is_recent(&self, address: u64) -> bool {
        self.slots.get(self.recent[place(address)] as usize).is_some_and(|slot| slot.address == address)
    }

    #[inline(always)]
    pub fn is_live(&self, address: u64) -> bool {
        self.is_recent(address)
            || self.by_address.find(hash(address), |&index| self.slots[index as usize].address == address).is_some()
    }

    /// Forgets the address of a live block, and gives its slot.
    #[inline(always)]
    fn take(&mut self, address: u64) -> Option<u32> {
        if self.is_recent(address) {
            return Some(std::mem::replace(&mut self.recent[place(address)], NO_SLOT));
        }
        let found = self.by_address.find_entry(hash(address), |&index| self.slots[index as usize].address == address);
        found.ok().map(|found| found.remove().0)
    }

    #[inline(never)]
    fn move_to_table(&mut self, index: u32) {
        let hash_of = |&index: &u32| hash(self.slots[index as usize].address);
        self.by_address.insert_unique(hash_of(&index), index, hash_of);
    }

    pub fn plot_name(pool: &str) -> String {
        format!("memory: {pool}")
    }

    #[inline(always)]
    pub fn allocate(
        &mut self,
        address: u64,
        size: u64,
        call: MemoryCall,
        writer: &mut Writer,
        anomalies: &mut Anomalies,
    ) {
        if self.is_live(address) {
            self.end_overlaid(address, call.track, call.time, writer, anomalies);
        }
        let stack = call.stack.map_or(NO_STACK, |stack| stack.0);
        let slot = Slot { address, size: size | YOUNG, time: call.time, track: call.track, stack };
        let index = if self.first_free == NO_SLOT {
            self.slots.push(slot);
            self.slots.len() as u32 - 1
        } else {
            let reused = std::mem::replace(&mut self.slots[self.first_free as usize], slot);
            std::mem::replace(&mut self.first_free, reused.address as u32)
        };
        let older = std::mem::replace(&mut self.recent[place(address)], index);
        if older != NO_SLOT {
            self.move_to_table(older);
        }
        self.usage.set(call.time, self.usage.bytes.saturating_add(size & !YOUNG), writer);
        self.young.push(index);
        if self.young.len() >= YOUTH {
            self.age(writer);
        }
    }

    /// Ends a block whose address has been given out again.
    #[cold]
    fn end_overlaid(
        &mut self,
        address: u64,
        track: TrackId,
        time: Time,
        writer: &mut Writer,
        anomalies: &mut Anomalies,
    ) {
        anomalies.on_track(AnomalyKind::DoubleAllocation, track, time);
        self.free(address, MemoryCall { time, track, stack: None }, writer, anomalies);
    }

    #[inline(always)]
    pub fn free(&mut self, address: u64, call: MemoryCall, writer: &mut Writer, anomalies: &mut Anomalies) {
        match self.take(address) {
            Some(index) => self.end(index, call, writer, anomalies),
            None if address == 0 => {}
            None => anomalies.on_track(AnomalyKind::UnknownFree, call.track, call.time),
        }
    }

    pub fn discard(&mut self, call: MemoryCall, writer: &mut Writer, anomalies: &mut Anomalies) {
        let recent = std::mem::replace(&mut self.recent, [NO_SLOT; _]).into_iter().filter(|&index| index != NO_SLOT);
        for index in std::mem::take(&mut self.by_address).into_iter().chain(recent) {
            self.end(index, call, writer, anomalies);
        }
    }

    #[inline(always)]
    fn end(&mut self, index: u32, mut call: MemoryCall, writer: &mut Writer, anomalies: &mut Anomalies) {
        let slot = &mut self.slots[index as usize];
        if call.time < slot.time {
            anomalies.add(AnomalyKind::ClockWentBack, "allocations", 1, Some(call.track), Some(call.time));
            call.time = slot.time;
        }
        if slot.size & YOUNG != 0 {
            writer.push(slot.allocation(self.pool, Some(call)));
        } else {
            writer.push(LongAllocation(slot.allocation(self.pool, Some(call))));
        }
        let size = slot.size & !YOUNG;
        (slot.address, slot.size) = (std::mem::replace(&mut self.first_free, index).into(), 0);
        self.usage.set(call.time, self.usage.bytes.saturating_sub(size), writer);
    }

    /// Stores the live allocations that the file does not have yet.
    fn age(&mut self, writer: &mut Writer) {
        for index in self.young.drain(..) {
            let slot = &mut self.slots[index as usize];
            if slot.size & YOUNG != 0 {
                slot.size &= !YOUNG;
                writer.push(LongAllocation(slot.allocation(self.pool, None)));
            }
        }
    }

    pub fn flush(&mut self, writer: &mut Writer) {
        self.age(writer);
        self.usage.store_window(writer);
    }
}
