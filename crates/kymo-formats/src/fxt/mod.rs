//! The Fuchsia trace format. `docs/formats/fxt.md` says what each record becomes.

mod events;
pub mod layout;
mod profiler;
mod reader;
mod system;
mod tables;
mod words;

use std::io::{BufRead, Read};
use std::path::Path;

use kymo_model::zone::MAX_TEXT_BYTES;
use kymo_model::{AnomalyKind, Ending, Sink};

use self::layout::{MAGIC, metadata, record};
use self::reader::Reader;
use self::words::{Header, Words};
use crate::Fault;
use crate::input::Window;

/// A larger record can only be a blob that is too large to keep.
const MOST_HELD_BYTES: u64 = MAX_TEXT_BYTES as u64 + (1 << 20);
const MOST_RECORD_BYTES: u64 = 1 << 30;

/// Whether a file that starts with these bytes is of this format. Some writers leave out the magic number.
pub fn recognises(start: &[u8]) -> bool {
    let Some(header) = Words(start).word().map(Header) else {
        return start.len() >= 4 && MAGIC.to_le_bytes().starts_with(start);
    };
    let is_provider = header.bits(0, 3) == record::METADATA
        && header.bits(16, 19) == metadata::PROVIDER_INFO
        && header.bits(60, 63) == 0
        && header.bits(4, 15) == 1 + header.bits(52, 59).div_ceil(8);
    header.0 == MAGIC || header.0 == record::INITIALIZATION | 2 << 4 || is_provider
}

/// Decodes a whole file. One that is cut gives every whole record, and an anomaly.
pub fn decode(input: impl BufRead + Send, scratch: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    sink.property("source", "FXT file");
    let mut reader = Reader::new(scratch, sink);
    if let Some((kind, subject)) = read_records(&mut Window::new(input), &mut reader)? {
        reader.sink.anomaly(kind, subject, 1, None);
    }
    reader.finish().map(|()| None)
}

/// Says why it stopped, if that was before the end.
fn read_records(
    window: &mut Window<impl Read>,
    reader: &mut Reader<'_, impl Sink>,
) -> Result<Option<(AnomalyKind, &'static str)>, Fault> {
    let cut = Some((AnomalyKind::FileCut, ""));
    while window.hold(8)? {
        let header = Header(Words(window.bytes()).word().unwrap_or_default());
        let bytes = 8 * header.bits(4, if header.bits(0, 3) == record::LARGE { 35 } else { 15 });
        match bytes {
            0 if header.0 == 0 => {
                reader.skip("words of padding");
                window.consume(8);
            }
            0 => return Ok(Some((AnomalyKind::DamagedBlock, "a record of no size, with all that follows it"))),
            1..=MOST_HELD_BYTES if window.hold(bytes as usize)? => {
                reader.read(header, Words(&window.bytes()[8..bytes as usize]));
                window.consume(bytes as usize);
            }
            MOST_RECORD_BYTES.. => {
                let claim = format!("it claims {bytes} bytes in one record, and the limit is {MOST_RECORD_BYTES}");
                return Err(Fault::Input(format!("it is damaged: {claim}")));
            }
            _ if window.skip(bytes as usize)? => reader.skip("blobs of over 16 MiB"),
            _ => return Ok(cut),
        }
    }
    Ok(cut.filter(|_| window.is_cut || !window.bytes().is_empty()))
}
