//! Checks a trace against what Perfetto finds in its file: the `NAME.expected.json` of the JSON, FXT and Perfetto
//! samples in `KYMO_CORPUS`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use kymo_model::{TrackKind, ZoneStatus};
use kymo_testkit::Loaded;
use serde_json::{Value, json};

use crate::load;

/// Each file of a folder of the corpus: its name, its trace, and its expected values. None without a corpus.
pub fn corpus(folder: &str) -> Vec<(String, Loaded, Value)> {
    let Some(root) = std::env::var_os("KYMO_CORPUS") else { return Vec::new() };
    let folder = Path::new(&root).join(folder);
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<String> = names.filter_map(|name| Some(name.strip_suffix(".expected.json")?.into())).collect();
    assert!(!names.is_empty(), "{} has no samples", folder.display());
    let sample = |name: String| {
        let expected = serde_json::from_slice(&std::fs::read(folder.join(format!("{name}.expected.json"))).unwrap());
        let loaded = load(&folder.join(&name), None).unwrap();
        (name, loaded, expected.unwrap())
    };
    names.into_iter().map(sample).collect()
}

/// A trace's figures, as Perfetto counts them: an instant is a slice of no length.
fn figures(loaded: &Loaded) -> (Value, BTreeMap<&str, (u64, u64)>) {
    let zones = loaded.zones.iter().map(|zone| {
        (
            zone.name.as_str(),
            zone.id.track,
            (zone.status == ZoneStatus::Complete).then(|| zone.end.abs_diff(zone.start)),
        )
    });
    let instants = loaded.events.iter().map(|it| (it.name.as_str(), it.event.track, Some(0)));
    let slices: Vec<_> = zones.chain(instants).collect();
    let mut by_name = BTreeMap::<&str, (u64, u64)>::new();
    for &(name, _, length) in &slices {
        let (count, total) = by_name.entry(name).or_default();
        (*count, *total) = (*count + u64::from(length.is_some()), *total + length.unwrap_or(0));
    }
    let tracks = slices.iter().map(|slice| &loaded.catalog().tracks[slice.1]);
    let threads = tracks.filter(|track| track.kind == TrackKind::Thread).map(|track| (track.pid, track.tid));
    let figures = json!({
        "slices": slices.len(),
        "finished_dur_sum_ns": by_name.values().map(|(_, total)| total).sum::<u64>(),
        "unfinished_slices": slices.iter().filter(|slice| slice.2.is_none()).count(),
        "zero_length_slices": slices.iter().filter(|slice| slice.2 == Some(0)).count(),
        "distinct_names": by_name.len(),
        "threads_with_slices": threads.collect::<BTreeSet<_>>().len(),
        "counter_samples": loaded.points.len(),
        "flows": loaded.flows.len(),
        "sched_slices": loaded.stays.len(),
        "sched_dur_sum_ns": loaded.stays.iter().map(|stay| stay.span.duration()).sum::<u64>(),
    });
    (figures, by_name)
}

/// How a trace differs from the expected values, a line for each figure. Where Perfetto misreads a file, put the right
/// value in `expected` first, or null to leave a figure out.
pub fn differences(name: &str, loaded: &Loaded, expected: &Value) -> Vec<String> {
    let (figures, by_name) = figures(loaded);
    let figures =
        figures.as_object().unwrap().iter().map(|(key, found)| (key.as_str(), found.clone(), expected[key].clone()));
    let longest = expected["top5_by_total_time"].as_array().into_iter().flatten().map(|row| {
        let name = row["name"].as_str().unwrap();
        (name, json!(by_name.get(name)), json!([row["count"], row["total_ns"]]))
    });
    let wrong = figures.chain(longest).filter(|(_, found, expected)| !expected.is_null() && found != expected);
    wrong.map(|(key, found, expected)| format!("{name}: {key} is {found}, not {expected}")).collect()
}

/// Numbers below a bound, the same in every run.
pub fn random() -> impl FnMut(usize) -> usize {
    let mut state = 7u64;
    move |below| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    }
}
