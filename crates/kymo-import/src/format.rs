//! The formats: how each is recognised, and how it becomes a `.kymo` file.

use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Write};

use kymo_formats::tracy_file::{self, Refusal};
use kymo_ingest::Ingest;
use kymo_store::{MAGIC, Tuning};

use crate::content::Content;
use crate::draft::Draft;

/// For the user who gives something else.
pub const IMPORTED: &str = "a .tracy file, gzipped or not";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Kymo,
    Tracy,
}

/// Whether a file that starts with some bytes is of a format.
type Recogniser = fn(&[u8]) -> bool;

const RECOGNISERS: [(Format, Recogniser); 2] = [(Format::Kymo, is_kymo), (Format::Tracy, tracy_file::recognises)];

/// Why a conversion failed.
pub enum Fault {
    /// It would fail anywhere.
    Input(String),
    /// It may succeed in another folder.
    Output(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault::Output(error)
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Fault {
        match refusal {
            Refusal::Scratch(error) => Fault::Output(error),
            _ => Fault::Input(refusal.to_string()),
        }
    }
}

/// One that is cut inside its magic counts, so that the store can say so.
fn is_kymo(start: &[u8]) -> bool {
    !start.is_empty() && MAGIC.starts_with(&start[..start.len().min(MAGIC.len())])
}

impl Format {
    pub fn of(start: &[u8]) -> Option<Format> {
        RECOGNISERS.into_iter().find(|(_, recognises)| recognises(start)).map(|(format, _)| format)
    }

    pub fn convert(self, content: Content<'_>, draft: &Draft) -> Result<(), Fault> {
        let input = content.into_reader();
        match self {
            Format::Kymo => copy(input, File::create_new(draft.path())?),
            Format::Tracy => ingest(draft, |sink| {
                tracy_file::decode(input, draft.folder(), sink)?.into_iter().for_each(|ending| sink.set_ending(ending));
                Ok(())
            }),
        }
    }
}

fn ingest(draft: &Draft, decode: impl FnOnce(&mut Ingest) -> Result<(), Fault>) -> Result<(), Fault> {
    let mut ingest = Ingest::create_tuned(&draft.path(), Tuning { background: true, ..Tuning::default() })?;
    decode(&mut ingest)?;
    Ok(ingest.finish().map(drop)?)
}

/// An input that is cut short gives a copy that is.
fn copy(mut input: impl BufRead, mut output: File) -> Result<(), Fault> {
    loop {
        let length = match input.fill_buf() {
            Ok([]) => return Ok(()),
            Ok(bytes) => output.write_all(bytes).map(|()| bytes.len())?,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(Fault::Input(error.to_string())),
        };
        input.consume(length);
    }
}
