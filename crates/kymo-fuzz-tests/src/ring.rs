//! A flight recorder's file, which is megabytes of zeros for the most part. Each piece of its plain form is an offset,
//! and the bytes that lie there.

use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use kymo_formats::{Fault, ring_file};
use kymo_ingest::Ingest;

use crate::{Decoded, SEPARATOR, pieces};

const STRETCH_BYTES: usize = 256;
/// Room for four of the smallest rings.
const MOST_FILE_BYTES: u32 = 16 << 20;

pub fn plain(file: &[u8]) -> Vec<u8> {
    let (mut offset, mut pieces) = (0u32, Vec::new());
    let stretches: Vec<&[u8]> = file.chunks(STRETCH_BYTES).collect();
    let is_blank = |stretch: &[u8]| *stretch == [0; STRETCH_BYTES];
    for run in stretches.chunk_by(|a, b| is_blank(a) == is_blank(b)) {
        if !is_blank(run[0]) {
            pieces.push([&offset.to_le_bytes()[..], &run.concat()].concat());
        }
        offset += (run.len() * STRETCH_BYTES) as u32;
    }
    pieces.push([&(file.len() as u32 - 1).to_le_bytes()[..], &file[file.len() - 1..]].concat());
    pieces.join(SEPARATOR)
}

pub fn decode(input: &[u8], scratch: &Path, sink: &mut Ingest) -> Decoded {
    let mut file = tempfile::tempfile_in(scratch).map_err(Fault::Output)?;
    for (&offset, bytes) in pieces(input).filter_map(<[u8]>::split_first_chunk) {
        let offset = SeekFrom::Start((u32::from_le_bytes(offset) % MOST_FILE_BYTES).into());
        file.seek(offset).and_then(|_| file.write_all(bytes)).map_err(Fault::Output)?;
    }
    ring_file::decode_file(&file, sink)
}
