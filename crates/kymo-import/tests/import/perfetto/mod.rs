//! Perfetto's protobuf traces.

mod events;

use std::collections::HashSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use kymo_formats::perfetto::recognises;
use kymo_model::system::ThreadState;
use kymo_testkit::perfetto::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::events::zones;
use crate::expected::{corpus, differences};
use crate::{gzipped, load_bytes};

fn slices(times: std::ops::Range<i64>) -> Vec<Message> {
    times.flat_map(|time| [at(10 * time, begin(1, "work")), at(10 * time + 5, end(1))]).collect()
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn samples_hold_what_perfetto_finds() {
    let mut wrong = Vec::new();
    for (name, mut loaded, mut expected) in corpus("perfetto") {
        if name == "ftrace-compact-sched.pftrace" {
            // Perfetto's own figures for finished stays, without the idle task. It also drops each CPU's first.
            (expected["sched_slices"], expected["sched_dur_sum_ns"]) = (1034.into(), 7_124_190_710u64.into());
            let mut cpus = HashSet::new();
            loaded.stays.retain(|stay| !cpus.insert(stay.cpu) && stay.end_state != ThreadState::Unknown);
            assert!(loaded.stays.iter().filter(|stay| stay.wakeup.is_some()).count() > 600);
        }
        wrong.extend(differences(&name, &loaded, &expected));
        let kinds = ["unmatched_flow", "unmatched_end", "skipped_records", "unfinished_zone"];
        assert!(loaded.anomalies.iter().all(|found| kinds.contains(&&*found.kind)), "{:?}", loaded.anomalies);
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn compressed_packets_read_as_plain_ones() {
    let plain = load_bytes(&trace([vec![main_thread()], slices(0..6000)].concat())).unwrap();
    let packed = trace([
        message().with(50, zlib(&trace([vec![main_thread()], slices(0..3000)].concat()))),
        message().with(50, b"not zlib"),
        message().with(133, zstd::encode_all(&trace(slices(3000..6000))[..], 1).unwrap()),
    ]);
    let packed = load_bytes(&gzipped(&packed)).unwrap();
    assert_eq!((plain.zones.len(), zones(&packed)), (6000, zones(&plain)));
    assert_eq!(packed.anomaly_counts(), [("damaged_block", 1)]);
}

#[test]
fn a_cut_file_gives_its_whole_packets_and_says_so() {
    let packets = [vec![main_thread()], slices(0..3)].concat();
    let ends: Vec<usize> = (1..=packets.len()).map(|count| trace(packets[..count].to_vec()).len()).collect();
    let bytes = trace(packets);
    for length in 3..=bytes.len() {
        let loaded = load_bytes(&bytes[..length]).unwrap();
        assert_eq!(loaded.zones.len(), ends.iter().filter(|&&end| end <= length).count() / 2, "{length}");
        assert_eq!(loaded.anomalies.iter().any(|found| found.kind == "file_cut"), !ends.contains(&length), "{length}");
    }
}

#[test]
fn unknown_and_malformed_packets_are_counted_and_the_rest_is_read() {
    let odd =
        [packet().with(9, "memory"), packet().with(9, "memory"), packet().with(1500, ""), packet().with(11, [0xFF])];
    let mut bytes = trace([&[main_thread()][..], &odd, &slices(0..1)].concat());
    bytes.extend(b"\xFF and more");
    let loaded = load_bytes(&bytes).unwrap();
    let found: Vec<_> = loaded.anomalies.iter().map(|it| (&*it.kind, &*it.subject, it.count)).collect();
    let wanted = [
        ("malformed_data", "Perfetto packets", 1),
        ("damaged_block", "with all that follows it", 1),
        ("skipped_records", "Perfetto packets of kind 9", 2),
        ("skipped_records", "Perfetto packets of extensions", 1),
    ];
    assert!(found.len() == wanted.len() && wanted.iter().all(|it| found.contains(it)), "{found:?}");
    assert_eq!(loaded.zones.len(), 1);
}

#[test]
fn what_claims_or_unpacks_to_too_much_is_refused() {
    let refusal = |bytes: &[u8]| load_bytes(bytes).err().unwrap();
    let huge = [&trace([main_thread()])[..], b"\x0A\x80\x80\x80\x80\x40"].concat();
    assert!(refusal(&huge).contains("the limit is 64 MiB"));

    let frame = zstd::encode_all(&trace([packet().with(36, vec![0; 8 << 20])])[..], 1).unwrap();
    assert!(refusal(&trace([message().with(133, frame.repeat(1000))])).contains("500 times"));

    let text = packet().with(12, message().with(29, entry(1, &"x".repeat(10_000))));
    let uses = (0..1000).fold(end(1), |event, _| event.with(4, message().int(17, 1)));
    assert!(refusal(&trace([vec![main_thread(), text], vec![at(0, uses); 50]].concat())).contains("500 times"));
}

#[test]
fn nesting_is_bounded() {
    let annotation = (0..5000).fold(message().int(4, 1), |inner, _| message().with(11, inner));
    let packed = (0..50).fold(trace(slices(1..2)), |inner, _| trace([message().with(50, zlib(&inner))]));
    let own_parent = packet().with(60, message().int(1, 2).int(5, 2));
    let bytes = [trace([own_parent, at(0, begin(2, "deep").with(4, annotation)), at(1, end(2))]), packed].concat();
    let loaded = load_bytes(&bytes).unwrap();
    assert_eq!(zones(&loaded), [("deep", "deep", 0, 1)]);
    assert_eq!(loaded.anomaly_counts(), [("skipped_records", 1); 2]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_is_not_taken_for_a_trace(text in "\n[\n\t -~é]{0,200}") {
        prop_assert!(!recognises(text.as_bytes()));
    }
}
