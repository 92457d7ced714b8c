//! Follows a wait to what it waited for, from thread to thread.

use itertools::Itertools;
use kymo_model::system::{LockHold, Sample};
use kymo_model::{Span, StackId, Time, TrackId, TrackKind};
use kymo_store::zones::{Zone, ZonePage};
use kymo_store::{Selection, Table, Trace};

use super::profile::Profile;
use super::sentence::{Sentence, Word, say};
use super::waits::{self, Wait};
use crate::ordered::Direction::Forwards;
use crate::paths::{PathId, Paths};
use crate::{Identities, ordered, samples, sched};

const MOST_HOPS: usize = 4;
/// The stack at a thread's blocking is taken at most this long before or after its switch.
const BLOCKING_SLACK: Time = 50_000;
/// A thread notices at most this much later that what it waits for is done, or a tenth of its wait.
const NOTICE_NS: u64 = 300_000;
const LEAST_SAMPLES: u64 = 3;

/// The name of a path's innermost zone.
pub fn zone_name<'a>(trace: &'a Trace, paths: &Paths, path: PathId) -> Option<&'a str> {
    paths.step(path).map(|(_, site)| trace.catalog().sites[site].name.as_str())
}

fn greatest<K: Ord + std::hash::Hash>(amounts: impl Iterator<Item = (K, u64)>) -> Option<(u64, K)> {
    amounts.into_grouping_map().sum().into_iter().map(|(key, sum)| (sum, key)).max()
}

/// One stretch of one track.
#[derive(Clone, Copy)]
pub struct Trail<'a> {
    pub trace: &'a Trace,
    pub track: TrackId,
    pub span: Span,
    /// How many threads lie behind it.
    pub hops: usize,
}

impl<'a> Trail<'a> {
    fn overlap(self, other: Span) -> u64 {
        other.intersection(self.span).duration()
    }

    fn on(self, track: TrackId, span: Span) -> Trail<'a> {
        Trail { track, span: span.intersection(self.span), hops: self.hops + 1, ..self }
    }

    fn thread_name(self, tid: u64) -> String {
        let identity = Identities::new(self.trace.catalog()).of(tid);
        identity.thread.or(identity.process).map_or_else(|| format!("thread {tid}"), str::to_owned)
    }

    /// "`loader` in `decode_png`", and what held that up in turn.
    fn activity(self) -> Sentence {
        let mut paths = Paths::default();
        let profile = Profile::of_track(self.trace, &mut paths, self.track, self.span, 0);
        let wait = profile.waits.iter().find(|(_, spent)| spent.ns > self.span.duration() / 2);
        let path = wait.map_or_else(|| profile.busiest_path(&paths), |(_, spent)| spent.path);
        let further = wait.filter(|_| self.hops < MOST_HOPS);
        say![
            Word::name(&self.trace.catalog().tracks[self.track].name),
            zone_name(self.trace, &paths, path).map(|zone| say![" in ", Word::name(zone)]),
            further.map(|(&(wait, _), spent)| say![", which ", Trail { span: spent.longest, ..self }.tell(wait)]),
        ]
    }

    /// What the track did, as the rest of a sentence about it.
    pub fn tell(self, wait: Wait<'_>) -> Sentence {
        match wait {
            Wait::Lost => say!["cannot be accounted for, as its events were lost"],
            Wait::Recorder => say!["waited for the recorder to make room"],
            Wait::Gc => say!["was paused by the garbage collector"],
            Wait::Lock(name) => {
                say!["waited for lock ", Word::name(name), self.holder().map(|it| say![", held by ", it.activity()])]
            }
            Wait::Runnable => match self.occupant() {
                Some((name, activity)) => {
                    say!["waited for a core, taken by ", activity.unwrap_or(Word::Name(name).into())]
                }
                None => say!["waited for a core, taken by a thread that the trace does not name"],
            },
            Wait::Blocked => {
                say!["was blocked", self.waker().map(|it| say![" until woken by ", it]).or_else(|| self.likely_work())]
            }
        }
    }

    /// The track that held the awaited lock for longest.
    fn holder(self) -> Option<Trail<'a>> {
        let wait = waits::lock_waits(self.trace, self.track, self.span).max_by_key(|hold| self.overlap(hold.wait()))?;
        let holds = ordered::rows::<LockHold>(self.trace, Selection::during(self.span), Forwards);
        let others = holds.filter(|hold| hold.lock == wait.lock && hold.track != self.track);
        let longest =
            others.filter_map(|hold| Some((hold.track, hold.hold()?))).max_by_key(|(_, held)| self.overlap(*held));
        longest.or(wait.blocker.map(|track| (track, self.span))).map(|(track, held)| self.on(track, held))
    }

    /// The name of the thread that had the core meanwhile and, if it was traced, what it did.
    pub fn occupant(self) -> Option<(String, Option<Sentence>)> {
        let turn = sched::turn_at(self.trace, sched::thread_of(self.trace.catalog(), self.track)?, self.span.start)?;
        let stays = turn.cpu.into_iter().flat_map(|cpu| sched::core_stays(self.trace, cpu, self.span, Forwards));
        let longest = greatest(stays.map(|stay| (stay.tid, self.overlap(stay.span))));
        let longest = longest.filter(|(ns, _)| *ns > self.span.duration() / 4).map(|(_, tid)| tid);
        let tid = longest.or(turn.cause.filter(|_| turn.was_preempted()))?;
        let track = sched::track_of(self.trace, tid, self.span.end);
        // It ran, so whatever else it waited for is beside the point.
        Some((
            self.thread_name(tid),
            track.map(|track| Trail { hops: MOST_HOPS, ..self.on(track, self.span) }.activity()),
        ))
    }

    fn waker(self) -> Option<Sentence> {
        let tid =
            sched::turn_at(self.trace, sched::thread_of(self.trace.catalog(), self.track)?, self.span.start)?.cause?;
        Some(match sched::track_of(self.trace, tid, self.span.end) {
            Some(track) => self.on(track, self.span).activity(),
            None => Word::Name(self.thread_name(tid)).into(),
        })
    }

    /// The zones of this process's other tracks of some kind that overlap the stretch.
    fn zones_beside(self, kind: TrackKind, mut visit: impl FnMut(TrackId, &Zone)) {
        let tracks = &self.trace.catalog().tracks;
        let others =
            tracks.iter().filter(|(id, it)| *id != self.track && it.kind == kind && it.pid == tracks[self.track].pid);
        let selection = Selection { span: self.span, keys: others.map(|(id, _)| id).collect() };
        self.trace.visit_pages(self.trace.roots(Table::ZONES), &selection, |page: &ZonePage| {
            for run in page.selected_runs(&selection) {
                let zones = run.zones.iter().filter(|zone| !zone.is_continued() && self.span.overlaps(zone.span()));
                zones.for_each(|zone| visit(run.track(), zone));
            }
        });
    }

    fn ends_with(self, zone: &Zone) -> bool {
        zone.end <= self.span.end && zone.end.abs_diff(self.span.end) <= NOTICE_NS.max(self.span.duration() / 10)
    }

    /// With no wake-ups to go by: a zone on another thread that filled most of the stretch, and ended just before it.
    pub fn likely_work(self) -> Option<Sentence> {
        let mut found = None;
        self.zones_beside(TrackKind::Thread, |track, zone| {
            let fits = self.ends_with(zone) && self.overlap(zone.span()) > self.span.duration() / 2;
            found = found.max(fits.then_some((zone.end, track)));
        });
        let (_, track) = found.filter(|_| self.hops < MOST_HOPS)?;
        Some(say![", perhaps waiting for ", self.on(track, self.span).activity()])
    }

    /// What the GPU ran, if it was busy for nearly all of the stretch and finished something just before its end.
    pub fn gpu_work(self) -> Option<&'a str> {
        let (mut outermost, mut has_finished) = (Vec::new(), false);
        self.zones_beside(TrackKind::Gpu, |track, zone| {
            has_finished |= self.ends_with(zone);
            outermost.extend((zone.depth == 0).then(|| (track, self.overlap(zone.span()))));
        });
        let (_, track) =
            greatest(outermost.into_iter()).filter(|(ns, _)| has_finished && *ns >= self.span.duration() / 4 * 3)?;
        let mut paths = Paths::default();
        let path = Profile::of_track(self.trace, &mut paths, track, self.span, 0).busiest_path(&paths);
        zone_name(self.trace, &paths, path)
    }

    /// The stack at which the thread blocked, at the stretch's start.
    pub fn blocking_stack(self) -> Option<StackId> {
        let near = Span::new(self.span.start - BLOCKING_SLACK, (self.span.start + BLOCKING_SLACK).min(self.span.end));
        let samples = ordered::rows::<Sample>(self.trace, Selection::of(self.track, near), Forwards);
        samples
            .filter(|sample| sample.blocking)
            .min_by_key(|sample| sample.time.abs_diff(self.span.start))
            .map(|it| it.stack)
    }

    /// A stack in the function that has most of the stretch's samples.
    pub fn hottest_stack(self) -> Option<StackId> {
        let counts = samples::stack_counts(self.trace, &Selection::of(self.track, self.span), false);
        let innermost = |stack| samples::functions(self.trace.catalog(), stack).next();
        let (count, function) = greatest(counts.iter().map(|(&(_, stack), &count)| (innermost(stack), count)))?;
        let stacks = counts.iter().filter(|((_, stack), _)| innermost(*stack) == function);
        let (_, stack) = stacks.map(|(&(_, stack), &count)| (count, stack)).max()?;
        (count >= LEAST_SAMPLES && 2 * count > counts.values().sum()).then_some(stack)
    }
}
