//! The programs of one recording: where each lies on its clock, and which pid each goes by.

use kymo_formats::tracy::{Clock, Setup, Welcome};
use kymo_model::{AnomalyKind, Sink, Time};

use super::drift::{self, Drift};
use crate::Origin;

const SECOND: Time = 1_000_000_000;
/// Added to a pid that another program has, as in two containers. The OS's pid stays readable in the last digits.
const PID_STEP: u64 = 10_000_000_000;

/// One run of a program. An on-demand one can have several connections.
struct Run {
    /// Its pid on its machine, and its start on its counter.
    identity: (u64, i64),
    start_unix_ns: i64,
    setup: Setup,
}

impl Run {
    /// Whether a client reads this run's counter: it does if the counter and the calendar agree on when it started.
    fn shares_counter(&self, welcome: &Welcome) -> bool {
        let clock = self.setup.clock;
        let by_counter = clock.time(welcome.start_ticks).saturating_sub(clock.time(self.identity.1));
        let by_calendar = start_unix_ns(welcome).saturating_sub(self.start_unix_ns);
        // The calendar has whole seconds, and each client measures the counter's rate for itself.
        let margin = 2 * SECOND as u64 + by_calendar.unsigned_abs() / 1000;
        let rate_error = (clock.ns_per_tick() / welcome.clock.ns_per_tick() - 1.0).abs();
        by_counter.abs_diff(by_calendar) <= margin && rate_error < 0.01
    }
}

#[derive(Default)]
pub(super) struct Roster {
    /// Given if the programs are all on this machine, and all start after it. Otherwise time 0 is the start of the first run.
    origin: Option<Origin>,
    runs: Vec<Run>,
}

impl Roster {
    pub fn since(origin: Origin) -> Roster {
        Roster { origin: Some(origin), runs: Vec::new() }
    }

    /// Fits a connection into the trace, and tells the sink when time 0 was.
    pub fn admit(&mut self, welcome: &Welcome, sink: &mut impl Sink) -> Setup {
        sink.origin(self.origin.as_ref().map_or(start_unix_ns(welcome), |origin| origin.unix_ns));
        let identity = (welcome.pid, welcome.start_ticks);
        if let Some(run) = self.runs.iter().find(|run| run.identity == identity) {
            sink.anomaly(AnomalyKind::Reconnected, "", 1, None);
            return run.setup;
        }
        let namesakes = self.runs.iter().filter(|run| run.identity.0 == welcome.pid).count() as u64;
        let pid = welcome.pid.wrapping_add(namesakes * PID_STEP);
        let setup = Setup { clock: self.clock(welcome), pid, ..Setup::alone(welcome) };
        self.runs.push(Run { identity, start_unix_ns: start_unix_ns(welcome), setup });
        setup
    }

    /// What keeps a client's clock with the recording's, if that needs doing and can be done.
    pub fn drift(&self, welcome: &Welcome) -> Option<Drift> {
        Drift::watch(self.origin?.reading, welcome)
    }

    /// Notes where a program's next connection is to go on counting frames.
    pub fn note_frame_marks(&mut self, pid: u64, marks: u64) {
        let runs = self.runs.iter_mut().filter(|run| run.setup.pid == pid);
        runs.for_each(|run| run.setup.earlier_frame_marks = marks);
    }

    fn clock(&self, welcome: &Welcome) -> Clock {
        if let Some(origin) = &self.origin {
            return drift::local_clock(origin.reading, welcome);
        }
        if let Some(run) = self.runs.iter().find(|run| run.shares_counter(welcome)) {
            return run.setup.clock;
        }
        let start = self.runs.first().map_or(0, |first| start_unix_ns(welcome).saturating_sub(first.start_unix_ns));
        welcome.clock.starting_at(start)
    }
}

fn start_unix_ns(welcome: &Welcome) -> i64 {
    (welcome.start_unix_seconds as i64).saturating_mul(SECOND)
}
