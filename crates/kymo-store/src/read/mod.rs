//! Opens a `.kymo` file from its last checkpoint, and follows it as it grows.

mod allocations;
mod trace;
mod walk;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kymo_model::Span;

use self::trace::{OpenFile, decode_page, page_entry};
pub use self::trace::{Trace, TraceState};
pub use self::walk::Walk;
use crate::block::{Block, BlockReader, BlockRef, FILE_HEADER_BYTES, FORMAT_VERSION, Kind, MAGIC, Patience};
use crate::bytes::{Decoded, ensure};
use crate::checkpoint::{self, Checkpoint};
use crate::definition;
use crate::index::{Entry, Table};
use crate::os;
use crate::rows::Row;
use crate::zones::{OpenZones, ZonePage};

/// Why a file cannot be opened.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum StoreError {
    #[error("cannot read {}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("{} is a folder, not a trace", .0.display())]
    Folder(PathBuf),
    #[error("{} is empty", .0.display())]
    Empty(PathBuf),
    #[error("{} was cut short inside its header, and holds no events", .0.display())]
    CutHeader(PathBuf),
    #[error("{} is not a kymo trace", .0.display())]
    Foreign(PathBuf),
    #[error("{} has format version {version}, and this kymo reads up to {FORMAT_VERSION}: upgrade kymo", path.display())]
    Newer { path: PathBuf, version: u32 },
}

fn open_checked(path: &Path) -> Result<File, StoreError> {
    let path = path.to_owned();
    if path.is_dir() {
        return Err(StoreError::Folder(path));
    }
    let mut header = Vec::new();
    let opened =
        File::open(&path).and_then(|file| (&file).take(FILE_HEADER_BYTES).read_to_end(&mut header).map(|_| file));
    let file = opened.map_err(|error| StoreError::Io { path: path.clone(), error })?;
    let (magic, version) = header.split_at(header.len().min(MAGIC.len()));
    match version.try_into().map(u32::from_le_bytes) {
        _ if header.is_empty() => Err(StoreError::Empty(path)),
        _ if !MAGIC.starts_with(magic) => Err(StoreError::Foreign(path)),
        Err(_) => Err(StoreError::CutHeader(path)),
        Ok(version) if version > FORMAT_VERSION => Err(StoreError::Newer { path, version }),
        Ok(_) => Ok(file),
    }
}

/// Reads a trace, and on request what has been added to it since.
pub struct Reader {
    trace: Arc<Trace>,
    open: OpenZones,
    /// Where the last sound block ends.
    position: u64,
}

impl Reader {
    /// Opens a file, whether it is complete, still being written or cut short.
    pub fn open(path: &Path) -> Result<Reader, StoreError> {
        let file = Arc::new(OpenFile::new(BlockReader(open_checked(path)?)));
        let mut reader = Reader { trace: Arc::new(Trace::empty(file, path)), open: OpenZones::default(), position: 0 };
        reader.start_at_last_checkpoint();
        reader.refresh();
        Ok(reader)
    }

    /// Has the trace go by another path, for a file that is about to be moved there.
    pub fn named(mut self, path: &Path) -> Reader {
        Arc::make_mut(&mut self.trace).path = path.to_owned();
        self
    }

    /// The trace as it was at the last [`refresh`](Reader::refresh).
    pub fn trace(&self) -> Arc<Trace> {
        Arc::clone(&self.trace)
    }

    /// Reads what has been added to the file.
    pub fn refresh(&mut self) {
        let file = Arc::clone(&self.trace.file);
        // Asked first: a writer that finishes just after this has left its last block for the scan to find.
        let has_writer = os::has_writer(&file.blocks.0, &self.trace.path);
        let len = file.len();
        self.position = file.blocks.scan(self.position..len, |block| match block {
            Ok(block) => drop(self.follow(&block).inspect_err(|_| file.report_damage(block.at.offset))),
            Err(offset) => file.report_damage(offset),
        });
        if !has_writer && file.blocks.has_whole_block(self.position, len) {
            file.report_damage(self.position);
        }
        let state = match self.trace.state {
            TraceState::Complete => TraceState::Complete,
            _ if has_writer => TraceState::Live,
            _ => TraceState::Cut,
        };
        if (state, len) != (self.trace.state, self.trace.file_bytes) {
            let trace = Arc::make_mut(&mut self.trace);
            (trace.state, trace.file_bytes) = (state, len);
            let stored = trace.roots.iter().filter(|root| root.extent.table.is_timed()).map(Entry::span);
            trace.span = stored.chain(trace.status.open_locks.iter().map(Row::span)).fold(Span::EMPTY, Span::union);
            trace.open_zones = Arc::new(self.open.page(Some(trace.span.end)));
        }
    }

    fn start_at_last_checkpoint(&mut self) {
        let file = Arc::clone(&self.trace.file);
        let (mut buffer, mut patience) = (Vec::new(), Patience::over(file.len()));
        let mut last_first = file.blocks.candidates(FILE_HEADER_BYTES..file.len()).rev();
        let found = last_first.find_map(|(at, kind)| {
            let read = || file.blocks.payload(at, kind, &mut buffer).and_then(checkpoint::decode);
            Some((at, (kind == Kind::CHECKPOINT).then(|| patience.attempt(at, read))??))
        });
        self.position = found.as_ref().map_or(FILE_HEADER_BYTES, |(at, _)| at.end());
        let Some((at, checkpoint)) = found else { return };
        match read_definition_chain(&file, checkpoint.head.definitions) {
            Ok(blocks) => blocks.into_iter().rev().for_each(|plane| self.define(&plane)),
            Err(_) => self.salvage_definitions(at.offset),
        }
        self.resume_from(checkpoint);
    }

    /// Every definition is in the file twice, so reading all of it finds those that a damaged link hides.
    fn salvage_definitions(&mut self, end: u64) {
        let file = Arc::clone(&self.trace.file);
        file.blocks.scan(FILE_HEADER_BYTES..end, |block| match block {
            Ok(block) if block.kind == Kind::DEFINITIONS => drop(self.follow(&block)),
            Ok(_) => {}
            Err(offset) => file.report_damage(offset),
        });
    }

    /// The catalog is copied only if it changes while a snapshot shares it.
    fn define(&mut self, plane: &[u8]) {
        let (file_bytes, trace) = (self.trace.file.len(), Arc::make_mut(&mut self.trace));
        for definition in definition::decode(plane).filter_map(|definition| trace.status.absorb(definition)) {
            definition.apply(Arc::make_mut(&mut trace.catalog), file_bytes);
        }
    }

    fn resume_from(&mut self, Checkpoint { head, roots, status, open }: Checkpoint) {
        let trace = Arc::make_mut(&mut self.trace);
        (trace.roots, trace.status, self.open) = (roots, status, open);
        if head.is_final {
            trace.state = TraceState::Complete;
        }
    }

    /// Nodes and summaries are not followed: the next checkpoint brings them in.
    fn follow(&mut self, block: &Block<'_>) -> Decoded<()> {
        match block.kind {
            Kind::CHECKPOINT => self.resume_from(checkpoint::decode(block.payload()?)?),
            Kind::DEFINITIONS => self.define(&definition::read_block(block.payload()?)?.1),
            Kind::PAGE => {
                let entry = page_entry(block)?;
                if entry.extent.table == Table::ZONES {
                    let mut page = ZonePage::default();
                    decode_page(block.payload()?, &mut page)?;
                    self.open.follow(entry.extent.shelf, &page);
                }
                Arc::make_mut(&mut self.trace).roots.push(entry);
            }
            _ => {}
        }
        Ok(())
    }
}

/// The encoded definitions of each link, the newest first.
fn read_definition_chain(file: &OpenFile, mut link: Option<BlockRef>) -> Decoded<Vec<Vec<u8>>> {
    let (mut blocks, mut buffer) = (Vec::new(), Vec::new());
    while let Some(at) = link {
        let read = file.blocks.payload(at, Kind::DEFINITIONS, &mut buffer).and_then(definition::read_block);
        let (previous, definitions) = read.inspect_err(|_| file.report_damage(at.offset))?;
        ensure(previous.is_none_or(|previous| previous.offset < at.offset))?;
        blocks.push(definitions);
        link = previous;
    }
    Ok(blocks)
}
