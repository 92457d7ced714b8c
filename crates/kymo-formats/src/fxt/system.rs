//! Objects and scheduling.

use kymo_model::system::{OsThread, Switch, ThreadState};
use kymo_model::{Sink, Span};
use rustc_hash::FxHashMap;

use super::layout::{IDLE_WEIGHT, object, scheduling, state};
use super::reader::Reader;
use super::tables::Thread;
use super::words::{Header, Words};

/// What is known of each thread, by its id.
pub type Threads = FxHashMap<u64, OsThread>;

fn thread_state(number: u64) -> ThreadState {
    match number {
        state::NEW | state::RUNNING => ThreadState::Runnable,
        state::SUSPENDED => ThreadState::Stopped,
        state::BLOCKED => ThreadState::Sleeping,
        state::DYING | state::DEAD => ThreadState::Dead,
        _ => ThreadState::Unknown,
    }
}

impl<S: Sink> Reader<'_, S> {
    pub fn userspace_object(&mut self, header: Header, mut words: Words<'_>) -> Option<()> {
        let address = words.word()?;
        let pid = match header.bits(16, 23) {
            0 => words.word()?,
            reference => self.tables.thread(reference, &mut words)?.pid,
        };
        let name = self.sink.name(&String::from_utf8_lossy(self.tables.text(header.bits(24, 39), &mut words)?));
        self.sink.label_address(pid, address, Span::ALL.start, name);
        if header.bits(40, 43) > 0 {
            self.skip("arguments of userspace objects");
        }
        Some(())
    }

    pub fn kernel_object(&mut self, header: Header, mut words: Words<'_>) -> Option<()> {
        let id = words.word()?;
        let name = String::from_utf8_lossy(self.tables.text(header.bits(24, 39), &mut words)?).into_owned();
        match header.bits(16, 23) {
            object::PROCESS => self.sink.name_process(id, &name),
            object::THREAD => {
                let [pid] = words.integers(header.bits(40, 43), &self.tables, ["process"])?;
                // Programs that are not on Fuchsia may use one thread id in several processes.
                if let Some(pid) = pid {
                    self.track_names.insert((pid, id), name.clone());
                }
                let thread = self.threads.entry(id).or_default();
                *thread = OsThread { pid: pid.or(thread.pid), name: Some(name) };
            }
            other => self.skip_type("kernel objects", other),
        }
        Some(())
    }

    pub fn name_threads(&mut self) {
        for (&(pid, tid), &track) in &self.tracks {
            let thread = self.threads.entry(tid).or_default();
            let unplaced_name = thread.name.as_ref().filter(|_| thread.pid.is_none_or(|known| known == pid));
            if let Some(name) = self.track_names.get(&(pid, tid)).or(unplaced_name) {
                self.sink.name_track(track, name);
            }
        }
        self.threads.drain().for_each(|(tid, thread)| self.sink.describe_os_thread(tid, thread));
    }

    /// The id of a thread in a legacy switch, unless it is an idle one.
    fn legacy_thread(&mut self, reference: u64, priority: u64, words: &mut Words<'_>) -> Option<Option<u64>> {
        let Thread { pid, tid } = self.tables.thread(reference, words)?;
        self.threads.entry(tid).or_default().pid = Some(pid);
        Some((pid != 0 || priority != 0).then_some(tid))
    }

    pub fn scheduling(&mut self, header: Header, mut words: Words<'_>) -> Option<()> {
        let (time, count) = (self.tables.time(&mut words), header.bits(16, 19));
        let (cpu, state, from, to) = match header.bits(60, 63) {
            scheduling::LEGACY_SWITCH => {
                let from = self.legacy_thread(header.bits(28, 35), header.bits(44, 51), &mut words)?;
                let to = self.legacy_thread(header.bits(36, 43), header.bits(52, 59), &mut words)?;
                (header.bits(16, 23), header.bits(24, 27), from, to)
            }
            scheduling::SWITCH => {
                let (from, to) = (words.word()?, words.word()?);
                let weights = words.integers(count, &self.tables, ["outgoing_weight", "incoming_weight"])?;
                let [was_busy, is_busy] = weights.map(|weight| weight != Some(i64::from(IDLE_WEIGHT) as u64));
                (header.bits(20, 35), header.bits(36, 39), was_busy.then_some(from), is_busy.then_some(to))
            }
            scheduling::WAKEUP => {
                // The record's CPU is the one that the woken thread is to run on, so it does not tell the waker.
                let (tid, [waker]) = (words.word()?, words.integers(count, &self.tables, ["waker"])?);
                self.slices.wakeup_by(tid, time?, waker.filter(|&waker| waker != 0));
                return Some(());
            }
            other => {
                self.skip_type("scheduling records", other);
                return Some(());
            }
        };
        let state = thread_state(state);
        self.slices.switch(Switch { cpu: cpu as u32, time: time?, from, state, wait_reason: None, to });
        Some(())
    }
}
