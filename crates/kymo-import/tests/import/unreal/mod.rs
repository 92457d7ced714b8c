//! Unreal Insights traces. All of them are made up: no capture from the engine was at hand.

mod events;

use std::path::Path;

use kymo_formats::unreal::Decoder;
use kymo_model::Severity;
use kymo_testkit::unreal::{BYTES, Value::*, Writer, batch};
use kymo_testkit::{Loaded, record};
use serde_json::{Value, json};

use crate::{fixture, fixture_bytes, gzipped, load, load_bytes};

const FIXTURE: &str = "synthetic-protocol7.utrace";

/// Checks a file against the values that were put in it.
fn check(path: &Path) {
    let loaded = load(path, None).unwrap();
    let wanted: Value = serde_json::from_slice(&std::fs::read(path.with_extension("expected.json")).unwrap()).unwrap();
    let (catalog, number) = (loaded.catalog(), |value: &Value| value.as_u64().unwrap());
    let (start, ns_per_cycle) = (number(&wanted["start_cycle"]), 1_000_000_000 / number(&wanted["cycle_frequency"]));
    let time = |cycle: &Value| ((number(cycle) - start) * ns_per_cycle) as i64;
    let members = |value: &Value| value.as_object().unwrap().clone();
    assert_eq!(loaded.anomaly_counts(), []);

    for thread in wanted["threads"].as_array().unwrap() {
        let (_, track) = catalog.tracks.iter().find(|(_, track)| track.name == thread["name"]).unwrap();
        assert_eq!(json!(track.tid), thread["system_id"]);
    }
    let scopes = ["batch_scopes", "marker_scopes", "regions"].into_iter().flat_map(|key| members(&wanted[key]));
    let counts = scopes.map(|(name, scope)| {
        let zones = loaded.zones_named(&name);
        assert_eq!(zones.len() as u64, scope["count"].as_u64().unwrap_or(1), "{name}");
        let total: u64 = zones.iter().map(|zone| zone.end.abs_diff(zone.start)).sum();
        assert_eq!(total, number(&scope["cycles"]) * ns_per_cycle, "{name}");
        zones.len()
    });
    assert_eq!(counts.sum::<usize>(), loaded.zones.len());
    let marked = loaded.zone("LoadAsset");
    assert_eq!(marked.start, time(&wanted["marker_scopes"]["LoadAsset"]["begin_cycle"]));
    assert_eq!(marked.fields[0].0, "Name");

    assert_eq!(json!(loaded.frames_of("frame").len()), wanted["game_frames"]);
    assert_eq!(loaded.events.iter().map(|event| &*event.name).collect::<Value>(), wanted["bookmarks"]);
    let texts = loaded.messages.iter().map(|message| String::from_utf8_lossy(&message.text));
    assert_eq!(texts.collect::<Value>(), wanted["log_messages"]);
    assert_eq!(loaded.messages[0].severity, Severity::Warning);
    assert_eq!(loaded.functions(loaded.messages[0].stack.unwrap()), ["LogGame"]);
    let values: Vec<u64> = loaded.values_of("Actors").into_iter().map(|value| value as u64).collect();
    let (least, most) = (values.iter().min(), values.iter().max());
    assert_eq!(
        json!({"samples": values.len(), "min": least, "max": most, "last": values.last()}),
        wanted["counter_Actors"]
    );

    let live = || loaded.allocations.iter().filter(|block| block.freed.is_none());
    let memory = json!({
        "allocated_bytes": loaded.allocations.iter().map(|block| block.size).sum::<u64>(),
        "live_count": live().count(),
        "live_bytes": live().map(|block| block.size).sum::<u64>(),
    });
    assert_eq!(memory, wanted["memory"]);
    assert_eq!(json!(loaded.samples.len()), wanted["stack_samples"]);
    assert!(loaded.samples.iter().all(|sample| catalog.tracks[sample.track].name.contains("Thread")));

    let switches = &wanted["context_switches"];
    for (key, is_by_core) in [("by_system_thread", false), ("by_core", true)] {
        for (id, sums) in members(&switches[key]) {
            let is_its = |cpu: u32, tid: u64| id == if is_by_core { cpu.to_string() } else { tid.to_string() };
            let stays = || loaded.stays.iter().filter(|stay| is_its(stay.cpu, stay.tid));
            let cycles = stays().map(|stay| stay.span.duration()).sum::<u64>() / ns_per_cycle;
            assert_eq!(json!({"intervals": stays().count(), "cycles": cycles}), sums, "{key} {id}");
        }
    }
    for thread in switches["foreign_threads"].as_array().unwrap() {
        let found = &catalog.os_threads[&number(&thread["system_id"])];
        assert_eq!((json!(found.pid), json!(found.name)), (thread["pid"].clone(), thread["name"].clone()));
    }
    for moment in switches["core_at"].as_array().unwrap() {
        let on = |cpu| loaded.stays.iter().find(|it| it.cpu == cpu && it.span.contains(time(&moment["cycle"])));
        assert_eq!(json!([0, 1].map(|cpu| on(cpu).map(|stay| stay.tid))), json!([moment["core0"], moment["core1"]]));
    }
}

#[test]
fn files_hold_what_was_put_in_them() {
    check(&fixture(FIXTURE));
    let Some(corpus) = std::env::var_os("KYMO_CORPUS") else { return };
    for protocol in [5, 7] {
        check(&Path::new(&corpus).join(format!("unreal/synthetic-protocol{protocol}.utrace")));
    }
}

#[test]
fn programs_that_share_a_sink_stay_apart_however_their_bytes_are_split() {
    let bytes = fixture_bytes(FIXTURE);
    let alone = load_bytes(&gzipped(&bytes)).unwrap();
    let both = record(|sink| {
        let mut decoders = [Decoder::new(1, 0), Decoder::new(2, 1_000)];
        bytes.chunks(1).for_each(|byte| decoders.iter_mut().for_each(|decoder| decoder.feed(byte, sink).unwrap()));
        decoders.into_iter().for_each(|decoder| decoder.finish(sink));
    });
    assert_eq!(both.anomaly_counts(), []);
    assert_eq!((both.allocations.len(), both.frames.len()), (2 * alone.allocations.len(), 2 * alone.frames.len()));
    for (pid, start) in [(1, 0), (2, 1_000)] {
        let zones = both.zones.iter().filter(|zone| both.catalog().tracks[zone.id.track].pid == pid);
        let found: Vec<_> = zones.map(|zone| (&zone.name, zone.start - start, zone.end - start)).collect();
        assert_eq!(found, alone.zones.iter().map(|zone| (&zone.name, zone.start, zone.end)).collect::<Vec<_>>());
    }
}

#[test]
fn events_are_passed_on_before_the_stream_ends() {
    let unfinished = record(|sink| Decoder::new(1, 0).feed(&fixture_bytes(FIXTURE), sink).unwrap());
    assert_eq!((unfinished.zones.len(), unfinished.allocations.len()), (302, 60));
}

fn has(loaded: &Loaded, anomaly: &str) -> bool {
    loaded.anomalies.iter().any(|found| found.kind == anomaly)
}

#[test]
fn a_cut_file_gives_its_whole_packets_and_says_so() {
    let bytes = fixture_bytes(FIXTURE);
    let next = |&at: &usize| bytes.get(at..at + 2).map(|size| at + usize::from(u16::from_le_bytes([size[0], size[1]])));
    let boundaries: Vec<usize> = std::iter::successors(Some(48), next).collect();
    let near_boundaries = boundaries.iter().flat_map(|&at| [at - 1, at, at + 2]);
    let mut lengths: Vec<usize> = (4..bytes.len()).step_by(211).chain([5, 6, 7]).chain(near_boundaries).collect();
    lengths.sort_unstable();
    let mut zones = 0;
    for length in lengths.into_iter().filter(|&length| length <= bytes.len()) {
        let loaded = load_bytes(&bytes[..length]).unwrap();
        assert!(has(&loaded, "file_cut") || boundaries.contains(&length), "{length}");
        assert!(std::mem::replace(&mut zones, loaded.zones.len()) <= zones, "{length}");
    }
    assert_eq!(zones, 302);
}

#[test]
fn other_versions_are_refused() {
    let refusal = |bytes: &[u8]| load_bytes(bytes).err().unwrap();
    assert!(refusal(b"2CRT\0\0\x04\x08").contains("protocol 8"));
    assert!(refusal(b"ECRT\x03\x04").contains("protocol 4"));
    assert!(refusal(b"TRC2\0\0\x04\x07").contains("little-endian"));
}

#[test]
fn a_damaged_stream_costs_only_its_own_thread() {
    let mut writer = Writer::default();
    let (spec, batches) = writer.declare_scopes();
    writer.important(&spec, &[N(1), B(b"work")]);
    let work = batches.event(0, &[B(&batch(&[(10, Some(2)), (20, None)]))]);
    let (undeclared, unknown_marker, bad_block) = ([0xFF, 0x01], [30], [9, 9, 0xFF, 0xFF]);
    writer.send(2, &[&work[..], &undeclared, &work].concat());
    writer.send(3, &[&work[..], &unknown_marker, &work].concat());
    writer.send(4 | 0x8000, &bad_block);
    writer.send(4, &work);
    writer.send(5, &work);
    let loaded = load_bytes(&writer.bytes).unwrap();
    assert_eq!((loaded.zones.len(), loaded.anomaly_counts()), (3, vec![("malformed_data", 3), ("damaged_block", 1)]));
}

#[test]
fn endless_events_are_cut_off() {
    let mut writer = Writer::default();
    let blob = writer.declare("Game.Blob", false, &[("Data", BYTES)]);
    let opening = blob.event(0, &[]);
    let opening = &opening[..opening.len() - 1];
    writer.send(2, &opening.repeat(100));
    assert_eq!(load_bytes(&writer.bytes).unwrap().anomaly_counts(), [("malformed_data", 1)]);

    let block = [&(2u32 | 500_000 << 13).to_le_bytes()[..], &[0; 500_000]].concat();
    (3..300).for_each(|stream| writer.send(stream, &[opening, &block].concat()));
    assert!(load_bytes(&writer.bytes).err().unwrap().contains("128 MiB"));
}
