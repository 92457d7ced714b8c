//! Collections, which MPS calls traces. Each arena runs one at a time.

use kymo_model::event::{Collection, Field, Key};
use kymo_model::{AnomalyKind, Note, PlotStyle, PlotUnit, Sink, Span, Time, TrackId, Value};
use rustc_hash::FxHashMap;

use super::PID;
use super::events::site;
use super::pauses::{Cause, Pauses};
use super::records::Record;

/// By `why`. With each, whether the program waits for all of it.
const REASONS: [(&str, bool); 7] = [
    ("nursery full", false),
    ("dynamic criterion", false),
    ("idle opportunity", false),
    ("client asked, incremental", false),
    ("client asked, blocking", true),
    ("heap walk", true),
    ("extension", false),
];
/// A collection that seems to have more fields than this has lost its end.
const MOST_FIELDS: usize = 1024;

/// A collection in progress.
struct Running {
    key: Key,
    start: Time,
    reason: &'static str,
    is_blocking: bool,
    /// One that finds nothing to condemn is given up before this.
    has_started: bool,
    phase: (&'static str, Time),
    held_before_ns: u64,
    flips: u64,
    condemned_bytes: u64,
    survived_bytes: u64,
    fields: Vec<Field<'static>>,
}

impl Running {
    fn note(&mut self, key: &str, value: Value<'static>, sink: &mut impl Sink) {
        if self.fields.len() < MOST_FIELDS {
            self.fields.push((sink.name(key), value));
        }
    }

    fn open_zone(&self, name: &str, time: Time, sink: &mut impl Sink) {
        let (lanes, site) = (sink.async_lanes(PID, "collections"), site(sink, name));
        sink.span_begin(self.key, lanes, time, site);
    }

    fn end_phase(&mut self, time: Time, sink: &mut impl Sink) {
        let (name, start) = self.phase;
        self.note(&format!("{name}_ns"), Value::Uint(Span::new(start, time).duration()), sink);
        sink.span_end(self.key, time, None);
    }

    fn enter(&mut self, phase: &'static str, time: Time, sink: &mut impl Sink) {
        self.end_phase(time, sink);
        self.phase = (phase, time);
        self.open_zone(phase, time, sink);
    }

    fn end_generation(&mut self, number: u64, record: &Record<'_>, time: Time, sink: &mut impl Sink) {
        let condemned = record.get("condemned");
        let survived = record.get("forwarded").saturating_add(record.get("preservedInPlace"));
        self.condemned_bytes = self.condemned_bytes.saturating_add(condemned);
        self.survived_bytes = self.survived_bytes.saturating_add(survived);
        self.note(&format!("gen{number}"), Value::Pointer(record.get("gen")), sink);
        self.note(&format!("gen{number}_condemned_bytes"), Value::Uint(condemned), sink);
        self.note(&format!("gen{number}_survived_bytes"), Value::Uint(survived), sink);
        if condemned > 0 {
            // What 1.6.1 logs as the mortality is a moving average.
            let mortality = 1.0 - survived as f64 / condemned as f64;
            self.note(&format!("gen{number}_mortality"), Value::Float(mortality), sink);
            let plot = sink.plot(PID, &format!("mortality: gen{number}"));
            sink.style_plot(plot, PlotStyle { unit: PlotUnit::Percent, ..PlotStyle::default() });
            sink.plot_point(plot, time, mortality * 100.0);
        }
    }

    fn finish(mut self, pauses: &mut Pauses, time: Time, sink: &mut impl Sink) {
        self.end_phase(time, sink);
        self.note("flips", Value::Uint(self.flips), sink);
        let collection = Collection {
            track: pauses.track,
            span: Span::new(self.start, time.max(self.start)),
            reason: sink.name(self.reason),
            pause_ns: pauses.held_ns(time) - self.held_before_ns,
            condemned_bytes: self.condemned_bytes,
            survived_bytes: self.survived_bytes,
        };
        if self.has_started {
            sink.collection(collection, &self.fields);
        }
        self.note("reason", Value::Text(self.reason.as_bytes()), sink);
        self.note("pause_ns", Value::Uint(collection.pause_ns), sink);
        if let Some(lane) = sink.span_lane(self.key) {
            self.fields.iter().for_each(|&(key, value)| sink.annotate(lane, Note::Field(key, value)));
        }
        sink.span_end(self.key, time, None);
        if self.is_blocking {
            pauses.end(Cause::Blocking, Cause::Blocking, time, sink);
        }
    }
}

struct Arena {
    pauses: Pauses,
    running: Option<Running>,
}

#[derive(Default)]
pub struct Collector {
    first_track: TrackId,
    /// 1.6.1 counts its reasons from 1.
    first_reason: u64,
    arenas: Vec<Arena>,
    /// The place in `arenas` of each arena's address, and of each trace's.
    places: FxHashMap<u64, usize>,
    /// Each generation's number, by its address.
    generations: FxHashMap<u64, u64>,
    generation_count: u64,
    collection_count: u64,
    has_arena_kind: bool,
}

impl Collector {
    pub fn new(first_track: TrackId, is_old: bool) -> Collector {
        Collector { first_track, first_reason: is_old.into(), ..Collector::default() }
    }

    /// Some records of 1.6.1 name only their trace.
    fn arena(&mut self, record: &Record<'_>, sink: &mut impl Sink) -> Option<usize> {
        let Some(address) = record.find("arena") else { return self.places.get(&record.get("trace")).copied() };
        Some(*self.places.entry(address).or_insert_with(|| {
            let (number, mut track) = (self.arenas.len() as u64 + 1, self.first_track);
            if number > 1 {
                track = sink.thread(PID, number);
                sink.name_track(track, &format!("MPS arena {number}"));
            }
            self.arenas.push(Arena { pauses: Pauses::new(track), running: None });
            self.arenas.len() - 1
        }))
    }

    fn generation(&mut self, address: u64) -> u64 {
        *self.generations.entry(address).or_insert_with(|| {
            self.generation_count += 1;
            self.generation_count - 1
        })
    }

    pub fn follow(&mut self, record: &Record<'_>, time: Time, sink: &mut impl Sink) {
        match record.event.name {
            "EventInit" => self.has_arena_kind = true,
            "GenInit" => _ = self.generation(record.get("gen")),
            "GenFinish" => _ = self.generations.remove(&record.get("gen")),
            "ArenaPoll" | "ArenaPollBegin" | "ArenaPollEnd" => self.bracket(Cause::Poll, "start", record, time, sink),
            "ArenaAccess" | "ArenaAccessBegin" | "ArenaAccessEnd" => {
                self.bracket(Cause::Barrier, "count", record, time, sink);
            }
            "TraceCreate" => self.create(record, time, sink),
            "TraceFlipBegin" | "TraceFlipEnd" => {
                self.bracket(Cause::Flip, "", record, time, sink);
                self.advance(record, time, sink);
            }
            "TraceStart" | "TraceReclaim" | "TraceEndGen" | "TraceDestroy" => self.advance(record, time, sink),
            _ => {}
        }
    }

    /// `token` is the parameter that a begin and its end share, where their names do not tell them apart.
    fn bracket(&mut self, cause: Cause, token: &str, record: &Record<'_>, time: Time, sink: &mut impl Sink) {
        let Some(place) = self.arena(record, sink) else { return };
        let (pauses, token) = (&mut self.arenas[place].pauses, record.find(token));
        if record.event.name.ends_with("End") || (token.is_some() && pauses.awaits(cause, token)) {
            pauses.end(cause, if record.find("workWasDone") == Some(0) { Cause::IdlePoll } else { cause }, time, sink);
        } else {
            pauses.begin(cause, token, time, sink);
        }
    }

    fn create(&mut self, record: &Record<'_>, time: Time, sink: &mut impl Sink) {
        let Some(place) = self.arena(record, sink) else { return };
        self.places.insert(record.get("trace"), place);
        self.collection_count += 1;
        let why = record.get("why").checked_sub(self.first_reason).and_then(|why| REASONS.get(why as usize));
        let (arena, (reason, is_blocking)) = (&mut self.arenas[place], *why.unwrap_or(&("unknown", false)));
        if is_blocking {
            arena.pauses.begin(Cause::Blocking, None, time, sink);
        }
        // One before it that never ended keeps its own key, and so stays unfinished.
        let running = arena.running.insert(Running {
            key: Key { space: PID, id: self.collection_count },
            start: time,
            reason,
            is_blocking,
            has_started: false,
            phase: ("condemn", time),
            held_before_ns: arena.pauses.held_ns(time),
            flips: 0,
            condemned_bytes: 0,
            survived_bytes: 0,
            fields: Vec::new(),
        });
        running.open_zone("collection", time, sink);
        running.open_zone(running.phase.0, time, sink);
    }

    fn advance(&mut self, record: &Record<'_>, time: Time, sink: &mut impl Sink) {
        let generation = record.find("gen").map(|address| self.generation(address));
        let Some(arena) = self.arena(record, sink).map(|place| &mut self.arenas[place]) else { return };
        let Some(running) = &mut arena.running else { return };
        match record.event.name {
            "TraceStart" => {
                running.has_started = true;
                running.note("not_condemned_bytes", Value::Uint(record.get("notCondemned")), sink);
            }
            "TraceFlipBegin" => {
                running.flips += 1;
                running.enter("roots", time, sink);
            }
            "TraceFlipEnd" => running.enter("scan", time, sink),
            "TraceReclaim" => running.enter("reclaim", time, sink),
            "TraceEndGen" => running.end_generation(generation.unwrap_or_default(), record, time, sink),
            _ => arena.running.take().into_iter().for_each(|running| running.finish(&mut arena.pauses, time, sink)),
        }
    }

    pub fn finish(mut self, sink: &mut impl Sink) {
        self.arenas.iter_mut().for_each(|arena| arena.pauses.finish(sink));
        if self.collection_count > 0 && !self.has_arena_kind {
            sink.anomaly(AnomalyKind::PausesNotLogged, "", 1, None);
        }
    }
}
