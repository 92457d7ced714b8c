//! Spans with ids, which may end on any thread. They share lanes, so that tracks grow only with how many are open at once.

use std::collections::BTreeSet;

use kymo_model::event::Key;
use kymo_model::{AnomalyKind, Sink, SiteId, Time, Track, TrackId, TrackKind};
use rustc_hash::FxHashMap;

use crate::Ingest;

const MOST_LANES: usize = 1 << 16;
/// A span that comes late finds some free lanes taken until after its begin. It tries this many.
const MOST_TRIES: usize = 64;

#[derive(Default)]
struct Group {
    free: BTreeSet<TrackId>,
    lane_count: usize,
}

#[derive(Default)]
pub struct Spans {
    first_lanes: FxHashMap<(u64, String), TrackId>,
    groups: FxHashMap<TrackId, Group>,
    open: FxHashMap<Key, TrackId>,
    /// How many were dropped and have not ended, so that their ends are not taken for mistakes.
    dropped: u64,
}

impl Spans {
    pub fn lane(&self, key: Key) -> Option<TrackId> {
        self.open.get(&key).copied()
    }
}

impl Ingest {
    pub(crate) fn first_lane(&mut self, pid: u64, name: &str) -> TrackId {
        let group = (pid, name.to_owned());
        self.spans.first_lanes.get(&group).copied().unwrap_or_else(|| {
            let lane = self.add_track(Track { name: name.to_owned(), kind: TrackKind::Async, pid, ..Track::default() });
            self.spans.first_lanes.insert(group, lane);
            self.spans.groups.insert(lane, Group { free: [lane].into(), lane_count: 1 });
            lane
        })
    }

    fn take_lane(&mut self, first: TrackId, time: Time) -> Option<TrackId> {
        let group = self.spans.groups.entry(first).or_default();
        let is_past = |lane: &TrackId| self.tracks[lane.0 as usize].last_time <= time;
        if let Some(lane) = group.free.iter().take(MOST_TRIES).copied().find(is_past) {
            return group.free.take(&lane);
        }
        if group.lane_count >= MOST_LANES {
            self.spans.dropped += 1;
            self.anomalies.on_track(AnomalyKind::TooManySpans, first, time);
            return None;
        }
        group.lane_count += 1;
        Some(self.add_track(Track { lane_of: Some(first), ..self.identities.track(first).clone() }))
    }

    pub(crate) fn begin_span(&mut self, key: Key, first: TrackId, time: Time, site: SiteId) -> Option<TrackId> {
        let time = self.in_range(time, Some(first));
        let lane = self.spans.lane(key).or_else(|| self.take_lane(first, time))?;
        self.spans.open.insert(key, lane);
        self.begin(lane, time, site);
        Some(lane)
    }

    pub(crate) fn end_span(&mut self, key: Key, time: Time, site: Option<SiteId>) {
        let time = self.in_range(time, None);
        let Some(lane) = self.spans.lane(key) else {
            match self.spans.dropped.checked_sub(1) {
                Some(dropped) => self.spans.dropped = dropped,
                None => self.anomalies.add(AnomalyKind::UnmatchedEnd, "spans with ids", 1, None, Some(time)),
            }
            return;
        };
        match site {
            Some(site) => self.end_site(lane, time, site),
            None => self.end(lane, time),
        }
        if self.tracks[lane.0 as usize].open_count() == 0 {
            self.spans.open.remove(&key);
            self.spans.groups.entry(self.identities.track(lane).lane_of.unwrap_or(lane)).or_default().free.insert(lane);
        }
    }
}
