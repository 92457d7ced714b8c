//! Nests a track's complete events, which come in the order of their starts.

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
    extra: Vec<Lane>,
}

impl Lanes {
    pub fn new(track: TrackId) -> Lanes {
        Lanes { own: Lane { track, ends: Vec::new() }, extra: Vec::new() }
    }

    /// Ends the zones that end by `until`.
    pub fn close(&mut self, sink: &mut impl Sink, until: Time) {
        self.own.close(sink, until);
        self.extra.iter_mut().for_each(|lane| lane.close(sink, until));
        self.extra.retain(|lane| !lane.ends.is_empty());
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
        let is_around = |lane: &&mut Lane| lane.ends.last().is_some_and(|&outer| end <= outer);
        let around = [&mut self.own].into_iter().chain(&mut self.extra).find(is_around);
        let lane = match around {
            Some(lane) if lane.ends.len() >= MAX_DEPTH => {
                sink.anomaly(AnomalyKind::TooDeep, "", 1, Some((track, start)));
                return None;
            }
            Some(lane) => lane,
            None => self.extra.push_mut(Lane { track: sink.free_lane(track, start)?, ends: Vec::new() }),
        };
        lane.ends.push(end);
        Some(lane.track)
    }

    /// The innermost zone that holds a time, its end included. The track's own lane goes first.
    pub fn enclosing(&mut self, sink: &mut impl Sink, time: Time) -> Option<ZoneId> {
        self.close(sink, time.saturating_sub(1));
        [&self.own].into_iter().chain(&self.extra).find_map(|lane| sink.open_zone(lane.track))
    }
}
