//! Cuts each stream into events. A thread's events have no lengths, so its stream can go no further than the first one
//! that is undeclared or damaged.

use std::collections::BTreeSet;
use std::mem::take;

use kymo_model::{AnomalyKind, Sink, Time};

use super::record::{Record, little_endian, split_aux_block};
use super::schema::EventType;
use super::scopes::Stamp;
use super::session::{Arrival, Session, Undefined};
use super::transport::Packet;
use crate::Fault;

const DECLARATIONS: u16 = 0;
const IMPORTANT: u16 = 1;
const SYNC: u16 = 0x3FFF;

const DECLARATION_UID: u16 = 0;
const AUX_UID: u16 = 1;
const AUX_END_UID: u16 = 3;
const FIRST_USER_UID: u16 = 16;
const SERIAL_BYTES: usize = 3;

/// A stream stops waiting for a definition once this much has queued up behind it, or this many others have come.
const PATIENCE_BYTES: usize = 4 << 20;
const PATIENCE_TRIES: u32 = 1024;
const MOST_EVENT_BYTES: usize = 16 << 20;
const MOST_OPEN_EVENTS: usize = 64;
const MOST_HELD_BYTES: usize = 128 << 20;

/// Why a stream cannot go on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Halt {
    Incomplete,
    Undefined,
    Malformed,
}

impl From<Undefined> for Halt {
    fn from(_: Undefined) -> Halt {
        Halt::Undefined
    }
}

/// An event whose aux data has not ended. Working out a field's value may trace other events, which lie inside it.
#[derive(Clone, Copy)]
struct Open {
    uid: u16,
    arrival: Arrival,
    /// Where it starts in the gathered bytes.
    at: usize,
}

#[derive(Default)]
struct Stream {
    unread: Vec<u8>,
    open: Vec<Open>,
    gathered: Vec<u8>,
    /// The marker that makes the next event a scope.
    entered: Option<Stamp>,
    /// How often it has been tried while it waits for a definition.
    tries: u32,
    is_dead: bool,
}

/// What every stream is read with.
struct Reader {
    protocol: u8,
    types: Vec<Option<Box<EventType>>>,
    session: Session,
}

pub(super) struct Streams {
    streams: Vec<Stream>,
    waiting: BTreeSet<u16>,
    held_bytes: usize,
    reader: Reader,
}

fn declared(types: &[Option<Box<EventType>>], uid: u16) -> Result<&EventType, Halt> {
    types.get(usize::from(uid)).and_then(Option::as_deref).ok_or(Halt::Undefined)
}

impl Reader {
    fn declare(&mut self, bytes: &[u8], sink: &mut impl Sink) {
        match EventType::parse(self.protocol, bytes, sink) {
            Some(kind) => {
                let index = usize::from(kind.uid);
                self.types.resize_with(self.types.len().max(index + 1), || None);
                self.types[index] = Some(kind.into());
            }
            None => sink.anomaly(AnomalyKind::MalformedData, "Unreal type declarations", 1, None),
        }
    }

    /// Reads one important event, and gives what follows it.
    fn important<'a>(&mut self, bytes: &'a [u8], sink: &mut impl Sink) -> Result<&'a [u8], Halt> {
        let (header, rest) = bytes.split_at_checked(4).ok_or(Halt::Incomplete)?;
        let (bytes, rest) = rest.split_at_checked(little_endian(&header[2..]) as usize).ok_or(Halt::Incomplete)?;
        let uid = little_endian(&header[..2]) as u16;
        let arrival = Arrival { stream: IMPORTANT, serial: None, entered: None };
        match declared(&self.types, uid) {
            _ if uid == DECLARATION_UID => self.declare(bytes, sink),
            Ok(kind) => self.session.take(Record { kind, bytes }, arrival, sink)?,
            Err(halt) if self.session.is_patient => return Err(halt),
            Err(_) => sink.anomaly(AnomalyKind::SkippedRecords, "undeclared Unreal events", 1, None),
        }
        self.session.has_learned = true;
        Ok(rest)
    }

    /// Reads one item of a thread's stream, and gives what follows it.
    #[inline]
    fn item<'a>(
        &mut self,
        id: u16,
        stream: &mut Stream,
        bytes: &'a [u8],
        sink: &mut impl Sink,
    ) -> Result<&'a [u8], Halt> {
        let split = |bytes: &'a [u8], length| bytes.split_at_checked(length).ok_or(Halt::Incomplete);
        let (uid, rest) = split(bytes, 1 + usize::from(bytes.first().ok_or(Halt::Incomplete)? & 1))?;
        match (little_endian(uid) >> 1) as u16 {
            uid @ FIRST_USER_UID.. => {
                let kind = declared(&self.types, uid)?;
                let (serial, rest) = split(rest, if kind.has_serial { SERIAL_BYTES } else { 0 })?;
                let (fixed, rest) = split(rest, kind.fixed_bytes)?;
                let serial = kind.has_serial.then(|| little_endian(serial) as u32);
                let arrival = Arrival { stream: id, serial, entered: stream.entered };
                if !kind.has_aux {
                    self.session.take(Record { kind, bytes: fixed }, arrival, sink)?;
                } else if stream.open.len() < MOST_OPEN_EVENTS {
                    stream.open.push(Open { uid, arrival, at: stream.gathered.len() });
                    stream.gathered.extend_from_slice(fixed);
                } else {
                    return Err(Halt::Malformed);
                }
                stream.entered = None;
                Ok(rest)
            }
            AUX_UID if !stream.open.is_empty() && stream.gathered.len() < MOST_EVENT_BYTES => {
                let (.., rest) = split_aux_block(bytes).ok_or(Halt::Incomplete)?;
                stream.gathered.extend_from_slice(&bytes[..bytes.len() - rest.len()]);
                Ok(rest)
            }
            AUX_END_UID => {
                let &Open { uid, arrival, at } = stream.open.last().ok_or(Halt::Malformed)?;
                let record = Record { kind: declared(&self.types, uid)?, bytes: &stream.gathered[at..] };
                self.session.take(record, arrival, sink)?;
                stream.open.pop();
                stream.gathered.truncate(at);
                Ok(rest)
            }
            uid => {
                let (enters, length, stamp): (_, _, fn(u64) -> Stamp) = match (self.protocol, uid) {
                    (_, 4 | 5) => (uid == 4, 0, |_| Stamp::Untimed),
                    (5 | 6, 8 | 12) => (uid == 8, 7, Stamp::SincePrevious),
                    (7, 6 | 7) => (uid == 6, 8, Stamp::Absolute),
                    (7, 8 | 9) => (uid == 8, 7, Stamp::SinceStart),
                    _ => return Err(Halt::Malformed),
                };
                let (cycles, rest) = split(rest, length)?;
                if enters {
                    stream.entered = Some(stamp(little_endian(cycles)));
                } else {
                    self.session.leave(id, stamp(little_endian(cycles)), sink)?;
                }
                Ok(rest)
            }
        }
    }
}

impl Stream {
    fn held_bytes(&self) -> usize {
        self.unread.capacity() + self.gathered.capacity()
    }

    fn kill(&mut self, sink: &mut impl Sink) {
        sink.anomaly(AnomalyKind::MalformedData, "the rest of an Unreal thread's stream", 1, None);
        *self = Stream { is_dead: true, ..Stream::default() };
    }

    /// Reads as far as it can, and says whether it now waits for a definition.
    fn read(&mut self, id: u16, reader: &mut Reader, sink: &mut impl Sink) -> bool {
        reader.session.is_patient =
            self.tries < PATIENCE_TRIES && self.unread.len() + self.gathered.len() < PATIENCE_BYTES;
        let mut unread = take(&mut self.unread);
        let mut rest = &unread[..];
        let halt = loop {
            match if id <= IMPORTANT { reader.important(rest, sink) } else { reader.item(id, self, rest, sink) } {
                Ok(next) => rest = next,
                Err(halt) => break halt,
            }
        };
        let (read, waits) = (unread.len() - rest.len(), halt == Halt::Undefined && reader.session.is_patient);
        if halt != Halt::Incomplete && !waits {
            self.kill(sink);
            return false;
        }
        self.tries = if waits && read == 0 { self.tries + 1 } else { 0 };
        // Thousands of threads may come and go, so an idle stream keeps no memory.
        if read < unread.len() {
            unread.drain(..read);
            self.unread = unread;
        }
        if self.open.is_empty() {
            self.gathered = Vec::new();
        }
        waits
    }
}

impl Streams {
    pub fn new(pid: u64, start: Time) -> Streams {
        let reader = Reader { protocol: 0, types: Vec::new(), session: Session::new(pid, start) };
        Streams { streams: Vec::new(), waiting: BTreeSet::new(), held_bytes: 0, reader }
    }

    fn extend(&mut self, id: u16, payload: Option<&[u8]>, sink: &mut impl Sink) {
        let stream = &mut self.streams[usize::from(id)];
        if stream.is_dead {
            return;
        }
        self.held_bytes -= stream.held_bytes();
        match payload {
            Some(payload) => stream.unread.extend_from_slice(payload),
            // Important events have lengths, and their packets mostly start with one.
            None if id <= IMPORTANT => *stream = Stream::default(),
            None => stream.kill(sink),
        }
        if stream.read(id, &mut self.reader, sink) {
            self.waiting.insert(id);
        }
        self.held_bytes += stream.held_bytes();
    }

    fn retry(&mut self, sink: &mut impl Sink) {
        while take(&mut self.reader.session.has_learned) {
            take(&mut self.waiting).into_iter().for_each(|id| self.extend(id, Some(&[]), sink));
        }
    }

    pub fn take(&mut self, protocol: u8, packet: Packet<'_>, sink: &mut impl Sink) -> Result<(), Fault> {
        if std::mem::replace(&mut self.reader.protocol, protocol) != protocol {
            sink.property("source", &format!("Unreal trace, protocol {protocol}"));
        }
        if packet.stream == SYNC {
            self.reader.session.synchronise(sink);
            return Ok(());
        }
        if packet.payload.is_none() {
            sink.anomaly(AnomalyKind::DamagedBlock, "", 1, None);
        }
        self.streams.resize_with(self.streams.len().max(usize::from(packet.stream) + 1), Stream::default);
        self.extend(packet.stream, packet.payload, sink);
        self.retry(sink);
        if self.held_bytes > MOST_HELD_BYTES {
            let limit = MOST_HELD_BYTES >> 20;
            return Err(Fault::Input(format!("its unfinished events take over {limit} MiB, which is the limit")));
        }
        Ok(())
    }

    /// Says whether a stream ends inside an event.
    pub fn finish(mut self, sink: &mut impl Sink) -> bool {
        for (id, stream) in (DECLARATIONS..).zip(&mut self.streams) {
            stream.tries = PATIENCE_TRIES;
            stream.read(id, &mut self.reader, sink);
        }
        self.reader.session.finish(sink);
        self.streams.iter().any(|stream| !stream.unread.is_empty() || !stream.open.is_empty())
    }
}
