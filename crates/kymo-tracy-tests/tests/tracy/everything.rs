//! Every kind of event at once, from `programs/everything.cpp`. The expected values follow from its loops.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use kymo_model::{Colour, PlotStyle, PlotUnit, Severity, TrackKind, ZoneStatus};
use kymo_testkit::Loaded;

use crate::support::*;

static TRACE: LazyLock<Loaded> = LazyLock::new(|| record(EVERYTHING, &[]));

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts.into_iter().collect()
}

#[test]
fn every_zone_has_its_site() {
    let expected = [
        ("collide", 360),
        ("fiber step", 4),
        ("fiber task", 2),
        ("frame", 60),
        ("job", 60),
        ("physics", 180),
        ("read", 30),
        ("render", 60),
        ("script:0", 12),
        ("script:1", 12),
        ("script:2", 12),
        ("script:3", 12),
        ("script:4", 12),
        ("update", 60),
        ("write", 10),
    ];
    assert_eq!(tally(TRACE.zones.iter().map(|zone| zone.name.as_str())), expected);
    assert!(TRACE.zones.iter().all(|zone| zone.status == ZoneStatus::Complete));
    assert!(TRACE.zones_named("collide").iter().all(|zone| zone.depth == 3));
}

#[test]
fn every_zone_is_on_its_thread_or_fiber() {
    let expected = [
        ("Main thread", 790),
        ("fiber-a", 3),
        ("fiber-b", 3),
        ("reader-0", 15),
        ("reader-1", 15),
        ("worker-0", 20),
        ("worker-1", 20),
        ("worker-2", 20),
    ];
    assert_eq!(tally(TRACE.zones.iter().map(|zone| zone.track.as_str())), expected);
    for step in TRACE.zones_named("fiber step") {
        assert_eq!((step.depth, TRACE.catalog().tracks[step.id.track].kind), (1, TrackKind::Fiber));
    }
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
    assert_eq!(["frame", "tick", "audio"].map(|set| TRACE.frames_of(set).len()), [59, 29, 20]);
    // Marks carry whole times and zones carry steps, so this also checks one clock against the other.
    for (frame, zone) in TRACE.frames_of("frame").iter().zip(&TRACE.zones_named("frame")[1..]) {
        assert!(frame.start <= zone.start && zone.end <= frame.end);
    }
}

#[test]
fn plots_have_their_values_and_styles() {
    let series = |value: fn(f64) -> f64| (0..60).map(|frame| value(frame.into())).collect::<Vec<_>>();
    assert_eq!(TRACE.values_of("entities"), series(|frame| frame * 3.0 - 30.0));
    assert_eq!(TRACE.values_of("load"), series(|frame| frame * 0.5));
    assert_eq!(TRACE.values_of("heap"), series(|frame| frame * 1024.0 + 0.25));

    let style = |name| TRACE.catalog().plots.iter().find(|(_, plot)| plot.name == name).unwrap().1.style;
    let stepped = PlotStyle { unit: PlotUnit::Number, stepped: true, hollow: true, colour: Some(Colour(0x336699)) };
    assert_eq!(style("entities"), stepped);
    assert_eq!(style("heap"), PlotStyle { unit: PlotUnit::Bytes, ..PlotStyle::default() });
    assert_eq!(["load", "System CPU load"].map(|name| style(name).unit), [PlotUnit::Percent; 2]);
}

#[test]
fn messages_have_their_colours_and_severities() {
    let details = |text: &str| {
        let message = TRACE.messages.iter().find(|message| message.text == text.as_bytes()).unwrap();
        (message.severity, message.colour)
    };
    assert_eq!(TRACE.messages.len(), 17);
    assert_eq!(details("literal red"), (Severity::Info, Some(Colour(0xFF0000))));
    assert_eq!(details("checkpoint 54"), (Severity::Info, Some(Colour(0x2040C0))));
    assert_eq!(details("with callstack"), (Severity::Info, None));
    assert_eq!(details("a warning"), (Severity::Warning, None));
    assert_eq!(details("an error"), (Severity::Error, None));
}

#[test]
fn the_program_and_its_machine_are_described() {
    let catalog = TRACE.catalog();
    assert_eq!(catalog.processes.values().collect::<Vec<_>>(), ["tracy-everything"]);
    assert_eq!(catalog.properties["source"], "Tracy 0.15 (protocol 83)");
    assert_eq!(catalog.properties["app_info.tracy-everything"], "everything 1.0\nsecond app info line");
    assert!(catalog.properties["host"].starts_with("OS: "));
    assert!(catalog.properties["cpu_topology"].starts_with("packages: "));
}

#[test]
fn what_is_skipped_is_counted_by_family() {
    let expected = [
        ("GPU events", 600),
        ("allocations", 225),
        ("call stacks", 240),
        ("frame images", 6),
        ("locks", 360),
        ("parameters", 1),
        ("sections", 2),
    ];
    assert_eq!(anomalies(&TRACE), expected.map(|(subject, count)| ("not_stored", subject, count)));
}
