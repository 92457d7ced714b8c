//! Builds one shelf's tree and its summaries, holding only the nodes that have no parent yet.

use kymo_model::Span;

use super::Tuning;
use crate::block::{BlockWriter, Kind};
use crate::bytes::Put;
use crate::index::{Entry, Extent, Node, Selection, Shelf, encode_entries};
use crate::keys::KeySet;
use crate::page::Page;
use crate::planes::{Packing, put_plane};
use crate::summary::{Sketch, Stats, Tally};

const FAN_OUT: usize = 4;
/// A leaf's sketch starts out with a bucket for this many rows.
const ROWS_PER_BUCKET: u64 = 256;
/// A sketch in the making is kept below this.
const MOST_CELLS: usize = 1 << 16;
/// Siblings' statistics wait for their parent apart, which is quickest, until they take this much.
const MOST_APART_BYTES: usize = 4 << 20;

/// Sibling nodes, with what their parent's summaries are made from.
#[derive(Default)]
struct Level {
    entries: Vec<Entry>,
    stats: Vec<Stats>,
    sketches: Vec<Vec<u8>>,
    cells: usize,
    shift: u8,
}

impl Level {
    fn absorb(&mut self, other: Level) {
        self.entries.extend(other.entries);
        self.stats.extend(other.stats);
        if self.stats.iter().map(Stats::bytes).sum::<usize>() > MOST_APART_BYTES {
            self.stats = vec![Stats::merge(std::mem::take(&mut self.stats))];
        }
        self.sketches.extend(other.sketches);
        self.cells += other.cells;
        self.shift = self.shift.max(other.shift);
    }

    /// A parent's sketch has a third of its children's cells, so all the levels above the leaves add only a half.
    fn into_parent(self, blocks: &mut BlockWriter, tuning: &Tuning) -> Level {
        if self.entries.len() < 2 {
            return self;
        }
        let mut sketch = Sketch::new(self.shift);
        for plane in &self.sketches {
            sketch.absorb_encoded(plane, &Selection::all()).expect("a sketch that was just encoded decodes");
        }
        sketch.shrink_to(self.cells / 3);
        write_node(blocks, &self.entries, Stats::merge(self.stats), &sketch, tuning)
    }
}

/// Writes a node, and those of its summaries that are small beside the pages that they stand for.
fn write_node(blocks: &mut BlockWriter, children: &[Entry], stats: Stats, sketch: &Sketch, tuning: &Tuning) -> Level {
    let page_bytes = children.iter().map(Entry::page_bytes).sum();
    let is_worth = |bytes: u64| bytes * tuning.least_summary_gain <= page_bytes;
    let plane = sketch.encode();
    let node = Node {
        first_offset: children[0].first_offset(),
        page_bytes,
        is_leaf: children[0].is_page(),
        stats: (stats.bytes() > 0 && is_worth(stats.bytes() as u64 / 3))
            .then(|| blocks.append(Kind::STATS, |out| stats.encode(out))),
        sketch: is_worth(plane.len() as u64 / 4)
            .then(|| (blocks.append(Kind::SKETCH, |out| put_plane(out, &plane, Packing::Matches)), sketch.shift())),
    };
    let extent = Extent {
        span: children.iter().map(Entry::span).fold(Span::EMPTY, Span::union),
        rows: children.iter().map(Entry::rows).sum(),
        keys: KeySet::union(children.iter().map(Entry::keys)),
        ..children[0].extent
    };
    let at = blocks.append(Kind::NODE, |out| put_plane(out, &encode_entries(children.iter()), Packing::Matches));
    Level {
        entries: vec![Entry { at, extent, node: Some(node) }],
        stats: vec![stats],
        sketches: vec![plane],
        cells: sketch.cell_count(),
        shift: sketch.shift(),
    }
}

#[derive(Default)]
pub struct ShelfWriter {
    pages: Vec<Entry>,
    tally: Tally,
    sketch: Option<Sketch>,
    /// Leaves first.
    levels: Vec<Level>,
}

impl ShelfWriter {
    pub fn add<P: Page>(&mut self, blocks: &mut BlockWriter, shelf: Shelf, page: &P, tuning: &Tuning) {
        let (span, rows, keys) = page.measure();
        let extent = Extent { table: P::TABLE, shelf, span, rows, keys };
        let at = blocks.append(Kind::PAGE, |out| {
            out.put_value(&extent);
            page.encode(out);
        });
        self.pages.push(Entry { at, extent, node: None });

        page.tally(&mut self.tally);
        let buckets = rows / ROWS_PER_BUCKET + 2;
        let sketch = self.sketch.get_or_insert_with(|| Sketch::new(Sketch::shift_for(span, buckets) + 1));
        page.sketch(sketch, &Selection::all());
        if sketch.cell_count() > MOST_CELLS {
            sketch.shrink_to(MOST_CELLS * 3 / 4);
        }
        // A range has two edges on every shelf, and there may be dozens of tracks' shelves.
        let leaf_rows = if matches!(shelf, Shelf::Track(_)) { tuning.leaf_rows / 2 } else { tuning.leaf_rows };
        if self.pages.len() >= tuning.leaf_pages || self.pages.iter().map(Entry::rows).sum::<u64>() >= leaf_rows {
            self.close_leaf(blocks, tuning);
        }
    }

    fn close_leaf(&mut self, blocks: &mut BlockWriter, tuning: &Tuning) {
        let Some(mut sketch) = self.sketch.take() else { return };
        let page_bytes: u64 = self.pages.iter().map(Entry::page_bytes).sum();
        sketch.shrink_to((page_bytes / tuning.bytes_per_cell).max(tuning.least_cells) as usize);
        let mut rising = write_node(blocks, &std::mem::take(&mut self.pages), self.tally.take(), &sketch, tuning);
        for level in &mut self.levels {
            level.absorb(rising);
            if level.entries.len() < FAN_OUT {
                return;
            }
            rising = std::mem::take(level).into_parent(blocks, tuning);
        }
        self.levels.push(rising);
    }

    /// Puts everything under one root.
    pub fn finish(&mut self, blocks: &mut BlockWriter, tuning: &Tuning) {
        self.close_leaf(blocks, tuning);
        let root = self.levels.drain(..).fold(Level::default(), |younger, mut level| {
            level.absorb(younger);
            level.into_parent(blocks, tuning)
        });
        self.levels.push(Level { entries: root.entries, ..Level::default() });
    }

    /// What has no parent yet, oldest first.
    pub fn roots(&self) -> impl Iterator<Item = &Entry> {
        self.levels.iter().rev().flat_map(|level| &level.entries).chain(&self.pages)
    }
}
