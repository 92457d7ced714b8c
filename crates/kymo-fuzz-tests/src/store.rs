//! The `.kymo` file. It is its own plain form, as each block gets a right checksum here. Its seeds have no packed
//! planes.

use std::fs;

use kymo_store::{Reader, Writer};
use kymo_testkit::{Loaded, Scratch};

use crate::reading::{middle, read_all};

const MARKER: &[u8] = b"\xF5kyB";
const HEADER_BYTES: usize = 14;

fn with_checksums(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    for at in memchr::memmem::rfind_iter(input, MARKER) {
        let Some(&length) = file.get(at + 8..).and_then(<[u8]>::first_chunk) else { continue };
        let Some(block) = file[at..].get_mut(..HEADER_BYTES + u32::from_le_bytes(length) as usize) else { continue };
        let checksum = crc32fast::hash(&[&(at as u64).to_le_bytes(), &block[8..]].concat());
        block[4..8].copy_from_slice(&checksum.to_le_bytes());
    }
    file
}

/// Opens it, reads it, and cuts out its middle as `kymo convert` does.
pub fn open(input: &[u8], scratch: &Scratch) -> Option<Loaded> {
    fs::write(&scratch.path, with_checksums(input)).expect("the trace can be written");
    let trace = Reader::open(&scratch.path).ok()?.trace();
    trace.verify();
    let mut cut = Writer::create(&scratch.path.with_extension("cut"), crate::small_pages()).expect("a new file");
    kymo_store::copy(&[(trace.clone(), 0)], middle(trace.span()), &mut cut);
    cut.finish().expect("the cut can be written");
    Some(read_all(trace).0)
}
