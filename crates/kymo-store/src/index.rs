//! The index is a forest. Each shelf of pages has a tree of its own, built from the bottom up as pages arrive.

use kymo_model::{Span, TrackId};
use serde::{Deserialize, Serialize};

use crate::block::BlockRef;
use crate::bytes::{Cursor, Decoded, Put};
use crate::keys::KeySet;

/// A kind of row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Table(u8);

impl Table {
    /// Zones, in [pages of their own kind](crate::zones::ZonePage).
    pub const ZONES: Table = Table(0);
    /// Frames, by set.
    pub const FRAMES: Table = Table(1);
    /// The points of plots.
    pub const PLOTS: Table = Table(2);
    /// Messages, by track.
    pub const MESSAGES: Table = Table(3);
    /// Losses, and waits for the recorder.
    pub const GAPS: Table = Table(4);
    /// Waits for locks and their holds, by track.
    pub const LOCKS: Table = Table(5);
    /// Allocations that were freed soon, by pool.
    pub const ALLOCATIONS: Table = Table(6);
    /// [Those that lived on](crate::LongAllocation).
    pub const LONG_ALLOCATIONS: Table = Table(7);
    /// Stays on cores, by core.
    pub const STAYS: Table = Table(8);
    /// Sampled stacks, by track.
    pub const SAMPLES: Table = Table(9);
    /// Overflows of hardware counters, by counter.
    pub const HARDWARE_SAMPLES: Table = Table(10);
    /// Pictures of frames, by set.
    pub const FRAME_IMAGES: Table = Table(11);
    /// Embedded source, code and data.
    pub const BLOBS: Table = Table(12);
    /// Instants and typed events, by track.
    pub const EVENTS: Table = Table(13);
    /// Arrows between zones.
    pub const FLOWS: Table = Table(14);
    /// Garbage collections.
    pub const COLLECTIONS: Table = Table(15);
    /// Collectors' pauses.
    pub const PAUSES: Table = Table(16);
    /// Turns, by thread.
    pub const TURNS: Table = Table(17);
    /// [Those that lasted long](crate::LongTurn).
    pub const LONG_TURNS: Table = Table(18);

    /// Whether its rows' spans are times. An image's is its frame's number, and a blob's is 0.
    pub fn is_timed(self) -> bool {
        self != Table::FRAME_IMAGES && self != Table::BLOBS
    }
}

/// A series of one table's pages, which are summarised together because they come in about the order of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Shelf {
    /// The rows of every key that has no shelf of its own.
    Shared,
    /// Zones that outlived the page they began in. They stand apart so that they widen no other page's span.
    Long,
    /// One busy track's zones.
    Track(TrackId),
}

/// What a page, or everything under a node, holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub table: Table,
    pub shelf: Shelf,
    pub span: Span,
    pub rows: u64,
    pub keys: KeySet,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    /// Where its first page starts. Its pages can be found again from here if the node is damaged.
    pub first_offset: u64,
    /// The size of its pages.
    pub page_bytes: u64,
    /// Whether its children are pages.
    pub is_leaf: bool,
    pub stats: Option<BlockRef>,
    /// The sketch, and its shift.
    pub sketch: Option<(BlockRef, u8)>,
}

/// A page or a node of the index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub(crate) at: BlockRef,
    pub(crate) extent: Extent,
    pub(crate) node: Option<Node>,
}

impl Entry {
    /// From the first start to the last end of its rows.
    pub fn span(&self) -> Span {
        self.extent.span
    }

    /// About how many rows it holds: a zone that outlives its page counts twice.
    pub fn rows(&self) -> u64 {
        self.extent.rows
    }

    /// The tracks, plots or frame sets of its rows.
    pub fn keys(&self) -> &KeySet {
        &self.extent.keys
    }

    /// Whether it is a page, and not a node.
    pub fn is_page(&self) -> bool {
        self.node.is_none()
    }

    /// Whether it is a node whose children are pages.
    pub fn is_leaf(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.is_leaf)
    }

    /// Whether statistics of its zones are stored.
    pub fn has_stats(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.stats.is_some())
    }

    /// The [shift](crate::summary::Sketch::shift) of its sketch, if one is stored.
    pub fn sketch_shift(&self) -> Option<u8> {
        self.node.as_ref()?.sketch.map(|(_, shift)| shift)
    }

    /// Whether it stands for the rows that are still open, which no block holds.
    pub(crate) fn is_in_memory(&self) -> bool {
        self.at == BlockRef::default()
    }

    pub(crate) fn first_offset(&self) -> u64 {
        self.node.as_ref().map_or(self.at.offset, |node| node.first_offset)
    }

    pub(crate) fn page_bytes(&self) -> u64 {
        self.node.as_ref().map_or(self.at.len.into(), |node| node.page_bytes)
    }
}

pub fn encode_entries<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<u8> {
    let mut plane = Vec::new();
    entries.for_each(|entry| plane.put_value(entry));
    plane
}

pub fn decode_entries(plane: &[u8]) -> Decoded<Vec<Entry>> {
    let mut cursor = Cursor(plane);
    std::iter::from_fn(|| (!cursor.is_empty()).then(|| cursor.value())).collect()
}

/// The rows that a query wants: those of some keys that overlap a span.
#[derive(Clone, Debug)]
pub struct Selection {
    /// The time that a row must overlap.
    pub span: Span,
    /// The tracks, plots or frame sets that a row must belong to.
    pub keys: KeySet,
}

impl Selection {
    /// Every row.
    pub fn all() -> Selection {
        Selection::during(Span::ALL)
    }

    /// The rows of every key that overlap `span`.
    pub fn during(span: Span) -> Selection {
        Selection { span, keys: KeySet::all() }
    }

    /// The rows of one key that overlap `span`.
    pub fn of(key: impl Into<u32>, span: Span) -> Selection {
        Selection { span, keys: [key].into_iter().collect() }
    }

    /// Whether `entry` may hold a wanted row.
    pub fn touches(&self, entry: &Entry) -> bool {
        self.span.overlaps(entry.span()) && entry.keys().intersects(&self.keys)
    }

    /// Whether every row of `entry` is wanted, and lies wholly in the span.
    pub fn covers(&self, entry: &Entry) -> bool {
        self.span.covers(entry.span()) && self.keys.covers(entry.keys())
    }
}
