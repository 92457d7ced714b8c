//! Each kind of change, and bad input.

use kymo_analysis::diff::Verdict::*;
use kymo_analysis::diff::{DiffError, Kind, Measure, diff};
use kymo_model::{Sink, Span};

use crate::program::{Program, changes, row, trace};

#[test]
fn a_slow_child_ranks_first_and_its_parent_is_not_blamed() {
    let found = Program::quiet().against(&Program::quiet().with("ai", |it| it.ns *= 6.0), 5);
    assert_eq!(changes(&found), [("ai", Worse), ("frame", Worse)]);
    let (ai, update) = (row(&found, "ai"), row(&found, "update"));
    assert!((270e3..310e3).contains(&ai.effect), "{ai:?}");
    assert!(ai.regressed_above(400.0) && !ai.regressed_above(600.0));
    assert!(update.new.unwrap().mean_ns > 3.0 * update.base.unwrap().mean_ns);

    let [base, new] = found.histograms(ai);
    assert_eq!([&base, &new].map(|side| side.iter().map(|bucket| bucket.1).sum::<u64>()), [300, 300]);
    assert!(base.last().unwrap().0 < new[0].0);
}

#[test]
fn more_calls_cost_more_per_frame_but_a_longer_run_does_not() {
    let found =
        Program::quiet().against(&Program { frames: 200, ..Program::quiet().with("input", |it| it.calls = 2) }, 5);
    assert_eq!(changes(&found)[0], ("input", Worse));
    assert_eq!(changes(&found).iter().filter(|change| change.0 != "frame").count(), 1);
    assert!((found.rows[0].calls_change.unwrap().percent() - 100.0).abs() < 4.0);

    let split = Program::quiet().with("input", |it| (it.calls, it.ns) = (2, it.ns / 2.0));
    assert_eq!(changes(&Program::quiet().against(&split, 5)), []);
}

#[test]
fn without_frames_on_both_sides_zones_are_compared_per_call() {
    let new = Program { marks_frames: false, ..Program::quiet().with("input", |it| it.calls = 3) };
    let found = Program::quiet().against(&new.with("hud", |it| it.ns /= 2.0), 1);
    assert_eq!(changes(&found), [("hud", Better), ("frame", Vanished)]);
    assert!(found.frame_set.is_none() && !found.knows_run_noise());
}

#[test]
fn a_shift_in_all_zones_is_a_regression_of_its_own() {
    let found = Program::quiet().against(&Program::quiet().with("*", |it| it.ns *= 1.2), 5);
    assert!(found.rows[0].kind == Kind::Common && found.rows[0].regressed_above(15.0));
    assert!(row(&found, "hud").regressed_above(10.0));
}

#[test]
fn doubled_zones_are_found_in_single_runs_however_many_they_are() {
    for doubled in 1..=8 {
        let mut new = Program::quiet();
        new.parts[..doubled].iter_mut().for_each(|part| part.ns *= 2.0);
        let found = Program::quiet().against(&new, 1);
        for (index, part) in new.parts.iter().enumerate() {
            assert_eq!(row(&found, &part.site.name).verdict, if index < doubled { Worse } else { Same }, "{doubled}");
        }
    }
}

#[test]
fn a_slower_tail_shows_in_the_mean() {
    let base = Program { frames: 240, ..Program::quiet() };
    let found = base.against(&base.clone().with("cull", |it| it.hitch = 11.0), 5);
    assert_eq!((changes(&found), found.rows[0].measure), (vec![("cull", Worse)], Measure::Mean));
}

#[test]
fn a_higher_peak_is_a_regression() {
    let found = Program::quiet().against(&Program { peak_bytes: 3 << 19, ..Program::quiet() }, 1);
    assert_eq!((changes(&found), found.rows[0].effect.round()), (vec![("heap", Worse)], f64::from(1 << 19)));
}

#[test]
fn removing_a_zone_does_not_slow_its_parent() {
    let new = Program::quiet().with("ai", |it| it.calls = 0).with("update", |it| it.ns += 6e4);
    let found = Program::quiet().against(&new, 5);
    assert_eq!((row(&found, "ai").verdict, row(&found, "update").verdict), (Vanished, Absorbed));
}

#[test]
fn lost_events_are_not_fewer_calls() {
    let lossy = trace(|sink| {
        Program::quiet().write(sink, 7);
        let (track, set) = (sink.thread(1, 1), sink.frame_set(1, "frame"));
        sink.lost(track, Span::new(44_000_000, 300_000_000), 0);
        (0..300).for_each(|frame| sink.frame_mark(set, 45_000_000 + frame * 700_000));
    });
    let found = diff(&Program::quiet().runs(1, 1), &[lossy]).unwrap();
    assert!(found.has_losses && changes(&found).is_empty() && row(&found, "hud").calls_change.is_none());
}

#[test]
fn a_few_instances_need_repeated_runs() {
    let base = Program { frames: 1, ..Program::quiet() };
    let new = base.clone().with("hud", |it| it.ns *= 3.0);
    assert_eq!(row(&base.against(&new, 1), "hud").verdict, TooFew);
    assert_eq!(changes(&base.against(&new, 5)), [("hud", Worse)]);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let other = Program { marks_frames: false, peak_bytes: 0, ..Program::quiet().with("*", |it| it.site.name += "2") };
    let (game, other) = (Program::quiet().runs(1, 1), other.runs(1, 1));
    assert!(matches!(diff(&game, &[]), Err(DiffError::NoRuns)));
    assert!(matches!(diff(&game, &[trace(|_| {})]), Err(DiffError::Nothing(_))));
    assert!(matches!(diff(&game, &other), Err(DiffError::Unrelated(..))));
    assert!(matches!(diff(&game, &[game[0].clone(), other[0].clone()]), Err(DiffError::Mixed(..))));
}

#[test]
fn an_uneven_shift_may_be_the_machine_unless_the_runs_took_turns() {
    let mut slow = Program::quiet();
    let factors = [1.0, 1.03, 1.1, 1.2, 1.22, 1.28, 1.35, 1.45];
    slow.parts.iter_mut().zip(factors).for_each(|(part, factor)| part.ns *= factor);
    assert_eq!(changes(&Program::quiet().against(&slow, 5)), []);

    let [base, new] = [(Program::quiet(), 0), (slow, 1)].map(|(program, side)| {
        let run = |start| {
            trace(|sink| {
                sink.origin(start);
                program.write(sink, start as u64);
            })
        };
        (0..5).map(|turn| run(turn * 2 + side)).collect::<Vec<_>>()
    });
    assert_eq!(changes(&diff(&base, &new).unwrap())[0], ("all zones", Worse));
}

#[test]
fn phases_that_both_runs_go_through_are_not_noise() {
    let growing = |factor: i64| {
        trace(|sink| {
            let (track, site) = (sink.thread(1, 1), kymo_testkit::site(sink, "grow"));
            for call in 1..=100 {
                sink.begin(track, call * 1_000_000, site);
                sink.end(track, call * 1_000_000 + call * call * 40 * factor);
            }
        })
    };
    assert_eq!(changes(&diff(&[growing(1)], &[growing(2)]).unwrap()), [("grow", Worse)]);
}
