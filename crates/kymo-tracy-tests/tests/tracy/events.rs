//! Awkward and mistaken instrumentation, from `programs/scenarios.cpp`.

use kymo_model::{Severity, ZoneStatus};
use kymo_testkit::Loaded;

use crate::support::*;

#[test]
fn a_clean_program_has_no_anomalies() {
    check_scenario("one_zone", |trace| {
        let zone = trace.zone("only");
        let site = &trace.catalog().sites[zone.site];
        assert_eq!((site.function.as_str(), site.file.as_str()), ("one_zone", "programs/scenarios.cpp"));
        assert_eq!((zone.track.as_str(), trace.catalog().tracks.len()), ("Main thread", 1));
        assert_eq!(anomalies(&trace), []);
    });
}

#[test]
fn a_call_tree_on_several_threads_is_recorded_exactly() {
    let trace = record(CALL_TREE, &["tree", "300000", "3"]);
    assert_eq!((trace.zones.len(), trace.catalog().tracks.len(), trace.frames.len()), (300_000, 3, 29));
    // The program has 25 sites for each depth, on consecutive lines.
    assert!(trace.zones.iter().all(|zone| (trace.catalog().sites[zone.site].line - 1) / 25 == u32::from(zone.depth)));
    assert_eq!(anomalies(&trace), []);
}

#[test]
fn other_events_on_a_threads_clock_leave_later_times_right() {
    check_scenario("timed", |trace| {
        let zone = trace.zone("timed");
        let (inside, outside) = (trace.values_of("inside")[0], trace.values_of("outside")[0]);
        // A lost step would cost a fifth. The margin is for the client's calibration of its counter.
        assert!((0.9 * inside..1.1 * outside).contains(&((zone.end - zone.start) as f64)), "{zone:?} {inside}");
    });
}

#[test]
fn an_end_with_no_begin_is_counted_and_later_zones_are_exact() {
    check_scenario("end_without_begin", |trace| {
        assert_eq!(trace.anomaly_counts(), [("unmatched_end", 1)]);
        assert_eq!((trace.zone("outer").depth, trace.zone("inner").depth), (0, 1));
    });
}

#[test]
fn a_zone_that_is_ended_twice_does_not_end_its_parent() {
    check_scenario("ended_twice", |trace| {
        assert_eq!(trace.anomaly_counts(), [("unmatched_end", 1)]);
        assert_eq!(trace.zone("later").depth, 1);
    });
}

#[test]
fn overlapping_zones_keep_their_own_ends_and_texts() {
    check_scenario("overlap", |trace| {
        let (a, b) = (trace.zone("a"), trace.zone("b"));
        assert!(a.start <= b.start && b.start <= a.end && a.end < b.end);
        assert_eq!((a.text.as_deref(), b.text.as_deref()), (Some("for a"), Some("for b")));
        assert_eq!(trace.anomaly_counts(), [("misnested_end", 1)]);
    });
}

#[test]
fn a_zone_can_end_on_another_thread() {
    with_each_client(|client| {
        let (mut recording, mut program) = Recording::start(command(client, &["end_on_another_thread"]));
        recording.until_message("ended");
        recording.until_exit(&mut program);
        let trace = recording.finish();
        let [handed, before, after] = ["handed over", "before", "after"].map(|name| trace.zone(name));
        assert_eq!((handed.track.as_str(), before.depth, after.depth), ("Main thread", 1, 0));
        assert!(before.end <= handed.end && handed.end <= trace.messages[0].time);
        assert_eq!(anomalies(&trace), []);
    });
}

#[test]
fn a_plot_drops_only_its_non_finite_values() {
    let trace = record(PLAIN, &["odd_plot"]);
    assert_eq!(trace.values_of("odd"), [1.0, 2.0]);
    assert_eq!(anomalies(&trace), [("non_finite_plot_value", "odd", 2)]);
}

#[test]
fn the_longest_text_and_text_that_is_not_utf8_are_kept() {
    check_scenario("texts", |trace| {
        let longest = "x".repeat(65_532) + "é";
        let bytes = longest.as_bytes();
        assert_eq!(message_texts(&trace), [&bytes[..255], &bytes[..256], bytes, b"\xFF\0\xFE", b"literal \xFF"]);
        assert_eq!(trace.zone("name \u{FFFD}").text, Some(longest));
    });
}

#[test]
fn only_the_clients_serious_diagnostics_are_kept_and_they_are_marked() {
    let trace = record(PLAIN, &["diagnostics"]);
    assert_eq!(message_texts(&trace), [b"[Tracy] trouble"]);
    assert_eq!(trace.messages[0].severity, Severity::Error);
}

#[test]
fn equal_names_at_two_addresses_are_one_name() {
    let trace = record(PLAIN, &["copies_of_a_name"]);
    assert_eq!((trace.frames_of("load").len(), trace.values_of("load")), (3, vec![0.0, 1.0, 2.0]));
    assert_eq!(anomalies(&trace), []);
}

fn has_a_zone_for_each_of_100_000_sites(trace: Loaded) {
    assert_eq!(trace.zones.len(), 100_000);
    for (line, zone) in (0..).zip(&trace.zones) {
        let site = &trace.catalog().sites[zone.site];
        assert_eq!((&site.name, site.line), (&format!("s{line}"), line));
        assert_eq!((site.function.as_str(), site.file.as_str()), ("function", "file.cpp"));
    }
    assert_eq!(anomalies(&trace), []);
}

#[test]
fn many_static_sites_are_all_named() {
    has_a_zone_for_each_of_100_000_sites(record(PLAIN, &["static_sites"]));
}

#[test]
fn many_dynamic_sites_are_all_named() {
    has_a_zone_for_each_of_100_000_sites(record(ON_DEMAND, &["dynamic_sites"]));
}

#[test]
fn each_of_many_short_threads_has_its_own_zone() {
    // A client with a queue for each thread now and then credits a dead thread's last events to a new one.
    let trace = record(ON_DEMAND, &["short_threads"]);
    assert_eq!(trace.zones.len(), 10_000);
    for zone in &trace.zones {
        let tid = trace.catalog().tracks[zone.id.track].tid.unwrap();
        assert_eq!(zone.fields, [("value".to_owned(), tid.to_string())]);
    }
}

#[test]
fn a_thread_can_be_named_after_its_first_event() {
    with_each_client(|client| {
        let (mut recording, mut program) = Recording::start(command(client, &["named_late"]));
        // The thread's name is asked for before the message's text, so the first answer has come too.
        recording.until_message("unnamed yet");
        recording.until_exit(&mut program);
        let trace = recording.finish();
        assert_eq!(trace.catalog().tracks[trace.messages[0].track].name, "late name");
    });
}

#[test]
fn deep_recursion_keeps_every_level() {
    let trace = record(PLAIN, &["deep_recursion"]);
    assert!(trace.zones.iter().map(|zone| zone.depth).eq(0..5000));
    assert!(trace.zones.iter().all(|zone| zone.status == ZoneStatus::Complete));
}
