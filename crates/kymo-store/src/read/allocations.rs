use kymo_model::system::Allocation;
use rustc_hash::FxHashMap;

use super::Trace;
use crate::index::{Selection, Table};
use crate::rows::LongAllocation;

impl Trace {
    /// The allocations that were never freed, by pool and time. This reads all that lived on, and holds only those that
    /// were live at once.
    pub fn live_allocations(&self) -> Vec<Allocation> {
        let mut live = FxHashMap::default();
        self.visit_pages(self.roots(Table::LONG_ALLOCATIONS), &Selection::all(), |rows: &Vec<LongAllocation>| {
            for &LongAllocation(allocation) in rows {
                let key = (allocation.pool, allocation.address, allocation.allocated.time);
                match allocation.freed {
                    None => live.insert(key, (allocation.size, allocation.allocated.track, allocation.allocated.stack)),
                    Some(_) => live.remove(&key),
                };
            }
        });
        let allocation = |((pool, address, time), (size, track, stack))| Allocation {
            pool,
            address,
            size,
            allocated: kymo_model::system::MemoryCall { time, track, stack },
            freed: None,
        };
        let mut live: Vec<Allocation> = live.into_iter().map(allocation).collect();
        live.sort_unstable_by_key(|allocation| (allocation.pool, allocation.allocated.time, allocation.address));
        live
    }
}
