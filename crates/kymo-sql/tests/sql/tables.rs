//! What each table holds.

use kymo_model::{Note, Severity, Sink, Span, Value};
use kymo_testkit::{Loaded, site};

use crate::traces::{forest, game, message, trace};
use crate::{rows, rows_of_all};

#[test]
fn every_column_that_scripts_rely_on_can_be_selected() {
    let promised = [
        ("tracks", "id, name, kind, pid, tid"),
        ("zones", "id, parent_id, track_id, track, kind, name, label, file, line, start_ns, dur_ns, self_ns, depth"),
        ("zones", "text, stack_id, fields, submit_ns, submit_track_id"),
        ("events", "name, category, ts_ns, track_id, fields"),
        ("frames", "name, number, start_ns, dur_ns"),
        ("plots", "name, ts_ns, value"),
        ("messages", "ts_ns, track_id, severity, text"),
        ("flows", "from_zone_id, to_zone_id"),
        ("locks", "lock_id, name, track_id, shared, wait_ns, obtain_ns, hold_ns"),
        ("allocations", "pool, address, size, alloc_ns, free_ns, track_id, stack_id, free_track_id, free_stack_id"),
        ("sched", "cpu, pid, tid, start_ns, dur_ns, end_state, wait_reason, wakeup_ns, waker_tid"),
        ("samples", "ts_ns, track_id, stack_id"),
        ("stacks", "stack_id, depth, function, file, line, address"),
        ("collections", "start_ns, dur_ns, reason, pause_ns, condemned_bytes, survived_bytes"),
        ("anomalies", "kind, count, first_ns, detail"),
    ];
    let empty = trace(|_| {});
    for (table, columns) in promised {
        assert_eq!(rows(&empty, &format!("SELECT {columns}, trace FROM {table}")), [""; 0]);
    }
}

#[test]
fn tables_describe_themselves() {
    let empty = trace(|_| {});
    assert!(rows(&empty, "SHOW TABLES").contains(&"frames|One row a frame.".to_owned()));
    assert_eq!(rows(&empty, "DESCRIBE Plots")[2], "value|DOUBLE|The value, which is always finite.");
    assert!(rows(&empty, "SHOW FUNCTIONS")[0].starts_with("field|field(fields, key)|"));
    let functions = kymo_sql::functions();
    assert!(["overlaps", "median", "lag", "lower"].iter().all(|name| functions.iter().any(|it| it.name == *name)));
}

#[test]
fn the_small_tables_hold_what_was_recorded() {
    let game = game("g.kymo", 22);
    assert_eq!(
        rows(&game, "SELECT id, name, kind, pid, tid FROM tracks"),
        ["0|main|thread|7|1", "1|worker|thread|7|2"]
    );
    assert_eq!(rows(&game, "SELECT * FROM frames WHERE number = 1"), ["frame|1|16000000|16000000|7|g.kymo"]);
    assert_eq!(rows(&game, "SELECT name, ts_ns, value FROM plots WHERE ts_ns = 32000000"), ["entities|32000000|900.0"]);
    assert_eq!(rows(&game, "SELECT ts_ns, track, severity, text FROM messages LIMIT 1"), ["0|main|info|started"]);
    assert_eq!(rows(&game, "SELECT kind, count FROM anomalies"), ["unfinished_zone|1"]);
    assert_eq!(rows(&game, "SELECT trace, start_ns, dur_ns FROM traces"), ["g.kymo|0|86000000"]);
}

#[test]
fn each_zone_is_one_row_however_many_pages_it_outlives() {
    let loaded = Loaded::of(forest("f.kymo", 1, 6000));
    let expected = loaded.zones.iter().map(|zone| {
        let parent = zone.parent.map_or("NULL".into(), |ordinal| kymo_model::ZoneId { ordinal, ..zone.id }.to_string());
        let status = format!("{:?}", zone.status).to_lowercase();
        let lengths = if status == "complete" {
            format!("{}|{}", zone.end - zone.start, zone.self_ns)
        } else {
            "NULL|NULL".into()
        };
        format!("{}|{parent}|{}|{}|{}|{lengths}|{}|{status}", zone.id, zone.track, zone.name, zone.start, zone.depth)
    });
    let query = "SELECT id, parent_id, track, name, start_ns, dur_ns, self_ns, depth, status FROM zones ORDER BY id";
    assert_eq!(rows(&loaded.trace, query), expected.collect::<Vec<_>>());
    assert_eq!(
        rows(&loaded.trace, "SELECT DISTINCT status FROM zones ORDER BY 1"),
        ["complete", "partial", "unfinished"]
    );
}

#[test]
fn a_loss_is_a_gap() {
    let trace = trace(|sink| {
        let track = sink.thread(1, 1);
        sink.lost(track, Span::new(5, 9), 0);
    });
    assert_eq!(rows(&trace, "SELECT track_id, kind, start_ns, dur_ns FROM gaps"), ["0|lost|5|4"]);
}

#[test]
fn a_hundred_thousand_sites_keep_their_names() {
    let trace = trace(|sink| {
        let track = sink.thread(1, 1);
        for index in 0..100_000 {
            let site = site(sink, &format!("{}{index}", "name ".repeat(index as usize % 4)));
            sink.begin(track, index, site);
            sink.end(track, index);
        }
    });
    let query = "SELECT count(*) FROM zones WHERE name = repeat('name ', start_ns % 4) || start_ns";
    assert_eq!(rows(&trace, query), ["100000"]);
    assert_eq!(rows(&trace, "SELECT start_ns FROM zones WHERE name LIKE '% 99999'"), ["99999"]);
}

#[test]
fn text_that_is_not_utf8_is_shown_lossily() {
    let trace = trace(|sink| {
        let (track, site, key) = (sink.thread(1, 1), site(sink, "z"), sink.name("k"));
        sink.begin(track, 0, site);
        for note in
            [Note::Text(b"a\xff"), Note::Text(b"b"), Note::Label(b"\xc3"), Note::Field(key, Value::Text(b"\xfe!"))]
        {
            sink.annotate(track, note);
        }
        sink.end(track, 1);
        sink.message(message(track, 0, Severity::Info, &[b"x".repeat(70_000), vec![0xff]].concat()));
    });
    assert_eq!(rows(&trace, "SELECT text, label, field(fields, 'k') FROM zones"), ["a\u{fffd}\nb|\u{fffd}|\u{fffd}!"]);
    assert_eq!(rows(&trace, "SELECT length(text), right(text, 2) FROM messages"), ["70001|x\u{fffd}"]);
}

#[test]
fn files_of_one_name_are_told_apart_and_one_file_counts_once() {
    let traces = [game("a/g.kymo", 22), game("b/g.kymo", 5), game("./a/g.kymo", 22)];
    let query = "SELECT trace, count(*), max(dur_ns) FROM frames GROUP BY trace ORDER BY trace";
    assert_eq!(rows_of_all(&traces, query), ["a/g.kymo|4|38000000", "b/g.kymo|4|21000000"]);
    assert_eq!(rows_of_all(&traces, "SELECT dur_ns FROM zones WHERE id = 9 AND trace LIKE 'b%'"), ["9000000"]);
}
