//! How a chunk passes between a thread and the recorder. Each chunk has one state word:
//!
//! ```text
//! free ──→ claimed ──→ open ⇄ sealed ──→ free       the recorder makes only the last step
//!             ↑                  │
//!             └── overwritten ───┘
//! ```
//!
//! Every claim takes the ring's next generation. A reader copies words and then checks that the generation is the
//! same, as in a sequence lock. A sealed state includes the length, so a chunk that was reopened and sealed again
//! is not freed unread.
//!
//! A flight recorder's readers free nothing. Its chunks are overwritten in the order in which they were sealed, and a
//! reader that wants to miss none states up to where it has read.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::base::{MAX_CHUNKS, fence};
use crate::chunk::HEAD_WORDS;
use crate::{Chunk, ChunkHead, Loss, Ring};

const FREE: u64 = 0;
/// Its head is being written.
const CLAIMED: u64 = 1;
const OPEN: u64 = 2;
const SEALED: u64 = 3;

const fn state(generation: u64, length: usize, phase: u64) -> u64 {
    generation << 16 | (length as u64) << 2 | phase
}

const fn phase(state: u64) -> u64 {
    state & 3
}

const fn sealed_length(state: u64) -> usize {
    (state as u16 >> 2) as usize
}

const fn generation(state: u64) -> u64 {
    state >> 16
}

/// Each chunk that is free or sealed: when it was sealed, or 0, its state and its index. The least is claimed next.
pub(crate) fn claimable(ring: &Ring) -> impl Iterator<Item = (u64, u64, usize)> {
    let header = ring.header();
    let chunks = header.states[..ring.chunk_count()].iter().zip(&header.sealed_at).zip(0..);
    chunks.filter_map(|((state, sealed_at), index)| match state.load(Acquire) {
        FREE => Some((0, FREE, index)),
        state if phase(state) == SEALED => Some((sealed_at.load(Relaxed), state, index)),
        _ => None,
    })
}

/// A thread's right to write one chunk.
pub struct Lease<'a> {
    ring: &'a Ring,
    index: usize,
    generation: u64,
    /// The chunk's length when it was sealed, if it is.
    sealed: Option<usize>,
}

impl<'a> Lease<'a> {
    /// Opens a free chunk or, if there is none, the one sealed longest ago, if it was read or `overwrite` allows it.
    pub fn claim(ring: &'a Ring, overwrite: bool, head: impl FnOnce() -> ChunkHead) -> Option<Lease<'a>> {
        let header = ring.header();
        loop {
            // Lowest first: while the recorder keeps up, the same few chunks go round and stay in the cache.
            let mut next = None;
            for chunk in claimable(ring) {
                next = Some(next.map_or(chunk, |next| chunk.min(next)));
                if chunk.1 == FREE {
                    break;
                }
            }
            let (sealed_at, seen, index) = next?;
            let is_unread = seen != FREE && sealed_at >= header.read_before.load(Acquire);
            if is_unread && !overwrite {
                return None;
            }
            let generation = header.claims.fetch_add(1, AcqRel).wrapping_add(1);
            if header.states[index].compare_exchange(seen, state(generation, 0, CLAIMED), Acquire, Relaxed).is_err() {
                continue;
            }
            // A reader that copies any word written from here on also sees the new generation.
            fence(Release);
            if is_unread {
                ring.count_loss(Loss::Overwritten, 1);
            }
            ring.chunks()[index].reset(&head());
            header.states[index].store(state(generation, 0, OPEN), Release);
            return Some(Lease { ring, index, generation, sealed: None });
        }
    }

    /// The chunk, opened again if it was sealed; none if it has been freed or overwritten since.
    pub fn open(&mut self) -> Option<&'a Chunk> {
        if let Some(length) = self.sealed {
            let (sealed, open) = (state(self.generation, length, SEALED), state(self.generation, 0, OPEN));
            self.ring.header().states[self.index].compare_exchange(sealed, open, Acquire, Relaxed).ok()?;
            self.sealed = None;
        }
        Some(&self.ring.chunks()[self.index])
    }

    /// Lets the recorder free the chunk, and gives its length.
    pub fn seal(&mut self) -> usize {
        *self.sealed.get_or_insert_with(|| {
            let (header, length) = (self.ring.header(), self.ring.chunks()[self.index].used());
            header.sealed_at[self.index].store(header.claims.load(Relaxed), Relaxed);
            header.states[self.index].store(state(self.generation, length, SEALED), Release);
            length
        })
    }
}

/// The words of a chunk that a reader had not seen before.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// The chunk's head.
    pub head: ChunkHead,
    /// How many of the chunk's words came before these.
    pub offset: usize,
    /// Whole events.
    pub words: &'a [u64],
}

#[derive(Clone, Copy)]
struct Unread {
    index: usize,
    state: u64,
    length: usize,
    /// The latest generation when it was sealed; for an open chunk, the greatest number.
    sealed_at: u64,
}

/// The recorder's side of one ring.
pub struct Reader {
    frees: bool,
    /// The latest generation when the last scan began.
    scanned: u64,
    /// For each chunk, the generation last read and how many of its words.
    progress: Vec<(u64, usize)>,
    /// What the last scan found, newest first.
    unread: Vec<Unread>,
    copy: Vec<u64>,
}

impl Default for Reader {
    fn default() -> Reader {
        Reader { frees: true, scanned: 0, progress: vec![(0, 0); MAX_CHUNKS], unread: Vec::new(), copy: Vec::new() }
    }
}

impl Reader {
    /// A reader that frees nothing, so that a flight recorder keeps its history.
    pub fn peeking() -> Reader {
        Reader { frees: false, ..Reader::default() }
    }

    /// Copies the latest chunks up to generation `newest`, as many as fit in `words`, in the order of their claims.
    /// Also says whether any did not fit.
    ///
    /// The youngest are copied first, so whatever is overwritten meanwhile leaves no hole in a thread's events.
    pub fn window(ring: &Ring, newest: u64, mut words: usize) -> (Vec<(ChunkHead, Vec<u64>)>, bool) {
        let (mut reader, mut chunks) = (Reader::peeking(), Vec::new());
        reader.scan(ring);
        reader.unread.retain(|unread| generation(unread.state) <= newest);
        reader.unread.sort_unstable_by_key(|unread| (unread.sealed_at, unread.state));
        // With room for what a stream adds to each.
        let size = |unread: &Unread| 2 * HEAD_WORDS + unread.length;
        while let Some(unread) = reader.unread.pop_if(|unread| size(unread) <= words) {
            words -= size(&unread);
            chunks.extend(reader.copy(ring, unread).map(|(head, _)| (unread.state, head, reader.copy.clone())));
        }
        chunks.sort_unstable_by_key(|chunk| chunk.0);
        (chunks.into_iter().map(|(_, head, words)| (head, words)).collect(), reader.has_unread())
    }

    /// Notes what has been published up to now, part-filled chunks included.
    pub fn scan(&mut self, ring: &Ring) {
        // A thread seals a chunk before it claims the next. Leaving out later claims therefore means that no chunk
        // is seen without the whole of its thread's earlier ones.
        let latest = ring.header().claims.load(Acquire);
        self.unread.clear();
        self.scanned = latest;
        for (index, (state, chunk)) in ring.header().states.iter().zip(ring.chunks()).enumerate() {
            let state = state.load(Acquire);
            let (length, sealed_at) = match phase(state) {
                SEALED => (sealed_length(state), ring.header().sealed_at[index].load(Relaxed)),
                OPEN => (chunk.used(), u64::MAX),
                _ => continue,
            };
            let is_news = (self.frees && phase(state) == SEALED) || self.progress[index] != (generation(state), length);
            if is_news && generation(state) <= latest {
                self.unread.push(Unread { index, state, length, sealed_at });
            }
        }
        self.unread.sort_unstable_by_key(|unread| std::cmp::Reverse(unread.state));
    }

    /// Whether any of what the last scan found is left.
    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Copies the oldest chunk that is left from the last scan and, unless it is peeking, frees it if it is sealed.
    pub fn take(&mut self, ring: &Ring) -> Option<Batch<'_>> {
        loop {
            let unread @ Unread { index, state, .. } = self.unread.pop()?;
            let Some((head, offset)) = self.copy(ring, unread) else { continue };
            let free = || ring.header().states[index].compare_exchange(state, FREE, Release, Relaxed).is_ok();
            if self.frees && phase(state) == SEALED && free() {
                ring.header().freed.fetch_add(1, Relaxed);
            }
            return Some(Batch { head, offset, words: &self.copy });
        }
    }

    /// Tells the writers how far this peeking reader has got. From now on they wait for it, as for one that frees.
    pub fn release(&self, ring: &Ring) {
        let read_before = self.unread.iter().fold(self.scanned, |least, unread| least.min(unread.sealed_at));
        ring.header().read_before.store(read_before, Release);
        ring.header().freed.fetch_add(1, Relaxed);
    }

    /// Copies a chunk's new words, and gives its head and their offset; none if it has been overwritten.
    fn copy(&mut self, ring: &Ring, Unread { index, state, length, .. }: Unread) -> Option<(ChunkHead, usize)> {
        let chunk = &ring.chunks()[index];
        let (last_generation, read) = self.progress[index];
        let offset = if last_generation == generation(state) { read } else { 0 };
        let head = chunk.head();
        self.copy.clear();
        self.copy.extend(chunk.body().get(offset..length).unwrap_or_default().iter().map(|word| word.load(Relaxed)));
        fence(Acquire);
        (generation(ring.header().states[index].load(Relaxed)) == generation(state)).then(|| {
            self.progress[index] = (generation(state), length);
            (head, offset)
        })
    }
}
