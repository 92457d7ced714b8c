//! ```text
//! marker:4  checksum of the rest:4  ring's id:8  words:4  bytes:4  `bytes` of LZ4
//! ```
//!
//! Each word is replaced by its difference from the one before, and the bytes are sorted by their place in a word.
//! Neighbouring events differ in few bits, so LZ4 then finds long runs.

use std::io::{self, Write};

use lz4_flex::block::{CompressTable, compress_into_with_table, decompress_into, get_maximum_output_size};

use super::Item;

const MARKER: [u8; 4] = *b"\xf5kb\n";
const HEAD_BYTES: usize = 24;
/// A block is written once it has this many words.
const FULL_WORDS: usize = 1 << 14;
/// No item is longer than a chunk by much, so no block has more than this.
const MOST_WORDS: usize = 2 * FULL_WORDS;

/// Gathers one ring's items into blocks. It allocates only when it is made, so it works while a crashed thread holds
/// the allocator's lock.
pub struct Packer {
    id: u64,
    words: Vec<u64>,
    planes: Vec<u8>,
    block: Vec<u8>,
    table: CompressTable,
}

impl Packer {
    /// A packer for the ring with this [id](crate::Owner::id).
    pub fn new(id: u64) -> Packer {
        let block = vec![0; HEAD_BYTES + get_maximum_output_size(MOST_WORDS * 8)];
        let planes = vec![0; MOST_WORDS * 8];
        Packer { id, words: Vec::with_capacity(MOST_WORDS), planes, block, table: CompressTable::large() }
    }

    /// Adds an item, and writes the block if it is full.
    pub fn push(&mut self, item: Item<'_>, output: impl Write) -> io::Result<()> {
        item.write(&mut self.words);
        if self.words.len() < FULL_WORDS { Ok(()) } else { self.flush(output) }
    }

    /// Writes what it has, in one call, so that other processes' blocks come before or after it.
    pub fn flush(&mut self, mut output: impl Write) -> io::Result<()> {
        let count = self.words.len();
        if count == 0 {
            return Ok(());
        }
        let mut last = 0;
        for word in &mut self.words {
            (*word, last) = (word.wrapping_sub(last), *word);
        }
        let planes = &mut self.planes[..count * 8];
        for (plane, place) in planes.chunks_exact_mut(count).zip(0..8) {
            plane.iter_mut().zip(&self.words).for_each(|(byte, word)| *byte = (word >> (place * 8)) as u8);
        }
        self.words.clear();

        let packed = compress_into_with_table(planes, &mut self.block[HEAD_BYTES..], &mut self.table);
        let bytes = packed.map_err(io::Error::other)?;
        let block = &mut self.block[..HEAD_BYTES + bytes];
        let numbers = [self.id, count as u64 | (bytes as u64) << 32];
        block[8..HEAD_BYTES].copy_from_slice(numbers.map(u64::to_le_bytes).as_flattened());
        let checksum = crc32fast::hash(&block[8..]);
        block[..8].copy_from_slice([MARKER, checksum.to_le_bytes()].as_flattened());
        output.write_all(block)
    }
}

/// What lies at the start of some bytes.
pub enum Unpacked<'a> {
    /// A block: its size in bytes, its ring's id, and its [items](Item::read).
    Block(usize, u64, &'a [u64]),
    /// Perhaps a block, if more bytes come.
    Incomplete,
    /// Something else.
    Damaged,
}

/// Undoes a [`Packer`]'s work.
#[derive(Default)]
pub struct Unpacker {
    planes: Vec<u8>,
    words: Vec<u64>,
}

impl Unpacker {
    /// How many bytes lie before the next place, after the first, at which a block may start.
    pub fn distance_to_next(bytes: &[u8]) -> usize {
        let may_start = |&at: &usize| bytes[at..].iter().zip(MARKER).all(|(&byte, wanted)| byte == wanted);
        (1..bytes.len()).find(may_start).unwrap_or(bytes.len())
    }

    /// Unpacks the block at the start of `bytes`.
    pub fn unpack(&mut self, bytes: &[u8]) -> Unpacked<'_> {
        let Some(head) = bytes.as_chunks().0.first_chunk() else { return Unpacked::Incomplete };
        let [start, id, sizes] = head.map(u64::from_le_bytes);
        let (count, packed) = (sizes as u32 as usize, (sizes >> 32) as usize);
        if !bytes.starts_with(&MARKER)
            || !(1..=MOST_WORDS).contains(&count)
            || packed > get_maximum_output_size(count * 8)
        {
            return Unpacked::Damaged;
        }
        let Some(block) = bytes.get(..HEAD_BYTES + packed) else { return Unpacked::Incomplete };
        self.planes.resize(count * 8, 0);
        if crc32fast::hash(&block[8..]) != (start >> 32) as u32
            || decompress_into(&block[HEAD_BYTES..], &mut self.planes).ok() != Some(count * 8)
        {
            return Unpacked::Damaged;
        }
        self.words.clear();
        self.words.resize(count, 0);
        for (plane, place) in self.planes.chunks_exact(count).zip(0..8) {
            self.words.iter_mut().zip(plane).for_each(|(word, &byte)| *word |= u64::from(byte) << (place * 8));
        }
        let mut last = 0u64;
        for word in &mut self.words {
            last = last.wrapping_add(*word);
            *word = last;
        }
        Unpacked::Block(block.len(), id, &self.words)
    }
}
