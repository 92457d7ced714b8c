//! Large traces are judged from their summaries. Tiny pages give small ones as deep an index.

use std::sync::{Arc, Mutex};

use kymo_analysis::diff::Verdict::*;
use kymo_analysis::diff::{Diff, DiffError, Scope, diff_within};
use kymo_ingest::Ingest;
use kymo_model::Span;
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
    diff_within(&base, &new, Scope { most_zones, ..Scope::default() }).unwrap()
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

#[test]
fn each_side_counts_what_starts_in_its_span() {
    let runs = [summarised(&Program { frames: 400, ..Program::quiet() }, 1)];
    let end = runs[0].span().end;
    let spans = [Span::new(0, end / 2), Span::new(end / 3, end - end / 7)];
    for most_zones in [0, 1200, u64::MAX] {
        let found = diff_within(&runs, &runs, Scope { spans, most_zones, ..Scope::default() }).unwrap();
        assert_eq!(changes(&found), []);
        let counts = found.histograms(row(&found, "draw")).map(|buckets| buckets.iter().map(|it| it.1).sum::<u64>());
        let query = |span| kymo_analysis::StatsQuery { span, filter: Some("draw".into()), ..Default::default() };
        assert_eq!(counts, spans.map(|span| kymo_analysis::stats(&runs[0], &query(span)).rows[0].count));
        assert!((row(&found, "draw").new.unwrap().calls - 1.0).abs() < 0.01);
        // It was allocated before the span, and is still held.
        assert_eq!(row(&found, "heap").new.unwrap().value, f64::from(1 << 20));
    }
    let beyond = Scope { spans: [Span::ALL, Span::new(2 * end, 3 * end)], ..Scope::default() };
    assert!(matches!(diff_within(&runs, &runs, beyond), Err(DiffError::NothingInRange(_))));
}

#[test]
fn a_diff_tells_its_progress_and_stops_when_told() {
    let runs = [summarised(&Program { frames: 400, ..Program::quiet() }, 1)];
    for limit in [0.0, 0.4, 0.8, 2.0] {
        let shares = Mutex::new(Vec::new());
        let goes_on = |share: f64| *shares.lock().unwrap().push_mut(share) < limit;
        let found = diff_within(&runs, &runs, Scope { goes_on: &goes_on, ..Scope::default() });
        assert_eq!(matches!(found, Err(DiffError::Stopped)), limit < 1.0);
        let shares = shares.into_inner().unwrap();
        assert!(shares.iter().filter(|&&share| share >= limit).count() <= 2, "each run is refused at most once");
        assert!(limit < 1.0 || (0.9..=1.0).contains(&shares.into_iter().fold(0.0, f64::max)));
    }
}
