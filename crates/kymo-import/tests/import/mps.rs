//! Opening MPS telemetry files: real ones against what MPS's own tools find, and made-up ones for the rest.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use kymo_model::{Span, ZoneStatus};
use kymo_testkit::{Loaded, LoadedEvent};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::{fixture, fixture_bytes, gzipped, load, load_bytes};

const TRUE_TICKS_PER_SECOND: f64 = 2.445e9;

fn field<'a>(fields: &'a [(String, String)], key: &str) -> &'a str {
    fields.iter().find(|(name, _)| name == key).map_or("", |(_, value)| value)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

struct Case {
    loaded: Loaded,
    expected: Value,
    ticks_per_ns: f64,
}

impl Case {
    #[track_caller]
    fn assert_lasts(&self, ns: u64, ticks: u64, roundings: usize) {
        let expected = ticks as f64 / self.ticks_per_ns;
        assert!((ns as f64 - expected).abs() <= roundings as f64 + 1.0, "{ns} ns, and not {expected}");
    }

    fn check_events(&self) {
        let (mut counts, clock) = (BTreeMap::new(), &self.expected["clock"]);
        self.loaded.events.iter().for_each(|event| *counts.entry(&event.name).or_insert(0) += 1);
        assert_eq!(serde_json::json!(counts), self.expected["event_counts"]);
        let ticks = number(&clock["last_event_tick"]) - number(&clock["first_event_tick"]);
        self.assert_lasts(self.loaded.trace.span().end as u64, ticks, 1);

        let catalog = self.loaded.catalog();
        let mut labels: Vec<_> = catalog.labels.iter().filter(|(_, name)| !catalog.names[**name].is_empty()).collect();
        labels.sort_by_key(|((_, _, time), _)| time);
        let labels = labels.iter().map(|((_, at, _), name)| [format!("{at:#x}"), catalog.names[**name].clone()]);
        assert_eq!(serde_json::json!(labels.collect::<Vec<_>>()), self.expected["labels"]);
        let version = self.expected["version_string"].as_str().map(|version| &version[4..]);
        assert_eq!(catalog.properties.get("MPS version").map(String::as_str), version);
    }

    fn check_collections(&self) {
        let expected = list(&self.expected["collections"]);
        assert_eq!(self.loaded.collections.len(), expected.len());
        assert_eq!(self.loaded.zones_named("collection").len(), expected.len());
        for ((found, fields), expected) in self.loaded.collections.iter().zip(expected) {
            let ticks = |key: &str| number(&expected[key]) - number(&self.expected["clock"]["first_event_tick"]);
            self.assert_lasts(found.span.start as u64, ticks("create_tick"), 1);
            self.assert_lasts(found.span.end as u64, ticks("destroy_tick"), 1);
            self.assert_lasts(field(fields, "roots_ns").parse().unwrap(), number(&expected["flip_ticks"]), 1);
            assert_eq!(
                [found.condemned_bytes, found.survived_bytes],
                ["condemned_final", "survived"].map(|key| number(&expected[key]))
            );
            assert_eq!(field(fields, "not_condemned_bytes"), expected["not_condemned"].to_string());
            let reason = if number(&expected["why"]) > 1 { "client asked, blocking" } else { "nursery full" };
            assert_eq!((self.loaded.catalog().names[found.reason].as_str(), field(fields, "flips")), (reason, "1"));
            let phases = fields.iter().filter(|(key, _)| key.ends_with("_ns"));
            assert_eq!(phases.map(|(_, ns)| ns.parse::<u64>().unwrap()).sum::<u64>(), found.span.duration());

            let pauses = self.loaded.pauses.iter().map(|pause| pause.span.intersection(found.span));
            let is_inner = |span: &Span| pauses.clone().any(|outer| outer != *span && outer.covers(*span));
            assert_eq!(pauses.clone().filter(|span| !is_inner(span)).map(Span::duration).sum::<u64>(), found.pause_ns);

            for generation in list(&expected["generations"]) {
                let (name, _) = fields.iter().find(|(_, at)| at.contains(generation["gen"].as_str().unwrap())).unwrap();
                let get = |part| field(fields, &format!("{name}_{part}")).parse::<f64>().unwrap();
                let condemned = number(&generation["condemned"]) as f64;
                let survived = (number(&generation["forwarded"]) + number(&generation["preserved_in_place"])) as f64;
                let found = ["condemned_bytes", "survived_bytes", "mortality"].map(get);
                assert_eq!(found, [condemned, survived, 1.0 - survived / condemned]);
            }
        }
    }

    fn check_pauses(&self) {
        for (key, names) in [("polls", &["poll", "idle poll"][..]), ("barrier_hits", &["barrier"])] {
            let zones: Vec<_> = names.iter().flat_map(|name| self.loaded.zones_named(name)).collect();
            let get = |part: &str| self.expected[key][part].as_u64().unwrap_or(0);
            assert_eq!(zones.len() as u64, get("count"));
            let lengths = zones.iter().map(|zone| (zone.end - zone.start) as u64);
            self.assert_lasts(lengths.sum(), get("total_ticks"), zones.len());
        }
        let polls = self.loaded.pauses.iter().filter(|pause| self.loaded.catalog().names[pause.kind] == "poll");
        assert_eq!(polls.count() as u64, self.expected["polls"]["with_work"].as_u64().unwrap_or(0));
        for pause in &self.loaded.pauses {
            let zones = self.loaded.zones_named(&self.loaded.catalog().names[pause.kind]);
            assert!(zones.iter().any(|zone| Span::new(zone.start, zone.end) == pause.span));
        }
    }

    fn check_memory(&self) {
        for (plot, key) in [("mapped", "mapped"), ("in pools", "arena_alloc"), ("in segments", "segment")] {
            let values = self.loaded.values_of(&format!("heap: {plot}"));
            let get = |which| self.expected[format!("{which}_{key}_bytes")].as_f64();
            assert_eq!(values.iter().copied().fold(0.0, f64::max), get("peak").unwrap_or(0.0), "{plot}");
            get("final").inspect(|last| assert_eq!(values.last(), Some(last), "{plot}"));
        }
        let catalog = self.loaded.catalog();
        let sizes = catalog.plots.iter().filter(|(_, plot)| plot.name.starts_with("pool size: "));
        let left: f64 = sizes.map(|(_, plot)| *self.loaded.values_of(&plot.name).last().unwrap()).sum();
        assert_eq!(left, self.expected["final_arena_alloc_bytes"].as_f64().unwrap_or(0.0));

        let mut pools: BTreeMap<_, (&str, [u64; 3])> = BTreeMap::new();
        for block in &self.loaded.allocations {
            let stem = catalog.pools[block.pool].name.rsplit_once(" #").unwrap().0;
            let (_, [count, live, bytes]) = pools.entry(block.pool).or_insert((stem, [0; 3]));
            let is_live = u64::from(block.freed.is_none());
            (*count, *live, *bytes) = (*count + 1, *live + is_live, *bytes + is_live * block.size);
        }
        let used = self.expected["pools"].as_array().into_iter().flatten().filter(|it| it["allocs"].as_u64() > Some(0));
        let mut expected: Vec<_> = used
            .map(|pool| {
                let stem = pool["label"].as_str().or(pool["class"].as_str()).unwrap();
                (stem, ["allocs", "unfreed_count", "unfreed_bytes"].map(|key| number(&pool[key])))
            })
            .collect();
        let mut found: Vec<_> = pools.into_values().collect();
        [&mut found, &mut expected].into_iter().for_each(|pools| pools.sort());
        assert_eq!(found, expected);
    }
}

/// Whether `mpseventtxt` wrote this of an event. It gives words in hex, and labels in brackets.
fn is_listed_as(event: &LoadedEvent, line: &str) -> bool {
    let is_listed = |(key, value): &(String, String)| {
        let text = line.split_once(&format!(" {key}:")).unwrap().1;
        let (word, rest) = text.trim_start().split_at(text.trim_start().find([' ', '[']).unwrap());
        let hex = u64::from_str_radix(word, 16).unwrap_or_default();
        match value.rsplit_once(" (0x") {
            Some((label, _)) if rest.starts_with('[') => !label.is_ascii() || rest.contains(label),
            // It keeps a program's labels off parameters that are pointers, and kymo does not.
            Some((_, address)) => address == format!("{hex:x})"),
            None if rest.starts_with('[') => false,
            None if word.starts_with('"') => !value.is_ascii() || text.starts_with(&format!("\"{value}\"")),
            None if word.contains('.') => {
                let [listed, value] = [word, value].map(|text| text.parse::<f64>().unwrap());
                (listed - value).abs() <= value.max(0.1) / 190.0
            }
            None if word.len() < 8 => word.eq_ignore_ascii_case(value),
            None => [format!("{hex:#x}"), hex.to_string(), word.to_owned()].contains(value),
        }
    };
    line.split(' ').nth(2) == Some(&event.name) && event.fields.iter().all(is_listed)
}

/// Gives how many logs there were.
fn check_folder(folder: &Path) -> usize {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let logs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "gz")).collect();
    for path in &logs {
        println!("{}", path.display());
        let beside = |extension| std::fs::read_to_string(path.with_extension("").with_extension(extension));
        let (loaded, expected) = (load(path, None).unwrap(), beside("expected.json").unwrap().parse().unwrap());
        let rate: f64 = loaded.catalog().properties["ticks per second"].parse().unwrap();
        assert!((rate / TRUE_TICKS_PER_SECOND - 1.0).abs() < 0.003, "{rate}");
        let case = Case { loaded, expected, ticks_per_ns: rate / 1e9 };
        let kinds: Vec<_> = case.loaded.anomalies.iter().map(|anomaly| anomaly.kind.as_str()).collect();
        let has_arena = case.expected["kinds"][0] == "Arena";
        assert_eq!(
            kinds,
            ["estimated_clock", "pauses_not_logged"][..if has_arena { 1 } else { 2 }],
            "{:?}",
            case.loaded.anomalies
        );
        case.check_events();
        case.check_collections();
        case.check_pauses();
        case.check_memory();
        for (event, line) in case.loaded.events.iter().zip(beside("head.txt").unwrap_or_default().lines()) {
            assert!(is_listed_as(event, line), "{event:?}\n{line}");
        }
    }
    logs.len()
}

#[test]
fn real_logs_agree_with_mps() {
    assert_eq!(check_folder(&fixture("mps")), 2);
    if let Some(corpus) = std::env::var_os("KYMO_CORPUS") {
        assert!(check_folder(&PathBuf::from(corpus).join("mps")) > 0);
    }
}

/// The first batches of a 64-bit log, and where each record ends.
fn real_start() -> (Vec<u8>, Vec<usize>) {
    let mut log = Vec::new();
    flate2::read::GzDecoder::new(&fixture_bytes("mps/v1.6.1-gcbench.log.gz")[..]).read_to_end(&mut log).unwrap();
    let next = |&at: &usize| Some(at + usize::from(u16::from_le_bytes([log[at + 2], log[at + 3]])));
    let starts: Vec<_> = std::iter::successors(Some(0), next).take(800).collect();
    let last_sync = starts.iter().rposition(|&at| log[at] == 0x75).unwrap();
    let ends: Vec<_> = starts[..=last_sync].iter().filter_map(next).collect();
    log.truncate(ends[last_sync]);
    (log, ends)
}

fn has(loaded: &Loaded, kind: &str) -> bool {
    loaded.anomalies.iter().any(|anomaly| anomaly.kind == kind)
}

#[test]
fn a_cut_log_keeps_every_whole_record() {
    let (log, ends) = real_start();
    assert!(load_bytes(&log[..47]).err().unwrap().contains("FILE is not a kymo trace"));
    for cut in (48..log.len()).step_by(509).chain([ends[9], log.len() - 1]) {
        let (loaded, whole) = (load_bytes(&log[..cut]).unwrap(), ends.partition_point(|&end| end <= cut));
        assert_eq!(loaded.events.len(), whole);
        assert_eq!(has(&loaded, "file_cut"), cut < 24 + 48 || !ends.contains(&cut) || log[cut - 24] != 0x75);
    }
    let packed = gzipped(&log);
    let loaded = load_bytes(&packed[..packed.len() - 3]).unwrap();
    assert!(has(&loaded, "file_cut") && loaded.events.len() == ends.len());
}

#[test]
fn reading_resumes_after_damage_and_unknown_events() {
    let (mut log, ends) = real_start();
    log[ends[100] + 2..][..2].copy_from_slice(&[0xF8, 0xFF]);
    log[ends[200]] = 0x81;
    let loaded = load_bytes(&log).unwrap();
    assert!(has(&loaded, "malformed_data") && has(&loaded, "skipped_records"));
    assert_eq!(loaded.events.len(), ends.len() - 2);

    log[20] = 5;
    let refusal = "cannot read FILE: it has MPS event version 1.5.1, and kymo reads 1.6 and 2.0";
    assert_eq!(load_bytes(&log).err().unwrap(), refusal);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_costs_only_the_records_that_it_hits(hits in prop::collection::vec(any::<(usize, u8)>(), 1..200)) {
        let (mut log, ends) = real_start();
        let room = log.len() - 48;
        hits.iter().for_each(|&(at, byte)| log[48 + at % room] = byte);
        prop_assert!(load_bytes(&log).unwrap().events.len() + 2 * hits.len() >= ends.len());
    }
}

/// One batch of version 2.0.0 for 64 bits, from each record's code, tick and words in the order of the file.
fn batch(records: &[(u8, u64, &[u64])]) -> Vec<u8> {
    let words = |&(code, tick, words): &(u8, u64, &[u64])| {
        [&[u64::from(code) | (16 + 8 * words.len() as u64) << 16, tick], words].concat()
    };
    records.iter().flat_map(words).flat_map(u64::to_le_bytes).collect()
}

#[test]
fn coarse_ticks_of_cpu_time_still_nest_and_an_open_collection_is_unfinished() {
    let (arena, trace) = (0xA000, 0xB000);
    let loaded = load_bytes(&batch(&[
        (0x0D, 1030, &[arena]),
        (0x0E, 1010, &[arena, 1]),
        (0x0D, 1000, &[arena]),
        (0x4C, 1010, &[trace, arena]),
        (0x4B, 1000, &[trace, arena]),
        (0x44, 1000, &[trace, arena, 0]),
        (0x1C, 1040, &[1041]),
    ]))
    .unwrap();
    assert_eq!(loaded.catalog().properties["clock"], "the process's CPU time");
    let on_thread = loaded.zones.iter().filter(|zone| zone.track == "MPS");
    let zones: Vec<_> = on_thread.map(|zone| (zone.name.as_str(), zone.start, zone.depth, zone.status)).collect();
    let (complete, unfinished) = (ZoneStatus::Complete, ZoneStatus::Unfinished);
    assert_eq!(zones, [("poll", 0, 0, complete), ("flip", 0, 1, complete), ("poll", 30_000, 0, unfinished)]);
    assert_eq!((loaded.zone("flip").end, loaded.zone("collection").status), (10_000, unfinished));
    assert!(loaded.collections.is_empty() && !has(&loaded, "estimated_clock") && !has(&loaded, "misnested_end"));
}

#[test]
fn segments_keep_their_sizes_through_a_split_and_a_merge() {
    let loaded = load_bytes(&batch(&[
        (0x3A, 6, &[0, 0x30]),
        (0x3A, 5, &[0, 0x10]),
        (0x3B, 4, &[0x30, 0x20]),
        (0x40, 3, &[0x10, 0x30, 0x10, 0x1100]),
        (0x38, 2, &[0, 0x20, 0x1400, 0x800, 0]),
        (0x38, 1, &[0, 0x10, 0x1000, 0x400, 0]),
        (0x1C, 7, &[7]),
    ]))
    .unwrap();
    assert_eq!(loaded.values_of("heap: in segments"), [0x400, 0xC00, 0xB00, 0].map(f64::from));
}

#[test]
fn a_newer_version_is_refused() {
    let (mut log, _) = real_start();
    // The major version is the first parameter of the first record.
    log[16] = 3;
    let refusal = load_bytes(&log).err().unwrap();
    assert!(refusal.starts_with("cannot read FILE: it has MPS event version 3."), "{refusal}");
}
