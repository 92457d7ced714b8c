use kymo_model::{Frame, FrameSetId, Message, PlotId, PlotPoint, Span, TrackId};
use kymo_store::zones::ZonePage;
use kymo_store::{KeySet, Lane, Page, Trace};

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
}

/// How much a whole trace holds: an entry for every id in its catalog, in order.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Overview {
    pub tracks: Vec<TrackOverview>,
    pub plots: Vec<PlotOverview>,
    pub frame_sets: Vec<FrameSetOverview>,
}

/// Adds each lane of the coarsest possible picture of a table to its key's entry.
fn add_lanes<P: Page, T>(trace: &Trace, entries: &mut [T], add: impl Fn(&mut T, &Lane, u64)) {
    let everything = Viewport { span: Span::ALL, columns: 1, detail: Detail::Full };
    for lane in picture::<P>(trace, &everything, KeySet::all()).lanes {
        if let Some(entry) = entries.get_mut(lane.key as usize) {
            add(entry, &lane, lane.cells.iter().fold(0, |sum, cell| sum.saturating_add(cell.count)));
        }
    }
}

/// Counts what a trace holds, from its summaries.
pub fn overview(trace: &Trace) -> Overview {
    let catalog = trace.catalog();
    let mut overview = Overview {
        tracks: catalog.tracks.iter().map(|(id, _)| TrackOverview { id, ..Default::default() }).collect(),
        plots: catalog.plots.iter().map(|(id, _)| PlotOverview { id, ..Default::default() }).collect(),
        frame_sets: catalog.frame_sets.iter().map(|(id, _)| FrameSetOverview { id, ..Default::default() }).collect(),
    };
    add_lanes::<ZonePage, _>(trace, &mut overview.tracks, |track, lane, count| {
        track.zones = track.zones.saturating_add(count);
        track.depth = lane.row + 1;
    });
    add_lanes::<Vec<Message>, _>(trace, &mut overview.tracks, |track, _, count| track.messages = count);
    add_lanes::<Vec<PlotPoint>, _>(trace, &mut overview.plots, |plot, lane, count| {
        let extreme = lane.cells.iter().max_by_key(|cell| cell.peak).map_or(0.0, |cell| cell.value(lane.row));
        *(if lane.row == 0 { &mut plot.max } else { &mut plot.min }) = extreme;
        plot.points = count;
    });
    add_lanes::<Vec<Frame>, _>(trace, &mut overview.frame_sets, |set, lane, count| {
        set.frames = count;
        set.longest = lane.cells.iter().map(|cell| cell.peak).max().unwrap_or(0);
    });
    overview
}
