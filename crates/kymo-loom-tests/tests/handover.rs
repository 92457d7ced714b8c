//! Compiles the ring's own `chunk.rs` and `handover.rs` against loom's atomics, over two chunks of two words, and
//! tries the schedules and reorderings that the memory model allows.

#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../../kymo-ring/src/handover.rs"]
mod handover;

use std::array;
use std::sync::Arc;
use std::sync::atomic::Ordering::{self, Relaxed};

use kymo_ring::{Loss, word};
use loom::sync::atomic::AtomicU64;
use loom::thread::{self, JoinHandle};

use self::chunk::{Chunk, ChunkHead};
use self::handover::{Batch, Lease, Reader};

mod base {
    pub use loom::sync::atomic::{AtomicU64, fence};

    pub(crate) use crate::HeadWord;

    pub const CHUNK_WORDS: usize = 1 + crate::chunk::HEAD_WORDS + 2;
    pub const MAX_CHUNKS: usize = 2;
}

#[allow(dead_code)]
mod chunk {
    include!("../../kymo-ring/src/chunk.rs");

    /// Only the position is modelled. Each further word of the head would multiply the cases, and add nothing.
    pub fn empty() -> Chunk {
        let head_word = |index| if index == 2 { HeadWord::Modelled(0.into()) } else { HeadWord::Plain(0.into()) };
        Chunk { used: 0.into(), head: array::from_fn(head_word), body: array::from_fn(|_| 0.into()) }
    }
}

enum HeadWord {
    Modelled(AtomicU64),
    Plain(std::sync::atomic::AtomicU64),
}

impl HeadWord {
    fn load(&self, order: Ordering) -> u64 {
        match self {
            HeadWord::Modelled(word) => word.load(order),
            HeadWord::Plain(word) => word.load(order),
        }
    }

    fn store(&self, value: u64, order: Ordering) {
        match self {
            HeadWord::Modelled(word) => word.store(value, order),
            HeadWord::Plain(word) => word.store(value, order),
        }
    }
}

/// What the hand-over uses of a ring and of its header.
struct Ring {
    claims: AtomicU64,
    freed: std::sync::atomic::AtomicU64,
    read_before: AtomicU64,
    states: [AtomicU64; base::MAX_CHUNKS],
    sealed_at: [AtomicU64; base::MAX_CHUNKS],
    chunks: [Chunk; base::MAX_CHUNKS],
    overwritten: std::sync::atomic::AtomicU64,
}

impl Ring {
    fn header(&self) -> &Ring {
        self
    }

    fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    fn count_loss(&self, _: Loss, count: u64) {
        self.overwritten.fetch_add(count, Relaxed);
    }
}

fn check(preemptions: usize, model: impl Fn(Arc<Ring>) + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(move || {
        let ([claims, read_before], [states, sealed_at], [freed, overwritten]) = Default::default();
        let chunks = array::from_fn(|_| chunk::empty());
        model(Arc::new(Ring { claims, freed, read_before, states, sealed_at, chunks, overwritten }));
    });
}

#[derive(Clone, Copy)]
struct Writer {
    tid: u64,
    words: u64,
    overwrites: bool,
    /// Otherwise it seals after every word, and reopens.
    is_resident: bool,
}

const WRITER: Writer = Writer { tid: 0, words: 5, overwrites: false, is_resident: true };

impl Writer {
    /// Writes words that say whose they are and where they belong, and gives how many found room.
    fn spawn(self, ring: &Arc<Ring>) -> JoinHandle<u64> {
        let (Writer { tid, words, overwrites, is_resident }, ring) = (self, Arc::clone(ring));
        thread::spawn(move || {
            let mut lease: Option<Lease<'_>> = None;
            for position in 0..words {
                while !lease.as_mut().and_then(Lease::open).is_some_and(|chunk| chunk.push(stamp(tid, position))) {
                    lease.as_mut().map(Lease::seal);
                    lease = Lease::claim(&ring, overwrites, || ChunkHead { tid, position, ..ChunkHead::default() });
                    if lease.is_none() {
                        return position;
                    }
                }
                lease.as_mut().filter(|_| !is_resident).map(Lease::seal);
            }
            words
        })
    }
}

fn stamp(tid: u64, position: u64) -> u64 {
    (tid + 1) << 32 | position
}

/// What has been read of each writer.
#[derive(Default)]
struct Tally {
    next: [u64; 2],
    missing: u64,
}

impl Tally {
    /// Checks that no word is torn, repeated or out of order.
    fn add(&mut self, Batch { head, offset, words }: Batch<'_>) {
        let (start, next) = (head.position + offset as u64, &mut self.next[head.tid as usize]);
        assert!(words.iter().copied().eq((start..).map(|at| stamp(head.tid, at)).take(words.len())));
        self.missing += start.checked_sub(*next).unwrap();
        *next = start + words.len() as u64;
    }

    fn drain(&mut self, reader: &mut Reader, ring: &Ring) {
        reader.scan(ring);
        while let Some(batch) = reader.take(ring) {
            self.add(batch);
        }
    }
}

/// Reads once beside the writers and once after them, and checks that the last word of each has come.
fn missing_words(ring: &Arc<Ring>, mut reader: Reader, writers: &[Writer], between: fn(&Reader, &Ring)) -> u64 {
    let (threads, mut tally): (Vec<_>, _) =
        (writers.iter().map(|writer| writer.spawn(ring)).collect(), Tally::default());
    tally.drain(&mut reader, ring);
    between(&reader, ring);
    let written: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    tally.drain(&mut reader, ring);
    assert_eq!(tally.next[..written.len()], written);
    tally.missing
}

#[test]
fn a_writer_that_waits_loses_nothing() {
    for writer in [WRITER, Writer { words: 3, is_resident: false, ..WRITER }] {
        check(3, move |ring| assert_eq!(missing_words(&ring, Reader::default(), &[writer], |_, _| {}), 0));
    }
}

#[test]
fn two_writers_never_share_a_chunk() {
    let writers = [0, 1].map(|tid| Writer { tid, words: 1, is_resident: tid == 0, ..WRITER });
    check(2, move |ring| assert_eq!(missing_words(&ring, Reader::default(), &writers, |_, _| {}), 0));
}

#[test]
fn an_overwritten_chunk_is_counted_and_never_shown_torn() {
    check(3, |ring| {
        let missing = missing_words(&ring, Reader::default(), &[Writer { overwrites: true, ..WRITER }], |_, _| {});
        assert!(missing == 0 || ring.overwritten.load(Relaxed) > 0);
    });
}

#[test]
fn a_reader_that_frees_nothing_misses_nothing_either() {
    check(3, |ring| assert_eq!(missing_words(&ring, Reader::peeking(), &[WRITER], Reader::release), 0));
}

#[test]
fn a_window_of_a_running_ring_has_no_hole() {
    check(3, |ring| {
        let writer = Writer { words: 7, overwrites: true, ..WRITER }.spawn(&ring);
        let (chunks, _) = Reader::window(&ring, u64::MAX, usize::MAX);
        let mut tally = Tally { next: [chunks.first().map_or(0, |(head, _)| head.position), 0], missing: 0 };
        chunks.iter().for_each(|(head, words)| tally.add(Batch { head: *head, offset: 0, words }));
        assert_eq!(tally.missing, 0);
        writer.join().unwrap();
    });
}
