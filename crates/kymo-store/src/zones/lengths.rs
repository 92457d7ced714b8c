//! Lengths of time, split into a symbol that compresses well and low bits that do not.
//!
//! A length below 128 is its own symbol. A longer one, of `n` bits, has the symbol `128 + 2 (n − 8) + b`, where `b` is
//! its second highest bit. Its other `n − 2` bits go to a plane of raw bits, lowest first.

use crate::bytes::{Decoded, ensure};
use crate::planes::{Packing, put_plane};

const DIRECT: u64 = 128;
/// No length has more bits: times lie within ±2^61.
const MOST_BITS: u32 = 62;

/// Appends the two planes.
pub fn encode(out: &mut Vec<u8>, lengths: &[u64], symbols: &mut Vec<u8>, bits: &mut Vec<u8>) {
    symbols.clear();
    bits.clear();
    let (mut held, mut held_count) = (0u128, 0);
    symbols.extend(lengths.iter().map(|&length| {
        if length < DIRECT {
            return length as u8;
        }
        let low_count = length.ilog2() - 1;
        held |= u128::from(length & ((1 << low_count) - 1)) << held_count;
        held_count += low_count;
        if held_count >= 64 {
            bits.extend_from_slice(&(held as u64).to_le_bytes());
            (held, held_count) = (held >> 64, held_count - 64);
        }
        (DIRECT + u64::from(low_count - 6) * 2 + (length >> low_count & 1)) as u8
    }));
    bits.extend_from_slice(&held.to_le_bytes()[..held_count.div_ceil(8) as usize]);
    put_plane(out, symbols, Packing::Entropy);
    put_plane(out, bits, Packing::Raw);
}

pub fn decode(symbols: &[u8], bits: &[u8], lengths: &mut Vec<u64>) -> Decoded<()> {
    lengths.clear();
    let mut position = 0;
    lengths.extend(symbols.iter().map(|&symbol| {
        let Some(code) = u64::from(symbol).checked_sub(DIRECT) else { return symbol.into() };
        let low_count = (code as u32 / 2 + 6).min(MOST_BITS - 2);
        let low = (window(bits, position / 8) >> (position % 8)) as u64 & ((1 << low_count) - 1);
        position += low_count as usize;
        (2 | code & 1) << low_count | low
    }));
    ensure(position.div_ceil(8) == bits.len())
}

/// The 16 bytes from `start`, with zeros past the end.
#[inline]
fn window(bits: &[u8], start: usize) -> u128 {
    let rest = bits.get(start..).unwrap_or_default();
    match rest.first_chunk() {
        Some(bytes) => u128::from_le_bytes(*bytes),
        None => rest.iter().rev().fold(0, |window, &byte| window << 8 | u128::from(byte)),
    }
}
