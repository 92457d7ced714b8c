use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use kymo_model::system::LockHold;
use kymo_model::{Anomaly, AnomalyKind, Catalog, Span};

use crate::block::{Block, BlockReader, BlockRef, FILE_HEADER_BYTES, Kind};
use crate::bytes::{Cursor, Decoded, ensure};
use crate::definition::Status;
use crate::index::{Entry, Extent, Selection, Shelf, Table, decode_entries};
use crate::page::{Codec, Page};
use crate::planes::Planes;
use crate::summary::{Sketch, Stats};
use crate::zones::ZonePage;

thread_local! {
    static BLOCK: RefCell<Vec<u8>> = RefCell::default();
    static PLANES: RefCell<Planes> = RefCell::default();
}

/// What all the snapshots of one file share.
#[derive(Debug)]
pub(super) struct OpenFile {
    pub blocks: BlockReader,
    damaged_offsets: Mutex<BTreeSet<u64>>,
}

impl OpenFile {
    pub fn new(blocks: BlockReader) -> OpenFile {
        OpenFile { blocks, damaged_offsets: Mutex::default() }
    }

    pub fn len(&self) -> u64 {
        self.blocks.0.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn report_damage(&self, offset: u64) {
        self.damaged_offsets.lock().unwrap_or_else(PoisonError::into_inner).insert(offset);
    }

    /// Decodes a block, or reports it as damaged.
    fn read<T>(&self, at: BlockRef, kind: Kind, decode: impl FnOnce(&[u8]) -> Decoded<T>) -> Option<T> {
        let decoded = BLOCK.with_borrow_mut(|buffer| decode(self.blocks.payload(at, kind, buffer)?));
        decoded.inspect_err(|_| self.report_damage(at.offset)).ok()
    }

    fn read_planes<T>(&self, at: BlockRef, kind: Kind, decode: impl FnOnce(&Planes) -> Decoded<T>) -> Option<T> {
        self.read(at, kind, |payload| PLANES.with_borrow_mut(|planes| decode(planes.unpack(Cursor(payload))?)))
    }
}

pub(super) fn page_entry(block: &Block<'_>) -> Decoded<Entry> {
    Ok(Entry { at: block.at, extent: Cursor(block.payload()?).value()?, node: None })
}

pub(super) fn decode_page<P: Page>(payload: &[u8], page: &mut P) -> Decoded<()> {
    let mut payload = Cursor(payload);
    let extent: Extent = payload.value()?;
    ensure(extent.table == P::TABLE && extent.rows <= 1 << 24)?;
    PLANES.with_borrow_mut(|planes| page.decode(planes.unpack(payload)?, extent.rows as usize))
}

/// Whether a trace's file holds the end of its recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceState {
    /// A recorder is still writing it.
    Live,
    /// Its recording was brought to an end.
    Complete,
    /// It stops short, and nothing is writing it.
    Cut,
}

/// A trace as it was at one moment. Nothing that reads it fails: a damaged block is skipped, and shows among the
/// [anomalies](Trace::anomalies) from then on.
#[derive(Clone, Debug)]
pub struct Trace {
    pub(super) file: Arc<OpenFile>,
    pub(super) path: PathBuf,
    pub(super) file_bytes: u64,
    pub(super) state: TraceState,
    pub(super) span: Span,
    pub(super) catalog: Arc<Catalog>,
    pub(super) status: Status,
    pub(super) roots: Vec<Entry>,
    pub(super) open_zones: Arc<ZonePage>,
}

impl Trace {
    pub(super) fn empty(file: Arc<OpenFile>, path: &Path) -> Trace {
        Trace {
            file,
            path: path.to_owned(),
            file_bytes: 0,
            state: TraceState::Cut,
            span: Span::EMPTY,
            catalog: Arc::default(),
            status: Status::default(),
            roots: Vec::new(),
            open_zones: Arc::default(),
        }
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The size of its file.
    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    /// Whether its file holds the end of its recording.
    pub fn state(&self) -> TraceState {
        self.state
    }

    /// From its first event to its last; empty if it has none.
    pub fn span(&self) -> Span {
        self.span
    }

    /// What its ids stand for.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Those that were recorded, and those of the file itself that reading has met so far.
    pub fn anomalies(&self) -> Vec<Anomaly> {
        let mut anomalies = self.status.anomalies.clone();
        if self.state == TraceState::Cut {
            let first_time = (!self.span.is_empty()).then_some(self.span.end);
            anomalies.push(Anomaly { first_time, ..Anomaly::new(AnomalyKind::FileCut, "", 1) });
        }
        let damaged = self.file.damaged_offsets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(first) = damaged.first() {
            anomalies.push(Anomaly::new(AnomalyKind::DamagedBlock, &format!("at byte {first}"), damaged.len() as u64));
        }
        anomalies
    }

    /// Whether [`verify`](Trace::verify) would take no time to speak of.
    pub fn is_quick_to_verify(&self) -> bool {
        self.file_bytes <= 256 << 20
    }

    /// Checks every block's checksum, so that all damage shows among the anomalies.
    pub fn verify(&self) {
        self.file.blocks.scan(FILE_HEADER_BYTES..self.file_bytes, |block| {
            block.err().inspect(|&offset| self.file.report_damage(offset));
        });
    }

    /// The waits and holds that have no row yet, as lasting until the trace's end.
    fn open_locks(&self) -> Vec<LockHold> {
        let mut holds: Vec<_> =
            self.status.open_locks.iter().map(|hold| LockHold { until: self.span.end, ..*hold }).collect();
        holds.sort_by_key(|hold| (hold.track, hold.asked));
        holds
    }

    /// The entries of a table that have no parent. Zones and locks that are still open count as one more page.
    pub fn roots(&self, table: Table) -> Vec<Entry> {
        let mut roots: Vec<Entry> = self.roots.iter().filter(|root| root.extent.table == table).cloned().collect();
        let open = match table {
            Table::ZONES => Some(self.open_zones.measure()),
            Table::LOCKS => Some(self.open_locks().measure()),
            _ => None,
        };
        if let Some((span, rows @ 1.., keys)) = open {
            let extent = Extent { table, shelf: Shelf::Long, span, rows, keys };
            roots.push(Entry { at: BlockRef::default(), extent, node: None });
        }
        roots
    }

    /// A node's children, oldest first. For a damaged node, all the pages that were under it.
    pub fn children(&self, entry: &Entry) -> Vec<Entry> {
        let children = self.file.read_planes(entry.at, Kind::NODE, |planes| {
            let children = decode_entries(planes.get(0))?;
            // Children that lie one after another before their parent cannot form a cycle, or be reached twice.
            let starts = children.iter().map(Entry::first_offset).chain([entry.at.offset]);
            let ends = [entry.first_offset()].into_iter().chain(children.iter().map(|child| child.at.end()));
            let is_sane = |child: &Entry| child.at.len > 0 && child.first_offset() <= child.at.offset;
            ensure(children.iter().all(is_sane) && ends.zip(starts).all(|(end, start)| end <= start))?;
            Ok(children)
        });
        children.unwrap_or_else(|| self.salvage_pages(entry))
    }

    fn salvage_pages(&self, node: &Entry) -> Vec<Entry> {
        let mut pages = Vec::new();
        self.file.blocks.scan(node.first_offset()..node.at.offset.min(self.file_bytes), |block| match block {
            Ok(block) if block.kind == Kind::PAGE => pages.extend(
                page_entry(&block)
                    .ok()
                    .filter(|page| (page.extent.table, page.extent.shelf) == (node.extent.table, node.extent.shelf)),
            ),
            Ok(_) => {}
            Err(offset) => self.file.report_damage(offset),
        });
        pages
    }

    /// Replaces the rows of `page` with those of an entry that [is a page](Entry::is_page), or with none if it is
    /// damaged.
    pub fn read_page<P: Page>(&self, entry: &Entry, page: &mut P) {
        let any: &mut dyn Any = page;
        if let Some(zones) = any.downcast_mut::<ZonePage>().filter(|_| entry.is_in_memory()) {
            zones.clone_from(&self.open_zones);
        } else if let Some(holds) = any.downcast_mut::<Vec<LockHold>>().filter(|_| entry.is_in_memory()) {
            *holds = self.open_locks();
        } else if self.file.read(entry.at, Kind::PAGE, |payload| decode_page(payload, page)).is_none() {
            page.clear();
        }
    }

    /// The statistics by site of all the zones under a node, if they are stored and sound.
    pub fn read_stats(&self, entry: &Entry) -> Option<Stats> {
        self.file.read_planes(entry.node.as_ref()?.stats?, Kind::STATS, |planes| Ok(Stats::decode(planes)))
    }

    /// Adds the selected part of a node's sketch to `sketch`. Returns whether it is stored and sound.
    pub fn read_sketch(&self, entry: &Entry, selection: &Selection, sketch: &mut Sketch) -> bool {
        let Some((at, _)) = entry.node.as_ref().and_then(|node| node.sketch) else { return false };
        self.file.read_planes(at, Kind::SKETCH, |planes| sketch.absorb_encoded(planes.get(0), selection)).is_some()
    }
}
