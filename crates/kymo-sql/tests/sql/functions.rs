//! kymo's own functions, mostly against slower ways to the same answer.

use std::collections::HashMap;

use kymo_model::{Note, Sink, Value, ZoneId};
use kymo_testkit::{Loaded, site};

use crate::traces::{forest, game, pairs, trace};
use crate::{error, rows, rows_of_all};

#[test]
fn fields_keep_their_types() {
    let fields = [
        ("odd \"key\",", Value::Text(b"\"int\":1,}\\\n"), "\"int\":1,}\\\n|NULL|NULL|NULL"),
        ("int", Value::Int(i64::MIN + 1), "-9223372036854775807|-9223372036854775807|-9.223372036854776e18|NULL"),
        ("uint", Value::Uint(u64::MAX), "18446744073709551615|NULL|1.8446744073709552e19|NULL"),
        ("float", Value::Float(2.0), "2.0|NULL|2.0|NULL"),
        ("nan", Value::Float(f64::NAN), "NaN|NULL|NaN|NULL"),
        ("pointer", Value::Pointer(0xff), "0xff|255|NULL|NULL"),
        ("bool", Value::Bool(true), "true|NULL|NULL|true"),
    ];
    let trace = trace(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "z"));
        sink.begin(track, 0, site);
        for (key, value, _) in fields {
            let key = sink.name(key);
            [Value::Int(0), value].into_iter().for_each(|value| sink.annotate(track, Note::Field(key, value)));
        }
        sink.begin(track, 1, site);
    });
    let none = "NULL|NULL|NULL|NULL";
    for (key, expected) in fields.iter().map(|&(key, _, expected)| (key, expected)).chain([("missing", none)]) {
        let reads = ["field", "field_int", "field_float", "field_bool"].map(|read| format!("{read}(fields, '{key}')"));
        assert_eq!(rows(&trace, &format!("SELECT {} FROM zones ORDER BY id", reads.join(","))), [expected, none]);
    }
    let json: serde_json::Value = serde_json::from_str(&rows(&trace, "SELECT max(fields) FROM zones")[0]).unwrap();
    assert_eq!(json["uint"], u64::MAX);
    assert_eq!(
        rows(&trace, r#"SELECT field('{"a', 'a'), field('{"a":"\', 'a'), field('é', 'a'), field(NULL, 'a')"#),
        [none]
    );
}

#[test]
fn families_follow_parent_id() {
    for seed in 1..=2 {
        let Loaded { trace, zones, .. } = Loaded::of(forest("f.kymo", seed, 3000));
        let parents: HashMap<ZoneId, ZoneId> =
            zones.iter().filter_map(|zone| Some((zone.id, ZoneId { ordinal: zone.parent?, ..zone.id }))).collect();
        let line = |id| {
            std::iter::successors(parents.get(&id), |id| parents.get(id)).map(move |above| format!("{id}|{above}"))
        };
        let mut expected: Vec<String> = zones.iter().flat_map(|zone| line(zone.id)).collect();
        expected.sort();
        for query in ["SELECT from_id, id FROM ancestors(zones)", "SELECT id, from_id FROM descendants(zones)"] {
            let mut found = rows(&trace, query);
            found.sort();
            assert!(found == expected, "{query}: {} pairs, not {}", found.len(), expected.len());
        }
    }
}

#[test]
fn a_family_may_be_five_thousand_deep_or_not_exist() {
    let trace = trace(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "z"));
        (0..5000).for_each(|time| sink.begin(track, time, site));
    });
    for (call, count) in [("ancestors(4999)", "4999"), ("descendants(0)", "4999"), ("ancestors(0)", "0")] {
        assert_eq!(rows(&trace, &format!("SELECT count(*) FROM {call}")), [count], "{call}");
    }
    for id in ["5000", "-1", "NULL", "7000000000000", "0, 'other.kymo'"] {
        assert_eq!(rows(&trace, &format!("SELECT count(*) FROM descendants({id})")), ["0"], "{id}");
    }
}

#[test]
fn frame_at_agrees_with_a_join() {
    let traces = [forest("a.kymo", 1, 4000), forest("b.kymo", 2, 2000)];
    let joined = "SELECT z.trace, id, number FROM zones z LEFT JOIN frames f ON f.trace = z.trace
                  AND f.start_ns <= z.start_ns AND z.start_ns < f.start_ns + f.dur_ns ORDER BY 1, 2";
    let direct = "SELECT trace, id, frame_at(trace, start_ns, 'frame') FROM zones ORDER BY 1, 2";
    assert!(rows_of_all(&traces, direct) == rows_of_all(&traces, joined));
    let edges =
        "SELECT frame_at(-1), frame_at(0), frame_at(16e6), frame_at(86000000), frame_at(NULL), frame_at(0, 'audio')";
    assert_eq!(rows(&game("g.kymo", 22), edges), ["NULL|0|1|NULL|NULL|NULL"]);
}

#[test]
fn overlaps_agrees_with_a_join() {
    let traces = [forest("a.kymo", 1, 1500), forest("b.kymo", 2, 1000)];
    let sides = "WITH a AS (SELECT * FROM zones WHERE id % 3 > 0), b AS (SELECT * FROM zones WHERE id % 2 = 0)";
    for (key, same_key) in [("", ""), (", track_id, 'name'", "AND a.track_id = b.track_id AND a.name = b.name")] {
        let swept = format!(
            "{sides} SELECT trace, a_id, b_id, b_name, start_ns, dur_ns FROM overlaps(a, b{key}) ORDER BY 1, 2, 3"
        );
        let joined = format!(
            "{sides} SELECT a.trace, a.id, b.id, b.name, greatest(a.start_ns, b.start_ns) AS shared,
                    least(a.start_ns + a.dur_ns, b.start_ns + b.dur_ns) - greatest(a.start_ns, b.start_ns)
             FROM a JOIN b ON a.trace = b.trace {same_key} AND a.dur_ns >= 0 AND b.dur_ns >= 0
             AND a.start_ns < b.start_ns + greatest(b.dur_ns, 1) AND b.start_ns < a.start_ns + greatest(a.dur_ns, 1)
             ORDER BY 1, 2, 3"
        );
        let (swept, joined) = (rows_of_all(&traces, &swept), rows_of_all(&traces, &joined));
        assert!(swept == joined && swept.len() > 300, "{key}: {} pairs, not {}", swept.len(), joined.len());
    }
}

#[test]
fn overlaps_carries_long_intervals_from_batch_to_batch() {
    let query = "SELECT b_name, count(*), count(DISTINCT a_id) FROM overlaps(zones, (
                     SELECT 'all of the time' AS name, 0 AS start_ns, 1e12 AS dur_ns UNION ALL
                     SELECT 'the second half', 200000000, 1e12)) GROUP BY 1 ORDER BY 1";
    assert_eq!(rows(&pairs(20_000), query), ["all of the time|40000|40000", "the second half|20000|20000"]);
}

#[test]
fn with_several_files_every_function_needs_the_trace() {
    let traces = [game("a.kymo", 22), game("b.kymo", 5)];
    let vague = [
        "SELECT frame_at(5)",
        "SELECT * FROM ancestors(10)",
        "SELECT * FROM descendants((SELECT id FROM zones))",
        "SELECT * FROM overlaps(zones, (SELECT start_ns, dur_ns FROM frames))",
    ];
    for query in vague {
        assert!(error(&traces, query).contains("with several files"), "{}", error(&traces, query));
    }
    assert_eq!(rows_of_all(&traces, "SELECT trace, dur_ns FROM descendants(9, 'b.kymo')"), ["b.kymo|6000000"]);
    let query = "SELECT d.trace, d.dur_ns FROM descendants((SELECT trace, id FROM zones WHERE id = 9)) d ORDER BY 1";
    assert_eq!(rows_of_all(&traces, query), ["a.kymo|23000000", "b.kymo|6000000"]);
}

#[test]
fn a_recursive_query_reads_a_table_or_function_afresh_each_time() {
    for from in ["zones", "descendants((SELECT id FROM zones WHERE id = 8 ORDER BY id))"] {
        let query = format!(
            "WITH RECURSIVE down AS (SELECT id FROM zones WHERE id = 8
             UNION ALL SELECT z.id FROM down JOIN {from} z ON z.parent_id = down.id) SELECT id FROM down ORDER BY id"
        );
        assert_eq!(rows(&game("g.kymo", 22), &query), ["8", "9", "10"]);
    }
}
