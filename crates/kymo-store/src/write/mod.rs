//! Appends to a `.kymo` file, in memory that does not grow with the count of rows.

mod shelf;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use kymo_model::{Anomaly, Frame, Gap, Message, PlotPoint};

use self::shelf::ShelfWriter;
use crate::block::{BlockRef, BlockWriter, Kind};
use crate::bytes::Put;
use crate::checkpoint::{self, Head};
use crate::definition::{self, Definition, replace_anomaly};
use crate::index::{Shelf, Table};
use crate::os;
use crate::page::{Codec, Page};
use crate::rows::{Row, RowBuffers};
use crate::zones::{OpenZones, ZonePage};

/// Each shelf holds a few megabytes of summaries in the making. Busy tracks past this many use the shared one.
const MOST_SHELVES: usize = 40;
const WRITE_BYTES: usize = 1 << 20;
const CHECKPOINT_BLOCKS: u64 = 1024;

/// How large pages and nodes grow. Readers need not know it; tests make it tiny, to get deep trees from few rows.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// A page is full with this many rows...
    pub page_rows: usize,
    /// ...or this many bytes of text.
    pub page_text_bytes: usize,
    /// A leaf is full with this many rows, which bounds what a query decodes at each edge of its range...
    pub leaf_rows: u64,
    /// ...or this many pages.
    pub leaf_pages: usize,
    /// A leaf's sketch gets a cell for this many bytes of pages...
    pub bytes_per_cell: u64,
    /// ...and may always have this many.
    pub least_cells: u64,
    /// A summary is stored only if its pages are about this many times its size.
    pub least_summary_gain: u64,
    /// The bytes between checkpoints, which bound what a reader scans in a file that was cut.
    pub checkpoint_bytes: u64,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            page_rows: 1 << 14,
            page_text_bytes: 1 << 20,
            leaf_rows: 1 << 19,
            leaf_pages: 256,
            bytes_per_cell: 96,
            least_cells: 512,
            least_summary_gain: 8,
            checkpoint_bytes: 2 << 20,
        }
    }
}

/// Writes a trace. Only [`flush`](Writer::flush) and [`finish`](Writer::finish) report errors; after one, nothing more
/// reaches the file, which stays readable as a cut one.
pub struct Writer {
    blocks: BlockWriter,
    tuning: Tuning,
    failure: Option<io::Error>,
    shelves: BTreeMap<(Table, Shelf), ShelfWriter>,
    rows: RowBuffers,
    shared_zones: ZonePage,
    long_zones: ZonePage,
    open: OpenZones,
    /// Encoded definitions that are not in the file yet.
    new_definitions: Vec<u8>,
    /// Those since the last checkpoint, which stores them a second time.
    recent_definitions: Vec<u8>,
    definition_chain: Option<BlockRef>,
    anomalies: Vec<Anomaly>,
    /// The last checkpoint, and the count of blocks then.
    checkpoint: (BlockRef, u64),
}

impl Writer {
    /// Creates a file that must not exist yet. It can be opened from now on.
    pub fn create(path: &Path, tuning: Tuning) -> io::Result<Writer> {
        let mut blocks = BlockWriter::new(os::create(path)?);
        blocks.write()?;
        Ok(Writer {
            blocks,
            tuning,
            failure: None,
            shelves: BTreeMap::new(),
            rows: RowBuffers::default(),
            shared_zones: ZonePage::default(),
            long_zones: ZonePage::default(),
            open: OpenZones::default(),
            new_definitions: Vec::new(),
            recent_definitions: Vec::new(),
            definition_chain: None,
            anomalies: Vec::new(),
            checkpoint: (BlockRef::default(), 0),
        })
    }

    /// How large its pages and nodes grow.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// The size of the file so far.
    pub fn bytes(&self) -> u64 {
        self.blocks.len()
    }

    /// Adds to the catalog, or changes it.
    pub fn define(&mut self, definition: Definition) {
        self.new_definitions.put_value(&definition);
        match definition {
            Definition::Anomaly(anomaly) => replace_anomaly(&mut self.anomalies, anomaly),
            other => self.recent_definitions.put_value(&other),
        }
        if self.recent_definitions.len() >= 8 * WRITE_BYTES {
            self.write_out(true);
        }
    }

    /// Adds a row. Rows may come in any order, but queries are quickest if it is about that of time.
    #[inline]
    pub fn push<R: Row>(&mut self, row: R) {
        let buffer = R::buffer(&mut self.rows);
        buffer.heap_bytes += row.heap_bytes();
        buffer.rows.push(row);
        if buffer.rows.len() >= self.tuning.page_rows || buffer.heap_bytes >= self.tuning.page_text_bytes {
            self.seal_rows::<R>();
            self.write_if_due();
        }
    }

    /// Takes the closed runs of one track, and the long zones that have ended since its last call. Both pages are left
    /// empty.
    pub fn take_zones(&mut self, runs: &mut ZonePage, long: &mut ZonePage) {
        match self.own_shelf(runs) {
            Some(shelf) => self.add_zone_page(shelf, runs),
            None => self.shared_zones.append(runs),
        }
        self.long_zones.append(long);
        runs.clear();
        long.clear();
        if self.is_full(&self.shared_zones) || self.is_full(&self.long_zones) {
            self.seal_zones();
        }
        self.write_if_due();
    }

    /// A track earns a shelf by filling a page. Its time may run ahead of the others' or behind, and summaries that
    /// mixed them would serve no range.
    fn own_shelf(&self, runs: &ZonePage) -> Option<Shelf> {
        let shelf = Shelf::Track(runs.runs().next()?.track());
        let earned = if self.shelves.contains_key(&(Table::ZONES, shelf)) {
            runs.zones().len() >= self.tuning.page_rows / 16
        } else {
            self.is_full(runs) && self.shelves.len() < MOST_SHELVES
        };
        earned.then_some(shelf)
    }

    fn is_full(&self, page: &ZonePage) -> bool {
        page.zones().len() >= self.tuning.page_rows || page.note_bytes() >= self.tuning.page_text_bytes
    }

    fn add_page<P: Page>(&mut self, shelf: Shelf, page: &P) {
        self.seal_definitions();
        self.shelves.entry((P::TABLE, shelf)).or_default().add(&mut self.blocks, shelf, page, &self.tuning);
    }

    fn add_zone_page(&mut self, shelf: Shelf, page: &ZonePage) {
        if !page.zones().is_empty() {
            self.open.follow(shelf, page);
            self.add_page(shelf, page);
        }
    }

    fn seal_definitions(&mut self) {
        if !self.new_definitions.is_empty() {
            definition::write_block(&mut self.blocks, None, &std::mem::take(&mut self.new_definitions));
        }
    }

    /// A long zone must follow its place-holder in the file, and that may still be in the shared page.
    fn seal_zones(&mut self) {
        let (mut shared, mut long) = (std::mem::take(&mut self.shared_zones), std::mem::take(&mut self.long_zones));
        self.add_zone_page(Shelf::Shared, &shared);
        self.add_zone_page(Shelf::Long, &long);
        shared.clear();
        long.clear();
        (self.shared_zones, self.long_zones) = (shared, long);
    }

    fn seal_rows<R: Row>(&mut self) {
        let mut rows = std::mem::take(R::buffer(&mut self.rows)).rows;
        if !rows.is_empty() {
            rows.sort_by_key(|row| (row.key(), row.span().start));
            self.add_page(Shelf::Shared, &rows);
            rows.clear();
        }
        R::buffer(&mut self.rows).rows = rows;
    }

    fn seal_all(&mut self) {
        self.seal_definitions();
        self.seal_zones();
        self.seal_rows::<Frame>();
        self.seal_rows::<PlotPoint>();
        self.seal_rows::<Message>();
        self.seal_rows::<Gap>();
    }

    fn write_if_due(&mut self) {
        if self.blocks.pending_bytes() >= WRITE_BYTES {
            self.write_out(false);
        }
    }

    fn write_out(&mut self, force_checkpoint: bool) {
        self.seal_all();
        // Many open zones make checkpoints large, and then they must be rare.
        let (last, blocks_then) = self.checkpoint;
        let bytes = self.blocks.len() - last.end();
        let is_due = bytes >= self.tuning.checkpoint_bytes || self.blocks.blocks() - blocks_then >= CHECKPOINT_BLOCKS;
        if force_checkpoint || (is_due && bytes >= 16 * u64::from(last.len).saturating_sub(4096)) {
            self.add_checkpoint(false);
        }
        self.write_blocks();
    }

    fn add_checkpoint(&mut self, is_final: bool) {
        if !self.recent_definitions.is_empty() {
            let recent = std::mem::take(&mut self.recent_definitions);
            self.definition_chain = Some(definition::write_block(&mut self.blocks, self.definition_chain, &recent));
        }
        let head = Head { is_final, definitions: self.definition_chain };
        let roots = self.shelves.values().flat_map(ShelfWriter::roots);
        let encode = |out: &mut Vec<u8>| checkpoint::encode(out, &head, roots, &self.anomalies, &self.open);
        self.checkpoint = (self.blocks.append(Kind::CHECKPOINT, encode), self.blocks.blocks());
    }

    fn write_blocks(&mut self) {
        match self.failure {
            None => self.failure = self.blocks.write().err(),
            Some(_) => self.blocks.discard(),
        }
    }

    fn status(&self) -> io::Result<()> {
        self.failure.as_ref().map_or(Ok(()), |error| Err(io::Error::new(error.kind(), error.to_string())))
    }

    /// Puts everything so far in the file, where readers and a crash find it.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_out(false);
        self.status()
    }

    /// Ends the trace, and returns the size of its file.
    pub fn finish(mut self) -> io::Result<u64> {
        self.seal_all();
        self.shelves.values_mut().for_each(|shelf| shelf.finish(&mut self.blocks, &self.tuning));
        self.add_checkpoint(true);
        self.write_blocks();
        self.status().map(|()| self.bytes())
    }
}
