//! Reads every CPU's buffers in the order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use kymo_model::{Span, Time};
use kymo_ring::clock::Clock;

use super::buffer::{Buffer, Content};
use super::closing::close_elsewhere;
use super::plan::Opened;
use super::procfs;
use super::record::{self, Ids, Record};
use super::report::Report;
use super::scheduler::{Moment, Scheduler};
use super::spaces::Spaces;
use super::tracefs::Tracepoints;
use crate::Origin;
use crate::perf::{Scope, Settings};

/// A record is stamped before it is written, so the newest wait until those of other CPUs are sure to be there.
const SETTLING_NS: u64 = 1_000_000;
const BATCH_REPORTS: usize = 4096;

/// What has been read from a buffer.
#[derive(Clone, Copy, Default)]
struct Progress {
    time: Time,
    lost: u64,
}

/// Turns the stacks at blocking off when they come too fast, and on again later.
struct Allowance {
    rate: f64,
    /// How many more may be taken now.
    stacks: f64,
    counted: Instant,
    is_on: bool,
}

impl Allowance {
    /// Gives whether they should be on, if that has changed.
    fn update(&mut self) -> Option<bool> {
        let burst = (self.rate / 4.0).max(2.0);
        let elapsed = std::mem::replace(&mut self.counted, Instant::now()).elapsed();
        self.stacks = (self.stacks + self.rate * elapsed.as_secs_f64()).min(burst);
        let is_on = self.stacks > if self.is_on { 0.0 } else { burst / 4.0 };
        (std::mem::replace(&mut self.is_on, is_on) != is_on).then_some(is_on)
    }
}

pub struct Reader {
    buffers: Vec<(Buffer, Progress)>,
    pause: Duration,
    account: Account,
    batches: SyncSender<Vec<Report>>,
}

/// Turns records into reports.
struct Account {
    origin_ns: u64,
    tracepoints: Option<Tracepoints>,
    scheduler: Scheduler,
    spaces: Spaces,
    blocking: Allowance,
}

impl Reader {
    /// `threads` are those of the program that are running already.
    pub fn new(
        opened: Opened,
        threads: &[Ids],
        settings: &Settings,
        origin: Origin,
        batches: SyncSender<Vec<Report>>,
    ) -> Reader {
        let (mut scheduler, mut spaces) = (Scheduler::new(opened.scheduling), Spaces::default());
        let reports = &mut scheduler.reports;
        reports.push(Report::Origin { unix_ns: origin.unix_ns });
        reports.extend(opened.sample_period_ns.map(|period| Report::Property("sample_period_ns", period.to_string())));
        if let Some(scope) = opened.scheduling {
            let covered = if scope == Scope::Machine { "machine" } else { "program" };
            reports.push(Report::Property("scheduling", covered.to_owned()));
            let cpus = opened.buffers.iter().filter(|it| it.content == Content::Scheduling).map(|it| it.cpu);
            reports.extend(cpus.filter_map(|cpu| Some(Report::Cpu(cpu, procfs::place(cpu)?))));
        }
        for &thread in threads {
            scheduler.adopt(thread, Span::ALL.start);
            spaces.add_thread(thread);
        }
        let rate = settings.blocking_rate.into();
        let blocking = Allowance { rate, stacks: rate / 4.0, counted: Instant::now(), is_on: true };
        Reader {
            buffers: opened.buffers.into_iter().map(|buffer| (buffer, Progress::default())).collect(),
            pause: opened.pause,
            account: Account { origin_ns: origin.reading.ns, tracepoints: opened.tracepoints, scheduler, spaces, blocking },
            batches,
        }
    }

    /// Reads until the other end of `stop` is dropped, and then what is left.
    pub fn run(mut self, stop: &Receiver<()>) {
        while stop.recv_timeout(self.pause) == Err(RecvTimeoutError::Timeout) {
            self.read_until(Clock::Os.now() - SETTLING_NS);
            if let Some(is_on) = self.account.blocking.update() {
                let leaving = self.buffers.iter().filter(|(buffer, _)| buffer.content == Content::Leaving);
                leaving.for_each(|(buffer, _)| buffer.enable(is_on));
            }
        }
        let end = Clock::Os.now();
        // The kernel tells of a loss in the next record that fits, and there may have been none.
        let lost: Vec<u64> = self.buffers.iter().map(|(it, _)| it.events.iter().map(|it| it.lost()).sum()).collect();
        self.read_until(end);
        for ((buffer, progress), lost) in self.buffers.iter().zip(lost).filter(|((_, it), lost)| *lost > it.lost) {
            let span = Span::new(progress.time, self.account.time(end));
            self.account.lose(buffer.cpu, buffer.content, span, lost - progress.lost);
        }
        self.send();
        if self.account.tracepoints.is_some() {
            let events = self.buffers.into_iter().flat_map(|(buffer, _)| buffer.events).collect();
            close_elsewhere(events, || drop(self.batches));
        }
    }

    fn read_until(&mut self, end_ns: u64) {
        let next = |index: usize, buffer: &mut Buffer| {
            let content = buffer.content;
            let ns = record::stamp(buffer.peek()?, content).map_or(0, |(_, ns)| ns);
            (ns <= end_ns).then_some(Reverse((ns, index)))
        };
        self.buffers.iter_mut().for_each(|(buffer, _)| buffer.synchronise());
        let firsts = self.buffers.iter_mut().enumerate().filter_map(|(index, (buffer, _))| next(index, buffer));
        let mut earliest: BinaryHeap<_> = firsts.collect();
        while let Some(Reverse((_, index))) = earliest.pop() {
            let (buffer, progress) = &mut self.buffers[index];
            let (cpu, content) = (buffer.cpu, buffer.content);
            let Some(bytes) = buffer.peek() else { continue };
            self.account.take(bytes, cpu, content, progress);
            let length = bytes.len();
            buffer.consume(length);
            earliest.extend(next(index, buffer));
            if self.account.scheduler.reports.len() >= BATCH_REPORTS {
                self.send();
            }
        }
        self.send();
    }

    fn send(&mut self) {
        self.buffers.iter_mut().for_each(|(buffer, _)| buffer.synchronise());
        let reports = std::mem::take(&mut self.account.scheduler.reports);
        if !reports.is_empty() {
            // If the recording is gone, `stop` says so.
            let _ = self.batches.send(reports);
        }
    }
}

impl Account {
    fn time(&self, ns: u64) -> Time {
        ns.wrapping_sub(self.origin_ns) as Time
    }

    fn take(&mut self, bytes: &[u8], cpu: u32, content: Content, progress: &mut Progress) -> Option<()> {
        let (ids, ns) = record::stamp(bytes, content)?;
        let (time, thread) = (self.time(ns), ids.known());
        let (moment, earlier) = (Moment { cpu, time, thread }, std::mem::replace(&mut progress.time, time));
        let Account { scheduler, spaces, .. } = self;
        match record::parse(bytes, content)? {
            Record::In { previous } => scheduler.arrive(moment, previous),
            Record::Out { is_preempted, next } => scheduler.leave(moment, is_preempted, next),
            Record::Traced(raw) => scheduler.trace(self.tracepoints.as_ref()?.decode(raw)?, moment),
            Record::Fork { child, parent } => {
                scheduler.fork(child, parent, time);
                spaces.fork(child, parent);
                // A new thread's first wake-up has a tracepoint of its own, but this tells as much.
                let wakeup = Report::Wakeup { tid: child.tid, time, waker: parent.known().map(|parent| parent.tid) };
                scheduler.reports.extend(self.tracepoints.is_some().then_some(wakeup));
            }
            Record::Exit(thread) => {
                scheduler.exit(thread, moment);
                spaces.exit(thread);
            }
            Record::Name { thread, name, is_exec } => {
                scheduler.adopt(thread, time);
                scheduler.rename(thread, name);
                if is_exec {
                    scheduler.exec(thread, moment);
                    spaces.exec(thread);
                }
            }
            Record::Map(image) => spaces.map(thread?.pid, image),
            Record::Stack(snapshot) => {
                let (thread, blocking) = (thread?, content == Content::Leaving);
                scheduler.observe(thread, moment);
                let calls = spaces.unwind(thread, &snapshot, &mut scheduler.reports);
                let stack = Report::Stack { thread, time, blocking, calls };
                self.blocking.stacks -= f64::from(u8::from(blocking));
                if blocking { scheduler.hold(cpu, stack) } else { scheduler.reports.push(stack) }
            }
            Record::Counted(counter, address) => {
                spaces.report_image(thread?, address, &mut scheduler.reports);
                scheduler.reports.push(Report::Counted { counter, pid: thread?.pid, time, address });
            }
            Record::Lost(count) => {
                progress.lost += count;
                self.lose(cpu, content, Span::new(earlier.min(time), time), count);
            }
            Record::Throttled => scheduler.reports.push(Report::Throttled),
        }
        Some(())
    }

    fn lose(&mut self, cpu: u32, content: Content, span: Span, count: u64) {
        // That buffer is small on purpose: it limits the rate until the events can be turned off.
        if content == Content::Leaving {
            return;
        }
        if content == Content::Scheduling {
            self.spaces.doubt();
        }
        self.scheduler.lose(cpu);
        self.scheduler.reports.push(Report::Lost { cpu, span, count });
    }
}
