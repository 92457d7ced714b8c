//! When a thread was not doing its own work, and why.

use std::collections::BTreeMap;

use itertools::Itertools;
use kymo_model::system::{LockHold, Turn};
use kymo_model::{Gap, GapKind, Span, Time, TrackId, TrackKind};
use kymo_store::{LongTurn, Selection, Trace};

use super::population::Instance;
use super::sentence::{Sentence, Word, say};
use crate::ordered::Direction::Forwards;
use crate::resources::scan::pages;
use crate::{gc, ordered, sched};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wait<'a> {
    /// Nothing is known: its events were lost.
    Lost,
    Recorder,
    Gc,
    /// By name, so that like locks count together.
    Lock(&'a str),
    Runnable,
    Blocked,
}

/// Stretches that do not overlap, by their start. What is painted first stays.
#[derive(Default)]
struct Canvas<'a>(BTreeMap<Time, (Time, Wait<'a>)>);

impl<'a> Canvas<'a> {
    fn paint(&mut self, Span { start, mut end }: Span, wait: Wait<'a>) {
        while start < end {
            let before = self.0.range(..end).next_back().map(|(&start, &(end, _))| Span::new(start, end));
            let free_from = before.map_or(start, |before| before.end.max(start));
            self.0.extend((free_from < end).then_some((free_from, (end, wait))));
            end = before.map_or(start, |before| before.start);
        }
    }
}

/// A track's waits for locks that another held.
pub fn lock_waits(trace: &Trace, track: TrackId, span: Span) -> impl Iterator<Item = LockHold> {
    ordered::rows(trace, Selection::of(track, span), Forwards).filter(move |hold| waited(hold, span))
}

fn waited(hold: &LockHold, span: Span) -> bool {
    (hold.blocker.is_some() || hold.obtained.is_none()) && hold.wait().overlaps(span)
}

/// A track's waits in `span`, in order. Where two reasons hold at once, the more telling one is given.
pub fn of(trace: &Trace, track: TrackId, span: Span) -> Vec<(Span, Wait<'_>)> {
    of_tracks(trace, &[track], span).flat_map(|(_, waits)| waits).collect()
}

/// The same for each of some tracks that has any. Tracks share pages, and this reads each once.
pub fn of_tracks<'a>(
    trace: &'a Trace,
    tracks: &[TrackId],
    span: Span,
) -> impl Iterator<Item = (TrackId, impl Iterator<Item = (Span, Wait<'a>)>)> {
    let (catalog, mut canvases) = (trace.catalog(), BTreeMap::<TrackId, Canvas<'a>>::new());
    let mut paint =
        |track, stretch: Span, wait| canvases.entry(track).or_default().paint(stretch.intersection(span), wait);
    let selection = Selection { span, keys: tracks.iter().copied().collect() };
    for gap in ordered::rows::<Gap>(trace, selection.clone(), Forwards) {
        let wait = if gap.kind == GapKind::Lost { Wait::Lost } else { Wait::Recorder };
        paint(gap.track, Span::new(gap.start, gap.end), wait);
    }
    for (pid, tracks) in tracks.iter().copied().into_group_map_by(|&track| catalog.tracks[track].pid) {
        gc::pauses(trace, pid, span).for_each(|pause| tracks.iter().for_each(|&track| paint(track, pause, Wait::Gc)));
    }
    for hold in pages(trace, selection).flat_map(|(holds, _)| holds).filter(|hold| waited(hold, span)) {
        paint(hold.track, hold.wait(), Wait::Lock(catalog.lock_name(hold.lock)));
    }
    let threads = tracks.iter().filter_map(|&track| Some((sched::thread_of(catalog, track)?, track))).into_group_map();
    let selection = Selection { span, keys: threads.keys().map(|&tid| tid as u32).collect() };
    let long = pages(trace, selection.clone()).flat_map(|(turns, _)| turns).map(|LongTurn(turn)| turn);
    for turn in pages::<Turn>(trace, selection).flat_map(|(turns, _)| turns).chain(long) {
        for &track in threads.get(&turn.tid).into_iter().flatten() {
            paint(track, turn.blocked(), Wait::Blocked);
            paint(track, turn.runnable(), Wait::Runnable);
        }
    }
    let waits = |canvas: Canvas<'a>| canvas.0.into_iter().map(|(start, (end, wait))| (Span::new(start, end), wait));
    canvases.into_iter().map(move |(track, canvas)| (track, waits(canvas)))
}

/// Whether the trace tells when the track's thread was on a core, at any time in `span`.
pub fn is_scheduled(trace: &Trace, track: TrackId, span: Span) -> bool {
    sched::thread_of(trace.catalog(), track)
        .is_some_and(|tid| sched::turns(trace, tid, span, Forwards).next().is_some())
}

/// What the trace lacks around an instance.
pub fn notes(trace: &Trace, instance: &Instance) -> Vec<Sentence> {
    let Some(track) = instance.track else { return vec![say!["No thread's zones go with these frames."]] };
    let tracks = &trace.catalog().tracks;
    let mut lost: BTreeMap<TrackId, u64> = BTreeMap::new();
    for gap in
        ordered::rows::<Gap>(trace, Selection::during(instance.span), Forwards).filter(|gap| gap.kind == GapKind::Lost)
    {
        *lost.entry(gap.track).or_default() += Span::new(gap.start, gap.end).intersection(instance.span).duration();
    }
    let tell = |(track, ns): (TrackId, u64)| {
        say!["The events of ", Word::name(&tracks[track].name), " were lost for ", ns, " of it."]
    };
    let is_blind = tracks[track].kind == TrackKind::Thread && !is_scheduled(trace, track, instance.span);
    let blind = is_blind
        .then(|| say!["The trace has no context switches here, so a zone that seems slower may have been waiting."]);
    lost.into_iter().map(tell).chain(blind).collect()
}
