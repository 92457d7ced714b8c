//! The stream's framing: a 32-bit length, then an LZ4 block that may refer to the 64 KiB of output before it.

use super::Malformed;

pub(super) const LENGTH_BYTES: usize = 4;
const MAX_DECODED_BYTES: usize = 256 << 10;
const HISTORY_BYTES: usize = 64 << 10;
const WINDOW_BYTES: usize = 2 * HISTORY_BYTES + MAX_DECODED_BYTES;

/// The most bytes that one block takes on the wire, its length included.
pub const MAX_BLOCK_BYTES: usize = LENGTH_BYTES + MAX_DECODED_BYTES + MAX_DECODED_BYTES / 255 + 16;

/// How a block of a single byte starts, in every version of the protocol. A client's notice that it is exiting is
/// such a block, and little else is, so it can be spotted without decoding the stream.
pub const EXIT_NOTICE: [u8; 5] = [2, 0, 0, 0, 0x10];

/// The first block's compressed bytes, once all of them have come.
pub(super) fn first_block(input: &[u8]) -> Result<Option<&[u8]>, Malformed> {
    let Some((length, rest)) = input.split_first_chunk() else { return Ok(None) };
    let length = u32::from_le_bytes(*length);
    if length as usize > MAX_BLOCK_BYTES - LENGTH_BYTES {
        return Err(Malformed::BlockLength(length));
    }
    Ok(rest.get(..length as usize))
}

/// The latest output. Each block is decompressed right after the one before, and decoded where it lies.
pub(super) struct Window {
    bytes: Box<[u8]>,
    end: usize,
}

impl Window {
    pub fn new() -> Window {
        Window { bytes: vec![0; WINDOW_BYTES].into(), end: 0 }
    }

    pub fn decompress(&mut self, block: &[u8]) -> Result<&[u8], Malformed> {
        if self.end + MAX_DECODED_BYTES > WINDOW_BYTES {
            self.bytes.copy_within(self.end - HISTORY_BYTES..self.end, 0);
            self.end = HISTORY_BYTES;
        }
        let (history, free) = self.bytes.split_at_mut(self.end);
        let output = &mut free[..MAX_DECODED_BYTES];
        let length =
            lz4_flex::block::decompress_into_with_dict(block, output, history).map_err(|_| Malformed::Compression)?;
        self.end += length;
        Ok(&output[..length])
    }
}
