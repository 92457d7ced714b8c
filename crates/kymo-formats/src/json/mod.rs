//! Chrome's Trace Event JSON. `docs/formats/json.md` says what each event becomes.
//!
//! It has its own scanner, because times must stay decimal, a cut or damaged file must give its whole events, and
//! scanning is most of an import's time.

mod arguments;
mod document;
mod event;
mod ids;
mod numbers;
mod reader;
mod scanner;
mod stacks;

use std::io::{BufRead, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use kymo_model::{Ending, Sink};

use self::reader::Reader;
use crate::Fault;
use crate::input::Window;

/// A protobuf can start as JSON does, but has a control character within this many bytes.
const CHECKED_BYTES: usize = 256;

/// Drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
fn text(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// Whether a file that starts with these bytes is JSON. Only [`decode`] can tell whether that is a trace.
pub fn recognises(start: &[u8]) -> bool {
    let mut decoded = Vec::new();
    let is_text = text(start).read_to_end(&mut decoded).is_ok()
        && decoded.iter().take(CHECKED_BYTES).all(|&byte| byte >= b' ' || byte.is_ascii_whitespace());
    let mut marks = decoded.iter().filter(|byte| !byte.is_ascii_whitespace());
    is_text
        && match (marks.next(), marks.next()) {
            (Some(b'{'), None | Some(b'"' | b'}')) => true,
            (Some(b'['), None | Some(b'{' | b'[' | b']' | b'"' | b',' | b'-' | b'0'..=b'9')) => true,
            (first, _) => first.is_none() && decoded.len() > CHECKED_BYTES,
        }
}

/// Decodes a whole file. One that is cut or damaged gives every whole event, and an anomaly.
pub fn decode(input: impl BufRead + Send, scratch: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    sink.property("source", "Chrome JSON file");
    let mut reader = Reader::new(scratch, sink);
    document::read(&mut Window::new(text(input)), &mut reader)?;
    reader.finish().map(|()| None)
}
