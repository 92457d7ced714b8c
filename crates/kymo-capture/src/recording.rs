use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use kymo_ingest::{Ingest, Progress, Summary};
use kymo_model::rows::ParameterKey;
use kymo_model::{AnomalyKind, Ending, Sink};
use kymo_symbols::Resolver;

use crate::listen::Listener;
use crate::perf::{self, PerfSource};
use crate::ring::RingHost;
use crate::tracy::{TracySource, crowd};
use crate::{Activity, CaptureError, Origin, Program, Source};

/// The most that a killed recorder loses, and how far behind a live view is.
const FLUSH_PERIOD: Duration = Duration::from_millis(250);
const IDLE_PAUSE: Duration = Duration::from_millis(2);
/// Ctrl-C reaches the command too, and what it does on its way out belongs in the trace.
const INTERRUPT_GRACE: Duration = Duration::from_secs(1);
/// How long a process that the command left running, as a launcher does, has to show that it is instrumented.
const LAUNCH_GRACE: Duration = Duration::from_secs(5);

/// Sources that are ready to be recorded.
#[derive(Default)]
pub struct Recording {
    rings: Option<RingHost>,
    tracy: Option<TracySource>,
    listener: Option<Listener>,
    perf: Option<PerfSource>,
    symbols: Resolver,
    program: Option<Program>,
    parameter_changes: Option<Receiver<(ParameterKey, i32)>>,
}

/// How a recording went.
pub struct Outcome {
    /// Why it stopped.
    pub ending: Ending,
    /// What its file holds, or what went wrong. The file opens either way.
    pub summary: Result<Summary, CaptureError>,
    /// The command, which may still be running. It must be waited for.
    pub program: Option<Program>,
}

impl Recording {
    /// Starts a command, and gets ready for every instrumented program that it runs, kymo's or Tracy's.
    pub fn launch(mut command: Command, _kernel: &perf::Settings) -> Result<Recording, CaptureError> {
        let (rings, tracy) = (RingHost::create(Origin::now())?, TracySource::for_command()?);
        rings.configure(&mut command);
        tracy.configure(&mut command);
        Ok(Recording { rings: Some(rings), program: Some(Program::start(&mut command)?), ..Recording::attach(tracy) })
    }

    /// Gets ready for Tracy programs that are running already.
    pub fn attach(tracy: TracySource) -> Recording {
        Recording { tracy: Some(tracy), ..Recording::default() }
    }

    /// Gets ready for a process that is running already: for its ring if it has one, and for the kernel's account.
    pub fn follow(pid: u32, _kernel: &perf::Settings) -> Result<Recording, CaptureError> {
        Ok(Recording { rings: RingHost::attach(pid, Origin::now())?, ..Recording::default() })
    }

    /// Gets ready for programs that connect.
    pub fn listen(listener: Listener) -> Recording {
        Recording { listener: Some(listener), ..Recording::default() }
    }

    /// One line on what the kernel would not give, if anything.
    pub fn missing(&self) -> Option<String> {
        None
    }

    /// Makes it store the source files and machine code that Tracy programs offer.
    pub fn embed_source(&mut self) {
        self.tracy.iter_mut().for_each(TracySource::embed_source);
    }

    /// Makes it give each new value that comes from `changes` to the program that has that parameter.
    pub fn take_parameter_changes(&mut self, changes: Receiver<(ParameterKey, i32)>) {
        self.parameter_changes = Some(changes);
    }

    /// Records until the programs end, `limit` passes or `interrupted` is set. `report` is called at each flush.
    pub fn run(
        mut self,
        mut ingest: Ingest,
        limit: Option<Duration>,
        interrupted: &AtomicBool,
        report: impl FnMut(Progress),
    ) -> Outcome {
        let polled = self.poll_until_over(&mut ingest, limit, interrupted, report);
        let ending = match (&polled, self.tracy.as_ref().and_then(TracySource::crash)) {
            (Err(error), _) => Ending::Failed(error.to_string()),
            (Ok(_), Some(report)) => Ending::Crashed(report),
            (Ok(ending), None) => ending.clone(),
        };
        self.perf.finish(&mut ingest);
        self.rings.finish(&mut ingest);
        self.listener.finish(&mut ingest);
        self.tracy.finish(&mut ingest);
        self.symbols.finish(ingest.take_unresolved(), &mut ingest);
        ingest.set_ending(ending.clone());
        let summary = polled.and(ingest.finish().map_err(CaptureError::io("write the trace")));
        Outcome { ending, summary, program: self.program }
    }

    fn poll_until_over(
        &mut self,
        ingest: &mut Ingest,
        limit: Option<Duration>,
        interrupted: &AtomicBool,
        mut report: impl FnMut(Progress),
    ) -> Result<Ending, CaptureError> {
        let started = Instant::now();
        let (mut flushed, mut interrupted_at) = (started, None);
        let mut is_crowded = false;
        let (mut last_busy, mut end) = (started, None);
        loop {
            let activity = self.poll(ingest)?;
            if interrupted.load(Ordering::Relaxed) {
                interrupted_at.get_or_insert_with(Instant::now);
            }
            match (&activity, end.take()) {
                (Activity::Ended(ending), _) => return Ok(ending.clone()),
                // The end was seen before this poll, so the poll has missed nothing that came before it.
                (Activity::Absent, Some(_)) if interrupted_at.is_some() => return Ok(Ending::Stopped),
                (Activity::Absent, Some(ending)) => return Ok(ending),
                (Activity::Busy, _) => {}
                _ => std::thread::sleep(IDLE_PAUSE),
            }
            match self.program.as_mut().filter(|_| activity == Activity::Absent).map(|it| (it.ending(), it)) {
                Some((Some(_), program)) if program.has_family() && last_busy.elapsed() < LAUNCH_GRACE => {}
                Some((Some(ending), _)) => end = Some(ending),
                _ => last_busy = Instant::now(),
            }
            let grace = if self.program.is_some() { INTERRUPT_GRACE } else { Duration::ZERO };
            if interrupted_at.is_some_and(|at| at.elapsed() >= grace) || limit.is_some_and(|l| started.elapsed() >= l) {
                return Ok(Ending::Stopped);
            }
            if flushed.elapsed() >= FLUSH_PERIOD {
                flushed = Instant::now();
                if !is_crowded && self.program.as_ref().is_some_and(|program| crowd::is_crowded(program.pid())) {
                    is_crowded = true;
                    ingest.anomaly(AnomalyKind::SharedPort, "", 1, None);
                }
                self.symbols.advance(ingest.take_unresolved(), ingest);
                ingest.flush().map_err(CaptureError::io("write the trace"))?;
                report(ingest.progress());
            }
        }
    }

    /// Polls every source, and returns the liveliest answer.
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        for (key, value) in self.parameter_changes.iter().flat_map(Receiver::try_iter) {
            self.rings.iter_mut().for_each(|rings| rings.set_parameter(key, value, sink));
            self.listener.iter_mut().for_each(|listener| listener.set_parameter(key, value, sink));
            self.tracy.iter_mut().for_each(|tracy| tracy.set_parameter(key, value, sink));
        }
        Ok(self.rings.poll(sink)?.or(self.tracy.poll(sink)?).or(self.listener.poll(sink)?).or(self.perf.poll(sink)?))
    }
}
