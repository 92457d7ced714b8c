//! A flight recorder's rings, as they lie in their file. Each is copied out as the items of a [stream](crate::stream).

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::Path;

use kymo_model::{AnomalyKind, Ending, Sink};
use kymo_ring::seat::{self, MOST_RINGS, Preface};
use kymo_ring::stream::{Item, Window};
use kymo_ring::{Fate, Ring};

use crate::stream::{Family, other_version};
use crate::{Fault, feed};

/// Whether a file that starts with these bytes is of this format, of whatever version.
pub fn recognises(start: &[u8]) -> bool {
    start.starts_with(&Ring::MAGIC[..7])
}

/// Decodes a ring that has been packed, by way of a copy in `scratch`.
pub fn decode(input: impl BufRead + Send, scratch: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    let mut copy = tempfile::tempfile_in(scratch).map_err(Fault::Output)?;
    let input = input.take(MOST_RINGS * Ring::bytes_within(u64::MAX));
    feed(input, |bytes| copy.write_all(bytes).map_err(Fault::Output))?;
    decode_file(&copy, sink)
}

/// Decodes the rings in a file, which programs may still be writing, and says how the first one's ended.
pub fn decode_file(file: &File, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    let preface = Preface::read(file, 0).ok_or_else(|| Fault::Input("it is cut inside its header".into()))?;
    if preface.magic != Ring::MAGIC {
        return Err(other_version(preface.magic[7], Ring::MAGIC));
    }
    let stride = preface.ring_bytes().ok_or_else(|| Fault::Input("its header is damaged".into()))?;
    let length = file.metadata().map_err(unreadable)?.len();
    if length % stride != 0 {
        sink.anomaly(AnomalyKind::FileCut, "", 1, None);
    }
    let (mut family, mut unsaid) = (Family::stored("kymo flight recorder"), None);
    for number in 0..length.div_ceil(stride).min(MOST_RINGS) {
        let is_running = seat::is_taken(file, number);
        let Some(ring) = Ring::inspect(file, number * stride).ok().filter(Ring::is_ready) else {
            sink.anomaly(AnomalyKind::ProcessNotRecorded, "its ring was never finished, or is damaged", 1, None);
            continue;
        };
        let window = Window::copy(&ring, u64::MAX, usize::MAX);
        let take = |item: Item<'_>| {
            family.take(number, item, sink);
            Ok(())
        };
        window.send(None, take).map_err(unreadable)?;
        if ring.is_truncated() {
            sink.anomaly(AnomalyKind::FileCut, "it was truncated while it was read", 1, None);
        }
        family.take(number, Item::Fate(window.fate()), sink);
        family.close(number, sink);
        if number == 0 && window.fate() == Fate::Unknown {
            sink.property(
                "program state",
                if is_running { "running" } else { "killed, or this is a copy of a running ring" },
            );
            unsaid = is_running.then_some(Ending::Stopped);
        }
    }
    Ok(family.finish(sink).0.or(unsaid))
}

fn unreadable(error: io::Error) -> Fault {
    Fault::Input(error.to_string())
}
