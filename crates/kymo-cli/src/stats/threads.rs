//! `kymo stats --threads`.

use kymo_analysis::sched::{most_often, thread_times};
use kymo_analysis::{Identities, StatsQuery};
use kymo_store::Trace;

use super::time_column;
use crate::report::{Column, Datum, Format, Report, tell};

pub fn print(trace: &Trace, query: &StatsQuery, format: Format) -> anyhow::Result<()> {
    let (mut threads, identities) = (thread_times(trace, query), Identities::new(trace.catalog()));
    threads.sort_by_key(|times| !identities.of(times.tid).is_traced);
    let mut columns =
        vec![Column::text("thread"), Column::number("tid"), Column::text("process"), Column::number("pid")];
    columns.extend(["running_ns", "runnable_ns", "blocked_ns"].map(|name| time_column(name, format)));
    columns.extend(["stays", "preemptions", "migrations"].map(Column::number));
    columns.extend(["woken_by", "preempted_by"].map(Column::text));
    let name =
        |tid: u64| Datum::Text(identities.of(tid).thread.map_or_else(|| format!("thread {tid}").into(), Into::into));
    let mut report = Report::start(format, columns)?;
    for times in &threads {
        let identity = identities.of(times.tid);
        let mut data = vec![
            name(times.tid),
            Datum::Int(times.tid.into()),
            identity.process.map_or(Datum::Null, |name| Datum::Text(name.into())),
            identity.pid.map_or(Datum::Null, |pid| Datum::Int(pid.into())),
        ];
        data.extend([times.running_ns, times.runnable_ns, times.blocked_ns].map(Datum::Duration));
        data.extend([times.stays, times.preemptions, times.migrations].map(|count| Datum::Int(count.into())));
        data.extend([&times.wakers, &times.preemptors].map(|counts| most_often(counts).map_or(Datum::Null, name)));
        report.row(&data)?;
    }
    report.finish()?;
    if threads.is_empty() {
        tell(format_args!(
            "no context switches match; `kymo info` counts the trace's, and `kymo doctor` says what can be recorded"
        ));
    }
    Ok(())
}
