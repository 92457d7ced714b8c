//! What the `kymo` crate writes to a file or a socket, whose layout is in [`kymo_ring::stream`].

mod family;
mod member;

use std::io::BufRead;
use std::path::Path;

use kymo_model::{AnomalyKind, Ending, Sink};
use kymo_ring::seat::Preface;
use kymo_ring::stream::{Item, MAGIC, Unpacked, Unpacker};

pub use self::family::Family;
pub use self::member::{crash_if_fatal, report_loss};
use crate::{Fault, feed};

/// Checking each of a crowd of false blocks would take time that grows with the square of the file's size.
const MOST_DAMAGED_PLACES: u64 = 10_000;

/// Whether a file that starts with these bytes is of this format, of whatever version.
pub fn recognises(start: &[u8]) -> bool {
    start.starts_with(&MAGIC[..7])
}

/// Why a stream or a ring whose magic ends in this byte cannot be read.
pub(crate) fn other_version(version: u8, magic: [u8; 8]) -> Fault {
    let age = if version > magic[7] { "a newer" } else { "an older" };
    Fault::Input(format!("it is of version {version}, from {age} kymo crate, and this kymo reads version {}", magic[7]))
}

/// Splits a stream into blocks as its bytes arrive.
#[derive(Default)]
pub struct Splitter {
    bytes: Vec<u8>,
    has_started: bool,
    unpacker: Unpacker,
    /// Whether the last bytes that were looked at were no block.
    is_lost: bool,
    damaged_places: u64,
}

impl Splitter {
    /// Gives `take` each item that these bytes complete, with its ring's id. Damage is skipped, and reported.
    pub fn feed<S: Sink>(
        &mut self,
        bytes: &[u8],
        sink: &mut S,
        take: impl FnMut(u64, Item<'_>, &mut S),
    ) -> Result<(), Fault> {
        self.bytes.extend_from_slice(bytes);
        if !self.has_started {
            match self.bytes.get(..Preface::BYTES) {
                None => return Ok(()),
                Some(start) if !recognises(start) => return Err(Fault::Input("it is not a kymo stream".into())),
                Some(start) if !start.starts_with(&MAGIC) => return Err(other_version(start[7], MAGIC)),
                Some(_) => self.has_started = true,
            }
            self.bytes.drain(..Preface::BYTES);
        }
        self.split(false, sink, take)
    }

    /// Whether any of it was damaged.
    pub fn is_damaged(&self) -> bool {
        self.damaged_places > 0
    }

    /// At the end, a block that is not whole may be a killed process's, with other processes' blocks behind it.
    fn split<S: Sink>(
        &mut self,
        is_end: bool,
        sink: &mut S,
        mut take: impl FnMut(u64, Item<'_>, &mut S),
    ) -> Result<(), Fault> {
        let mut done = 0;
        while done < self.bytes.len() {
            match self.unpacker.unpack(&self.bytes[done..]) {
                Unpacked::Block(size, id, mut words) => {
                    (done, self.is_lost) = (done + size, false);
                    while !words.is_empty() {
                        if let Some(rest) = Item::words_after_unknown(words) {
                            sink.anomaly(AnomalyKind::SkippedRecords, "items from a newer kymo crate", 1, None);
                            words = rest;
                            continue;
                        }
                        let Some(item) = Item::read(&mut words) else {
                            sink.anomaly(AnomalyKind::MalformedData, "an item of a stream", 1, None);
                            break;
                        };
                        take(id, item, sink);
                    }
                }
                Unpacked::Incomplete if !is_end => break,
                _ if self.damaged_places >= MOST_DAMAGED_PLACES => {
                    return Err(Fault::Input(format!(
                        "it is damaged in over {MOST_DAMAGED_PLACES} places, which is the limit"
                    )));
                }
                found => {
                    if !std::mem::replace(&mut self.is_lost, true) {
                        let is_cut = matches!(found, Unpacked::Incomplete);
                        sink.anomaly(
                            if is_cut { AnomalyKind::FileCut } else { AnomalyKind::DamagedBlock },
                            "",
                            1,
                            None,
                        );
                    }
                    self.damaged_places += 1;
                    done += Unpacker::distance_to_next(&self.bytes[done..]);
                }
            }
        }
        self.bytes.drain(..done);
        Ok(())
    }
}

/// Decodes a whole file, and says how its recording ended if it tells.
pub fn decode(input: impl BufRead + Send, _scratch: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    let (mut splitter, mut family) = (Splitter::default(), Family::stored("kymo stream"));
    feed(input, |bytes| splitter.feed(bytes, sink, |id, item, sink| family.take(id, item, sink)))?;
    splitter.split(true, sink, |id, item, sink| family.take(id, item, sink))?;
    let (ending, unfinished) = family.finish(sink);
    if unfinished > 0 || (ending.is_none() && !splitter.is_damaged()) {
        sink.anomaly(
            AnomalyKind::FileCut,
            "a process was killed or is still running, or this is a part",
            unfinished.max(1),
            None,
        );
    }
    Ok(ending)
}
