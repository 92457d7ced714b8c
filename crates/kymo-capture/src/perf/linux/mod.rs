//! A thread of its own merges the kernel's buffers and unwinds stacks, so that neither the kernel nor a ring waits for
//! the other. The recording's thread gives its reports to the sink.

mod buffer;
mod closing;
mod event;
mod plan;
mod procfs;
mod reader;
mod record;
mod remedy;
mod report;
mod scheduler;
mod spaces;
mod tracefs;
mod unwind;

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::time::{Duration, Instant};

use kymo_model::Sink;

use self::event::Target;
use self::plan::Opened;
use self::reader::Reader;
use self::report::{Report, Reporter};
use super::{Finding, Settings};
use crate::{Activity, CaptureError, Origin, Source, program};

/// How long a poll goes on passing reports.
const POLL_BUDGET: Duration = Duration::from_millis(5);
/// Beyond this many, the reader waits, and the kernel drops and counts.
const WAITING_BATCHES: usize = 128;

/// Tries everything that a recording would ask for, on this process.
pub fn examine() -> Vec<Finding> {
    Opened::open(&Target::running(vec![std::process::id()]), &Settings::default()).findings
}

/// The kernel's account of a program. It is always [`Activity::Absent`], and so keeps no recording going.
pub(crate) struct PerfSource {
    findings: Vec<Finding>,
    /// Dropping it tells the reader to finish.
    stop: Sender<()>,
    batches: Receiver<Vec<Report>>,
    reporter: Reporter,
    is_behind: bool,
}

impl PerfSource {
    /// Whether this process may use perf events at all.
    pub fn is_permitted() -> bool {
        event::probe().is_ok()
    }

    /// Starts a command, holding it just before its `exec` while the events are opened.
    pub fn launch(
        command: &mut Command,
        settings: &Settings,
        origin: Origin,
    ) -> Result<(Child, PerfSource), CaptureError> {
        let (mut ours, theirs) = UnixStream::pair().map_err(CaptureError::io("start the command"))?;
        let (our_end, their_end) = (ours.as_raw_fd(), theirs.as_raw_fd());
        // SAFETY: these calls may be made between fork and exec, and the pointers are to a live array of that length.
        unsafe {
            command.pre_exec(move || {
                let mut pid = libc::getpid().to_ne_bytes();
                // So that the wait ends if the recorder does.
                libc::close(our_end);
                libc::write(their_end, pid.as_ptr().cast(), pid.len());
                libc::read(their_end, pid.as_mut_ptr().cast(), 1);
                Ok(())
            })
        };
        let mut opened = Opened::default();
        // Starting returns only after the `exec`, so another thread has to do the opening.
        let child = std::thread::scope(|scope| {
            let opened = &mut opened;
            scope.spawn(move || {
                let mut pid = [0; 4];
                if ours.read_exact(&mut pid).is_ok() {
                    *opened = Opened::open(&Target::before_exec(u32::from_ne_bytes(pid)), settings);
                    // It fails only if the command has been killed.
                    let _ = ours.write_all(&[0]);
                }
            });
            let child = program::spawn(command);
            drop(theirs);
            child
        })?;
        Ok((child, PerfSource::start(opened, &[], settings, origin)))
    }

    /// Attaches to every thread of a process and of its descendants.
    pub fn follow(pid: u32, settings: &Settings, origin: Origin) -> PerfSource {
        let threads = procfs::family(pid);
        let opened = Opened::open(&Target::running(threads.iter().map(|thread| thread.tid).collect()), settings);
        PerfSource::start(opened, &threads, settings, origin)
    }

    fn start(mut opened: Opened, threads: &[record::Ids], settings: &Settings, origin: Origin) -> PerfSource {
        let findings = std::mem::take(&mut opened.findings);
        let ((stop, stopped), (sender, batches)) = (channel(), sync_channel(WAITING_BATCHES));
        if !opened.buffers.is_empty() {
            let (threads, settings) = (threads.to_vec(), settings.clone());
            let read = move || Reader::new(opened, &threads, &settings, origin, sender).run(&stopped);
            // With no thread to be had, the events are closed and the program runs on.
            let _ = std::thread::Builder::new().name("kymo-perf".to_owned()).spawn(read);
        }
        PerfSource { findings, stop, batches, reporter: Reporter::default(), is_behind: false }
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether the last poll ran out of time.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }
}

impl Source for PerfSource {
    fn poll(&mut self, sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        let started = Instant::now();
        self.is_behind = false;
        while !self.is_behind && let Ok(batch) = self.batches.try_recv() {
            batch.into_iter().for_each(|report| self.reporter.pass_on(report, sink));
            self.is_behind = started.elapsed() > POLL_BUDGET;
        }
        Ok(Activity::Absent)
    }

    fn finish(mut self, sink: &mut impl Sink) {
        drop(self.stop);
        self.batches.into_iter().flatten().for_each(|report| self.reporter.pass_on(report, sink));
    }
}
