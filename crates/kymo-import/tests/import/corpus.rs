//! Files that Tracy's own tools wrote, against what Tracy finds in them. `KYMO_CORPUS` names a folder with more.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kymo_model::system::Sample;
use kymo_model::{Ending, TrackKind, ZoneStatus};
use kymo_testkit::tracy_expected::{check_emitted, check_observed};
use kymo_testkit::{Loaded, LoadedZone};
use serde_json::Value;

use crate::{fixture, fixture_bytes, gzipped, load, load_bytes};

/// What lies beside a file. One that was recompressed, as `NAME.lz4.tracy`, shares those of `NAME.tracy`.
fn beside(trace: &Path, extension: &str) -> Option<String> {
    let paths = [trace.with_extension(extension), trace.with_extension("").with_extension(extension)];
    paths.iter().find_map(|path| std::fs::read_to_string(path).ok())
}

/// The rows of tracy-csvexport's output, each cut down to some columns, in no order.
fn rows(csv: &str, columns: &[usize]) -> Vec<String> {
    // The last column of an unwrapped zone is its text, which can go on in further lines.
    let rows = csv.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()).filter(|row| row.len() > 1);
    sorted(rows.map(|row| columns.iter().map(|&column| row[column]).collect::<Vec<_>>().join(",")))
}

fn sorted(rows: impl Iterator<Item = String>) -> Vec<String> {
    let mut rows: Vec<String> = rows.collect();
    rows.sort();
    rows
}

fn check_csv_files(loaded: &Loaded, path: &Path) {
    let catalog = loaded.catalog();
    let zones = |kinds: &'static [TrackKind]| {
        let complete = loaded.zones.iter().filter(|zone| zone.status == ZoneStatus::Complete);
        complete.filter(move |zone| kinds.contains(&catalog.tracks[zone.id.track].kind))
    };
    let cpu_zones = || zones(&[TrackKind::Thread, TrackKind::Fiber]);
    let place = |zone: &LoadedZone| {
        format!("{},{},{}", zone.name, catalog.sites[zone.site].file, catalog.sites[zone.site].line)
    };
    let totals = |measure: fn(&LoadedZone) -> u64| {
        let mut sites = BTreeMap::<String, (u64, u64)>::new();
        for zone in cpu_zones() {
            let (total, count) = sites.entry(place(zone)).or_default();
            (*total, *count) = (*total + measure(zone), *count + 1);
        }
        sorted(sites.iter().map(|(place, (total, count))| format!("{place},{total},{count}")))
    };

    assert_eq!(
        totals(|zone| zone.end.abs_diff(zone.start)),
        rows(&beside(path, "zones.csv").unwrap(), &[0, 1, 2, 3, 5])
    );
    if let Some(csv) = beside(path, "self.csv") {
        assert_eq!(totals(|zone| zone.self_ns), rows(&csv, &[0, 1, 2, 3, 5]));
    }
    if let Some(csv) = beside(path, "unwrapped.csv") {
        let (points, zones): (Vec<_>, _) =
            rows(&csv, &[0, 1, 2, 3, 4]).into_iter().partition(|row| row.contains(",,,"));
        assert_eq!(
            sorted(cpu_zones().map(|zone| format!("{},{},{}", place(zone), zone.start, zone.end - zone.start))),
            zones
        );
        // Tracy's own plots go by other names.
        let is_programs = |row: &String| ["entities,", "load,", "heap,"].iter().any(|name| row.starts_with(name));
        let found = loaded.points.iter().map(|point| format!("{},,,{},", catalog.plots[point.plot].name, point.time));
        assert!(
            points.is_empty() || sorted(found.filter(is_programs)) == sorted(points.into_iter().filter(is_programs))
        );
    }
    if let Some(csv) = beside(path, "gpu.csv") {
        let found =
            zones(&[TrackKind::Gpu]).map(|zone| format!("{},{},{}", zone.name, zone.start, zone.end - zone.start));
        assert_eq!(sorted(found), rows(&csv, &[0, 2, 3]));
    }
    if let Some(csv) = beside(path, "messages.csv") {
        let found = loaded
            .messages
            .iter()
            .map(|message| format!("{},{}", str::from_utf8(&message.text).unwrap(), message.time));
        assert!(found.map(|row| row.replace("[Tracy] ", "")).all(|row| csv.lines().any(|line| line == row)));
    }
}

fn check(loaded: &Loaded, path: &Path) {
    println!("checking {}", path.display());
    let expected: Value = serde_json::from_str(&beside(path, "expected.json").unwrap()).unwrap();
    let (catalog, emitted) = (loaded.catalog(), &expected["emitted"]);
    check_emitted(loaded, emitted);
    check_observed(loaded, &expected["observed"]);
    check_csv_files(loaded, path);
    assert_eq!(catalog.properties["source"], format!("Tracy {} file", expected["file_version"].as_str().unwrap()));
    assert!(catalog.origin_unix_ns.is_some() && !catalog.cpus.is_empty());

    let has_crashed = !emitted["crash"].is_null();
    assert_eq!(matches!(catalog.ending, Some(Ending::Crashed(_))), has_crashed);
    // The files come from a virtual machine, on which Tracy could time neither samples nor switches.
    let is_expected = |kind: &str| kind == "untimed" || has_crashed && kind == "unfinished_zone";
    assert!(loaded.anomalies.iter().all(|anomaly| is_expected(&anomaly.kind)), "{:?}", loaded.anomalies);
}

fn check_folder(folder: &Path) {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let traces: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|end| end == "tracy")).collect();
    assert!(!traces.is_empty(), "{} has no traces", folder.display());
    traces.iter().for_each(|path| check(&load(path, None).unwrap(), path));
}

#[test]
fn every_file_holds_what_tracy_finds_in_it() {
    check_folder(&fixture(""));
    if let Some(corpus) = std::env::var_os("KYMO_CORPUS") {
        check_folder(&Path::new(&corpus).join("tracy"));
    }
}

#[test]
fn a_copy_in_format_1_holds_the_same() {
    check(&Loaded::open(&fixture("everything-format-1.kymo")), &fixture("everything-v0.14.0.tracy"));
}

#[test]
fn a_gzipped_file_holds_the_same() {
    let name = "everything-v0.14.0.tracy";
    let bytes = fixture_bytes(name);
    let (first, second) = bytes.split_at(bytes.len() / 2);
    check(&load_bytes(&[gzipped(first), gzipped(second)].concat()).unwrap(), &fixture(name));
}

#[test]
fn threads_have_processes_and_samples_have_inlined_functions() {
    let loaded = load(&fixture("everything-v0.14.0.tracy"), None).unwrap();
    let catalog = loaded.catalog();
    let main = catalog.tracks.iter().find(|(_, track)| track.name == "Main thread").unwrap().1;
    assert_eq!(catalog.os_threads[&main.tid.unwrap()].pid, Some(main.pid));
    assert!(catalog.processes.len() > 1);

    let (blocking, running): (Vec<_>, _) = loaded.samples.iter().partition(|sample| sample.blocking);
    let calls = |sample: &&Sample, name: &str| loaded.functions(sample.stack).iter().any(|found| found.contains(name));
    assert!(blocking.len() > 900 && blocking.iter().all(|sample| calls(sample, "schedule")));
    assert!(running.iter().any(|sample| calls(sample, "collide")));
    assert!(catalog.code.iter().any(|(_, code)| code.lines.len() > 1 && code.symbol != 0 && !code.image.is_empty()));
}
