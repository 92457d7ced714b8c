//! Opens as much of what the settings ask for as the kernel allows.

use std::io;
use std::time::Duration;

use perf_event_open_sys::bindings::perf_event_attr as Attributes;

use super::buffer::{Buffer, Content};
use super::event::{self, Event, Target};
use super::tracefs::Tracepoints;
use super::{procfs, remedy};
use crate::perf::{Finding, Part, Refusal, Scope, Settings};

const KIB: usize = 1024;
/// The sizes to try for each CPU's samples. An ordinary user may lock only so much memory.
const LARGEST_BUFFER: usize = 4096 * KIB;
const SMALLEST_BUFFER: usize = 64 * KIB;
/// Many CPUs get smaller buffers, down to a quarter of the largest, to stay within this.
const ALL_SAMPLE_BUFFERS: usize = 32768 * KIB;
const COUNTER_BUFFER: usize = 16 * KIB;
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Opened {
    /// The first are each CPU's for scheduling.
    pub buffers: Vec<Buffer>,
    pub findings: Vec<Finding>,
    pub scheduling: Option<Scope>,
    pub tracepoints: Option<Tracepoints>,
    pub sample_period_ns: Option<u64>,
    /// How long the buffers may go unread.
    pub pause: Duration,
}

impl Opened {
    pub fn open(target: &Target, settings: &Settings) -> Opened {
        if settings.scheduling.is_none() && settings.sample_rate == 0 && settings.counters.is_empty() {
            return Opened::default();
        }
        allow_most_descriptors();
        let cpus = procfs::online_cpus();
        let mut bytes = (ALL_SAMPLE_BUFFERS / cpus.len().next_power_of_two()).clamp(LARGEST_BUFFER / 4, LARGEST_BUFFER);
        loop {
            let mut attempt = Attempt { target, settings, cpus: &cpus, bytes, opened: Opened::default() };
            match attempt.open_all() {
                Ok(()) => return attempt.opened,
                Err(NoRoom) if bytes > SMALLEST_BUFFER => bytes /= 2,
                Err(NoRoom) => return Opened { findings: all_refused(settings, |_| remedy::no_room()), ..Opened::default() },
            }
        }
    }

    fn note(&mut self, part: Part, outcome: io::Result<()>) -> bool {
        self.findings.push(Finding { part, refusal: outcome.as_ref().err().map(|error| remedy::of(part, error)) });
        outcome.is_ok()
    }
}

fn all_refused(settings: &Settings, refusal: impl Fn(Part) -> Refusal) -> Vec<Finding> {
    let (is_scheduling, is_sampling) = (settings.scheduling.is_some(), settings.sample_rate > 0);
    let parts = [
        (Part::Switches, is_scheduling),
        (Part::Samples, is_sampling),
        (Part::KernelStacks, is_sampling),
        (Part::BlockingStacks, is_scheduling && settings.blocking_rate > 0),
        (Part::OtherProcesses, settings.scheduling == Some(Scope::Machine)),
        (Part::Wakeups, is_scheduling),
        (Part::Counters, !settings.counters.is_empty()),
    ];
    parts.into_iter().filter(|it| it.1).map(|(part, _)| Finding { part, refusal: Some(refusal(part)) }).collect()
}

/// There is an event for each thread on each CPU. A command has been forked by now, and keeps its own limit.
fn allow_most_descriptors() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both pointers are to a live `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
        }
    }
}

/// The buffers are more than may be locked in memory.
struct NoRoom;

struct Attempt<'a> {
    target: &'a Target,
    settings: &'a Settings,
    cpus: &'a [u32],
    /// The size of each CPU's buffer for samples.
    bytes: usize,
    opened: Opened,
}

impl Attempt<'_> {
    fn open_all(&mut self) -> Result<(), NoRoom> {
        let &Settings { scheduling, sample_rate, blocking_rate, .. } = self.settings;
        let everyones = (scheduling == Some(Scope::Machine)).then(|| self.everyones_switches());
        let is_machine = matches!(everyones, Some(Ok(_)));
        let lives = event::lives(scheduling.is_some() && !is_machine);
        let bytes = if is_machine { self.bytes } else { self.bytes / 4 };
        if let Err(error) = self.add_buffers(Content::Scheduling, lives, bytes)? {
            self.opened.findings = all_refused(self.settings, |part| remedy::of(part, &error));
            return Ok(());
        }
        self.opened.pause = LONGEST_PAUSE;
        if scheduling.is_some() {
            self.opened.note(Part::Switches, Ok(()));
            self.opened.scheduling = Some(if is_machine { Scope::Machine } else { Scope::Program });
        }
        if sample_rate > 0 {
            self.add_samples(1_000_000_000 / u64::from(sample_rate))?;
        }
        if scheduling.is_some() && blocking_rate > 0 {
            let outcome = self.add_buffers(Content::Leaving, event::leaving(self.stack_bytes()), self.bytes / 4)?;
            self.opened.note(Part::BlockingStacks, outcome);
        }
        let counted = self.add_counters()?;
        // These have no buffers of their own, and are slow to close, so they come once the size is settled.
        if let Some(events) = everyones {
            let outcome = events.and_then(|events| self.add_to_scheduling(events));
            self.opened.note(Part::OtherProcesses, outcome);
        }
        if scheduling.is_some() {
            let outcome = self.add_tracepoints();
            self.opened.note(Part::Wakeups, outcome);
        }
        if let Some(outcome) = counted {
            self.opened.note(Part::Counters, outcome);
        }
        Ok(())
    }

    fn stack_bytes(&self) -> u32 {
        let suitable = (self.bytes / 64).clamp(8 * KIB, 32 * KIB);
        self.settings.stack_bytes.map_or(suitable, usize::from).min(self.bytes / 8) as u32 & !7
    }

    fn add_samples(&mut self, period_ns: u64) -> Result<(), NoRoom> {
        let (bytes, stack_bytes) = (self.bytes, self.stack_bytes());
        let in_kernel = self.add_buffers(Content::Timer, event::timer(period_ns, stack_bytes, true), bytes)?;
        let in_program = match in_kernel {
            Ok(()) => Ok(()),
            Err(_) => self.add_buffers(Content::Timer, event::timer(period_ns, stack_bytes, false), bytes)?,
        };
        self.opened.sample_period_ns = self.opened.note(Part::Samples, in_program).then_some(period_ns);
        self.opened.note(Part::KernelStacks, in_kernel);
        let time_to_fill = Duration::from_nanos(period_ns * bytes as u64 / u64::from(stack_bytes).max(1024));
        self.opened.pause = LONGEST_PAUSE.min(time_to_fill / 8);
        Ok(())
    }

    /// It is a success if any of the counters can be had.
    fn add_counters(&mut self) -> Result<Option<io::Result<()>>, NoRoom> {
        let mut best: Option<io::Result<()>> = None;
        for &counter in &self.settings.counters {
            let outcome = self.add_buffers(Content::Counter(counter), event::counter(counter), COUNTER_BUFFER)?;
            best = best.filter(Result::is_ok).or(Some(outcome));
        }
        Ok(best)
    }

    /// Opens one of the program's events on every CPU, or on none.
    fn add_buffers(&mut self, content: Content, event: Attributes, bytes: usize) -> Result<io::Result<()>, NoRoom> {
        let mut buffers = Vec::new();
        for &cpu in self.cpus {
            match self.target.open(event, cpu) {
                Ok(events) => buffers.push(Buffer::new(cpu, content, events, bytes).map_err(|_| NoRoom)?),
                Err(error) => return Ok(Err(error)),
            }
        }
        self.opened.buffers.append(&mut buffers);
        Ok(Ok(()))
    }

    fn on_every_cpu(&self, event: Attributes) -> io::Result<Vec<Event>> {
        self.cpus.iter().map(|&cpu| Event::open(event, None, Some(cpu))).collect()
    }

    fn everyones_switches(&self) -> io::Result<Vec<Event>> {
        // The kernel gives a thread outside the namespace the id of an idle core.
        if procfs::is_in_pid_namespace() {
            return Err(io::Error::other(remedy::InPidNamespace));
        }
        self.on_every_cpu(event::dummy(true))
    }

    fn add_to_scheduling(&mut self, events: Vec<Event>) -> io::Result<()> {
        self.opened.buffers.iter_mut().zip(events).try_for_each(|(buffer, event)| buffer.add(event))
    }

    fn add_tracepoints(&mut self) -> io::Result<()> {
        let tracepoints = Tracepoints::find()?;
        for id in tracepoints.ids() {
            self.add_to_scheduling(self.on_every_cpu(event::tracepoint(id))?)?;
        }
        self.opened.tracepoints = Some(tracepoints);
        Ok(())
    }
}
