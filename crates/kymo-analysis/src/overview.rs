use kymo_model::code::{Blob, BlobKind};
use kymo_model::event::Event;
use kymo_model::rows::FrameImage;
use kymo_model::system::{CoreStay, HardwareSample, LockHold, Sample};
use kymo_model::{Frame, FrameSetId, Message, NameId, PlotId, PlotPoint, Span, TrackId};
use kymo_store::zones::ZonePage;
use kymo_store::{Entry, KeySet, Lane, LongAllocation, Page, Selection, Table, Trace, WithFields};

use crate::timeline::{Detail, Viewport, picture};

/// How much one track holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TrackOverview {
    /// Which track.
    pub id: TrackId,
    /// Its zones, unfinished and partial ones included.
    pub zones: u64,
    /// The rows that its zones need.
    pub depth: u32,
    /// Its messages.
    pub messages: u64,
    /// Its instants and typed events.
    pub events: u64,
    /// Whether scheduling tells its thread's states.
    pub has_states: bool,
    /// The times that it obtained a lock.
    pub lock_holds: u64,
    /// Its waits for a lock that met a holder or never ended.
    pub lock_waits: u64,
    /// Its samples, by a timer and at blocking.
    pub samples: u64,
}

/// How much one plot holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlotOverview {
    /// Which plot.
    pub id: PlotId,
    /// Its points.
    pub points: u64,
    /// Its least value; 0 if it has none.
    pub min: f64,
    /// Its greatest value; 0 if it has none.
    pub max: f64,
}

/// How much one frame set holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameSetOverview {
    /// Which set.
    pub id: FrameSetId,
    /// Its frames.
    pub frames: u64,
    /// The duration of the longest.
    pub longest: u64,
    /// Its pictures of frames.
    pub images: u64,
}

/// How much ran on one logical CPU.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuOverview {
    /// Which CPU.
    pub cpu: u32,
    /// The stays of threads on it.
    pub stays: u64,
}

/// How often one hardware counter was sampled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CounterOverview {
    /// The counter's name.
    pub name: NameId,
    /// Its hardware samples.
    pub samples: u64,
}

/// How much a whole trace holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overview {
    /// Every track, by id.
    pub tracks: Vec<TrackOverview>,
    /// Every plot, by id.
    pub plots: Vec<PlotOverview>,
    /// Every frame set, by id.
    pub frame_sets: Vec<FrameSetOverview>,
    /// The CPUs that have stays, by number.
    pub cpus: Vec<CpuOverview>,
    /// The counters that have samples.
    pub counters: Vec<CounterOverview>,
    /// The allocations of all pools.
    pub allocations: u64,
    /// Those of them that were never freed.
    pub live_allocations: u64,
    /// The arrows between zones.
    pub flows: u64,
    /// The garbage collections.
    pub collections: u64,
}

/// How much code travels with a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Embedded {
    /// Source files.
    pub source_files: u64,
    /// Functions' machine code.
    pub functions: u64,
    /// The size of both, and of attached data.
    pub bytes: u64,
}

/// Each lane of the coarsest possible picture of a table, with its count of items.
fn counted_lanes<P: Page>(trace: &Trace) -> impl Iterator<Item = (Lane, u64)> {
    let everything = Viewport { span: Span::ALL, columns: 1, detail: Detail::Full };
    picture::<P>(trace, &everything, KeySet::all()).lanes.into_iter().map(|lane| {
        let count = lane.cells.iter().fold(0, |sum, cell| cell.count.saturating_add(sum));
        (lane, count)
    })
}

/// How many frames each set has.
pub(crate) fn frame_counts(trace: &Trace) -> impl Iterator<Item = (FrameSetId, u64)> {
    counted_lanes::<Vec<Frame>>(trace).map(|(lane, frames)| (FrameSetId(lane.key), frames))
}

/// Adds each of those lanes to its key's entry.
fn add_lanes<P: Page, T>(trace: &Trace, entries: &mut [T], add: impl Fn(&mut T, &Lane, u64)) {
    for (lane, count) in counted_lanes::<P>(trace) {
        if let Some(entry) = entries.get_mut(lane.key as usize) {
            add(entry, &lane, count);
        }
    }
}

/// Counts what a trace holds, from its summaries.
pub fn overview(trace: &Trace) -> Overview {
    let catalog = trace.catalog();
    let mut long = [0u64; 2];
    for (lane, count) in counted_lanes::<Vec<LongAllocation>>(trace) {
        long[usize::from(lane.row != 0)] += count;
    }
    let rows = |table| trace.roots(table).iter().map(Entry::rows).fold(0, u64::saturating_add);
    let mut overview = Overview {
        allocations: rows(Table::ALLOCATIONS).saturating_add(long[0]),
        flows: rows(Table::FLOWS),
        collections: rows(Table::COLLECTIONS),
        live_allocations: long[0].saturating_sub(long[1]),
        tracks: catalog.tracks.iter().map(|(id, _)| TrackOverview { id, ..Default::default() }).collect(),
        plots: catalog.plots.iter().map(|(id, _)| PlotOverview { id, ..Default::default() }).collect(),
        frame_sets: catalog.frame_sets.iter().map(|(id, _)| FrameSetOverview { id, ..Default::default() }).collect(),
        cpus: counted_lanes::<Vec<CoreStay>>(trace).map(|(lane, stays)| CpuOverview { cpu: lane.key, stays }).collect(),
        counters: counted_lanes::<Vec<HardwareSample>>(trace)
            .map(|(lane, samples)| CounterOverview { name: NameId(lane.key), samples })
            .collect(),
    };
    add_lanes::<ZonePage, _>(trace, &mut overview.tracks, |track, lane, count| {
        track.zones = track.zones.saturating_add(count);
        track.depth = lane.row + 1;
    });
    add_lanes::<Vec<Message>, _>(trace, &mut overview.tracks, |track, _, count| track.messages = count);
    add_lanes::<Vec<WithFields<Event>>, _>(trace, &mut overview.tracks, |track, _, count| track.events = count);
    let turns = [trace.roots(Table::TURNS), trace.roots(Table::LONG_TURNS)].concat();
    for track in &mut overview.tracks {
        let tid = crate::sched::thread_of(catalog, track.id);
        track.has_states = tid.is_some_and(|tid| turns.iter().any(|root| root.keys().contains(tid as u32)));
    }
    add_lanes::<Vec<LockHold>, _>(trace, &mut overview.tracks, |track, lane, count| {
        *(if lane.row == 0 { &mut track.lock_waits } else { &mut track.lock_holds }) = count;
    });
    add_lanes::<Vec<Sample>, _>(trace, &mut overview.tracks, |track, _, count| {
        track.samples = track.samples.saturating_add(count);
    });
    add_lanes::<Vec<PlotPoint>, _>(trace, &mut overview.plots, |plot, lane, count| {
        let extreme = lane.cells.iter().max_by_key(|cell| cell.peak).map_or(0.0, |cell| cell.value(lane.row));
        *(if lane.row == 0 { &mut plot.max } else { &mut plot.min }) = extreme;
        plot.points = count;
    });
    add_lanes::<Vec<Frame>, _>(trace, &mut overview.frame_sets, |set, lane, count| {
        set.frames = count;
        set.longest = lane.cells.iter().map(|cell| cell.peak).max().unwrap_or(0);
    });
    add_lanes::<Vec<FrameImage>, _>(trace, &mut overview.frame_sets, |set, _, count| set.images = count);
    overview
}

/// Counts the embedded code. It has no summaries, so this reads all of it.
pub fn embedded(trace: &Trace) -> Embedded {
    let mut embedded = Embedded::default();
    trace.visit_pages(trace.roots(Table::BLOBS), &Selection::all(), |page: &Vec<Blob>| {
        for blob in page {
            embedded.bytes += blob.bytes.len() as u64;
            match blob.kind {
                BlobKind::Source => embedded.source_files += 1,
                BlobKind::MachineCode => embedded.functions += 1,
                BlobKind::Data => {}
            }
        }
    });
    embedded
}
