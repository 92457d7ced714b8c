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

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::fence;

use crate::layout::MAX_CHUNKS;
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

/// A thread's right to write one chunk.
pub struct Lease<'a> {
    ring: &'a Ring,
    index: usize,
    generation: u64,
    /// The chunk's length when it was sealed, if it is.
    sealed: Option<usize>,
}

impl<'a> Lease<'a> {
    /// Opens a free chunk or, if there is none and `overwrite` allows it, the oldest sealed one.
    pub fn claim(ring: &'a Ring, overwrite: bool, head: impl FnOnce() -> ChunkHead) -> Option<Lease<'a>> {
        let header = ring.header();
        let states = || header.states[..ring.chunk_count()].iter().map(|state| state.load(Relaxed)).zip(0..);
        loop {
            // Lowest first: while the recorder keeps up, the same few chunks go round and stay in the cache.
            let (seen, index) = match states().find(|&(state, _)| state == FREE) {
                Some(free) => free,
                None if overwrite => {
                    states().filter(|&(state, _)| phase(state) == SEALED).min_by_key(|&(state, _)| state)?
                }
                None => return None,
            };
            let generation = header.claims.fetch_add(1, AcqRel).wrapping_add(1);
            if header.states[index].compare_exchange(seen, state(generation, 0, CLAIMED), Acquire, Relaxed).is_err() {
                continue;
            }
            // A reader that copies any word written from here on also sees the new generation.
            fence(Release);
            if seen != FREE {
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
            let length = self.ring.chunks()[self.index].used();
            self.ring.header().states[self.index].store(state(self.generation, length, SEALED), Release);
            length
        })
    }
}

/// The words of a chunk that a reader had not seen before.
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
}

/// The recorder's side of one ring.
pub struct Reader {
    /// For each chunk, the generation last read and how many of its words.
    progress: Vec<(u64, usize)>,
    /// What the last scan found, newest first.
    unread: Vec<Unread>,
    copy: Vec<u64>,
}

impl Default for Reader {
    fn default() -> Reader {
        Reader { progress: vec![(0, 0); MAX_CHUNKS], unread: Vec::new(), copy: Vec::new() }
    }
}

impl Reader {
    /// Notes what has been published up to now, part-filled chunks included.
    pub fn scan(&mut self, ring: &Ring) {
        // A thread seals a chunk before it claims the next. Leaving out later claims therefore means that no chunk
        // is seen without the whole of its thread's earlier ones.
        let latest = ring.header().claims.load(Acquire);
        self.unread.clear();
        for (index, (state, chunk)) in ring.header().states.iter().zip(ring.chunks()).enumerate() {
            let state = state.load(Acquire);
            let length = match phase(state) {
                SEALED => sealed_length(state),
                OPEN => chunk.used(),
                _ => continue,
            };
            let is_news = phase(state) == SEALED || self.progress[index] != (generation(state), length);
            if is_news && generation(state) <= latest {
                self.unread.push(Unread { index, state, length });
            }
        }
        self.unread.sort_unstable_by_key(|unread| std::cmp::Reverse(unread.state));
    }

    /// Whether any of what the last scan found is left.
    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Copies the oldest chunk that is left from the last scan, and frees it if it is sealed.
    pub fn take(&mut self, ring: &Ring) -> Option<Batch<'_>> {
        loop {
            let Unread { index, state, length } = self.unread.pop()?;
            let (chunk, shared_state) = (&ring.chunks()[index], &ring.header().states[index]);
            let (last_generation, read) = self.progress[index];
            let offset = if last_generation == generation(state) { read } else { 0 };
            let head = chunk.head();
            self.copy.clear();
            self.copy
                .extend(chunk.body().get(offset..length).unwrap_or_default().iter().map(|word| word.load(Relaxed)));
            fence(Acquire);
            if generation(shared_state.load(Relaxed)) != generation(state) {
                continue;
            }
            if phase(state) == SEALED && shared_state.compare_exchange(state, FREE, Release, Relaxed).is_ok() {
                ring.header().freed.fetch_add(1, Relaxed);
            }
            self.progress[index] = (generation(state), length);
            return Some(Batch { head, offset, words: &self.copy });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;
    use crate::clock::Clock;
    use crate::{Owner, ShortName};

    const WORDS: u64 = 300_000;

    fn smallest_ring() -> Ring {
        let owner = Owner { pid: 1, name: ShortName::default(), clock: Clock::Os };
        Ring::create(&tempfile::tempfile().unwrap(), 0, owner).unwrap()
    }

    /// Writes words that say whose they are and where they belong. Odd writers seal after every word.
    fn write(ring: &Ring, tid: u64, overwrite: bool) {
        let mut lease: Option<Lease<'_>> = None;
        for position in 0..WORDS {
            while !lease.as_mut().and_then(Lease::open).is_some_and(|chunk| chunk.push(tid << 32 | position)) {
                lease.as_mut().map(Lease::seal);
                lease = Lease::claim(ring, overwrite, || ChunkHead { tid, position, ..ChunkHead::default() });
                thread::yield_now();
            }
            if tid % 2 == 1 {
                lease.as_mut().map(Lease::seal);
            }
        }
    }

    /// Reads four writers, checks that no word is torn, repeated or out of order, and counts the missing ones.
    fn missing_words(overwrite: bool) -> u64 {
        let ring = &smallest_ring();
        let (mut reader, mut next, mut missing) = (Reader::default(), [0; 4], 0);
        thread::scope(|scope| {
            let writers = [0, 1, 2, 3].map(|tid| scope.spawn(move || write(ring, tid, overwrite)));
            let mut is_last_scan = false;
            while !is_last_scan {
                is_last_scan = writers.iter().all(|writer| writer.is_finished());
                reader.scan(ring);
                while let Some(Batch { head, offset, words }) = reader.take(ring) {
                    let (start, next) = (head.position + offset as u64, &mut next[head.tid as usize]);
                    assert!(words.iter().copied().eq((start..).map(|at| head.tid << 32 | at).take(words.len())));
                    missing += start.checked_sub(*next).unwrap();
                    *next = start + words.len() as u64;
                }
                thread::yield_now();
            }
        });
        missing += next.iter().map(|next| WORDS - next).sum::<u64>();
        assert!(missing == 0 || ring.take_losses(Loss::Overwritten) > 0);
        missing
    }

    #[test]
    fn writers_that_wait_lose_nothing() {
        assert_eq!(missing_words(false), 0);
    }

    #[test]
    fn writers_that_overwrite_never_show_a_torn_chunk() {
        assert!(missing_words(true) < 4 * WORDS);
    }

    #[test]
    fn a_chunk_that_is_overwritten_after_the_scan_is_passed_over() {
        let ring = smallest_ring();
        let claim = |position| Lease::claim(&ring, true, || ChunkHead { position, ..ChunkHead::default() }).unwrap();
        for position in 0..ring.chunk_count() as u64 {
            claim(position).seal();
        }
        let mut reader = Reader::default();
        reader.scan(&ring);
        claim(100);
        assert_eq!(reader.take(&ring).unwrap().head.position, 1);
        assert_eq!(ring.take_losses(Loss::Overwritten), 1);
    }
}
