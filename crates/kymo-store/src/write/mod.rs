//! Appends to a `.kymo` file, in memory that does not grow with the count of rows.

mod file;
mod shelf;
mod worker;

use std::io;
use std::path::Path;

use kymo_model::TrackId;

use self::file::FileWriter;
use self::worker::Worker;
use crate::block::BlockWriter;
use crate::definition::Definition;
use crate::index::Shelf;
use crate::os;
use crate::page::{Codec, Page};
use crate::rows::{Row, RowBuffers, RowVisitor, visit_row_types};
use crate::zones::ZonePage;

/// Each shelf holds a few megabytes of summaries in the making. Busy tracks past this many use the shared one.
const MOST_TRACK_SHELVES: usize = 32;
/// Those summaries grow with the count of sites, so with very many there are fewer shelves: this over that count.
const MOST_SHELVED_SITES: usize = 1 << 17;
/// Long zones wait for at most this many pages, since a file that is cut meanwhile shows them as unfinished.
const PAGES_BEFORE_LONG_ZONES: usize = 32;
const MOST_WAITING_DEFINITIONS: usize = 4096;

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
    /// Whether pages are encoded on a second thread. That nearly doubles the rate, if a core is free for it.
    pub background: bool,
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
            background: false,
        }
    }
}

/// By key, and then by time. Each key's rows mostly come in order, so two sorts are much quicker than one by both.
fn sort_rows<R: Row>(rows: &mut [R]) {
    if rows.is_sorted_by_key(|row| (row.key(), row.span().start)) {
        return;
    }
    // One closure, so that the sort is compiled once for each kind of row.
    let sort =
        |rows: &mut [R], by_key| rows.sort_by_key(|row| if by_key { row.key().into() } else { row.span().start });
    sort(rows, true);
    rows.chunk_by_mut(|a, b| a.key() == b.key()).for_each(|rows| sort(rows, false));
}

/// Writes a trace. Only [`flush`](Writer::flush) and [`finish`](Writer::finish) report errors; after one, nothing more
/// reaches the file, which stays readable as a cut one.
pub struct Writer {
    worker: Worker,
    tuning: Tuning,
    definitions: Vec<Definition>,
    rows: RowBuffers,
    shared_zones: ZonePage,
    long_zones: ZonePage,
    /// In the order in which they earned them.
    tracks_with_shelves: Vec<TrackId>,
    sites: usize,
    pages_since_long_zones: usize,
    flushed_bytes: u64,
}

impl Writer {
    /// Creates a file that must not exist yet. It can be opened from now on.
    pub fn create(path: &Path, tuning: Tuning) -> io::Result<Writer> {
        let mut blocks = BlockWriter::new(os::create(path)?);
        blocks.write()?;
        Ok(Writer {
            flushed_bytes: blocks.len(),
            worker: Worker::new(FileWriter::new(blocks, tuning.clone()), tuning.background)?,
            tuning,
            definitions: Vec::new(),
            rows: RowBuffers::default(),
            shared_zones: ZonePage::default(),
            long_zones: ZonePage::default(),
            tracks_with_shelves: Vec::new(),
            sites: 0,
            pages_since_long_zones: 0,
        })
    }

    /// How large its pages and nodes grow.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// The size of the file at the last flush.
    pub fn bytes(&self) -> u64 {
        self.flushed_bytes
    }

    /// Adds to the catalog, or changes it.
    pub fn define(&mut self, definition: Definition) {
        if let Definition::Site(id, _) = definition {
            self.sites = self.sites.max(id.0 as usize + 1);
        }
        self.definitions.push(definition);
        if self.definitions.len() >= MOST_WAITING_DEFINITIONS {
            self.seal_definitions();
        }
    }

    /// Adds a row. Rows may come in any order, but queries are quickest if it is about that of time.
    #[inline(always)]
    pub fn push<R: Row>(&mut self, row: R) {
        let buffer = R::buffer(&mut self.rows);
        buffer.heap_bytes += row.heap_bytes();
        buffer.rows.push(row);
        if buffer.rows.len() >= self.tuning.page_rows || buffer.heap_bytes >= self.tuning.page_text_bytes {
            self.seal_rows::<R>();
        }
    }

    /// Takes closed runs, and long zones whose place-holders it has been given. Both pages are left empty.
    pub fn take_zones(&mut self, runs: &mut ZonePage, long: &mut ZonePage) {
        match self.own_shelf(runs) {
            Some(track) => {
                self.take_page(Shelf::Track(track), runs);
                self.pages_since_long_zones += 1;
            }
            None => self.shared_zones.append(runs),
        }
        self.long_zones.append(long);
        runs.clear();
        long.clear();
        let is_overdue = self.pages_since_long_zones >= PAGES_BEFORE_LONG_ZONES;
        if is_overdue || self.is_full(&self.shared_zones) || self.is_full(&self.long_zones) {
            self.seal_zones();
        }
    }

    /// A track earns a shelf by filling a page. Its time may run ahead of the others' or behind, and summaries that
    /// mixed them would serve no range.
    fn own_shelf(&mut self, runs: &ZonePage) -> Option<TrackId> {
        let track = runs.runs().next()?.track();
        let place = self.tracks_with_shelves.iter().position(|&earner| earner == track);
        let is_busy =
            if place.is_some() { runs.zones().len() >= self.tuning.page_rows / 16 } else { self.is_full(runs) };
        let shelves = (MOST_SHELVED_SITES / self.sites.max(1)).min(MOST_TRACK_SHELVES);
        let has_room = place.unwrap_or(self.tracks_with_shelves.len()) < shelves;
        let own = (is_busy && has_room && runs.runs().all(|run| run.track() == track)).then_some(track);
        self.tracks_with_shelves.extend(own.filter(|_| place.is_none()));
        own
    }

    fn is_full(&self, page: &ZonePage) -> bool {
        page.zones().len() >= self.tuning.page_rows || page.note_bytes() >= self.tuning.page_text_bytes
    }

    fn take_page<P: Page>(&mut self, shelf: Shelf, page: &mut P) {
        self.seal_definitions();
        self.worker.take_page(shelf, page);
    }

    fn seal_definitions(&mut self) {
        if !self.definitions.is_empty() {
            let definitions = std::mem::take(&mut self.definitions);
            self.worker.run(|file| file.add_definitions(definitions));
        }
    }

    /// A long zone must follow its place-holder in the file, and that may still be in the shared page.
    fn seal_zones(&mut self) {
        self.seal_definitions();
        for (shelf, page) in [(Shelf::Shared, &mut self.shared_zones), (Shelf::Long, &mut self.long_zones)] {
            if !page.zones().is_empty() {
                self.worker.take_page(shelf, page);
            }
        }
        self.pages_since_long_zones = 0;
    }

    #[inline(never)]
    fn seal_rows<R: Row>(&mut self) {
        let mut rows = std::mem::take(R::buffer(&mut self.rows)).rows;
        if !rows.is_empty() {
            sort_rows(&mut rows);
            self.take_page(Shelf::Shared, &mut rows);
        }
        R::buffer(&mut self.rows).rows = rows;
    }

    fn seal_all(&mut self) {
        struct Sealer<'a>(&'a mut Writer);
        impl RowVisitor for Sealer<'_> {
            fn visit<R: Row>(&mut self) {
                self.0.seal_rows::<R>();
            }
        }
        self.seal_zones();
        visit_row_types(&mut Sealer(self));
    }

    /// Puts everything so far in the file, where readers and a crash find it.
    pub fn flush(&mut self) -> io::Result<()> {
        self.seal_all();
        self.flushed_bytes = self.worker.call(FileWriter::flush)?;
        Ok(())
    }

    /// Ends the trace, and returns the size of its file.
    pub fn finish(mut self) -> io::Result<u64> {
        self.seal_all();
        self.worker.call(FileWriter::finish)
    }
}
