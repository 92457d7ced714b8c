//! Context switches and wake-ups of every thread on the machine, and the names of those threads.

use kymo_model::system::{OsThread, Switch};
use kymo_model::{NameId, Sink, Time};
use rustc_hash::FxHashMap;

use super::event::Fields;
use super::meaning::{external_name, thread_state, wait_reason};
use super::queries::Queries;

#[derive(Default)]
struct SeenThread {
    pid: Option<u64>,
    switched_in: Option<Time>,
}

#[derive(Default)]
pub(super) struct Scheduling {
    /// The program's pid on its machine, and in the trace.
    own_pids: (u64, u64),
    /// Each has been asked about.
    threads: FxHashMap<u32, SeenThread>,
    wait_reasons: FxHashMap<u8, Option<NameId>>,
}

impl Scheduling {
    pub fn new(os_pid: u64, pid: u64) -> Scheduling {
        Scheduling { own_pids: (os_pid, pid), ..Scheduling::default() }
    }

    pub fn switch(&mut self, time: Time, mut fields: Fields<'_>, queries: &mut Queries, sink: &mut impl Sink) {
        let (from, to, cpu) = (fields.u32(), fields.u32(), fields.u8().into());
        let (reason, state) = (fields.u8(), thread_state(fields.u8()));
        let wait_reason = *self.wait_reasons.entry(reason).or_insert_with(|| wait_reason(reason).map(|r| sink.name(r)));
        if to != 0 {
            let thread = self.threads.entry(to).or_insert_with(|| {
                queries.ask_external_name(to);
                SeenThread::default()
            });
            thread.switched_in = Some(time);
        }
        let [from, to] = [from, to].map(|tid| (tid != 0).then_some(tid.into()));
        sink.switch(Switch { cpu, time, from, state, wait_reason, to });
    }

    pub fn wakeup(&self, time: Time, mut fields: Fields<'_>, has_cpu: bool, sink: &mut impl Sink) {
        sink.wakeup(fields.u32().into(), time, has_cpu.then(|| fields.u8().into()));
    }

    pub fn has_switches(&self) -> bool {
        !self.threads.is_empty()
    }

    /// When a thread last got a core.
    pub fn switched_in(&self, tid: u32) -> Option<Time> {
        self.threads.get(&tid)?.switched_in
    }

    pub fn learn_process(&mut self, tid: u32, pid: u64, sink: &mut impl Sink) {
        if let Some(thread) = self.threads.get_mut(&tid) {
            thread.pid = Some(if pid == self.own_pids.0 { self.own_pids.1 } else { pid });
            sink.describe_os_thread(tid.into(), OsThread { pid: thread.pid, name: None });
        }
    }

    pub fn learn_thread_name(&self, tid: u32, name: &[u8], sink: &mut impl Sink) {
        if self.threads.contains_key(&tid) {
            sink.describe_os_thread(tid.into(), OsThread { pid: None, name: external_name(name) });
        }
    }

    pub fn learn_process_name(&self, tid: u32, name: &[u8], sink: &mut impl Sink) {
        // The OS's name for the program is cut short, and the welcome had all of it.
        if let Some(pid) = self.threads.get(&tid).and_then(|thread| thread.pid).filter(|&pid| pid != self.own_pids.1)
            && let Some(name) = external_name(name)
        {
            sink.name_process(pid, &name);
        }
    }
}
