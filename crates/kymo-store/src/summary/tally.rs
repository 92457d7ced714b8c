use kymo_model::ZoneStatus;

use super::histogram::{BUCKET_BITS, HistogramBuilder, bucket_of};
use super::{GroupStats, Stats, Sums};
use crate::zones::Zone;

/// As many zones as there can be slots, so that a slot's number always fits beside a bucket.
const MOST_ZONES: usize = 1 << (u32::BITS - BUCKET_BITS);

/// Gathers [`Stats`] zone by zone, in memory that grows only with the count of groups.
#[derive(Default)]
pub struct Tally {
    /// For each group, one more than its slot, or 0.
    slots: Vec<u32>,
    /// Each slot's group and sums.
    sums: Vec<(u32, Sums)>,
    /// Each complete zone's slot and bucket. Sorting these later is cheaper than finding a counter for each now.
    zones: Vec<u32>,
    earlier: Vec<Stats>,
}

impl Tally {
    /// Counts a zone in a group. Groups should be small numbers.
    #[inline]
    pub fn add(&mut self, group: u32, zone: &Zone) {
        if zone.is_continued() {
            return;
        }
        let slot = match self.slots.get(group as usize) {
            Some(&slot) if slot != 0 && self.zones.len() < MOST_ZONES => slot - 1,
            _ => self.new_slot(group),
        };
        let sums = &mut self.sums[slot as usize].1;
        if zone.status() == ZoneStatus::Complete {
            sums.add(&Sums::of(zone));
            self.zones.push(slot << BUCKET_BITS | bucket_of(zone.duration()));
        } else {
            sums.incomplete += 1;
        }
    }

    #[cold]
    fn new_slot(&mut self, group: u32) -> u32 {
        if self.zones.len().max(self.sums.len()) >= MOST_ZONES {
            let stats = self.pack();
            self.add_stats(stats);
        }
        self.slots.resize(self.slots.len().max(group as usize + 1), 0);
        self.sums.push((group, Sums::NONE));
        self.slots[group as usize] = self.sums.len() as u32;
        self.sums.len() as u32 - 1
    }

    /// Counts zones that are already summed up.
    pub fn add_stats(&mut self, stats: Stats) {
        self.earlier.push(stats);
        // Merging only once the rest outweigh the first keeps the work in proportion to the input.
        if self.earlier[1..].iter().map(Stats::bytes).sum::<usize>() > self.earlier[0].bytes() + (8 << 20) {
            self.earlier = vec![Stats::merge(std::mem::take(&mut self.earlier))];
        }
    }

    fn pack(&mut self) -> Stats {
        let starts = self.sums.iter().scan(0, |end, (_, sums)| Some(std::mem::replace(end, *end + sums.count as u32)));
        let mut ends: Vec<u32> = starts.collect();
        let mut buckets = vec![0u16; self.zones.len()];
        for zone in self.zones.drain(..) {
            let end = &mut ends[(zone >> BUCKET_BITS) as usize];
            buckets[*end as usize] = (zone & ((1 << BUCKET_BITS) - 1)) as u16;
            *end += 1;
        }
        let mut groups: Vec<u32> = self.sums.iter().map(|(group, _)| *group).collect();
        groups.sort_unstable();
        let (mut stats, mut builder) = (Stats::default(), HistogramBuilder::new());
        for group in groups {
            let slot = std::mem::take(&mut self.slots[group as usize]) as usize - 1;
            let (sums, end) = (self.sums[slot].1, ends[slot] as usize);
            builder.add(buckets[end - sums.count as usize..end].iter().map(|&bucket| (bucket.into(), 1)));
            stats.push(GroupStats { group, sums, histogram: builder.take() });
        }
        self.sums = Vec::new();
        stats
    }

    /// The statistics so far. The tally starts afresh.
    pub fn take(&mut self) -> Stats {
        let latest = self.pack();
        self.earlier.push(latest);
        Stats::merge(std::mem::take(&mut self.earlier))
    }
}
