//! `kymo diff`.

use std::path::Path;
use std::process::{Command, Stdio};

use kymo_model::Sink;
use kymo_testkit::{Scratch, site};

use crate::{KYMO, Ran};

const HOSTILE: &str = "=draw|<b>\x1b[2J";

/// Frames of four zones, of which the last takes `percent` of its usual time.
fn game(frames: i64, percent: i64) -> Scratch {
    Scratch::with(|sink| {
        let (track, set, mut now) = (sink.thread(1, 1), sink.frame_set(1, "frame"), 0);
        for frame in 0..frames {
            for (name, percent) in [("input", 100), ("physics", 100), ("audio", 100), (HOSTILE, percent)] {
                let site = site(sink, name);
                sink.begin(track, now, site);
                now += (1000 + frame % 7) * percent;
                sink.end(track, now);
            }
            sink.frame_mark(set, now);
        }
    })
}

fn folder_of(run: &Scratch) -> &Path {
    for copy in 0..4 {
        std::fs::copy(&run.path, run.folder.path().join(format!("{copy}.kymo"))).unwrap();
    }
    run.folder.path()
}

fn diff(base: &Path, new: &Path, options: &[&str]) -> Ran {
    Ran::of(Command::new(KYMO).arg("diff").args([base, new]).args(options))
}

#[test]
fn a_doubling_fails_the_check_with_one_run_a_side() {
    let (base, new) = (game(50, 100), game(50, 200));
    let ran = diff(&base.path, &new.path, &["--fail-above", "10%"]);
    assert_eq!(ran.status, 1, "{}", ran.err);
    assert!(ran.out.contains("run-to-run noise is unknown") && !(ran.out + &ran.err).contains('\x1b'));
    assert_eq!(diff(&base.path, &new.path, &["--fail-above", "150"]).status, 0);
    assert_eq!(diff(&new.path, &base.path, &["--fail-above", "0"]).status, 0);
    assert_eq!(diff(&base.path, &new.path, &["--fail-above", "nan"]).status, 2);

    let beyond = diff(&base.path, &new.path, &["--from", "1h"]);
    assert!(beyond.status == 2 && beyond.err.contains("in that range"), "{}", beyond.err);

    let rows = diff(&base.path, &new.path, &["--format", "json"]).json();
    assert_eq!([&rows[0]["name"], &rows[0]["verdict"], &rows[0]["unit"]], [HOSTILE, "slower", "ns_per_frame"]);
    assert!((rows[0]["change_percent"].as_f64().unwrap() - 100.0).abs() < 2.0);
    assert!(diff(&base.path, &new.path, &["--format", "csv"]).out.contains("\n'=draw"));
    assert!(diff(&base.path, &new.path, &["--format", "markdown"]).out.contains(r"| =draw\|\<b\>"));
}

#[test]
fn a_closed_pipe_does_not_pass_the_check() {
    let (base, new) = (game(50, 100), game(50, 200));
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = Command::new(KYMO);
    command.args(["diff", "--fail-above", "10"]).args([&base.path, &new.path]).stdout(closed).stderr(Stdio::null());
    assert_eq!(command.status().unwrap().code(), Some(1));
}

#[test]
fn folders_find_smaller_changes_and_name_stray_files() {
    let (base, new) = (game(50, 100), game(50, 115));
    assert_eq!(diff(&base.path, &new.path, &["--fail-above", "5"]).status, 0);
    std::fs::write(base.folder.path().join("notes.txt"), "not a trace").unwrap();
    let ran = diff(folder_of(&base), folder_of(&new), &["--fail-above", "5"]);
    assert_eq!(ran.status, 1);
    assert!(ran.out.starts_with("1 worse, from 5 runs of the base and 5 runs") && !ran.out.contains("unknown"));
    assert!(ran.err.contains("skipped") && ran.err.contains("notes.txt"), "{}", ran.err);
}

#[test]
fn bad_input_gets_a_plain_statement() {
    let (brief, blank, empty) = (game(2, 100), Scratch::with(|_| {}), Scratch::default());
    for (new, words) in [(&*blank.path, "has no finished zones"), (empty.folder.path(), "holds no traces")] {
        let ran = diff(&brief.path, new, &[]);
        assert!(ran.status == 2 && ran.err.contains(words), "{}", ran.err);
    }
    assert!(diff(&brief.path, &brief.path, &[]).out.contains("too few instances"));
    assert_eq!(diff(&brief.path, &brief.path, &["--fail-above", "5"]).status, 2);
}
