//! Typed events, settings, stacks, collections, GPU zones and frame images.

use kymo_model::StackId;

use crate::harness::{Recording, faults, record, scenario};

fn pairs(fields: &[(String, String)]) -> Vec<(&str, &str)> {
    fields.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}

#[test]
fn events_have_typed_fields_and_obey_their_categories() {
    let trace = record(scenario("typed events").env("KYMO_CATEGORIES", "-net"));
    let mut events = trace.events.clone();
    events.sort_by_key(|event| event.event.time);
    assert_eq!(events.extract_if(.., |event| event.name == "arena_check").count(), usize::from(cfg!(debug_assertions)));
    let names: Vec<_> = events.iter().map(|event| (event.name.as_str(), event.category.as_deref())).collect();
    assert_eq!(
        names,
        [("arena_create", Some("arena")), ("cache.miss", Some("cache")), ("plain", None), ("receive", Some("net"))]
    );
    assert_eq!(
        pairs(&events[0].fields),
        [
            ("arena", "main arena (0x1000)"),
            ("size", "4096"),
            ("ratio", "0.5"),
            ("pinned", "true"),
            ("class", "copying")
        ]
    );
    assert_eq!(pairs(&events[1].fields), [("key", "-7"), ("path", &"x".repeat(70_000))]);

    let [(collection, fields)] = &trace.collections[..] else { panic!("{:?}", trace.collections) };
    assert_eq!(trace.catalog().names[collection.reason], "nursery full");
    assert_eq!(
        (collection.condemned_bytes, collection.survived_bytes, pairs(fields)),
        (1000, 100, vec![("generation", "1")])
    );
    let paused: i64 = trace.pauses.iter().map(|pause| pause.span.end - pause.span.start).sum();
    assert_eq!((trace.pauses.len(), collection.pause_ns), (2, paused as u64));
    assert_eq!((trace.zone("flip").depth, trace.zone("roots").depth), (0, 1));
    assert_eq!((pairs(&trace.zone("roots").fields), faults(&trace)), (vec![("rank", "exact")], vec![]));
}

#[test]
fn the_viewer_changes_parameters_and_categories() {
    let mut recording = Recording::start(&mut scenario("settings"));
    assert_eq!(recording.program.line(), "-2 false false");
    recording.poll();
    for (key, parameter) in recording.so_far().catalog().parameters.clone() {
        recording.set_parameter(key, if parameter.name == "quality" { -5 } else { 0 });
    }
    recording.program.resume();
    assert_eq!(recording.program.line(), "-5 true false");
    recording.program.resume();
    let trace = recording.complete().0;
    let values: Vec<_> = trace.catalog().parameters.values().map(|it| (it.name.as_str(), it.value)).collect();
    assert_eq!((values, trace.events.len()), (vec![("category: cache", 0), ("quality", 9), ("reload", 1)], 1));
}

#[test]
fn stacks_start_at_their_caller_and_pass_through_a_library_loaded_later() {
    let library = std::env::current_exe().unwrap().with_file_name("libkymo_ring_tests.so");
    let trace = record(scenario("stacks").arg(library));
    // The functions that were not inlined.
    let calls = |stack: Option<StackId>| -> Vec<&str> {
        trace.catalog().stack(stack.unwrap()).take(2).map(|code| code.lines.last().unwrap().function.as_str()).collect()
    };
    let block = trace.allocations[0];
    for stack in [trace.zone("zone").stack, trace.messages[0].stack, block.allocated.stack, block.freed.unwrap().stack]
    {
        assert_eq!(calls(stack), ["kymo_scenario::telemetry::innermost", "kymo_scenario::telemetry::stacks"]);
    }
    assert!(calls(trace.zone("callback").stack)[1].ends_with("kymo_plugin_call"));
    assert_eq!(faults(&trace), []);
}

#[test]
fn gpu_times_come_late_out_of_order_and_across_a_wrap() {
    let trace = record(&mut scenario("gpu"));
    let origin = trace.zone("frame").start;
    let place = |name| (trace.zone(name).start - origin, trace.zone(name).end - origin, trace.zone(name).depth);
    assert_eq!(["frame", "shadows", "copy"].map(place), [(0, 3_800, 0), (200, 2_800, 1), (3_400, 5_800, 0)]);
    let (reset, after) = (trace.zone("reset"), trace.zone("after reset"));
    assert!((reset.start - 100_000..reset.end).contains(&after.start) && after.end - after.start == 100);
    assert_eq!((after.track.as_str(), after.submitted.unwrap().0), ("graphics", reset.id.track));
    assert_eq!(faults(&trace), []);
}

#[test]
fn a_frame_image_is_standard_dxt1_and_finds_its_frame() {
    let trace = record(&mut scenario("frame images"));
    let [image] = &trace.images[..] else { panic!("{:?}", trace.images) };
    assert_eq!((image.number, image.size, image.flipped), (1, (8, 4), true));
    // Red and blue, with two columns of each, and then blue alone.
    assert_eq!(image.dxt1, [0x00, 0xf8, 0x1f, 0x00, 0x50, 0x50, 0x50, 0x50, 0x1f, 0x00, 0x1f, 0x00, 0, 0, 0, 0]);
    assert_eq!(faults(&trace), [("malformed_data", 1)]);
}
