//! Nests a track's complete events, which come in the order of their starts.

use std::collections::BTreeMap;

use kymo_model::zone::MAX_DEPTH;
use kymo_model::{AnomalyKind, Sink, Time, TrackId, ZoneId};

struct Lane {
    track: TrackId,
    /// When each of its open zones ends, outermost first.
    ends: Vec<Time>,
}

impl Lane {
    #[inline(always)]
    fn close(&mut self, sink: &mut impl Sink, until: Time) {
        while let Some(end) = self.ends.pop_if(|end| *end <= until) {
            sink.end(self.track, end);
        }
    }
}

/// A track, and those of its extra lanes that are in use.
pub struct Lanes {
    own: Lane,
    /// By when the innermost zone of each ends.
    extra: BTreeMap<(Time, TrackId), Lane>,
}

impl Lanes {
    pub fn new(track: TrackId) -> Lanes {
        Lanes { own: Lane { track, ends: Vec::new() }, extra: BTreeMap::new() }
    }

    /// Ends the zones that end by `until`.
    pub fn close(&mut self, sink: &mut impl Sink, until: Time) {
        self.own.close(sink, until);
        while let Some(first) = self.extra.first_entry().filter(|first| first.key().0 <= until) {
            let mut lane = first.remove();
            lane.close(sink, until);
            self.keep(lane);
        }
    }

    fn keep(&mut self, lane: Lane) {
        self.extra.extend(lane.ends.last().copied().map(|end| ((end, lane.track), lane)));
    }

    /// The lane on which the caller is to begin a zone. It is ended from here.
    #[inline(always)]
    pub fn place(&mut self, sink: &mut impl Sink, start: Time, end: Time) -> Option<TrackId> {
        self.own.close(sink, start);
        if self.own.ends.last().is_some_and(|&outer| outer < end) || self.own.ends.len() >= MAX_DEPTH {
            return self.place_aside(sink, start, end);
        }
        self.own.ends.push(end);
        Some(self.own.track)
    }

    #[cold]
    fn place_aside(&mut self, sink: &mut impl Sink, start: Time, end: Time) -> Option<TrackId> {
        let track = self.own.track;
        self.close(sink, start);
        let is_inside_own = self.own.ends.last().is_some_and(|&outer| end <= outer);
        let tightest = self.extra.range((end, TrackId(0))..).next();
        if is_inside_own || tightest.is_some_and(|(_, lane)| lane.ends.len() >= MAX_DEPTH) {
            sink.anomaly(AnomalyKind::TooDeep, "", 1, Some((track, start)));
            return None;
        }
        let mut lane = match tightest.map(|(&key, _)| key).and_then(|key| self.extra.remove(&key)) {
            Some(lane) => lane,
            None => Lane { track: sink.free_lane(track, start)?, ends: Vec::new() },
        };
        lane.ends.push(end);
        let found = lane.track;
        self.keep(lane);
        Some(found)
    }

    /// The innermost zone that holds a time, its end included. The track's own lane goes first.
    pub fn enclosing(&mut self, sink: &mut impl Sink, time: Time) -> Option<ZoneId> {
        self.close(sink, time.saturating_sub(1));
        [&self.own].into_iter().chain(self.extra.values()).find_map(|lane| sink.open_zone(lane.track))
    }
}
