//! CPU time by thread and by process, added up a slice of time after another.

use kymo_model::Span;
use kymo_store::Trace;
use rustc_hash::FxHashMap;

use crate::sched::{ThreadTimes, thread_times};
use crate::{Identities, StatsQuery};

/// How each thread spent some spans.
#[derive(Clone, Debug, Default)]
pub struct CpuReport(FxHashMap<u64, ThreadTimes>);

/// One process's threads.
#[derive(Clone, Debug, Default)]
pub struct ProcessTimes<'a> {
    /// The sum of their times and counts.
    pub sum: ThreadTimes,
    /// Each of them.
    pub threads: Vec<&'a ThreadTimes>,
}

fn add(sum: &mut ThreadTimes, more: &ThreadTimes) {
    sum.running_ns = sum.running_ns.saturating_add(more.running_ns);
    sum.runnable_ns = sum.runnable_ns.saturating_add(more.runnable_ns);
    sum.blocked_ns = sum.blocked_ns.saturating_add(more.blocked_ns);
    sum.stays += more.stays;
    sum.preemptions += more.preemptions;
    sum.migrations += more.migrations;
    for (sums, counts) in [(&mut sum.wakers, &more.wakers), (&mut sum.preemptors, &more.preemptors)] {
        counts.iter().for_each(|(&tid, count)| *sums.entry(tid).or_default() += count);
    }
}

impl CpuReport {
    /// Adds a span that shares no nanosecond with those before.
    pub fn add(&mut self, trace: &Trace, span: Span) {
        for times in thread_times(trace, &StatsQuery { span, ..StatsQuery::default() }) {
            add(
                self.0.entry(times.tid).or_insert_with(|| ThreadTimes { tid: times.tid, ..Default::default() }),
                &times,
            );
        }
    }

    /// The threads by their process's id. Those whose process is not known are together.
    pub fn processes(&self, identities: &Identities<'_>) -> FxHashMap<Option<u64>, ProcessTimes<'_>> {
        let mut processes = FxHashMap::<_, ProcessTimes<'_>>::default();
        for times in self.0.values() {
            let process = processes.entry(identities.of(times.tid).pid).or_default();
            add(&mut process.sum, times);
            process.threads.push(times);
        }
        processes
    }
}
