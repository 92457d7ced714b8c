//! Perfetto's protobuf traces: a series of packets (`container`), each read where it lies (`wire`).
//!
//! A `packet` belongs to a `sequence`, whose earlier packets give it names, defaults and `clocks`. So packets are
//! decoded in the order of the file, and [`Slices`](crate::slices::Slices) sorts what they hold: a program's track
//! `event`s on its `tracks`, and the kernel's `ftrace` events.
//!
//! Field numbers are those of `protos/perfetto/trace` in Perfetto's source. Each stands beside the name that it gets.

mod annotations;
mod atrace;
mod clocks;
mod container;
mod event;
mod ftrace;
mod legacy;
mod output;
mod packet;
mod sequence;
mod tracks;
mod wire;

use std::io::BufRead;
use std::path::Path;

use kymo_model::{AnomalyKind, Ending, Sink};

pub use self::container::recognises;
use self::container::{Stop, read_packets};
use self::output::Output;
use self::packet::Reader;
use crate::Fault;

/// Decodes a whole file. It does not tell how its recording ended.
pub fn decode(input: impl BufRead + Send, scratch: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    sink.property("source", "Perfetto trace");
    let (mut reader, mut out) = (Reader::default(), Output::new(scratch, sink));
    match read_packets(input, |packet| reader.read_outermost(packet, &mut out)) {
        Ok(()) => {}
        Err(Stop::Cut) => out.sink.anomaly(AnomalyKind::FileCut, "", 1, None),
        Err(Stop::Damaged) => out.sink.anomaly(AnomalyKind::DamagedBlock, "with all that follows it", 1, None),
        Err(Stop::Read(error)) => return Err(Fault::Input(error.to_string())),
        Err(Stop::Refused(reason)) => return Err(Fault::Input(reason)),
    }
    reader.finish(out.sink);
    out.finish().map(|()| None)
}
