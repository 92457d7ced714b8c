//! The formats: how each is recognised, and how it becomes a `.kymo` file.

use std::fs::File;
use std::io::{BufRead, Write};

use kymo_formats::{Fault, feed, fxt, json, mps, perfetto, ring_file, stream, tracy_file, unreal};
use kymo_ingest::Ingest;
use kymo_model::Ending;
use kymo_store::{MAGIC, Tuning};
use kymo_symbols::Resolver;

use crate::content::Content;
use crate::draft::Draft;

/// For the user who gives something else.
pub const IMPORTED: &str = "Tracy, Chrome JSON, Perfetto, FXT, Unreal or MPS";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Kymo,
    Stream,
    Ring,
    Tracy,
    Fxt,
    Unreal,
    Json,
    Mps,
    Perfetto,
}

/// Whether a file that starts with some bytes is of a format.
type Recogniser = fn(&[u8]) -> bool;

/// Those with a magic number come first.
const RECOGNISERS: [(Format, Recogniser); 9] = [
    (Format::Kymo, is_kymo),
    (Format::Stream, stream::recognises),
    (Format::Ring, ring_file::recognises),
    (Format::Tracy, tracy_file::recognises),
    (Format::Fxt, fxt::recognises),
    (Format::Unreal, unreal::recognises),
    (Format::Json, json::recognises),
    (Format::Mps, mps::recognises),
    (Format::Perfetto, perfetto::recognises),
];

/// One that is cut inside its magic counts, so that the store can say so.
fn is_kymo(start: &[u8]) -> bool {
    !start.is_empty() && MAGIC.starts_with(&start[..start.len().min(MAGIC.len())])
}

impl Format {
    pub fn of(start: &[u8]) -> Option<Format> {
        RECOGNISERS.into_iter().find(|(_, recognises)| recognises(start)).map(|(format, _)| format)
    }

    pub fn convert(self, file: &File, content: Content<'_>, draft: &Draft) -> Result<(), Fault> {
        let (is_packed, input, scratch) = (content.is_packed(), content.into_reader(), draft.folder());
        match self {
            Format::Kymo => copy(input, File::create_new(draft.path()).map_err(Fault::Output)?),
            Format::Stream => ingest(draft, |sink| stream::decode(input, scratch, sink)),
            Format::Ring if !is_packed => ingest(draft, |sink| ring_file::decode_file(file, sink)),
            Format::Ring => ingest(draft, |sink| ring_file::decode(input, scratch, sink)),
            Format::Tracy => ingest(draft, |sink| tracy_file::decode(input, scratch, sink)),
            Format::Fxt => ingest(draft, |sink| fxt::decode(input, scratch, sink)),
            Format::Unreal => ingest(draft, |sink| unreal::decode(input, scratch, sink)),
            Format::Json => ingest(draft, |sink| json::decode(input, scratch, sink)),
            Format::Mps => ingest(draft, |sink| mps::decode(input, scratch, sink)),
            Format::Perfetto => ingest(draft, |sink| perfetto::decode(input, scratch, sink)),
        }
    }
}

fn ingest(draft: &Draft, decode: impl FnOnce(&mut Ingest) -> Result<Option<Ending>, Fault>) -> Result<(), Fault> {
    let tuning = Tuning { background: true, ..Tuning::default() };
    let mut ingest = Ingest::create_tuned(&draft.path(), tuning).map_err(Fault::Output)?;
    decode(&mut ingest)?.into_iter().for_each(|ending| ingest.set_ending(ending));
    Resolver::default().finish(ingest.take_unresolved(), &mut ingest);
    ingest.finish().map(drop).map_err(Fault::Output)
}

/// An input that is cut short gives a copy that is.
fn copy(input: impl BufRead, mut output: File) -> Result<(), Fault> {
    feed(input, |bytes| output.write_all(bytes).map_err(Fault::Output)).map(drop)
}
