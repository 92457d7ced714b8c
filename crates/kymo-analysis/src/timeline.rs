//! What a viewport shows, in time proportional to its columns and not to the events in it.

pub mod arrows;
mod frames;
pub mod search;
mod slices;
mod usage;

use std::collections::{BTreeMap, BinaryHeap};

use kymo_model::system::Turn;
use kymo_model::{PlotId, PlotPoint, Span, Time, TrackId};
use kymo_store::summary::{Sketch, WantedRows};
use kymo_store::zones::ZonePage;
use kymo_store::{Cell, Entry, KeySet, Lane, LongTurn, Page, Row, Selection, Table, Trace};
use rayon::prelude::*;

pub use self::frames::{FrameTimes, frame_times};
pub use self::slices::slices;
pub use self::usage::usage;

/// The rows that a [quick](Detail::Quick) answer may decode.
const QUICK_ROWS: f64 = 600_000.0;
/// Even a quick answer is at most `2^this` times coarser than asked for.
const QUICK_SLACK: u8 = 4;

/// Whether speed or resolution gives way when the two conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Take a coarser summary instead of decoding very many rows.
    Quick,
    /// Always resolve single columns.
    Full,
}

/// A stretch of time, drawn across some columns.
#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    /// The time on screen.
    pub span: Span,
    /// Items that start within one column of each other, and are shorter than it, may be merged.
    pub columns: u32,
    /// Whether speed or resolution gives way.
    pub detail: Detail,
}

impl Viewport {
    /// Buckets are powers of two, and this takes the one that is nearest a column.
    fn shift(&self) -> u8 {
        Sketch::shift_for(self.span, u64::from(self.columns) * 5 / 7)
    }
}

/// The cells of a viewport. They may stick out of it.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    /// The lanes that have any, by key and row.
    pub lanes: Vec<Lane>,
    /// Whether [`Detail::Full`] would show more.
    pub coarse: bool,
}

/// Zones, with a lane for each depth of each track.
pub fn zones(trace: &Trace, viewport: &Viewport, tracks: &[TrackId]) -> Picture {
    picture::<ZonePage>(trace, viewport, tracks.iter().copied().collect())
}

/// The same for only some depths of each track. One with deep recursion has far more than a screen shows.
pub fn zones_at_depths(trace: &Trace, viewport: &Viewport, depths: &WantedRows) -> Picture {
    picture_of_rows::<ZonePage>(trace, viewport, depths.keys().copied().collect(), depths)
}

/// The rows of any other table, for some of its [keys](Row::key). Each kind of [`Row`] says which lanes it has.
pub fn rows<R: Row>(trace: &Trace, viewport: &Viewport, keys: &[impl Into<u32> + Copy]) -> Picture {
    picture::<Vec<R>>(trace, viewport, keys.iter().copied().collect())
}

/// Threads' states, keyed by the low half of each id, with the lanes that a [`Turn`] has.
pub fn states(trace: &Trace, viewport: &Viewport, tids: &[u32]) -> Picture {
    let (short, long) = (rows::<Turn>(trace, viewport, tids), rows::<LongTurn>(trace, viewport, tids));
    let mut lanes: BTreeMap<_, Vec<Cell>> = BTreeMap::new();
    for lane in short.lanes.into_iter().chain(long.lanes) {
        let cells = lanes.entry((lane.key, lane.row)).or_default();
        cells.extend(lane.cells);
        cells.sort_by_key(|cell| cell.start);
    }
    let lanes = lanes.into_iter().map(|((key, row), cells)| Lane { key, row, cells }).collect();
    Picture { lanes, coarse: short.coarse || long.coarse }
}

/// Plots, with a lane of greatest values (row 0) and one of least (row 1) for each. The nearest point on either side of
/// the viewport comes too, so that the line can be drawn to its edges.
pub fn plots(trace: &Trace, viewport: &Viewport, plots: &[PlotId]) -> Picture {
    let Picture { lanes, coarse } = rows::<PlotPoint>(trace, viewport, plots);
    let mut lanes: BTreeMap<_, _> = lanes.into_iter().map(|lane| ((lane.key, lane.row), lane.cells)).collect();
    for (edge, direction) in [(viewport.span.start, -1), (viewport.span.end, 1)] {
        for point in nearest_points(trace, plots, edge, direction) {
            for row in 0..2 {
                let cells = lanes.entry((point.plot.0, row)).or_default();
                if !cells.iter().any(|cell| cell.span().contains(point.time)) {
                    let place = cells.partition_point(|cell| cell.start < point.time);
                    cells.insert(place, Cell::of_value(point.time, point.value, row));
                }
            }
        }
    }
    Picture { lanes: lanes.into_iter().map(|((key, row), cells)| Lane { key, row, cells }).collect(), coarse }
}

/// Each plot's nearest point beyond `edge`, forwards (1) or backwards (−1): a search that opens the nearest entry first.
fn nearest_points(trace: &Trace, plots: &[PlotId], edge: Time, direction: Time) -> Vec<PlotPoint> {
    let distance = |time: Time| time.saturating_sub(edge).saturating_mul(direction);
    let mut nearest: BTreeMap<PlotId, Option<PlotPoint>> = plots.iter().map(|&plot| (plot, None)).collect();
    let (mut entries, mut queue, mut page) = (Vec::new(), BinaryHeap::new(), Vec::<PlotPoint>::new());
    let mut found = trace.roots(Table::PLOTS);
    loop {
        for entry in found.drain(..) {
            let ends = [distance(entry.span().start), distance(entry.span().end)];
            if ends[0].max(ends[1]) > 0 {
                queue.push((std::cmp::Reverse(ends[0].min(ends[1])), entries.len()));
                entries.push(entry);
            }
        }
        let Some((std::cmp::Reverse(least), index)) = queue.pop() else { break };
        let entry: &Entry = &entries[index];
        let may_improve = |(plot, best): (&PlotId, &Option<PlotPoint>)| {
            entry.keys().contains(plot.0) && best.is_none_or(|best| least < distance(best.time))
        };
        if !nearest.iter().any(may_improve) {
            continue;
        }
        if !entry.is_page() {
            found = trace.children(entry);
            continue;
        }
        trace.read_page(entry, &mut page);
        for point in page.iter().filter(|point| distance(point.time) > 0) {
            if let Some(best) = nearest.get_mut(&point.plot)
                && best.is_none_or(|best| distance(point.time) < distance(best.time))
            {
                *best = Some(*point);
            }
        }
    }
    nearest.into_values().flatten().collect()
}

/// About how many rows must be decoded to draw the part of a leaf that lies in `span`.
fn rows_to_decode(leaf: &Entry, span: Span) -> f64 {
    let share = (leaf.span().intersection(span).duration() + 1) as f64 / (leaf.span().duration() + 1) as f64;
    leaf.rows() as f64 * share
}

pub(crate) fn picture<P: Page>(trace: &Trace, viewport: &Viewport, keys: KeySet) -> Picture {
    picture_of_rows::<P>(trace, viewport, keys, &WantedRows::new())
}

pub(crate) fn picture_of_rows<P: Page>(trace: &Trace, viewport: &Viewport, keys: KeySet, rows: &WantedRows) -> Picture {
    let selection = Selection { span: viewport.span, keys };
    let shift = viewport.shift();
    let is_within = |entry: &Entry, slack: u8| entry.sketch_shift().is_some_and(|own| own <= shift + slack);

    let reached: Vec<Entry> =
        trace.walk(trace.roots(P::TABLE), &selection, |node| is_within(node, 0) || node.is_leaf()).collect();
    let too_coarse = || reached.iter().filter(|entry| entry.is_leaf() && !is_within(entry, 0));
    let is_dear = too_coarse().map(|leaf| rows_to_decode(leaf, viewport.span)).sum::<f64>() > QUICK_ROWS;
    let slack = if viewport.detail == Detail::Quick && is_dear { QUICK_SLACK } else { 0 };
    let coarse = too_coarse().any(|leaf| is_within(leaf, slack));
    let sources: Vec<Entry> = trace.walk(reached, &selection, |node| is_within(node, slack)).collect();

    let draw = |(mut sketch, mut page): (Sketch, P), source: &Entry| {
        if source.is_page() {
            trace.read_page(source, &mut page);
            page.sketch(&mut sketch, &selection);
        } else if !trace.read_sketch(source, &selection, &mut sketch) {
            trace.visit_pages(vec![source.clone()], &selection, |page: &P| page.sketch(&mut sketch, &selection));
        }
        (sketch, page)
    };
    // Few pieces, since each has buffers of its own to fault in.
    let piece = sources.len().div_ceil(2 * rayon::current_num_threads()).max(1);
    let blank = || (Sketch::of_rows(shift, rows.clone()), P::default());
    let pieces = sources.par_chunks(piece).map(|piece| piece.iter().fold(blank(), draw).0);
    let whole = pieces.reduce_with(|mut whole, piece| {
        whole.absorb(piece);
        whole
    });
    Picture { lanes: whole.map(Sketch::into_lanes).unwrap_or_default(), coarse }
}
