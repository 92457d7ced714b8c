//! GPU contexts. Each has a tree of zones for each thread that submits to it, and then the zones' annotations.

use std::rc::Rc;

use kymo_model::{AnomalyKind, NameId, Note, Sink, Span, Time, TrackId, Value};
use rustc_hash::FxHashMap;

use super::Version;
use super::body::{Body, NEVER, Step, check_depth};
use super::document::Names;
use super::record::Record;
use super::spill::{Records, Scratch};
use super::strings::Text;
use crate::tracy::meaning::{gpu_note_key, gpu_queue, gpu_queue_name};

#[derive(Clone, Copy)]
struct Zone {
    submitted: Time,
    span: Span,
    site: u16,
    stack: u32,
    query: u16,
}

impl Zone {
    fn pack(self) -> Record<32> {
        let times = [self.submitted, self.span.start, self.span.end].map(Time::to_le_bytes);
        let record = times.into_iter().fold(Record::BLANK, Record::put);
        record.put(self.site.to_le_bytes()).put(self.stack.to_le_bytes()).put(self.query.to_le_bytes())
    }

    fn unpack(mut record: Record<32>) -> Zone {
        let (submitted, span) = (record.i64(), Span::new(record.i64(), record.i64()));
        Zone { submitted, span, site: record.u16(), stack: record.u32(), query: record.u16() }
    }
}

struct Context {
    number: usize,
    name: String,
    api: u8,
    /// The one thread that can submit to it, or 0.
    tid: u64,
    has_notes: bool,
    /// In the order of their begins, so that the sink gets each zone before those inside it.
    zones: Records<32>,
    /// Each submitting thread, and its first zone.
    trees: Vec<(u64, u64)>,
    /// Query ids are reused, and Tracy keeps only the latest annotations of each: when its latest zone was submitted.
    latest_use: FxHashMap<u16, Time>,
    notes: FxHashMap<u16, Vec<(NameId, f64)>>,
}

pub(super) fn read(
    body: &mut Body,
    version: Version,
    scratch: &Rc<Scratch>,
    names: &mut Names,
    sink: &mut impl Sink,
) -> Step<()> {
    // How many zones there are, and how many have children.
    body.skip(16)?;
    for number in 0..body.entries("GPU contexts")? as usize {
        // Thread, calibration, count of zones, period, type, name and the counter's range.
        let mut head = body.record::<33>()?;
        let mut context = Context {
            number,
            tid: head.u64(),
            api: head.skip(13).u8(),
            name: names.strings.string(Text::short(&mut head)),
            has_notes: version >= Version::GPU_NOTES,
            zones: Records::new(scratch),
            trees: Vec::new(),
            latest_use: FxHashMap::default(),
            notes: FxHashMap::default(),
        };
        let outcome = context.read(body, names, sink);
        context.pass_on(names, sink);
        outcome?;
    }
    Ok(())
}

impl Context {
    fn read(&mut self, body: &mut Body, names: &mut Names, sink: &mut impl Sink) -> Step<()> {
        let mut note_names = FxHashMap::default();
        for _ in 0..if self.has_notes { body.entries("names of GPU annotations")? } else { 0 } {
            let mut entry = body.record::<11>()?;
            note_names.insert(entry.i64(), Text::short(&mut entry));
        }
        for _ in 0..body.entries("threads")? {
            let tid = body.u64()?;
            self.trees.push((if self.tid == 0 { tid } else { self.tid }, self.zones.len()));
            self.read_tree(body)?;
        }
        for _ in 0..if self.has_notes { body.entries("GPU queries")? } else { 0 } {
            let notes = self.notes.entry(body.record::<2>()?.u16()).or_default();
            for _ in 0..body.entries("GPU annotations")? {
                let mut note = body.record::<16>()?;
                let id = note.i64();
                let name = names.strings.string(note_names.get(&id).copied().unwrap_or_default());
                notes.push((sink.name(&gpu_note_key(&name, id)), note.f64()));
            }
        }
        Ok(())
    }

    /// Like a thread's tree, but with a running time for the CPU and another for the GPU.
    fn read_tree(&mut self, body: &mut Body) -> Step<()> {
        // Each open zone has its place, and how many zones are still to come after it at its level.
        let (mut left, mut open) = (body.events("GPU zones")?, Vec::new());
        let (mut cpu_clock, mut gpu_clock) = (0, 0);
        loop {
            while left > 0 {
                // The two starts, site, stack and thread.
                let mut head = body.record::<23>()?;
                let (submitted, start) = (head.advance(&mut cpu_clock), head.advance(&mut gpu_clock));
                let zone =
                    Zone { submitted, span: Span::new(start, NEVER), site: head.u16(), stack: head.u24(), query: 0 };
                check_depth(open.len())?;
                open.push((zone, self.zones.len(), left - 1));
                self.zones.push(zone.pack());
                left = body.events("GPU zones")?;
            }
            let Some((mut zone, place, later)) = open.pop() else { return Ok(()) };
            let mut tail = body.short_record::<18>(if self.has_notes { 18 } else { 16 })?;
            tail.advance(&mut cpu_clock);
            (zone.span.end, zone.query, left) = (tail.advance(&mut gpu_clock), tail.u16(), later);
            self.zones.set(place, zone.pack());
            let latest = self.latest_use.entry(zone.query).or_insert(zone.submitted);
            *latest = zone.submitted.max(*latest);
        }
    }

    fn pass_on(mut self, names: &mut Names, sink: &mut impl Sink) {
        let ends = self.trees.iter().skip(1).map(|&(_, first)| first).chain([self.zones.len()]);
        let mut trees: Vec<_> = self.trees.iter().zip(ends).map(|(&(tid, first), end)| (tid, first..end)).collect();
        // The first thread to submit gets the plain name.
        trees.sort_by_cached_key(|(_, zones)| Zone::unpack(self.zones.get(zones.start)).submitted);
        for (order, (tid, zones)) in trees.into_iter().enumerate() {
            let name = gpu_queue_name(&self.name, self.api, self.number, (order > 0).then_some(tid));
            let (queue, submitter) =
                (sink.add_track(gpu_queue(names.threads.pid, name)), names.threads.track(tid, sink));
            for index in zones {
                let zone = Zone::unpack(self.zones.get(index));
                self.pass_on_zone(zone, queue, submitter, names, sink);
            }
        }
    }

    fn pass_on_zone(&self, zone: Zone, queue: TrackId, submitter: TrackId, names: &mut Names, sink: &mut impl Sink) {
        if zone.span.start == NEVER || zone.span.end == NEVER {
            return sink.anomaly(AnomalyKind::UntimedGpuZone, "", 1, Some((submitter, zone.submitted)));
        }
        let mut notes = vec![Note::Submitted(submitter, zone.submitted)];
        notes.extend(names.stacks.id(zone.stack, sink).map(Note::Stack));
        let fields = self.notes.get(&zone.query).filter(|_| self.latest_use.get(&zone.query) == Some(&zone.submitted));
        notes.extend(fields.into_iter().flatten().map(|&(key, value)| Note::Field(key, Value::Float(value))));
        let site = names.site(zone.site, sink);
        sink.interval(queue, zone.span, site, &notes);
    }
}
