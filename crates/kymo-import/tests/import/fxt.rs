//! Fuchsia traces.

use kymo_formats::fxt::layout::{INLINE_STRING, MAGIC, event, record};
use kymo_model::system::ThreadState;
use serde_json::{Value, json};

use crate::expected::{corpus, differences};
use crate::load_bytes;

#[test]
fn the_corpus_reads_as_expected() {
    for (name, loaded, mut expected) in corpus("fxt") {
        let mut add = |key: &str, more: u64| expected[key] = json!(expected[key].as_u64().unwrap() + more);
        // Perfetto gives no length to a core's last stay.
        let last_stays = loaded.stays.iter().filter(|stay| stay.end_state == ThreadState::Unknown);
        add("sched_dur_sum_ns", last_stays.map(|stay| stay.span.duration()).sum());
        match name.as_str() {
            // It drops the zone that ends before it starts, which is alone on its thread.
            "fxt-cpp-general.fxt" => {
                ["slices", "zero_length_slices", "threads_with_slices"].into_iter().for_each(|key| add(key, 1));
                expected["top5_by_total_time"][4]["count"] = json!(2);
            }
            // It ignores the three large blobs that have a time.
            "trace-engine-records.fxt" => {
                ["slices", "zero_length_slices"].into_iter().for_each(|key| add(key, 3));
                add("distinct_names", 1);
                assert_eq!((loaded.blobs.len(), loaded.messages.len()), (7, 24));
            }
            // Ticks are not whole nanoseconds, and it rounds them another way.
            _ if expected["notes"].to_string().contains("rounding") => {
                let zones = loaded.zones.iter().map(|zone| zone.end.abs_diff(zone.start));
                let stays = loaded.stays.iter().map(|stay| stay.span.duration());
                for (key, lengths) in
                    [("finished_dur_sum_ns", Vec::from_iter(zones)), ("sched_dur_sum_ns", stays.collect())]
                {
                    let error = expected[key].take().as_u64().unwrap().abs_diff(lengths.iter().sum());
                    assert!(error <= lengths.len() as u64, "{name}: {key} is off by {error}");
                }
                expected["top5_by_total_time"] = Value::Null;
            }
            _ => {}
        }
        assert_eq!(differences(&name, &loaded, &expected), [""; 0]);
    }
}

fn sized(header: u64, body: &[u64]) -> Vec<u8> {
    [header | (1 + body.len() as u64) << 4].iter().chain(body).flat_map(|word| word.to_le_bytes()).collect()
}

/// A record each: a name, a thread, two zones of which the child is first, a log line and a sample.
fn records() -> Vec<Vec<u8>> {
    let text = |text: &[u8; 8]| u64::from_le_bytes(*text);
    let complete = record::EVENT | event::COMPLETE << 16 | 1 << 24;
    let blob_argument = 10 | 2 << 4 | 1 << 16 | 2 << 32;
    vec![
        MAGIC.to_le_bytes().into(),
        sized(record::STRING | 1 << 16 | 5 << 32, &[text(b"outer...")]),
        sized(record::THREAD | 1 << 16, &[3, 4]),
        sized(complete | 1 << 20 | (INLINE_STRING | 5) << 48, &[20, text(b"inner..."), blob_argument, 0xFF01, 30]),
        sized(complete | 1 << 48, &[20, 50]),
        sized(record::LOG | 2 << 16 | 1 << 32, &[25, text(b"hi......")]),
        sized(record::PROFILER | 2 << 16 | 1 << 20 | 2 << 28, &[26, 0x1000, 0x2000]),
    ]
}

#[test]
fn unknown_records_are_counted_and_the_rest_is_read() {
    let mut records = records();
    records.insert(3, sized(12, &[1, 2]));
    let loaded = load_bytes(&zstd::encode_all(&records.concat()[..], 1).unwrap()).unwrap();
    assert_eq!(loaded.anomaly_counts(), [("skipped_records", 1)]);
    let inner = loaded.zone("inner");
    assert_eq!((inner.depth, inner.end, &inner.fields[..]), (1, 30, &[("outer".into(), "01ff".into())][..]));
    assert_eq!(loaded.messages[0].text, b"hi");
    let addresses = loaded.catalog().stack(loaded.samples[0].stack).map(|code| code.address);
    assert_eq!(addresses.collect::<Vec<_>>(), [0x1000, 0x2000]);
}

#[test]
fn a_file_cut_at_any_byte_gives_every_whole_record() {
    let records = records();
    let (whole, ends) = (records.concat(), Vec::from_iter((1..=7).map(|count| records[..count].concat().len())));
    for length in 4..whole.len() {
        let loaded = load_bytes(&whole[..length]).unwrap();
        assert_eq!(loaded.zones.len(), ends[3..5].iter().filter(|&&end| end <= length).count());
        assert_eq!(loaded.anomaly_counts() == [("file_cut", 1)], !ends.contains(&length), "at {length}");
    }
}

#[test]
fn a_record_that_claims_gigabytes_is_refused() {
    let huge = [MAGIC, record::LARGE | 1 << 34].map(u64::to_le_bytes).concat();
    let refusal = load_bytes(&huge).err().unwrap();
    assert!(refusal.ends_with("it claims 8589934592 bytes in one record, and the limit is 1073741824"), "{refusal}");
}

#[test]
fn a_sample_names_the_module_that_its_process_has_mapped_there() {
    let profiler = |kind: u64, bits: u64, body: &[u64]| sized(record::PROFILER | kind << 16 | bits, body);
    let records = [
        MAGIC.to_le_bytes().into(),
        profiler(0, 9 << 28 | 7 << 44 | 8 << 52, &[0, 3, 4, u64::from_le_bytes(*b"libc.so."), 0xB1D]),
        profiler(1, 9 << 28, &[0, 3, 4, 0x1000, 0x100, 0]),
        profiler(2, 3 << 28, &[5, 3, 4, 0x1000, 0x10FF, 0x1100]),
        profiler(2, 1 << 28, &[6, 7, 8, 0x1000]),
    ];
    let loaded = load_bytes(&records.concat()).unwrap();
    let images = |at: usize| loaded.catalog().stack(loaded.samples[at].stack).map(|code| code.image.as_str());
    assert!(images(0).eq(["libc.so", "libc.so", ""]) && images(1).eq([""]));
    assert_eq!(loaded.anomaly_counts(), []);
}

#[test]
fn zones_that_overlap_far_from_time_zero_are_both_kept_and_exact() {
    let zone = |start: u64, end: u64| {
        sized(
            record::EVENT | event::COMPLETE << 16,
            &[1_670_000_000_000_000_001 + start, 3, 4, 1_670_000_000_000_000_001 + end],
        )
    };
    let loaded = load_bytes(&[MAGIC.to_le_bytes().into(), zone(0, 10), zone(5, 15)].concat()).unwrap();
    assert!(loaded.zones.iter().map(|zone| (zone.start, zone.end)).eq([(0, 10), (5, 15)]));
    assert_eq!(loaded.anomaly_counts(), [("overlapping_zones", 1)]);
}
