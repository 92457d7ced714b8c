//! The private port on which a command's Tracy programs listen, and making sure that each of them can exit.
//!
//! `TRACY_NO_EXIT` keeps even the shortest program alive until its events are taken. The price is that a client
//! cannot exit until it has had a connection, whether or not we want its events.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use kymo_formats::tracy::{EXIT_NOTICE, LeftOut};
use kymo_model::Sink;

use super::dial::{Answer, Client, Dialer, PAUSE, REDIAL, count_unknown_protocol, refusal};
use super::link::{Link, Received};
use crate::CaptureError;

/// Loopback connects at once, but Windows takes seconds to refuse.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(10);
/// How long a client that is listening when the recording stops gets to answer.
const LAST_CALL: Duration = Duration::from_secs(1);
/// The pause between calls to a port when no recording depends on it.
const SLOW_REDIAL: Duration = Duration::from_millis(50);
/// Far beyond any protocol so far.
const LAST_VERSION: u32 = 255;

pub(super) struct CommandPort {
    address: SocketAddr,
    /// A connection, whose second end is bound to the port and not listening. The OS then gives the port to nobody
    /// else, but lets a client that asks for it listen there.
    pub reservation: Option<(TcpStream, TcpStream)>,
    dialer: Dialer,
    next_dial: Instant,
}

impl CommandPort {
    pub fn reserve() -> io::Result<CommandPort> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        // Only on Unix does the client ask to share its port.
        let reservation = if cfg!(unix) { Some((TcpStream::connect(address)?, listener.accept()?.0)) } else { None };
        Ok(CommandPort::at(address, reservation))
    }

    pub fn at(address: SocketAddr, reservation: Option<(TcpStream, TcpStream)>) -> CommandPort {
        let dialer = Dialer::new(address, CONNECT_TIMEOUT, 1..=LAST_VERSION);
        CommandPort { address, reservation, dialer, next_dial: Instant::now() }
    }

    pub fn configure(&self, command: &mut Command, left_out: LeftOut) {
        command.env("TRACY_PORT", self.address.port().to_string());
        command.envs([("TRACY_ONLY_LOCALHOST", "1"), ("TRACY_ONLY_IPV4", "1"), ("TRACY_NO_EXIT", "1")]);
        // The decoder would drop these, but the program would have paid for them.
        if left_out.switches {
            command.env("TRACY_NO_CONTEXT_SWITCH", "1");
        }
        if left_out.samples {
            let parts = ["SAMPLING", "SAMPLE_RETIREMENT", "SAMPLE_CACHE", "SAMPLE_BRANCH"];
            command.envs(parts.map(|part| (format!("TRACY_NO_{part}"), "1")));
        }
    }

    /// The next client, if one has answered. A silent one may be paused in a debugger, and is waited for.
    pub fn poll(&mut self, sink: &mut impl Sink) -> Result<Option<Box<Client>>, CaptureError> {
        if Instant::now() < self.next_dial {
            return Ok(None);
        }
        self.dialer.poll().map_or(Ok(None), |answer| self.take(answer, sink))
    }

    /// The client that is listening now, if there is one.
    pub fn last_call(&mut self, sink: &mut impl Sink) -> Option<Box<Client>> {
        let answer = self.dialer.wait(Instant::now() + LAST_CALL)?;
        self.take(answer, sink).ok()?
    }

    /// Connects to every client that listens from now on, for as long as this process lives.
    pub fn let_latecomers_go(self) {
        in_background(move || {
            // The whole of `self` has to move here, or the reservation would end.
            let mut port = self;
            loop {
                match port.dialer.wait(Instant::now() + SLOW_REDIAL) {
                    Some(Answer::Client(client)) => let_go(*client),
                    Some(Answer::Foreign(_, link)) => stay_until_exit(link),
                    _ => {}
                }
                sleep(SLOW_REDIAL);
            }
        });
    }

    fn take(&mut self, answer: Answer, sink: &mut impl Sink) -> Result<Option<Box<Client>>, CaptureError> {
        self.next_dial = Instant::now() + REDIAL;
        match answer {
            Answer::Client(client) => return Ok(Some(client)),
            Answer::Foreign(version, link) => {
                count_unknown_protocol(Some(version), sink);
                stay_until_exit(link);
            }
            Answer::NoCommonProtocol | Answer::Noise => return Err(refusal(&self.address.to_string(), Some(&answer))),
            // The last program is on its way out, or the next has yet to come.
            Answer::Unreachable(_) | Answer::HungUp | Answer::AlreadyUsed => {}
        }
        Ok(None)
    }
}

/// Ends a running client's connection in a way that lets it exit later.
pub(super) fn let_go(client: Client) {
    // An on-demand client would wait at exit for another connection, and can deadlock in starting one at that point.
    if client.welcome.on_demand {
        stay_until_exit(client.link);
    }
}

/// Throws away what a client sends, and hangs up when it is exiting.
fn stay_until_exit(mut link: Link) {
    in_background(move || {
        while !link.unread().windows(EXIT_NOTICE.len()).any(|bytes| bytes == EXIT_NOTICE) {
            link.consume(link.unread().len().saturating_sub(EXIT_NOTICE.len() - 1));
            // Half a query would stall the client.
            link.send();
            match link.receive() {
                Received::More => {}
                Received::Nothing => sleep(PAUSE),
                Received::Closed => return,
            }
        }
    });
}

fn in_background(work: impl FnOnce() + Send + 'static) {
    // If there is no thread to be had, dropping the work hangs up, which is the next best thing.
    let _ = thread::Builder::new().name("kymo-tracy-exit".to_owned()).spawn(work);
}
