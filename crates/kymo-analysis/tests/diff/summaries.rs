//! Large traces are judged from their summaries. Tiny pages give small ones as deep an index.

use std::sync::Arc;

use kymo_analysis::diff::Verdict::*;
use kymo_analysis::diff::{Diff, diff_decoding};
use kymo_ingest::Ingest;
use kymo_store::{Entry, Reader, Table, Trace, Tuning};
use kymo_testkit::Scratch;

use crate::program::{Program, changes, row};

fn summarised(program: &Program, seed: u64) -> Arc<Trace> {
    let scratch = Scratch::default();
    let tuning = Tuning { page_rows: 32, leaf_rows: 64, least_summary_gain: 0, ..Tuning::default() };
    let mut sink = Ingest::create_tuned(&scratch.path, tuning).unwrap();
    program.write(&mut sink, seed);
    sink.finish().unwrap();
    let trace = Reader::open(&scratch.path).unwrap().trace();
    assert!(trace.roots(Table::ZONES).iter().any(Entry::has_stats));
    trace
}

fn against_plain(name: &str, factor: f64, hitch: f64, runs: u64, most_zones: u64) -> Diff {
    let base = Program { frames: 400, ..Program::quiet().with("ai", |it| it.hitch = 30.0) };
    let new = base.clone().with(name, |it| it.ns *= factor).with("ai", |it| it.hitch = hitch);
    let [base, new] = [(base, 0), (new, 50)]
        .map(|(program, seed)| (0..runs).map(|run| summarised(&program, seed + run)).collect::<Vec<_>>());
    diff_decoding(&base, &new, most_zones).unwrap()
}

#[test]
fn summaries_show_changes_in_children_and_in_parents() {
    for (name, most_zones) in [("physics", 0), ("update", 0), ("update", 1200)] {
        assert_eq!(changes(&against_plain(name, 2.0, 30.0, 1, most_zones)), [(name, Worse)]);
        let found = against_plain(name, 1.3, 30.0, 5, most_zones);
        assert_eq!(changes(&found), [(name, Worse)]);
        assert!((found.rows[0].change.unwrap().percent() - 30.0).abs() < 5.0);
    }
}

#[test]
fn a_child_that_lost_its_hitches_does_not_make_its_parent_slower() {
    let found = against_plain("", 1.0, 1.0, 5, 0);
    assert_eq!([row(&found, "ai").verdict, row(&found, "update").verdict], [Better, Same]);
}
