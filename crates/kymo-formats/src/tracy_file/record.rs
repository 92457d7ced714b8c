//! A record of fixed size, whose packed little-endian fields are read or written in order.

use kymo_model::Time;

#[derive(Clone, Copy)]
pub(super) struct Record<const N: usize> {
    pub bytes: [u8; N],
    at: usize,
}

macro_rules! numbers {
    ($($number:ident)*) => {$(
        #[inline]
        pub fn $number(&mut self) -> $number {
            $number::from_le_bytes(self.take())
        }
    )*};
}

impl<const N: usize> Record<N> {
    pub const BLANK: Record<N> = Record::new([0; N]);

    #[inline]
    pub const fn new(bytes: [u8; N]) -> Record<N> {
        Record { bytes, at: 0 }
    }

    #[inline]
    pub fn take<const M: usize>(&mut self) -> [u8; M] {
        let mut field = [0; M];
        field.copy_from_slice(&self.bytes[self.at..self.at + M]);
        self.at += M;
        field
    }

    #[inline]
    pub fn put<const M: usize>(mut self, field: [u8; M]) -> Record<N> {
        self.bytes[self.at..self.at + M].copy_from_slice(&field);
        self.at += M;
        self
    }

    #[inline]
    pub fn skip(&mut self, count: usize) -> &mut Record<N> {
        self.at += count;
        self
    }

    numbers!(u8 u16 u32 u64 i64 f64);

    #[inline]
    pub fn u24(&mut self) -> u32 {
        let [low, middle, high] = self.take();
        u32::from_le_bytes([low, middle, high, 0])
    }

    #[inline]
    pub fn i48(&mut self) -> i64 {
        i64::from_le_bytes(Record::BLANK.put([0; 2]).put(self.take::<6>()).bytes) >> 16
    }

    /// Moves a running time by the next field, and reads it. Nonsense wraps, and the sink reports it as out of range.
    #[inline]
    pub fn advance(&mut self, clock: &mut Time) -> Time {
        *clock = clock.wrapping_add(self.i64());
        *clock
    }
}

/// From a saved colour, which has red in its low byte, to `0xRRGGBB`.
pub(super) fn rgb(saved: u32) -> u32 {
    saved.swap_bytes() >> 8
}
