//! One client's session: moves bytes between its socket and the decoder.

use std::thread::sleep;
use std::time::{Duration, Instant};

use kymo_formats::tracy::{Decoder, Malformed};
use kymo_model::{Ending, Sink, Time};

use super::dial::{Client, PAUSE};
use super::link::Received;
use crate::Activity;

/// How long one poll decodes before it gives the recording's other work a turn.
const TURN: Duration = Duration::from_millis(10);
/// How long a program gets to tell its last names, when a recording is stopped.
const LAST_NAMES: Duration = Duration::from_secs(3);

pub(super) struct Session {
    client: Client,
    decoder: Decoder,
    closed: bool,
    fault: Option<Malformed>,
}

impl Session {
    /// `start` is when the program started, on the recording's clock.
    pub fn new(client: Client, start: Time, sink: &mut impl Sink) -> Session {
        let decoder = Decoder::new(client.protocol, &client.welcome, start, sink);
        Session { client, decoder, closed: false, fault: None }
    }

    /// Decodes what has come, and asks what needs asking. Gives `None` when the session is over.
    pub fn poll(&mut self, sink: &mut impl Sink) -> Option<Activity> {
        let link = &mut self.client.link;
        let deadline = Instant::now() + TURN;
        // Zones that are still open are no reason to stay: an exiting program will never end them.
        while !self.decoder.is_wound_up() {
            if link.output.is_empty() {
                self.decoder.write_queries(&mut link.output);
            }
            link.send();
            if Instant::now() > deadline {
                return Some(Activity::Busy);
            }
            match self.decoder.decode_block(link.unread(), sink) {
                Ok(0) => match link.receive() {
                    Received::More => {}
                    Received::Nothing => return Some(Activity::Idle),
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

    /// Records until the program has told every name that it has used, or has had long enough.
    pub fn wind_up(&mut self, sink: &mut impl Sink) {
        let deadline = Instant::now() + LAST_NAMES;
        self.decoder.wind_up();
        while let Some(activity) = self.poll(sink)
            && Instant::now() < deadline
        {
            if activity == Activity::Idle {
                sleep(PAUSE);
            }
        }
    }

    /// Says how the session ended, and gives back the client if it is still running and connected.
    /// Dropping it hangs up, which is all that a client needs to carry on or to exit.
    pub fn close(self, sink: &mut impl Sink) -> (Ending, Option<Client>) {
        let Session { client, decoder, closed, fault } = self;
        let exiting = decoder.is_exiting();
        let ending = match (decoder.finish(sink), fault) {
            (Some(report), _) => Ending::Crashed(report),
            (None, Some(fault)) => {
                Ending::Failed(format!("cannot decode what {} sent: {fault}", client.welcome.program))
            }
            (None, None) if exiting => Ending::Exited(None),
            (None, None) if closed => Ending::Disconnected,
            (None, None) => Ending::Stopped,
        };
        (ending, (!exiting && !closed).then_some(client))
    }
}
