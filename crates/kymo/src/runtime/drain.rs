//! The thread that sends the ring's chunks to a file or a socket.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use kymo_ring::Ring;
use kymo_ring::seat::Preface;
use kymo_ring::stream::{self, Packer, Reply, TOKEN_BYTES, Tap};

use super::worker::{Round, Worker};
use super::{os, tell};

/// About the most that a killed program loses.
const PAUSE: Duration = Duration::from_millis(10);
/// How often the clocks are sent while nothing else is.
const MARK_PERIOD: Duration = Duration::from_secs(1);
const RETRY_PERIOD: Duration = Duration::from_millis(250);
const NETWORK_PATIENCE: Duration = Duration::from_secs(1);
/// SDL, curses, Python and others take a signal only if they find it unhandled, so they get the first chance.
const START_UP: Duration = Duration::from_secs(2);
/// Until then SIGTERM acts like a kill, and this is about the most that it loses.
const START_UP_PAUSE: Duration = Duration::from_millis(1);

/// See [`os::identity`].
type Identity = [u64; 2];

pub enum Target {
    File(File, Identity),
    Socket { address: String, token: Box<[u8; TOKEN_BYTES]> },
}

impl Target {
    pub fn file(file: File) -> Target {
        let identity = os::identity(&file);
        Target::File(file, identity)
    }

    /// Only checks the two: the thread connects, so that the program never waits for the network.
    pub fn socket(address: &str, token: &str) -> io::Result<Target> {
        let invalid = |reason| io::Error::new(ErrorKind::InvalidInput, reason);
        address
            .rsplit_once(':')
            .and_then(|(_, port)| port.parse::<u16>().ok())
            .ok_or_else(|| invalid("it is not HOST:PORT"))?;
        let token = stream::padded_token(token).ok_or_else(|| invalid("the token is over 128 bytes"))?;
        Ok(Target::Socket { address: address.to_owned(), token: token.into() })
    }

    fn open(&self) -> io::Result<Link<'_>> {
        let (address, token) = match self {
            Target::File(file, identity) => return Ok(Link::File(file, *identity)),
            Target::Socket { address, token } => (address, token),
        };
        let mut attempts =
            address.to_socket_addrs()?.map(|address| TcpStream::connect_timeout(&address, NETWORK_PATIENCE));
        let first = attempts.next().unwrap_or(Err(ErrorKind::NotFound.into()));
        let mut socket = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))?;
        // With nobody listening, the OS can pick the port that is being called, and connect it to itself.
        if socket.local_addr()? == socket.peer_addr()? {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        let mut greeting = [&stream::GREETING[..], &token[..]].concat();
        Preface::of_stream().write(&mut greeting)?;
        socket.set_nodelay(true)?;
        socket.write_all(&greeting)?;
        let identity = os::identity(&socket);
        Ok(Link::Socket(socket, identity))
    }
}

enum Link<'a> {
    File(&'a File, Identity),
    Socket(TcpStream, Identity),
}

impl Link<'_> {
    /// A descriptor that may have become the program's is neither written nor closed.
    fn checked(self) -> io::Result<Self> {
        let is_ours = match &self {
            Link::File(file, identity) => os::identity(*file) == *identity,
            Link::Socket(socket, identity) => os::identity(socket) == *identity,
        };
        if is_ours {
            return Ok(self);
        }
        std::mem::forget(self);
        Err(io::Error::other("the program has closed its file descriptor"))
    }

    fn output(&mut self) -> &mut dyn Write {
        match self {
            Link::File(file, _) => file,
            Link::Socket(socket, _) => socket,
        }
    }

    /// Acts on what the recorder has said. Fails with [`ErrorKind::PermissionDenied`] if that is a refusal.
    fn hear(&mut self, ring: &Ring, is_last: bool) -> io::Result<()> {
        let Link::Socket(socket, _) = self else { return Ok(()) };
        if is_last {
            // Closing with a reply unread would reset the connection, and drop what is still on its way.
            socket.set_read_timeout(Some(NETWORK_PATIENCE))?;
            let _ = socket.shutdown(Shutdown::Write);
        }
        socket.set_nonblocking(!is_last)?;
        let mut reply = [0; Reply::BYTES];
        for _ in 0..1000 {
            match socket.peek(&mut reply) {
                Ok(0) if !is_last => return Err(ErrorKind::ConnectionReset.into()),
                Ok(Reply::BYTES) => socket.read_exact(&mut reply)?,
                Err(error) if ![ErrorKind::WouldBlock, ErrorKind::TimedOut].contains(&error.kind()) => {
                    return Err(error);
                }
                _ => break,
            }
            match Reply::unpack(reply) {
                Reply::Set(entry, value) => ring.sites().set_control(entry, value),
                Reply::Refused => {
                    return Err(io::Error::new(
                        ErrorKind::PermissionDenied,
                        "it refused: check KYMO_TOKEN and kymo's version",
                    ));
                }
            }
        }
        socket.set_nonblocking(false)
    }
}

pub struct Drain {
    pub worker: Worker,
    target: Target,
    is_working: AtomicBool,
}

impl Drain {
    pub fn new(target: Target) -> Drain {
        Drain { worker: Worker::default(), target, is_working: true.into() }
    }

    pub fn is_socket(&self) -> bool {
        matches!(self.target, Target::Socket { .. })
    }

    /// Whether its last attempt to send went well.
    pub fn is_working(&self) -> bool {
        self.is_working.load(Relaxed)
    }

    /// After a failure it tries again now and then, and meanwhile the ring keeps the latest events.
    pub fn run(&self, ring: &Ring) {
        let (mut tap, mut packer) = (Tap::default(), Packer::new(ring.owner().id()));
        let (mut link, mut marked, mut has_told, mut is_refused) = (None, Instant::now(), None, false);
        let mut started = Some(Instant::now());
        self.worker.repeat(ring, |round| {
            if started.take_if(|started| started.elapsed() >= START_UP).is_some() {
                os::watch_for_termination();
            }
            if is_refused {
                return MARK_PERIOD;
            }
            let (freed, must_mark) = (ring.freed(), marked.elapsed() >= MARK_PERIOD);
            if must_mark {
                marked = Instant::now();
            }
            let opened = link.take().map_or_else(|| self.target.open(), Ok).and_then(Link::checked);
            let sent = opened.and_then(|mut link| {
                // Chunks that are sent to a recorder that has gone are lost to the next.
                link.hear(ring, false)?;
                let sent = tap.drain(ring, must_mark, |item| packer.push(item, link.output()));
                let sent = sent.and_then(|()| packer.flush(link.output()));
                // A refusal explains a failure to send.
                link.hear(ring, round == Round::Last).and(sent).map(|()| link)
            });
            self.is_working.store(sent.is_ok() && round != Round::Last, Relaxed);
            match sent {
                Ok(open) => link = Some(open),
                Err(error) => {
                    is_refused = self.is_socket() && error.kind() == ErrorKind::PermissionDenied;
                    if has_told.replace(is_refused) != Some(is_refused) {
                        self.complain(&error, is_refused || round == Round::Last);
                    }
                    tap.restart();
                    return RETRY_PERIOD;
                }
            }
            let pause = if started.is_some() { START_UP_PAUSE } else { PAUSE };
            if ring.freed() - freed > ring.chunk_count() as u64 / 16 { Duration::ZERO } else { pause }
        });
    }

    fn complain(&self, error: &io::Error, is_final: bool) {
        let outlook = if is_final { "" } else { "; still trying" };
        match &self.target {
            Target::File(..) => tell(format_args!("cannot write the trace: {error}{outlook}")),
            Target::Socket { address, .. } => tell(format_args!("cannot record to tcp:{address}: {error}{outlook}")),
        }
    }
}
