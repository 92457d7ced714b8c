//! Finds the records in a log's bytes, and puts each batch of them back in the order of time.

use kymo_model::Value;

use super::table::{Definition, Dialect, Parameter, little_endian};

/// No record is larger than one of MPS's buffers.
const MOST_RECORD_BYTES: usize = 4096;
/// A batch holds at most a buffer of each kind. One that goes on for this long has lost its sync.
const MOST_BATCH_BYTES: usize = 64 << 10;
/// [`Batch::take`] needs this much, unless the log ends sooner.
pub const BATCH_ROOM: usize = MOST_BATCH_BYTES + MOST_RECORD_BYTES;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub event: &'a Definition,
    pub tick: u64,
    pub bytes: &'a [u8],
}

impl<'a> Record<'a> {
    fn parameter(&self, name: &str) -> Option<&'a Parameter> {
        self.event.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// A parameter, if the event has it in this version.
    pub fn find(&self, name: &str) -> Option<u64> {
        self.parameter(name).map(|parameter| parameter.number(self.bytes))
    }

    /// A parameter that the event has in every version.
    pub fn get(&self, name: &str) -> u64 {
        self.find(name).unwrap_or_default()
    }

    pub fn value(&self, name: &str) -> Option<Value<'a>> {
        self.parameter(name).map(|parameter| parameter.value(self.bytes))
    }

    pub fn is_sync(&self) -> bool {
        self.event.name == "EventClockSync"
    }
}

/// What some bytes start with.
pub enum Found<'a> {
    Record(Record<'a>),
    /// A record of this size, of an event that the table lacks.
    Unknown(usize),
    Noise,
    /// Too little for a whole record.
    Cut,
}

impl Dialect {
    #[inline]
    pub fn find<'a>(&'a self, bytes: &'a [u8]) -> Found<'a> {
        let Some(header) = bytes.get(..self.platform.header_bytes()) else { return Found::Cut };
        let [code, size] = [0, 2].map(|at| usize::from(u16::from_le_bytes([header[at], header[at + 1]])));
        let Some(event) = self.events.get(code).filter(|_| size & (self.platform.rounding - 1) == 0) else {
            return Found::Noise;
        };
        let sizes = event.as_ref().map_or(header.len()..=MOST_RECORD_BYTES, |event| event.sizes.clone());
        match (event, bytes.get(..size)) {
            _ if !sizes.contains(&size) => Found::Noise,
            (_, None) => Found::Cut,
            (None, _) => Found::Unknown(size),
            (Some(event), Some(bytes)) => {
                Found::Record(Record { event, tick: little_endian(&header[header.len() - 8..]), bytes })
            }
        }
    }

    /// The records at the start of `bytes`, up to the first that the table does not describe.
    pub fn leading<'a>(&'a self, mut bytes: &'a [u8]) -> impl Iterator<Item = Record<'a>> {
        std::iter::from_fn(move || {
            let Found::Record(record) = self.find(bytes) else { return None };
            bytes = &bytes[record.bytes.len()..];
            Some(record)
        })
    }
}

/// What was wrong with the bytes.
#[derive(Default)]
pub struct Flaws {
    pub unknown: u64,
    pub noisy_stretches: u64,
    /// Records whose ticks came after that of the sync which was written after them.
    pub late: u64,
    /// Whether the latest batch lacks its sync.
    pub is_unclosed: bool,
    is_in_noise: bool,
    last_sync: u64,
}

/// What one flush wrote: each kind's records newest first, and then a sync. Batches do not overlap in time.
#[derive(Default)]
pub struct Batch<'a> {
    pub records: Vec<Record<'a>>,
}

impl<'a> Batch<'a> {
    /// Takes the next batch off the front of `rest`.
    pub fn take(&mut self, dialect: &'a Dialect, rest: &mut &'a [u8], flaws: &mut Flaws) {
        self.records.clear();
        let (stop, mut sync) = (rest.len().saturating_sub(MOST_BATCH_BYTES), None);
        while rest.len() > stop && sync.is_none() {
            let size = match dialect.find(rest) {
                Found::Record(record) => {
                    flaws.is_in_noise = false;
                    if record.is_sync() {
                        sync = Some(record)
                    } else {
                        self.records.push(record)
                    }
                    record.bytes.len()
                }
                Found::Unknown(size) if !flaws.is_in_noise => {
                    flaws.unknown += 1;
                    size
                }
                Found::Cut if !flaws.is_in_noise => rest.len(),
                _ => {
                    flaws.noisy_stretches += u64::from(!std::mem::replace(&mut flaws.is_in_noise, true));
                    dialect.platform.rounding.min(rest.len())
                }
            };
            *rest = &rest[size..];
        }
        flaws.is_unclosed = sync.is_none();
        // One wrong tick far ahead would drag every later zone with it.
        if let Some(sync) = sync.filter(|sync| std::mem::replace(&mut flaws.last_sync, sync.tick) <= sync.tick) {
            for record in self.records.iter_mut().filter(|record| record.tick > sync.tick) {
                (record.tick, flaws.late) = (sync.tick, flaws.late + 1);
            }
        }
        self.records.reverse();
        self.records.sort_by_key(|record| (record.tick, record.event.kind));
        self.records.extend(sync);
    }
}
