//! The Parquet data set. `scripts/check_parquet.py` reads one with other engines.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use datafusion::arrow::util::display::array_value_to_string;
use datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use kymo_model::Span;
use kymo_sql::{SqlError, write_parquet};

use crate::rows;
use crate::traces::{MS, game, pairs};

/// Everything under a folder, with the bytes of the files.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        found.extend(if path.is_dir() { contents(&path) } else { BTreeMap::new() });
        found.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    found
}

/// The rows of a partition, sorted, as [`rows`] gives them but for `trace`.
fn read(partition: &Path) -> Vec<String> {
    let mut rows = Vec::new();
    for path in contents(partition).into_keys() {
        for batch in ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap().build().unwrap() {
            let batch = batch.unwrap();
            rows.extend((0..batch.num_rows()).map(|row| {
                let values = batch
                    .columns()
                    .iter()
                    .map(|it| if it.is_null(row) { "NULL".into() } else { array_value_to_string(it, row).unwrap() });
                values.collect::<Vec<_>>().join("|")
            }));
        }
    }
    rows.sort();
    rows
}

#[test]
fn every_table_holds_the_rows_that_sql_gives() {
    let (traces, folder) = ([game("runs/é 1=%.kymo", 22)], tempfile::tempdir().unwrap());
    write_parquet(&traces, folder.path(), Span::ALL, false).unwrap();
    for table in kymo_sql::tables().iter().map(|table| table.name).filter(|&name| name != "sites") {
        let mut expected = rows(&traces[0], &format!("SELECT * EXCLUDE (trace) FROM {table}"));
        expected.sort();
        assert_eq!(read(&folder.path().join(table).join("trace=runs%2Fé%201%3D%25.kymo")), expected, "{table}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), kymo_sql::tables().len() - 1);
}

#[test]
fn a_large_table_is_written_in_parts_that_share_no_row() {
    let folder = tempfile::tempdir().unwrap();
    write_parquet(&[pairs(70_000)], folder.path(), Span::ALL, false).unwrap();
    let mut rows = read(&folder.path().join("zones/trace=t.kymo"));
    assert_eq!(rows.len(), 140_000);
    rows.dedup();
    assert_eq!(rows.len(), 140_000);
}

#[test]
fn a_trace_is_replaced_only_on_request_and_others_stay() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, [a, b, c]) = (folder.path(), ["a.kymo", "b.kymo", "c.kymo"].map(|name| game(name, 22)));
    write_parquet(&[a], folder, Span::ALL, false).unwrap();
    write_parquet(std::slice::from_ref(&b), folder, Span::ALL, false).unwrap();
    let before = contents(folder);
    let refused = write_parquet(&[c, b.clone()], folder, Span::ALL, false);
    assert!(matches!(refused, Err(SqlError::AlreadyThere { trace, .. }) if trace == "b.kymo"));
    assert!(contents(folder) == before);

    write_parquet(&[b], folder, Span::at(40 * MS), true).unwrap();
    let count = |partition: &str| read(&folder.join(partition)).len();
    assert_eq!(["zones/trace=a.kymo", "zones/trace=b.kymo", "tracks/trace=b.kymo"].map(count), [20, 4, 2]);
    assert!(contents(folder).keys().eq(before.keys()));
}

#[test]
fn a_failure_leaves_the_data_set_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_parquet(&[game("a.kymo", 22)], folder, Span::ALL, false).unwrap();
    fs::remove_dir_all(folder.join("messages")).unwrap();
    fs::write(folder.join("messages"), "in the way").unwrap();
    let before = contents(folder);
    for name in ["a.kymo", "b.kymo", &"long/".repeat(50)] {
        assert!(matches!(write_parquet(&[game(name, 5)], folder, Span::ALL, true), Err(SqlError::Write { .. })));
        assert!(contents(folder) == before, "{name}");
    }
}
