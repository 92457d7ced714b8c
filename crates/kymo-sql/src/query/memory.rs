//! The memory limit of one query, and where it spills beyond that.

use std::fmt;
use std::path::PathBuf;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};

/// Room for the few batches that any step needs to get on at all.
const WORKING_BYTES: usize = 16 << 20;

/// A private folder. The caller owns it, not the engine's tasks, which may outlive a process that cancels and exits.
pub struct SpillFolder(pub PathBuf);

impl SpillFolder {
    pub fn create() -> Option<SpillFolder> {
        let mut folder = tempfile::Builder::new();
        folder.prefix("kymo-sql-");
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Some(SpillFolder(folder.tempdir().ok()?.keep()))
    }
}

impl Drop for SpillFolder {
    fn drop(&mut self) {
        // A task that has not stopped yet may add a file just as the folder is emptied.
        for _ in 0..3 {
            if std::fs::remove_dir_all(&self.0).is_ok() {
                break;
            }
        }
    }
}

/// The engine's fair pool, with an overdraft. By the time a sort must spill it has filled the pool, and the merges that
/// would free that memory need some of their own.
#[derive(Debug)]
pub struct Pool {
    fair: FairSpillPool,
    limit: usize,
}

impl Pool {
    pub fn new(limit: usize) -> Pool {
        Pool { fair: FairSpillPool::new(limit), limit }
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fair.fmt(f)
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        self.fair.name()
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.fair.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.fair.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.fair.grow(reservation, additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, shrink: usize) {
        self.fair.shrink(reservation, shrink);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        // A merge takes a few batches from each run, or the keys of what its sort holds, however many rows there are.
        let is_merge = reservation.consumer().name().contains("Merge");
        if reservation.size() + additional <= WORKING_BYTES + if is_merge { self.limit } else { 0 } {
            self.fair.grow(reservation, additional);
            return Ok(());
        }
        self.fair.try_grow(reservation, additional)
    }

    fn reserved(&self) -> usize {
        self.fair.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.fair.memory_limit()
    }
}
