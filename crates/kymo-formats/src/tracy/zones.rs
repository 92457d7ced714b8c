//! Begins, ends and notes.
//!
//! An end or a note names no zone, and is about the innermost one. Only the C API can break that rule, and it sends
//! an id before each event, which leads to the zone's track and site.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kymo_model::{AnomalyKind, Note, Sink, SiteId, Time, TrackId};
use rustc_hash::FxHashMap;

use super::event::{Fields, Kind, Location, Width};
use super::protocol::Dialect;
use super::queries::Queries;
use super::sites::Sites;
use super::tracks::Tracks;

/// The most entries in each of the tables of zones with ids.
const MAX_IDS: usize = 1 << 20;

/// The tags of a plain begin and end in their shortest form, which make up nearly all of a busy program's stream.
#[derive(Clone, Copy)]
pub(super) struct ShortTags {
    begin: u8,
    end: u8,
    width: Width,
}

impl ShortTags {
    pub fn of(dialect: &Dialect) -> Option<ShortTags> {
        [Width::U16, Width::Only].into_iter().find_map(|width| {
            let begin = dialect.tag(Kind::ZoneBegin { width, location: Location::Static, stacked: false })?;
            Some(ShortTags { begin, end: dialect.tag(Kind::ZoneEnd(width))?, width })
        })
    }

    #[inline]
    pub fn contains(self, tag: u8) -> bool {
        tag == self.begin || tag == self.end
    }

    /// Decodes the short begins and ends at the start of `events`, and gives what follows them.
    #[inline]
    pub fn decode_run<'a>(
        self,
        events: &'a [u8],
        track: TrackId,
        tracks: &mut Tracks,
        sites: &mut Sites,
        queries: &mut Queries,
        sink: &mut impl Sink,
    ) -> &'a [u8] {
        match self.width {
            Width::U16 => self.run::<2>(events, track, tracks, sites, queries, sink),
            _ => self.run::<8>(events, track, tracks, sites, queries, sink),
        }
    }

    /// It is a function apart so that its few variables stay in registers.
    #[inline(never)]
    fn run<'a, const STEP_BYTES: usize>(
        self,
        mut events: &'a [u8],
        track: TrackId,
        tracks: &mut Tracks,
        sites: &mut Sites,
        queries: &mut Queries,
        sink: &mut impl Sink,
    ) -> &'a [u8] {
        let (clock, mut ticks) = (tracks.clock, tracks.ticks);
        let width = if STEP_BYTES == 2 { Width::U16 } else { Width::Only };
        // The last few bytes of a block take the general path, so that one test of length serves both events.
        while let Some((&[tag, ref fields @ ..], after_begin)) = events.split_at_checked(1 + STEP_BYTES + 8) {
            let mut fields = Fields(fields);
            let now = ticks.wrapping_add(fields.step(width));
            let time = clock.time(now);
            if tag == self.end {
                sink.end(track, time);
                events = &events[1 + STEP_BYTES..];
            } else if tag == self.begin {
                let site = sites.at(fields.u64(), queries, sink);
                sink.begin(track, time, site);
                events = after_begin;
            } else {
                break;
            }
            ticks = now;
        }
        tracks.ticks = ticks;
        events
    }
}

/// Where a zone event came from, and the id that went before it.
#[derive(Clone, Copy)]
pub(super) struct Sender {
    pub track: TrackId,
    pub zone_id: Option<u32>,
}

/// The zones that have ids. Threads' events arrive in no common order, so an end from another thread waits until
/// the zone's own track has reached it.
#[derive(Default)]
pub(super) struct Zones {
    open: FxHashMap<u32, (TrackId, SiteId)>,
    /// Ends whose begin has not come, and may never.
    early_ends: FxHashMap<u32, (TrackId, Time)>,
    /// No heap is empty.
    waiting_ends: FxHashMap<TrackId, BinaryHeap<Reverse<(Time, SiteId)>>>,
}

impl Zones {
    /// Whether the track's zones without ids can go straight to the sink.
    #[inline]
    pub fn is_plain(&self, track: TrackId) -> bool {
        !self.waiting_ends.contains_key(&track)
    }

    pub fn begin(&mut self, Sender { track, zone_id }: Sender, time: Time, site: SiteId, sink: &mut impl Sink) {
        self.catch_up(track, time, sink);
        sink.begin(track, time, site);
        let Some(id) = zone_id else { return };
        if let Some((_, end)) = self.early_ends.remove(&id) {
            self.end_later(track, end, site, sink);
        } else if self.open.len() < MAX_IDS {
            self.open.insert(id, (track, site));
        }
    }

    pub fn end(&mut self, Sender { track, zone_id }: Sender, time: Time, sink: &mut impl Sink) {
        self.catch_up(track, time, sink);
        let Some(id) = zone_id else { return sink.end(track, time) };
        match self.open.remove(&id) {
            Some((owner, site)) if owner == track => sink.end_site(track, time, site),
            Some((owner, site)) => self.end_later(owner, time, site, sink),
            None => {
                let has_room = self.early_ends.len() < MAX_IDS;
                let unmatched = if has_room { self.early_ends.insert(id, (track, time)) } else { Some((track, time)) };
                if unmatched.is_some() {
                    sink.anomaly(AnomalyKind::UnmatchedEnd, "", 1, unmatched);
                }
            }
        }
    }

    pub fn annotate(&self, Sender { track, zone_id }: Sender, note: Note<'_>, sink: &mut impl Sink) {
        match zone_id.map(|id| self.open.get(&id)) {
            None => sink.annotate(track, note),
            Some(Some(&(owner, site))) => sink.annotate_site(owner, site, note),
            Some(None) => sink.anomaly(AnomalyKind::NoteWithoutZone, "", 1, None),
        }
    }

    pub fn finish(mut self, sink: &mut impl Sink) {
        while let Some(&track) = self.waiting_ends.keys().next() {
            self.catch_up(track, Time::MAX, sink);
        }
        if let Some(&first) = self.early_ends.values().min_by_key(|(_, time)| time) {
            sink.anomaly(AnomalyKind::UnmatchedEnd, "", self.early_ends.len() as u64, Some(first));
        }
    }

    fn end_later(&mut self, track: TrackId, time: Time, site: SiteId, sink: &mut impl Sink) {
        let ends = self.waiting_ends.entry(track).or_default();
        ends.push(Reverse((time, site)));
        if ends.len() > kymo_model::zone::MAX_DEPTH {
            self.catch_up(track, Time::MAX, sink);
        }
    }

    /// Passes on the ends that other threads gave to the track's zones, up to `now`.
    #[inline]
    fn catch_up(&mut self, track: TrackId, now: Time, sink: &mut impl Sink) {
        let Some(ends) = self.waiting_ends.get_mut(&track) else { return };
        while let Some(&Reverse((time, site))) = ends.peek() {
            if time > now {
                return;
            }
            sink.end_site(track, time, site);
            ends.pop();
        }
        self.waiting_ends.remove(&track);
    }
}
