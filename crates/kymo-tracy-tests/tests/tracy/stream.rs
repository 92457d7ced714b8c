//! All that a client sent in one session: captured, read from a fixture, or made by hand.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;

use kymo_formats::tracy::{Decoder, Malformed, Protocol, Setup, Welcome, greeting};
use kymo_ingest::Ingest;
use kymo_testkit::{Loaded, record as trace_of};

use crate::support::*;

/// The welcome ends with this much text about the host.
pub const HOST_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Stream {
    pub protocol: &'static Protocol,
    pub handshake: Vec<u8>,
    pub blocks: Vec<u8>,
}

pub fn fixture_path(protocol: &Protocol, extension: &str) -> PathBuf {
    format!("{}/fixtures/everything-{}.{extension}", env!("CARGO_MANIFEST_DIR"), protocol.version).into()
}

/// The address of a peer that refuses other protocols, sends a stream whatever it is asked, and then waits.
pub fn peer_that_sends(stream: &Stream) -> String {
    let (greeting, bytes) = (greeting(stream.protocol.version), stream.bytes());
    peer(move |greeted| if greeted == greeting { bytes.clone() } else { vec![2] })
}

fn read_more(socket: &mut TcpStream, bytes: &mut Vec<u8>) {
    let mut chunk = [0; 1 << 16];
    let length = socket.read(&mut chunk).unwrap();
    assert!(length > 0, "the client hung up");
    bytes.extend(&chunk[..length]);
}

impl Stream {
    /// None until the handshake is whole.
    fn split(protocol: &'static Protocol, bytes: &[u8]) -> Option<Stream> {
        let (_, length) = Welcome::parse(protocol, &bytes[1..]).unwrap()?;
        let (handshake, blocks) = bytes.split_at(1 + length);
        Some(Stream { protocol, handshake: handshake.to_vec(), blocks: blocks.to_vec() })
    }

    /// A session of `programs/everything.cpp`.
    pub fn fixture(protocol: &'static Protocol) -> Stream {
        Stream::split(protocol, &std::fs::read(fixture_path(protocol, "stream")).unwrap()).unwrap()
    }

    /// Also gives the trace that it made at the time, without what the decoder still held at the end.
    /// Without queries, the stream is that of a program that died before it answered any.
    pub fn capture(unattended: &Unattended, version: u32, send_queries: bool) -> (Stream, Loaded) {
        let mut socket = TcpStream::connect(&unattended.address).unwrap();
        socket.write_all(&greeting(version)).unwrap();
        let mut bytes = Vec::new();
        let mut stream = eventually(|| {
            read_more(&mut socket, &mut bytes);
            Stream::split(Protocol::find(version).unwrap(), &bytes)
        });
        let live = trace_of(|sink| {
            let (mut decoder, mut used) = (stream.decoder(sink), 0);
            while !if send_queries { decoder.is_wound_up() } else { decoder.is_exiting() } {
                match decoder.decode_block(&stream.blocks[used..], sink).unwrap() {
                    0 => read_more(&mut socket, &mut stream.blocks),
                    length => used += length,
                }
                if send_queries {
                    let mut queries = Vec::new();
                    decoder.write_queries(&mut queries);
                    socket.write_all(&queries).unwrap();
                }
            }
            stream.blocks.truncate(used);
        });
        (stream, live)
    }

    pub fn bytes(&self) -> Vec<u8> {
        [self.handshake.as_slice(), &self.blocks].concat()
    }

    pub fn welcome(&self) -> Welcome {
        Welcome::parse(self.protocol, &self.handshake[1..]).unwrap().unwrap().0
    }

    pub fn decoder(&self, sink: &mut Ingest) -> Decoder {
        let welcome = self.welcome();
        Decoder::new(self.protocol, &welcome, Setup::alone(&welcome), sink)
    }

    /// Adds a block that holds these events.
    pub fn push_block(&mut self, events: &[u8]) {
        let block = lz4_flex::block::compress(events);
        self.blocks.extend((block.len() as u32).to_le_bytes());
        self.blocks.extend(block);
    }

    /// Decodes it as far as it goes.
    pub fn decode(&self, sink: &mut Ingest) -> Result<(), Malformed> {
        let (mut decoder, mut blocks) = (self.decoder(sink), self.blocks.as_slice());
        loop {
            match decoder.decode_block(blocks, sink) {
                Ok(length @ 1..) => blocks = &blocks[length..],
                end => {
                    decoder.finish(sink);
                    return end.map(drop);
                }
            }
        }
    }

    pub fn replay(&self) -> Loaded {
        trace_of(|sink| self.decode(sink).unwrap())
    }
}
