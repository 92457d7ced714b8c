//! Samples of stacks, by thread, and of hardware counters, by address.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::rc::Rc;

use kymo_model::system::{HardwareSample, Sample};
use kymo_model::{AnomalyKind, Sink, Time};

use super::body::{Body, Step};
use super::document::Names;
use super::record::Record;
use super::spill::{Records, Scratch};
use crate::tracy::meaning::HARDWARE_COUNTERS;

const UNTIMED: Time = 0;
/// Before 0.14, the samples at switches are only roughly in order.
const SORTING_WINDOW: usize = 1 << 16;

/// The samples taken as a thread blocked. They come first, and then again among all the thread's samples.
struct Blocking {
    /// Time and stack.
    spilled: Records<11>,
    unread: Range<u64>,
    /// Time, place and stack.
    window: BinaryHeap<Reverse<(Time, u64, u32)>>,
}

impl Blocking {
    /// Takes the earliest, if its time and stack pass a test.
    fn pop_if(&mut self, passes: impl Fn(Time, u32) -> bool) -> Option<(Time, u32)> {
        for index in self.unread.by_ref().take(SORTING_WINDOW - self.window.len()) {
            let mut sample = self.spilled.get(index);
            self.window.push(Reverse((sample.i64(), index, sample.u24())));
        }
        let &Reverse((time, _, stack)) = self.window.peek()?;
        passes(time, stack).then(|| self.window.pop()).map(|_| (time, stack))
    }

    /// Whether the next of all the thread's samples is one of these.
    fn claims(&mut self, time: Time, stack: u32) -> bool {
        while self.pop_if(|earlier, _| earlier < time).is_some() {}
        self.pop_if(|own_time, own_stack| own_time == time && (time != UNTIMED || own_stack == stack)).is_some()
    }
}

/// A sample with no time takes that of the one before it.
fn guess_time(time: Time, latest: &mut Time, sink: &mut impl Sink) -> Time {
    match time {
        UNTIMED => sink.anomaly(AnomalyKind::Untimed, "samples", 1, None),
        _ => *latest = time,
    }
    *latest
}

fn read_list(body: &mut Body, mut visit: impl FnMut(Time, u32)) -> Step<()> {
    let mut clock = 0;
    for _ in 0..body.events("samples")? {
        let mut sample = body.record::<11>()?;
        visit(sample.advance(&mut clock), sample.u24());
    }
    Ok(())
}

pub(super) fn read_thread(
    body: &mut Body,
    tid: u64,
    scratch: &Rc<Scratch>,
    names: &mut Names,
    sink: &mut impl Sink,
) -> Step<()> {
    let mut latest = 0;
    let mut add = |time, stack, blocking| {
        if let Some(stack) = names.stacks.id(stack, sink) {
            let (track, time) = (names.threads.track(tid, sink), guess_time(time, &mut latest, sink));
            sink.sample(Sample { track, time, stack, blocking });
        }
    };
    let mut spilled = Records::new(scratch);
    let outcome = read_list(body, |time, stack| {
        let [low, middle, high, _] = stack.to_le_bytes();
        spilled.push(Record::BLANK.put(time.to_le_bytes()).put([low, middle, high]));
    });
    let mut blocking = Blocking { unread: 0..spilled.len(), spilled, window: BinaryHeap::new() };
    let outcome = outcome.and_then(|()| read_list(body, |time, stack| add(time, stack, blocking.claims(time, stack))));
    outcome.inspect_err(|_| {
        std::iter::from_fn(|| blocking.pop_if(|_, _| true)).for_each(|(time, stack)| add(time, stack, true));
    })
}

pub(super) fn read_hardware(body: &mut Body, pid: u64, names: &mut Names, sink: &mut impl Sink) -> Step<()> {
    let mut counters = [None; HARDWARE_COUNTERS.len()];
    for _ in 0..body.entries("addresses")? {
        let code = names.stacks.code_at(pid, body.u64()?, &mut names.strings, sink);
        for (name, id) in HARDWARE_COUNTERS.into_iter().zip(&mut counters) {
            let (mut clock, mut latest) = (0, 0);
            for _ in 0..body.events("hardware samples")? {
                let counter = *id.get_or_insert_with(|| sink.name(name));
                let time = guess_time(body.advance(&mut clock)?, &mut latest, sink);
                sink.hardware_sample(HardwareSample { counter, time, code });
            }
        }
    }
    Ok(())
}
