//! Finds room for zones that need not nest with their neighbours, on extra lanes of their track.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use kymo_model::{AnomalyKind, Note, Sink, SiteId, Span, Time, Track, TrackId, TrackKind};
use kymo_store::zones::encode_note;

use crate::Ingest;

const MOST_LANES: usize = 1 << 16;
/// A zone tries the first lanes, and then some of the rest, which take turns.
const FIRST_LANES: usize = 64;
const OTHER_TRIES: usize = 256;
/// A prime. Neighbouring lanes are mostly taken together, so the tries lie apart.
const STRIDE: u64 = 2_654_435_761;
/// Intervals wait to be sorted until a flush, or until they are this many or their notes this large.
const MOST_WAITING: usize = 1 << 16;
const MOST_WAITING_NOTE_BYTES: usize = 16 << 20;

struct Interval {
    track: TrackId,
    span: Span,
    site: SiteId,
    notes: Range<usize>,
}

struct Lane {
    track: TrackId,
    /// When each of the intervals that are open on it ends, outermost first.
    ends: Vec<Time>,
}

#[derive(Default)]
pub struct Lanes {
    /// Each track's lanes, of which the first is the track itself.
    by_track: BTreeMap<TrackId, Vec<Lane>>,
    /// Where the next search beyond the first lanes starts.
    turn: usize,
    waiting: Vec<Interval>,
    notes: Vec<u8>,
}

impl Lanes {
    /// A track and its extra lanes.
    pub fn family(&self, track: TrackId) -> impl Iterator<Item = TrackId> {
        let extra = self.by_track.get(&track).into_iter().flatten().skip(1);
        [track].into_iter().chain(extra.map(|lane| lane.track))
    }

    /// Those of them whose open zones, if any, still wait for their ends.
    pub fn without_intervals(&self, track: TrackId) -> Vec<TrackId> {
        let Some(lanes) = self.by_track.get(&track) else { return vec![track] };
        lanes.iter().filter(|lane| lane.ends.is_empty()).map(|lane| lane.track).collect()
    }
}

impl Ingest {
    fn close_intervals(&mut self, lane: &mut Lane, until: Time) {
        while let Some(end) = lane.ends.pop_if(|end| *end <= until) {
            self.end(lane.track, end);
        }
    }

    /// One of a track's lanes on which a zone can begin at `start`: inside an interval that lasts until `end`, if
    /// that is known, or else on its own.
    pub(crate) fn find_lane(&mut self, track: TrackId, start: Time, end: Option<Time>) -> Option<TrackId> {
        let mut lanes = self.lanes.by_track.remove(&track).unwrap_or_else(|| vec![Lane { track, ends: Vec::new() }]);
        let (others, turn) = (lanes.len().saturating_sub(FIRST_LANES), self.lanes.turn);
        let spread = |turn| FIRST_LANES + ((turn % others) as u64 * STRIDE % others as u64) as usize;
        let other_tries = (turn..).take(others.min(OTHER_TRIES)).map(spread);
        let mut found = (0..lanes.len() - others).chain(other_tries).find(|&index| {
            let lane = &mut lanes[index];
            self.lanes.turn += usize::from(index >= FIRST_LANES);
            self.close_intervals(lane, start);
            let nesting = &self.tracks[lane.track.0 as usize];
            let fits = lane.ends.last().is_none_or(|&outer| end.is_some_and(|end| end <= outer));
            fits && nesting.last_time <= start && nesting.open_count() == lane.ends.len()
        });
        if found.is_none() && lanes.len() < MOST_LANES {
            let extra = Track { lane_of: Some(track), ..self.identities.track(track).clone() };
            found = Some(lanes.len());
            lanes.push(Lane { track: self.add_track(extra), ends: Vec::new() });
        }
        match found {
            None => self.anomalies.on_track(AnomalyKind::TooManyLanes, track, start),
            Some(1..) if self.identities.track(track).kind == TrackKind::Thread => {
                self.anomalies.on_track(AnomalyKind::OverlappingZones, track, start);
            }
            Some(_) => {}
        }
        let lane = found.map(|index| {
            lanes[index].ends.extend(end);
            lanes[index].track
        });
        self.lanes.by_track.insert(track, lanes);
        lane
    }

    pub(crate) fn add_interval(&mut self, track: TrackId, span: Span, site: SiteId, notes: &[Note<'_>]) {
        if span.is_empty() {
            self.anomalies.on_track(AnomalyKind::ClockWentBack, track, span.start);
        }
        let (span, notes_at) = (self.span_in_range(span, Some(track)), self.lanes.notes.len());
        notes.iter().for_each(|&note| encode_note(&mut self.lanes.notes, note));
        self.lanes.waiting.push(Interval { track, span, site, notes: notes_at..self.lanes.notes.len() });
        if self.lanes.waiting.len() >= MOST_WAITING || self.lanes.notes.len() >= MOST_WAITING_NOTE_BYTES {
            self.begin_intervals();
        }
    }

    fn begin_intervals(&mut self) {
        let (mut waiting, all_notes) = (std::mem::take(&mut self.lanes.waiting), std::mem::take(&mut self.lanes.notes));
        waiting.sort_by_key(|interval| (interval.track, interval.span.start, Reverse(interval.span.end)));
        for Interval { track, span, site, notes } in waiting {
            if let Some(lane) = self.find_lane(track, span.start, Some(span.end)) {
                self.begin(lane, span.start, site);
                self.annotate_zone(lane, None, |out| out.extend_from_slice(&all_notes[notes]));
            }
        }
    }

    /// Puts every interval so far on a lane, and ends it.
    pub(crate) fn place_intervals(&mut self) {
        self.begin_intervals();
        let mut by_track = std::mem::take(&mut self.lanes.by_track);
        by_track.values_mut().flatten().for_each(|lane| self.close_intervals(lane, Time::MAX));
        self.lanes.by_track = by_track;
    }
}
