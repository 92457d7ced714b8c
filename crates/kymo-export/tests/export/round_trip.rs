//! What kymo reads back from its own exports.

use kymo_export::Options;
use kymo_model::{Span, Time, ZoneId, ZoneStatus};
use kymo_testkit::{Loaded, LoadedZone};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::programs::{program, run};
use crate::{assert_same, export, export_with, import, sorted};

type Fields = Vec<(String, String)>;

/// A zone's track without what the export adds, its name, its start, its end if that is known, and its notes.
fn facts(zone: &LoadedZone) -> (&str, &str, Time, Option<Time>, Fields) {
    let notes = [("text", &zone.text), ("label", &zone.label)];
    let notes = notes.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text.clone()?)));
    let mut fields = sorted(zone.fields.iter().cloned().chain(notes));
    let is_marked = fields.extract_if(.., |(key, _)| key == "zone_status").count() > 0;
    let end = (zone.status == ZoneStatus::Complete && !is_marked).then_some(zone.end);
    (zone.track.split(" [").next().unwrap(), &zone.name, zone.start, end, fields)
}

fn zones(loaded: &Loaded) -> impl Iterator<Item = &LoadedZone> {
    loaded.zones.iter().filter(|zone| !zone.track.ends_with("[frames]"))
}

fn flows(loaded: &Loaded) -> impl Iterator<Item = [(&str, Time, Time); 2]> {
    let end = |(id, time): (ZoneId, Time)| {
        let zone = loaded.zones.iter().find(|zone| zone.id == id).unwrap();
        (zone.name.as_str(), zone.start, time)
    };
    loaded.flows.iter().map(move |flow| [end(flow.from), end(flow.to)])
}

fn events(loaded: &Loaded) -> impl Iterator<Item = (Time, &str, &Option<String>, &Fields)> {
    let events = loaded.events.iter().filter(|event| event.name != "message");
    events.map(|event| (event.event.time, event.name.as_str(), &event.category, &event.fields))
}

fn points(loaded: &Loaded) -> impl Iterator<Item = (u64, &str, Time, u64)> {
    loaded.points.iter().map(|point| {
        let plot = &loaded.catalog().plots[point.plot];
        let name = plot.name.trim_end_matches(":0").trim_end_matches("value").trim_end_matches([' ', ':']);
        (plot.pid, name, point.time, point.value.to_bits())
    })
}

fn check(trace: &Loaded, name: &str, is_tidy: bool) {
    let back = import(&export(trace, name).0.path);
    assert_same(zones(&back).map(facts), zones(trace).map(facts));
    assert_same(events(&back), events(trace));
    assert_same(points(&back), points(trace));
    let frames = back.zones.iter().filter(|zone| zone.track == "frame [frames]").map(|zone| (zone.start, zone.end));
    assert_same(frames, trace.frames.iter().map(|frame| (frame.start, frame.end)));
    assert_eq!(back.catalog().processes.get(&10).map(String::as_str), Some("game"));
    if is_tidy {
        let depths = |loaded| {
            let lasting = zones(loaded).filter(|zone| zone.status == ZoneStatus::Complete && zone.end > zone.start);
            lasting.map(|zone| (facts(zone), zone.depth, zone.self_ns))
        };
        assert_same(depths(&back), depths(trace));
        assert_same(flows(&back), flows(trace));
    }

    let texts = trace.messages.iter().map(|message| (message.time, message.text.as_slice()));
    if name.contains("json") {
        let messages = back.events.iter().filter(|event| event.name == "message");
        assert_same(messages.map(|it| (it.event.time, it.fields[0].1.as_bytes())), texts);
        let samples = |it: &'_ Loaded| sorted(it.samples.iter().map(|at| (at.time, it.functions(at.stack).join(";"))));
        assert_same(samples(&back), samples(trace));
    } else {
        assert_same(back.messages.iter().map(|message| (message.time, message.text.as_slice())), texts);
        let stays = |it: &Loaded| sorted(it.stays.iter().map(|it| (it.cpu, it.tid, it.span.start, it.span.end)));
        assert_same(stays(&back), stays(trace));
        assert_same(back.samples.iter().map(|it| it.time), trace.samples.iter().map(|it| it.time));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 2000,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_tidy_trace_comes_back_with_its_nesting_and_flows(program in program(600, true)) {
        let trace = run(&program);
        ["out.json", "out.fxt.zst"].into_iter().for_each(|name| check(&trace, name, true));
    }

    #[test]
    fn mistakes_and_losses_cost_no_zone(program in program(600, false)) {
        let trace = run(&program);
        ["out.json.gz", "out.fxt"].into_iter().for_each(|name| check(&trace, name, false));
    }

    #[test]
    fn a_range_has_whatever_overlaps_it(program in program(600, false), ends in any::<[prop::sample::Index; 2]>()) {
        let trace = run(&program);
        let [start, end] = ends.map(|end| end.get(&trace.zones).start);
        let span = Span::at(start).union(Span::at(end));
        let back = import(&export_with(&trace, "out.fxt", Options { span, ..Options::default() }).0.path);
        let inside = zones(&trace).filter(|zone| span.overlaps(Span::new(zone.start, zone.end)));
        assert_same(zones(&back).map(facts), inside.map(facts));
        assert_same(events(&back), events(&trace).filter(|event| span.contains(event.0)));
    }
}
