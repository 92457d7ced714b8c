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
use std::collections::BinaryHeap;
use std::mem::ManuallyDrop;

use kymo_model::{AnomalyKind, Sink, Time};

use super::step::{Shared, Step};

/// How far two stamps may be the wrong way round.
const INVERSION: Time = 2_000;
/// Steps wait this much longer than they must, which covers inversions and errors of the recorder's own clock.
const SLACK: Time = 1_000_000;
/// The most memory that waiting steps take. That is enough for a whole ring of them from one moment.
const MAX_BYTES: usize = 96 << 20;
/// A run ends early once its steps keep this much on the heap, as a few words can stand for a long interned text.
const MAX_RUN_BYTES: usize = 1 << 20;
/// How many runs, and how many steps of each, are searched for a step that is lacking.
const MOST_SEARCHED: usize = 256;

/// The time of a run's next step, its serial number, and its index. Among equal times, a thread's earlier run is first.
type Turn = Reverse<(Time, u64, usize)>;

/// The steps of one batch.
#[derive(Default)]
struct Run {
    steps: Vec<Step>,
    delivered: usize,
    bytes: usize,
}

impl Run {
    #[inline]
    fn waiting(&self) -> &[Step] {
        &self.steps[self.delivered..]
    }

    /// Delivers the steps before `end`, and says whether it stopped at one that may lack a step from `rival_time` on.
    #[inline(always)]
    fn deliver_before(&mut self, end: Time, rival_time: Time, shared: &mut Shared, sink: &mut impl Sink) -> bool {
        let mut rest = self.waiting();
        let is_stuck = loop {
            match rest {
                [step, after @ ..] if step.time < end => {
                    if rival_time <= step.time + INVERSION && shared.is_premature(step, sink) {
                        break true;
                    }
                    shared.deliver(step, sink);
                    rest = after;
                }
                _ => break false,
            }
        };
        self.delivered = self.steps.len() - rest.len();
        is_stuck
    }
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
        // While nothing that can unwind would drop the step, it goes from registers straight to its place.
        let step = ManuallyDrop::new(step);
        while self.gathered.len() == self.gathered.capacity() {
            self.grow();
        }
        self.gathered.push(ManuallyDrop::into_inner(step));
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) {
        self.gathered.reserve(1);
    }

    /// Counts memory that the next step holds beyond its own size.
    pub fn weigh(&mut self, bytes: usize, shared: &mut Shared, sink: &mut impl Sink) {
        if self.gathered_bytes > MAX_RUN_BYTES {
            self.end_run();
            self.release(Time::MIN, shared, sink);
        }
        self.gathered_bytes += bytes;
    }

    /// Ends the steps of one batch.
    pub fn end_run(&mut self) {
        let Some(time) = self.gathered.first().map(|step| step.time) else { return };
        let (count, room) = (self.gathered.len(), self.gathered.capacity());
        // A buffer that is mostly full is handed over, and a few steps are copied out of it.
        let mut steps = Vec::with_capacity(if count > room / 2 { room } else { count });
        match count > room / 2 {
            true => std::mem::swap(&mut steps, &mut self.gathered),
            false => steps.append(&mut self.gathered),
        }
        let overhead = size_of::<Run>() + size_of::<Turn>();
        let bytes = overhead + steps.capacity() * size_of::<Step>() + std::mem::take(&mut self.gathered_bytes);
        let index = self.unused.pop().unwrap_or_else(|| {
            self.runs.push(Run::default());
            self.runs.len() - 1
        });
        self.runs[index] = Run { steps, delivered: 0, bytes };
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
            if self.runs[index].deliver_before(end, rival_time, shared, sink) {
                self.deliver_premature(index, shared, sink);
            }
            if let Some(next) = self.runs[index].waiting().first() {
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

    /// Delivers a run's next step, but first, and at the same time, what it lacks if another thread has that just ahead.
    #[cold]
    #[inline(never)]
    fn deliver_premature(&mut self, index: usize, shared: &mut Shared, sink: &mut impl Sink) {
        let time = self.runs[index].waiting()[0].time;
        let lacking = self.find_lacking(&self.runs[index].waiting()[0]).inspect(|&(other, at)| {
            let run = &mut self.runs[other];
            run.steps[run.delivered..][..=at].rotate_right(1);
            run.steps[run.delivered].time = time;
        });
        for index in lacking.map(|(other, _)| other).into_iter().chain([index]) {
            let run = &mut self.runs[index];
            shared.deliver(&run.waiting()[0], sink);
            run.delivered += 1;
        }
    }

    /// The run that has what `step` lacks, and the place of that among its waiting steps.
    fn find_lacking(&self, step: &Step) -> Option<(usize, usize)> {
        let (matter, opens) = step.what.matter()?;
        let nearest = |&Reverse((_, serial, index)): &Turn| {
            let steps = self.runs[index].waiting().iter().take(MOST_SEARCHED);
            let mut soon = steps.take_while(|other| other.time <= step.time + INVERSION).enumerate();
            let (at, other) = soon.find(|(_, other)| other.what.matter().is_some_and(|(its, _)| its == matter))?;
            (other.track != step.track && other.what.matter() == Some((matter, !opens)))
                .then_some((other.time, serial, index, at))
        };
        self.turns.iter().take(MOST_SEARCHED).filter_map(nearest).min().map(|(_, _, index, at)| (index, at))
    }
}
