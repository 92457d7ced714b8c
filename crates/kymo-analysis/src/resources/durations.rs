//! Percentiles in bounded memory.

use std::collections::BTreeMap;

/// Past this many distinct values, further ones are rounded.
const MOST_EXACT: usize = 1 << 16;
/// What a rounded value keeps. That is within 1%.
const KEPT_BITS: u32 = 8;

/// Some durations. Their count and sum are exact, and so are percentiles unless there are very many.
#[derive(Clone, Debug, Default)]
pub struct Durations {
    /// How many there are.
    pub count: u64,
    /// Their sum.
    pub total_ns: u64,
    counts: BTreeMap<u64, u64>,
}

impl Durations {
    pub(super) fn add(&mut self, ns: u64) {
        (self.count, self.total_ns) = (self.count + 1, self.total_ns.saturating_add(ns));
        let is_exact = self.counts.len() < MOST_EXACT;
        let dropped = if is_exact { 0 } else { (u64::BITS - ns.leading_zeros()).saturating_sub(KEPT_BITS) };
        *self.counts.entry(ns >> dropped << dropped).or_default() += 1;
    }

    /// The duration that this percentage of them does not exceed.
    pub fn at(&self, percent: u64) -> Option<u64> {
        let (rank, mut passed) = ((self.count * percent).div_ceil(100), 0);
        self.counts.iter().find_map(|(&ns, count)| {
            passed += count;
            (passed >= rank).then_some(ns)
        })
    }
}
