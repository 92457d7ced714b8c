//! Telemetry logs of the Memory Pool System.
//!
//! A log has no header: it is C structs, one after another. Every record becomes an event, and some also tell of the
//! [heap](heap), a [collection](collections) or a [pause](pauses).

mod clock;
mod collections;
mod events;
mod heap;
mod pauses;
mod records;
mod table;

use std::io::{BufRead, ErrorKind, Read};
use std::path::Path;

use kymo_model::{AnomalyKind, Ending, Sink};

use self::clock::Clock;
use self::collections::Collector;
use self::events::Events;
use self::heap::Heap;
use self::records::{BATCH_ROOM, Batch, Flaws, Record};
use self::table::Dialect;
use crate::Fault;

/// A log names no process.
const PID: u64 = 1;
/// The clock's rate is found from this much, which holds hundreds of syncs at least.
const FIRST_READ_BYTES: usize = 32 << 20;
const READ_BYTES: usize = 1 << 20;
/// A log without an `EventInit` or an early sync is known by this many sound records.
const CONVINCING_RECORDS: usize = 8;
/// Of the dialects that fit a log's start, the one that fits most of this many records is its own.
const DECIDING_RECORDS: usize = 256;

fn init<'a>(dialect: &'a Dialect, start: &'a [u8]) -> Option<Record<'a>> {
    dialect.leading(start).next().filter(|first| first.event.name == "EventInit")
}

fn dialect_of(start: &[u8]) -> Option<Dialect> {
    let fit = |dialect: &Dialect| {
        let records: Vec<_> = dialect.leading(start).take(DECIDING_RECORDS).collect();
        let is_convincing = match init(dialect, start) {
            Some(init) => init.get("wordWidth") == dialect.platform.word as u64 * 8,
            None => records.len() >= CONVINCING_RECORDS || records.iter().skip(1).any(Record::is_sync),
        };
        is_convincing.then_some(std::cmp::Reverse(records.len()))
    };
    let fitting = Dialect::all().filter_map(|dialect| Some((fit(&dialect)?, dialect)));
    fitting.min_by_key(|(fit, _)| *fit).map(|(_, dialect)| dialect)
}

/// Whether a file that starts with these bytes is of this format.
pub fn recognises(start: &[u8]) -> bool {
    dialect_of(start).is_some()
}

/// A new minor version only adds events.
fn check_version(dialect: &Dialect, start: &[u8]) -> Result<(), Fault> {
    let Some(init) = init(dialect, start) else { return Ok(()) };
    let [major, median, minor] = ["major", "median", "minor"].map(|part| init.get(part));
    if dialect.version.starts_with(&format!("{major}.{median}.")) {
        return Ok(());
    }
    Err(Fault::Input(format!("it has MPS event version {major}.{median}.{minor}, and kymo reads 1.6 and 2.0")))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Supply {
    Flowing,
    Ended,
    Cut,
}

fn refill(input: &mut impl Read, buffer: &mut Vec<u8>, bytes: usize) -> Result<Supply, Fault> {
    match input.take(bytes as u64).read_to_end(buffer) {
        Ok(count) => Ok(if count < bytes { Supply::Ended } else { Supply::Flowing }),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(Supply::Cut),
        Err(error) => Err(Fault::Input(error.to_string())),
    }
}

fn describe(dialect: &Dialect, clock: &Clock, sink: &mut impl Sink) {
    sink.name_process(PID, "MPS");
    sink.property("source", &format!("MPS telemetry {}, {}-bit", dialect.version, dialect.platform.word * 8));
    sink.property("clock", if clock.is_cpu_time { "the process's CPU time" } else { "wall time" });
    sink.property("ticks per second", &clock.ticks_per_second().to_string());
    clock.doubt.inspect(|doubt| sink.anomaly(AnomalyKind::EstimatedClock, doubt, 1, None));
}

/// Decodes a whole file, and says how its recording ended if it tells.
pub fn decode(mut input: impl BufRead + Send, _scratch: &Path, sink: &mut impl Sink) -> Result<Option<Ending>, Fault> {
    let mut buffer = Vec::new();
    let mut supply = refill(&mut input, &mut buffer, FIRST_READ_BYTES)?;
    let dialect = dialect_of(&buffer).ok_or_else(|| Fault::Input("it is not an MPS telemetry log".into()))?;
    check_version(&dialect, &buffer)?;
    let clock = Clock::estimate(&dialect, &buffer);
    describe(&dialect, &clock, sink);

    let mut events = Events::new(sink);
    let (mut heap, mut collector) = (Heap::new(events.track), Collector::new(events.track, dialect.is_old()));
    let mut flaws = Flaws::default();
    loop {
        let (mut batch, mut rest) = (Batch::default(), &buffer[..]);
        while rest.len() >= if supply == Supply::Flowing { BATCH_ROOM } else { 1 } {
            batch.take(&dialect, &mut rest, &mut flaws);
            for record in &batch.records {
                let time = clock.time(record.tick);
                events.add(record, time, sink);
                heap.follow(record, time, &events, sink);
                collector.follow(record, time, sink);
            }
        }
        if supply != Supply::Flowing {
            break;
        }
        buffer.drain(..buffer.len() - rest.len());
        supply = refill(&mut input, &mut buffer, READ_BYTES)?;
    }
    collector.finish(sink);

    let counts = [
        (AnomalyKind::SkippedRecords, "unknown MPS events", flaws.unknown),
        (AnomalyKind::MalformedData, "stretches of the log", flaws.noisy_stretches),
        (AnomalyKind::ClockWentBack, "MPS events", flaws.late),
        (AnomalyKind::FileCut, "", (supply == Supply::Cut || flaws.is_unclosed).into()),
    ];
    for (kind, subject, count) in counts.into_iter().filter(|(_, _, count)| *count > 0) {
        sink.anomaly(kind, subject, count, None);
    }
    Ok(None)
}
