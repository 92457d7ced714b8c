use kymo_model::ZoneStatus;
use serde::{Deserialize, Serialize};

use super::histogram::{Histogram, HistogramBuilder, bucket_of};
use crate::bytes::{Cursor, Decoded, Put};
use crate::planes::{Packing, Planes, put_plane};
use crate::zones::Zone;

/// Exact sums over some complete zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sums {
    /// How many there are.
    pub count: u64,
    /// The sum of their durations.
    pub total_ns: u64,
    /// The part of that sum that lies inside another zone of the same site.
    pub recursive_ns: u64,
    /// The sum of their self times.
    pub self_ns: u64,
    /// The shortest duration.
    pub min_ns: u64,
    /// The longest duration.
    pub max_ns: u64,
    /// The sum of the squares of their durations.
    pub squares: u128,
    /// How many unfinished and partial zones were left out.
    pub incomplete: u64,
}

impl Sums {
    const NONE: Sums = Sums {
        count: 0,
        total_ns: 0,
        recursive_ns: 0,
        self_ns: 0,
        min_ns: u64::MAX,
        max_ns: 0,
        squares: 0,
        incomplete: 0,
    };

    #[inline]
    fn of(zone: &Zone) -> Sums {
        let duration = zone.duration();
        Sums {
            count: 1,
            total_ns: duration,
            recursive_ns: if zone.is_recursive() { duration } else { 0 },
            self_ns: zone.self_ns,
            min_ns: duration,
            max_ns: duration,
            squares: u128::from(duration) * u128::from(duration),
            incomplete: 0,
        }
    }

    /// A sum wraps only past 584 years.
    #[inline]
    fn add(&mut self, other: &Sums) {
        self.count = self.count.wrapping_add(other.count);
        self.total_ns = self.total_ns.wrapping_add(other.total_ns);
        self.recursive_ns = self.recursive_ns.wrapping_add(other.recursive_ns);
        self.self_ns = self.self_ns.wrapping_add(other.self_ns);
        self.min_ns = self.min_ns.min(other.min_ns);
        self.max_ns = self.max_ns.max(other.max_ns);
        self.squares = self.squares.wrapping_add(other.squares);
        self.incomplete = self.incomplete.wrapping_add(other.incomplete);
    }
}

/// The statistics of one group of zones. In a file, a group is a site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupStats {
    /// Which group.
    pub group: u32,
    /// Its exact sums.
    pub sums: Sums,
    /// Its durations.
    pub histogram: Histogram,
}

/// Statistics by group, in the order of the groups.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stats(pub Vec<GroupStats>);

impl Stats {
    /// Adds up the parts of each group, which may come in any order.
    pub fn merge(parts: impl IntoIterator<Item = GroupStats>) -> Stats {
        let mut parts: Vec<GroupStats> = parts.into_iter().collect();
        parts.sort_by_key(|part| part.group);
        let mut builder = HistogramBuilder::new();
        let merged = parts.chunk_by_mut(|a, b| a.group == b.group).map(|parts| match parts {
            [only] => GroupStats { histogram: std::mem::take(&mut only.histogram), ..*only },
            _ => {
                let mut sums = Sums::NONE;
                for part in &mut *parts {
                    sums.add(&part.sums);
                    builder.add_all(&std::mem::take(&mut part.histogram));
                }
                GroupStats { group: parts[0].group, sums, histogram: builder.take() }
            }
        });
        Stats(merged.collect())
    }

    /// Adds `other` to it.
    pub fn absorb(&mut self, other: Stats) {
        *self = Stats::merge(std::mem::take(&mut self.0).into_iter().chain(other.0));
    }

    /// Near enough its stored size to tell whether storing it is worth a try.
    pub(crate) fn rough_bytes(&self) -> u64 {
        self.0.iter().map(|group| 12 + group.histogram.0.len() as u64 / 3).sum()
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let (mut sums, mut histograms) = (Vec::new(), Vec::new());
        let mut last = 0;
        for group in &self.0 {
            sums.put_uint((group.group - std::mem::replace(&mut last, group.group)).into());
            sums.put_value(&group.sums);
            histograms.put_bytes(&group.histogram.0);
        }
        put_plane(out, &sums, Packing::Matches);
        put_plane(out, &histograms, Packing::Matches);
    }

    pub(crate) fn decode(planes: &Planes) -> Decoded<Stats> {
        let (mut sums, mut histograms) = (Cursor(planes.get(0)), Cursor(planes.get(1)));
        let (mut groups, mut group) = (Vec::new(), 0u32);
        while !sums.is_empty() {
            group = group.wrapping_add(sums.small()?);
            groups.push(GroupStats { group, sums: sums.value()?, histogram: Histogram(histograms.bytes()?.to_vec()) });
        }
        Ok(Stats(groups))
    }
}

struct Slot {
    group: u32,
    sums: Sums,
    /// One for each zone. Appending touches less memory than counting would, and takes none for an empty bucket.
    buckets: Vec<u16>,
}

/// Gathers [`Stats`] zone by zone. It takes two bytes for each until they are [taken](Tally::take).
#[derive(Default)]
pub struct Tally {
    /// For each group, one more than its place in `slots`, or 0.
    places: Vec<u32>,
    slots: Vec<Slot>,
}

impl Tally {
    /// Counts a zone in a group. Groups should be small numbers.
    #[inline]
    pub fn add(&mut self, group: u32, zone: &Zone) {
        if zone.is_continued() {
            return;
        }
        let slot = match self.places.get(group as usize) {
            Some(&place) if place != 0 => &mut self.slots[place as usize - 1],
            _ => self.add_slot(group),
        };
        if zone.status() == ZoneStatus::Complete {
            slot.sums.add(&Sums::of(zone));
            slot.buckets.push(bucket_of(zone.duration()));
        } else {
            slot.sums.incomplete += 1;
        }
    }

    #[cold]
    fn add_slot(&mut self, group: u32) -> &mut Slot {
        self.places.resize(self.places.len().max(group as usize + 1), 0);
        self.places[group as usize] = self.slots.len() as u32 + 1;
        self.slots.push_mut(Slot { group, sums: Sums::NONE, buckets: Vec::new() })
    }

    /// The statistics so far. The tally starts afresh.
    pub fn take(&mut self) -> Stats {
        let mut builder = HistogramBuilder::new();
        self.slots.sort_unstable_by_key(|slot| slot.group);
        let groups = self.slots.drain(..).map(|Slot { group, sums, buckets }| {
            self.places[group as usize] = 0;
            buckets.into_iter().for_each(|bucket| builder.add(bucket.into(), 1));
            GroupStats { group, sums, histogram: builder.take() }
        });
        Stats(groups.collect())
    }
}
