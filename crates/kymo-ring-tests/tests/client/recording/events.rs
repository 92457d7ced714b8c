use std::collections::HashMap;

use kymo_capture::Activity;
use kymo_model::zone::MAX_TEXT_BYTES;
use kymo_model::{Colour, FrameSet, PlotStyle, PlotUnit, Severity};

use crate::harness::{Recording, eventually, faults, outline, patient, record, scenario};

#[test]
fn zones_nest_and_keep_their_sites() {
    let trace = record(&mut scenario("zones"));
    let scripts = [("script a.lua", 1), ("script b.lua", 1), ("script a.lua", 1)];
    assert_eq!(outline(&trace)[..4], [("outer", 0), ("profiled", 1), ("in closure", 2), ("renamed", 1)]);
    assert_eq!(outline(&trace)[4..7], scripts);
    assert_eq!(trace.zones[4].site, trace.zones[6].site);
    assert_eq!(trace.zone("renamed").fields, [("input".into(), "7".into())]);

    let site = |name| &trace.catalog().sites[trace.zone(name).site];
    assert_eq!(site("outer").colour, Some(Colour(0x102030)));
    assert_eq!(site("in closure").function, "kymo_scenario::events::profiled");
    let source = include_str!("../../../src/bin/kymo-scenario/events.rs");
    for (name, text) in [("outer", "zone!(\"outer\""), ("profiled", "#[kymo::profile]"), ("first", "\"first\"")] {
        assert!(site(name).file.ends_with("events.rs"));
        assert!(source.lines().nth(site(name).line as usize - 1).unwrap().contains(text));
    }
    assert!(trace.catalog().processes.values().eq(["kymo-scenario"]));
    assert_eq!(trace.catalog().properties["source"], "kymo ring");
}

#[test]
fn guards_dropped_out_of_order_keep_their_own_times_and_notes() {
    let trace = record(&mut scenario("zones"));
    let (first, second) = (trace.zone("first"), trace.zone("second"));
    assert!(first.start <= second.start && first.end < second.end);
    assert_eq!((first.fields.len(), second.fields.len()), (1, 0));
    assert_eq!(faults(&trace), [("misnested_end", 1)]);
}

#[test]
fn every_kind_of_note_arrives() {
    let trace = record(&mut scenario("notes"));
    let zone = trace.zone("noted");
    let mut fields: Vec<_> = zone.fields.iter().map(|(key, value)| format!("{key}={value}")).collect();
    fields.sort();
    assert_eq!(
        fields.join(" "),
        "debugged=Some(4) float=1.5 int=-9223372036854775808 path=/a/b pointer=0x1234 shown=3! string=text \
         uint=18446744073709551615 yes=true"
    );
    assert_eq!((zone.text.as_deref(), zone.label.as_deref()), (Some("one\n2"), Some("text")));
    assert_eq!(zone.colour, Some(Colour(0xabcdef)));
    assert_eq!(faults(&trace), []);
}

#[test]
fn frames_plots_and_messages_arrive() {
    let trace = record(&mut scenario("instants"));
    assert_eq!([FrameSet::DEFAULT, "audio", "load"].map(|set| trace.frames_of(set).len()), [3, 1, 1]);
    assert_eq!((trace.values_of("plain"), trace.values_of("heap 1")), (vec![1.0, 2.0], vec![4096.0]));
    let styles: Vec<_> = trace.catalog().plots.iter().map(|(_, plot)| plot.style).collect();
    let heap = PlotStyle { unit: PlotUnit::Bytes, stepped: true, hollow: false, colour: Some(Colour(0)) };
    assert_eq!(styles, [PlotStyle::default(), heap]);
    let messages: Vec<_> = trace.messages.iter().map(|line| (line.severity, line.colour, &line.text[..])).collect();
    assert_eq!(
        messages,
        [
            (Severity::Info, None, &b"loaded harbour"[..]),
            (Severity::Fatal, Some(Colour(0xff0000)), b"0 left"),
            (Severity::Info, Some(Colour(0x00ff00)), b"caf\xe9"),
        ]
    );
    assert_eq!(faults(&trace), [("non_finite_plot_value", 2)]);
}

#[test]
fn both_clocks_agree_with_the_programs_own() {
    for clock in ["counter", "os"] {
        let (trace, program) = Recording::start(scenario("timed").env("KYMO_CLOCK", clock)).complete();
        let ([least, most], zone) = (program.numbers(), trace.zone("timed"));
        // The program's clock is slewed by NTP, and the trace's is not.
        let bounds = least - least / 500..most + most / 500;
        assert!(zone.start > 0 && bounds.contains(&zone.end.abs_diff(zone.start)), "{clock}: {zone:?}, {bounds:?}");
    }
}

#[test]
fn text_longer_than_a_chunk_is_kept_whole_up_to_the_limit() {
    let trace = record(&mut scenario("long-text"));
    let text = format!("{}é{}", "a".repeat(65_534), "z".repeat(4_464));
    assert!(trace.zone(&text).fields[0].1 == text);
    let messages = trace.messages.iter().map(|message| &message.text[..]);
    assert!(messages.eq([text.as_bytes(), &vec![0xff; MAX_TEXT_BYTES], b""]));
    assert_eq!(faults(&trace), [("text_too_long", 1)]);
}

#[test]
fn a_formatter_may_record_events_or_panic() {
    let trace = record(&mut scenario("formatters"));
    let text = "<".repeat(300) + &">".repeat(300);
    assert_eq!(outline(&trace), [("outer", 0), ("formatting", 1), ("formatting", 1)]);
    assert_eq!(trace.zone("outer").fields[0].1, text);
    assert_eq!(trace.zones[1].text, Some("i".repeat(300)));
    let messages: Vec<_> = trace.messages.iter().map(|message| str::from_utf8(&message.text).unwrap().trim()).collect();
    assert_eq!(messages, [&text, "cut short", "panicked: true"]);
    assert_eq!(faults(&trace), []);
}

#[test]
fn a_hundred_thousand_sites_of_each_kind_keep_their_names_and_counts() {
    let trace = record(&mut scenario("many-sites"));
    let mut counts = HashMap::new();
    for (index, zone) in trace.zones.iter().enumerate() {
        assert_eq!(zone.name, format!("{} {}", ["dynamic", "static"][index % 2], index / 2 % 100_000));
        *counts.entry(zone.site).or_insert(0) += 1;
    }
    assert!(counts.len() == 200_000 && counts.values().all(|&count| count == 2));
    assert_eq!(faults(&trace), []);
}

#[test]
fn deep_recursion_keeps_its_depths() {
    assert!(record(&mut scenario("recursion")).zones.iter().map(|zone| zone.depth).eq(0..5_000));
}

#[test]
fn a_quiet_threads_events_are_seen_live_and_only_once() {
    let mut recording = Recording::start(&mut scenario("quiet"));
    recording.program.line();
    assert_eq!(recording.poll(), Activity::Idle);
    assert_eq!(recording.so_far().zone("before").depth, 1);
    let files: Vec<_> = recording.directory.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(files, ["recorder"]);
    recording.program.resume();
    eventually(|| (recording.poll() == Activity::Absent).then_some(()));
    assert_eq!(outline(&recording.finish().0), [("outer", 0), ("before", 1), ("after", 1)]);
}

#[test]
fn the_benchmarks_workload_is_recorded_exactly() {
    let trace = record(&mut patient(env!("CARGO_BIN_EXE_kymo-call-tree"), &["tree", "200000", "2"]));
    assert_eq!((trace.zones.len(), trace.catalog().sites.len(), trace.frames.len()), (200_000, 200, 19));
    assert!(trace.zones.iter().all(|zone| zone.name["site_".len()..].parse::<u16>().unwrap() / 25 == zone.depth));
    assert_eq!(faults(&trace), []);
}
