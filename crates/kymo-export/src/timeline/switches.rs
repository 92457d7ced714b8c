//! Turns stays back into the switches that they came from.

use std::collections::BTreeMap;

use kymo_model::system::{CoreStay, Switch, ThreadState};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Switches {
    /// Each core's latest stay. Its end is written with the next one's start, if they meet.
    unended: BTreeMap<u32, CoreStay>,
    /// Where each of their threads is.
    cpus: FxHashMap<u64, u32>,
}

fn leaving(stay: CoreStay) -> Switch {
    let CoreStay { cpu, tid, span, end_state, wait_reason, .. } = stay;
    Switch { cpu, time: span.end, from: Some(tid), state: end_state, wait_reason, to: None }
}

impl Switches {
    fn take(&mut self, cpu: u32) -> Option<Switch> {
        let stay = self.unended.remove(&cpu)?;
        self.cpus.remove(&stay.tid);
        Some(leaving(stay))
    }

    /// The switches that come before a stay's wake-up, and the one that starts it. Stays must come by their starts.
    pub fn add(&mut self, stay: CoreStay) -> (impl Iterator<Item = Switch> + use<>, Switch) {
        let (cpu, time) = (stay.cpu, stay.span.start);
        // A thread leaves one core before it comes to another, even within one nanosecond.
        let own = self.cpus.get(&stay.tid).copied().and_then(|cpu| self.take(cpu));
        let mut before = self.take(cpu);
        let from_idle = Switch { cpu, time, from: None, state: ThreadState::Runnable, wait_reason: None, to: None };
        let start = Switch { to: Some(stay.tid), ..before.take_if(|before| before.time == time).unwrap_or(from_idle) };
        self.unended.insert(cpu, stay);
        self.cpus.insert(stay.tid, cpu);
        (own.into_iter().chain(before), start)
    }

    pub fn finish(self) -> impl Iterator<Item = Switch> {
        self.unended.into_values().map(leaving)
    }
}
