//! Who waited for each lock, and who held it.

use std::cmp::Reverse;

use itertools::Itertools;
use kymo_model::system::LockHold;
use kymo_model::{Catalog, LockId, Span, TrackId};
use kymo_store::{Selection, Trace};
use rustc_hash::FxHashMap;

use super::scan::pages;
use super::{Greatest, Progress};

/// Waits and holds, each cut to the span that was asked about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LockTimes {
    /// The waits that met a holder, or never ended.
    pub waits: u64,
    /// Their sum.
    pub wait_ns: u64,
    /// The holds.
    pub holds: u64,
    /// Their sum.
    pub hold_ns: u64,
    /// The longest of them.
    pub longest_hold_ns: u64,
    /// The sum of the waits of others, in which this was the last to hold the lock.
    pub caused_ns: u64,
}

impl LockTimes {
    fn add(&mut self, wait_ns: Option<u64>, hold_ns: Option<u64>) {
        if let Some(ns) = wait_ns {
            (self.waits, self.wait_ns) = (self.waits + 1, self.wait_ns.saturating_add(ns));
        }
        if let Some(ns) = hold_ns {
            (self.holds, self.hold_ns) = (self.holds + 1, self.hold_ns.saturating_add(ns));
            self.longest_hold_ns = self.longest_hold_ns.max(ns);
        }
    }
}

/// The locks of one name that are declared at one place.
#[derive(Clone, Debug, Default)]
pub struct LockRow {
    /// The first of them.
    pub lock: LockId,
    /// How many there are in the trace.
    pub instances: u64,
    /// Of all tracks.
    pub times: LockTimes,
    /// Of each track.
    pub tracks: FxHashMap<TrackId, LockTimes>,
    /// The longest waits.
    pub worst: Greatest<LockHold, 20>,
}

/// The use of every lock in a span.
#[derive(Clone, Debug)]
pub struct LockReport {
    span: Span,
    rows: Vec<LockRow>,
    /// Each lock's row. One that was never defined has the last.
    row_of: Vec<usize>,
}

impl LockReport {
    fn new(catalog: &Catalog, span: Span) -> LockReport {
        let (mut rows, mut alike) = (Vec::new(), FxHashMap::default());
        let ids = catalog.locks.iter().map(|(id, _)| id).chain([catalog.locks.next_id()]);
        let row_of = ids.map(|lock| {
            let site = &catalog.sites[catalog.locks[lock].site];
            let row = *alike.entry((catalog.lock_name(lock), &site.file, site.line)).or_insert_with(|| {
                rows.push(LockRow { lock, ..LockRow::default() });
                rows.len() - 1
            });
            rows[row].instances += 1;
            row
        });
        LockReport { span, row_of: row_of.collect(), rows }
    }

    fn add(&mut self, hold: &LockHold) {
        let within = |part: Span| part.overlaps(self.span).then(|| part.intersection(self.span).duration());
        let wait_ns = within(hold.wait()).filter(|_| hold.blocker.is_some() || hold.obtained.is_none());
        let hold_ns = hold.hold().and_then(within);
        let row = &mut self.rows[self.row_of[(hold.lock.0 as usize).min(self.row_of.len() - 1)]];
        row.times.add(wait_ns, hold_ns);
        row.tracks.entry(hold.track).or_default().add(wait_ns, hold_ns);
        let Some(ns) = wait_ns else { return };
        row.worst.offer(ns, *hold);
        if let Some(blocker) = hold.blocker {
            let caused = &mut row.tracks.entry(blocker).or_default().caused_ns;
            *caused = caused.saturating_add(ns);
        }
    }

    /// The locks that were used, the one most waited for first.
    pub fn ranked(&self) -> Vec<&LockRow> {
        let used = self.rows.iter().filter(|row| row.times.waits + row.times.holds > 0);
        used.sorted_by_key(|row| Reverse((row.times.wait_ns, row.times.hold_ns))).collect()
    }
}

/// Reads the waits and holds that overlap `span`.
pub fn locks<E>(trace: &Trace, span: Span, mut progress: impl Progress<LockReport, E>) -> Result<LockReport, E> {
    let mut report = LockReport::new(trace.catalog(), span);
    for (holds, share) in pages::<LockHold>(trace, Selection::during(span)) {
        holds.iter().for_each(|hold| report.add(hold));
        progress(share, &report)?;
    }
    Ok(report)
}
