//! The memory limit of one query.

use std::fmt;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};

/// Room for the few batches that any step needs to get on at all.
const WORKING_BYTES: usize = 16 << 20;

/// The engine's fair pool, which lets a step have its few batches even when it is full. A merge of spilled runs takes
/// all the memory that it can get, and the steps after it, which cannot spill, would otherwise fail.
#[derive(Debug)]
pub struct Pool(FairSpillPool);

impl Pool {
    pub fn new(limit: usize) -> Pool {
        Pool(FairSpillPool::new(limit))
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.0.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.0.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.0.grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.0.shrink(reservation, shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        // This step holds a batch or two from each partition, however many rows there are.
        let is_final_merge = || reservation.consumer().name().starts_with("SortPreservingMerge");
        if reservation.size() + additional <= WORKING_BYTES || is_final_merge() {
            self.0.grow(reservation, additional);
            return Ok(());
        }
        self.0.try_grow(reservation, additional)
    }

    fn reserved(&self) -> usize {
        self.0.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.0.memory_limit()
    }
}
