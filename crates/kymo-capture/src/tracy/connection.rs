//! One client's connection: moves bytes between its socket and the decoder.

use std::time::{Duration, Instant};

use kymo_formats::tracy::{Decoder, Finished, Malformed, Setup};
use kymo_model::{Ending, Sink};

use super::dial::Client;
use super::drift::Drift;
use super::link::Received;
use crate::Activity;

/// How long one poll decodes before it gives the recording's other work a turn.
const TURN: Duration = Duration::from_millis(10);
/// How long an exiting program is kept to resolve symbols, and how long it may stay silent about its names.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Connection {
    client: Client,
    pub decoder: Decoder,
    /// The program's pid in the trace.
    pub pid: u64,
    drift: Option<Drift>,
    last_heard: Instant,
    exiting_since: Option<Instant>,
    closed: bool,
    fault: Option<Malformed>,
}

/// How a connection ended.
pub(super) struct Closed {
    pub ending: Ending,
    pub frame_marks: u64,
    /// Dropping it hangs up, which is all that a client needs to carry on or to exit.
    pub client: Client,
    /// Whether it is still running and connected.
    pub is_running: bool,
}

impl Connection {
    pub fn new(client: Client, setup: Setup, drift: Option<Drift>, sink: &mut impl Sink) -> Connection {
        let decoder = Decoder::new(client.protocol, &client.welcome, setup, sink);
        let last_heard = Instant::now();
        Connection {
            client,
            decoder,
            pid: setup.pid,
            drift,
            last_heard,
            exiting_since: None,
            closed: false,
            fault: None,
        }
    }

    /// Decodes what has come, and asks what needs asking. Gives `None` when the connection is over.
    pub fn poll(&mut self, sink: &mut impl Sink) -> Option<Activity> {
        let started = Instant::now();
        if let Some(drift) = &mut self.drift {
            drift.correct(self.decoder.clock_mut());
        }
        // Zones that are still open are no reason to stay: an exiting program will never end them.
        while !self.decoder.is_wound_up() {
            let link = &mut self.client.link;
            if link.output.is_empty() {
                self.decoder.write_queries(&mut link.output);
            }
            link.send();
            if started.elapsed() > TURN {
                return (!self.has_had_its_time()).then_some(Activity::Busy);
            }
            match self.decoder.decode_block(link.unread(), sink) {
                Ok(0) => match link.receive() {
                    Received::More => self.last_heard = started,
                    Received::Nothing => return (!self.has_had_its_time()).then_some(Activity::Idle),
                    Received::Closed => {
                        self.closed = true;
                        break;
                    }
                },
                Ok(length) => link.consume(length),
                Err(fault) => {
                    self.fault = Some(fault);
                    break;
                }
            }
        }
        None
    }

    /// Whether the program is exiting, and should be kept no longer for the answers that it owes.
    fn has_had_its_time(&mut self) -> bool {
        if !self.decoder.is_exiting() {
            return false;
        }
        let exiting_since = *self.exiting_since.get_or_insert_with(Instant::now);
        let waiting_since = if self.decoder.has_last_names() { exiting_since } else { self.last_heard };
        waiting_since.elapsed() > EXIT_PATIENCE
    }

    pub fn close(self, sink: &mut impl Sink) -> Closed {
        let Connection { client, decoder, closed, fault, .. } = self;
        let exiting = decoder.is_exiting();
        let Finished { crash, frame_marks } = decoder.finish(sink);
        let ending = match (crash, fault) {
            (Some(report), _) => Ending::Crashed(report),
            (None, Some(fault)) => {
                Ending::Failed(format!("cannot decode what {} sent: {fault}", client.welcome.program))
            }
            (None, None) if exiting => Ending::Exited(None),
            (None, None) if closed => Ending::Disconnected,
            (None, None) => Ending::Stopped,
        };
        Closed { ending, frame_marks, client, is_running: !exiting && !closed }
    }
}
