//! Files that were cut or damaged.

use std::fs;

use kymo_analysis::timeline::{self, Detail, Viewport};
use kymo_analysis::{StatsQuery, overview, stats};
use kymo_model::{TrackId, ZoneStatus};
use kymo_store::{Reader, TraceState};
use kymo_testkit::{Loaded, Scratch};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::model::{program, run, tiny};

const HEADER: usize = 12;

/// The same small trace each time, with a few levels of index and several checkpoints.
fn sample() -> (Scratch, Vec<u8>, Loaded) {
    let program = program(700..701).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let scratch = Scratch::default();
    run(&program, 0, &scratch, |_| {}).0.finish().unwrap();
    let (bytes, whole) = (fs::read(&scratch.path).unwrap(), Loaded::open(&scratch.path));
    (scratch, bytes, whole)
}

fn complete_zones(loaded: &Loaded) -> impl Iterator<Item = &kymo_testkit::LoadedZone> {
    loaded.zones.iter().filter(|zone| zone.status == ZoneStatus::Complete)
}

/// Nothing is invented or altered, and statistics and pictures still come.
fn check_is_part_of(part: &Loaded, whole: &Loaded) {
    for zone in complete_zones(part) {
        assert_eq!(zone, &whole.zones[whole.zones.binary_search_by_key(&zone.id, |zone| zone.id).unwrap()]);
    }
    assert!(part.messages.iter().all(|message| whole.messages.contains(message)));
    let counted: u64 = stats(&part.trace, &StatsQuery::default()).rows.iter().map(|row| row.count).sum();
    assert!((complete_zones(part).count()..=complete_zones(whole).count()).contains(&(counted as usize)));
    let drawn: u64 = overview(&part.trace).tracks.iter().map(|track| track.zones).sum();
    assert!(drawn >= part.zones.len() as u64);
    let viewport = Viewport { span: whole.trace.span(), columns: 20, detail: Detail::Quick };
    let has_zones = part.zones.iter().any(|zone| zone.id.track == TrackId(0));
    assert!(!has_zones || !timeline::zones(&part.trace, &viewport, &[TrackId(0)]).lanes.is_empty());
}

#[test]
fn a_file_cut_anywhere_opens_with_every_whole_block_and_says_that_it_was_cut() {
    let (scratch, bytes, whole) = sample();
    let (cut, mut kept) = (scratch.folder.path().join("cut.kymo"), 0);
    for len in (HEADER..bytes.len()).step_by(23).chain([bytes.len() - 1]) {
        fs::write(&cut, &bytes[..len]).unwrap();
        let part = Loaded::open(&cut);
        assert_eq!(part.trace.state(), TraceState::Cut);
        assert_eq!(part.anomaly_counts().last(), Some(&("file_cut", 1)), "at {len}");
        check_is_part_of(&part, &whole);
        assert!(complete_zones(&part).count() >= kept, "a longer file has fewer zones, at {len}");
        kept = complete_zones(&part).count();
    }
    assert_eq!(kept, complete_zones(&whole).count());
}

#[test]
fn a_flipped_bit_is_reported_and_costs_at_most_one_page_and_no_names() {
    let (scratch, bytes, whole) = sample();
    let flipped = scratch.folder.path().join("flipped.kymo");
    for at in (HEADER..bytes.len()).step_by(19) {
        let mut bytes = bytes.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(&flipped, bytes).unwrap();
        let part = Loaded::open(&flipped);
        check_is_part_of(&part, &whole);
        assert!(complete_zones(&part).count() + 2 * tiny().page_rows >= complete_zones(&whole).count(), "at {at}");
        part.trace.verify();
        let is_said = |kind: &str| part.trace.anomalies().iter().any(|anomaly| anomaly.kind == kind);
        assert!(is_said("damaged_block") || is_said("file_cut"), "at {at}");
    }
}

#[test]
fn a_length_that_claims_gigabytes_is_stepped_over() {
    let (scratch, mut bytes, whole) = sample();
    bytes[HEADER + 8..HEADER + 12].copy_from_slice(&0xf000_0000u32.to_le_bytes());
    bytes.pop();
    fs::write(&scratch.path, bytes).unwrap();
    let part = Loaded::open(&scratch.path);
    part.trace.verify();
    assert_eq!(part.zones, whole.zones);
    assert_eq!(part.trace.anomalies().last().unwrap().subject, "at byte 12");
}

#[test]
fn what_is_not_a_trace_is_refused_by_name_and_cause() {
    let (scratch, bytes, _) = sample();
    let refusal = |content: &[u8]| {
        fs::write(&scratch.path, content).unwrap();
        let message = Reader::open(&scratch.path).err().unwrap().to_string();
        message.strip_prefix(scratch.path.to_str().unwrap()).unwrap().to_owned()
    };
    assert_eq!(refusal(b""), " is empty");
    assert_eq!(refusal(b"#!/bin/sh\necho hello\n"), " is not a kymo trace");
    assert_eq!(refusal(&bytes[..9]), " was cut short inside its header, and holds no events");
    let newer = [&bytes[..8], &[9, 0, 0, 0], &bytes[HEADER..]].concat();
    assert_eq!(refusal(&newer), " has format version 9, and this kymo reads up to 1: upgrade kymo");
    assert!(Reader::open(scratch.folder.path()).err().unwrap().to_string().ends_with("is a folder, not a trace"));
}
