//! Records programs that are instrumented with Tracy. The program listens on a TCP port, and the recorder connects.

mod command;
mod dial;
mod link;
mod origin;
mod session;

use std::process::Command;

use kymo_model::{Ending, Sink};

use self::command::CommandPort;
use self::dial::Client;
use self::session::Session;
use crate::{Activity, CaptureError, Source};

/// The events of Tracy clients: one that is already running, or those that a command starts.
pub struct TracySource {
    state: State,
    /// Where a command's clients listen.
    port: Option<CommandPort>,
    crash: Option<String>,
}

enum State {
    /// No client is attached.
    Vacant,
    /// A client has accepted, and its session starts at the first poll, which brings a sink.
    Greeted(Box<Client>),
    Recording(Box<Session>),
    Ended(Ending),
}

impl TracySource {
    /// Connects to a running program at `HOST:PORT`, waiting a few seconds at most. Time 0 is the program's start.
    pub fn connect(address: &str) -> Result<TracySource, CaptureError> {
        Ok(TracySource { state: State::Greeted(dial::connect(address)?), port: None, crash: None })
    }

    /// Prepares to record each Tracy program that a [configured](TracySource::configure) command runs, one after
    /// another. Time 0 is now. The source never ends by itself: between programs it is [`Activity::Absent`].
    ///
    /// Such a program waits at exit for a recorder. So from [`Source::finish`] until this process exits, a thread
    /// lets go of any that are still running or yet to start: wait for the command before exiting.
    pub fn for_command() -> Result<TracySource, CaptureError> {
        let port = CommandPort::reserve().map_err(CaptureError::io("reserve a port for Tracy clients"))?;
        Ok(TracySource { state: State::Vacant, port: Some(port), crash: None })
    }

    /// Sets the environment that leads a command's Tracy clients to this source.
    /// A source made by [`TracySource::connect`] sets nothing.
    pub fn configure(&self, command: &mut Command) {
        if let Some(port) = &self.port {
            port.configure(command);
        }
    }

    /// The report of the latest program that crashed. It is known by the time that program has gone.
    pub fn crash(&self) -> Option<String> {
        self.crash.clone()
    }

    /// The current session, which is started if a client is ready for one.
    fn session(&mut self, sink: &mut impl Sink) -> Result<Option<&mut Session>, CaptureError> {
        if let (State::Vacant, Some(port)) = (&self.state, &mut self.port)
            && let Some(client) = port.poll(sink)?
        {
            self.state = State::Greeted(client);
        }
        self.state = match std::mem::replace(&mut self.state, State::Vacant) {
            State::Greeted(client) => {
                let start = origin::place(self.port.as_ref().map(CommandPort::origin), &client.welcome, sink);
                State::Recording(Box::new(Session::new(*client, start, sink)))
            }
            other => other,
        };
        Ok(match &mut self.state {
            State::Recording(session) => Some(session),
            _ => None,
        })
    }

    /// Ends the current session, and lets its program go.
    fn close(&mut self, sink: &mut impl Sink) {
        let State::Recording(session) = std::mem::replace(&mut self.state, State::Vacant) else { return };
        let (ending, client) = session.close(sink);
        if let Ending::Crashed(report) = &ending {
            self.crash = Some(report.clone());
        }
        match (&self.port, client) {
            (None, _) => self.state = State::Ended(ending),
            (Some(_), Some(running)) => command::let_go(running),
            (Some(_), None) => {}
        }
    }
}

impl Source for TracySource {
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        if let Some(session) = self.session(sink)? {
            if let Some(activity) = session.poll(sink) {
                return Ok(activity);
            }
            self.close(sink);
            // A command goes on after one of its programs fails, and the trace has an anomaly for that.
            if let State::Ended(Ending::Failed(reason)) = &self.state {
                return Err(CaptureError::Peer(reason.clone()));
            }
        }
        Ok(match &self.state {
            State::Ended(ending) => Activity::Ended(ending.clone()),
            _ => Activity::Absent,
        })
    }

    fn finish(mut self, sink: &mut impl Sink) {
        if let (State::Vacant, Some(port)) = (&self.state, &mut self.port)
            && let Some(client) = port.last_call(sink)
        {
            self.state = State::Greeted(client);
        }
        if !matches!(self.state, State::Vacant)
            && let Ok(Some(session)) = self.session(sink)
        {
            session.wind_up(sink);
            self.close(sink);
        }
        if let Some(port) = self.port {
            port.let_latecomers_go();
        }
    }
}
