//! The `.tracy` files that Tracy's profiler and tools save.
//!
//! A file is a dump of Tracy's memory, with no index: [`decode`] reads it once, in order. `container` unpacks it on a
//! second thread, `document` lists its parts, and each other module reads one of them.
//!
//! Some parts mention what a later one defines. They wait in a `spill`, on disk once they are large, and are passed on
//! even if the file ends first. So memory grows with what is distinct (sites, threads, locks, literals, stacks,
//! symbols and frame images) and with the allocations that are live at one time, not with the count of events.

mod body;
mod container;
mod document;
mod embedded;
mod frames;
mod gpu;
mod header;
mod locks;
mod memory;
mod messages;
mod plots;
mod record;
mod samples;
mod scheduling;
mod sections;
mod sites;
mod spill;
mod stacks;
mod strings;
mod threads;
mod version;
mod zones;

use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc;

use kymo_model::{AnomalyKind, Ending, Sink};

use self::body::{Body, Stop};
use self::container::{MOST_UNPACKED_RATIO, unpack};
pub use self::container::{body_of, recognises};
use self::document::Document;
use self::spill::Scratch;
use self::version::Version;
use crate::Fault;

/// The property that holds the time of the last event that Tracy received, in nanoseconds.
pub const LAST_TIME_PROPERTY: &str = "tracy_last_time_ns";

/// How many chunks the unpacking thread may be ahead.
const CHUNKS_AHEAD: usize = 16;

/// Why a file is refused. Whatever the sink was given by then is not to be trusted.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    /// The input failed.
    #[error(transparent)]
    Read(io::Error),
    /// It does not start as Tracy's files do.
    #[error("its header is not that of a Tracy file")]
    Header,
    /// Its layout is unknown.
    #[error("it is from Tracy {0}, and this kymo reads the files of Tracy {known}", known = version::KNOWN)]
    Version(Version),
    /// A count or a length is beyond what Tracy can write.
    #[error("it is damaged: it claims {claimed} {what}, and the limit is {limit}")]
    Claim {
        /// What is counted.
        what: &'static str,
        /// How many it claims.
        claimed: u64,
        /// How many there may be.
        limit: u64,
    },
    /// It unpacks to far more than a real trace does.
    #[error("it unpacks to over {MOST_UNPACKED_RATIO} times its size, which is the limit")]
    Endless,
    /// It is whole, but holds more or less than its counts say.
    #[error("it is damaged: its counts do not match its content")]
    Inconsistent,
}

/// Passes everything in a file to a sink, and says how the program ended if the file knows. Temporary files go in
/// `scratch_folder`, and only a large input needs any.
///
/// A file that is cut short, or whose compression is damaged, gives what lies before that, and an anomaly.
pub fn decode(input: impl Read + Send, scratch_folder: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    let scratch = Scratch::new(scratch_folder);
    let mut document = Document::new(&scratch);
    let outcome = std::thread::scope(|scope| {
        let ((send_full, full), (send_spent, spent)) = (mpsc::sync_channel(CHUNKS_AHEAD), mpsc::channel());
        scope.spawn(move || unpack(input, &send_full, &spent));
        document.read(&mut Body::new(full, send_spent), sink)
    });
    match outcome {
        Ok(()) => {}
        Err(Stop::Cut) => sink.anomaly(AnomalyKind::FileCut, "", 1, None),
        Err(Stop::Damaged) => sink.anomaly(AnomalyKind::DamagedBlock, "with all that follows it", 1, None),
        Err(Stop::End) => return Err(Fault::Input(Refusal::Inconsistent.to_string())),
        Err(Stop::Refused(refusal)) => return Err(Fault::Input(refusal.to_string())),
    }
    let ending = document.finish(sink);
    scratch.take_failure().map_or(Ok(ending), |error| Err(Fault::Output(error)))
}
