//! Chrome's JSON.

use kymo_model::ZoneStatus;
use kymo_testkit::Loaded;
use serde_json::{Value, json};

use crate::expected::{corpus, differences, random};
use crate::load_bytes;

/// Where Perfetto loses data or counts another way. These figures were counted from the files by a separate script.
fn corrections(name: &str) -> Value {
    let longest = |name: &str, count: u64, total: u64| json!([{ "name": name, "count": count, "total_ns": total }]);
    match name {
        "bazel-overlapping.json.gz" => json!({
            "slices": 12_785, "finished_dur_sum_ns": 6_466_756_200_000u64, "distinct_names": 3144,
            "top5_by_total_time": longest("ActionContinuation.execute", 1964, 947_593_000_000),
        }),
        // It has no old async events, and it mistakes 45 ends.
        "catapult-legacy-async.json" => json!({
            "slices": 3300 + 53 + 124, "finished_dur_sum_ns": 1_659_774_000, "distinct_names": 78,
            "unfinished_slices": 0, "zero_length_slices": null,
            "top5_by_total_time": longest("RasterTask", 64, 165_570_000),
        }),
        // 14 flows start at the begin of an async span, where their thread has no zone.
        "chromium.json.gz" => json!({ "flows": 3768 - 14, "threads_with_slices": 51 }),
        "kineto-epoch-fractional.json.gz" => json!({
            "slices": 45_422, "finished_dur_sum_ns": 3_437_226_132u64, "threads_with_slices": 7,
            "top5_by_total_time": longest("cudaLaunchKernel", 4350, 206_153_292),
        }),
        "tracing-chrome-unterminated.json" => json!({ "threads_with_slices": 4 }),
        _ => json!({}),
    }
}

#[test]
fn the_corpus_reads_as_expected() {
    for (name, loaded, mut expected) in corpus("json") {
        expected.as_object_mut().unwrap().append(corrections(&name).as_object_mut().unwrap());
        assert_eq!(differences(&name, &loaded, &expected), [""; 0]);
    }
}

const SAMPLE: &str = r#"{"traceEvents":[
{"ph":"X","name":"child \"\u00e9\ud83d\ude00\\","cat":"c","ts":1670000000000000.001,"dur":2,"args":{"a":{"b":[1,"]"]},"n":2}},
{"ph":"B","name":"parent","ts":1670000000000000.001},
{"ph":"s","id":1,"ts":1670000000000001},
{"ph":"E","ts":1670000000000005.002},
{"ph":"f","id":1,"ts":1670000000000006},
{"ph":"X","name":"later","ts":1670000000000007,"dur":1},
{"ph":"P","ts":1670000000000007,"sf":2}
],"stackFrames":{"1":{"name":"main"},"2":{"name":"leaf","parent":1}}}"#;

fn read(text: &str) -> Loaded {
    load_bytes(text.as_bytes()).unwrap()
}

#[test]
fn events_nest_and_keep_exact_times() {
    let loaded = read(SAMPLE);
    let (parent, child) = (loaded.zone("parent"), loaded.zone("child \"é😀\\"));
    assert_eq!((parent.start, parent.end, parent.depth, child.end, child.depth), (0, 5001, 0, 2000, 1));
    let fields: Vec<_> = child.fields.iter().map(|(key, value)| format!("{key}={value}")).collect();
    assert_eq!(fields, ["category=c", r#"a.b=[1,"]"]"#, "n=2"]);
    assert_eq!((loaded.flows[0].from.0, loaded.flows[0].to.0), (child.id, loaded.zone("later").id));
    assert_eq!(loaded.functions(loaded.samples[0].stack), ["leaf", "main"]);
    assert_eq!(loaded.anomaly_counts(), []);
}

#[test]
fn other_ways_to_save_a_file_read_the_same() {
    let wide = |bytes: fn(u16) -> [u8; 2]| format!("\u{FEFF}{SAMPLE}").encode_utf16().flat_map(bytes).collect();
    let variants: [Vec<u8>; 6] = [
        format!("\u{FEFF}\n {}", SAMPLE.replace(',', " ,\r\n\t").replace(':', " : ")).into(),
        SAMPLE.replace(":2", ":0.2e1").replace(":1670000000000007", r#":"1.670000000000007E+15""#).into(),
        format!(r#"{{"other":["{}"],{}"#, "\\\"]".repeat(200_000), &SAMPLE[1..]).into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
        zstd::encode_all(SAMPLE.as_bytes(), 1).unwrap(),
    ];
    for variant in variants {
        let loaded = load_bytes(&variant).unwrap();
        assert_eq!((&loaded.zones, loaded.anomaly_counts()), (&read(SAMPLE).zones, vec![]));
    }
}

#[test]
fn zones_that_overlap_are_both_kept() {
    let loaded = read(r#"[{"ph":"X","name":"a","ts":0,"dur":10},{"ph":"B","name":"b","ts":5},{"ph":"E","ts":15}]"#);
    assert_eq!((loaded.zone("a").end, loaded.zone("b").end), (10_000, 15_000));
    assert_eq!(loaded.anomaly_counts(), [("overlapping_zones", 1)]);
}

#[test]
fn a_shuffled_file_that_spills_nests_as_a_sorted_one() {
    let event = |n: usize| format!(r#"{{"ph":"X","ts":{},"dur":{},"args":{{"n":{n}}}}}"#, n / 3 * 5, 3 - n % 3);
    let (mut events, mut next): (Vec<_>, _) = ((0..150_000).map(event).collect(), random());
    (1..events.len()).for_each(|index| events.swap(index, next(index + 1)));
    let loaded = read(&format!("[{}]", events.join(",")));
    assert_eq!((loaded.zones.len(), loaded.anomaly_counts()), (events.len(), vec![]));
    for (n, zone) in loaded.zones.iter().enumerate() {
        assert_eq!((usize::from(zone.depth), &zone.fields[0].1), (n % 3, &n.to_string()));
    }
}

#[test]
fn a_file_cut_at_any_byte_gives_every_whole_event() {
    for length in SAMPLE.find('[').unwrap() + 1..SAMPLE.len() {
        let loaded = read(&SAMPLE[..length]);
        let whole = ["2}}", ".001}", r#""dur":1}"#].iter().filter(|end| SAMPLE[..length].contains(**end));
        assert_eq!(loaded.zones.len(), whole.count(), "at {length}");
        assert!(loaded.anomaly_counts().contains(&("file_cut", 1)), "at {length}");
    }
}

#[test]
fn damaged_and_unknown_events_are_counted_and_the_rest_is_read() {
    let deep = format!("{}1{}", r#"{"a":"#.repeat(100_000), "}".repeat(100_000));
    let loaded = read(&format!(r#"[{{"ph":?}},{{"ph":"O"}},{{"ph":"X","name":"a","ts":1,"dur":1,"args":{deep}}}]"#));
    assert_eq!(loaded.anomaly_counts(), [("malformed_data", 1), ("skipped_records", 1)]);
    assert_eq!(loaded.zone("a").fields[0].0, "a.a.a.a");
}

#[test]
fn json_that_is_no_trace_is_said_to_be_none() {
    for text in [r#"{"name":"kymo"}"#, "[1,2]", r#"[{"name":"kymo"}]"#] {
        let refusal = load_bytes(text.as_bytes()).err().unwrap();
        assert!(refusal.contains("it looks like JSON, but is no trace"), "{refusal}");
    }
}

fn arrows(loaded: &Loaded) -> Vec<(&str, &str)> {
    let name = |id| loaded.zones.iter().find(|zone| zone.id == id).unwrap().name.as_str();
    let mut arrows: Vec<_> = loaded.flows.iter().map(|flow| (name(flow.from.0), name(flow.to.0))).collect();
    arrows.sort_unstable();
    arrows
}

#[test]
fn several_arrows_leave_one_zone() {
    let loaded = read(
        r#"[{"ph":"X","name":"post","ts":0,"dur":2,"bind_id":"0x1","flow_out":true},{"ph":"s","id":1,"ts":1},
        {"ph":"X","name":"a","ts":3,"dur":1,"bind_id":"0x1","flow_in":true},
        {"ph":"X","name":"b","ts":5,"dur":1,"bind_id":1,"flow_in":true,"flow_out":true},
        {"ph":"X","name":"c","ts":7,"dur":1,"bind_id":1,"flow_in":true},
        {"ph":"f","id":1,"ts":9},{"ph":"X","name":"d","ts":10,"dur":1},
        {"ph":"X","name":"e","ts":12,"dur":2},{"ph":"f","bp":"e","id":1,"ts":13},
        {"ph":"X","name":"stray","ts":15,"dur":1,"bind_id":2,"flow_in":true}]"#,
    );
    assert_eq!(arrows(&loaded), [("b", "c"), ("post", "a"), ("post", "b"), ("post", "d"), ("post", "e")]);
    assert_eq!(loaded.anomaly_counts(), [("unmatched_flow", 1)]);
}

#[test]
fn samples_find_their_process_and_their_frames() {
    let loaded = read(
        r#"{"traceEvents":[{"ph":"M","name":"thread_name","pid":7,"tid":8,"args":{"name":"main"}},
        {"ph":"P","pid":7,"tid":8,"ts":3,"stack":["outer","inner"]}],
        "samples":[{"tid":8,"ts":1,"sf":"leaf"},{"tid":8,"ts":2,"sf":"missing"},{"tid":8,"sf":"leaf"}],
        "stackFrames":{"leaf":{"name":"work","parent":"root"},"root":{"name":"main"}}}"#,
    );
    let samples: Vec<_> = loaded.samples.iter().map(|it| (it.time, loaded.functions(it.stack).join(" < "))).collect();
    assert_eq!(samples, [(1000, "work < main".into()), (2000, "(unknown)".into()), (3000, "inner < outer".into())]);
    let tracks: Vec<_> = loaded.catalog().tracks.iter().map(|(_, it)| (it.pid, it.name.as_str())).collect();
    assert_eq!(tracks, [(7, "main")]);
    assert_eq!(loaded.anomaly_counts(), [("malformed_data", 1), ("unresolved_name", 1)]);
}

#[test]
fn an_instant_outside_zones_becomes_one_if_it_is_in_a_flow() {
    let loaded = read(
        r#"[{"ph":"i","name":"post","ts":1},{"ph":"i","name":"plain","ts":2},{"ph":"s","id":1,"ts":1},
        {"ph":"B","name":"run","ts":3},{"ph":"i","name":"inside","ts":4,"bind_id":5,"flow_out":true},
        {"ph":"f","bp":"e","id":1,"ts":4},{"ph":"E","ts":5},{"ph":"i","name":"done","ts":6,"bind_id":5,"flow_in":true}]"#,
    );
    assert_eq!((arrows(&loaded), loaded.anomaly_counts()), (vec![("post", "run"), ("run", "done")], vec![]));
    let zones: Vec<_> = loaded.zones.iter().map(|zone| (zone.start, zone.end, zone.depth)).collect();
    assert_eq!(zones, [(1000, 1000, 0), (3000, 5000, 0), (6000, 6000, 0)]);
    assert!(loaded.events.iter().map(|event| &event.name).eq(["plain", "inside"]));
}

#[test]
fn an_argument_called_category_does_not_hide_the_category() {
    let loaded = read(
        r#"[{"ph":"X","name":"both","cat":"io","ts":1,"dur":1,"args":{"category":"books"}},
        {"ph":"X","name":"plain","cat":"io","ts":3,"dur":1}]"#,
    );
    assert_eq!(loaded.zone("both").fields, [("cat".into(), "io".into()), ("category".into(), "books".into())]);
    assert_eq!(loaded.zone("plain").fields, [("category".into(), "io".into())]);
}

#[test]
fn thousands_of_zones_that_overlap_are_all_kept_on_few_more_lanes() {
    let event = |n: i64| format!(r#"{{"ph":"X","ts":{n},"dur":3000}}"#);
    let loaded = read(&format!("[{}]", (0..10_000).map(event).collect::<Vec<_>>().join(",")));
    assert!(loaded.zones.len() == 10_000 && loaded.zones.iter().all(|zone| zone.end - zone.start == 3_000_000));
    assert!((3000..3150).contains(&loaded.catalog().tracks.len()), "{}", loaded.catalog().tracks.len());
    assert!(matches!(loaded.anomaly_counts()[..], [("overlapping_zones", _)]));
}

#[test]
fn a_long_name_is_not_copied_whole_into_each_plot_and_lane() {
    let long = "n".repeat(100_000);
    let loaded = read(&format!(
        r#"[{{"ph":"C","name":"{long}","ts":0,"args":{{"a":1}}}},{{"ph":"M","name":"thread_name","args":{{"name":"{long}"}}}},
        {{"ph":"X","name":"{long}","cat":"{long}","ts":0,"dur":1}}]"#
    ));
    let zone = loaded.zone(&long);
    assert_eq!((zone.track.len(), zone.fields[0].1.len()), (1024, 1024));
    assert_eq!(loaded.values_of(&format!("{} a", &long[..1024])), [1.0]);
}

#[test]
fn an_event_without_end_is_refused_at_the_limit() {
    let refusal = load_bytes(format!(r#"[{{"ph":"X","name":"{}"#, "n".repeat(65 << 20)).as_bytes()).err().unwrap();
    assert_eq!(refusal, "cannot read FILE: the event at byte 1 is over 64 MiB long, which is the limit");
}

#[test]
fn stacks_that_are_too_deep_keep_their_innermost_calls_and_share_them() {
    let samples = (0..300).map(|n| json!({ "ph": "P", "ts": n, "sf": n }));
    let frames = (0..2000).map(|n| (n.to_string(), json!({ "name": n.to_string(), "parent": (n + 1) % 2000 })));
    let loaded =
        read(&json!({ "traceEvents": Vec::from_iter(samples), "stackFrames": Value::from_iter(frames) }).to_string());
    for (n, sample) in loaded.samples.iter().enumerate() {
        let calls = loaded.functions(sample.stack);
        assert!(calls.len() > 512 && calls.iter().zip(n..).all(|(name, n)| *name == n.to_string()));
    }
    assert!(loaded.samples.len() == 300 && loaded.catalog().stacks.len() < 10_000);
}

#[test]
fn an_end_looks_for_its_name_among_the_innermost_zones_only() {
    for other in ["", r#"{"ph":"X","ts":0,"dur":0,"name":"mixed"},"#] {
        let begins = format!(
            r#"{{"ph":"B","ts":1,"name":"far"}},{{"ph":"B","ts":2,"name":"near"}},{}"#,
            r#"{"ph":"B","ts":3},"#.repeat(1023)
        );
        let loaded =
            read(&format!(r#"[{other}{begins}{{"ph":"E","ts":4,"name":"far"}},{{"ph":"E","ts":5,"name":"near"}}]"#));
        assert_eq!(
            (loaded.zone("far").status, loaded.zone("near").status),
            (ZoneStatus::Unfinished, ZoneStatus::Complete)
        );
        assert!(loaded.anomaly_counts().contains(&("unmatched_end", 1)));
    }
}

#[test]
fn a_part_that_is_null_is_absent() {
    let loaded = read(r#"[{"ph":"B","name":"a","cat":null,"ts":1},{"ph":"E","name":null,"ts":2}]"#);
    assert_eq!((loaded.zone("a").end, loaded.zone("a").fields.len(), loaded.anomaly_counts()), (2000, 0, vec![]));
}
