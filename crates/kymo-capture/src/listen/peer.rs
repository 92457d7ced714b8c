//! One connection. Its first bytes choose its [`Protocol`].

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use kymo_formats::stream::{Family, Splitter};
use kymo_formats::{Fault, unreal};
use kymo_model::{Sink, Time};
use kymo_ring::stream::{GREETING, Item, Reply, TOKEN_BYTES};

use crate::Origin;

/// How long a peer has to show that it is a program.
const GREETING_PATIENCE: Duration = Duration::from_secs(5);
/// A protocol that tells no pid gets one from here on, above those of any OS.
const FIRST_MADE_UP_PID: u64 = 1 << 31;

/// What all of a listener's peers use.
pub struct Shared {
    pub origin: Origin,
    pub token: Option<[u8; TOKEN_BYTES]>,
    /// Whether kymo's client needs no token.
    pub is_open: bool,
    pub admits_tokenless: bool,
    pub family: Family,
    pub buffer: Vec<u8>,
}

/// Why a connection is over.
pub enum Parting {
    Closed,
    /// It is told so, and does not try again.
    Refused(&'static str),
    /// It may do better next time.
    Dropped(&'static str),
    Faulty(Fault),
}

enum Protocol {
    /// The bytes so far.
    Unknown(Vec<u8>),
    Kymo {
        splitter: Splitter,
        has_said_hello: bool,
    },
    Unreal(Box<unreal::Decoder>),
}

impl Protocol {
    /// The protocol that starts so, and how many of the bytes its greeting takes. None if it takes more to tell.
    fn of(
        start: &[u8],
        number: u64,
        shared: &Shared,
        sink: &mut impl Sink,
    ) -> Result<Option<(Protocol, usize)>, Parting> {
        if unreal::recognises(start) {
            if !shared.admits_tokenless {
                return Err(Parting::Refused("Unreal Engine has no token, and needs --allow-tokenless"));
            }
            sink.origin(shared.origin.unix_ns);
            let now = kymo_ring::os::now().saturating_sub(shared.origin.reading.ns) as Time;
            return Ok(Some((Protocol::Unreal(unreal::Decoder::new(FIRST_MADE_UP_PID + number, now).into()), 0)));
        }
        let Some((greeting, rest)) = start.split_first_chunk::<8>() else { return Ok(None) };
        if greeting[..7] != GREETING[..7] {
            return Err(Parting::Refused("a peer spoke neither kymo's protocol nor Unreal Engine's"));
        }
        if *greeting != GREETING {
            return Err(Parting::Refused("a program links another version of the kymo crate"));
        }
        let Some(token) = rest.first_chunk::<TOKEN_BYTES>() else { return Ok(None) };
        // It takes the same time wherever the two differ.
        let matches = |ours: [u8; TOKEN_BYTES]| {
            ours.iter().zip(token).fold(0, |differ, (a, b)| std::hint::black_box(differ | a ^ b)) == 0
        };
        if !shared.is_open && !shared.token.is_some_and(matches) {
            return Err(Parting::Refused("a program did not give the recorder's KYMO_TOKEN"));
        }
        Ok(Some((
            Protocol::Kymo { splitter: Splitter::default(), has_said_hello: false },
            GREETING.len() + TOKEN_BYTES,
        )))
    }

    fn feed(&mut self, bytes: &[u8], number: u64, shared: &mut Shared, sink: &mut impl Sink) -> Result<(), Parting> {
        match self {
            Protocol::Unknown(start) => {
                start.extend_from_slice(bytes);
                let Some((protocol, greeting)) = Protocol::of(start, number, shared, sink)? else { return Ok(()) };
                let rest = start.split_off(greeting);
                *self = protocol;
                self.feed(&rest, number, shared, sink)
            }
            // The connection is the key, not the id in its blocks, so that no peer can speak for another.
            Protocol::Kymo { splitter, has_said_hello } => {
                let fed = splitter.feed(bytes, sink, |_, item, sink| {
                    *has_said_hello |= matches!(item, Item::Hello(..));
                    shared.family.take(number, item, sink);
                });
                let damaged = || Err(Fault::Input("a block is damaged".into()));
                fed.and_then(|()| if splitter.is_damaged() { damaged() } else { Ok(()) }).map_err(Parting::Faulty)
            }
            Protocol::Unreal(decoder) => decoder.feed(bytes, sink).map_err(Parting::Faulty),
        }
    }
}

pub struct Peer {
    pub address: SocketAddr,
    /// No other peer of the listener has had it.
    pub number: u64,
    socket: TcpStream,
    connected: Instant,
    protocol: Protocol,
    /// Replies that the socket has not yet taken.
    unsent: Vec<u8>,
}

impl Peer {
    pub fn new(socket: TcpStream, address: SocketAddr, number: u64) -> io::Result<Peer> {
        socket.set_nonblocking(true)?;
        let protocol = Protocol::Unknown(Vec::new());
        Ok(Peer { address, number, socket, connected: Instant::now(), protocol, unsent: Vec::new() })
    }

    pub fn is_program(&self) -> bool {
        matches!(self.protocol, Protocol::Kymo { has_said_hello: true, .. } | Protocol::Unreal(_))
    }

    /// Decodes what has come, until `deadline`, and says whether there may be more.
    pub fn read(&mut self, deadline: Instant, shared: &mut Shared, sink: &mut impl Sink) -> Result<bool, Parting> {
        self.send_replies();
        let has_more = loop {
            let length = match self.socket.read(&mut shared.buffer) {
                Ok(length @ 1..) => length,
                Err(error) if [ErrorKind::WouldBlock, ErrorKind::Interrupted].contains(&error.kind()) => break false,
                _ if self.is_program() => return Err(Parting::Closed),
                _ => return Err(Parting::Dropped("a peer left before it had said who it is")),
            };
            let buffer = std::mem::take(&mut shared.buffer);
            let fed = self.protocol.feed(&buffer[..length], self.number, shared, sink);
            shared.buffer = buffer;
            fed?;
            if Instant::now() >= deadline {
                break true;
            }
        };
        if !self.is_program() && self.connected.elapsed() > GREETING_PATIENCE {
            return Err(Parting::Dropped("a peer did not say who it is within 5 s"));
        }
        Ok(has_more)
    }

    pub fn reply(&mut self, reply: Reply) {
        self.unsent.extend(reply.pack());
        self.send_replies();
    }

    fn send_replies(&mut self) {
        if !self.unsent.is_empty() {
            // The next read finds out about a broken connection.
            self.unsent.drain(..self.socket.write(&self.unsent).unwrap_or(0));
        }
    }

    /// Ends its tracks, and says whether its program broke off without telling how it ended.
    pub fn finish(self, shared: &mut Shared, sink: &mut impl Sink) -> bool {
        if let Protocol::Unreal(decoder) = self.protocol {
            decoder.finish(sink);
        }
        shared.family.close(self.number, sink)
    }
}
