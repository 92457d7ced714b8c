//! Drains the rings of programs that link the `kymo` crate.

mod drain;
mod flight;

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Sink, Time};
use kymo_ring::directory::{self, Attached, Directory};

use self::drain::{Clocks, Drain};
use self::flight::RingFile;
use crate::{Activity, CaptureError, Origin, Source};

/// How long a poll goes on decoding. Every ring gets at least one chunk decoded.
const POLL_BUDGET: Duration = Duration::from_millis(10);

/// Records every instrumented process that runs below a [configured](RingHost::configure) command, or the flight
/// recorders of one that it has [attached](RingHost::attach) to.
///
/// It is [`Activity::Absent`] while none is alive and never ends by itself, since another may yet start.
pub struct RingHost {
    directory: Option<Directory>,
    files: Vec<RingFile>,
    /// Rings that have been found, and have no drain yet.
    offers: Vec<io::Result<Attached>>,
    clocks: Clocks,
    origin_unix_ns: i64,
    drains: Vec<Drain>,
    /// The first crash among the programs that are over.
    crash: Option<String>,
}

impl RingHost {
    /// Gets ready for programs.
    pub fn create(origin: Origin) -> Result<RingHost, CaptureError> {
        let directory = Directory::create().map_err(CaptureError::io("make a directory for rings"))?;
        Ok(RingHost::new(origin, Some(directory), Vec::new()))
    }

    /// Follows the flight recorders of a running process and of its family, if it has any. What they hold from
    /// before `origin` gets negative times, and they go on as before.
    pub fn attach(pid: u32, origin: Origin) -> Result<Option<RingHost>, CaptureError> {
        let mut host = RingHost::new(origin, None, RingFile::of(pid));
        if host.offers.iter().all(Result::is_err) {
            return host
                .offers
                .pop()
                .transpose()
                .map(|_| None)
                .map_err(CaptureError::io(format!("follow process {pid}")));
        }
        Ok(Some(host))
    }

    fn new(origin: Origin, directory: Option<Directory>, mut files: Vec<RingFile>) -> RingHost {
        let offers: Vec<_> = files.iter_mut().flat_map(RingFile::accept).collect();
        let oldest = offers.iter().flatten().map(|offer| &offer.ring).min_by_key(|ring| ring.owner().started.ns);
        let clocks = Clocks::start(origin.reading, oldest);
        RingHost { directory, files, offers, clocks, origin_unix_ns: origin.unix_ns, drains: Vec::new(), crash: None }
    }

    /// Why a program crashed, if one has.
    pub fn crash(&self) -> Option<String> {
        self.crash.clone().or_else(|| self.drains.iter().find_map(Drain::crash))
    }

    /// Gives a new value to a parameter, if it is one of its programs'.
    pub fn set_parameter(&mut self, key: ParameterKey, value: i32, sink: &mut impl Sink) {
        self.drains.iter_mut().for_each(|drain| drain.set_parameter(key, value, sink));
    }

    /// Tells `command`, and whatever it starts, where this recorder is.
    pub fn configure(&self, command: &mut Command) {
        command.envs(self.directory.as_ref().map(|directory| (directory::VARIABLE, directory.path())));
    }

    fn accept(&mut self, sink: &mut impl Sink) -> io::Result<()> {
        self.offers.extend(self.directory.as_mut().map(Directory::accept).transpose()?.unwrap_or_default());
        self.offers.extend(self.files.iter_mut().flat_map(RingFile::accept));
        for offer in self.offers.drain(..) {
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

    /// Gives the times just before the scan, and just after.
    fn scan(&mut self) -> (Time, Time) {
        let before = self.clocks.now();
        self.drains.iter_mut().for_each(Drain::scan);
        self.clocks.observe();
        (before, self.clocks.now())
    }
}

impl Source for RingHost {
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        self.accept(sink).map_err(CaptureError::io("look for new rings"))?;
        let (scanned, now) = self.scan();
        let share = POLL_BUDGET / self.drains.iter().filter(|drain| drain.has_unread()).count().max(1) as u32;
        for drain in &mut self.drains {
            drain.decode(Some(Instant::now() + share), scanned, &self.clocks, sink);
        }
        for drain in self.drains.extract_if(.., |drain| drain.is_over()) {
            self.crash = self.crash.take().or(drain.crash());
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
        let (scanned, now) = self.scan();
        for mut drain in self.drains {
            drain.decode(None, scanned, &self.clocks, sink);
            drain.finish(now, sink);
        }
    }
}
