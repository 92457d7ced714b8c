//! Turns pages and definitions into blocks, with their index and checkpoints.

use std::collections::BTreeMap;
use std::io;

use super::Tuning;
use super::shelf::ShelfWriter;
use crate::block::{BlockRef, BlockWriter, Kind};
use crate::bytes::Put;
use crate::checkpoint::{self, Head};
use crate::definition::{self, Definition, Status};
use crate::index::{Shelf, Table};
use crate::page::Page;
use crate::zones::OpenZones;

const WRITE_BYTES: usize = 1 << 20;
const CHECKPOINT_BLOCKS: u64 = 1024;
const CHECKPOINT_DEFINITION_BYTES: usize = 8 << 20;

pub struct FileWriter {
    blocks: BlockWriter,
    tuning: Tuning,
    failure: Option<io::Error>,
    shelves: BTreeMap<(Table, Shelf), ShelfWriter>,
    open: OpenZones,
    /// The encoded definitions since the last checkpoint, which stores them a second time.
    recent_definitions: Vec<u8>,
    definition_chain: Option<BlockRef>,
    status: Status,
    /// The last checkpoint, and the count of blocks then.
    checkpoint: (BlockRef, u64),
}

impl FileWriter {
    pub fn new(blocks: BlockWriter, tuning: Tuning) -> FileWriter {
        FileWriter {
            blocks,
            tuning,
            failure: None,
            shelves: BTreeMap::new(),
            open: OpenZones::default(),
            recent_definitions: Vec::new(),
            definition_chain: None,
            status: Status::default(),
            checkpoint: (BlockRef::default(), 0),
        }
    }

    pub fn add_definitions(&mut self, definitions: Vec<Definition>) {
        let mut encoded = Vec::new();
        for definition in definitions {
            // Long names could otherwise pass the limit of a block.
            if encoded.len() >= CHECKPOINT_DEFINITION_BYTES {
                definition::write_block(&mut self.blocks, None, &std::mem::take(&mut encoded));
                self.write_if_due();
            }
            let start = encoded.len();
            encoded.put_value(&definition);
            if self.status.absorb(definition).is_some() {
                self.recent_definitions.extend_from_slice(&encoded[start..]);
            }
        }
        definition::write_block(&mut self.blocks, None, &encoded);
        self.write_if_due();
    }

    pub fn add_page<P: Page>(&mut self, shelf: Shelf, page: &P) {
        if let Some(zones) = (page as &dyn std::any::Any).downcast_ref() {
            self.open.follow(shelf, zones);
        }
        self.shelves.entry((P::TABLE, shelf)).or_default().add(&mut self.blocks, shelf, page, &self.tuning);
        self.write_if_due();
    }

    fn write_if_due(&mut self) {
        if self.blocks.pending_bytes() >= WRITE_BYTES || self.recent_definitions.len() >= CHECKPOINT_DEFINITION_BYTES {
            self.write_out();
        }
    }

    fn write_out(&mut self) {
        let (last, blocks_then) = self.checkpoint;
        let bytes = self.blocks.len() - last.end();
        let is_due = bytes >= self.tuning.checkpoint_bytes || self.blocks.blocks() - blocks_then >= CHECKPOINT_BLOCKS;
        // Many open zones make checkpoints large, and then they must be rare.
        let is_affordable = bytes >= 16 * u64::from(last.len).saturating_sub(4096);
        if (is_due && is_affordable) || self.recent_definitions.len() >= CHECKPOINT_DEFINITION_BYTES {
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
        let encode = |out: &mut Vec<u8>| checkpoint::encode(out, &head, roots, &self.status, &self.open);
        self.checkpoint = (self.blocks.append(Kind::CHECKPOINT, encode), self.blocks.blocks());
    }

    fn write_blocks(&mut self) {
        match self.failure {
            None => self.failure = self.blocks.write().err(),
            Some(_) => self.blocks.discard(),
        }
    }

    /// The size of the file, or the error that stopped it growing.
    fn outcome(&self) -> io::Result<u64> {
        self.failure
            .as_ref()
            .map_or(Ok(self.blocks.len()), |error| Err(io::Error::new(error.kind(), error.to_string())))
    }

    pub fn flush(&mut self) -> io::Result<u64> {
        self.write_out();
        self.outcome()
    }

    pub fn finish(&mut self) -> io::Result<u64> {
        self.shelves.values_mut().for_each(|shelf| shelf.finish(&mut self.blocks, &self.tuning));
        self.add_checkpoint(true);
        self.write_blocks();
        self.outcome()
    }
}
