//! Stays on cores. Each core lists all of its own. Before that, each of the program's threads lists its own again,
//! with how they began and ended. The two are joined by thread and start, so that each stay is passed on once.

use std::ops::Range;
use std::rc::Rc;

use kymo_model::system::{CoreStay, OsThread, ThreadState, Wakeup};
use kymo_model::{AnomalyKind, NameId, Sink, Span, Time};
use rustc_hash::FxHashMap;

use super::Version;
use super::body::{Body, NEVER, Step};
use super::document::Names;
use super::record::Record;
use super::spill::{Records, Scratch};
use super::strings::Strings;
use crate::tracy::meaning::{external_name, thread_state, wait_reason};

const CORES: usize = 256;
/// In place of a reason, these mark a wake-up that no stay followed, and a fiber's stay on a thread.
const NOT_A_STAY: [u8; 2] = [(-2i8).cast_unsigned(), 99];

/// The last of some records in the order of time that starts by `time`. A record's first field is its start.
fn last_by<const N: usize>(records: &mut Records<N>, range: &Range<u64>, time: Time) -> Option<Record<N>> {
    let Range { start: mut low, end: mut high } = *range;
    while low < high {
        let middle = low.midpoint(high);
        if records.get(middle).i64() <= time { low = middle + 1 } else { high = middle }
    }
    (low > range.start).then(|| records.get(low - 1))
}

pub(super) struct Scheduling {
    has_waking_cpu: bool,
    last_time: Time,
    /// Start, end, wake-up, core, reason, state and waking core.
    thread_stays: Records<28>,
    threads: FxHashMap<u64, Range<u64>>,
    /// Start, end and thread id.
    core_stays: Records<24>,
    cores: Vec<Range<u64>>,
    reasons: FxHashMap<u8, Option<NameId>>,
}

impl Scheduling {
    pub fn new(version: Version, last_time: Time, scratch: &Rc<Scratch>) -> Scheduling {
        Scheduling {
            has_waking_cpu: version >= Version::WAKING_CPU,
            last_time,
            thread_stays: Records::new(scratch),
            threads: FxHashMap::default(),
            core_stays: Records::new(scratch),
            cores: vec![0..0; CORES],
            reasons: FxHashMap::default(),
        }
    }

    pub fn read(mut self, body: &mut Body, names: &mut Names, sink: &mut impl Sink) -> Step<()> {
        let outcome = self.read_threads(body).and_then(|()| self.read_cores(body, names));
        (0..CORES).for_each(|cpu| self.pass_on_core(cpu, sink));
        if outcome.is_err() {
            self.pass_on_unlisted(sink);
        }
        name_threads(&mut names.strings, sink);
        outcome?;
        read_processes(body, names, sink)?;
        body.skip_list(24, "threads")
    }

    fn read_threads(&mut self, body: &mut Body) -> Step<()> {
        for _ in 0..body.entries("threads")? {
            let (tid, first, mut clock) = (body.u64()?, self.thread_stays.len(), 0);
            let outcome: Step<()> = (0..body.events("context switches")?).try_for_each(|_| {
                // Three times, core, reason, state, a fiber's thread, and the waking core.
                let mut stay = body.short_record::<36>(if self.has_waking_cpu { 36 } else { 35 })?;
                let [woken, start, end] = [(); 3].map(|()| stay.advance(&mut clock).to_le_bytes());
                let (facts @ [_, reason, _], waking_cpu) = (stay.take(), stay.skip(8).take::<1>());
                if !NOT_A_STAY.contains(&reason) {
                    self.thread_stays.push(Record::BLANK.put(start).put(end).put(woken).put(facts).put(waking_cpu));
                }
                Ok(())
            });
            self.threads.insert(tid, first..self.thread_stays.len());
            outcome?;
        }
        Ok(())
    }

    fn read_cores(&mut self, body: &mut Body, names: &Names) -> Step<()> {
        let _all_stays = body.u64()?;
        for core in &mut self.cores {
            *core = self.core_stays.len()..self.core_stays.len();
            let mut clock = 0;
            for _ in 0..body.events("context switches")? {
                let mut stay = body.record::<18>()?;
                let [start, end] = [(); 2].map(|()| stay.advance(&mut clock).to_le_bytes());
                let tid = names.threads.scheduled_at(stay.u16());
                self.core_stays.push(Record::BLANK.put(start).put(end).put(tid.to_le_bytes()));
                core.end += 1;
            }
        }
        Ok(())
    }

    fn thread_on(&mut self, cpu: u8, time: Time) -> Option<u64> {
        let mut stay = last_by(&mut self.core_stays, &self.cores[usize::from(cpu)], time)?;
        let end = stay.skip(8).i64();
        (end == NEVER || time <= end).then(|| stay.u64())
    }

    /// A stay as its thread lists it.
    fn detailed(&mut self, tid: u64, mut stay: Record<28>, sink: &mut impl Sink) -> CoreStay {
        let (span, woken, [cpu, reason, state, waking_cpu]) =
            (Span::new(stay.i64(), stay.i64()), stay.i64(), stay.take());
        let wakeup = (woken != span.start).then(|| Wakeup {
            time: woken,
            waker: self.has_waking_cpu.then(|| self.thread_on(waking_cpu, woken)).flatten(),
        });
        let wait_reason =
            *self.reasons.entry(reason).or_insert_with(|| wait_reason(reason).map(|name| sink.name(name)));
        CoreStay { cpu: cpu.into(), tid, span, end_state: thread_state(state), wait_reason, wakeup }
    }

    fn pass_on_core(&mut self, cpu: usize, sink: &mut impl Sink) {
        let stays = self.cores[cpu].clone();
        for index in stays.clone() {
            let mut stay = self.core_stays.get(index);
            let (mut span, tid) = (Span::new(stay.i64(), stay.i64()), stay.u64());
            // A switch that the client could not time is at 0 ticks, which is long before the program's start.
            if span.start < 0 && (span.end == span.start || span.end == NEVER) {
                sink.anomaly(AnomalyKind::Untimed, "context switches", 1, None);
                continue;
            }
            if span.end == NEVER && index + 1 < stays.end {
                span.end = self.core_stays.get(index + 1).i64();
                sink.anomaly(AnomalyKind::MissedSwitch, "", 1, None);
            } else if span.end == NEVER {
                span.end = self.last_time;
            }
            let own = self.threads.get(&tid).and_then(|own| last_by(&mut self.thread_stays, own, span.start));
            let details = own.map(|own| self.detailed(tid, own, sink)).filter(|own| own.span.start == span.start);
            let (end_state, wait_reason, wakeup) =
                details.map_or((ThreadState::Unknown, None, None), |own| (own.end_state, own.wait_reason, own.wakeup));
            sink.stay(CoreStay { cpu: cpu as u32, tid, span, end_state, wait_reason, wakeup });
        }
    }

    /// Passes on the threads' stays that a cut has taken from their cores' lists.
    fn pass_on_unlisted(&mut self, sink: &mut impl Sink) {
        for (tid, stays) in std::mem::take(&mut self.threads) {
            for index in stays {
                let own = self.thread_stays.get(index);
                let stay = self.detailed(tid, own, sink);
                let last_listed = self.cores[stay.cpu as usize].clone().next_back();
                if stay.span.end >= 0
                    && last_listed.is_none_or(|last| self.core_stays.get(last).i64() < stay.span.start)
                {
                    sink.stay(stay);
                }
            }
        }
    }
}

fn name_threads(strings: &mut Strings, sink: &mut impl Sink) {
    for (tid, [_, name]) in strings.os_names.clone() {
        sink.describe_os_thread(tid, OsThread { pid: None, name: external_name(strings.bytes(name)) });
    }
}

fn read_processes(body: &mut Body, Names { strings, threads, .. }: &mut Names, sink: &mut impl Sink) -> Step<()> {
    for _ in 0..body.entries("threads")? {
        let (tid, pid) = (body.u64()?, body.u64()?);
        sink.describe_os_thread(tid, OsThread { pid: Some(pid), name: None });
        let names = strings.os_names.get(&tid).copied().filter(|_| pid != threads.pid);
        if let Some(name) = names.and_then(|[process, _]| external_name(strings.bytes(process))) {
            sink.name_process(pid, &name);
        }
    }
    Ok(())
}
