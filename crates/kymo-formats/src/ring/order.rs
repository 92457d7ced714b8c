//! Merges the steps of all threads by time.
//!
//! A thread publishes a step before anything can depend on it: a free before the memory is released, and an allocation
//! before the memory is handed on. So once everything published before some time has been decoded, each step stamped
//! before then has all that it depends on. A thread that is preempted between its stamp and publishing needs no care:
//! its step comes late, but nothing that depends on it can have happened.
//!
//! What is left is that stamps can be a little out: cores' counters differ, and a processor may read its own early.
//! So when a step does not fit, and another thread has the step that it lacks just after, that one goes first.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use kymo_model::{AnomalyKind, Sink, Time};

use super::step::{Matter, Shared, Step};

/// How far two stamps may be the wrong way round.
const INVERSION: Time = 2_000;
/// Steps wait this much longer than they must, which covers inversions and errors of the recorder's own clock.
const SLACK: Time = 1_000_000;
/// The most memory that waiting steps take. That is enough for a whole ring of them from one moment.
const MAX_BYTES: usize = 96 << 20;
/// How many runs, and how many steps of each, are searched for a step that is lacking.
const MOST_SEARCHED: usize = 256;

/// The time of a run's next step, its serial number, and its index. Among equal times, a thread's earlier run is first.
type Turn = Reverse<(Time, u64, usize)>;

/// The steps of one batch.
#[derive(Default)]
struct Run {
    steps: VecDeque<Step>,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Order {
    gathered: Vec<Step>,
    gathered_bytes: usize,
    runs: Vec<Run>,
    unused: Vec<usize>,
    turns: BinaryHeap<Turn>,
    runs_begun: u64,
    bytes: usize,
}

impl Order {
    #[inline(always)]
    pub fn push(&mut self, step: Step) {
        self.gathered.push(step);
    }

    /// Counts memory that a step holds beyond its own size.
    pub fn weigh(&mut self, bytes: usize) {
        self.gathered_bytes += bytes;
    }

    /// Ends the steps of one batch.
    pub fn end_run(&mut self) {
        let Some(time) = self.gathered.first().map(|step| step.time) else { return };
        let overhead = size_of::<Run>() + size_of::<Turn>();
        let bytes = overhead + size_of_val(&self.gathered[..]) + std::mem::take(&mut self.gathered_bytes);
        let index = self.unused.pop().unwrap_or_else(|| {
            self.runs.push(Run::default());
            self.runs.len() - 1
        });
        let mut steps = Vec::with_capacity(self.gathered.len());
        steps.append(&mut self.gathered);
        self.runs[index] = Run { steps: steps.into(), bytes };
        self.runs_begun += 1;
        self.turns.push(Reverse((time, self.runs_begun, index)));
        self.bytes += bytes;
    }

    /// Passes on what it can, given that everything published before `time` has been decoded.
    pub fn release(&mut self, time: Time, shared: &mut Shared, sink: &mut impl Sink) {
        self.deliver_before(time.saturating_sub(SLACK), shared, sink);
        while self.bytes > MAX_BYTES
            && let Some(&Reverse((oldest, ..))) = self.turns.peek()
        {
            sink.anomaly(AnomalyKind::OutOfOrder, "", 1, None);
            self.deliver_before(oldest.saturating_add(SLACK), shared, sink);
        }
    }

    #[inline(never)]
    fn deliver_before(&mut self, limit: Time, shared: &mut Shared, sink: &mut impl Sink) {
        let Some(Reverse(mut turn)) = self.turns.pop() else { return };
        while turn.0 < limit {
            let (_, serial, index) = turn;
            let (rival_time, rival_serial, _) = self.turns.peek().map_or((Time::MAX, 0, 0), |rival| rival.0);
            let end = limit.min(rival_time.saturating_add((serial < rival_serial).into()));
            while let Some(step) = self.runs[index].steps.pop_front_if(|step| step.time < end) {
                if rival_time <= step.time + INVERSION
                    && let Some((matter, opens)) = step.what.matter()
                    && shared.is_premature(matter, opens, sink)
                {
                    self.deliver_lacking(&step, matter, opens, shared, sink);
                }
                shared.deliver(step, sink);
            }
            if let Some(next) = self.runs[index].steps.front() {
                turn.0 = next.time;
                if let Some(mut rival) = self.turns.peek_mut().filter(|rival| rival.0 < turn) {
                    std::mem::swap(&mut rival.0, &mut turn);
                }
            } else {
                self.bytes -= std::mem::take(&mut self.runs[index]).bytes;
                self.unused.push(index);
                let Some(Reverse(next)) = self.turns.pop() else { return };
                turn = next;
            }
        }
        self.turns.push(Reverse(turn));
    }

    /// Looks just ahead on other threads for what `step` lacks, and delivers it at the time of `step`.
    #[cold]
    fn deliver_lacking(&mut self, step: &Step, matter: Matter, opens: bool, shared: &mut Shared, sink: &mut impl Sink) {
        let nearest = |&Reverse((_, serial, index)): &Turn| {
            let steps = self.runs[index].steps.iter().take(MOST_SEARCHED);
            let mut soon = steps.take_while(|other| other.time <= step.time + INVERSION).enumerate();
            let (at, other) = soon.find(|(_, other)| other.what.matter().is_some_and(|(its, _)| its == matter))?;
            (other.track != step.track && other.what.matter() == Some((matter, !opens)))
                .then_some((other.time, serial, index, at))
        };
        let found = self.turns.iter().take(MOST_SEARCHED).filter_map(nearest).min();
        if let Some(lacking) = found.and_then(|(_, _, index, at)| self.runs[index].steps.remove(at)) {
            shared.deliver(Step { time: step.time, ..lacking }, sink);
        }
    }
}
