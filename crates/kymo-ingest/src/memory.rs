//! Pairs one pool's allocations with their frees, in 32 bytes and a table slot for each that is live.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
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
const NO_SLOT: u64 = u64::MAX;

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
    #[inline]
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
    first_free: u64,
    by_address: HashTable<u32>,
    /// The slots that have been young since the last ageing. Many are free again by now.
    young: Vec<u32>,
    usage: Usage,
}

#[inline]
fn hash(address: u64) -> u64 {
    FxBuildHasher.hash_one(address)
}

impl Heap {
    pub fn new(pool: PoolId, plot: PlotId) -> Heap {
        let usage = Usage { plot, bytes: 0, window: None };
        Heap { pool, slots: Vec::new(), first_free: NO_SLOT, by_address: HashTable::new(), young: Vec::new(), usage }
    }

    /// The plot of its live bytes.
    pub fn plot(&self) -> PlotId {
        self.usage.plot
    }

    #[inline]
    pub fn is_live(&self, address: u64) -> bool {
        self.by_address.find(hash(address), |&index| self.slots[index as usize].address == address).is_some()
    }

    pub fn plot_name(pool: &str) -> String {
        format!("memory: {pool}")
    }

    #[inline]
    pub fn allocate(
        &mut self,
        address: u64,
        size: u64,
        call: MemoryCall,
        writer: &mut Writer,
        anomalies: &mut Anomalies,
    ) {
        let stack = call.stack.map_or(NO_STACK, |stack| stack.0);
        let slot = Slot { address, size: size | YOUNG, time: call.time, track: call.track, stack };
        let index = if self.first_free == NO_SLOT {
            self.slots.push(slot);
            self.slots.len() as u32 - 1
        } else {
            let reused = std::mem::replace(&mut self.slots[self.first_free as usize], slot);
            std::mem::replace(&mut self.first_free, reused.address) as u32
        };
        let address_of = |index: &u32| self.slots[*index as usize].address;
        match self.by_address.entry(
            hash(address),
            |other| address_of(other) == address,
            |other| hash(address_of(other)),
        ) {
            Entry::Vacant(vacant) => _ = vacant.insert(index),
            Entry::Occupied(mut occupied) => {
                let older = std::mem::replace(occupied.get_mut(), index);
                anomalies.on_track(AnomalyKind::DoubleAllocation, call.track, call.time);
                self.end(older, MemoryCall { stack: None, ..call }, writer, anomalies);
            }
        }
        self.usage.set(call.time, self.usage.bytes.saturating_add(size & !YOUNG), writer);
        self.young.push(index);
        if self.young.len() >= YOUTH {
            self.age(writer);
        }
    }

    #[inline]
    pub fn free(&mut self, address: u64, call: MemoryCall, writer: &mut Writer, anomalies: &mut Anomalies) {
        match self.by_address.find_entry(hash(address), |index| self.slots[*index as usize].address == address) {
            Ok(found) => {
                let (index, _) = found.remove();
                self.end(index, call, writer, anomalies);
            }
            Err(_) if address == 0 => {}
            Err(_) => anomalies.on_track(AnomalyKind::UnknownFree, call.track, call.time),
        }
    }

    pub fn discard(&mut self, call: MemoryCall, writer: &mut Writer, anomalies: &mut Anomalies) {
        for index in std::mem::take(&mut self.by_address) {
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
        (slot.address, slot.size) = (std::mem::replace(&mut self.first_free, index.into()), 0);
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
