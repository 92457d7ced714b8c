//! Sets a slow instance's profile against typical ones, and ranks the differences.

use std::cmp::Reverse;

use kymo_model::{Span, TrackId};
use kymo_store::Trace;

use super::population::Instance;
use super::profile::{Profile, Spent};
use super::sentence::{Sentence, Word, say};
use super::trail::{Trail, zone_name};
use super::waits::{self, Wait};
use super::{Cause, Kind};
use crate::paths::{PathId, Paths};

const MOST_CAUSES: usize = 8;
/// A path has more calls if it has this many times the usual, and more than its caller's rise accounts for.
const MORE_CALLS: f64 = 1.25;
const NO_ZONE: &str = "(no zone)";

pub struct Comparison<'a> {
    pub trace: &'a Trace,
    pub paths: &'a Paths,
    pub instance: &'a Instance,
    pub slow: &'a Profile<'a>,
    pub typical: &'a [Profile<'a>],
}

/// One path's excess of running time.
#[derive(Clone, Copy, Default)]
struct Excess {
    /// What its own extra calls cost, with their descendants'.
    calls: i64,
    /// The rest of its own, and what its descendants have too little of to be causes.
    slower: i64,
    /// The longest stretch that goes with each.
    calls_at: Span,
    slower_at: Span,
    /// The part of `slower` that is its own.
    own: i64,
    /// The part of its excess of blocking that went to some path's `calls`.
    blocked_by_calls: i64,
}

fn longer(a: Span, b: Span) -> Span {
    std::cmp::max_by_key(a, b, |span| span.duration())
}

fn times(count: u64) -> String {
    if count == 1 { "once".into() } else { format!("{count} times") }
}

impl<'a> Comparison<'a> {
    fn usual(&self, measure: impl Fn(&Profile<'a>) -> u64) -> u64 {
        let mut values: Vec<u64> = self.typical.iter().map(measure).collect();
        values.sort_unstable();
        values.get(values.len().saturating_sub(1) / 2).copied().unwrap_or(0)
    }

    fn zone(&self, path: PathId) -> Option<&'a str> {
        zone_name(self.trace, self.paths, path)
    }

    /// The zone, with its parent if the instance has it under several; or else the thread.
    fn subject(&self, track: TrackId, path: PathId) -> Sentence {
        let Some((parent, site)) = self.paths.step(path) else {
            return Word::name(&self.trace.catalog().tracks[track].name).into();
        };
        let is_twin =
            |other| other != path && self.slow.calls(other) > 0 && self.paths.sites(other).next() == Some(site);
        let parent = self.zone(parent).filter(|_| (0..self.paths.count()).any(is_twin));
        say![Word::name(&self.trace.catalog().sites[site].name), parent.map(|name| say![" in ", Word::name(name)])]
    }

    /// The outermost zone of a path that a typical instance does not have.
    fn unusual_zone(&self, path: PathId) -> Option<&'a str> {
        let outwards = std::iter::successors(Some(path), |&path| self.paths.step(path).map(|(parent, _)| parent));
        self.zone(outwards.filter(|&path| self.slow.calls(path) > 0 && self.usual(|it| it.calls(path)) == 0).last()?)
    }

    fn cause(&self, kind: Kind, excess_ns: i64, path: PathId, place: Span, sentence: Sentence) -> Cause {
        let mut names: Vec<String> =
            self.paths.sites(path).map(|site| self.trace.catalog().sites[site].name.clone()).collect();
        names.reverse();
        let name = self.zone(path).unwrap_or(NO_ZONE).to_owned();
        Cause {
            kind,
            name,
            excess_ns,
            path: names,
            sentence,
            place: Some(place).filter(|it| !it.is_empty()),
            stack: None,
        }
    }

    fn trail(&self, track: TrackId, span: Span) -> Trail<'a> {
        Trail { trace: self.trace, track, span, hops: 0 }
    }

    fn gpu_cause(&self, track: TrackId, excess_ns: i64, path: PathId, place: Span) -> Option<Cause> {
        let work = self.trail(track, place).gpu_work().filter(|_| place.duration() >= excess_ns as u64 / 2)?;
        let sentence = say![self.subject(track, path), " waited for the GPU, which ran ", Word::name(work)];
        Some(Cause { name: work.to_owned(), ..self.cause(Kind::Gpu, excess_ns, path, place, sentence) })
    }

    fn wait_cause(&self, track: TrackId, wait: Wait<'_>, spent: &Spent, excess_ns: i64) -> Cause {
        let trail = self.trail(track, spent.longest);
        let (kind, name) = match wait {
            Wait::Lost => (Kind::Other, Some("lost events".into())),
            Wait::Recorder => (Kind::Other, Some("recorder".into())),
            Wait::Gc => (Kind::Gc, Some("garbage collector".into())),
            Wait::Lock(name) => (Kind::Lock, Some(name.into())),
            Wait::Runnable => {
                (Kind::Preempted, Some(trail.occupant().map_or("another process".into(), |(name, _)| name)))
            }
            Wait::Blocked => (Kind::Blocked, None),
        };
        let for_gpu =
            (wait == Wait::Blocked).then(|| self.gpu_cause(track, excess_ns, spent.path, spent.longest)).flatten();
        let cause = for_gpu.unwrap_or_else(|| {
            let unusual = self.unusual_zone(spent.path).filter(|_| wait == Wait::Blocked);
            let unusual = unusual.map(|zone| say!["; ", Word::name(zone), " usually does not run"]);
            let sentence = say![self.subject(track, spent.path), " ", trail.tell(wait), unusual];
            self.cause(kind, excess_ns, spent.path, spent.longest, sentence)
        });
        let stack = matches!(wait, Wait::Blocked | Wait::Lock(_)).then(|| trail.blocking_stack()).flatten();
        Cause { name: name.unwrap_or(cause.name), stack, ..cause }
    }

    /// Parents come before children, so the highest path whose calls rose takes what that rise cost below it too.
    fn running_excess(&self) -> Vec<Excess> {
        let mut excess = vec![Excess::default(); self.paths.count()];
        let mut risen: Vec<Option<(PathId, f64)>> = vec![None; self.paths.count()];
        for path in 0..self.paths.count() {
            let (spent, usual_ns) = (self.slow.running(path), self.usual(|it| it.running(path).ns));
            let (calls, usual_calls) = (self.slow.calls(path), self.usual(|it| it.calls(path)));
            let rise = if calls == 0 { 0.0 } else { calls as f64 / usual_calls as f64 };
            let inherited = self.paths.step(path).and_then(|(parent, _)| risen[parent]);
            risen[path] = match inherited {
                Some((owner, its_rise)) if rise <= MORE_CALLS * its_rise => Some((owner, its_rise)),
                _ => (rise >= MORE_CALLS).then_some((path, rise)),
            };
            let mut charge_calls = |spent: Spent, usual_ns: u64| {
                let extra = spent.ns as i64 - usual_ns as i64;
                let Some((owner, _)) = risen[path].filter(|_| extra > 0 && rise > 1.0) else { return 0 };
                let by_calls =
                    if usual_calls == 0 { extra } else { extra.min((usual_ns as f64 * (rise - 1.0)) as i64) };
                excess[owner].calls += by_calls;
                excess[owner].calls_at = longer(excess[owner].calls_at, spent.longest);
                by_calls
            };
            let own = spent.ns as i64 - usual_ns as i64 - charge_calls(spent, usual_ns);
            // Blocking in a zone that usually does not run is news in itself.
            if usual_calls > 0 {
                excess[path].blocked_by_calls =
                    charge_calls(self.slow.blocked(path), self.usual(|it| it.blocked(path).ns));
            }
            (excess[path].own, excess[path].slower, excess[path].slower_at) = (own, own, spent.longest);
        }
        excess
    }

    fn more_calls(&self, track: TrackId, path: PathId, excess: Excess) -> Cause {
        let usually = match self.usual(|it| it.calls(path)) {
            0 => ", and usually does not".into(),
            usual => format!(", against a usual {usual}"),
        };
        let sentence = say![self.subject(track, path), format!(" ran {}", times(self.slow.calls(path))), usually];
        self.cause(Kind::MoreCalls, excess.calls, path, excess.calls_at, sentence)
    }

    fn slower(&self, track: TrackId, path: PathId, excess: Excess) -> Cause {
        let (trail, subject) = (self.trail(track, excess.slower_at), self.subject(track, path));
        let cause = |sentence| self.cause(Kind::Slower, excess.slower, path, excess.slower_at, sentence);
        if excess.own < excess.slower / 2 {
            return cause(say!["the zones in ", subject, " ran slower"]);
        }
        if excess.own < self.slow.running(path).ns as i64 - self.usual(|it| it.running(path).ns) as i64 {
            return cause(say![subject, " also took longer each time"]);
        }
        let may_have_waited = !waits::is_scheduled(self.trace, track, self.instance.span);
        if let Some(cause) =
            may_have_waited.then(|| self.gpu_cause(track, excess.slower, path, excess.slower_at)).flatten()
        {
            return cause;
        }
        let sentence = say![
            subject,
            if path == Paths::ROOT { " ran for longer outside its zones: " } else { " ran slower: " },
            self.slow.running(path).ns,
            " of its own, against a usual ",
            self.usual(|it| it.running(path).ns),
            may_have_waited.then(|| trail.likely_work()).flatten(),
        ];
        Cause { stack: trail.hottest_stack(), ..cause(sentence) }
    }

    /// What is left. Mostly it is negative because a frame that was late did not wait for its turn.
    fn remainder(&self, excess_ns: i64) -> Cause {
        let spent_in = |profile: &Profile<'_>, path| profile.running(path).ns + profile.blocked(path).ns;
        let saved = |path| (self.usual(|it| spent_in(it, path)).saturating_sub(spent_in(self.slow, path)), path);
        let most_saved = (excess_ns < 0).then(|| (0..self.paths.count()).map(saved).max()).flatten();
        let sentence =
            match most_saved.filter(|(ns, _)| *ns > excess_ns.unsigned_abs() / 2).map(|(_, path)| self.zone(path)) {
                Some(Some(zone)) => say!["the remainder, mostly less time than usual in ", Word::name(zone)],
                Some(None) => say!["the remainder, mostly less time than usual outside zones"],
                None => say!["the remainder"],
            };
        Cause { name: "remainder".into(), ..self.cause(Kind::Other, excess_ns, Paths::ROOT, Span::EMPTY, sentence) }
    }

    /// Each difference of at least `least` nanoseconds, with a way to describe it: that reads the trace, and so waits
    /// until it is known to be wanted.
    fn differences(&self, track: TrackId, least: i64) -> Vec<(i64, Box<dyn FnOnce() -> Cause + '_>)> {
        let mut found: Vec<(i64, Box<dyn FnOnce() -> Cause>)> = Vec::new();
        let mut excesses = self.running_excess();
        for (key, spent) in &self.slow.waits {
            let ns = spent.ns as i64 - self.usual(|it| it.waits.get(key).map_or(0, |spent| spent.ns)) as i64;
            let ns = ns - excesses[key.1].blocked_by_calls;
            found.push((ns, Box::new(move || self.wait_cause(track, key.0, spent, ns))));
        }
        for path in (0..excesses.len()).rev() {
            let excess = excesses[path];
            found.push((excess.calls, Box::new(move || self.more_calls(track, path, excess))));
            found.push((excess.slower, Box::new(move || self.slower(track, path, excess))));
            let parent = self.paths.step(path).map(|(parent, _)| parent).filter(|&parent| parent != Paths::ROOT);
            if let Some(parent) = parent.filter(|_| excess.slower.abs() < least) {
                excesses[parent].slower += excess.slower;
            }
        }
        found.retain(|(ns, _)| *ns >= least);
        found
    }

    pub fn causes(&self, typical_ns: u64) -> Vec<Cause> {
        let excess = self.instance.span.duration() as i64 - typical_ns as i64;
        // An instance that is about as long as usual has only noise to rank.
        let track = self.instance.track.filter(|_| excess > typical_ns as i64 / 20);
        let least = (excess / 20).max(typical_ns as i64 / 50).max(1);
        let mut differences = track.map_or_else(Vec::new, |track| self.differences(track, least));
        differences.sort_by_key(|(ns, _)| Reverse(*ns));
        let mut causes: Vec<Cause> =
            differences.into_iter().take(MOST_CAUSES).map(|(_, describe)| describe()).collect();
        let left = excess - causes.iter().map(|cause| cause.excess_ns).sum::<i64>();
        causes.extend((left != 0).then(|| self.remainder(left)));
        causes
    }
}
