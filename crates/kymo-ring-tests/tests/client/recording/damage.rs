//! Words that no client would write, given straight to the decoder.

use std::sync::atomic::AtomicU64;

use kymo_formats::ring::{Decoder, Timebase};
use kymo_model::ZoneStatus::{Complete, Unfinished};
use kymo_ring::clock::Reading;
use kymo_ring::site::{Description, Table};
use kymo_ring::word::{Depth, Edge, Kind, Record, SpanStep, Subject};
use kymo_ring::{Batch, ChunkHead};
use kymo_testkit::Loaded;

use crate::harness::faults;

const SECOND: u64 = 1_000_000_000;

/// Decodes chunks whose ticks are nanoseconds, and whose only site is 1.
fn decode(chunks: impl IntoIterator<Item = (ChunkHead, Vec<u64>)>) -> Loaded {
    let words: Vec<AtomicU64> = (0..64).map(|_| 0.into()).collect();
    let site = Description { line: 1, colour: None, function: b"f", file: b"f.rs", name: b"zone" };
    assert_eq!(Table(&words).insert(&site.entry()), Some(1));
    kymo_testkit::record(|sink| {
        let (mut decoder, timebase) = (Decoder::new(1, true), Timebase::os(Reading { ticks: 0, ns: 0 }));
        for (head, body) in chunks {
            decoder.decode(&Batch { head, offset: 0, words: &body }, Table(&words), &timebase, sink);
        }
        decoder.finish(0, sink);
    })
}

fn zone(begin: u64, end: u64) -> Vec<u64> {
    [(false, begin), (true, end)].map(|(is_end, ticks)| Edge { is_end, site: 1, ticks }.pack()).into()
}

#[test]
fn noise_is_reported_and_later_zones_are_exact() {
    let mut seed = 1u64;
    let mut random = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        seed.rotate_right(29)
    };
    // These keep a record's kind and length, or an edge's site, small enough to get past the first checks.
    let masks = [u64::MAX, !0xff_8300, !0xff_8300 & 0xfff_ffff, 0x1ff_60ff, 0xff_ffc0_0006, 0xff];
    let mut chunks = Vec::new();
    for _ in 0..4_000 {
        let [tid, serial, position, depth, base, waited] = [3, 1, 1, 3, u64::MAX, u64::MAX].map(|mask| random() & mask);
        let head = ChunkHead { tid, serial, position, depth, base, waited, ..ChunkHead::default() };
        chunks.push((head, (0..random() % 24).map(|_| random() & masks[random() as usize % masks.len()]).collect()));
    }
    chunks.push((ChunkHead { tid: 8, position: u64::MAX, depth: u64::MAX, ..ChunkHead::default() }, vec![u64::MAX]));
    chunks.push((ChunkHead { tid: 9, base: 100, ..ChunkHead::default() }, zone(5, 8)));
    let trace = decode(chunks);
    assert!(faults(&trace).iter().any(|(kind, _)| *kind == "malformed_data"));
    let later = trace.zones.iter().filter(|zone| trace.catalog().tracks[zone.id.track].tid == Some(9));
    assert!(later.map(|zone| (zone.start, zone.end)).eq([(105, 108)]));
}

#[test]
fn payloads_that_never_end_are_dropped_at_a_limit() {
    let piece = Record { last: false, length: 16_000, ..Record::new(Kind::Message, 0, 0) };
    let words = || piece.pack().into_iter().chain([0; 2_000]).collect();
    let trace =
        decode((0..5_000).map(|index| (ChunkHead { position: index * 2_002, ..ChunkHead::default() }, words())));
    assert!(matches!(faults(&trace)[..], [("text_too_long", _)]));
}

#[test]
fn a_clock_that_steps_back_is_an_anomaly() {
    let trace = decode([(ChunkHead::default(), zone(50, 40))]);
    assert_eq!((trace.zones[0].start, trace.zones[0].end), (50, 50));
    assert_eq!(faults(&trace), [("clock_went_back", 1)]);
}

#[test]
fn a_track_ends_when_its_thread_id_is_reused_or_a_second_after_its_exit() {
    let head = |tid, serial, position, base| ChunkHead { tid, serial, position, base, ..ChunkHead::default() };
    let exiting = |position, base| ChunkHead { exiting: true, ..head(1, 1, position, base) };
    let trace = decode([
        (head(1, 0, 0, 0), zone(1, 2)),
        (head(1, 1, 0, 10), Record::new(Kind::Exit, 0, 10).pack().into()),
        (exiting(2, SECOND / 2), zone(1, 2)),
        (head(2, 2, 0, 2 * SECOND), zone(1, 2)),
        (exiting(4, 3 * SECOND), zone(1, 2)),
    ]);
    assert!(trace.zones.iter().map(|zone| zone.id.track.0).eq(0..4));
    assert_eq!((trace.catalog().tracks.len(), faults(&trace)), (4, vec![]));
}

#[test]
fn a_fibers_zone_that_was_open_before_a_loss_is_not_ended_by_a_later_ones_end() {
    let before = [&Record::new(Kind::Fiber, 1, 0).pack(), &zone(1, 2)[..1]].concat();
    let head =
        ChunkHead { position: 99, base: 100, depth: Depth { fiber: 1, zones: 0 }.pack(), ..ChunkHead::default() };
    let trace = decode([(ChunkHead::default(), before), (head, [&zone(0, 5)[1..], &zone(6, 8)].concat())]);
    let zones: Vec<_> = trace.zones.iter().map(|zone| (zone.start, zone.end, zone.status)).collect();
    assert_eq!(zones, [(1, 1, Unfinished), (106, 108, Complete)]);
}

/// A record of the pool, the lock or the span that entry 1 names.
fn stamped(kind: Kind, detail: u32, time: u64, words: &[u64]) -> Vec<u64> {
    let record = Record { length: words.len() * 8, ..Record::new(kind, Subject { id: 1, detail }.pack(), time) };
    [&record.pack(), words].concat()
}

fn chunk(tid: u64, records: &[Vec<u64>]) -> (ChunkHead, Vec<u64>) {
    (ChunkHead { tid, ..ChunkHead::default() }, records.concat())
}

#[test]
fn small_inversions_across_threads_are_repaired_and_mistakes_are_not() {
    let allocate = |time, address| stamped(Kind::Allocate, 0, time, &[address, 8]);
    let free = |time, address| stamped(Kind::Free, 0, time, &[address]);
    let span = |time, step| stamped(Kind::Span, step as u32, time, &[1]);
    // The second thread's clock is 50 ns behind the first's.
    let trace = decode([
        chunk(1, &[allocate(100, 16), free(1_000, 16), allocate(2_000, 32), span(3_000, SpanStep::Begin)]),
        chunk(2, &[allocate(970, 16), free(1_980, 32), span(2_990, SpanStep::End), free(9_000, 16), free(9_010, 16)]),
    ]);
    let lives: Vec<_> =
        trace.allocations.iter().map(|it| (it.address, it.allocated.time, it.freed.unwrap().time)).collect();
    assert_eq!(lives, [(16, 100, 970), (16, 970, 9_000), (32, 1_980, 1_980)]);
    assert_eq!((trace.zones.len(), faults(&trace)), (1, vec![("unknown_free", 1)]));
}

#[test]
fn a_thread_that_is_preempted_before_it_publishes_is_still_in_order() {
    let head = |tid, position, base| ChunkHead { tid, position, base, ..ChunkHead::default() };
    let allocate = |time, address| stamped(Kind::Allocate, 0, time, &[address, 8]);
    let mut chunks = vec![(head(1, 0, 0), allocate(10, 16))];
    chunks.extend(
        (1..9).map(|second| (head(2, second * 4 - 4, second * SECOND), allocate(second * SECOND, second << 8))),
    );
    // Its free was stamped long ago, and only now lets the other thread have the address.
    chunks.push((head(2, 32, 9 * SECOND), allocate(9 * SECOND, 16)));
    chunks.push((head(1, 4, 0), stamped(Kind::Free, 0, 20, &[16])));
    let trace = decode(chunks);
    assert_eq!((trace.allocations[0].freed.unwrap().time, trace.allocations.len(), faults(&trace)), (20, 10, vec![]));
}

#[test]
fn a_threads_steps_keep_their_order_when_its_clock_steps_back() {
    let first = chunk(1, &[stamped(Kind::Allocate, 0, 100, &[16, 8]), zone(50, 60)]);
    let second = (ChunkHead { position: 6, ..first.0 }, stamped(Kind::Free, 0, 70, &[16]));
    let trace = decode([first, second]);
    assert_eq!((trace.allocations[0].freed.map(|free| free.time), faults(&trace)), (Some(100), vec![]));
}

#[test]
fn old_blocks_and_new_are_paired_and_discarded_alike() {
    let addresses = || (1..=2_000).map(|index| index * 16);
    let allocations = addresses().chain([16, 32_000]).map(|address| stamped(Kind::Allocate, 0, 1, &[address, 8]));
    let frees = addresses().step_by(2).map(|address| stamped(Kind::Free, 0, 2, &[address]));
    let records: Vec<_> = allocations.chain(frees).chain([stamped(Kind::Discard, 0, 3, &[0])]).collect();
    let trace = decode([chunk(1, &records)]);
    let ended_at = |time| trace.allocations.iter().filter(|it| it.freed.unwrap().time == time).count();
    assert_eq!(([1, 2, 3].map(ended_at), faults(&trace)), ([2, 1_000, 1_000], vec![("double_allocation", 2)]));
}

#[test]
fn every_kind_of_record_takes_any_words() {
    let values = [0, 1, 2, 5, 1 << 20 | 1, 1 << 32, i64::MAX as u64, 1 << 63, u64::MAX];
    let mut seed = 1u64;
    let mut random = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize
    };
    let chunks = (0..30_000).map(|serial| {
        let (kind, length) = (serial % 40, random() % 6);
        let head = 7 | kind << 3 | (length as u64 * 8) << 10 | values[random() % values.len()] << 24;
        let words = [head].into_iter().chain((0..=length).map(|_| values[random() % values.len()]));
        (ChunkHead { tid: serial % 3, ..ChunkHead::default() }, words.collect())
    });
    let trace = decode(chunks.collect::<Vec<_>>());
    assert!(!trace.allocations.is_empty() && faults(&trace).iter().any(|(kind, _)| *kind == "malformed_data"));
}
