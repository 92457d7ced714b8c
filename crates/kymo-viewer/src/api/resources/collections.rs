//! One process's garbage collections.

use kymo_analysis::resources::collections::{self, CollectionReport, Survival, collecting_processes, heap_plots};
use kymo_model::event::Collection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::span_or_all;
use super::trend::{TrendInfo, trend_info};
use crate::api::inspect::brief;
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::Session;

const MOST_HEAPS: usize = 8;

#[derive(Deserialize, TS)]
pub(super) struct CollectionsRequest {
    span: Option<TimeSpan>,
    /// Null for the first that collected.
    pid: Option<u64>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct CollectionsReply {
    pid: u64,
    /// The ids and names of all that collected.
    processes: Vec<(u64, String)>,
    range_ns: u64,
    whole: Mortality,
    generations: Vec<(u64, Mortality)>,
    /// The 500 that paused the program for longest.
    worst: Vec<CollectionRow>,
    pauses: u64,
    paused_ns: u64,
    /// Percentages, and the pause that so many do not exceed.
    percentiles: Vec<(u64, u64)>,
    longest_pause: Option<TimeSpan>,
    /// Lengths of window, and the least share of any such window that was left to the program.
    least_shares: Vec<(u64, f64)>,
    /// Plots, by their ids.
    heaps: Vec<(u32, TrendInfo)>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct Mortality {
    collections: u64,
    condemned_bytes: u64,
    survived_bytes: u64,
    mortality: Option<f64>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct CollectionRow {
    span: TimeSpan,
    track: u32,
    reason: String,
    pause_ns: u64,
    memory: Mortality,
}

fn mortality(survival: &Survival) -> Mortality {
    let Survival { collections, condemned_bytes, survived_bytes } = *survival;
    Mortality { collections, condemned_bytes, survived_bytes, mortality: survival.mortality() }
}

pub(super) fn collections(
    session: &Session,
    request: CollectionsRequest,
    work: &Work,
) -> Result<CollectionsReply, Stop> {
    let trace = &*session.trace();
    let (catalog, span, pids) = (trace.catalog(), span_or_all(request.span), collecting_processes(trace));
    let pid = request.pid.filter(|pid| pids.contains(pid)).or(pids.first().copied());
    let pid = pid.ok_or("This trace has no garbage collections.")?;
    let name = |pid: &u64| catalog.processes.get(pid).map_or_else(|| format!("process {pid}"), |name| brief(name));
    let row = |&Collection { track, span, reason, pause_ns, condemned_bytes, survived_bytes }: &_| CollectionRow {
        span: span.into(),
        track: track.0,
        reason: brief(&catalog.names[reason]),
        pause_ns,
        memory: mortality(&Survival { collections: 1, condemned_bytes, survived_bytes }),
    };
    let reply = |report: &CollectionReport| CollectionsReply {
        pid,
        processes: pids.iter().map(|pid| (*pid, name(pid))).collect(),
        range_ns: span.intersection(trace.span()).duration(),
        whole: mortality(&report.whole),
        generations: report.generations.iter().map(|(&number, survival)| (number, mortality(survival))).collect(),
        worst: report.worst.iter().map(row).collect(),
        pauses: report.pauses.count,
        paused_ns: report.pauses.total_ns,
        percentiles: [50, 90, 99].into_iter().filter_map(|at| Some((at, report.pauses.at(at)?))).collect(),
        longest_pause: report.longest_pause.map(TimeSpan::from),
        least_shares: report.least_shares.clone(),
        heaps: heap_plots(catalog, pid).take(MOST_HEAPS).map(|plot| (plot.0, trend_info(trace, plot, span))).collect(),
    };
    let progress = |share, report: &CollectionReport| work.report(share, || Some(reply(report)));
    Ok(reply(&collections::collections(trace, pid, span, progress)?))
}
