//! Records programs that are instrumented with Tracy. The program listens on a TCP port, and the recorder connects.

mod command;
mod connection;
mod crowd;
mod dial;
mod discovery;
mod drift;
mod link;
mod network;
mod roster;
#[cfg_attr(not(unix), path = "no_stand_in.rs")]
mod stand_in;

use std::collections::HashSet;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use kymo_formats::tracy::{LeftOut, Setup};
use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Ending, Sink};

use self::command::CommandPort;
use self::connection::{Closed, Connection};
use self::dial::{Client, PAUSE};
pub use self::discovery::{Discovery, Heard};
use self::network::Network;
use self::roster::Roster;
pub(crate) use self::stand_in::StandIn;
pub use self::stand_in::stand_in;
use crate::family::Family;
use crate::{Activity, CaptureError, Origin, Source};

/// How long programs get to tell their last names and symbols, when a recording is stopped.
const LAST_ANSWERS: Duration = Duration::from_secs(3);

/// The events of Tracy clients: some that are already running, or those that a command starts.
pub struct TracySource {
    finder: Finder,
    /// They have accepted, and their connections start at the next poll, which brings a sink.
    greeted: Vec<Client>,
    connections: Vec<Connection>,
    roster: Roster,
    embed_source: bool,
    left_out: LeftOut,
    is_crowded: bool,
    /// The pid of the connection whose context switches are taken.
    scheduler: Option<u64>,
    /// How the latest connection ended, unless an earlier one failed.
    ending: Option<Ending>,
    crash: Option<String>,
}

/// Where further clients come from.
enum Finder {
    Command(CommandPort),
    Network(Network),
}

impl TracySource {
    /// Connects to a running program at each `HOST:PORT`, waiting a few seconds at most for each. Time 0 is the
    /// earliest of their starts. The source ends with the last of them.
    pub fn connect(addresses: &[impl AsRef<str>]) -> Result<TracySource, CaptureError> {
        let addresses: HashSet<String> = addresses.iter().map(|address| address.as_ref().to_owned()).collect();
        let mut greeted =
            addresses.iter().map(|address| Ok(*dial::connect(address)?)).collect::<Result<Vec<_>, _>>()?;
        greeted.sort_by_key(|client| (client.welcome.start_unix_seconds, client.welcome.start_ticks));
        Ok(TracySource {
            greeted,
            ..TracySource::new(Finder::Network(Network::new(addresses, None)), Roster::default())
        })
    }

    /// Connects to each program that is heard. Time 0 is the start of the first, and the source ends with the last.
    pub fn discover(discovery: Discovery) -> TracySource {
        TracySource::new(Finder::Network(Network::new(HashSet::new(), Some(discovery))), Roster::default())
    }

    /// Prepares to record each Tracy program that a [configured](TracySource::configure) command runs, one after
    /// another. The source never ends by itself: between programs it is [`Activity::Absent`].
    ///
    /// Such a program waits at exit for a recorder. So from [`Source::finish`] until this process exits, a thread
    /// lets go of any that are still running or yet to start: wait for the command before exiting.
    pub fn for_command(origin: Origin) -> Result<TracySource, CaptureError> {
        let port = CommandPort::reserve().map_err(CaptureError::io("reserve a port for Tracy clients"))?;
        Ok(TracySource::new(Finder::Command(port), Roster::since(origin)))
    }

    fn new(finder: Finder, roster: Roster) -> TracySource {
        let (greeted, connections) = (Vec::new(), Vec::new());
        TracySource {
            finder,
            greeted,
            connections,
            roster,
            embed_source: false,
            left_out: LeftOut::default(),
            is_crowded: false,
            scheduler: None,
            ending: None,
            crash: None,
        }
    }

    /// Makes it never end by itself, and wait instead for its programs to come back. A command's source always does.
    pub fn keep_reconnecting(&mut self) {
        if let Finder::Network(network) = &mut self.finder {
            network.reconnects = true;
        }
    }

    /// Makes it ask programs for their source files and machine code, and store them.
    pub fn embed_source(&mut self) {
        self.embed_source = true;
    }

    /// Sets the environment that leads a command's Tracy clients to this source.
    /// Only a source made by [`TracySource::for_command`] sets any.
    pub fn configure(&self, command: &mut Command) {
        if let Finder::Command(port) = &self.finder {
            port.configure(command, self.left_out);
        }
    }

    /// Sees to it that the command's programs can exit even if this process is killed, where that can be done.
    pub(crate) fn post_stand_in(&self, relief: &Command, family: &Family) -> Option<StandIn> {
        let Finder::Command(port) = &self.finder else { return None };
        StandIn::post(relief, &port.reservation.as_ref()?.1, family).ok()
    }

    /// Makes it do without what another source gives. Call it before [`TracySource::configure`].
    pub(crate) fn leave_out(&mut self, left_out: LeftOut) {
        self.left_out = left_out;
    }

    /// Reports, once, that the command with this pid runs another Tracy program beside the one that is recorded.
    pub(crate) fn look_for_crowd(&mut self, pid: u32, sink: &mut impl Sink) {
        if !self.is_crowded && !self.connections.is_empty() && crowd::is_crowded(pid) {
            self.is_crowded = true;
            sink.anomaly(AnomalyKind::SharedPort, "", 1, None);
        }
    }

    /// Gives a parameter a new value, in its program and in the trace. If no connected program has it, nothing happens.
    pub fn set_parameter(&mut self, key: ParameterKey, value: i32, sink: &mut impl Sink) {
        let owners = self.connections.iter_mut().filter(|connection| connection.pid == key.pid);
        owners.for_each(|connection| connection.decoder.set_parameter(key.index, value, sink));
    }

    /// The report of the latest program that crashed. It is known by the time that program has gone.
    pub fn crash(&self) -> Option<String> {
        self.crash.clone()
    }

    fn start_connections(&mut self, sink: &mut impl Sink) {
        for client in self.greeted.drain(..) {
            let setup = Setup { embed_source: self.embed_source, ..self.roster.admit(&client.welcome, sink) };
            let drift = self.roster.drift(&client.welcome);
            self.connections.push(Connection::new(client, setup, drift, sink));
        }
    }

    /// Polls each connection, closes those that are over, and gives the liveliest answer.
    fn poll_connections(&mut self, sink: &mut impl Sink) -> Activity {
        let (mut liveliest, mut index) = (Activity::Absent, 0);
        while let Some(connection) = self.connections.get_mut(index) {
            let switches = self.left_out.switches || self.scheduler.is_some_and(|pid| pid != connection.pid);
            connection.decoder.leave_out(LeftOut { switches, ..self.left_out });
            let activity = connection.poll(sink);
            self.scheduler = self.scheduler.or(connection.decoder.has_scheduling().then_some(connection.pid));
            match activity {
                Some(activity) => (liveliest, index) = (liveliest.or(activity), index + 1),
                None => self.close(index, sink),
            }
        }
        liveliest
    }

    /// Ends a connection, and lets its program go.
    fn close(&mut self, index: usize, sink: &mut impl Sink) {
        let connection = self.connections.remove(index);
        let pid = connection.pid;
        let Closed { ending, frame_marks, client, is_running } = connection.close(sink);
        self.roster.note_frame_marks(pid, frame_marks);
        self.scheduler.take_if(|scheduler| *scheduler == pid);
        if let Ending::Crashed(report) = &ending {
            self.crash = Some(report.clone());
        }
        if !matches!(self.ending, Some(Ending::Failed(_))) {
            self.ending = Some(ending);
        }
        match &mut self.finder {
            Finder::Network(network) => network.release(client.address),
            Finder::Command(_) if is_running => command::let_go(client),
            Finder::Command(_) => {}
        }
    }
}

impl Source for TracySource {
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        let arrival = match (&mut self.finder, &self.ending) {
            (Finder::Network(network), Some(ending)) if network.is_over() => {
                return Ok(Activity::Ended(ending.clone()));
            }
            (Finder::Network(network), _) => network.poll(sink),
            (Finder::Command(port), _) if self.connections.is_empty() => port.poll(sink)?,
            (Finder::Command(_), _) => None,
        };
        self.greeted.extend(arrival.map(|client| *client));
        self.start_connections(sink);
        let activity = self.poll_connections(sink);
        // Until the last program has gone, one that fails leaves only an anomaly.
        match (&self.finder, &self.ending) {
            (Finder::Network(network), Some(Ending::Failed(reason))) if network.is_over() => {
                Err(CaptureError::Peer(reason.clone()))
            }
            _ => Ok(activity),
        }
    }

    fn finish(mut self, sink: &mut impl Sink) {
        match &mut self.finder {
            Finder::Command(port) if self.connections.is_empty() => {
                self.greeted.extend(port.last_call(sink).map(|c| *c))
            }
            Finder::Command(_) => {}
            Finder::Network(network) => network.reconnects = false,
        }
        self.start_connections(sink);
        self.connections.iter_mut().for_each(|connection| connection.decoder.wind_up(sink));
        let deadline = Instant::now() + LAST_ANSWERS;
        while !self.connections.is_empty() {
            if Instant::now() > deadline {
                self.close(0, sink);
            } else if self.poll_connections(sink) == Activity::Idle {
                sleep(PAUSE);
            }
        }
        if let Finder::Command(port) = self.finder {
            port.let_latecomers_go();
        }
    }
}
