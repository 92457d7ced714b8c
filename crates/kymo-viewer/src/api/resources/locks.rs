//! The locks, ranked by wait.

use kymo_analysis::resources::locks::{self, LockReport, LockRow, LockTimes};
use kymo_model::system::LockHold;
use kymo_model::{Catalog, TrackId};
use serde::Serialize;
use ts_rs::TS;

use super::span_or_all;
use crate::api::inspect::{SiteInfo, brief, site_info, track_name};
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::Session;

const MOST_LOCKS: usize = 500;
const MOST_THREADS: usize = 500;

#[derive(Serialize, TS)]
pub(super) struct LocksReply {
    /// The first 500.
    locks: Vec<LockUse>,
    /// How many were used.
    total: usize,
}

#[derive(Serialize, TS)]
struct LockUse {
    id: u32,
    name: String,
    site: SiteInfo,
    instances: u64,
    times: LockSums,
    /// At most 500: those that waited or made others wait for longest.
    threads: Vec<LockUser>,
    worst: Vec<LockWait>,
}

#[derive(Serialize, TS)]
struct LockUser {
    thread: String,
    times: LockSums,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct LockSums {
    waits: u64,
    wait_ns: u64,
    holds: u64,
    hold_ns: u64,
    longest_hold_ns: u64,
    caused_ns: u64,
}

#[derive(Serialize, TS)]
struct LockWait {
    /// All of it, even where it sticks out of the range.
    span: TimeSpan,
    track: u32,
    thread: String,
    blocker: Option<String>,
    obtained: bool,
}

fn sums(times: &LockTimes) -> LockSums {
    let LockTimes { waits, wait_ns, holds, hold_ns, longest_hold_ns, caused_ns } = *times;
    LockSums { waits, wait_ns, holds, hold_ns, longest_hold_ns, caused_ns }
}

fn lock_use(catalog: &Catalog, row: &LockRow) -> LockUse {
    let mut threads: Vec<_> = row.tracks.iter().collect();
    threads.sort_by_key(|&(track, it)| (std::cmp::Reverse((it.caused_ns.max(it.wait_ns), it.hold_ns)), track));
    let user = |(&track, times): (&TrackId, _)| LockUser { thread: track_name(catalog, track), times: sums(times) };
    let wait = |hold: &LockHold| LockWait {
        span: hold.wait().into(),
        track: hold.track.0,
        thread: track_name(catalog, hold.track),
        blocker: hold.blocker.map(|track| track_name(catalog, track)),
        obtained: hold.obtained.is_some(),
    };
    LockUse {
        id: row.lock.0,
        name: brief(catalog.lock_name(row.lock)),
        site: site_info(catalog, catalog.locks[row.lock].site),
        instances: row.instances,
        times: sums(&row.times),
        threads: threads.into_iter().take(MOST_THREADS).map(user).collect(),
        worst: row.worst.iter().map(wait).collect(),
    }
}

pub(super) fn locks(session: &Session, span: Option<TimeSpan>, work: &Work) -> Result<LocksReply, Stop> {
    let trace = session.trace();
    let reply = |report: &LockReport| {
        let ranked = report.ranked();
        let locks = ranked.iter().take(MOST_LOCKS).map(|row| lock_use(trace.catalog(), row)).collect();
        LocksReply { locks, total: ranked.len() }
    };
    let progress = |share, report: &LockReport| work.report(share, || Some(reply(report)));
    Ok(reply(&locks::locks(&trace, span_or_all(span), progress)?))
}
