//! One packet: its sequence's state, its time, and which reader its data goes to.

use std::io::{BufReader, Read};

use kymo_model::{AnomalyKind, Sink};
use rustc_hash::FxHashMap;

use super::clocks::Clocks;
use super::container::{Stop, read_packets};
use super::event::{Context, read_event};
use super::ftrace::Ftrace;
use super::output::Output;
use super::sequence::{Incremental, Sequence};
use super::tracks::{Tracks, describe_process, describe_thread};
use super::wire::{self, Field, Malformed, Parsed, pick};

const STATE_CLEARED: u64 = 1;
const NEEDS_STATE: u64 = 2;

const FTRACE_EVENTS: u32 = 1;
const PROCESS_TREE: u32 = 2;
const CLOCK_SNAPSHOT: u32 = 6;
const TRACK_EVENT: u32 = 11;
const PROCESS_DESCRIPTOR: u32 = 43;
const THREAD_DESCRIPTOR: u32 = 44;
const ZLIB_PACKETS: u32 = 50;
const TRACK_DESCRIPTOR: u32 = 60;
const ZSTD_PACKETS: u32 = 133;
/// These are about the recording, not what was recorded: its configuration, statistics, markers and identity.
const BOOKKEEPING: [u32; 10] = [33, 34, 35, 36, 45, 69, 72, 89, 90, 124];

const MOST_SEQUENCES: usize = 1 << 18;
const MOST_STATE_BYTES: usize = 256 << 20;
/// Compressed packets and interned texts together may expand to this many times the file, past an allowance.
const MOST_EXPANSION: usize = 500;
const ALLOWANCE_BYTES: usize = 64 << 20;

#[derive(Default)]
struct Packet<'a> {
    timestamp: Option<u64>,
    clock: Option<u32>,
    sequence: u32,
    flags: u64,
    follows_loss: bool,
    is_first: bool,
    is_remote: bool,
    defaults: Option<&'a [u8]>,
    has_interned: bool,
    /// Its number is 0 if there is none.
    data: (u32, &'a [u8]),
}

impl<'a> Packet<'a> {
    #[inline(always)]
    fn parse(mut bytes: &'a [u8]) -> Parsed<Packet<'a>> {
        let mut packet = Packet::default();
        while let Some(field @ Field { number, value, .. }) = wire::next(&mut bytes)? {
            match number {
                8 => packet.timestamp = Some(value),
                10 => packet.sequence = value as u32,
                12 => packet.has_interned = true,
                13 => packet.flags |= value,
                41 if value != 0 => packet.flags |= STATE_CLEARED,
                42 => packet.follows_loss = value != 0,
                58 => packet.clock = Some(value as u32),
                59 => packet.defaults = field.message(),
                87 => packet.is_first = value != 0,
                98 => packet.is_remote = value != 0,
                // An unknown field beside a track event does not hide it.
                _ if field.message().is_some() && packet.data.0 != TRACK_EVENT => packet.data = (number, field.bytes),
                _ => {}
            }
        }
        Ok(packet)
    }
}

#[derive(Default)]
pub(super) struct Reader {
    sequences: FxHashMap<u32, Sequence>,
    clocks: Clocks,
    tracks: Tracks,
    ftrace: Ftrace,
    state_bytes: usize,
    file_bytes: usize,
    expanded_bytes: usize,
}

impl Reader {
    /// Reads a packet of the file itself, which may hold compressed ones.
    #[inline]
    pub fn read_outermost(&mut self, bytes: &[u8], out: &mut Output<'_, impl Sink>) -> Result<(), Stop> {
        self.file_bytes += bytes.len();
        self.read(bytes, true, out)
    }

    fn unpack(&mut self, (kind, packed): (u32, &[u8]), out: &mut Output<'_, impl Sink>) -> Result<(), Stop> {
        let unpacked: Box<dyn Read + '_> = match kind {
            ZLIB_PACKETS => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            _ => Box::new(zstd::Decoder::with_buffer(packed)?),
        };
        let outcome = read_packets(BufReader::with_capacity(64 << 10, unpacked), |bytes| {
            // With its tag and its length.
            self.expanded_bytes += 2 + bytes.len();
            self.read(bytes, false, out)
        });
        match outcome {
            Err(Stop::Cut | Stop::Damaged | Stop::Read(_)) => {
                out.sink.anomaly(AnomalyKind::DamagedBlock, "compressed packets", 1, None);
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn read(&mut self, bytes: &[u8], is_outermost: bool, out: &mut Output<'_, impl Sink>) -> Result<(), Stop> {
        let outcome = match Packet::parse(bytes) {
            Ok(Packet { data: data @ (ZLIB_PACKETS | ZSTD_PACKETS, _), .. }) if is_outermost => {
                return self.unpack(data, out);
            }
            Ok(packet) => self.interpret(&packet, bytes, out),
            Err(Malformed) => Err(Malformed),
        };
        if outcome.is_err() {
            out.sink.anomaly(AnomalyKind::MalformedData, "Perfetto packets", 1, None);
        }
        let passed = if self.expanded_bytes > ALLOWANCE_BYTES + MOST_EXPANSION * self.file_bytes {
            format!("it unpacks to over {MOST_EXPANSION} times its size")
        } else if self.state_bytes > MOST_STATE_BYTES {
            format!("its interned data takes over {} MiB", MOST_STATE_BYTES >> 20)
        } else if self.sequences.len() > MOST_SEQUENCES {
            format!("it has over {MOST_SEQUENCES} sequences")
        } else {
            return Ok(());
        };
        Err(Stop::Refused(format!("{passed}, which is the limit")))
    }

    #[inline(always)]
    fn interpret(&mut self, packet: &Packet<'_>, bytes: &[u8], out: &mut Output<'_, impl Sink>) -> Parsed {
        if packet.is_remote {
            out.skip("packets from other machines");
            return Ok(());
        }
        let sequence = self.sequences.entry(packet.sequence).or_default();
        self.state_bytes -= sequence.state.bytes();
        if packet.follows_loss && std::mem::take(&mut sequence.is_whole) && !packet.is_first {
            out.sink.anomaly(AnomalyKind::LostEvents, "runs of Perfetto packets", 1, None);
        }
        if packet.flags & STATE_CLEARED != 0 {
            (sequence.state, sequence.is_whole) = (Incremental::default(), true);
        }
        let context = Context { sequence, clocks: &mut self.clocks, tracks: &mut self.tracks, out };
        let outcome = read_data(packet, bytes, context, &mut self.ftrace);
        self.state_bytes += sequence.state.bytes();
        self.expanded_bytes += sequence.expanded_bytes.take();
        outcome
    }

    pub fn finish(self, sink: &mut impl Sink) {
        self.tracks.finish(sink);
        sink.anomaly(AnomalyKind::GuessedTime, "clocks with no snapshot", self.clocks.guessed, None);
    }
}

#[inline(always)]
fn read_data<S: Sink>(packet: &Packet<'_>, bytes: &[u8], context: Context<'_, '_, S>, ftrace: &mut Ftrace) -> Parsed {
    let Context { sequence, clocks, tracks, out } = context;
    if packet.flags & NEEDS_STATE != 0 && !sequence.is_whole {
        out.skip("packets whose interned data was lost");
        return Ok(());
    }
    if let Some(defaults) = packet.defaults {
        sequence.state.set_defaults(defaults)?;
    }
    if packet.has_interned {
        wire::repeated(bytes, 12).try_for_each(|interned| sequence.state.intern(interned.bytes))?;
    }
    let (kind, data) = packet.data;
    if kind == CLOCK_SNAPSHOT {
        clocks.snapshot(data, &mut sequence.clocks)?;
        clocks.origin.into_iter().for_each(|origin| out.slices.set_clock_origin(origin));
        return Ok(());
    }
    // Any packet moves an incremental clock, but only an event's time is used.
    let clock = packet.clock.unwrap_or(sequence.state.clock);
    let timestamp = packet.timestamp.filter(|_| kind == TRACK_EVENT || Clocks::is_own(clock));
    let time = timestamp.map(|timestamp| clocks.packet_time(clock, timestamp, &mut sequence.clocks));
    let thread = match kind {
        TRACK_EVENT => return read_event(data, time, Context { sequence, clocks, tracks, out }),
        FTRACE_EVENTS => return ftrace.read_bundle(data, clocks, out),
        PROCESS_TREE => return ftrace.read_process_tree(data, out.sink),
        PROCESS_DESCRIPTOR => return describe_process(data, out.sink).map(drop),
        TRACK_DESCRIPTOR => tracks.describe(data, out.sink)?,
        THREAD_DESCRIPTOR => Some(data),
        _ if kind == 0 || BOOKKEEPING.contains(&kind) => None,
        _ => {
            out.skip_kind("Perfetto packets", kind);
            None
        }
    };
    if let Some(thread) = thread {
        let [wall_us, thread_us] = pick(thread, [6, 7])?.map(|reference| reference.value as i64);
        (sequence.wall_us, sequence.thread_us) = (wall_us, thread_us);
        sequence.thread = Some(describe_thread(thread, out.sink)?);
    }
    Ok(())
}
