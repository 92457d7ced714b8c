//! Track events: a program's slices, instants, counters and log messages.

use kymo_model::event::{FlowStep, Key, Scope};
use kymo_model::{Severity, Sink, Time, Value};
use smallvec::SmallVec;

use super::annotations::visit_annotations;
use super::clocks::{Clocks, MONOTONIC};
use super::legacy::read_legacy;
use super::output::Output;
use super::sequence::{MOST_EXTRA_COUNTERS, Sequence, Table, site_at};
use super::tracks::{Place, Tracks, of_thread};
use super::wire::{self, Field, Malformed, Parsed, pick, repeated};
use crate::slices::{Category, Slice};

const SLICE_BEGIN: u64 = 1;
const SLICE_END: u64 = 2;
const INSTANT: u64 = 3;
const COUNTER: u64 = 4;

/// The spaces of the ids that are unique in a trace.
const TRACK_SPACE: u64 = 0;
pub(super) const FLOW_SPACE: u64 = 1;
const LONGEST_CATEGORY: usize = 4096;

/// What an event is read with.
pub(super) struct Context<'a, 's, S> {
    pub sequence: &'a mut Sequence,
    pub clocks: &'a mut Clocks,
    pub tracks: &'a mut Tracks,
    pub out: &'a mut Output<'s, S>,
}

#[derive(Default)]
pub(super) struct Event<'a> {
    pub bytes: &'a [u8],
    /// An interned id, or else 0 and what is in place.
    pub name: (u64, &'a [u8]),
    location: (u64, &'a [u8]),
    pub track: Option<u64>,
    kind: u64,
    counter: f64,
    /// The last category, and how many there are.
    category: (Field<'a>, u32),
    has_annotations: bool,
    /// The values of the counters that come with it: integers, then floats.
    extra_values: [SmallVec<[u64; 2]>; 2],
    names_extra_tracks: bool,
    log: Option<&'a [u8]>,
    legacy: Option<&'a [u8]>,
    wall_us: Option<i64>,
    thread_us: Option<i64>,
}

fn step(total: &mut i64, by: u64) -> Option<i64> {
    *total = total.wrapping_add(by as i64);
    Some(*total)
}

impl<S: Sink> Context<'_, '_, S> {
    fn add_flows(&mut self, ids: impl Iterator<Item = u64>, step: FlowStep) {
        ids.for_each(|id| self.out.notes.flow(Key { space: FLOW_SPACE, id }, step));
    }

    fn add_origin(&mut self, key: &[u8], location: u64) -> Parsed {
        let out = &mut *self.out;
        let site = site_at(&[], self.sequence.interned(Table::Locations, location, out.sink))?;
        let text = format!("{} {}:{}", site.function, site.file, site.line);
        out.slices.field(out.sink, &mut out.notes, key, Value::Text(text.trim_start().as_bytes()));
        Ok(())
    }

    /// Reads the fields, and starts the notes with the flows among them.
    #[inline(always)]
    fn parse<'a>(&mut self, bytes: &'a [u8]) -> Parsed<Event<'a>> {
        let (mut event, mut rest, mut posted_from) = (Event { bytes, ..Event::default() }, bytes, 0);
        self.out.notes.clear();
        while let Some(field @ Field { number, value, .. }) = wire::next(&mut rest)? {
            match number {
                9 => event.kind = value,
                10 => event.name = (value, &[]),
                23 => event.name = (0, field.bytes),
                11 => event.track = Some(value),
                3 | 22 => event.category = (field, event.category.1 + 1),
                4 => event.has_annotations = true,
                34 => event.location = (value, &[]),
                33 => event.location = (0, field.bytes),
                30 => event.counter = value as i64 as f64,
                44 => event.counter = f64::from_bits(value),
                12 | 46 if event.extra_values.iter().any(|it| it.len() > MOST_EXTRA_COUNTERS) => return Err(Malformed),
                12 => event.extra_values[0].extend(field.varints().take(MOST_EXTRA_COUNTERS)),
                46 => event.extra_values[1].extend(field.words().take(MOST_EXTRA_COUNTERS)),
                31 | 45 => event.names_extra_tracks = true,
                36 => self.add_flows(field.varints(), FlowStep::Step),
                47 => self.add_flows(field.words(), FlowStep::Step),
                42 => self.add_flows(field.varints(), FlowStep::End),
                48 => self.add_flows(field.words(), FlowStep::End),
                5 => posted_from = pick(field.bytes, [1])?[0].value,
                21 => event.log = field.message(),
                6 => event.legacy = field.message(),
                1 => event.wall_us = step(&mut self.sequence.wall_us, value),
                16 => event.wall_us = Some(value as i64),
                2 => event.thread_us = step(&mut self.sequence.thread_us, value),
                17 => event.thread_us = Some(value as i64),
                _ => self.out.skip("typed arguments"),
            }
        }
        if posted_from != 0 {
            self.add_origin(b"posted_from", posted_from)?;
        }
        Ok(event)
    }

    /// Several are joined by commas.
    #[inline]
    pub fn category(&mut self, event: &Event<'_>) -> Parsed<Category> {
        let out = &mut *self.out;
        match event.category {
            (_, 0) => return Ok(Category::NONE),
            (field @ Field { number: 3, .. }, 1) if field.message().is_none() => {
                return Ok(self.sequence.category(field.value, out));
            }
            (Field { number: 22, bytes, .. }, 1) => return Ok(out.slices.category(out.sink, bytes)),
            _ => {}
        }
        let ids = repeated(event.bytes, 3).flat_map(Field::varints).map(|id| (id, &[][..]));
        let mut joined = Vec::new();
        for (id, inline) in ids.chain(repeated(event.bytes, 22).map(|text| (0, text.bytes))) {
            joined.push(b',');
            joined.extend_from_slice(self.sequence.either(Table::Categories, id, inline, out.sink));
            if joined.len() > LONGEST_CATEGORY {
                return Err(Malformed);
            }
        }
        Ok(out.slices.category(out.sink, joined.get(1..).unwrap_or_default()))
    }

    #[inline]
    pub fn add_fields(&mut self, event: &Event<'_>) -> Parsed {
        if !event.has_annotations {
            return Ok(());
        }
        visit_annotations(event.bytes, self.sequence, self.out, |out, key, value| {
            out.slices.field(out.sink, &mut out.notes, key, value);
        })
    }

    /// The event's process and place, and the key of its slices if those go on lanes.
    #[inline]
    pub fn place(&mut self, event: &Event<'_>) -> (u64, Place, Key) {
        let uuid = event.track.or(self.sequence.state.track).unwrap_or(0);
        let (pid, place) = match self.sequence.thread {
            Some((pid, tid)) if uuid == 0 && (event.track.is_none() || event.kind == 0) => {
                (pid, Place::Own(self.out.sink.thread(pid, tid)))
            }
            _ => self.tracks.known_place(uuid).unwrap_or_else(|| {
                let name = self.sequence.either(Table::Names, event.name.0, event.name.1, self.out.sink);
                self.tracks.new_place(uuid, name, self.out.sink)
            }),
        };
        (pid, place, Key { space: TRACK_SPACE, id: uuid })
    }

    #[inline]
    fn count(&mut self, track: u64, time: Time, value: f64) -> Parsed {
        let counter = self.tracks.counter(track, self.out.sink)?;
        let value = value * counter.multiplier;
        let value = if counter.is_incremental { self.sequence.state.add(track, value) } else { value };
        self.out.slices.counter(counter.plot, time, value);
        Ok(())
    }

    #[inline]
    fn count_extras(&mut self, event: &Event<'_>, time: Time) -> Parsed {
        for (list, values) in event.extra_values.iter().enumerate().filter(|(_, values)| !values.is_empty()) {
            let bytes = if event.names_extra_tracks { event.bytes } else { &[] };
            let mut named = repeated(bytes, [31, 45][list]).flat_map(Field::varints);
            for (index, &value) in values.iter().enumerate() {
                let track = named.next().or(self.sequence.state.extra_counters[list].get(index).copied());
                let value = if list == 0 { value as i64 as f64 } else { f64::from_bits(value) };
                self.count(track.ok_or(Malformed)?, time, value)?;
            }
        }
        if let Some((us, (pid, tid))) = event.thread_us.zip(self.sequence.thread) {
            let plot = self.out.sink.plot(pid, &of_thread("thread_time", tid));
            self.out.slices.counter(plot, time, us as f64 * 1e3);
        }
        Ok(())
    }

    fn log(&mut self, log: &[u8], place: Place, time: Time) -> Parsed {
        let [location, body, priority] = pick(log, [1, 2, 3])?.map(|field| field.value);
        if location != 0 {
            self.add_origin(b"logged_from", location)?;
        }
        // Priorities start at 2, with the same six steps.
        let severity = Severity::ALL.get((priority as usize).wrapping_sub(2)).copied().unwrap_or_default();
        let (Place::Own(track) | Place::Lanes(track)) = place;
        self.out.slices.message(track, time, severity, self.sequence.interned(Table::LogBodies, body, self.out.sink));
        Ok(())
    }
}

#[inline]
pub(super) fn read_event(bytes: &[u8], time: Option<Time>, mut context: Context<'_, '_, impl Sink>) -> Parsed {
    let event = context.parse(bytes)?;
    let own_time = event.wall_us.map(|us| context.clocks.time(MONOTONIC, us.saturating_mul(1000)));
    let time = own_time.or(time).ok_or(Malformed)?;
    context.count_extras(&event, time)?;
    if let Some(legacy) = event.legacy
        && pick(legacy, [2])?[0].is_present()
    {
        return read_legacy(event, legacy, time, context);
    }
    match event.kind {
        SLICE_BEGIN | SLICE_END | INSTANT => context.add_fields(&event)?,
        COUNTER => {
            return context.count(event.track.or(context.sequence.state.track).unwrap_or(0), time, event.counter);
        }
        kind => {
            context.out.skip_kind("track events", kind as u32);
            return Ok(());
        }
    }
    let (_, place, key) = context.place(&event);
    if let Some(log) = event.log {
        context.log(log, place, time)?;
    }
    if event.kind == SLICE_END {
        let Output { slices, notes, .. } = context.out;
        match place {
            Place::Own(track) => slices.end(track, time, None, notes),
            Place::Lanes(_) => slices.span_end(key, time, None, notes),
        }
        return Ok(());
    }
    let (category, site) = (context.category(&event)?, context.sequence.site(event.name, event.location, context.out)?);
    let Output { slices, notes, .. } = context.out;
    let slice = Slice { site, category, notes };
    match (event.kind, place) {
        (SLICE_BEGIN, Place::Own(track)) => slices.begin(track, time, slice),
        (SLICE_BEGIN, Place::Lanes(lanes)) => slices.span_begin(key, lanes, time, slice),
        (_, Place::Own(track)) => slices.instant(track, time, Scope::Thread, slice),
        (_, Place::Lanes(lanes)) => slices.span_instant(key, lanes, time, slice),
    }
    Ok(())
}
