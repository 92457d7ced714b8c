//! Finding the protocol that a client speaks. It will not say, so each is tried in turn.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::thread::sleep;
use std::time::{Duration, Instant};

use kymo_formats::tracy::{Protocol, Reply, Welcome, greeting};
use kymo_model::{AnomalyKind, Sink};

use super::link::{Link, Received};
use crate::CaptureError;

/// How long [`connect`] waits for a program to listen and to answer.
const PATIENCE: Duration = Duration::from_secs(4);
/// The pause between looks at a socket that has nothing.
pub(super) const PAUSE: Duration = Duration::from_millis(1);
/// The pause between calls to a port where nothing listens.
pub(super) const REDIAL: Duration = Duration::from_millis(10);

/// A client whose connection has begun.
pub(super) struct Client {
    /// The address that was called, as it was given.
    pub address: String,
    pub link: Link,
    pub protocol: &'static Protocol,
    pub welcome: Welcome,
}

/// How a round of greetings came out.
pub(super) enum Answer {
    Client(Box<Client>),
    /// It accepted this version, which kymo cannot decode.
    Foreign(u32, Link),
    Unreachable(io::Error),
    HungUp,
    AlreadyUsed,
    NoCommonProtocol,
    Noise,
}

/// Greets one address with each of a list of versions, without waiting for replies.
pub(super) struct Dialer {
    address: SocketAddr,
    connect_timeout: Duration,
    versions: Vec<u32>,
    /// The index of the version whose turn it is.
    turn: usize,
    greeted: Option<Link>,
}

impl Dialer {
    /// Tries the known protocols from the newest down, and then `others`.
    pub fn new(address: SocketAddr, connect_timeout: Duration, others: impl Iterator<Item = u32>) -> Dialer {
        let known = Protocol::ALL.iter().rev().map(|protocol| protocol.version);
        let versions = known.chain(others.filter(|&version| Protocol::find(version).is_none())).collect();
        Dialer { address, connect_timeout, versions, turn: 0, greeted: None }
    }

    /// Gives `None` while a reply is awaited. After an answer, the next call starts over.
    pub fn poll(&mut self) -> Option<Answer> {
        let answer = self.greet()?;
        self.turn = 0;
        Some(answer)
    }

    /// Polls until there is an answer, or gives `None` at the deadline.
    pub fn wait(&mut self, deadline: Instant) -> Option<Answer> {
        loop {
            match self.poll() {
                None if Instant::now() < deadline => sleep(PAUSE),
                answer => return answer,
            }
        }
    }

    fn greet(&mut self) -> Option<Answer> {
        let Some(&version) = self.versions.get(self.turn) else { return Some(Answer::NoCommonProtocol) };
        let mut link = match self.greeted.take() {
            Some(link) => link,
            None => match Link::connect(self.address, self.connect_timeout) {
                Ok(mut link) => {
                    link.output = greeting(version);
                    link
                }
                Err(error) => return Some(Answer::Unreachable(error)),
            },
        };
        link.send();
        let received = link.receive();
        match link.unread().first().map(|&byte| Reply::try_from(byte)) {
            None => {}
            Some(Err(_)) => return Some(Answer::Noise),
            Some(Ok(Reply::AlreadyUsed)) => return Some(Answer::AlreadyUsed),
            Some(Ok(Reply::OtherProtocol)) => {
                self.turn += 1;
                return self.greet();
            }
            Some(Ok(Reply::Accepted)) => {
                let Some(protocol) = Protocol::find(version) else { return Some(Answer::Foreign(version, link)) };
                let Ok(parsed) = Welcome::parse(protocol, &link.unread()[1..]) else { return Some(Answer::Noise) };
                if let Some((welcome, length)) = parsed {
                    link.consume(1 + length);
                    let address = self.address.to_string();
                    return Some(Answer::Client(Box::new(Client { address, link, protocol, welcome })));
                }
            }
        }
        if received == Received::Closed {
            return Some(Answer::HungUp);
        }
        self.greeted = Some(link);
        None
    }
}

/// Greets the program at `HOST:PORT`. Gives `None` if it stays silent.
pub(super) fn call(address: &str) -> Option<Answer> {
    let candidates: Vec<SocketAddr> = match address.to_socket_addrs() {
        Ok(candidates) => candidates.collect(),
        Err(error) => return Some(Answer::Unreachable(error)),
    };
    let mut failure = io::Error::from(io::ErrorKind::NotFound);
    for &candidate in &candidates {
        let timeout = PATIENCE / candidates.len() as u32;
        match Dialer::new(candidate, timeout, std::iter::empty()).wait(Instant::now() + PATIENCE)? {
            Answer::Unreachable(error) => failure = error,
            Answer::Client(client) => {
                return Some(Answer::Client(Box::new(Client { address: address.into(), ..*client })));
            }
            answer => return Some(answer),
        }
    }
    Some(Answer::Unreachable(failure))
}

/// Connects to the program at `HOST:PORT`. It keeps trying for a while, as a client that has just been started
/// takes a moment to listen.
pub(super) fn connect(address: &str) -> Result<Box<Client>, CaptureError> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match call(address) {
            Some(Answer::Client(client)) => return Ok(client),
            Some(Answer::Unreachable(error)) => {
                if error.kind() != io::ErrorKind::ConnectionRefused || Instant::now() > deadline {
                    return Err(CaptureError::io(format!("connect to {address}"))(error));
                }
                sleep(REDIAL);
            }
            answer => return Err(refusal(address, answer.as_ref())),
        }
    }
}

/// Says why what listens at `address` cannot be recorded.
pub(super) fn refusal(address: &str, answer: Option<&Answer>) -> CaptureError {
    let reason = match answer {
        None => "accepted the connection but did not answer: it is not a Tracy client, or it is paused, or another \
                 profiler is connected to it"
            .to_owned(),
        Some(Answer::AlreadyUsed) => "has been recorded already, and a Tracy client allows only one connection: \
                                      restart it, or build it with TRACY_ON_DEMAND"
            .to_owned(),
        Some(Answer::NoCommonProtocol) => format!("speaks an unknown Tracy protocol; {}", known_protocols()),
        Some(Answer::HungUp) => "hung up during the handshake: it is not a Tracy client, or it has exited".to_owned(),
        Some(_) => "is not a Tracy client: its reply is not a Tracy handshake".to_owned(),
    };
    CaptureError::Peer(format!("the program at {address} {reason}"))
}

/// Notes that a program goes unrecorded, as it speaks this version of the protocol, or one that it does not tell.
pub(super) fn count_unknown_protocol(version: Option<u32>, sink: &mut impl Sink) {
    let protocol = version.map_or("a Tracy protocol".to_owned(), |version| format!("Tracy protocol {version}"));
    sink.anomaly(AnomalyKind::UnknownProtocol, &format!("{protocol}; {}", known_protocols()), 1, None);
}

fn known_protocols() -> String {
    let protocols: Vec<String> = Protocol::ALL.iter().map(Protocol::to_string).collect();
    format!("kymo records {}", protocols.join(", "))
}
