//! Programs that connect to the recorder.

mod peer;

use std::fmt;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::time::{Duration, Instant};

use kymo_formats::stream::Family;
use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Ending, Sink};
use kymo_ring::stream::{self, Reply, TOKEN_BYTES};

use self::peer::{Parting, Peer, Shared};
use crate::{Activity, CaptureError, Origin, Source};

/// How long a poll goes on reading, shared among the peers. Each is read at least once.
const POLL_BUDGET: Duration = Duration::from_millis(10);
/// How long after the last program has gone another may come, such as its child or its next attempt.
const LINGER: Duration = Duration::from_secs(1);
const MOST_PROGRAMS: usize = 512;
/// Peers that have not yet shown themselves to be programs. A newcomer pushes out the oldest.
const MOST_STRANGERS: usize = 128;
const MOST_NOTICES: u32 = 100;

/// Who may connect.
#[derive(Clone, Default)]
pub struct Admission {
    /// What kymo's client must send. Without one, it is admitted only on loopback.
    pub token: Option<String>,
    /// Whether protocols that have no token are admitted even beyond loopback, or beside a token.
    pub allows_tokenless: bool,
}

/// Records the programs that connect to one address, until all that came have gone.
pub struct Listener {
    socket: TcpListener,
    peers: Vec<Peer>,
    shared: Shared,
    accepted: u64,
    /// When a program was last connected.
    last_company: Option<Instant>,
    stays_open: bool,
    notices: u32,
    tell: Box<dyn FnMut(fmt::Arguments<'_>) + Send>,
}

impl Listener {
    /// Starts to listen. `tell` is given a line, at once, for each peer that is turned away or breaks off.
    pub fn bind(
        address: &str,
        admission: &Admission,
        tell: impl FnMut(fmt::Arguments<'_>) + Send + 'static,
    ) -> Result<Listener, CaptureError> {
        let failure = || CaptureError::io(format!("listen at {address}"));
        let addresses: Vec<_> = address.to_socket_addrs().map_err(failure())?.collect();
        let is_loopback = addresses.iter().all(|address| address.ip().to_canonical().is_loopback());
        let too_long = || CaptureError::Peer(format!("the token is over {TOKEN_BYTES} bytes"));
        let token = admission.token.as_deref().filter(|token| !token.is_empty());
        let token = token.map(|token| stream::padded_token(token).ok_or_else(too_long)).transpose()?;
        if !is_loopback && token.is_none() && !admission.allows_tokenless {
            return Err(CaptureError::Peer(format!(
                "other machines can reach {address}: set KYMO_TOKEN here and for the program, \
                 or give --allow-tokenless for Unreal Engine, which has no token"
            )));
        }
        let socket = TcpListener::bind(&addresses[..]).map_err(failure())?;
        socket.set_nonblocking(true).map_err(failure())?;
        let (origin, is_open) = (Origin::now(), is_loopback && token.is_none());
        let family = Family::live(origin.reading.ns, origin.unix_ns);
        let admits_tokenless = is_open || admission.allows_tokenless;
        Ok(Listener {
            socket,
            peers: Vec::new(),
            shared: Shared { origin, token, is_open, admits_tokenless, family, buffer: vec![0; 64 << 10] },
            accepted: 0,
            last_company: None,
            stays_open: false,
            notices: 0,
            tell: Box::new(tell),
        })
    }

    /// Where it listens, with the port that the OS chose if none was asked for.
    pub fn address(&self) -> Result<SocketAddr, CaptureError> {
        self.socket.local_addr().map_err(CaptureError::io("find the listening address"))
    }

    /// Makes it wait for more programs when all have gone.
    pub fn keep_listening(&mut self) {
        self.stays_open = true;
    }

    /// Gives a new value to a parameter, if it is one of its programs'.
    pub fn set_parameter(&mut self, key: ParameterKey, value: i32, sink: &mut impl Sink) {
        if let Some((number, entry, value)) = self.shared.family.set_parameter(key, value, sink)
            && let Some(peer) = self.peers.iter_mut().find(|peer| peer.number == number)
        {
            peer.reply(Reply::Set(entry, value));
        }
    }

    /// A failure to accept concerns one peer, or passes when another has gone.
    fn accept(&mut self, sink: &mut impl Sink) {
        for _ in 0..MOST_STRANGERS / 2 {
            let Ok((socket, address)) = self.socket.accept() else { return };
            let strangers = self.peers.iter().filter(|peer| !peer.is_program()).count();
            if strangers >= MOST_STRANGERS
                && let Some(oldest) = self.peers.iter().position(|peer| !peer.is_program())
            {
                self.dismiss(oldest, Parting::Dropped("too many peers were connecting at once"), sink);
            }
            let is_full = self.peers.len() - strangers.min(self.peers.len()) >= MOST_PROGRAMS;
            self.accepted += 1;
            if let Ok(peer) = Peer::new(socket, address, self.accepted) {
                self.peers.push(peer);
                if is_full {
                    self.dismiss(self.peers.len() - 1, Parting::Refused("512 programs were connected already"), sink);
                }
            }
        }
    }

    fn dismiss(&mut self, index: usize, parting: Parting, sink: &mut impl Sink) {
        let mut peer = self.peers.remove(index);
        if !matches!(parting, Parting::Closed | Parting::Dropped(_)) {
            peer.reply(Reply::Refused);
        }
        let address = peer.address;
        let broke_off = peer.finish(&mut self.shared, sink);
        let (kind, subject, detail) = match &parting {
            Parting::Closed if !broke_off => return,
            Parting::Closed => (AnomalyKind::LostEvents, "a connection broke before its program had ended", None),
            Parting::Refused(reason) | Parting::Dropped(reason) => (AnomalyKind::ProcessNotRecorded, *reason, None),
            Parting::Faulty(fault) => (AnomalyKind::MalformedData, "a peer's data could not be read", Some(fault)),
        };
        sink.anomaly(kind, subject, 1, None);
        self.notices = self.notices.saturating_add(1);
        match detail {
            _ if self.notices > MOST_NOTICES => {}
            Some(fault) => (self.tell)(format_args!("{address}: {subject}: {fault}")),
            None => (self.tell)(format_args!("{address}: {subject}")),
        }
    }

    /// Reads every peer, and says whether any has more.
    fn read(&mut self, sink: &mut impl Sink) -> bool {
        let (share, mut index, mut has_more) = (POLL_BUDGET / self.peers.len().max(1) as u32, 0, false);
        while let Some(peer) = self.peers.get_mut(index) {
            let result = peer.read(Instant::now() + share, &mut self.shared, sink);
            if peer.is_program() {
                self.last_company = Some(Instant::now());
            }
            match result {
                Ok(is_busy) => (index, has_more) = (index + 1, has_more || is_busy),
                Err(parting) => self.dismiss(index, parting, sink),
            }
        }
        has_more
    }
}

impl Source for Listener {
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        self.accept(sink);
        let has_more = self.read(sink);
        Ok(if has_more {
            Activity::Busy
        } else if self.peers.iter().any(Peer::is_program) {
            Activity::Idle
        } else if !self.stays_open && self.last_company.is_some_and(|at| at.elapsed() > LINGER) {
            Activity::Ended(self.shared.family.ending().unwrap_or(Ending::Disconnected))
        } else {
            Activity::Absent
        })
    }

    fn finish(mut self, sink: &mut impl Sink) {
        let started = Instant::now();
        while self.read(sink) && started.elapsed() < LINGER {}
        for peer in self.peers {
            peer.finish(&mut self.shared, sink);
        }
    }
}
