//! The stream of kymo's client. Each piece of its plain form is an item: a byte for its ring, one for its kind, and its
//! words.

use std::path::Path;

use kymo_formats::stream::{self, Family};
use kymo_ingest::Ingest;
use kymo_ring::seat::Preface;
use kymo_ring::stream::{Item, Unpacked, Unpacker};

use crate::{Decoded, SEPARATOR, pieces};

const MARKER: &[u8] = b"\xF5kb\n";
const HEAD_BYTES: usize = 24;

pub fn plain(file: &[u8]) -> Vec<u8> {
    let (mut rest, mut unpacker, mut items) = (&file[Preface::BYTES..], Unpacker::default(), Vec::new());
    while let Unpacked::Block(size, ring, mut words) = unpacker.unpack(rest) {
        while let Some(head) = words.split_off_first()
            && let Some(body) = words.split_off(..(head >> 8) as usize)
        {
            let body = body.iter().flat_map(|word| word.to_le_bytes());
            items.push([ring as u8, *head as u8].into_iter().chain(body).collect::<Vec<u8>>());
        }
        rest = &rest[size..];
    }
    items.join(SEPARATOR)
}

fn with_checksums(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    for at in memchr::memmem::rfind_iter(input, MARKER) {
        let Some(&length) = file.get(at + 20..).and_then(<[u8]>::first_chunk) else { continue };
        let Some(block) = file[at..].get_mut(..HEAD_BYTES + u32::from_le_bytes(length) as usize) else { continue };
        let checksum = crc32fast::hash(&block[8..]);
        block[4..8].copy_from_slice(&checksum.to_le_bytes());
    }
    file
}

pub fn decode(input: &[u8], scratch: &Path, sink: &mut Ingest) -> Decoded {
    if stream::recognises(input) {
        return stream::decode(&with_checksums(input)[..], scratch, sink);
    }
    let mut family = Family::stored("kymo stream");
    for piece in pieces(input) {
        let [ring, kind, body @ ..] = piece else { continue };
        let body = body.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        let words: Vec<u64> = [u64::from(*kind) | (body.len() as u64) << 8].into_iter().chain(body).collect();
        Item::read(&mut &words[..]).into_iter().for_each(|item| family.take((*ring).into(), item, sink));
    }
    Ok(family.finish(sink).0)
}
