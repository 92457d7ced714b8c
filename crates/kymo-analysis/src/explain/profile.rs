//! Divides a stretch of one track's time among call paths and waits. The shares add up to the stretch.

use std::collections::BTreeMap;

use kymo_model::{Span, Time, TrackId};
use kymo_store::{Selection, Trace};

use super::population::Instance;
use super::waits::{self, Wait};
use crate::paths::{Account, PathId, Paths, grown};

/// The time that went to one thing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub ns: u64,
    /// Its longest stretch, and the path that was open then.
    pub longest: Span,
    pub path: PathId,
}

impl Spent {
    #[inline]
    fn add(&mut self, span: Span, path: PathId) {
        self.ns += span.duration();
        if span.duration() > self.longest.duration() {
            (self.longest, self.path) = (span, path);
        }
    }
}

#[derive(Default)]
pub struct Profile<'a> {
    /// By path: the time for which it was innermost, and did not wait.
    pub running: Vec<Spent>,
    /// By path.
    pub calls: Vec<u64>,
    /// Blocking is told apart by its path. The other waits are not the path's doing, and all go under the root.
    pub waits: BTreeMap<(Wait<'a>, PathId), Spent>,
    /// The waits to come, the last first.
    pending: Vec<(Span, Wait<'a>)>,
    now: Time,
}

impl Account for Profile<'_> {
    #[inline]
    fn call(&mut self, path: PathId) {
        *grown(&mut self.calls, path) += 1;
    }

    #[inline]
    fn spend(&mut self, _: TrackId, path: PathId, Span { mut start, end }: Span) {
        while let Some(&(span, wait)) = self.pending.last().filter(|(span, _)| span.start < end) {
            grown(&mut self.running, path).add(Span::new(start, span.start), path);
            let part = span.intersection(Span::new(start, end));
            self.waits
                .entry((wait, if wait == Wait::Blocked { path } else { Paths::ROOT }))
                .or_default()
                .add(part, path);
            start = part.end;
            if self.pending.pop_if(|(span, _)| span.end <= end).is_none() {
                break;
            }
        }
        grown(&mut self.running, path).add(Span::new(start, end), path);
        self.now = end;
    }
}

impl<'a> Profile<'a> {
    pub fn of(trace: &'a Trace, paths: &mut Paths, &Instance { span, track, depth, .. }: &Instance) -> Profile<'a> {
        track.map_or_else(Profile::default, |track| Profile::of_track(trace, paths, track, span, depth))
    }

    pub fn of_track(trace: &'a Trace, paths: &mut Paths, track: TrackId, span: Span, depth: u16) -> Profile<'a> {
        let pending = waits::of(trace, track, span).into_iter().rev().collect();
        let mut profile = Profile { pending, now: span.start, ..Profile::default() };
        paths.sweep(trace, &Selection::of(track, span), depth, &mut profile);
        // A track with no zones near is not swept.
        profile.spend(track, Paths::ROOT, Span::new(profile.now, span.end));
        profile
    }

    pub fn running(&self, path: PathId) -> Spent {
        self.running.get(path).copied().unwrap_or_default()
    }

    pub fn blocked(&self, path: PathId) -> Spent {
        self.waits.get(&(Wait::Blocked, path)).copied().unwrap_or_default()
    }

    pub fn calls(&self, path: PathId) -> u64 {
        self.calls.get(path).copied().unwrap_or(0)
    }

    /// The deepest path that has most of the time that was run in zones.
    pub fn busiest_path(&self, paths: &Paths) -> PathId {
        let totals = paths.totals(self.running.iter().map(|spent| spent.ns));
        let in_zones = totals[Paths::ROOT] - self.running(Paths::ROOT).ns;
        let greatest = (1..totals.len()).filter(|&path| totals[path] > 0).max_by_key(|&path| totals[path]);
        (1..totals.len()).rfind(|&path| totals[path] > in_zones / 2).or(greatest).unwrap_or(Paths::ROOT)
    }
}
