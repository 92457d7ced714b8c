//! Words that no client would write, given straight to the decoder.

use std::sync::atomic::AtomicU64;

use kymo_formats::ring::{Decoder, Timebase};
use kymo_ring::clock::Reading;
use kymo_ring::site::{Description, Table};
use kymo_ring::word::{Edge, Kind, Record};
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
    let masks = [u64::MAX, !0xff_8380, !0xff_8380 & 0xfff_ffff, 0xff_ffc0_0006, 0xff];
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
    assert_eq!(trace.zones.last().map(|zone| (zone.start, zone.end)), Some((105, 108)));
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
