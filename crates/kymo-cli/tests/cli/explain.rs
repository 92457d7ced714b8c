//! `kymo explain`.

use kymo_model::Sink;
use kymo_testkit::{Scratch, site};

use crate::kymo;

const MS: i64 = 1_000_000;
const HOSTILE: &str = "=<b>|\u{1b}[2J";

/// Frames of 10 ms, but for two in which a zone with an awkward name is slow.
fn game(frames: i64) -> Scratch {
    Scratch::with(|sink| {
        let (main, set, work) = (sink.thread(1, 1), sink.frame_set(1, "frame"), site(sink, HOSTILE));
        let mut now = 0;
        sink.frame_mark(set, now);
        for frame in 0..frames {
            sink.begin(main, now, work);
            now += if frame % 10 == 3 { (37 + frame) * MS } else { 10 * MS };
            sink.end(main, now);
            sink.frame_mark(set, now);
        }
    })
}

#[test]
fn hitches_with_one_cause_are_grouped_and_names_stay_text() {
    let trace = game(20);
    let note = kymo(&["explain"], &trace.path).out;
    let expected = "2 of 20 frames took over 1.5 times the usual 10.0ms.\n\n\
        Frame 13 took 50.0ms, against a usual 10.0ms.\n   \
        40.0ms  `=<b>|\\u{1b}[2J` ran slower: 50.0ms of its own, against a usual 10.0ms.\n  \
        With the same first cause: 3 (40.0ms).\n";
    assert!(note.starts_with(expected), "{note}");
    assert!(kymo(&["explain", "--format", "markdown"], &trace.path).out.contains(r"- 40.0ms: **=\<b\>\|"));
    assert!(kymo(&["explain", "--format", "csv"], &trace.path).out.contains("slower,'=<b>|"));
}

#[test]
fn json_has_an_object_for_each_frame_or_zone() {
    let trace = game(20);
    for (options, count) in [(&["--frame", "3"][..], 1), (&["--zone", HOSTILE, "--to", "120ms"], 1), (&[], 2)] {
        let all = kymo(&[&["explain", "--format", "json"], options].concat(), &trace.path).json();
        let (last, cause) = (&all[count - 1], &all[count - 1]["causes"][0]);
        assert_eq!(all.as_array().unwrap().len(), count);
        assert_eq!(
            [&last["number"], &last["dur_ns"], &last["typical_ns"], &cause["excess_ns"]],
            [3, 40 * MS, 10 * MS, 30 * MS]
        );
        assert_eq!([&cause["kind"], &cause["name"]], ["slower", HOSTILE]);
    }
}

#[test]
fn too_little_to_go_by_is_said_plainly() {
    let zones_alone = Scratch::with(|sink| {
        let (main, request) = (sink.thread(1, 1), site(sink, "request"));
        for time in 0..9 {
            sink.begin(main, 2 * time, request);
            sink.end(main, 2 * time + 1);
        }
    });
    for (trace, advice) in [(game(4), "only 4. Record for longer"), (zones_alone, "try --zone \"request\"")] {
        let ran = kymo(&["explain"], &trace.path);
        assert!((ran.status, ran.out.as_str()) == (2, "") && ran.err.contains(advice), "{}", ran.err);
    }
}

/// Each thread is named `worker`, and has requests of these lengths in milliseconds.
fn workers(threads: &[&[i64]]) -> Scratch {
    Scratch::with(|sink| {
        let request = site(sink, "request");
        for (tid, lengths) in (1..).zip(threads) {
            let track = sink.thread(1, tid);
            sink.name_track(track, "worker");
            for (index, length) in (0..).zip(*lengths) {
                sink.begin(track, index * 1000 * MS, request);
                sink.end(track, (index * 1000 + length) * MS);
            }
        }
    })
}

#[test]
fn slow_instances_near_the_median_are_not_taken_for_usual() {
    let trace = workers(&[&[1, 1, 1, 1, 60, 96, 98, 99, 119]]);
    let all = kymo(&["explain", "--format", "json", "--zone", "request"], &trace.path).json();
    assert_eq!([&all[0]["typical_ns"], &all[0]["causes"][0]["excess_ns"]], [60 * MS, 59 * MS]);
}

#[test]
fn a_name_that_threads_share_is_refused() {
    let trace = workers(&[&[1; 5], &[1, 1, 9, 1, 1]]);
    let explain = |thread| kymo(&["explain", "--format", "json", "--zone", "request", "--thread", thread], &trace.path);
    assert!(explain("worker").err.contains("give an id, such as 1 or 2"));
    assert_eq!(explain("2").json()[0]["dur_ns"], 9 * MS);
}
