use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use kymo_formats::tracy::LeftOut;
use kymo_ingest::{Ingest, Progress, Summary};
use kymo_model::rows::ParameterKey;
use kymo_model::{Ending, Sink};
use kymo_symbols::Resolver;

use crate::end::EndWatch;
use crate::family::Family;
use crate::followed::Followed;
use crate::listen::Listener;
use crate::perf::{self, PerfSource};
use crate::ring::RingHost;
use crate::tracy::TracySource;
use crate::{Activity, CaptureError, Origin, Program, Source};

/// The most that a killed recorder loses, and how far behind a live view is.
const FLUSH_PERIOD: Duration = Duration::from_millis(250);
const IDLE_PAUSE: Duration = Duration::from_millis(2);
/// With no instrumented program to drain, each poll only disturbs what is being sampled.
const LONGEST_PAUSE: Duration = Duration::from_millis(25);

/// Sources that are ready to be recorded.
#[derive(Default)]
pub struct Recording {
    rings: Option<RingHost>,
    tracy: Option<TracySource>,
    listener: Option<Listener>,
    perf: Option<PerfSource>,
    symbols: Resolver,
    program: Option<Program>,
    followed: Option<Followed>,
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
    pub fn launch(command: Command, kernel: &perf::Settings) -> Result<Recording, CaptureError> {
        Recording::launch_with_relief(command, kernel, None)
    }

    /// The same, and if this process is killed `relief` is run, which must call [`stand_in`](crate::tracy::stand_in).
    pub fn launch_with_relief(
        mut command: Command,
        kernel: &perf::Settings,
        relief: Option<&Command>,
    ) -> Result<Recording, CaptureError> {
        let origin = Origin::now();
        let (rings, mut tracy) = (RingHost::create(origin)?, TracySource::for_command(origin)?);
        let (switches, samples) = (kernel.scheduling.is_some(), kernel.sample_rate > 0);
        if (switches || samples) && PerfSource::is_permitted() {
            tracy.leave_out(LeftOut { switches, samples });
        }
        rings.configure(&mut command);
        tracy.configure(&mut command);
        let family = Family::of(&mut command).map_err(CaptureError::io("start the command"))?;
        let stand_in = relief.and_then(|relief| tracy.post_stand_in(relief, &family));
        let (child, perf) = PerfSource::launch(&mut command, kernel, origin)?;
        let program = Program::new(child, family, stand_in);
        Ok(Recording { rings: Some(rings), perf: Some(perf), program: Some(program), ..Recording::attach(tracy) })
    }

    /// Gets ready for Tracy programs that are running already.
    pub fn attach(tracy: TracySource) -> Recording {
        Recording { tracy: Some(tracy), ..Recording::default() }
    }

    /// Gets ready for a process that is running already: for its ring if it has one, and for the kernel's account.
    pub fn follow(pid: u32, kernel: &perf::Settings) -> Result<Recording, CaptureError> {
        let (followed, origin) = (Some(Followed::find(pid)?), Origin::now());
        let (rings, perf) = (RingHost::attach(pid, origin)?, PerfSource::follow(pid, kernel, origin));
        if rings.is_none() && perf.findings().iter().all(|finding| finding.refusal.is_some()) {
            let refusal = perf.findings().first().and_then(|finding| finding.refusal.as_ref());
            let reason = refusal.map_or("they are turned off", |refusal| &refusal.reason);
            return Err(CaptureError::Peer(format!("process {pid} has no ring, and gives no perf events: {reason}")));
        }
        Ok(Recording { rings, perf: Some(perf), followed, ..Recording::default() })
    }

    /// Gets ready for programs that connect. Their symbols are read only from the [usual](Resolver::for_peers)
    /// folders and from `symbol_folders`.
    pub fn listen(listener: Listener, symbol_folders: &[PathBuf]) -> Recording {
        Recording { listener: Some(listener), symbols: Resolver::for_peers(symbol_folders), ..Recording::default() }
    }

    /// One line on what the kernel would not give, if anything.
    pub fn missing(&self) -> Option<String> {
        perf::missing(self.perf.as_ref()?.findings())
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
        let polled = self.poll_until_over(&mut ingest, EndWatch::start(limit, interrupted), report);
        // A command that succeeds has survived the crash of any child.
        let rings = self.rings.as_ref().filter(|_| !matches!(polled, Ok(Ending::Exited(Some(0)) | Ending::Stopped)));
        let crash = rings.and_then(RingHost::crash).or(self.tracy.as_ref().and_then(TracySource::crash));
        let ending = match (&polled, crash) {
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
        mut end: EndWatch<'_>,
        mut report: impl FnMut(Progress),
    ) -> Result<Ending, CaptureError> {
        let (mut flushed, mut attached) = (Instant::now(), Instant::now());
        loop {
            let activity = self.poll(ingest)?;
            if let Some(ending) = end.check(&activity, self.program.as_mut(), self.followed.as_ref()) {
                return Ok(ending);
            }
            if activity != Activity::Absent {
                attached = Instant::now();
            }
            if activity != Activity::Busy && !end.is_near() && !self.perf.as_ref().is_some_and(PerfSource::is_behind) {
                std::thread::sleep((attached.elapsed() / 20).clamp(IDLE_PAUSE, LONGEST_PAUSE));
            }
            if flushed.elapsed() >= FLUSH_PERIOD {
                flushed = Instant::now();
                self.flush(ingest)?;
                report(ingest.progress());
            }
        }
    }

    fn flush(&mut self, ingest: &mut Ingest) -> Result<(), CaptureError> {
        if let (Some(tracy), Some(program)) = (&mut self.tracy, &self.program) {
            tracy.look_for_crowd(program.pid(), ingest);
        }
        self.symbols.advance(ingest.take_unresolved(), ingest);
        ingest.flush().map_err(CaptureError::io("write the trace"))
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
