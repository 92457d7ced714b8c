//! Pairs each core's switches into stays, and each thread's stays into turns.

use kymo_model::system::{CoreStay, Switch, ThreadState, Turn, Wakeup};
use kymo_model::{AnomalyKind, Span, Time, TrackId};
use kymo_store::{LongTurn, Row, Writer};
use rustc_hash::FxHashMap;

use crate::anomalies::Anomalies;

const LONG_TURN_NS: u64 = 100_000_000;
/// A source that sees only some threads reports a switch between two of them as two, at most this far apart.
const SPLIT_SWITCH_NS: Time = 20_000;

/// A thread's latest stay.
#[derive(Clone, Copy)]
struct Departure {
    stay: CoreStay,
    /// The thread that took its core.
    successor: Option<u64>,
}

#[derive(Default)]
pub struct Scheduler {
    /// The stay that each busy core is in.
    running: FxHashMap<u32, CoreStay>,
    /// The thread that last left each of the other cores.
    vacated: FxHashMap<u32, u64>,
    woken: FxHashMap<u64, Wakeup>,
    departures: FxHashMap<u64, Departure>,
    /// The end of the latest loss. A thread that left before it may have run unseen.
    lost_until: Option<Time>,
    pub gap_tracks: FxHashMap<u32, TrackId>,
}

impl Scheduler {
    pub fn running_on(&self, cpu: u32) -> Option<u64> {
        self.running.get(&cpu).map(|stay| stay.tid)
    }

    pub fn wakeup(&mut self, tid: u64, time: Time, waker: Option<u64>) {
        self.woken.insert(tid, Wakeup { time, waker: waker.filter(|&waker| waker != tid) });
    }

    pub fn switch(&mut self, switch: Switch, writer: &mut Writer, anomalies: &mut Anomalies) {
        let Switch { cpu, time, from, state, wait_reason, to } = switch;
        if let Some(mut stay) = self.running.remove(&cpu) {
            if time < stay.span.start {
                anomalies.add(AnomalyKind::ClockWentBack, "context switches", 1, None, Some(time));
            }
            stay.span.end = time.max(stay.span.start);
            if from == Some(stay.tid) {
                (stay.end_state, stay.wait_reason) = (state, wait_reason);
            } else {
                anomalies.add(AnomalyKind::MissedSwitch, "", 1, None, Some(time));
            }
            self.store(stay, to, writer);
            self.vacated.extend(to.is_none().then_some((cpu, stay.tid)));
        } else if let Some(tid) = from {
            // It was running when the recording began, or during a loss.
            let stay = CoreStay { cpu, tid, span: Span::at(time), end_state: state, wait_reason, wakeup: None };
            self.departures.insert(tid, Departure { stay, successor: to });
        } else if let Some(last) = self.vacated.remove(&cpu).and_then(|tid| self.departures.get_mut(&tid))
            && last.stay.cpu == cpu
            && time - last.stay.span.end <= SPLIT_SWITCH_NS
        {
            last.successor = to.filter(|&tid| tid != last.stay.tid);
        }
        // A wake-up can overtake the switch that puts its thread to sleep, but not one that leaves it runnable.
        if let Some(tid) = from.filter(|_| matches!(state, ThreadState::Runnable | ThreadState::Dead)) {
            self.woken.remove(&tid);
        }
        if let Some(tid) = to {
            let wakeup = self.woken.remove(&tid).filter(|wakeup| wakeup.time <= time);
            let (span, end_state) = (Span::at(time), ThreadState::Unknown);
            self.running.insert(cpu, CoreStay { cpu, tid, span, end_state, wait_reason: None, wakeup });
        }
    }

    /// Stores a stay, and the turn that it completes.
    pub fn store(&mut self, stay: CoreStay, successor: Option<u64>, writer: &mut Writer) {
        writer.push(stay);
        let last = match stay.end_state {
            ThreadState::Dead => self.departures.remove(&stay.tid),
            _ => self.departures.insert(stay.tid, Departure { stay, successor }),
        };
        let migrated = last.is_some_and(|last| last.stay.cpu != stay.cpu);
        let wait = self.wait(stay.tid, last, stay.wakeup, stay.span.start);
        push(Turn { running: stay.span, cpu: Some(stay.cpu), migrated, ..wait }, writer);
    }

    /// The turn of a thread that is off every core until `until`.
    fn wait(&self, tid: u64, last: Option<Departure>, wakeup: Option<Wakeup>, until: Time) -> Turn {
        let is_lost = |left: Time| self.lost_until.is_some_and(|lost| left < lost && lost <= until);
        let last = last.filter(|last| last.stay.span.end <= until && !is_lost(last.stay.span.end));
        let woken = wakeup.map_or(until, |wakeup| wakeup.time.min(until));
        let left = last.map_or(woken, |last| last.stay.span.end);
        let (state, wait_reason) =
            last.map_or((ThreadState::Unknown, None), |it| (it.stay.end_state, it.stay.wait_reason));
        let (ready, cause) = match state {
            ThreadState::Runnable => (left, last.and_then(|last| last.successor)),
            _ => (woken.max(left), wakeup.and_then(|wakeup| wakeup.waker)),
        };
        Turn { tid, left, state, wait_reason, ready, cause, running: Span::at(until), cpu: None, migrated: false }
    }

    fn cut_short(&mut self, stay: CoreStay, end: Time, writer: &mut Writer) {
        self.store(CoreStay { span: Span::new(stay.span.start, end.max(stay.span.start)), ..stay }, None, writer);
        self.departures.remove(&stay.tid);
    }

    pub fn lose(&mut self, cpu: u32, span: Span, writer: &mut Writer) {
        if let Some(stay) = self.running.remove(&cpu) {
            self.cut_short(stay, span.start, writer);
        }
        self.lost_until = self.lost_until.max(Some(span.end));
    }

    pub fn finish(&mut self, latest: Time, writer: &mut Writer) {
        for stay in std::mem::take(&mut self.running).into_values() {
            self.cut_short(stay, latest, writer);
        }
        let waiting = self.departures.iter().filter(|(_, last)| last.stay.end_state != ThreadState::Dead);
        let turns = waiting.map(|(&tid, &last)| self.wait(tid, Some(last), self.woken.get(&tid).copied(), latest));
        turns.filter(|turn| turn.left < latest).for_each(|turn| push(turn, writer));
    }
}

fn push(turn: Turn, writer: &mut Writer) {
    if turn.span().duration() < LONG_TURN_NS { writer.push(turn) } else { writer.push(LongTurn(turn)) }
}
