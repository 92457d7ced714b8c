//! A column of numbers, each split into a symbol that compresses well and low bits that do not.
//!
//! A number below 128 is its own symbol. A greater one, of `n` bits, has the symbol `128 + 2 (n − 8) + b`, where `b` is
//! its second highest bit. Its other `n − 2` bits go to a plane of raw bits, lowest first.
//!
//! Real programs mix small and large ones at random, so neither direction branches on which one it has, except to
//! pass quickly over a stretch of small ones.

use std::hint::select_unpredictable;

use crate::bytes::{Decoded, ensure};
use crate::planes::{Packing, put_plane};

const DIRECT: u64 = 128;
const STRETCH: usize = 16;
/// One unaligned word holds this many bits, wherever in a byte they start.
const WORD_BITS: u32 = 56;

/// For each symbol: the least number that it stands for, and how many raw bits add to that.
const MEANINGS: [(u64, u32); 256] = {
    let mut meanings = [(0, 0); 256];
    let mut symbol = 0;
    while symbol < 256 {
        let code = (symbol as u64).wrapping_sub(DIRECT);
        meanings[symbol] = match code / 2 + 6 {
            count @ ..=62 => ((2 | code & 1) << count, count as u32),
            _ => (symbol as u64, 0),
        };
        symbol += 1;
    }
    meanings
};

struct BitWriter<'a> {
    /// Has a word to spare at its end.
    bytes: &'a mut [u8],
    position: usize,
    /// The bits of the byte that `position` is in.
    partial: u64,
}

impl BitWriter<'_> {
    #[inline(always)]
    fn put(&mut self, value: u64, count: u32) {
        let (byte, used) = (self.position / 8, self.position as u32 % 8);
        let word = self.partial | (value & ((1 << count) - 1)) << used;
        self.bytes[byte..byte + 8].copy_from_slice(&word.to_le_bytes());
        self.partial = word >> ((used + count) & !7);
        self.position += count as usize;
    }
}

/// Appends the two planes.
pub fn encode(out: &mut Vec<u8>, numbers: &[u64], symbols: &mut Vec<u8>, bits: &mut Vec<u8>) {
    symbols.resize(numbers.len(), 0);
    bits.resize(bits.len().max(8 * numbers.len() + 8), 0);
    let mut writer = BitWriter { bytes: bits, position: 0, partial: 0 };
    for (numbers, symbols) in numbers.chunks(STRETCH).zip(symbols.chunks_mut(STRETCH)) {
        if numbers.iter().fold(0, |all, number| all | number) < DIRECT {
            symbols.iter_mut().zip(numbers).for_each(|(symbol, &number)| *symbol = number as u8);
            continue;
        }
        for (symbol, &number) in symbols.iter_mut().zip(numbers) {
            let long_count = (number | DIRECT).ilog2() - 1;
            let long_symbol = DIRECT + u64::from(long_count - 6) * 2 + (number >> long_count & 1);
            *symbol = select_unpredictable(number < DIRECT, number, long_symbol) as u8;
            let count = select_unpredictable(number < DIRECT, 0, long_count);
            writer.put(number, count.min(WORD_BITS));
            if count > WORD_BITS {
                writer.put(number >> WORD_BITS, count - WORD_BITS);
            }
        }
    }
    let len = writer.position.div_ceil(8);
    put_plane(out, symbols, Packing::Entropy);
    put_plane(out, &bits[..len], Packing::Raw);
}

/// There must be as many symbols as numbers.
pub fn decode(symbols: &[u8], bits: &[u8], numbers: &mut [u64]) -> Decoded<()> {
    let mut position = 0;
    let mut take = |count: u32| {
        let value = word_at(bits, position / 8) >> (position % 8) & ((1 << count) - 1);
        position += count as usize;
        value
    };
    for (symbols, numbers) in symbols.chunks(STRETCH).zip(numbers.chunks_mut(STRETCH)) {
        if u64::from(symbols.iter().fold(0, |all, symbol| all | symbol)) < DIRECT {
            numbers.iter_mut().zip(symbols).for_each(|(number, &symbol)| *number = symbol.into());
            continue;
        }
        for (number, &symbol) in numbers.iter_mut().zip(symbols) {
            let (least, count) = MEANINGS[usize::from(symbol)];
            *number = least | take(count.min(WORD_BITS));
            if count > WORD_BITS {
                *number |= take(count - WORD_BITS) << WORD_BITS;
            }
        }
    }
    ensure(position.div_ceil(8) == bits.len())
}

/// The 8 bytes from `start`, with zeros past the end.
#[inline(always)]
fn word_at(bits: &[u8], start: usize) -> u64 {
    let rest = bits.get(start..).unwrap_or_default();
    match rest.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::bytes::Cursor;
    use crate::planes::Planes;

    proptest! {
        #[test]
        fn any_numbers_read_back(random in prop::collection::vec((any::<u64>(), 0..64u32), 0..100)) {
            let numbers: Vec<u64> = random.into_iter().map(|(bits, shift)| bits >> shift).collect();
            let (mut payload, mut planes, mut decoded) = (Vec::new(), Planes::default(), vec![0; numbers.len()]);
            encode(&mut payload, &numbers, &mut Vec::new(), &mut vec![0xff; 5]);
            planes.unpack(Cursor(&payload)).unwrap();
            assert_eq!(decode(planes.get(0), planes.get(1), &mut decoded), Ok(()));
            assert_eq!(decoded, numbers);
        }
    }
}
