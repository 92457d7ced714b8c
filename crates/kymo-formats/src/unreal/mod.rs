//! Unreal Engine's `.utrace` streams, protocols 5 to 7.
//!
//! A trace is a series of packets (`transport`), each of which continues one `stream`: of type declarations (`schema`),
//! of important events, or of one thread's events. `session` gives each `record` its meaning. Events whose order
//! across threads matters pass through `order` first.
//!
//! An event can overtake the definition that it refers to. Its stream then waits, for a bounded while.

mod code;
mod log;
mod memory;
mod metadata;
mod order;
mod printf;
mod record;
mod schema;
mod scopes;
mod session;
mod stream;
mod threads;
mod transport;

use std::io::BufRead;
use std::path::Path;

use kymo_model::{AnomalyKind, Ending, Sink, Time};

use self::stream::Streams;
pub use self::transport::recognises;
use self::transport::{Packet, Transport};
use crate::{Fault, feed};

/// Decodes one program's trace as its bytes come, from a file or a socket.
pub struct Decoder {
    transport: Transport,
    streams: Streams,
}

impl Decoder {
    /// A trace has no process id, so it is given one. The program's own start is put at `start`.
    pub fn new(pid: u64, start: Time) -> Decoder {
        Decoder { transport: Transport::default(), streams: Streams::new(pid, start) }
    }

    /// Takes the next bytes, split anywhere, and passes on every event that they complete.
    /// After a fault, only [`Decoder::finish`] is of use.
    pub fn feed(&mut self, bytes: &[u8], sink: &mut impl Sink) -> Result<(), Fault> {
        self.transport.feed(bytes, |protocol, packet: Packet<'_>| self.streams.take(protocol, packet, sink))
    }

    /// Passes on whatever still waits, and ends the program's tracks.
    pub fn finish(self, sink: &mut impl Sink) {
        self.end(false, sink);
    }

    fn end(self, is_cut: bool, sink: &mut impl Sink) {
        let has_partial_event = self.streams.finish(sink);
        if self.transport.is_lost() {
            sink.anomaly(AnomalyKind::DamagedBlock, "with all that follows it", 1, None);
        } else if is_cut || has_partial_event || self.transport.is_cut() {
            sink.anomaly(AnomalyKind::FileCut, "", 1, None);
        }
    }
}

/// Decodes a whole file. It does not tell how its recording ended.
pub fn decode(input: impl BufRead + Send, _scratch: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    let mut decoder = Decoder::new(0, 0);
    let is_cut = feed(input, |bytes| decoder.feed(bytes, sink))?;
    decoder.end(is_cut, sink);
    Ok(None)
}
