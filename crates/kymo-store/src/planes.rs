//! A payload is a list of planes: byte strings of like values, each compressed by itself.
//!
//! ```text
//! plane: unpacked_length:uint stored_length:uint bytes     zstd if stored_length < unpacked_length
//! ```

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, ParamSwitch};

use crate::block::MAX_BLOCK_BYTES;
use crate::bytes::{Cursor, Decoded, Malformed, Put, ensure};

/// Below this, zstd's own header costs more than it saves.
const LEAST_WORTH_PACKING: usize = 32;

/// How hard to work on a plane.
#[derive(Clone, Copy)]
pub enum Packing {
    /// Noise: stored as it is.
    Raw,
    /// Skewed bytes that seldom repeat in runs: entropy coding, and only a glance for matches.
    Entropy,
    /// Text and records: matches too.
    Matches,
}

struct Codecs {
    entropy: Compressor<'static>,
    matches: Compressor<'static>,
    unpacker: Decompressor<'static>,
    packed: Vec<u8>,
}

impl Codecs {
    fn new() -> std::io::Result<Codecs> {
        let mut entropy = Compressor::new(-32)?;
        entropy.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
        entropy.set_parameter(CParameter::MinMatch(7))?;
        Ok(Codecs { entropy, matches: Compressor::new(1)?, unpacker: Decompressor::new()?, packed: Vec::new() })
    }
}

thread_local! {
    static CODECS: RefCell<Codecs> = RefCell::new(Codecs::new().expect("zstd accepts these parameters"));
}

pub fn put_plane(out: &mut Vec<u8>, plane: &[u8], packing: Packing) {
    out.put_uint(plane.len() as u64);
    CODECS.with_borrow_mut(|Codecs { entropy, matches, packed, .. }| {
        let compressor = match packing {
            _ if plane.len() < LEAST_WORTH_PACKING => return out.put_bytes(plane),
            Packing::Raw => return out.put_bytes(plane),
            Packing::Entropy => entropy,
            Packing::Matches => matches,
        };
        packed.clear();
        packed.reserve(zstd::zstd_safe::compress_bound(plane.len()));
        let shrank = compressor.compress_to_buffer(plane, packed).is_ok_and(|len| len < plane.len());
        out.put_bytes(if shrank { packed } else { plane });
    });
}

/// The unpacked planes of one payload.
#[derive(Default)]
pub struct Planes {
    buffers: Vec<Vec<u8>>,
    count: usize,
}

impl Planes {
    const MOST: usize = 64;

    pub fn unpack(&mut self, mut payload: Cursor<'_>) -> Decoded<&Planes> {
        self.count = 0;
        let mut room = MAX_BLOCK_BYTES;
        while !payload.is_empty() {
            let (len, stored): (usize, _) = (payload.small()?, payload.bytes()?);
            room = room.checked_sub(len).ok_or(Malformed)?;
            ensure(self.count < Planes::MOST)?;
            if self.count == self.buffers.len() {
                self.buffers.push(Vec::new());
            }
            let plane = &mut self.buffers[self.count];
            plane.clear();
            if stored.len() < len {
                plane.reserve(len);
                let unpacked = CODECS.with_borrow_mut(|codecs| codecs.unpacker.decompress_to_buffer(stored, plane));
                unpacked.map_err(|_| Malformed)?;
            } else {
                plane.extend_from_slice(stored);
            }
            ensure(plane.len() == len)?;
            self.count += 1;
        }
        Ok(self)
    }

    /// A plane by its place. One that an older version did not write is empty.
    pub fn get(&self, index: usize) -> &[u8] {
        self.buffers[..self.count].get(index).map_or(&[], Vec::as_slice)
    }
}
