//! GPU zones. A begin and an end each name a query, whose time comes later and in any order.
//!
//! A zone is held, with all that were submitted inside it, until each has both of its times. The sink then nests them
//! by those times. The decoder of kymo's own ring uses [`Context`] too, with wider queries.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;

use kymo_model::{AnomalyKind, NameId, Note, Sink, SiteId, Span, StackId, Time, TrackId, Value};
use rustc_hash::FxHashMap;

use super::event::Fields;
pub(crate) use super::gpu_clock::GpuClock;
use super::meaning::{gpu_note_key, gpu_queue, gpu_queue_name, lossy};
use super::tracks::Tracks;

/// The most zones and notes that one context holds. It has only 65,536 queries.
const MAX_HELD: usize = 1 << 17;
/// Notes come after their zone's times. Where a context has any, this many trees wait for theirs.
const TREES_AWAITING_NOTES: usize = 1024;
const CALIBRATED_FLAG: u8 = 1;

/// What the CPU says of a begin or an end.
#[derive(Clone, Copy)]
pub(crate) struct Submission<Q = u16> {
    pub time: Time,
    /// The submitting thread, or whatever else its zones nest in; 0 if the context is bound to one.
    pub tid: u32,
    pub query: Q,
}

/// What only a begin says.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub site: SiteId,
    pub stack: Option<StackId>,
    pub submitter: TrackId,
}

struct Zone {
    origin: Origin,
    submitted: Time,
    /// Its start and its end.
    times: [Option<Time>; 2],
    notes: Vec<(NameId, f64)>,
}

/// An outermost zone, and those inside it.
struct Tree {
    track: TrackId,
    zones: Vec<Zone>,
    /// How many of their times may yet come.
    awaited: usize,
}

/// A tree's number, and an index into its zones.
type Place = (u64, usize);

#[derive(Clone, Copy)]
struct Query {
    place: Place,
    is_end: bool,
    is_answered: bool,
    submitted: Time,
}

/// Where one thread's zones nest.
struct Nest {
    track: TrackId,
    /// What tells its track from the context's first.
    thread: Option<u64>,
    open: Vec<Place>,
}

pub(crate) struct Context<Q = u16> {
    pid: u64,
    number: u8,
    api: u8,
    name: String,
    /// The one thread that uses it; 0 if any may, and each nests its own zones.
    pub bound_tid: u32,
    pub clock: GpuClock,
    /// The track that all nests share, in a context that takes no notes and forgets what is over.
    only_track: Option<TrackId>,
    nests: FxHashMap<u32, Nest>,
    trees: BTreeMap<u64, Tree>,
    trees_begun: u64,
    held: usize,
    queries: FxHashMap<Q, Query>,
    note_keys: FxHashMap<i64, NameId>,
    awaiting_notes: VecDeque<u64>,
}

#[derive(Default)]
pub(super) struct Gpus {
    contexts: BTreeMap<u8, Context>,
    /// The latest reading of any context. The next is written as a step from it.
    reading: i64,
}

impl Gpus {
    pub fn declare(&mut self, mut fields: Fields<'_>, tracks: &mut Tracks, sink: &mut impl Sink) {
        let (time, reading, bound_tid, period) =
            (tracks.absolute(fields.i64()), fields.i64(), fields.u32(), fields.f32());
        let (number, flags, api) = (fields.u8(), fields.u8(), fields.u8());
        if let Some(replaced) = self.contexts.remove(&number) {
            replaced.finish(sink);
        }
        let Some(clock) = GpuClock::new(reading, time, period, flags & CALIBRATED_FLAG != 0) else {
            return sink.anomaly(AnomalyKind::MalformedData, "a GPU context with an impossible period", 1, None);
        };
        let context = Context { pid: tracks.pid, number, api, bound_tid, ..Context::new(clock, None) };
        self.contexts.insert(number, context);
    }

    /// The context that an event is about. If there is none, the event is counted as skipped.
    pub fn context(&mut self, number: u8, sink: &mut impl Sink) -> Option<&mut Context> {
        let context = self.contexts.get_mut(&number);
        if context.is_none() {
            sink.anomaly(AnomalyKind::MalformedData, "an event of a GPU context that was not created", 1, None);
        }
        context
    }

    pub fn add_time(&mut self, mut fields: Fields<'_>, sink: &mut impl Sink) {
        self.reading = self.reading.wrapping_add(fields.i64());
        let (reading, query) = (self.reading, fields.u16());
        if let Some(context) = self.context(fields.u8(), sink) {
            context.add_time(query, reading, sink);
        }
    }

    /// How many things it remembers.
    pub fn entry_count(&self) -> usize {
        let count = |context: &Context| {
            let nested: usize = context.nests.values().map(|nest| 1 + nest.open.len()).sum();
            nested + context.held() + context.note_keys.len()
        };
        self.contexts.values().map(count).sum()
    }

    pub fn finish(self, sink: &mut impl Sink) {
        self.contexts.into_values().for_each(|context| context.finish(sink));
    }
}

impl<Q: Copy + Eq + Hash> Context<Q> {
    pub fn new(clock: GpuClock, only_track: Option<TrackId>) -> Context<Q> {
        Context {
            pid: 0,
            number: 0,
            api: 0,
            name: String::new(),
            bound_tid: 0,
            clock,
            only_track,
            nests: FxHashMap::default(),
            trees: BTreeMap::new(),
            trees_begun: 0,
            held: 0,
            queries: FxHashMap::default(),
            note_keys: FxHashMap::default(),
            awaiting_notes: VecDeque::new(),
        }
    }

    /// How many zones, notes and queries it holds.
    pub fn held(&self) -> usize {
        self.held + self.queries.len()
    }

    pub fn name(&mut self, name: &[u8], sink: &mut impl Sink) {
        self.name = lossy(name);
        self.nests.values().for_each(|nest| sink.name_track(nest.track, &self.track_name(nest.thread)));
    }

    pub fn name_note(&mut self, note: i64, name: &[u8], sink: &mut impl Sink) {
        self.note_keys.insert(note, sink.name(&gpu_note_key(&lossy(name), note)));
    }

    pub fn begin(&mut self, submission: Submission<Q>, origin: Origin, sink: &mut impl Sink) {
        let key = self.nest_key(submission.tid);
        let mut nest = self.nests.remove(&key).unwrap_or_else(|| {
            let thread = (!self.nests.is_empty()).then_some(key.into());
            let track = self.only_track.unwrap_or_else(|| sink.add_track(gpu_queue(self.pid, self.track_name(thread))));
            Nest { track, thread, open: Vec::new() }
        });
        let outer = nest.open.last().map(|&(number, _)| number).filter(|number| self.trees.contains_key(number));
        let number = outer.unwrap_or_else(|| {
            self.trees_begun += 1;
            self.trees_begun
        });
        let tree =
            self.trees.entry(number).or_insert_with(|| Tree { track: nest.track, zones: Vec::new(), awaited: 0 });
        let place = (number, tree.zones.len());
        tree.zones.push(Zone { origin, submitted: submission.time, times: [None; 2], notes: Vec::new() });
        tree.awaited += 2;
        // Zones that are begun and never ended must not pile up.
        if nest.open.len() == MAX_HELD {
            nest.open.drain(..MAX_HELD / 2);
        }
        nest.open.push(place);
        self.nests.insert(key, nest);
        self.register(submission, place, false, sink);
        self.hold_one_more(sink);
    }

    pub fn end(&mut self, submission: Submission<Q>, sink: &mut impl Sink) {
        let key = self.nest_key(submission.tid);
        match self.nests.get_mut(&key).and_then(|nest| nest.open.pop()) {
            Some(place) => self.register(submission, place, true, sink),
            None => sink.anomaly(AnomalyKind::UnmatchedEnd, "GPU zones", 1, None),
        }
        if self.only_track.is_some() && self.nests.get(&key).is_some_and(|nest| nest.open.is_empty()) {
            self.nests.remove(&key);
        }
    }

    pub fn add_note(&mut self, query: Q, note: i64, value: f64, sink: &mut impl Sink) {
        let key = *self.note_keys.entry(note).or_insert_with(|| sink.name(&gpu_note_key("", note)));
        let Some(zone) = self.queries.get(&query).map(|query| query.place).and_then(|place| self.zone(place)) else {
            return sink.anomaly(AnomalyKind::NoteWithoutZone, "GPU zones", 1, None);
        };
        zone.notes.push((key, value));
        self.hold_one_more(sink);
    }

    pub fn add_time(&mut self, key: Q, reading: i64, sink: &mut impl Sink) {
        let Some(query) = self.queries.get_mut(&key).filter(|query| !query.is_answered) else {
            return sink.anomaly(AnomalyKind::UnmatchedEnd, "GPU times", 1, None);
        };
        query.is_answered = true;
        let Query { place, is_end, submitted, .. } = *query;
        if self.only_track.is_some() {
            self.queries.remove(&key);
        }
        let time = self.clock.time(reading, submitted);
        if let Some(zone) = self.zone(place) {
            zone.times[usize::from(is_end)] = Some(time);
        }
        self.settle(place, sink);
    }

    fn nest_key(&self, tid: u32) -> u32 {
        if self.bound_tid == 0 { tid } else { 0 }
    }

    fn track_name(&self, thread: Option<u64>) -> String {
        gpu_queue_name(&self.name, self.api, self.number.into(), thread)
    }

    fn zone(&mut self, (tree, index): Place) -> Option<&mut Zone> {
        self.trees.get_mut(&tree)?.zones.get_mut(index)
    }

    fn register(&mut self, submission: Submission<Q>, place: Place, is_end: bool, sink: &mut impl Sink) {
        let query = Query { place, is_end, is_answered: false, submitted: submission.time };
        // Once a query is used again, its earlier time will never come.
        if let Some(earlier) = self.queries.insert(submission.query, query).filter(|earlier| !earlier.is_answered) {
            self.settle(earlier.place, sink);
        }
    }

    /// Stops waiting for one time of a zone.
    fn settle(&mut self, (number, _): Place, sink: &mut impl Sink) {
        let Some(tree) = self.trees.get_mut(&number) else { return };
        tree.awaited -= 1;
        if tree.awaited == 0 {
            self.awaiting_notes.push_back(number);
            let most = if self.note_keys.is_empty() { 0 } else { TREES_AWAITING_NOTES };
            if self.awaiting_notes.len() > most
                && let Some(tree) = self.awaiting_notes.pop_front().and_then(|oldest| self.trees.remove(&oldest))
            {
                self.deliver(tree, sink);
            }
        }
    }

    fn hold_one_more(&mut self, sink: &mut impl Sink) {
        self.held += 1;
        if self.held > MAX_HELD
            && let Some((_, oldest)) = self.trees.pop_first()
        {
            self.deliver(oldest, sink);
        }
    }

    fn deliver(&mut self, tree: Tree, sink: &mut impl Sink) {
        let mut notes = Vec::new();
        for Zone { origin, submitted, times, notes: values } in tree.zones {
            self.held -= 1 + values.len();
            let [Some(start), Some(end)] = times else {
                sink.anomaly(AnomalyKind::UntimedGpuZone, "", 1, Some((origin.submitter, submitted)));
                continue;
            };
            if end < start {
                sink.anomaly(AnomalyKind::ClockWentBack, "GPU zones", 1, Some((tree.track, start)));
            }
            notes.clear();
            notes.push(Note::Submitted(origin.submitter, submitted));
            notes.extend(origin.stack.map(Note::Stack));
            notes.extend(values.into_iter().map(|(key, value)| Note::Field(key, Value::Float(value))));
            sink.interval(tree.track, Span::new(start, end.max(start)), origin.site, &notes);
        }
    }

    pub fn finish(mut self, sink: &mut impl Sink) {
        while let Some((_, tree)) = self.trees.pop_first() {
            self.deliver(tree, sink);
        }
    }
}
