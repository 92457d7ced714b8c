//! Counts and sums by site come from summaries, and are those of the zones.

use crate::traces::{forest, trace};
use crate::{rows, rows_of_all};

const SUMS: &str =
    "count(*), count(dur_ns), sum(dur_ns), sum(self_ns), min(dur_ns), max(dur_ns), avg(dur_ns), avg(self_ns)";

#[test]
fn sums_by_site_read_no_zones_and_are_the_same() {
    let traces = [forest("a.kymo", 1, 20_000), forest("b.kymo", 2, 3000), trace(|_| {})];
    let from_summaries = [
        format!("SELECT name, {SUMS} FROM ZONES GROUP BY name ORDER BY 1"),
        format!("SELECT {SUMS} FROM ZONES"),
        format!("SELECT {SUMS} FROM ZONES WHERE name = 'nobody'"),
        format!(
            "SELECT trace, z.file, line, function, {SUMS} FROM ZONES z WHERE z.name ~ '[13]$' GROUP BY ALL ORDER BY 1"
        ),
        "SELECT upper(name) AS loud FROM ZONES GROUP BY 1 HAVING count(*) > 5 ORDER BY sum(dur_ns), loud".into(),
        "SELECT max(calls) FROM (SELECT count(*) AS calls FROM ZONES GROUP BY name)".into(),
        "SELECT id FROM tracks WHERE id * 1000 < (SELECT max(dur_ns) FROM ZONES) ORDER BY 1".into(),
    ];
    let from_zones = [
        "SELECT name, count(*) FROM ZONES WHERE depth = 1 GROUP BY name ORDER BY 1",
        "SELECT track_id, count(*) FROM ZONES GROUP BY 1 ORDER BY 1",
        "SELECT count(DISTINCT dur_ns) FROM ZONES",
        "SELECT count(*) FILTER (WHERE depth = 0) FROM ZONES",
        "SELECT count(NULL), sum(dur_ns) FROM ZONES",
        "SELECT max(self_ns) FROM ZONES",
        "SELECT sum(line), count(name) FROM ZONES",
        "SELECT name, count(*) FROM ZONES GROUP BY ROLLUP (name) ORDER BY 1",
        "SELECT count(*) FROM ZONES z WHERE EXISTS (SELECT 1 FROM tracks t WHERE t.id = z.depth)",
    ];
    let queries = from_summaries.iter().map(|sql| (&**sql, true)).chain(from_zones.map(|sql| (sql, false)));
    for (sql, is_summarised) in queries {
        let [direct, by_rows] = ["zones", "(SELECT * FROM zones LIMIT 1000000)"].map(|from| sql.replace("ZONES", from));
        let expected = rows_of_all(&traces, &by_rows);
        assert!(!expected.is_empty(), "{sql}");
        assert_eq!(rows_of_all(&traces, &direct), expected, "{sql}");
        let plan = rows(&traces[0], &format!("EXPLAIN {direct}")).concat();
        assert_eq!(plan.contains("table=zones"), !is_summarised, "{plan}");
    }
}
