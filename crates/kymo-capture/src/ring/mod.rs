//! Drains the rings of programs that link the `kymo` crate.

mod drain;

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Sink};
use kymo_ring::directory::{self, Directory};

use self::drain::{Clocks, Drain};
use crate::{Activity, CaptureError, Origin, Source};

/// How long a poll goes on decoding. Every ring gets at least one chunk decoded.
const POLL_BUDGET: Duration = Duration::from_millis(10);

/// Records every instrumented process that runs below a [configured](RingHost::configure) command.
///
/// It is [`Activity::Absent`] while none is alive and never ends by itself, since another may yet start.
pub struct RingHost {
    directory: Directory,
    clocks: Clocks,
    origin_unix_ns: i64,
    drains: Vec<Drain>,
}

impl RingHost {
    /// Gets ready for programs.
    pub fn create(origin: Origin) -> Result<RingHost, CaptureError> {
        let directory = Directory::create().map_err(CaptureError::io("make a directory for rings"))?;
        Ok(RingHost {
            directory,
            clocks: Clocks::start(origin.reading),
            origin_unix_ns: origin.unix_ns,
            drains: Vec::new(),
        })
    }

    /// Takes over the rings of a running process and of its children, if it has any.
    pub fn attach(_pid: u32, _origin: Origin) -> Result<Option<RingHost>, CaptureError> {
        Ok(None)
    }

    /// Gives a new value to a parameter, if it is one of its programs'.
    pub fn set_parameter(&mut self, _key: ParameterKey, _value: i32, _sink: &mut impl Sink) {}

    /// Tells `command`, and whatever it starts, where this recorder is.
    pub fn configure(&self, command: &mut Command) {
        command.env(directory::VARIABLE, self.directory.path());
    }

    fn accept(&mut self, sink: &mut impl Sink) -> io::Result<()> {
        for offer in self.directory.accept()? {
            match offer {
                Ok(attached) => {
                    sink.origin(self.origin_unix_ns);
                    sink.property("source", "kymo ring");
                    let drain = Drain::new(attached, &self.drains, sink);
                    self.drains.push(drain);
                }
                Err(error) => sink.anomaly(AnomalyKind::ProcessNotRecorded, &error.to_string(), 1, None),
            }
        }
        Ok(())
    }
}

impl Source for RingHost {
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        self.accept(sink).map_err(CaptureError::io("look for new rings"))?;
        self.drains.iter_mut().for_each(Drain::scan);
        let now = self.clocks.observe();
        let share = POLL_BUDGET / self.drains.iter().filter(|drain| drain.has_unread()).count().max(1) as u32;
        for drain in &mut self.drains {
            drain.decode(Some(Instant::now() + share), now, &self.clocks, sink);
        }
        for drain in self.drains.extract_if(.., |drain| drain.is_over()) {
            drain.finish(now, sink);
        }
        Ok(if self.drains.is_empty() {
            Activity::Absent
        } else if self.drains.iter().any(Drain::is_busy) {
            Activity::Busy
        } else {
            Activity::Idle
        })
    }

    /// Programs that are still running find the directory gone, and stop waiting for room.
    fn finish(mut self, sink: &mut impl Sink) {
        if let Err(error) = self.accept(sink) {
            sink.anomaly(AnomalyKind::ProcessNotRecorded, &error.to_string(), 1, None);
        }
        self.drains.iter_mut().for_each(Drain::scan);
        let now = self.clocks.observe();
        for mut drain in self.drains {
            drain.decode(None, now, &self.clocks, sink);
            drain.finish(now, sink);
        }
    }
}
