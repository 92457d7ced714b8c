//! Turns sorted entries into calls on the sink.

use std::ops::Range;

use kymo_model::event::{Event, Field, FlowStep, Key, Scope};
use kymo_model::system::{Sample, Switch, ThreadState};
use kymo_model::{
    AnomalyKind, Message, NameId, Note, PlotId, Severity, Sink, SiteId, StackId, Time, TrackId, Value, ZoneId,
};
use smallvec::SmallVec;

use super::entry::{Batch, Entry, Kind, NEVER, take, unpack_ids};
use super::lanes::Lanes;
use super::names::Names;
use super::notes::{Item, items};
use super::{CATEGORY_FIELD, CLOCK_OFFSET_PROPERTY, LARGE_TIME};

/// The years 2000 to 2100. No clock that counts from a boot gets here.
const DATES: Range<Time> = 946_684_800_000_000_000..4_102_444_800_000_000_000;
/// The most steps of flows that wait for a zone to begin, on all tracks together.
const MOST_WAITING: usize = 1 << 20;
/// How many entries of an instant's time are searched for a step of a flow.
const MOST_TIES: usize = 256;
/// The field for the category of a zone that has an argument called [`CATEGORY_FIELD`].
const OTHER_CATEGORY_FIELD: &str = "cat";

struct TrackState {
    lanes: Lanes,
    /// When its latest zone began, and on which lane.
    latest: (Time, TrackId),
    /// Its latest instant that became a zone.
    anchor: Option<(Time, ZoneId)>,
    /// The steps of flows that belong to its next zone.
    waiting: Vec<(Key, FlowStep)>,
}

pub struct Driver<'a, S> {
    sink: &'a mut S,
    names: &'a Names,
    category_key: NameId,
    /// Whether any argument has that key too.
    is_category_key_shared: bool,
    clock_origin: Option<i64>,
    /// What is taken off each time. The first entry decides it.
    offset: Option<Time>,
    tracks: Vec<TrackState>,
    waiting_count: usize,
}

impl<'a, S: Sink> Driver<'a, S> {
    pub fn new(sink: &'a mut S, names: &'a Names, clock_origin: Option<i64>) -> Driver<'a, S> {
        let category_key = sink.name(CATEGORY_FIELD);
        let is_category_key_shared = names.has_key(CATEGORY_FIELD);
        Driver {
            sink,
            names,
            category_key,
            is_category_key_shared,
            clock_origin,
            offset: None,
            tracks: Vec::new(),
            waiting_count: 0,
        }
    }

    fn start_clock(&mut self, first: Time) -> Time {
        let offset = if first < LARGE_TIME { 0 } else { first };
        let is_date = DATES.contains(&offset);
        if let Some(origin) =
            if is_date { Some(offset) } else { self.clock_origin.and_then(|it| it.checked_add(offset)) }
        {
            self.sink.origin(origin);
        }
        if offset != 0 && !is_date {
            self.sink.property(CLOCK_OFFSET_PROPERTY, &offset.to_string());
        }
        *self.offset.insert(offset)
    }

    pub fn drive(&mut self, batch: &Batch) {
        let Some(first) = batch.entries.first() else { return };
        let offset = self.offset.unwrap_or_else(|| self.start_clock(first.time));
        for (index, entry) in batch.entries.iter().enumerate() {
            let (track, time, tail) = (TrackId(entry.owner), entry.time - offset, batch.tail(entry));
            match entry.kind {
                Kind::Complete => self.complete(entry, time, offset, tail),
                Kind::Begin => self.begin(entry, track, time, tail),
                Kind::End => {
                    self.annotate(track, entry.site(), time, tail);
                    match entry.site() {
                        Some(site) => self.sink.end_site(track, time, site),
                        None => self.sink.end(track, time),
                    }
                }
                _ => self.drive_other(entry, time, tail, &batch.entries[index + 1..]),
            }
        }
    }

    pub fn finish(mut self) {
        self.tracks.iter_mut().for_each(|track| track.lanes.close(self.sink, NEVER - 1));
        self.sink.anomaly(AnomalyKind::UnmatchedFlow, "", self.waiting_count as u64, None);
    }

    /// The state of a track, and the sink, to be borrowed together.
    #[inline(always)]
    fn track(&mut self, track: TrackId) -> (&mut TrackState, &mut S) {
        while self.tracks.len() <= track.0 as usize {
            let new = TrackId(self.tracks.len() as u32);
            self.tracks.push(TrackState {
                lanes: Lanes::new(new),
                latest: (NEVER, new),
                anchor: None,
                waiting: Vec::new(),
            });
        }
        (&mut self.tracks[track.0 as usize], self.sink)
    }

    #[inline(always)]
    fn complete(&mut self, entry: &Entry, start: Time, offset: Time, notes: &[u8]) {
        let ((state, sink), end) = (self.track(TrackId(entry.owner)), entry.value as Time);
        if end < entry.time {
            sink.anomaly(AnomalyKind::ClockWentBack, "", 1, Some((TrackId(entry.owner), start)));
        }
        let end = if end == NEVER { NEVER } else { end.max(entry.time) - offset };
        if let Some(lane) = state.lanes.place(sink, start, end) {
            self.begin(entry, lane, start, notes);
        }
    }

    #[inline(always)]
    fn begin(&mut self, entry: &Entry, lane: TrackId, time: Time, notes: &[u8]) {
        let (state, sink) = self.track(TrackId(entry.owner));
        sink.begin(lane, time, SiteId(entry.site));
        state.latest = (time, lane);
        if !state.waiting.is_empty() {
            let waiting = std::mem::take(&mut state.waiting);
            self.waiting_count -= waiting.len();
            let zone = self.sink.open_zone(lane);
            waiting.into_iter().for_each(|(key, step)| self.flow(key, step, zone, (lane, time)));
        }
        self.describe(entry, lane, time, notes);
    }

    #[inline(always)]
    fn describe(&mut self, entry: &Entry, lane: TrackId, time: Time, notes: &[u8]) {
        if let Some((_, text)) = self.names.category(entry.category) {
            let is_rival = |(item, _)| matches!(item, Item::Note(Note::Field(key, _)) if key == self.category_key);
            let is_taken = self.is_category_key_shared && items(notes).any(is_rival);
            let key = if is_taken { self.sink.name(OTHER_CATEGORY_FIELD) } else { self.category_key };
            self.sink.annotate(lane, Note::Field(key, Value::Text(text)));
        }
        self.annotate(lane, None, time, notes);
    }

    #[inline(always)]
    fn annotate(&mut self, lane: TrackId, site: Option<SiteId>, time: Time, notes: &[u8]) {
        for (item, _) in items(notes) {
            match (item, site) {
                (Item::Note(note), None) => self.sink.annotate(lane, note),
                (Item::Note(note), Some(site)) => self.sink.annotate_site(lane, site, note),
                (Item::Flow(key, step), _) => self.flow(key, step, self.sink.open_zone(lane), (lane, time)),
                (Item::TooLong, _) => self.sink.anomaly(AnomalyKind::TextTooLong, "", 1, Some((lane, time))),
            }
        }
    }

    fn flow(&mut self, key: Key, step: FlowStep, zone: Option<ZoneId>, place: (TrackId, Time)) {
        match zone {
            Some(zone) => self.sink.flow(key, step, zone, place.1),
            None => self.sink.anomaly(AnomalyKind::UnmatchedFlow, "", 1, Some(place)),
        }
    }

    fn flow_to_enclosing(&mut self, key: Key, step: FlowStep, track: TrackId, time: Time) {
        let (state, sink) = self.track(track);
        let anchor = state.anchor.filter(|&(at, _)| at == time).map(|(_, zone)| zone);
        let zone = state.lanes.enclosing(sink, time).or(anchor);
        self.flow(key, step, zone, (track, time));
    }

    fn flow_to_next(&mut self, key: Key, step: FlowStep, track: TrackId, time: Time) {
        let has_room = self.waiting_count < MOST_WAITING;
        let (state, sink) = self.track(track);
        let zone = sink.open_zone(state.latest.1).filter(|_| state.latest.0 == time);
        if zone.is_none() && has_room {
            state.waiting.push((key, step));
            self.waiting_count += 1;
        } else {
            self.flow(key, step, zone, (track, time));
        }
    }

    /// Arrows join zones, so an instant that is in a flow and outside every zone becomes one of no length.
    fn instant(&mut self, entry: &Entry, track: TrackId, time: Time, scope: Scope, notes: &[u8], later: &[Entry]) {
        let mut ties = later.iter().take(MOST_TIES).take_while(|it| it.time == entry.time);
        let next = ties.find(|it| it.owner == track.0 && matches!(it.kind, Kind::Flow | Kind::Instant));
        let is_in_flow = next.is_some_and(|it| it.kind == Kind::Flow)
            || items(notes).any(|(item, _)| matches!(item, Item::Flow(..)));
        let (state, sink) = self.track(track);
        if !is_in_flow || state.lanes.enclosing(sink, time).is_some() {
            return self.event(entry, track, time, scope, notes);
        }
        self.begin(&Entry { owner: track.0, ..*entry }, track, time, notes);
        let (state, sink) = self.track(track);
        state.anchor = sink.open_zone(track).map(|zone| (time, zone));
        sink.end(track, time);
    }

    fn event(&mut self, entry: &Entry, track: TrackId, time: Time, scope: Scope, notes: &[u8]) {
        let (mut lines, mut fields) = (Vec::new(), SmallVec::<[Field<'_>; 16]>::new());
        for (item, _) in items(notes) {
            match item {
                Item::Note(Note::Field(key, value)) => fields.push((key, value)),
                Item::Note(Note::Text(line)) => lines.push(line),
                Item::Note(_) => self.sink.anomaly(AnomalyKind::SkippedRecords, "stacks of instants", 1, None),
                Item::Flow(key, step) => self.flow_to_enclosing(key, step, track, time),
                Item::TooLong => self.sink.anomaly(AnomalyKind::TextTooLong, "", 1, Some((track, time))),
            }
        }
        let text = lines.join(&b'\n');
        let category = self.names.category(entry.category).map(|&(name, _)| name);
        let event = Event { track, time, site: SiteId(entry.site), category, scope };
        if lines.is_empty() {
            self.sink.event(event, &fields);
        } else {
            let field = (self.sink.name("text"), Value::Text(&text));
            self.sink.event(event, &[&fields[..], &[field]].concat());
        }
    }

    fn drive_span(&mut self, entry: &Entry, time: Time, mut notes: &[u8]) {
        let (track, key) = (TrackId(entry.owner), Key { space: u64::from_le_bytes(take(&mut notes)), id: entry.value });
        if entry.kind == Kind::SpanBegin {
            if let Some(lane) = self.sink.span_begin(key, track, time, SiteId(entry.site)) {
                self.describe(entry, lane, time, notes);
            }
        } else if entry.kind == Kind::SpanInstant {
            self.instant(entry, self.sink.span_lane(key).unwrap_or(track), time, Scope::Thread, notes, &[]);
        } else {
            if let Some(lane) = self.sink.span_lane(key) {
                self.annotate(lane, entry.site(), time, notes);
            }
            self.sink.span_end(key, time, entry.site());
        }
    }

    #[inline(never)]
    fn drive_other(&mut self, entry: &Entry, time: Time, tail: &[u8], later: &[Entry]) {
        let (track, value) = (TrackId(entry.owner), entry.value);
        match entry.kind {
            Kind::Instant => self.instant(entry, track, time, Scope::ALL[value as usize], tail, later),
            Kind::SpanBegin | Kind::SpanInstant | Kind::SpanEnd => self.drive_span(entry, time, tail),
            Kind::Flow | Kind::FlowToNext => match items(tail).next() {
                Some((Item::Flow(key, step), _)) if entry.kind == Kind::Flow => {
                    self.flow_to_enclosing(key, step, track, time);
                }
                Some((Item::Flow(key, step), _)) => self.flow_to_next(key, step, track, time),
                _ => {}
            },
            Kind::Counter => self.sink.plot_point(PlotId(entry.owner), time, f64::from_bits(value)),
            Kind::Message => {
                let severity = Severity::ALL[value as usize];
                self.sink.message(Message { track, time, severity, colour: None, stack: None, text: tail.to_vec() });
            }
            Kind::Sample => self.sink.sample(Sample { track, time, stack: StackId(entry.site), blocking: value != 0 }),
            Kind::Switch => {
                let ([from, to], state) = (unpack_ids(tail), ThreadState::ALL[value as usize]);
                let wait_reason = entry.site().map(|id| NameId(id.0));
                self.sink.switch(Switch { cpu: entry.owner, time, from, state, wait_reason, to });
            }
            Kind::Wakeup => match unpack_ids(tail) {
                [_, Some(cpu)] => self.sink.wakeup(value, time, Some(cpu as u32)),
                [waker, None] => self.sink.wakeup_by(value, time, waker),
            },
            Kind::StrayEnd => self.sink.anomaly(AnomalyKind::UnmatchedEnd, "", 1, Some((track, time))),
            Kind::TooDeep => self.sink.anomaly(AnomalyKind::TooDeep, "", 1, Some((track, time))),
            Kind::Complete | Kind::Begin | Kind::End => {}
        }
    }
}
