//! Filters that reach the scan save reading, and change no answer.

use kymo_model::Sink;
use kymo_testkit::site;

use crate::traces::{forest, trace};
use crate::{rows, rows_of_all};

#[test]
fn a_filter_gives_the_same_rows_whether_or_not_it_reaches_the_scan() {
    let traces = [forest("a.kymo", 1, 3000), forest("b.kymo", 2, 3000)];
    let of_any_table = [
        "start_ns >= 3000 AND start_ns < 3500",
        "start_ns BETWEEN 100 AND 900 OR start_ns = 4000",
        "NOT (start_ns > 200 AND start_ns < 7000)",
        "2.5e3 < start_ns AND start_ns <= 3000.5",
        "start_ns <= 2000 AND dur_ns + start_ns > 2010",
        "start_ns - dur_ns < 500",
        "dur_ns >= 150",
        "dur_ns > 150 OR dur_ns IS NULL",
        "dur_ns < 1",
        "trace = 'b.kymo' AND name LIKE '%a%'",
    ];
    let of_zones = [
        "track_id IN (0, 2) AND name ~ '[13]$'",
        "track_id = 1 OR name LIKE '%4'",
        "track_id = 1 OR trace = 'a.kymo'",
        "track <> 'x' AND kind = 'thread' AND file IS NULL AND line IS NULL",
        "id = 1000000000321",
        "id IN (0, 5, 5, 400, 2000000000007, 999999, 9000000000000, -1)",
        "id = 7 OR id = 1000000000100",
        "id NOT IN (1, 2, 3, 4) AND id < 9",
        "id >= 7 AND id <= 7 OR id + 1 = 7",
        "id = 7 OR parent_id = 0",
        "parent_id IN (0, 1, 2, 3, 100, 101, 102, 1000000000050)",
    ];
    let filters = of_any_table.iter().chain(&of_zones).map(|filter| ("zones", filter));
    for (table, filter) in filters.chain(of_any_table.iter().map(|filter| ("frames", filter))) {
        let count =
            |from: &str| rows_of_all(&traces, &format!("SELECT count(*), sum(start_ns) FROM {from} WHERE {filter}"));
        // No filter can pass a limit.
        let expected = count(&format!("(SELECT * FROM {table} LIMIT 1000000)"));
        assert_eq!(count(table), expected, "{table}: {filter}");
        assert!(table == "frames" || expected != ["0|NULL"], "no zone has {filter}");
    }
}

#[test]
fn a_narrow_filter_reads_little() {
    let trace = forest("a.kymo", 1, 40_000);
    let rows_read = |filter: &str| -> u64 {
        let plan = rows(&trace, &format!("EXPLAIN SELECT name FROM zones WHERE {filter}")).concat();
        plan.split_once(", rows=").unwrap().1.split(|it: char| !it.is_ascii_digit()).next().unwrap().parse().unwrap()
    };
    let all = rows_read("depth > 0");
    let narrow = [
        "start_ns BETWEEN 5000 AND 5100",
        "start_ns < 5.1e3 AND start_ns + dur_ns > 5e3",
        "dur_ns > 20000",
        "id = 3000",
        "parent_id = 3000",
        "trace = 'b.kymo'",
        "track = 'nobody'",
    ];
    for filter in narrow {
        assert!(rows_read(filter) < all / 20, "{filter}: {} of {all}", rows_read(filter));
    }
    assert!(rows_read("track_id = 2") < all / 2);
}

#[test]
fn a_filter_may_fail_on_a_name_that_no_zone_has() {
    let trace = trace(|sink| {
        let (track, [number, _]) = (sink.thread(1, 1), ["12", "unused"].map(|name| site(sink, name)));
        sink.begin(track, 0, number);
    });
    assert_eq!(rows(&trace, "SELECT name FROM zones WHERE CAST(name AS BIGINT) > 3"), ["12"]);
}
