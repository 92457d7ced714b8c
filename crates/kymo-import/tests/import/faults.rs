//! Files that are cut, damaged or something else altogether.

use std::collections::BTreeSet;

use kymo_formats::tracy_file::body_of;
use kymo_model::{Sink, ZoneStatus};
use kymo_testkit::{Loaded, Scratch, site};

use crate::writer::{Bytes, File, begin, packed, words};
use crate::{fixture_bytes, gzipped, load, load_bytes};

fn refusal(bytes: &[u8]) -> String {
    load_bytes(bytes).err().expect("a refusal")
}

fn has_anomaly(loaded: &Loaded, kind: &str) -> bool {
    loaded.anomalies.iter().any(|anomaly| anomaly.kind == kind)
}

/// Every finished thing in a trace, without the ids that depend on what else it has.
fn records(loaded: &Loaded) -> BTreeSet<String> {
    let zones = loaded.zones.iter().filter(|zone| zone.status == ZoneStatus::Complete);
    let zones = zones.map(|zone| format!("zone {} {} {:?} {}", zone.start, zone.end, zone.text, zone.stack.is_some()));
    let frames = loaded.frames.iter().map(|frame| format!("frame {} {}", frame.start, frame.end));
    let messages = loaded.messages.iter().map(|message| format!("message {} {:?}", message.time, message.text));
    let points = loaded.points.iter().filter(|point| !loaded.catalog().plots[point.plot].name.starts_with("memory"));
    let holds = loaded.locks.iter().filter(|hold| hold.released);
    let blocks = loaded.allocations.iter().map(|block| (block.allocated.time, block.freed.map(|free| free.time)));
    let stays = loaded.stays.iter().map(|stay| format!("stay {} {}", stay.tid, stay.span.start));
    (zones.chain(frames).chain(messages).chain(stays))
        .chain(points.map(|point| format!("point {} {}", point.time, point.value)))
        .chain(holds.map(|hold| format!("hold {} {}", hold.asked, hold.until)))
        .chain(blocks.map(|life| format!("block {life:?}")))
        .chain(loaded.samples.iter().map(|sample| format!("sample {} {}", sample.time, sample.blocking)))
        .collect()
}

/// Each longer start of a file must give all that the one before did, and nothing that the whole file lacks.
fn check_cuts(whole: &[u8], starts: impl Iterator<Item = Vec<u8>>) -> BTreeSet<usize> {
    let (all, mut before, mut counts) = (records(&load_bytes(whole).unwrap()), BTreeSet::new(), BTreeSet::new());
    for start in starts {
        let loaded = load_bytes(&start).unwrap();
        let found = records(&loaded);
        assert!(has_anomaly(&loaded, "file_cut"), "at {}", start.len());
        assert_eq!(
            (before.difference(&found).next(), found.difference(&all).next()),
            (None, None),
            "at {}",
            start.len()
        );
        let mut stacks = loaded.samples.iter().map(|sample| sample.stack);
        assert!(stacks.all(|stack| stack.0 < loaded.catalog().stacks.len() as u32));
        counts.insert(found.len());
        before = found;
    }
    assert_eq!(before.len(), all.len());
    counts
}

fn cuts(bytes: &[u8], first: usize, count: usize) -> impl Iterator<Item = Vec<u8>> {
    (first..bytes.len()).step_by(bytes.len() / count).chain([bytes.len() - 1]).map(|end| bytes[..end].to_vec())
}

#[test]
fn a_file_cut_anywhere_gives_every_whole_record() {
    let lz4 = fixture_bytes("everything-v0.10.tracy");
    assert!(check_cuts(&lz4, cuts(&lz4, 4, 100)).len() > 10);

    let zstd = fixture_bytes("everything-v0.14.0.tracy");
    assert!(check_cuts(&zstd, cuts(&zstd, 5, 20)).len() > 3);
    let gzip = gzipped(&zstd);
    assert!(check_cuts(&gzip, cuts(&gzip[..gzip.len() - 20], 200, 10)).len() > 3);
}

#[test]
fn a_file_cut_between_blocks_is_seen_to_be_cut() {
    let tree = (0..9_000).fold(Bytes::default(), |tree, _| begin(tree, 1, 1, 0, 0).words(&[1]));
    let body = File::default().strings(["zone"].iter()).sites(1, 1).thread(9_000, &tree).body();
    let loaded = load_bytes(&packed(&body[..2 << 16], 2)).unwrap();
    assert!(has_anomaly(&loaded, "file_cut") && loaded.zones.len() > 5_000);
    assert!(loaded.trace.span().end <= 2 * loaded.zones.len() as i64);
}

#[test]
fn damaged_compression_keeps_what_lies_before_it() {
    let mut bytes = packed(&body_of(&fixture_bytes("everything-v0.14.0.tracy")), 2);
    let second_block = 6 + 4 + u32::from_le_bytes(*bytes[6..].first_chunk().unwrap()) as usize;
    bytes[second_block + 4] ^= 1;
    let loaded = load_bytes(&bytes).unwrap();
    assert!(has_anomaly(&loaded, "damaged_block"));
    assert_eq!(loaded.frames_of("frame").len(), 59);
}

#[test]
fn impossible_counts_and_lengths_are_refused() {
    let claim = |part, bytes| refusal(&File::default().with(part, bytes).bytes());
    let damaged = |claim: &str| format!("cannot read FILE: it is damaged: {claim}");
    let text = "it claims 8000000000 bytes in one text or image, and the limit is 67108864";
    assert_eq!(claim("strings", words(&[1, 1, 8_000_000_000])), damaged(text));
    assert_eq!(
        claim("messages", words(&[1 << 40])),
        damaged("it claims 1099511627776 messages, and the limit is 4294967295")
    );
    assert_eq!(
        claim("thread tables", words(&[1 << 30])),
        damaged("it claims 1073741824 threads, and the limit is 16777216")
    );
    assert_eq!(claim("messages", words(&[1 << 31])), damaged("its counts do not match its content"));
    assert_eq!(claim("source files", words(&[0, 0])), damaged("its counts do not match its content"));
    assert_eq!(
        refusal(b"tZst\xff\xff\xff\xff"),
        damaged("it claims 4294967295 bytes in one block, and the limit is 67584")
    );
}

#[test]
fn a_small_file_that_unpacks_without_end_is_refused() {
    let file = File::default().with("counts", words(&[u32::MAX.into()]).zeros(1 << 20)).body();
    let mut bytes = packed(&file[..1 << 20], 1);
    // A zstd block that repeats a zero 65,536 times.
    bytes.extend([4, 0, 0, 0, 2, 0, 8, 0].repeat(100_000));
    assert_eq!(refusal(&bytes), "cannot read FILE: it unpacks to over 1000 times its size, which is the limit");

    let zeros = gzipped(&vec![0; 1 << 20]).repeat(1000);
    let endless = [gzipped(&kymo_store::MAGIC), zeros].concat();
    assert_eq!(refusal(&endless), "cannot read FILE: it unpacks to over 500 times its size, which is the limit");
}

#[test]
fn an_unknown_version_is_refused_with_a_list_of_the_known() {
    for (version, text) in [([0, 15, 0], "0.15.0"), ([0, 8, 2], "0.8.2")] {
        let message = refusal(&packed(&[b"tracy", &version[..], &[0; 100]].concat(), 1));
        assert!(message.contains(&format!("FILE: it is from Tracy {text}")), "{message}");
        assert!(message.contains("0.9, 0.10, 0.11, 0.12, 0.13 and 0.14"), "{message}");
    }
}

#[test]
fn what_is_no_trace_is_named_with_the_cause() {
    let foreign =
        "FILE is not a kymo trace, nor one that kymo can import (Tracy, Chrome JSON, Perfetto, FXT, Unreal or MPS)";
    assert_eq!(refusal(b""), "FILE is empty");
    assert_eq!([b"#!/bin/sh".to_vec(), gzipped(b"#!/bin/sh"), gzipped(b"")].map(|bytes| refusal(&bytes)), [foreign; 3]);
    assert_eq!(refusal(b"tr\xFDP\x07\x01"), "cannot read FILE: its header is not that of a Tracy file");
    assert!(refusal(b"\x1F\x8B not gzip after all").starts_with("cannot read FILE: "));
    assert!(
        refusal(&gzipped(&[&kymo_store::MAGIC[..], &[99, 0, 0, 0]].concat())).starts_with("FILE has format version 99")
    );

    let folder = tempfile::tempdir().unwrap();
    let message = load(folder.path(), None).err().unwrap().to_string();
    assert_eq!(message, format!("{} is a folder, not a trace", folder.path().display()));
}

#[test]
fn a_kymo_trace_opens_gzipped_whole_or_cut() {
    let trace = Scratch::with(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "zone"));
        sink.begin(track, 1, site);
        sink.end(track, 5);
    });
    let bytes = gzipped(&std::fs::read(&trace.path).unwrap());
    assert_eq!(load_bytes(&bytes).unwrap().zone("zone").end, 5);
    assert!(has_anomaly(&load_bytes(&bytes[..bytes.len() - 20]).unwrap(), "file_cut"));
}
