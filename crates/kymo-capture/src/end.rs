//! Decides when a recording is over.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use kymo_model::Ending;

use crate::followed::Followed;
use crate::{Activity, Program};

/// Ctrl-C reaches the command too, and what it does on its way out belongs in the trace.
const INTERRUPT_GRACE: Duration = Duration::from_secs(1);
/// How long a process that the command left running, as a launcher does, has to show that it is instrumented.
const LAUNCH_GRACE: Duration = Duration::from_secs(5);

pub(crate) struct EndWatch<'a> {
    started: Instant,
    limit: Option<Duration>,
    interrupted: &'a AtomicBool,
    interrupted_at: Option<Instant>,
    /// The latest moment at which the command was running, or an instrumented program was.
    last_alive: Instant,
    /// How the program ended. It counts after one more poll, which then has missed nothing.
    seen: Option<Ending>,
}

impl<'a> EndWatch<'a> {
    pub fn start(limit: Option<Duration>, interrupted: &'a AtomicBool) -> EndWatch<'a> {
        let started = Instant::now();
        EndWatch { started, limit, interrupted, interrupted_at: None, last_alive: started, seen: None }
    }

    /// Gives the ending, if the poll that found `activity` is the last.
    pub fn check(
        &mut self,
        activity: &Activity,
        program: Option<&mut Program>,
        followed: Option<&Followed>,
    ) -> Option<Ending> {
        if self.interrupted.load(Ordering::Relaxed) {
            self.interrupted_at.get_or_insert_with(Instant::now);
        }
        let grace = if program.is_some() { INTERRUPT_GRACE } else { Duration::ZERO };
        match (activity, self.seen.take()) {
            (Activity::Ended(ending), _) => return Some(ending.clone()),
            (Activity::Absent, Some(_)) if self.interrupted_at.is_some() => return Some(Ending::Stopped),
            (Activity::Absent, Some(ending)) => return Some(ending),
            (Activity::Absent, None) => {
                let gone = followed.is_some_and(Followed::has_ended).then_some(Ending::Exited(None));
                self.seen = gone.or_else(|| self.end_of(program?));
            }
            _ => self.last_alive = Instant::now(),
        }
        let is_late = self.limit.is_some_and(|limit| self.started.elapsed() >= limit);
        (is_late || self.interrupted_at.is_some_and(|at| at.elapsed() >= grace)).then_some(Ending::Stopped)
    }

    /// Whether the next poll may be the last.
    pub fn is_near(&self) -> bool {
        self.seen.is_some()
    }

    fn end_of(&mut self, program: &mut Program) -> Option<Ending> {
        let ending = program.ending();
        if ending.is_none() {
            self.last_alive = Instant::now();
        }
        ending.filter(|_| !program.has_family() || self.last_alive.elapsed() >= LAUNCH_GRACE)
    }
}
