//! The guide's queries give the right rows, and the reference is up to date.

use std::path::PathBuf;

use crate::rows_of_all;
use crate::system::everything;
use crate::traces::game;

fn page(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../docs", name].iter().collect()
}

#[test]
fn the_guides_queries_answer_their_questions() {
    let expected: [&[&str]; 16] = [
        &[
            "render|4|28000000|28000000",
            "collide|4|26000000|26000000",
            "load|3|22000000|22000000",
            "physics|4|38000000|12000000",
            "update|4|46000000|8000000",
        ],
        &["2|32000000|38000000"],
        &["main|0|update", "main|1|physics", "main|2|collide", "worker|0|load"],
        &["2|26000000", "0|4000000"],
        &["collide|23000000", "physics|3000000"],
        &["0|update|game.rs|10", "1|physics|game.rs|20"],
        &["physics|4|26000000"],
        &["b.png|4000|10000000", "a.png|1000|10000000"],
        &["0|6000000", "1|4000000", "2|12000000"],
        &["contact buffer full|update", "contact buffer full|physics", "contact buffer full|collide"],
        &["100.0|16000000.0", "900.0|38000000.0"],
        &["worker|wait|60000000"],
        &["jobs|thread 10|thread 11|30", "jobs|thread 11|thread 10|7"],
        &["NULL|NULL|100"],
        &["11|6|1"],
        &["runs/1/game.kymo|4|26000000", "runs/2/game.kymo|4|9000000"],
    ];
    let guide = std::fs::read_to_string(page("sql.md")).unwrap();
    let queries: Vec<&str> = guide.split("```sql").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert_eq!(queries.len(), expected.len());
    let traces = [game("runs/1/game.kymo", 22), game("runs/2/game.kymo", 5)];
    let system = [everything()];
    for (index, (query, expected)) in queries.into_iter().zip(expected).enumerate() {
        let files = match index {
            ..12 => &traces[..1],
            12..15 => &system[..],
            _ => &traces[..],
        };
        assert_eq!(rows_of_all(files, query), expected, "{query}");
    }
}

#[test]
fn the_reference_is_up_to_date() {
    let (path, reference) = (page("sql-reference.md"), kymo_sql::reference_markdown());
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(&path, &reference).unwrap();
    }
    let is_fresh = std::fs::read_to_string(path).unwrap().lines().eq(reference.lines());
    assert!(is_fresh, "run: UPDATE_REFERENCE=1 cargo test -p kymo-sql reference");
}
