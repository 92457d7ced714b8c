//! What each event means.

use kymo_model::event::{self, Event, Scope};
use kymo_model::system::Sample;
use kymo_model::zone::MAX_DEPTH;
use kymo_model::{AnomalyKind, FrameSet, Sink, Site, SiteId, Time, TrackId};
use rustc_hash::FxHashMap;

use super::code::Stacks;
use super::log::Log;
use super::memory::{Change, Memory};
use super::metadata::Specs;
use super::order::Order;
use super::record::{Held, HeldField, Record, borrow};
use super::schema::{Field, Key, Route};
use super::scopes::{Stamp, Timeline};
use super::threads::{Threads, stay};
use crate::tracy::Clock;

/// Past this, a thread's markers stop waiting for its next batch.
const MOST_MARKER_BYTES: usize = 32 << 20;
/// Of all threads together. Four bytes can open hundreds.
const MOST_OPEN_SCOPES: usize = 1 << 20;
/// Sets regions that are paired by name apart from those with ids, which are times.
const BY_NAME: u64 = 1 << 63;

/// An event refers to something that has not been defined yet. Nothing of it has been passed on twice if it is given
/// again.
pub(super) struct Undefined;

/// How an event came.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub stream: u16,
    pub serial: Option<u32>,
    /// The marker before it, if it opens a scope.
    pub entered: Option<Stamp>,
}

#[derive(Clone, Copy)]
pub(super) struct Timebase {
    pub start_cycles: u64,
    clock: Clock,
}

impl Timebase {
    #[inline(always)]
    pub fn time(self, cycles: u64) -> Time {
        self.clock.time(cycles as i64)
    }
}

/// An event whose order among other threads' matters.
enum Ordered {
    MemoryMarker(Time),
    Memory(Change),
    RegionBegin { id: u64, time: Time, lanes: TrackId, site: SiteId },
    RegionEnd { id: u64, time: Time },
}

impl Ordered {
    #[inline]
    fn apply(self, pid: u64, memory: &mut Memory, sink: &mut impl Sink) {
        let key = |id| event::Key { space: pid, id };
        match self {
            Ordered::MemoryMarker(time) => memory.time = memory.time.max(time),
            Ordered::Memory(change) => memory.apply(pid, change, sink),
            Ordered::RegionBegin { id, time, lanes, site } => drop(sink.span_begin(key(id), lanes, time, site)),
            Ordered::RegionEnd { id, time } => sink.span_end(key(id), time, None),
        }
    }
}

pub(super) struct Session {
    /// Whether to wait for a definition, rather than make one up.
    pub is_patient: bool,
    /// Set by each definition, so that waiting streams are tried again.
    pub has_learned: bool,
    pid: u64,
    start: Time,
    latest: Time,
    timebase: Option<Timebase>,
    threads: Threads,
    marker_bytes: usize,
    open_scopes: usize,
    specs: Specs,
    log: Log,
    stacks: Stacks,
    memory: Memory,
    order: Order<Ordered>,
    /// The text of each definition, by its type and id.
    definitions: FxHashMap<(u16, u64), String>,
}

impl Session {
    pub fn new(pid: u64, start: Time) -> Session {
        let mut memory = Memory::default();
        memory.time = start;
        Session {
            is_patient: true,
            has_learned: false,
            pid,
            start,
            latest: start,
            timebase: None,
            threads: Threads::new(pid),
            marker_bytes: 0,
            open_scopes: 0,
            specs: Specs::default(),
            log: Log::default(),
            stacks: Stacks::default(),
            memory,
            order: Order::default(),
            definitions: FxHashMap::default(),
        }
    }

    fn begin_trace(&mut self, record: Record<'_>, sink: &mut impl Sink) {
        let start_cycles = record.uint(Key::StartCycle);
        match Clock::new(start_cycles as i64, 1e9 / record.uint(Key::CycleFrequency) as f64) {
            Some(clock) => self.timebase = Some(Timebase { start_cycles, clock: clock.starting_at(self.start) }),
            None => sink.anomaly(AnomalyKind::MalformedData, "the Unreal trace's clock", 1, None),
        }
        let unix_seconds = record.real(Key::StartDateTime);
        if (1e9..4e9).contains(&unix_seconds) {
            sink.origin(((unix_seconds * 1e6) as i64 * 1000).saturating_sub(self.start));
        }
    }

    /// Works on a thread's timeline, and keeps the markers and scopes of all threads within their limits.
    #[inline]
    fn on_timeline<S: Sink, T>(
        &mut self,
        stream: u16,
        sink: &mut S,
        work: impl FnOnce(&mut Timeline, &mut Specs, &mut S) -> T,
    ) -> T {
        let timeline = self.threads.of(stream, sink);
        self.marker_bytes -= timeline.waiting_bytes;
        self.open_scopes -= timeline.depth();
        timeline.most_depth = MAX_DEPTH.min(MOST_OPEN_SCOPES - self.open_scopes);
        let outcome = work(timeline, &mut self.specs, sink);
        self.open_scopes += timeline.depth();
        if self.marker_bytes + timeline.waiting_bytes > MOST_MARKER_BYTES {
            timeline.pass_markers(Time::MAX, sink);
        }
        self.marker_bytes += timeline.waiting_bytes;
        self.latest = self.latest.max(timeline.latest.unwrap_or(self.start));
        outcome
    }

    fn mark(
        &mut self,
        stream: u16,
        stamp: Stamp,
        entered: Option<(SiteId, Vec<HeldField>)>,
        sink: &mut impl Sink,
    ) -> Result<(), Undefined> {
        let timebase = self.timebase.ok_or(Undefined)?;
        self.on_timeline(stream, sink, |timeline, _, _| {
            if let Some(time) = timeline.time(stamp, timebase) {
                timeline.mark(time, entered);
            }
        });
        Ok(())
    }

    pub fn leave(&mut self, stream: u16, stamp: Stamp, sink: &mut impl Sink) -> Result<(), Undefined> {
        self.mark(stream, stamp, None, sink)
    }

    /// The track and time of an event that has just happened.
    #[inline]
    fn place(&mut self, stream: u16, cycles: u64, sink: &mut impl Sink) -> Result<(TrackId, Time), Undefined> {
        let (time, timeline) = (self.timebase.ok_or(Undefined)?.time(cycles), self.threads.of(stream, sink));
        (timeline.latest, self.latest) = (timeline.latest.max(Some(time)), self.latest.max(time));
        Ok((timeline.track, time))
    }

    fn fields(&self, record: Record<'_>) -> Vec<HeldField> {
        let read = |field: &Field| {
            let text = field.referred.and_then(|uid| self.definitions.get(&(uid, record.uint_at(field.slot))));
            let text = text.map(|text| self.specs.reuse.text(text).to_owned());
            (field.name, text.map_or_else(|| record.value(field.slot), Held::Text))
        };
        record.kind.fields.iter().map(read).collect()
    }

    /// An event with no meaning of its own to kymo.
    fn typed_event(&mut self, record: Record<'_>, stream: u16, sink: &mut impl Sink) {
        let fields = self.fields(record);
        if let Some(id) = record.get(Key::DefinitionId)
            && let Some((_, Held::Text(text))) =
                fields.iter().find(|(_, it)| matches!(it, Held::Text(text) if !text.is_empty()))
        {
            self.definitions.insert((record.kind.uid, id), text.clone());
        }
        let own_time = self.timebase.and_then(|timebase| {
            let slots = [Key::Cycle, Key::Timestamp, Key::Time].into_iter().filter_map(|key| record.kind.slot(key));
            let mut cycles = slots.filter(|slot| slot.width() == 8 && !slot.is_float()).map(|it| record.uint_at(it));
            cycles.find(|&cycles| cycles >= timebase.start_cycles).map(|cycles| timebase.time(cycles))
        });
        let timeline = self.threads.of(stream, sink);
        let (track, time) = (timeline.track, own_time.or(timeline.latest).unwrap_or(self.latest));
        let scope = if stream < 2 { Scope::Process } else { Scope::Thread };
        // An important event states a lasting fact, so its time says nothing anyway.
        if own_time.is_none() && scope == Scope::Thread {
            sink.anomaly(AnomalyKind::GuessedTime, "Unreal events with no time field", 1, Some((track, time)));
        }
        let event = Event { track, time, site: record.kind.site, category: Some(record.kind.logger), scope };
        sink.event(event, &fields.iter().map(borrow).collect::<Vec<_>>());
    }

    fn region(&mut self, record: Record<'_>, stream: u16, sink: &mut impl Sink) -> Result<Ordered, Undefined> {
        let (_, time) = self.place(stream, record.get(Key::CycleAndId).unwrap_or(record.uint(Key::Cycle)), sink)?;
        let site = sink.site(&Site { name: record.text(Key::RegionName), ..Site::default() });
        let id = record.get(Key::CycleAndId).or(record.get(Key::RegionId)).unwrap_or(BY_NAME | u64::from(site.0));
        if record.kind.route == Route::RegionEnd {
            return Ok(Ordered::RegionEnd { id, time });
        }
        let category = record.text(Key::Category);
        let lanes = sink.async_lanes(self.pid, if category.is_empty() { "regions" } else { &category });
        Ok(Ordered::RegionBegin { id, time, lanes, site })
    }

    /// Passes an event on, unless it has to be put in order first.
    #[inline]
    fn read(&mut self, record: Record<'_>, stream: u16, sink: &mut impl Sink) -> Result<Option<Ordered>, Undefined> {
        let (pid, timebase) = (self.pid, self.timebase.ok_or(Undefined));
        match record.kind.route {
            Route::Batch(version) => {
                let (batch, timebase) = (record.data(Key::Data), timebase?);
                self.on_timeline(stream, sink, |timeline, specs, sink| {
                    timeline.batch(version, &batch, timebase, specs, sink)
                })?;
            }
            Route::Allocate(_) | Route::Free(_) | Route::HeapMark | Route::HeapUnmark => {
                let (track, stack) = (self.threads.of(stream, sink).track, self.stacks.of(record, sink));
                return Ok(Some(Ordered::Memory(self.memory.read(record, track, stack))));
            }
            Route::MemoryMarker => {
                return Ok(Some(Ordered::MemoryMarker(self.place(stream, record.uint(Key::Cycle), sink)?.1)));
            }
            Route::RegionBegin | Route::RegionEnd => return self.region(record, stream, sink).map(Some),
            route @ (Route::BeginFrame | Route::EndFrame) => {
                let (track, time) = self.place(stream, record.uint(Key::Cycle), sink)?;
                let set = match record.uint(Key::FrameType) {
                    0 => sink.frame_set(pid, FrameSet::DEFAULT),
                    1 => sink.frame_set(pid, "render"),
                    other => sink.frame_set(pid, &format!("frame type {other}")),
                };
                sink.frame_marked_on(set, track);
                if route == Route::BeginFrame { sink.frame_begin(set, time) } else { sink.frame_end(set, time) }
            }
            route @ (Route::LogMessage | Route::Bookmark | Route::CounterValue) => {
                let (track, time) = self.place(stream, record.uint(Key::Cycle), sink)?;
                match route {
                    Route::LogMessage => self.log.message(record, track, time, &self.specs.reuse, sink),
                    Route::Bookmark => self.log.bookmark(record, track, time, &self.specs.reuse, sink),
                    _ => self.log.count(pid, record, time, sink),
                }?;
            }
            Route::ContextSwitch => {
                let timebase = timebase?;
                let [start, end] = [Key::StartTime, Key::EndTime].map(|key| timebase.time(record.uint(key)));
                sink.stay(stay(record, start, end));
            }
            Route::StackSample => {
                let time = timebase?.time(record.uint(Key::Time));
                let calls = self.stacks.calls(pid, &record.uints(Key::Addresses), sink);
                if let Some(stack) = sink.stack(&calls) {
                    let track = self.threads.sampled(record.uint(Key::ThreadId), sink);
                    sink.sample(Sample { track, time, stack, blocking: false });
                }
            }
            Route::EndThread => {
                let time = record.get(Key::Cycle).zip(self.timebase).map(|(cycles, timebase)| timebase.time(cycles));
                let start = self.start;
                self.on_timeline(stream, sink, |it, _, sink| it.finish(time.or(it.latest).unwrap_or(start), sink));
            }
            Route::Metadata => {
                self.specs.define_metadata(record, sink)?;
                self.has_learned = true;
            }
            Route::NewTrace => self.begin_trace(record, sink),
            Route::ThreadInfo => self.threads.describe(stream, record, sink),
            Route::ThreadTiming => self.threads.of(stream, sink).marker_cycles = record.uint(Key::BaseTimestamp),
            Route::OsThreadName => self.threads.name_os_thread(record, sink),
            Route::ScopeSpec => self.specs.define(record, sink),
            Route::MetadataSpec => self.specs.define_fields(record, sink),
            Route::BookmarkSpec => self.log.define_bookmark(record),
            Route::CounterSpec => self.log.define_counter(pid, record, sink),
            Route::LogCategory => self.log.define_category(record),
            Route::LogSpec => self.log.define_message(record, sink),
            Route::ModuleInit => self.stacks.base_shift = record.uint(Key::ModuleBaseShift) as u32,
            Route::ModuleLoad => self.stacks.load(record),
            Route::ModuleUnload => self.stacks.unload(record),
            Route::Callstack => self.stacks.define(pid, record, sink),
            Route::MemoryInit => self.memory.size_shift = record.uint(Key::SizeShift) as u32,
            Route::HeapSpec => self.memory.define_heap(record),
            Route::MemoryTag => sink.anomaly(AnomalyKind::SkippedRecords, "Unreal memory tags", 1, None),
            Route::Session => {
                sink.name_process(pid, &record.text(Key::AppName));
                self.typed_event(record, stream, sink);
            }
            Route::Other => self.typed_event(record, stream, sink),
        }
        Ok(None)
    }

    #[inline]
    pub fn take(&mut self, record: Record<'_>, arrival: Arrival, sink: &mut impl Sink) -> Result<(), Undefined> {
        (self.specs.is_patient, self.log.is_patient) = (self.is_patient, self.is_patient);
        let ordered = match arrival.entered {
            None | Some(Stamp::Untimed) => self.read(record, arrival.stream, sink)?,
            Some(stamp) => {
                self.mark(arrival.stream, stamp, Some((record.kind.site, self.fields(record))), sink)?;
                None
            }
        };
        let apply = |ordered: Ordered| ordered.apply(self.pid, &mut self.memory, sink);
        match arrival.serial {
            Some(serial) => self.order.add(serial, ordered, apply),
            None => ordered.into_iter().for_each(apply),
        }
        Ok(())
    }

    pub fn synchronise(&mut self, sink: &mut impl Sink) {
        self.order.synchronise(|ordered| ordered.apply(self.pid, &mut self.memory, sink));
    }

    pub fn finish(&mut self, sink: &mut impl Sink) {
        self.order.finish(|ordered| ordered.apply(self.pid, &mut self.memory, sink));
        self.threads.all().for_each(|timeline| timeline.finish(self.latest, sink));
        sink.anomaly(AnomalyKind::OutOfOrder, "", self.order.late, None);
        self.specs.finish(sink);
        self.stacks.finish(sink);
    }
}
