use crate::bytes::{Cursor, Put};

/// Buckets to an octave. The middle of one is then within 0.8% of any value in it.
const PER_OCTAVE: u64 = 64;
const BUCKETS: usize = 60 * PER_OCTAVE as usize;
pub const BUCKET_BITS: u32 = BUCKETS.ilog2() + 1;

/// The bucket of a duration. Those below 128 have one each.
#[inline]
pub fn bucket_of(value: u64) -> u32 {
    let shift = (value | PER_OCTAVE).ilog2() - PER_OCTAVE.ilog2();
    (u64::from(shift) * PER_OCTAVE + (value >> shift)) as u32
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket as u64 / PER_OCTAVE).saturating_sub(1).min(57);
    ((bucket as u64 - shift * PER_OCTAVE) << shift) | (1 << shift) >> 1
}

/// How many durations fell in each logarithmic bucket. Packed as it is stored: for each bucket that has any, the
/// distance from the last such bucket, and the count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Histogram<'a>(pub(super) &'a [u8]);

impl Histogram<'_> {
    /// The middle of each bucket that has any durations, and how many it has, the shortest first.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        self.buckets().map(|(bucket, count)| (middle_of(bucket), count))
    }

    #[inline]
    fn buckets(&self) -> impl Iterator<Item = (usize, u64)> {
        let (mut cursor, mut bucket) = (Cursor(self.0), 0usize);
        std::iter::from_fn(move || {
            bucket = bucket.checked_add(cursor.small().ok()?).filter(|&bucket| bucket < BUCKETS)?;
            Some((bucket, cursor.uint().ok()?))
        })
    }

    /// The duration of this rank, from 1 for the shortest, to within 1%.
    pub fn at_rank(&self, rank: u64) -> Option<u64> {
        let mut seen = 0u64;
        let (bucket, _) = self.buckets().find(|(_, count)| {
            seen = seen.saturating_add(*count);
            seen >= rank
        })?;
        Some(middle_of(bucket))
    }
}

fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(lowest)
    })
}

/// Builds histograms one after another, each in time proportional to what goes into it.
pub struct HistogramBuilder {
    counts: [u64; BUCKETS],
    /// For each octave, the buckets that have a count.
    used: [u64; BUCKETS / 64],
    /// The octaves that have any.
    octaves: u64,
    packed: Vec<u8>,
}

impl HistogramBuilder {
    pub fn new() -> HistogramBuilder {
        HistogramBuilder { counts: [0; BUCKETS], used: [0; BUCKETS / 64], octaves: 0, packed: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, counts: impl Iterator<Item = (usize, u64)>) {
        self.octaves = counts.fold(self.octaves, |octaves, (bucket, count)| {
            self.used[bucket / 64] |= 1 << (bucket % 64);
            self.counts[bucket] = self.counts[bucket].wrapping_add(count);
            octaves | 1 << (bucket / 64)
        });
    }

    pub fn add_all(&mut self, histogram: Histogram<'_>) {
        self.add(histogram.buckets());
    }

    pub fn take(&mut self) -> Histogram<'_> {
        self.packed.clear();
        let mut last = 0;
        for octave in set_bits(std::mem::take(&mut self.octaves)) {
            for bucket in set_bits(std::mem::take(&mut self.used[octave])).map(|bit| octave * 64 + bit) {
                self.packed.put_uint((bucket - std::mem::replace(&mut last, bucket)) as u64);
                self.packed.put_uint(std::mem::take(&mut self.counts[bucket]));
            }
        }
        Histogram(&self.packed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn a_bucket_stands_for_its_values_within_one_percent(bits: u64, shift in 0..64) {
            let value = bits >> shift;
            let middle = middle_of(bucket_of(value) as usize);
            assert!(middle.abs_diff(value) <= value / 100, "{value} reads back as {middle}");
        }
    }
}
