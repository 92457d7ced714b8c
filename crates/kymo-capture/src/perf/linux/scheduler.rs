//! Who is on each core, and what each thread is called.

use kymo_model::Time;
use kymo_model::system::{Switch, ThreadState};
use rustc_hash::FxHashMap;

use super::procfs;
use super::record::{Ids, until_nul};
use super::report::Report;
use super::tracefs::Traced;
use crate::perf::Scope;

/// When and where a record was made.
#[derive(Clone, Copy)]
pub struct Moment {
    pub cpu: u32,
    pub time: Time,
    /// None on an idle core.
    pub thread: Option<Ids>,
}

#[derive(Default)]
struct Core {
    running: Option<u32>,
    /// What is known of the switch that is about to be reported.
    leaving_in: Option<ThreadState>,
    leaving_from: Option<Report>,
}

#[derive(Default)]
struct Thread {
    pid: u32,
    name: Vec<u8>,
    is_ours: bool,
    has_exited: bool,
}

pub struct Scheduler {
    scope: Option<Scope>,
    cores: FxHashMap<u32, Core>,
    /// The kernel has only so many ids, which bounds this.
    threads: FxHashMap<u32, Thread>,
    /// In a pid namespace: the id here for each id that tracepoints use.
    inner_tids: Option<FxHashMap<u32, u32>>,
    pub reports: Vec<Report>,
}

impl Scheduler {
    pub fn new(scope: Option<Scope>) -> Scheduler {
        let inner_tids = procfs::is_in_pid_namespace().then(FxHashMap::default);
        Scheduler { scope, cores: FxHashMap::default(), threads: FxHashMap::default(), inner_tids, reports: Vec::new() }
    }

    fn knows(&self, ids: Ids) -> Option<&Thread> {
        self.threads.get(&ids.tid).filter(|thread| thread.pid == ids.pid)
    }

    fn add(&mut self, ids: Ids, is_ours: bool, name: Option<Vec<u8>>) {
        let name = name.or_else(|| procfs::name(ids));
        self.reports.push(Report::Named(ids, name.as_ref().map(|name| String::from_utf8_lossy(name).into_owned())));
        self.threads.insert(ids.tid, Thread { pid: ids.pid, name: name.unwrap_or_default(), is_ours, has_exited: false });
    }

    /// Learns of a thread and its process, if they are new.
    fn meet(&mut self, ids: Ids) {
        for ids in [ids, Ids { tid: ids.pid, ..ids }] {
            if self.knows(ids).is_none() {
                self.add(ids, false, None);
            }
        }
    }

    /// Counts a thread as the program's.
    pub fn adopt(&mut self, ids: Ids, time: Time) {
        if !self.knows(ids).is_some_and(|thread| thread.is_ours) {
            self.reports.push(Report::Born(ids, time));
            self.add(ids, true, None);
        }
    }

    pub fn fork(&mut self, child: Ids, parent: Ids, time: Time) {
        self.reports.push(Report::Born(child, time));
        self.add(child, true, self.knows(parent).map(|parent| parent.name.clone()));
    }

    pub fn rename(&mut self, ids: Ids, name: &[u8]) {
        if let Some(thread) = self.threads.get_mut(&ids.tid).filter(|thread| thread.name != name) {
            name.clone_into(&mut thread.name);
            self.reports.push(Report::Named(ids, Some(String::from_utf8_lossy(name).into_owned())));
        }
    }

    /// A thread's own events end here, a little before it leaves its core for good.
    pub fn exit(&mut self, ids: Ids, moment: Moment) {
        self.threads.entry(ids.tid).and_modify(|thread| thread.has_exited = true);
        if self.scope == Some(Scope::Program) {
            self.cores.entry(moment.cpu).or_default().leaving_in = None;
            self.leave(moment, false, None);
        }
    }

    /// Notes a sampled thread. It may have been on its core since before the recording, or since a loss.
    pub fn observe(&mut self, ids: Ids, moment: Moment) {
        self.adopt(ids, moment.time);
        if self.cores.get(&moment.cpu).is_none_or(|core| core.running.is_none()) {
            self.arrive(moment, None);
        }
    }

    /// States that the moment's thread is on its core. That is news unless the last one's leaving has said so, and
    /// some kernels write no record while certain threads run.
    pub fn arrive(&mut self, Moment { cpu, time, thread }: Moment, previous: Option<Ids>) {
        let (Some(scope), tid) = (self.scope, thread.map(|thread| thread.tid)) else { return };
        let core = self.cores.entry(cpu).or_default();
        if core.running == tid {
            return;
        }
        *core = Core { running: tid, ..Core::default() };
        match thread {
            Some(thread) if scope == Scope::Program => self.adopt(thread, time),
            Some(thread) => self.meet(thread),
            None => {}
        }
        let (from, to) = (previous.map(|previous| previous.tid.into()), tid.map(u64::from));
        self.reports.push(Report::Switch(Switch { cpu, time, from, state: ThreadState::Unknown, wait_reason: None, to }));
    }

    /// A thread that runs a new program takes its process's id, if that was not its own.
    pub fn exec(&mut self, ids: Ids, moment: Moment) {
        if self.cores.get(&moment.cpu).and_then(|core| core.running).is_some_and(|tid| tid != ids.tid) {
            self.cores.entry(moment.cpu).or_default().leaving_in = Some(ThreadState::Dead);
            self.leave(moment, false, None);
        }
        self.threads.entry(ids.tid).and_modify(|thread| thread.has_exited = false);
        self.arrive(moment, None);
    }

    /// Holds the stack of a thread that is leaving, until the switch tells whether it blocked.
    pub fn hold(&mut self, cpu: u32, stack: Report) {
        self.cores.entry(cpu).or_default().leaving_from = Some(stack);
    }

    pub fn leave(&mut self, Moment { cpu, time, thread }: Moment, is_preempted: bool, next: Option<Ids>) {
        next.into_iter().for_each(|next| self.meet(next));
        let arriving = Core { running: next.map(|next| next.tid), ..Core::default() };
        let core = self.cores.insert(cpu, arriving).unwrap_or_default();
        // A thread that has been reaped has no id any more.
        let from = core.running.or(thread.map(|thread| thread.tid));
        let has_exited = || from.and_then(|tid| self.threads.get(&tid)).is_some_and(|thread| thread.has_exited);
        let state = match core.leaving_in {
            // It would come back for its last microseconds with no id, and so seem to wait for ever.
            _ if is_preempted && (thread.is_none() || has_exited()) => ThreadState::Dead,
            _ if is_preempted => ThreadState::Runnable,
            Some(state) => state,
            None if has_exited() => ThreadState::Dead,
            None => ThreadState::Sleeping,
        };
        self.reports.extend(core.leaving_from.filter(|_| !is_preempted));
        let (from, to) = (from.map(u64::from), next.map(|next| next.tid.into()));
        self.reports.push(Report::Switch(Switch { cpu, time, from, state, wait_reason: None, to }));
    }

    pub fn trace(&mut self, traced: Traced<'_>, Moment { cpu, time, thread }: Moment) {
        match traced {
            Traced::Leaving { tid, name, state } => {
                self.cores.entry(cpu).or_default().leaving_in = Some(state);
                match (&mut self.inner_tids, thread) {
                    (Some(inner_tids), Some(thread)) => drop(inner_tids.insert(tid, thread.tid)),
                    (Some(inner_tids), None) => drop(inner_tids.remove(&tid)),
                    (None, Some(thread)) if self.scope == Some(Scope::Machine) => self.rename(thread, until_nul(name)),
                    (None, _) => {}
                }
            }
            Traced::Waking { tid, in_interrupt } => {
                let tid = self.inner_tids.as_ref().map_or(Some(tid), |inner_tids| inner_tids.get(&tid).copied());
                let is_ours = |tid: &u32| self.threads.get(tid).is_some_and(|it| it.is_ours && !it.has_exited);
                if let Some(tid) = tid.filter(|tid| self.scope == Some(Scope::Machine) || is_ours(tid)) {
                    let waker = thread.filter(|_| !in_interrupt).map(|thread| thread.tid);
                    self.reports.push(Report::Wakeup { tid, time, waker });
                }
            }
        }
    }

    /// Forgets who is on a core.
    pub fn lose(&mut self, cpu: u32) {
        self.cores.remove(&cpu);
    }
}
