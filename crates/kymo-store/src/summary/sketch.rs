use std::collections::BTreeMap;
use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use kymo_model::Span;

use super::Cell;
use crate::bytes::{Cursor, Decoded, Put, ensure};
use crate::index::Selection;

/// At this shift, all time on either side of 0 is one bucket.
const COARSEST: u8 = 62;
/// A stored cell of several items has its ends to a sixteenth of a bucket.
const GRAIN_BITS: u8 = 4;

/// The cells of one row of the timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lane {
    /// The track, plot or frame set.
    pub key: u32,
    /// Which of the key's rows: for zones, the depth.
    pub row: u32,
    /// Its cells, by their start.
    pub cells: Vec<Cell>,
}

/// A picture of some rows, at a resolution of one bucket of `2^shift` nanoseconds.
///
/// An item at least a bucket long keeps a cell to itself. Shorter ones that start in one bucket share a cell, which
/// remembers the greatest, so that a spike shows at every zoom. A lane thus has at most two cells a bucket.
#[derive(Clone, Debug)]
pub struct Sketch {
    shift: u8,
    lanes: BTreeMap<u32, Vec<Vec<Cell>>>,
    wanted: WantedRows,
}

/// By key, the only rows to draw. A key that is not listed has all of its rows drawn.
pub type WantedRows = BTreeMap<u32, RangeInclusive<u32>>;

/// Adds cells to the lanes of one key.
pub struct Pen<'a> {
    shift: u8,
    rows: &'a mut Vec<Vec<Cell>>,
    wanted: RangeInclusive<u32>,
}

/// Merges `cell` into `last` if they share a bucket.
#[inline(always)]
fn merge(last: &mut Cell, cell: &Cell, shift: u8) -> bool {
    // One test instead of five: the bucket must be the same, and neither may be a single item of a bucket or more.
    let alone_for = |cell: &Cell| select_unpredictable(cell.count == 1, cell.end - cell.start, 0);
    if ((last.start ^ cell.start) | alone_for(cell) | alone_for(last)) >> shift != 0 {
        return false;
    }
    last.start = last.start.min(cell.start);
    last.end = last.end.max(cell.end);
    last.count = last.count.wrapping_add(cell.count);
    last.tag = select_unpredictable(cell.peak > last.peak, cell.tag, last.tag);
    last.peak = last.peak.max(cell.peak);
    if last.style.is_some() {
        forget_style(last);
    }
    true
}

#[cold]
fn forget_style(cell: &mut Cell) {
    cell.style = None;
}

impl Pen<'_> {
    /// Returns the cell if it was not merged into the one before.
    #[inline(always)]
    pub(crate) fn add(&mut self, row: u32, cell: Cell) -> Option<&mut Cell> {
        let last = self.rows.get_mut(row as usize).and_then(|lane| lane.last_mut());
        if last.is_some_and(|last| merge(last, &cell, self.shift)) || !self.wanted.contains(&row) {
            return None;
        }
        // In parts, so that the common case keeps the cell in registers.
        let Cell { start, end, count, peak, tag, style } = cell;
        let pushed = self.push(row, Span::new(start, end), peak, tag);
        (pushed.count, pushed.style) = (count, style);
        Some(pushed)
    }

    #[inline(never)]
    fn push(&mut self, row: u32, span: Span, peak: u64, tag: u64) -> &mut Cell {
        if row as usize >= self.rows.len() {
            self.rows.resize(row as usize + 1, Vec::new());
        }
        self.rows[row as usize].push_mut(Cell::new(span, peak, tag))
    }
}

impl Sketch {
    /// An empty sketch.
    pub fn new(shift: u8) -> Sketch {
        Sketch::of_rows(shift, WantedRows::new())
    }

    /// One that passes over the rows that are not wanted.
    pub fn of_rows(shift: u8, wanted: WantedRows) -> Sketch {
        Sketch { shift: shift.min(COARSEST), lanes: BTreeMap::new(), wanted }
    }

    /// The greatest shift that divides `span` into at least this many buckets.
    pub fn shift_for(span: Span, buckets: u64) -> u8 {
        (span.duration() / buckets.max(1)).max(1).ilog2() as u8
    }

    /// Its buckets are `2^shift` nanoseconds long.
    pub fn shift(&self) -> u8 {
        self.shift
    }

    pub(crate) fn pen(&mut self, key: u32) -> Pen<'_> {
        let wanted = self.wanted.get(&key).cloned().unwrap_or(0..=u32::MAX);
        Pen { shift: self.shift, rows: self.lanes.entry(key).or_default(), wanted }
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.lanes.values().flatten().map(Vec::len).sum()
    }

    /// Adds the cells of another sketch.
    pub fn absorb(&mut self, other: Sketch) {
        for (key, rows) in other.lanes {
            let mut pen = self.pen(key);
            for (row, cells) in (0..).zip(rows) {
                for cell in cells {
                    pen.add(row, cell);
                }
            }
        }
    }

    /// Sorts and merges the cells that came out of order, or at a finer shift.
    fn tidy(&mut self) {
        for lane in self.lanes.values_mut().flatten() {
            if !lane.is_sorted_by_key(|cell| cell.start) {
                lane.sort_by_key(|cell| cell.start);
            }
            lane.dedup_by(|cell, last| merge(last, cell, self.shift));
        }
    }

    /// Widens the buckets until there are at most this many cells, or only a few to a lane.
    pub(crate) fn shrink_to(&mut self, cells: usize) {
        let lanes = self.lanes.values().flatten().filter(|lane| !lane.is_empty()).count();
        self.tidy();
        while self.cell_count() > cells.max(4 * lanes) && self.shift < COARSEST {
            self.shift += 1;
            self.tidy();
        }
    }

    /// The lanes that have cells, by key and row.
    pub fn into_lanes(mut self) -> Vec<Lane> {
        self.tidy();
        let lanes = self.lanes.into_iter().flat_map(|(key, rows)| {
            (0..).zip(rows).filter(|(_, cells)| !cells.is_empty()).map(move |(row, cells)| Lane { key, row, cells })
        });
        lanes.collect()
    }

    /// The shift, then each key with its lanes. A length in front of each lets a reader skip it.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let (mut plane, mut lanes, mut cells) = (vec![self.shift], Vec::new(), Vec::new());
        for (&key, rows) in &self.lanes {
            lanes.clear();
            for lane in rows {
                cells.clear();
                let mut last_end = 0;
                lane.iter().for_each(|cell| cell.encode(&mut cells, &mut last_end, grain(self.shift)));
                lanes.put_bytes(&cells);
            }
            plane.put_uint(key.into());
            plane.put_bytes(&lanes);
        }
        plane
    }

    /// Adds the selected cells of an encoded sketch.
    pub(crate) fn absorb_encoded(&mut self, plane: &[u8], selection: &Selection) -> Decoded<()> {
        let mut plane = Cursor(plane);
        let shift = plane.byte()?;
        ensure(shift <= COARSEST)?;
        while !plane.is_empty() {
            let (key, mut lanes) = (plane.small()?, Cursor(plane.bytes()?));
            if !selection.keys.contains(key) {
                continue;
            }
            let mut pen = self.pen(key);
            for row in 0..=u16::MAX {
                let Ok(mut cells) = lanes.bytes().map(Cursor) else { break };
                let mut last_end = 0;
                while !cells.is_empty() && pen.wanted.contains(&row.into()) {
                    let cell = Cell::decode(&mut cells, &mut last_end, grain(shift))?;
                    if selection.span.overlaps(cell.span()) {
                        pen.add(row.into(), cell);
                    }
                }
            }
        }
        Ok(())
    }
}

fn grain(shift: u8) -> u8 {
    shift.saturating_sub(GRAIN_BITS)
}
