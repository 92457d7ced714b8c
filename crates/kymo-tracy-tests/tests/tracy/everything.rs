//! Every kind of event at once, from `programs/everything.cpp`. The expected values follow from its loops.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use kymo_formats::tracy::Protocol;
use kymo_model::{Colour, TrackKind};
use kymo_testkit::Loaded;
use kymo_testkit::tracy_expected::check_emitted;

use crate::support::*;

static TRACE: LazyLock<Loaded> = LazyLock::new(|| record(EVERYTHING, &[]));

#[test]
fn an_on_demand_client_gives_all_that_it_emits() {
    check_everything(&TRACE, Protocol::find(83).unwrap());
}

#[test]
fn zones_have_their_notes() {
    for (frame, zone) in TRACE.zones_named("render").into_iter().enumerate() {
        assert_eq!(TRACE.catalog().sites[zone.site].colour, Some(Colour(0x112233)));
        assert_eq!(zone.text, Some(format!("frame {frame}")));
        assert_eq!(zone.fields, [("value".to_owned(), (frame * 1000).to_string())]);
        assert_eq!(zone.label.as_deref(), (frame % 2 == 0).then_some("render (even)"));
        assert_eq!(zone.colour, (frame % 4 == 0).then_some(Colour(0xAA5500)));
    }
}

#[test]
fn frames_lie_between_their_marks() {
    // Marks carry whole times and zones carry steps, so this also checks one clock against the other.
    for (frame, zone) in TRACE.frames_of("frame").iter().zip(&TRACE.zones_named("frame")[1..]) {
        assert!(frame.start <= zone.start && zone.end <= frame.end);
    }
}

#[test]
fn the_program_and_its_machine_are_described() {
    let catalog = TRACE.catalog();
    assert_eq!(catalog.processes.values().collect::<Vec<_>>(), ["tracy-everything"]);
    assert!(catalog.properties["host"].starts_with("OS: "));
    assert!(!catalog.cpus.is_empty() && !TRACE.values_of("System CPU load").is_empty());
}

/// Checks all that the program is known to emit on this protocol.
pub fn check_everything(trace: &Loaded, protocol: &Protocol) {
    assert_eq!(trace.catalog().properties["source"], protocol.to_string());
    assert_eq!(anomalies(trace), [], "{protocol}");
    let emitted = match protocol.version {
        ..74 => include_str!("../../fixtures/emitted-since-64.json"),
        74..82 => include_str!("../../fixtures/emitted-since-74.json"),
        82.. => include_str!("../../fixtures/emitted-since-82.json"),
    };
    let mut emitted: serde_json::Value = serde_json::from_str(emitted).unwrap();
    // Each build of the program has its own name.
    emitted["program"] = trace.catalog().processes.values().next().unwrap().as_str().into();
    check_emitted(trace, &emitted);
    // The client's own inlined functions are left out.
    assert_eq!(trace.functions(trace.zones_named("update")[0].stack.unwrap())[..2], ["update()", "main"]);
}

/// The count and total time of each site's zones on threads and fibers, as `programs/reference.cpp` prints them.
pub fn site_totals(trace: &Loaded) -> String {
    let mut sites = BTreeMap::<_, (u64, i64)>::new();
    for zone in &trace.zones {
        if matches!(trace.catalog().tracks[zone.id.track].kind, TrackKind::Thread | TrackKind::Fiber) {
            let (count, total) = sites.entry(zone.site).or_default();
            (*count, *total) = (*count + 1, *total + zone.end - zone.start);
        }
    }
    let mut totals: Vec<_> = sites.into_values().collect();
    totals.sort_unstable();
    totals.iter().map(|(count, total)| format!("{count} {total}\n")).collect()
}
