//! CPU time by process and thread.

use kymo_analysis::Identities;
use kymo_analysis::resources::cpu::{CpuReport, ProcessTimes};
use kymo_analysis::sched::{ThreadTimes, most_often};
use kymo_analysis::timeline::slices;
use kymo_store::{Selection, Table};
use serde::Serialize;
use ts_rs::TS;

use super::span_or_all;
use crate::api::inspect::{brief, thread_title};
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::Session;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct CpuReply {
    processes: Vec<ProcessUse>,
    /// The length of the part of the span that lies within the trace.
    range_ns: u64,
}

#[derive(Serialize, TS)]
struct ProcessUse {
    /// Its id is null for the threads whose process is not known.
    sum: CpuUse,
    traced: bool,
    threads: Vec<CpuUse>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct CpuUse {
    id: Option<u64>,
    name: Option<String>,
    running_ns: u64,
    runnable_ns: u64,
    blocked_ns: u64,
    stays: u64,
    preemptions: u64,
    migrations: u64,
    /// The thread that did so most often.
    woken_by: Option<String>,
    preempted_by: Option<String>,
}

fn process_use(identities: &Identities<'_>, (pid, process): (Option<u64>, ProcessTimes<'_>)) -> ProcessUse {
    let cpu_use = |id, name: Option<&str>, times: &ThreadTimes| CpuUse {
        id,
        name: name.map(brief),
        running_ns: times.running_ns,
        runnable_ns: times.runnable_ns,
        blocked_ns: times.blocked_ns,
        stays: times.stays,
        preemptions: times.preemptions,
        migrations: times.migrations,
        woken_by: most_often(&times.wakers).map(|tid| thread_title(identities, tid)),
        preempted_by: most_often(&times.preemptors).map(|tid| thread_title(identities, tid)),
    };
    let identity = process.threads.first().map(|times| identities.of(times.tid));
    ProcessUse {
        sum: cpu_use(pid, identity.and_then(|it| it.process), &process.sum),
        traced: identity.is_some_and(|it| it.is_traced),
        threads: process.threads.iter().map(|it| cpu_use(Some(it.tid), identities.of(it.tid).thread, it)).collect(),
    }
}

pub(super) fn cpu(session: &Session, span: Option<TimeSpan>, work: &Work) -> Result<CpuReply, Stop> {
    let trace = session.trace();
    let (span, identities) = (span_or_all(span).intersection(trace.span()), Identities::new(trace.catalog()));
    let reply = |report: &CpuReport| CpuReply {
        processes: report.processes(&identities).into_iter().map(|it| process_use(&identities, it)).collect(),
        range_ns: span.duration(),
    };
    let mut report = CpuReport::default();
    for (slice, share) in slices(&trace, &[Table::TURNS], &Selection::during(span)) {
        report.add(&trace, slice);
        work.report(share, || Some(reply(&report)))?;
    }
    Ok(reply(&report))
}
