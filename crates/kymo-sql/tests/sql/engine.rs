//! Errors, limits, paging and cancelling.

use std::time::{Duration, Instant};

use kymo_sql::{Cancel, Engine, Nanoseconds, SqlError, SqlType, Value};

use crate::traces::{game, pairs};
use crate::{error, rows, run};

#[test]
fn a_wrong_query_gets_its_position_or_the_nearest_name() {
    let traces = [game("g.kymo", 22)];
    let wrong: [(&str, &[&str]); 12] = [
        ("SELECT name\nFROM zones WHERE )", &["line 2, column 18: Expected: an expression, found: )"]),
        ("SELECT 'open", &["line 1, column 8: Unterminated string"]),
        ("SELECT dur_nz FROM zones", &["line 1, column 8: ", "Did you mean 'zones.dur_ns'?"]),
        ("SELECT * FROM zone", &["line 1, column 15: No table named zone. Did you mean 'zones'?"]),
        ("SELECT * FROM slice", &["The tables are traces, tracks, zones"]),
        ("SELECT feild_int(fields, 'a') FROM zones", &["line 1, column 8: ", "Did you mean 'field_int'?"]),
        ("SELECT * FROM ancestor(1)", &["line 1, column 15: ", "Did you mean 'ancestors'?"]),
        ("SELECT * FROM overlaps(zones, tracks)", &["line 1, column 15: ", "needs the columns start_ns and dur_ns"]),
        ("SELECT 1 / (depth - depth) FROM zones", &["Divide by zero"]),
        ("SELECT frame_at('g.kymo')", &["frame_at is called as"]),
        ("DESCRIBE frame", &["Did you mean 'frames'?"]),
        ("", &["No SQL statements"]),
    ];
    for (query, parts) in wrong {
        let message = error(&traces, query);
        assert!(parts.iter().all(|part| message.contains(part)), "{query}: {message}");
    }
    assert!(error(&traces, &format!("SELECT {}1{}", "(".repeat(9999), ")".repeat(9999))).contains("nested too deeply"));
}

#[test]
fn now_is_when_the_query_started() {
    let query = "SELECT count(*) FROM traces WHERE now() > to_timestamp(1700000000) AND current_date IS NOT NULL";
    assert_eq!(rows(&game("g.kymo", 22), query), ["1"]);
}

#[test]
fn a_product_that_overflows_is_an_error() {
    let traces = [game("g.kymo", 22)];
    for query in ["SELECT 4000000000 * 4000000000", "SELECT max((dur_ns + 4000000000) * 4000000000) FROM zones"] {
        assert!(error(&traces, query).contains("cast one side to DOUBLE"), "{query}: {}", error(&traces, query));
    }
    // Each query of a pair has the same rows.
    for query in [
        "SELECT @, count(*) FROM zones GROUP BY @ ORDER BY @",
        "SELECT sum(@) OVER (ORDER BY @, id) AS running FROM zones ORDER BY running",
        "SELECT count(*) FROM zones z WHERE @ IN (SELECT @ FROM zones WHERE track_id = z.track_id AND depth > 0)",
        "WITH RECURSIVE t AS (SELECT 1 AS depth UNION ALL SELECT @ FROM t WHERE depth < 9) SELECT * FROM t",
    ] {
        let [product, sum] = ["depth * 2", "depth + depth"].map(|twice| rows(&traces[0], &query.replace('@', twice)));
        assert!(!sum.is_empty() && product == sum, "{query}");
    }
}

#[test]
fn a_query_cannot_reach_a_file_or_change_anything() {
    let (traces, folder) = ([game("g.kymo", 22)], tempfile::tempdir().unwrap());
    let [secret, out] = ["secret.csv", "out.csv"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&secret, "a\n1\n").unwrap();
    let changes = [
        format!("COPY zones TO '{out}'"),
        format!("EXPLAIN ANALYZE COPY (SELECT 1) TO '{out}' STORED AS CSV"),
        format!("CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '{secret}'"),
        format!("SET datafusion.runtime.temp_directory = '{out}'"),
        "RESET datafusion.runtime.memory_limit".into(),
        "CREATE VIEW v AS SELECT 1".into(),
        "DROP TABLE zones".into(),
        "INSERT INTO frames SELECT * FROM frames".into(),
        "EXPLAIN ANALYZE DELETE FROM zones".into(),
        "SELECT * INTO t FROM zones".into(),
        "SELECT * FROM ancestors((SELECT id INTO t FROM zones))".into(),
        "PREPARE p AS SELECT 1".into(),
    ];
    for query in changes {
        assert!(error(&traces, &query).contains("read-only"), "{query}: {}", error(&traces, &query));
    }
    for from in [format!("'{secret}'"), format!("\"file://{secret}\""), format!("read_csv('{secret}')")] {
        assert!(error(&traces, &format!("SELECT * FROM {from}")).contains("No table"), "{from}");
    }
    assert!(error(&traces, &format!("SELECT 1; COPY zones TO '{out}'")).contains("single SQL statement"));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn results_come_in_pages_of_the_size_asked_for() {
    let mut result =
        Engine::new(&[pairs(10_000)]).query("SELECT id FROM zones ORDER BY id", &Cancel::default()).unwrap();
    for (asked, first, count) in [(3, 0, 3), (17_000, 3, 17_000), (5000, 17_003, 2997)] {
        let page = result.next_page(asked).unwrap().unwrap();
        assert_eq!((page.rows(), page.row(0).next()), (count, Some(Value::Int(first))));
    }
    assert!(result.next_page(1).unwrap().is_none());
}

#[test]
fn a_result_says_what_its_columns_hold() {
    let game = game("g.kymo", 22);
    let query = "SELECT z.name, f.name, z.start_ns, z.dur_ns / 2.0 AS half_ns, 'x' AS text_ns FROM zones z, frames f";
    let result = Engine::new(std::slice::from_ref(&game)).query(query, &Cancel::default()).unwrap();
    let columns: Vec<_> = result.columns().iter().map(|it| (it.name.as_str(), it.sql_type, it.nanoseconds)).collect();
    let expected = [
        ("z.name", SqlType::Varchar, None),
        ("f.name", SqlType::Varchar, None),
        ("start_ns", SqlType::BigInt, Some(Nanoseconds::Time)),
        ("half_ns", SqlType::Double, Some(Nanoseconds::Length)),
        ("text_ns", SqlType::Varchar, None),
    ];
    assert_eq!(columns, expected);
    let others =
        "SELECT NULL, 18446744073709551615, CAST(1.5 AS DECIMAL(3, 1)), DATE '2027-01-02', array_agg(tid) FROM tracks";
    assert_eq!(rows(&game, others), ["NULL|18446744073709551615|1.5|2027-01-02|[1, 2]"]);
}

#[test]
fn a_join_on_an_id_alone_is_warned_of_if_there_are_several_files() {
    let traces = [game("a.kymo", 22), game("b.kymo", 5)];
    let warns = |files: usize, also: &str| {
        let query = format!("SELECT count(*) FROM zones c, zones p WHERE c.parent_id = p.id {also}");
        Engine::new(&traces[..files]).query(&query, &Cancel::default()).unwrap().warning().is_some()
    };
    assert_eq!([warns(2, ""), warns(2, "AND c.trace = p.trace"), warns(1, "")], [true, false, false]);
}

#[test]
fn a_cancelled_join_that_rejects_every_pair_frees_its_threads() {
    let engine = Engine::new(&[pairs(300_000)]);
    for condition in ["a.id * b.id = -1", "a.depth = b.depth AND a.id * b.id = -1"].repeat(2) {
        let (query, cancel) = (format!("SELECT count(*) FROM zones a JOIN zones b ON {condition}"), Cancel::default());
        std::thread::scope(|scope| {
            let running = scope.spawn(|| engine.query(&query, &cancel).map(drop));
            std::thread::sleep(Duration::from_secs(1));
            cancel.cancel();
            assert!(matches!(running.join().unwrap(), Err(SqlError::Cancelled)));
        });
    }
    // Were those to run on, they would leave a small machine no thread for this, for hours.
    assert_eq!(run(&engine, "SELECT 1").unwrap(), ["1"]);
}

#[test]
fn a_cancelled_query_stops_and_frees_its_threads() {
    let engine = Engine::new(&[pairs(2000)]);
    let endless = [
        "SELECT sum(a.depth + b.depth + c.depth + d.depth) FROM zones a, zones b, zones c, zones d",
        "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n) SELECT sum(i) FROM n",
        "SELECT sum(value) FROM range(9000000000000000)",
    ];
    // Were they to run on, these would leave a small machine no thread for the last query.
    for query in endless.iter().chain(&endless) {
        let (cancel, started) = (Cancel::default(), Instant::now());
        let result = std::thread::scope(|scope| {
            let running = scope.spawn(|| engine.query(query, &cancel).map(drop));
            std::thread::sleep(Duration::from_millis(300));
            cancel.cancel();
            running.join().unwrap()
        });
        assert!(matches!(result, Err(SqlError::Cancelled)) && started.elapsed() < Duration::from_secs(5), "{query}");
    }
    let cancel = Cancel::default();
    let mut result = engine.query("SELECT * FROM range(9000000000000000)", &cancel).unwrap();
    cancel.cancel();
    assert!(matches!(result.next_page(1), Err(SqlError::Cancelled)));
}

#[test]
fn sorts_joins_and_aggregates_outgrow_the_memory_limit() {
    let engine = Engine::new(&[pairs(150_000)]).with_memory_limit(32_000_000);
    // Each row takes over 200 bytes, so there is twice the limit of them.
    let wide = "WITH wide AS (SELECT id, parent_id, dur_ns, concat(id, repeat('x', 200)) AS filler FROM zones)";
    let answer = |query: &str| run(&engine, &format!("{wide} {query}"));
    let sorted = answer("SELECT dur_ns, filler FROM wide ORDER BY dur_ns DESC, filler").unwrap();
    let lengths = sorted.iter().map(|row| row.split_once('|').unwrap().0.parse::<i64>().unwrap());
    assert!(lengths.eq((0..150_000).rev().chain(std::iter::repeat_n(0, 150_000))));
    assert_eq!(
        answer("SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM wide GROUP BY filler)").unwrap(),
        ["300000|1"]
    );
    assert_eq!(answer("SELECT count(*) FROM wide a JOIN wide b ON a.filler = b.filler").unwrap(), ["300000"]);
    assert!(matches!(answer("SELECT string_agg(filler, '') FROM wide"), Err(SqlError::OutOfMemory)));
}
