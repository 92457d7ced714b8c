//! The decoder alone, on the bytes of real clients: whole, unanswered, cut and damaged.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::LazyLock;

use kymo_formats::tracy::{Decoder, Malformed, Protocol, Welcome, greeting};
use kymo_ingest::Ingest;
use kymo_testkit::{Loaded, record as trace_of};

use crate::support::*;

static EVERY_EVENT: LazyLock<Stream> = LazyLock::new(|| Stream::capture(EVERYTHING, &[], 83));

/// All that a client sent in one session, and the trace that it made at the time.
pub struct Stream {
    pub handshake: Vec<u8>,
    protocol: &'static Protocol,
    welcome: Welcome,
    blocks: Vec<u8>,
    /// Without the events that still waited for a name at the end.
    live: Loaded,
}

fn read_more(socket: &mut TcpStream, bytes: &mut Vec<u8>) {
    let mut chunk = [0; 1 << 16];
    let length = socket.read(&mut chunk).unwrap();
    assert!(length > 0, "the client hung up");
    bytes.extend(&chunk[..length]);
}

impl Stream {
    pub fn capture(program: &str, arguments: &[&str], version: u32) -> Stream {
        Stream::capture_with(program, arguments, version, true)
    }

    /// Without queries, the stream is that of a program that died before it answered any.
    fn capture_with(program: &str, arguments: &[&str], version: u32, send_queries: bool) -> Stream {
        let (unattended, protocol) = (Unattended::start(program, arguments), Protocol::find(version).unwrap());
        let mut socket = TcpStream::connect(&unattended.address).unwrap();
        socket.write_all(&greeting(version)).unwrap();
        let mut handshake = Vec::new();
        let (welcome, length) = eventually(|| {
            read_more(&mut socket, &mut handshake);
            Welcome::parse(&handshake[1..]).unwrap()
        });
        let mut blocks = handshake.split_off(1 + length);
        let live = trace_of(|sink| {
            let (mut decoder, mut used) = (Decoder::new(protocol, &welcome, 0, sink), 0);
            while !if send_queries { decoder.is_wound_up() } else { decoder.is_exiting() } {
                match decoder.decode_block(&blocks[used..], sink).unwrap() {
                    0 => read_more(&mut socket, &mut blocks),
                    length => used += length,
                }
                if send_queries {
                    let mut queries = Vec::new();
                    decoder.write_queries(&mut queries);
                    socket.write_all(&queries).unwrap();
                }
            }
            blocks.truncate(used);
        });
        Stream { handshake, protocol, welcome, blocks, live }
    }

    /// Decodes `blocks` in place of this stream's own, as far as they go, and leaves the decoder unfinished.
    fn decode(&self, mut blocks: &[u8], sink: &mut Ingest) -> (Decoder, Result<(), Malformed>) {
        let mut decoder = Decoder::new(self.protocol, &self.welcome, 0, sink);
        loop {
            match decoder.decode_block(blocks, sink) {
                Ok(length @ 1..) => blocks = &blocks[length..],
                end => return (decoder, end.map(drop)),
            }
        }
    }

    fn replay(&self, blocks: &[u8]) -> Loaded {
        trace_of(|sink| {
            let (decoder, result) = self.decode(blocks, sink);
            assert_eq!((result, decoder.finish(sink)), (Ok(()), None));
        })
    }
}

#[test]
fn a_recorded_stream_replays_to_the_same_trace() {
    let (live, replayed) = (&EVERY_EVENT.live, EVERY_EVENT.replay(&EVERY_EVENT.blocks));
    assert_eq!(replayed.zones.len(), 886);
    assert_eq!((&replayed.zones, &replayed.frames), (&live.zones, &live.frames));
    assert_eq!((&replayed.points, &replayed.messages), (&live.points, &live.messages));
}

#[test]
fn a_cut_stream_keeps_its_whole_blocks_and_names_every_zone() {
    let blocks = &EVERY_EVENT.blocks;
    let counts = (0..=20).map(|part| {
        let trace = EVERY_EVENT.replay(&blocks[..blocks.len() * part / 20]);
        assert!(trace.zones.iter().all(|zone| !zone.name.is_empty()));
        trace.zones.len()
    });
    let counts: Vec<usize> = counts.collect();
    assert!(counts.is_sorted() && counts.ends_with(&[886]), "{counts:?}");
}

#[test]
fn a_damaged_stream_is_decoded_or_refused_and_each_refusal_is_counted() {
    let mut refusals = 0;
    let trace = trace_of(|sink| {
        for round in 1..=300usize {
            let mut blocks = EVERY_EVENT.blocks.clone();
            let at = round.wrapping_mul(0x9E37_79B9) % blocks.len();
            blocks[at] ^= 1 << (round % 8);
            let (decoder, result) = EVERY_EVENT.decode(&blocks, sink);
            refusals += u64::from(result.is_err());
            decoder.finish(sink);
        }
    });
    let errors = anomalies(&trace).into_iter().filter(|(kind, ..)| *kind == "malformed_data");
    assert!(refusals > 0 && errors.map(|(.., count)| count).sum::<u64>() >= refusals);
}

#[test]
fn names_that_never_come_are_placeholders() {
    let stream = Stream::capture_with(PLAIN, &["each_kind_of_name"], 82, false);
    let trace = stream.replay(&stream.blocks);
    let is_placeholder = |name: &[u8]| name.starts_with(b"<unknown 0x");
    assert!(is_placeholder(trace.zones[0].name.as_bytes()));
    assert!(trace.catalog().plots.iter().any(|(_, plot)| is_placeholder(plot.name.as_bytes())));
    assert!(matches!(message_texts(&trace)[..], [literal, b"dynamic"] if is_placeholder(literal)));
    assert_eq!(anomalies(&trace), ["messages", "plots", "sites"].map(|subject| ("unresolved_name", subject, 1)));
}

#[test]
fn only_so_many_events_wait_for_a_name() {
    let stream = Stream::capture_with(PLAIN, &["many_points"], 82, false);
    assert_eq!(anomalies(&stream.live), [("unresolved_name", "plots", 11)]);
}
