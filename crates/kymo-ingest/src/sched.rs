//! Pairs each core's switches into stays, and gives each stay the wake-up that led to it.

use kymo_model::system::{CoreStay, Switch, ThreadState, Wakeup};
use kymo_model::{AnomalyKind, Span, Time};
use kymo_store::Writer;
use rustc_hash::FxHashMap;

use crate::anomalies::Anomalies;

#[derive(Default)]
pub struct Scheduler {
    /// The stay that each busy core is in.
    running: FxHashMap<u32, CoreStay>,
    woken: FxHashMap<u64, Wakeup>,
}

impl Scheduler {
    pub fn wakeup(&mut self, tid: u64, time: Time, from_cpu: Option<u32>) {
        let waker = from_cpu.and_then(|cpu| self.running.get(&cpu)).map(|stay| stay.tid).filter(|&waker| waker != tid);
        self.woken.insert(tid, Wakeup { time, waker });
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
            writer.push(stay);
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

    pub fn finish(&mut self, latest: Time, writer: &mut Writer) {
        for (_, stay) in self.running.drain() {
            writer.push(CoreStay { span: Span::new(stay.span.start, latest), ..stay });
        }
    }
}
