//! A zone by its id, and the zones around it and inside it.
//!
//! The index knows times and tracks, not ordinals. But a track's ordinals rise with the time of their begins, so any
//! page of the track tells on which side of it a wanted zone lies.

use std::collections::BTreeMap;
use std::ops::Range;

use kymo_model::{Span, Time, TrackId, ZoneId};
use kymo_store::zones::{Zone, ZonePage};
use kymo_store::{Selection, Table, Trace};

/// A zone and its place in its track's tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its id.
    pub id: ZoneId,
    /// The ordinal of the zone around it.
    pub parent: Option<u64>,
    /// Its times, site and depth.
    pub zone: Zone,
}

/// Consecutive zones of one track, and where to look for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    /// Their track.
    pub track: TrackId,
    /// Their ordinals. Of these, only the zones that start in `starts` belong.
    pub ordinals: Range<u64>,
    /// The time in which they begin.
    pub starts: Span,
}

impl From<&Member> for Stretch {
    fn from(&Member { id, zone, .. }: &Member) -> Stretch {
        Stretch { track: id.track, ordinals: id.ordinal..id.ordinal.saturating_add(1), starts: Span::at(zone.start) }
    }
}

/// The zone that has this id. It reads as many pages as a binary search takes steps.
pub fn find(trace: &Trace, id: ZoneId) -> Option<Member> {
    let mut window = Selection::of(id.track, Span::ALL);
    let (mut candidates, mut page) = (trace.roots(Table::ZONES), ZonePage::default());
    loop {
        candidates.retain(|entry| window.touches(entry));
        let middle = candidates.len().checked_sub(1)? / 2;
        candidates.select_nth_unstable_by_key(middle, |entry| entry.span().start);
        let entry = candidates.swap_remove(middle);
        if !entry.is_page() {
            candidates.extend(trace.children(&entry));
            continue;
        }
        trace.read_page(&entry, &mut page);
        for run in page.runs().filter(|run| run.track() == id.track) {
            let Some(index) = id.ordinal.checked_sub(run.head.first.ordinal).map(|index| index as usize) else {
                window.span.end = window.span.end.min(run.zones[0].start);
                continue;
            };
            match run.zones.get(index) {
                None => window.span.start = window.span.start.max(run.zones[run.zones.len() - 1].start),
                Some(zone) if zone.is_continued() => window.span = Span::at(zone.start),
                Some(&zone) => return Some(Member { id, parent: run.parents().nth(index)?, zone }),
            }
        }
    }
}

/// The zones of a track whose spans hold `time`, by ordinal.
fn open_at(trace: &Trace, track: TrackId, time: Time) -> BTreeMap<u64, Member> {
    let (selection, mut open) = (Selection::of(track, Span::at(time)), BTreeMap::new());
    trace.visit_pages(trace.roots(Table::ZONES), &selection, |page: &ZonePage| {
        for run in page.selected_runs(&selection) {
            let begun = run.zones.iter().take_while(|zone| zone.start <= time).zip(run.parents()).enumerate();
            for (index, (&zone, parent)) in begun.filter(|(_, (zone, _))| zone.end >= time && !zone.is_continued()) {
                open.insert(run.id(index).ordinal, Member { id: run.id(index), parent, zone });
            }
        }
    });
    open
}

/// A zone's parent, that one's parent and so on.
pub fn ancestors(trace: &Trace, of: &Member) -> Vec<Member> {
    let (mut line, mut open, mut child) = (Vec::new(), BTreeMap::new(), *of);
    while let Some(parent) = child.parent.filter(|&parent| parent < child.id.ordinal) {
        // One look finds them all, unless a zone ended before its child did.
        if !open.contains_key(&parent) {
            open = open_at(trace, child.id.track, child.zone.start);
        }
        let Some(&parent) = open.get(&parent) else { break };
        line.push(parent);
        child = parent;
    }
    line
}

/// A zone's children, theirs and so on: the zones that follow it, up to the first that is no deeper than it.
pub fn descendants(trace: &Trace, of: &Member) -> Stretch {
    let (track, first, mut last_start) = (of.id.track, of.id.ordinal.saturating_add(1), of.zone.end);
    loop {
        let later = open_at(trace, track, last_start).split_off(&first);
        let stranger = later.values().find(|later| later.zone.depth <= of.zone.depth);
        // A child that outlives its parent may go on to have children of its own.
        match later.values().map(|later| later.zone.end).max() {
            Some(end) if stranger.is_none() && end > last_start => last_start = end,
            _ => {
                let ordinals = first..stranger.map_or(u64::MAX, |stranger| stranger.id.ordinal);
                return Stretch { track, ordinals, starts: Span::new(of.zone.start, last_start) };
            }
        }
    }
}
