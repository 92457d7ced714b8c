use itertools::Itertools;

use super::histogram::{Histogram, HistogramBuilder};
use crate::bytes::{Cursor, Decoded, Put};
use crate::planes::{Packing, Planes, put_plane};
use crate::zones::Zone;

/// Exact sums over some complete zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub(super) const NONE: Sums = Sums {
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
    pub(super) fn of(zone: &Zone) -> Sums {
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
    pub(super) fn add(&mut self, other: &Sums) {
        self.count = self.count.wrapping_add(other.count);
        self.total_ns = self.total_ns.wrapping_add(other.total_ns);
        self.recursive_ns = self.recursive_ns.wrapping_add(other.recursive_ns);
        self.self_ns = self.self_ns.wrapping_add(other.self_ns);
        self.min_ns = self.min_ns.min(other.min_ns);
        self.max_ns = self.max_ns.max(other.max_ns);
        self.squares = self.squares.wrapping_add(other.squares);
        self.incomplete = self.incomplete.wrapping_add(other.incomplete);
    }

    fn encode(&self, out: &mut Vec<u8>) {
        let Sums { count, total_ns, recursive_ns, self_ns, min_ns, max_ns, squares, incomplete } = *self;
        let squares = [squares as u64, (squares >> 64) as u64];
        let fields = [count, total_ns, recursive_ns, self_ns, min_ns, max_ns, squares[0], squares[1], incomplete];
        fields.into_iter().for_each(|field| out.put_uint(field));
    }

    #[inline]
    fn decode(cursor: &mut Cursor<'_>) -> Decoded<Sums> {
        Ok(Sums {
            count: cursor.uint()?,
            total_ns: cursor.uint()?,
            recursive_ns: cursor.uint()?,
            self_ns: cursor.uint()?,
            min_ns: cursor.uint()?,
            max_ns: cursor.uint()?,
            squares: u128::from(cursor.uint()?) | u128::from(cursor.uint()?) << 64,
            incomplete: cursor.uint()?,
        })
    }
}

/// The statistics of one group of zones. In a file, a group is a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupStats<'a> {
    /// Which group.
    pub group: u32,
    /// Its exact sums.
    pub sums: Sums,
    /// Its durations.
    pub histogram: Histogram<'a>,
}

/// Statistics by group, in the order of the groups. They stay packed as they are stored, since with very many sites
/// they are most of a recorder's memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    sums: Vec<u8>,
    histograms: Vec<u8>,
    last_group: u32,
}

impl Stats {
    pub(super) fn push(&mut self, GroupStats { group, sums, histogram }: GroupStats<'_>) {
        self.sums.put_uint(group.wrapping_sub(std::mem::replace(&mut self.last_group, group)).into());
        sums.encode(&mut self.sums);
        self.histograms.put_bytes(histogram.0);
    }

    /// The groups that `is_wanted` picks, as the one group 0.
    pub fn joined(&self, is_wanted: impl Fn(u32) -> bool) -> Stats {
        Stats::from_sorted(self.iter().filter(|part| is_wanted(part.group)).map(|part| GroupStats { group: 0, ..part }))
    }

    /// Each group, in order.
    pub fn iter(&self) -> impl Iterator<Item = GroupStats<'_>> {
        let (mut sums, mut histograms, mut group) = (Cursor(&self.sums), Cursor(&self.histograms), 0u32);
        std::iter::from_fn(move || {
            group = group.wrapping_add(sums.small().ok()?);
            Some(GroupStats {
                group,
                sums: Sums::decode(&mut sums).ok()?,
                histogram: Histogram(histograms.bytes().ok()?),
            })
        })
    }

    /// Adds up the parts of each group, which must come in the order of the groups.
    pub fn from_sorted<'a>(parts: impl IntoIterator<Item = GroupStats<'a>>) -> Stats {
        let (mut stats, mut builder) = (Stats::default(), HistogramBuilder::new());
        let mut parts = parts.into_iter().peekable();
        while let Some(mut whole) = parts.next() {
            if parts.peek().is_some_and(|part| part.group == whole.group) {
                builder.add_all(whole.histogram);
                while let Some(part) = parts.next_if(|part| part.group == whole.group) {
                    whole.sums.add(&part.sums);
                    builder.add_all(part.histogram);
                }
                stats.push(GroupStats { histogram: builder.take(), ..whole });
            } else {
                stats.push(whole);
            }
        }
        stats
    }

    /// Adds up several statistics.
    pub fn merge(mut all: Vec<Stats>) -> Stats {
        all.retain(|stats| stats.bytes() > 0);
        match all.len() {
            0 | 1 => all.pop().unwrap_or_default(),
            _ => Stats::from_sorted(all.iter().map(Stats::iter).kmerge_by(|a, b| a.group < b.group)),
        }
    }

    /// Their size in memory, which is two or three times that in a file.
    pub fn bytes(&self) -> usize {
        self.sums.len() + self.histograms.len()
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        put_plane(out, &self.sums, Packing::Matches);
        put_plane(out, &self.histograms, Packing::Entropy);
    }

    pub(crate) fn decode(planes: &Planes) -> Stats {
        Stats { sums: planes.get(0).to_vec(), histograms: planes.get(1).to_vec(), last_group: 0 }
    }
}
