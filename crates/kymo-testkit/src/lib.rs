//! Loads a small kymo trace into plain vectors, and writes other tools' traces, for tests and benchmarks.

#![allow(missing_docs, reason = "only kymo's own tests use it")]

pub mod perfetto;
pub mod tracy_expected;
pub mod unreal;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kymo_ingest::Ingest;
use kymo_model::code::Blob;
use kymo_model::event::{Collection, Event, Flow, Pause};
use kymo_model::rows::FrameImage;
use kymo_model::system::{Allocation, CoreStay, HardwareSample, LockHold, Sample, Turn};
use kymo_model::{
    Anomaly, Catalog, Colour, Frame, Gap, Message, PlotPoint, Sink, Site, SiteId, StackId, Time, TrackId, ZoneId,
    ZoneStatus,
};
use kymo_store::zones::{Notes, ZonePage};
use kymo_store::{LongAllocation, LongTurn, Reader, Row, Selection, Table, Trace, WithFields};

/// A zone with its names looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadedZone {
    pub id: ZoneId,
    /// The ordinal of the zone around it.
    pub parent: Option<u64>,
    pub site: SiteId,
    pub name: String,
    /// Its track's name.
    pub track: String,
    pub start: Time,
    pub end: Time,
    pub self_ns: u64,
    pub depth: u16,
    pub status: ZoneStatus,
    pub recursive: bool,
    pub label: Option<String>,
    pub text: Option<String>,
    pub colour: Option<Colour>,
    /// Each field's key, and its value as text.
    pub fields: Vec<(String, String)>,
    pub stack: Option<StackId>,
    pub submitted: Option<(TrackId, Time)>,
}

/// An event with its names looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadedEvent {
    pub event: Event,
    pub name: String,
    pub category: Option<String>,
    pub fields: Vec<(String, String)>,
}

/// Everything in a trace. Zones are in the order of their ids, and other rows by key and time.
pub struct Loaded {
    pub trace: Arc<Trace>,
    pub zones: Vec<LoadedZone>,
    pub frames: Vec<Frame>,
    pub points: Vec<PlotPoint>,
    pub messages: Vec<Message>,
    pub gaps: Vec<Gap>,
    pub locks: Vec<LockHold>,
    /// Freed and live ones alike.
    pub allocations: Vec<Allocation>,
    pub stays: Vec<CoreStay>,
    pub turns: Vec<Turn>,
    pub events: Vec<LoadedEvent>,
    pub flows: Vec<Flow>,
    /// Each with its fields.
    pub collections: Vec<(Collection, Vec<(String, String)>)>,
    pub pauses: Vec<Pause>,
    pub samples: Vec<Sample>,
    pub hardware_samples: Vec<HardwareSample>,
    pub images: Vec<FrameImage>,
    pub blobs: Vec<Blob>,
    pub anomalies: Vec<Anomaly>,
}

fn rows<R: Row>(trace: &Trace) -> Vec<R> {
    let mut rows = Vec::new();
    trace.visit_pages(trace.roots(R::TABLE), &Selection::all(), |page: &Vec<R>| rows.extend_from_slice(page));
    rows.sort_by_key(|row| (row.key(), row.span().start));
    rows
}

fn fields(catalog: &Catalog, track: TrackId, time: Time, notes: Notes<'_>) -> Vec<(String, String)> {
    let fields = notes.fields().into_iter();
    fields.map(|(key, value)| (catalog.names[key].clone(), catalog.field_text(track, time, value))).collect()
}

fn events(trace: &Trace) -> Vec<LoadedEvent> {
    let catalog = trace.catalog();
    let load = |stored: WithFields<Event>| LoadedEvent {
        event: stored.row,
        name: catalog.sites[stored.row.site].name.clone(),
        category: stored.row.category.map(|category| catalog.names[category].clone()),
        fields: fields(catalog, stored.row.track, stored.row.time, stored.notes()),
    };
    rows(trace).into_iter().map(load).collect()
}

fn zones(trace: &Trace) -> Vec<LoadedZone> {
    let (catalog, mut zones) = (trace.catalog(), Vec::new());
    trace.visit_pages(trace.roots(Table::ZONES), &Selection::all(), |page: &ZonePage| {
        for run in page.runs() {
            let stored = run.zones.iter().zip(run.parents()).enumerate().filter(|(_, (zone, _))| !zone.is_continued());
            zones.extend(stored.map(|(index, (zone, parent))| {
                let notes = page.notes(run.offset + index);
                LoadedZone {
                    id: run.id(index),
                    parent,
                    site: zone.site,
                    name: catalog.sites[zone.site].name.clone(),
                    track: catalog.tracks[run.track()].name.clone(),
                    start: zone.start,
                    end: zone.end,
                    self_ns: zone.self_ns,
                    depth: zone.depth,
                    status: zone.status(),
                    recursive: zone.is_recursive(),
                    label: notes.label().map(|label| String::from_utf8_lossy(label).into_owned()),
                    text: notes.text(),
                    colour: notes.colour(),
                    stack: notes.stack(),
                    submitted: notes.submitted(),
                    fields: fields(catalog, run.track(), zone.start, notes),
                }
            }));
        }
    });
    zones.sort_by_key(|zone| zone.id);
    zones
}

impl Loaded {
    pub fn open(path: &Path) -> Loaded {
        Loaded::of(Reader::open(path).expect("the trace opens").trace())
    }

    pub fn of(trace: Arc<Trace>) -> Loaded {
        let long = rows(&trace).into_iter().filter_map(|LongAllocation(long)| long.freed.map(|_| long));
        let mut allocations: Vec<Allocation> = long.chain(rows(&trace)).chain(trace.live_allocations()).collect();
        allocations.sort_by_key(|allocation| (allocation.pool, allocation.allocated.time, allocation.address));
        let mut turns: Vec<Turn> = rows(&trace).into_iter().map(|LongTurn(turn)| turn).chain(rows(&trace)).collect();
        turns.sort_by_key(|turn| (turn.tid, turn.left));
        let with_fields =
            |it: WithFields<Collection>| (it.row, fields(trace.catalog(), it.row.track, it.row.span.start, it.notes()));
        Loaded {
            turns,
            events: events(&trace),
            flows: rows(&trace),
            collections: rows(&trace).into_iter().map(with_fields).collect(),
            pauses: rows(&trace),
            zones: zones(&trace),
            frames: rows(&trace),
            points: rows(&trace),
            messages: rows(&trace),
            gaps: rows(&trace),
            locks: rows(&trace),
            allocations,
            stays: rows(&trace),
            samples: rows(&trace),
            hardware_samples: rows(&trace),
            images: rows(&trace),
            blobs: rows(&trace),
            anomalies: trace.anomalies(),
            trace,
        }
    }

    /// The functions of a stack, innermost first, with inlined ones.
    pub fn functions(&self, stack: StackId) -> Vec<&str> {
        self.catalog().stack(stack).flat_map(|code| &code.lines).map(|line| line.function.as_str()).collect()
    }

    pub fn catalog(&self) -> &Catalog {
        self.trace.catalog()
    }

    pub fn zones_named(&self, name: &str) -> Vec<&LoadedZone> {
        self.zones.iter().filter(|zone| zone.name == name).collect()
    }

    /// The one zone of this name.
    pub fn zone(&self, name: &str) -> &LoadedZone {
        match self.zones_named(name)[..] {
            [zone] => zone,
            ref zones => panic!("there are {} zones named {name}", zones.len()),
        }
    }

    pub fn frames_of(&self, set: &str) -> Vec<Frame> {
        self.frames.iter().filter(|frame| self.catalog().frame_sets[frame.set].name == set).copied().collect()
    }

    pub fn values_of(&self, plot: &str) -> Vec<f64> {
        let points = self.points.iter().filter(|point| self.catalog().plots[point.plot].name == plot);
        points.map(|point| point.value).collect()
    }

    /// Each anomaly's kind and count.
    pub fn anomaly_counts(&self) -> Vec<(&str, u64)> {
        self.anomalies.iter().map(|anomaly| (anomaly.kind.as_str(), anomaly.count)).collect()
    }
}

/// A path for a trace, in a folder that is removed with this.
pub struct Scratch {
    pub path: PathBuf,
    pub folder: tempfile::TempDir,
}

impl Default for Scratch {
    fn default() -> Scratch {
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        Scratch { path: folder.path().join("trace.kymo"), folder }
    }
}

impl Scratch {
    /// A finished trace of whatever `write` gives the sink.
    pub fn with(write: impl FnOnce(&mut Ingest)) -> Scratch {
        let scratch = Scratch::default();
        let mut ingest = Ingest::create(&scratch.path).expect("the trace can be created");
        write(&mut ingest);
        ingest.finish().expect("the trace can be written");
        scratch
    }
}

/// Records whatever `write` gives the sink, and loads it back.
pub fn record(write: impl FnOnce(&mut Ingest)) -> Loaded {
    Loaded::open(&Scratch::with(write).path)
}

/// The id of a site that has only a name.
pub fn site(sink: &mut impl Sink, name: &str) -> SiteId {
    sink.site(&Site { name: name.to_owned(), ..Site::default() })
}

/// Repeats `attempt` until it gives something. Only a hang reaches the time limit.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep((started.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(20)));
    }
}
