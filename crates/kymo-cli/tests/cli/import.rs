//! Commands on `.tracy` files, against what tracy-csvexport prints for them.

use std::path::{Path, PathBuf};
use std::process::Command;

use kymo_model::Sink;
use kymo_testkit::{Scratch, site};

use crate::{KYMO, Ran, kymo};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../kymo-import/tests/fixtures").join(name)
}

fn command(cache: &Path, words: &[&str], file: &Path) -> Command {
    let mut command = Command::new(KYMO);
    command.env("KYMO_CACHE", cache).env_remove("KYMO_CACHE_MB").args(words).arg(file);
    command
}

/// Runs `kymo WORDS... FILE` with a cache of its own.
pub fn importing(words: &[&str], file: &Path) -> Ran {
    Ran::of(&mut command(tempfile::tempdir().unwrap().path(), words, file))
}

/// The heading, and then the rows in no order, each cut down to some columns.
fn table(csv: &str, columns: impl Iterator<Item = usize> + Clone) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(csv.as_bytes());
    // Tracy does not quote a text of several lines.
    let records = reader.records().map(Result::unwrap).filter(|record| record.len() > 1);
    let mut rows: Vec<Vec<_>> =
        records.map(|row| columns.clone().map(|column| row[column].to_owned()).collect()).collect();
    rows[1..].sort();
    rows
}

fn tracys(name: &Path) -> String {
    std::fs::read_to_string(name).unwrap()
}

fn check_tracy_csv(trace: &Path) {
    // Tracy's deviation of self times mixes in whole durations.
    for (extension, option, columns) in [("zones.csv", None, 0..10), ("self.csv", Some("--self"), 0..9)] {
        if trace.with_extension(extension).exists() {
            let words: Vec<_> = ["stats", "--format", "tracy-csv"].into_iter().chain(option).collect();
            let (ours, theirs) = (importing(&words, trace).out, tracys(&trace.with_extension(extension)));
            assert_eq!(table(&ours, columns.clone()), table(&theirs, columns), "{}", trace.display());
        }
    }
}

#[test]
fn tracy_csv_has_the_values_of_tracy_csvexport() {
    let corpus = std::env::var_os("KYMO_CORPUS").map(|corpus| Path::new(&corpus).join("tracy"));
    for folder in corpus.into_iter().chain([fixture("")]) {
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths
            .filter(|path| path.extension().is_some_and(|end| end == "tracy"))
            .for_each(|trace| check_tracy_csv(&trace));
    }
}

#[test]
fn tracy_csv_keeps_names_as_text_and_leaves_out_zones_that_took_no_time() {
    let trace = Scratch::with(|sink| {
        let track = sink.thread(1, 1);
        for (name, start, end) in
            [("Query<A, B>", 0, 30), ("Query<A, B>", 30, 30), ("=cmd()", 40, 50), ("none", 100, 100)]
        {
            let site = site(sink, name);
            sink.begin(track, start, site);
            sink.end(track, end);
        }
    });
    let ran = kymo(&["stats", "--format", "tracy-csv"], &trace.path);
    let rows = ["\"Query<A, B>\",,0,30,30.000000,1,30,30,30,0.000000", "'=cmd(),,0,10,10.000000,1,10,10,10,0.000000"];
    assert_eq!(ran.out.lines().skip(1).collect::<Vec<_>>(), rows);

    let misuses = [
        &["info", "--format", "tracy-csv"][..],
        &["stats", "--self"],
        &["stats", "--format", "tracy-csv", "--by", "x"],
    ];
    assert_eq!(misuses.map(|words| kymo(words, &trace.path).status), [2; 3]);
}

#[test]
fn a_trace_goes_by_the_users_name_for_it_when_imported_and_when_cached() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, path) = (folder.path().join("cache"), folder.path().join("cut.bin"));
    std::fs::write(&path, &std::fs::read(fixture("everything-v0.10.tracy")).unwrap()[..60_000]).unwrap();
    for _ in 0..2 {
        let ran = Ran::of(&mut command(&cache, &["stats", "--format", "json", "--filter", "collide"], &path));
        assert_eq!(ran.json()[0]["count"], 360);
        assert!(ran.err.starts_with(&format!("kymo: warning: {}: file_cut", path.display())), "{}", ran.err);
        assert_eq!((ran.err.lines().count(), cache.read_dir().unwrap().count()), (1, 1));
    }
    assert_eq!(
        Ran::of(&mut command(&cache, &["info", "--format", "json"], &path)).json()["file"],
        path.to_str().unwrap()
    );
}

#[test]
fn the_cache_can_be_off_or_unwritable() {
    let (scratch, trace) = (Scratch::with(|_| {}), fixture("everything-v0.14.0.tracy"));
    let unwritable = Ran::of(&mut command(&scratch.path, &["info", "--format", "json"], &trace));
    assert!(unwritable.err.contains("is not cached") && unwritable.json()["frames"] != 0, "{}", unwritable.err);

    let cache = scratch.folder.path().join("cache");
    let [off, wrong] =
        ["0", "lots"].map(|limit| Ran::of(command(&cache, &["stats"], &trace).env("KYMO_CACHE_MB", limit)));
    assert_eq!((off.status, off.err.as_str(), cache.exists()), (0, "", false));
    assert_eq!((wrong.status, wrong.err.contains("KYMO_CACHE_MB")), (2, true));
}

#[cfg(feature = "sql")]
#[test]
fn the_documented_queries_give_the_other_outputs_of_tracy_csvexport() {
    let (page, cache) = (include_str!("../../../../docs/from-tracy.md"), tempfile::tempdir().unwrap());
    let run = |flag: &str| {
        let query = page.split_once(&format!("### `{flag}")).unwrap().1.split("```").nth(1).unwrap();
        let words = ["sql", query.trim_start_matches("sql"), "--format", "csv"];
        let ran = Ran::of(&mut command(cache.path(), &words, &fixture("everything-v0.14.0.tracy")));
        assert_eq!(ran.status, 0, "{}", ran.err);
        ran.out
    };
    let theirs = |name: &str| tracys(&fixture(&format!("everything-v0.14.0.{name}.csv")));

    assert_eq!(table(&run("-g"), 0..4), table(&theirs("gpu"), 0..4));
    assert_eq!(table(&run("-t"), 0..5), table(&theirs("truncated"), [0, 1, 2, 10, 11].into_iter()));
    let mut zones = table(&theirs("unwrapped"), 0..5);
    zones.retain(|row| !row[1].is_empty());
    assert_eq!(table(&run("-u"), 0..5), zones);

    let points = |table: Vec<Vec<String>>| {
        let rows = table.into_iter().filter(|row| ["entities", "load", "heap"].contains(&row[0].as_str()));
        rows.map(|row| (row[..2].join(","), row[2].parse::<f64>().unwrap())).collect::<Vec<_>>()
    };
    let ours = points(table(&run("-p"), 0..3));
    assert_eq!((ours.len(), ours), (180, points(table(&theirs("unwrapped"), [0, 3, 6].into_iter()))));

    let (messages, all) = (run("-m").replace("[Tracy] ", ""), theirs("messages"));
    let mut all = all.lines();
    assert!(messages.lines().count() > 17 && messages.lines().all(|line| all.any(|other| other == line)), "{messages}");
}
