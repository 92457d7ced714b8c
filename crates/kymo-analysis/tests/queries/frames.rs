use kymo_analysis::timeline::{FrameTimes, frame_times};
use kymo_model::{FrameSetId, Sink, Span};
use kymo_testkit::record;

use crate::go_on;

#[test]
fn frame_times_come_in_parts_until_told_to_stop() {
    const FRAMES: i64 = 100_000;
    let loaded = record(|sink| {
        let set = sink.frame_set(1, "frame");
        (0..=FRAMES).for_each(|number| sink.frame_mark(set, 10 * number + if number > 70_000 { 40 } else { 0 }));
    });
    let (all, count) = ((FrameSetId(0), Span::ALL), |times: &FrameTimes| times.durations.sums().unwrap().count);
    let whole = frame_times(&loaded.trace, all, 20, go_on).unwrap();
    let worst: Vec<_> = whole.slowest.iter().take(2).map(|frame| frame.number).collect();
    assert_eq!((count(&whole), whole.late, worst), (FRAMES as u64, 1, vec![70_000, 0]));

    let stop = |share: f64, times: &FrameTimes| Err((share, count(times)));
    let (share, seen) = frame_times(&loaded.trace, all, 20, stop).unwrap_err();
    assert!(share < 1.0 && share == seen as f64 / FRAMES as f64, "{seen} frames at {share}");
}
