use std::thread;

use crate::clock::Clock;
use crate::{Batch, ChunkHead, Lease, Loss, Owner, Reader, Ring};

const WORDS: u64 = 300_000;

fn smallest_ring() -> Ring {
    Ring::in_memory(Ring::bytes_within(0), Owner::this_process("test", Clock::Os)).unwrap()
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
    assert!(missing == 0 || ring.losses(Loss::Overwritten) > 0);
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
    assert_eq!(ring.losses(Loss::Overwritten), 1);
}

#[test]
fn a_quiet_threads_chunk_is_as_young_as_its_last_event() {
    let ring = smallest_ring();
    let claim = |tid| Lease::claim(&ring, true, || ChunkHead { tid, ..ChunkHead::default() }).unwrap();
    let busy = |chunks| (0..chunks).for_each(|_| _ = claim(2).seal());
    let mut quiet = claim(1);
    busy(100);
    quiet.seal();
    busy(ring.chunk_count() - 2);
    assert_eq!(Reader::window(&ring, u64::MAX, usize::MAX).0[0].0.tid, 1);
    busy(2);
    assert_eq!(Reader::window(&ring, u64::MAX, usize::MAX).0[0].0.tid, 2);
}
