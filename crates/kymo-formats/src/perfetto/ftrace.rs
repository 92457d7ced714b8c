//! The kernel's events, in bundles of one CPU each, and the process trees that say whose threads they mention.

use kymo_model::system::{OsThread, Switch, ThreadState};
use kymo_model::{AnomalyKind, PlotStyle, Sink, Time, TrackId};
use rustc_hash::FxHashMap;

use super::atrace::{marker_pid, read_marker};
use super::clocks::{BOOTTIME, Clocks, MONOTONIC_RAW};
use super::output::Output;
use super::wire::{self, Field, Malformed, Parsed, pick, repeated};

const PRINT: u32 = 3;
const SCHED_SWITCH: u32 = 4;
const CPU_FREQUENCY: u32 = 11;
const SCHED_WAKEUP: u32 = 17;
const SCHED_WAKING: u32 = 20;
const SCHED_WAKEUP_NEW: u32 = 114;
const TASK_NEWTASK: u32 = 235;
const TASK_RENAME: u32 = 236;

/// In an event's flags: it happened in a hard or a soft interrupt, not on behalf of the running thread.
const IN_INTERRUPT: u64 = 0x08 | 0x10;
const MOST_CPUS: u64 = 1 << 16;
const MOST_BUNDLE_NAMES: usize = 1 << 16;
/// The kernel keeps 15 bytes of a thread's name.
const LONGEST_NAME: usize = 256;

#[derive(Default)]
struct Thread {
    pid: Option<u64>,
    name: Vec<u8>,
    /// When it was last seen with that name. Bundles of different CPUs are not in order.
    named_at: Time,
    track: Option<TrackId>,
}

#[derive(Default)]
pub(super) struct Ftrace {
    threads: FxHashMap<u64, Thread>,
    /// What each CPU last switched to. A compact switch does not say which thread leaves.
    running: FxHashMap<u32, u64>,
    /// `sched_waking` knows the waker, so `sched_wakeup` counts only without it.
    has_wakings: bool,
}

/// Thread 0 is an idle core.
fn thread(tid: u64) -> Option<u64> {
    Some(u64::from(tid as u32)).filter(|&tid| tid != 0)
}

/// The bit that marks a preemption has moved between kernels, but always lies above these.
fn state(bits: u64) -> ThreadState {
    match bits as u8 {
        0 => ThreadState::Runnable,
        bits if bits & 0x02 != 0 => ThreadState::Uninterruptible,
        bits if bits & 0x0C != 0 => ThreadState::Stopped,
        bits if bits & 0x30 != 0 => ThreadState::Dead,
        _ => ThreadState::Sleeping,
    }
}

fn column(compact: &[u8], number: u32) -> impl Iterator<Item = u64> {
    repeated(compact, number).flat_map(Field::varints)
}

/// Each time but the first is a step from the one before.
fn times(compact: &[u8], number: u32) -> impl Iterator<Item = u64> {
    column(compact, number).scan(0, |time: &mut u64, step| {
        *time = time.wrapping_add(step);
        Some(*time)
    })
}

impl Ftrace {
    #[inline]
    fn name(&mut self, tid: u64, name: &[u8], time: Time, sink: &mut impl Sink) {
        let Some(tid) = thread(tid).filter(|_| (1..=LONGEST_NAME).contains(&name.len())) else { return };
        let thread = self.threads.entry(tid).or_default();
        if time >= thread.named_at && thread.name != name {
            name.clone_into(&mut thread.name);
            sink.describe_os_thread(
                tid,
                OsThread { pid: thread.pid, name: Some(String::from_utf8_lossy(name).into()) },
            );
        }
        thread.named_at = thread.named_at.max(time);
    }

    fn adopt(&mut self, tid: u64, pid: u64, sink: &mut impl Sink) {
        let thread = self.threads.entry(tid).or_default();
        if thread.pid.replace(pid) != Some(pid) {
            let name = (!thread.name.is_empty()).then(|| String::from_utf8_lossy(&thread.name).into());
            sink.describe_os_thread(tid, OsThread { pid: Some(pid), name });
        }
    }

    pub fn read_process_tree(&mut self, mut tree: &[u8], sink: &mut impl Sink) -> Parsed {
        while let Some(entry) = wire::next(&mut tree)? {
            if entry.number == 1 {
                let [pid] = pick(entry.bytes, [1])?;
                self.adopt(pid.id(), pid.id(), sink);
                repeated(entry.bytes, 3).take(1).for_each(|program| sink.name_process(pid.id(), &program.text()));
            } else if entry.number == 2 {
                let [tid, name, pid] = pick(entry.bytes, [1, 2, 3])?;
                self.adopt(tid.id(), pid.id(), sink);
                self.name(tid.id(), name.bytes, 0, sink);
            }
        }
        Ok(())
    }

    fn switch(&mut self, cpu: u32, time: Time, from: Option<u64>, bits: u64, to: u64, out: &mut Output<'_, impl Sink>) {
        let before = self.running.insert(cpu, to);
        let from = from.or(before).and_then(thread);
        out.slices.switch(Switch { cpu, time, from, state: state(bits), wait_reason: None, to: thread(to) });
    }

    fn read_compact(
        &mut self,
        cpu: u32,
        compact: &[u8],
        mut time_of: impl FnMut(u64) -> Time,
        out: &mut Output<'_, impl Sink>,
    ) -> Parsed {
        pick(compact, [])?;
        let names: Vec<&[u8]> = repeated(compact, 5).take(MOST_BUNDLE_NAMES).map(|name| name.bytes).collect();
        let name = |index: Option<u64>| index.and_then(|index| names.get(index as usize)).copied().unwrap_or_default();

        let (mut states, mut tids, mut name_indices) = (column(compact, 2), column(compact, 3), column(compact, 6));
        for time in times(compact, 1).map(&mut time_of) {
            let (bits, tid) = states.next().zip(tids.next()).ok_or(Malformed)?;
            self.switch(cpu, time, None, bits, tid, out);
            self.name(tid, name(name_indices.next()), time, out.sink);
        }
        let (mut tids, mut name_indices, mut flags) = (column(compact, 8), column(compact, 11), column(compact, 12));
        for time in times(compact, 7).map(&mut time_of) {
            let (tid, is_by_thread) = (tids.next().ok_or(Malformed)?, flags.next().unwrap_or(0) & IN_INTERRUPT == 0);
            out.slices.wakeup(tid, time, is_by_thread.then_some(cpu));
            self.name(tid, name(name_indices.next()), time, out.sink);
            self.has_wakings = true;
        }
        Ok(())
    }

    fn print(&mut self, tid: u64, time: Time, text: &[u8], out: &mut Output<'_, impl Sink>) {
        // A program in a container writes its own idea of its pid, so the process tree goes first.
        if let Some(pid) = marker_pid(text).filter(|_| self.threads.get(&tid).is_none_or(|it| it.pid.is_none())) {
            self.adopt(tid, pid, out.sink);
        }
        let thread = self.threads.entry(tid).or_default();
        let pid = thread.pid.unwrap_or(tid);
        read_marker(text, pid, *thread.track.get_or_insert_with(|| out.sink.thread(pid, tid)), time, out);
    }

    fn read_event(
        &mut self,
        cpu: u32,
        mut event: &[u8],
        time_of: impl FnOnce(u64) -> Time,
        out: &mut Output<'_, impl Sink>,
    ) -> Parsed {
        let [mut timestamp, mut tid, mut flags, mut data] = [Field::default(); 4];
        while let Some(field) = wire::next(&mut event)? {
            match field.number {
                1 => timestamp = field,
                2 => tid = field,
                5 => flags = field,
                _ => data = field,
            }
        }
        let time = time_of(timestamp.get().ok_or(Malformed)?);
        match data.number {
            PRINT => self.print(tid.id(), time, pick(data.bytes, [2])?[0].bytes, out),
            SCHED_SWITCH => {
                let [from_name, from, bits, to_name, to] = pick(data.bytes, [1, 2, 4, 5, 6])?;
                self.switch(cpu, time, Some(from.value), bits.value, to.value, out);
                self.name(from.value, from_name.bytes, time, out.sink);
                self.name(to.value, to_name.bytes, time, out.sink);
            }
            SCHED_WAKEUP if self.has_wakings => {}
            SCHED_WAKING | SCHED_WAKEUP | SCHED_WAKEUP_NEW => {
                let [name, woken] = pick(data.bytes, [1, 2])?;
                out.slices.wakeup_by(woken.id(), time, thread(tid.value).filter(|_| flags.value & IN_INTERRUPT == 0));
                self.name(woken.value, name.bytes, time, out.sink);
                self.has_wakings |= data.number == SCHED_WAKING;
            }
            TASK_NEWTASK | TASK_RENAME => {
                let [named, name] = pick(data.bytes, [1, if data.number == TASK_RENAME { 3 } else { 2 }])?;
                self.name(named.get().unwrap_or(tid.value), name.bytes, time, out.sink);
            }
            CPU_FREQUENCY => {
                let [kilohertz, cpu] = pick(data.bytes, [1, 2])?;
                let plot = out.sink.plot(0, &format!("CPU {} frequency (kHz)", cpu.value as u16));
                out.sink.style_plot(plot, PlotStyle { stepped: true, ..PlotStyle::default() });
                out.slices.counter(plot, time, kilohertz.value as f64);
            }
            kind => out.skip_kind("ftrace events", kind),
        }
        Ok(())
    }

    pub fn read_bundle(&mut self, bundle: &[u8], clocks: &mut Clocks, out: &mut Output<'_, impl Sink>) -> Parsed {
        let [cpu, is_after_loss, compact, clock, ftrace_ns, boot_ns] = pick(bundle, [1, 3, 4, 5, 6, 7])?;
        let cpu = Some(cpu.value).filter(|&cpu| cpu < MOST_CPUS).ok_or(Malformed)? as u32;
        if is_after_loss.value != 0 {
            self.running.remove(&cpu);
            out.sink.anomaly(AnomalyKind::LostKernelEvents, "runs of ftrace events", 1, None);
        }
        // On a clock other than these two, a bundle says what it and the boot clock read at one moment.
        let (clock, offset) =
            if clock.value == 4 { (MONOTONIC_RAW, 0) } else { (BOOTTIME, boot_ns.value.wrapping_sub(ftrace_ns.value)) };
        let mut time_of = |timestamp: u64| clocks.time(clock, timestamp.wrapping_add(offset) as i64);

        let compact = self.read_compact(cpu, compact.bytes, &mut time_of, out);
        let events = repeated(bundle, 2).map(|event| self.read_event(cpu, event.bytes, &mut time_of, out));
        // One bad event does not cost the others.
        events.fold(compact, Result::and)
    }
}
