//! The file's framing: a header, then blocks.
//!
//! ```text
//! header: magic[8] version:u32
//! block:  marker[4] crc:u32 length:u32 kind:u8 codec:u8 payload[length]
//! ```
//!
//! The checksum covers the block's own offset too, so bytes in a user's text can never pass for a block.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::bytes::{Decoded, Malformed, ensure};
use crate::os;

/// The first bytes of every `.kymo` file.
pub const MAGIC: [u8; 8] = *b"\x89KYMO\r\n\x1a";
/// The format version that this build writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;
pub const FILE_HEADER_BYTES: u64 = 12;
/// No block is longer, stored or unpacked.
pub const MAX_BLOCK_BYTES: usize = 256 << 20;

const MARKER: [u8; 4] = *b"\xf5kyB";
const HEADER_BYTES: usize = 14;
const CODEC: u8 = 1;
const SEARCH_WINDOW: u64 = 256 << 10;

/// What a block holds. Readers skip kinds that they do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(u8);

impl Kind {
    pub const PAGE: Kind = Kind(1);
    pub const NODE: Kind = Kind(2);
    pub const STATS: Kind = Kind(3);
    pub const SKETCH: Kind = Kind(4);
    pub const DEFINITIONS: Kind = Kind(5);
    pub const CHECKPOINT: Kind = Kind(6);
}

/// Where a block lies, header included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockRef {
    pub offset: u64,
    pub len: u32,
}

impl BlockRef {
    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.len.into())
    }
}

fn checksum(offset: u64, block: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&offset.to_le_bytes());
    hasher.update(&block[8..]);
    hasher.finalize().to_le_bytes()
}

/// Gathers blocks in memory, and appends them to the file in one write.
pub struct BlockWriter {
    file: File,
    written: u64,
    pending: Vec<u8>,
    blocks: u64,
}

impl BlockWriter {
    pub fn new(file: File) -> BlockWriter {
        BlockWriter { file, written: 0, pending: [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat(), blocks: 0 }
    }

    /// The file's length once everything is written.
    pub fn len(&self) -> u64 {
        self.written + self.pending.len() as u64
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    pub fn blocks(&self) -> u64 {
        self.blocks
    }

    /// Adds a block, whose payload `fill` appends.
    pub fn append(&mut self, kind: Kind, fill: impl FnOnce(&mut Vec<u8>)) -> BlockRef {
        let (offset, start) = (self.len(), self.pending.len());
        self.pending.extend(MARKER.into_iter().chain([0; 8]).chain([kind.0, CODEC]));
        fill(&mut self.pending);
        let block = &mut self.pending[start..];
        let len = block.len() as u32;
        block[8..12].copy_from_slice(&(len - HEADER_BYTES as u32).to_le_bytes());
        let crc = checksum(offset, block);
        block[4..8].copy_from_slice(&crc);
        self.blocks += 1;
        BlockRef { offset, len }
    }

    pub fn write(&mut self) -> io::Result<()> {
        let outcome = self.file.write_all(&self.pending);
        self.discard();
        outcome
    }

    /// Forgets the gathered blocks, as if they had been written.
    pub fn discard(&mut self) {
        self.written = self.len();
        self.pending.clear();
    }
}

/// A block whose checksum is right.
pub struct Block<'a> {
    pub at: BlockRef,
    pub kind: Kind,
    codec: u8,
    payload: &'a [u8],
}

impl<'a> Block<'a> {
    pub fn payload(&self) -> Decoded<&'a [u8]> {
        ensure(self.codec == CODEC).map(|()| self.payload)
    }
}

/// How many more bytes a search may check in vain. A crowd of false blocks, each of which claims the rest of the file,
/// would otherwise take time that grows with the square of its size.
pub struct Patience(u64);

impl Patience {
    pub fn over(bytes: u64) -> Patience {
        Patience(bytes.saturating_mul(16))
    }

    pub fn attempt<T>(&mut self, at: BlockRef, read: impl FnOnce() -> Decoded<T>) -> Option<T> {
        let rest = self.0.checked_sub(at.len.into())?;
        read().inspect_err(|_| self.0 = rest).ok()
    }
}

/// Reads blocks at any offset, from any thread.
#[derive(Debug)]
pub struct BlockReader(pub File);

impl BlockReader {
    fn fill(&self, buffer: &mut Vec<u8>, offset: u64, len: usize) -> Decoded<()> {
        ensure(len <= MAX_BLOCK_BYTES)?;
        buffer.resize(len, 0);
        os::read_at(&self.0, buffer, offset).map_err(|_| Malformed)
    }

    pub fn block<'a>(&self, at: BlockRef, buffer: &'a mut Vec<u8>) -> Decoded<Block<'a>> {
        self.fill(buffer, at.offset, at.len as usize)?;
        ensure(buffer.len() >= HEADER_BYTES && buffer[..4] == MARKER && buffer[4..8] == checksum(at.offset, buffer))?;
        Ok(Block { at, kind: Kind(buffer[12]), codec: buffer[13], payload: &buffer[HEADER_BYTES..] })
    }

    /// The payload of a block that must be of this kind.
    pub fn payload<'a>(&self, at: BlockRef, kind: Kind, buffer: &'a mut Vec<u8>) -> Decoded<&'a [u8]> {
        let block = self.block(at, buffer)?;
        ensure(block.kind == kind)?;
        block.payload()
    }

    /// What the header at `offset` claims, if its block would end by `end`.
    fn header(&self, offset: u64, end: u64) -> Option<(BlockRef, Kind)> {
        let mut header = [0; HEADER_BYTES];
        os::read_at(&self.0, &mut header, offset).ok()?;
        let len = u32::from_le_bytes(*header[8..].first_chunk()?).checked_add(HEADER_BYTES as u32)?;
        let at = BlockRef { offset, len };
        (header[..4] == MARKER && at.end() <= end).then_some((at, Kind(header[12])))
    }

    /// The offsets of the markers that start in one window of the file.
    fn markers(&self, window: Range<u64>, end: u64) -> Vec<u64> {
        let mut bytes = Vec::new();
        let len = (window.end + MARKER.len() as u64 - 1).min(end) - window.start;
        match self.fill(&mut bytes, window.start, len as usize) {
            Ok(()) => memchr::memmem::find_iter(&bytes, &MARKER).map(|at| window.start + at as u64).collect(),
            Err(Malformed) => Vec::new(),
        }
    }

    /// Everything in `range` that looks like a block, found by its marker, in either direction.
    pub fn candidates(&self, range: Range<u64>) -> impl DoubleEndedIterator<Item = (BlockRef, Kind)> {
        let Range { start, end } = range;
        (0..end.saturating_sub(start).div_ceil(SEARCH_WINDOW))
            .map(move |window| start + window * SEARCH_WINDOW)
            .flat_map(move |from| self.markers(from..from + SEARCH_WINDOW, end))
            .filter_map(move |offset| self.header(offset, end))
    }

    /// Visits the sound blocks in `range` in order, and the offset of each stretch that had to be stepped over.
    /// Returns where the last sound block ends: what lies beyond is cut short, or still being written.
    pub fn scan(&self, range: Range<u64>, mut visit: impl FnMut(Result<Block<'_>, u64>)) -> u64 {
        let (mut buffer, mut patience) = (Vec::new(), Patience::over(range.end.saturating_sub(range.start)));
        let mut offset = range.start;
        while offset < range.end {
            if let Some((at, _)) = self.header(offset, range.end)
                && let Some(block) = patience.attempt(at, || self.block(at, &mut buffer))
            {
                offset = block.at.end();
                visit(Ok(block));
                continue;
            }
            let mut later = self.candidates(offset + 1..range.end);
            let mut is_sound = |at| patience.attempt(at, || self.block(at, &mut buffer).map(drop)).is_some();
            let Some((next, _)) = later.find(|&(at, _)| is_sound(at)) else { break };
            visit(Err(offset));
            offset = next.offset;
        }
        offset
    }

    /// Whether all the bytes of a block lie at `offset`, sound or not.
    pub fn has_whole_block(&self, offset: u64, end: u64) -> bool {
        self.header(offset, end).is_some()
    }
}
