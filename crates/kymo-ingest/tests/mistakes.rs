//! No mistake in a program's instrumentation ends a recording, and each is counted.

use kymo_model::zone::{MAX_DEPTH, MAX_TEXT_BYTES};
use kymo_model::*;
use kymo_testkit::{LoadedZone, Scratch, record, site};

fn outline(zones: &[LoadedZone]) -> Vec<(&str, u16, Time, Time, ZoneStatus)> {
    zones.iter().map(|zone| (zone.name.as_str(), zone.depth, zone.start, zone.end, zone.status)).collect()
}

fn message(track: TrackId, text: Vec<u8>) -> Message {
    Message { track, time: 0, severity: Severity::Info, colour: None, stack: None, text }
}

#[test]
fn an_end_with_no_begin_is_one_anomaly_and_later_zones_are_exact() {
    let loaded = record(|sink| {
        let (track, a) = (sink.thread(1, 1), site(sink, "a"));
        sink.end(track, 5);
        sink.begin(track, 10, a);
        sink.end(track, 17);
    });
    assert_eq!(outline(&loaded.zones), [("a", 0, 10, 17, ZoneStatus::Complete)]);
    assert_eq!(loaded.anomaly_counts(), [("unmatched_end", 1)]);
    assert_eq!((loaded.anomalies[0].first_track, loaded.anomalies[0].first_time), (Some(TrackId(0)), Some(5)));
}

#[test]
fn zones_that_overlap_without_nesting_both_keep_their_times() {
    let loaded = record(|sink| {
        let (track, [outer, a, b]) = (sink.thread(1, 1), ["outer", "a", "b"].map(|name| site(sink, name)));
        sink.begin(track, 0, outer);
        sink.begin(track, 0, a);
        sink.begin(track, 3, b);
        sink.end_site(track, 5, a);
        sink.end_site(track, 7, b);
        sink.end_site(track, 10, outer);
    });
    let complete = ZoneStatus::Complete;
    assert_eq!(
        outline(&loaded.zones),
        [("outer", 0, 0, 10, complete), ("a", 1, 0, 5, complete), ("b", 2, 3, 7, complete)]
    );
    assert_eq!(loaded.zones.iter().map(|zone| zone.self_ns).collect::<Vec<_>>(), [3, 3, 4]);
    assert_eq!(loaded.anomaly_counts(), [("misnested_end", 1)]);
}

#[test]
fn a_clock_that_steps_back_or_leaps_gives_no_negative_or_wrapped_duration() {
    let loaded = record(|sink| {
        let (track, a) = (sink.thread(1, 1), site(sink, "a"));
        for (start, end) in [(100, 40), (50, 120), (130, Time::MAX), (Time::MIN, 140)] {
            sink.begin(track, start, a);
            sink.end(track, end);
        }
    });
    let spans: Vec<_> = loaded.zones.iter().map(|zone| (zone.start, zone.end)).collect();
    assert_eq!(spans, [(100, 100), (100, 120), (130, 130), (130, 140)]);
    assert_eq!(loaded.anomaly_counts(), [("clock_went_back", 2), ("time_out_of_range", 2)]);
}

#[test]
fn the_longest_possible_zone_is_exact() {
    let loaded = record(|sink| {
        let (track, a) = (sink.thread(1, 1), site(sink, "a"));
        sink.begin(track, 1 - TIME_LIMIT, a);
        sink.end(track, TIME_LIMIT - 1);
    });
    assert_eq!(outline(&loaded.zones), [("a", 0, 1 - TIME_LIMIT, TIME_LIMIT - 1, ZoneStatus::Complete)]);
}

#[test]
fn a_zone_that_is_open_at_the_end_is_unfinished_and_keeps_its_notes() {
    let loaded = record(|sink| {
        let (track, a) = (sink.thread(1, 1), site(sink, "a"));
        sink.begin(track, 10, a);
        sink.flush().unwrap();
        sink.annotate(track, Note::Text(b"one"));
        sink.annotate(track, Note::Text(b"two"));
        sink.message(Message { time: 90, ..message(track, Vec::new()) });
    });
    assert_eq!(outline(&loaded.zones), [("a", 0, 10, 90, ZoneStatus::Unfinished)]);
    assert_eq!(loaded.zones[0].text.as_deref(), Some("one\ntwo"));
    assert_eq!(loaded.anomaly_counts(), [("unfinished_zone", 1)]);
}

#[test]
fn after_a_loss_a_zone_without_its_begin_is_partial_and_the_others_keep_their_depth() {
    let loaded = record(|sink| {
        let (track, [a, b, c]) = (sink.thread(1, 1), ["a", "b", "c"].map(|name| site(sink, name)));
        sink.begin(track, 0, a);
        sink.lost(track, Span::new(10, 50), 1);
        sink.begin(track, 60, c);
        sink.end_site(track, 70, c);
        sink.end_site(track, 80, b);
    });
    let expected = [
        ("a", 0, 0, 10, ZoneStatus::Unfinished),
        ("b", 0, 50, 80, ZoneStatus::Partial),
        ("c", 1, 60, 70, ZoneStatus::Complete),
    ];
    assert_eq!(outline(&loaded.zones), expected);
    assert_eq!(loaded.gaps, [Gap { track: TrackId(0), start: 10, end: 50, kind: GapKind::Lost }]);
    assert_eq!(loaded.anomaly_counts(), [("lost_events", 1), ("unfinished_zone", 1), ("partial_zone", 1)]);
}

#[test]
fn zones_past_the_deepest_level_are_dropped_and_the_rest_pair_up() {
    let depth = MAX_DEPTH as Time + 5;
    let loaded = record(|sink| {
        let (track, a) = (sink.thread(1, 1), site(sink, "a"));
        (0..depth).for_each(|level| sink.begin(track, level, a));
        (0..depth).rev().for_each(|level| sink.end(track, 2 * depth - level));
    });
    assert_eq!(loaded.zones.len(), MAX_DEPTH);
    assert!(loaded.zones.iter().all(|zone| zone.start == Time::from(zone.depth) && zone.start + zone.end == 2 * depth));
    assert_eq!(loaded.anomaly_counts(), [("too_deep", 5)]);
}

#[test]
fn long_text_and_text_that_is_not_utf8_are_kept_whole_up_to_the_limit() {
    let text = [&[b'x'; 65_534][..], "é".as_bytes(), &[0xff; 4464]].concat();
    let loaded = record(|sink| {
        let (track, a) = (sink.thread(1, 1), site(sink, "a"));
        sink.annotate(track, Note::Text(b"too early"));
        sink.message(message(track, text.clone()));
        sink.message(message(track, vec![b'y'; MAX_TEXT_BYTES + 1]));
        sink.begin(track, 0, a);
        sink.annotate(track, Note::Text(&text));
        sink.annotate(track, Note::Text(&vec![b'y'; MAX_TEXT_BYTES]));
        sink.end(track, 1);
    });
    assert_eq!((&loaded.messages[0].text, loaded.messages[1].text.len()), (&text, MAX_TEXT_BYTES));
    assert_eq!(loaded.zones[0].text.as_deref(), Some(&*String::from_utf8_lossy(&text)));
    assert_eq!(loaded.anomaly_counts(), [("note_without_zone", 1), ("text_too_long", 2)]);
}

#[test]
fn each_of_100_000_sites_keeps_its_name() {
    let loaded = record(|sink| {
        let track = sink.thread(1, 1);
        for time in 0..200_000 {
            let site = site(sink, &(time % 100_000).to_string());
            sink.begin(track, time, site);
            sink.end(track, time);
        }
    });
    assert_eq!((loaded.zones.len(), loaded.catalog().sites.len()), (200_000, 100_000));
    assert!(loaded.zones.iter().all(|zone| zone.name == (zone.start % 100_000).to_string()));
}

#[test]
fn a_reused_thread_id_is_a_new_track() {
    let loaded = record(|sink| {
        for life in 0..10_000 {
            let (track, a) = (sink.thread(1, life as u64 % 7), site(sink, "a"));
            sink.begin(track, life, a);
            sink.end(track, life + 1);
            sink.end_track(track, life + 1);
        }
    });
    assert_eq!(loaded.zones.len(), 10_000);
    assert!(loaded.zones.iter().all(|zone| zone.start == Time::from(zone.id.track.0)));
    assert_eq!(loaded.anomaly_counts(), []);
}

#[test]
fn frame_marks_are_sorted_and_unpaired_ones_are_counted() {
    let loaded = record(|sink| {
        let (main, audio) = (sink.frame_set(1, FrameSet::DEFAULT), sink.frame_set(1, "audio"));
        [10, 30, 20].into_iter().for_each(|time| sink.frame_mark(main, time));
        sink.frame_end(audio, 1);
        sink.frame_begin(audio, 2);
        sink.frame_begin(audio, 3);
        sink.frame_end(audio, 7);
        sink.frame_begin(audio, 9);
    });
    let frames = |set| loaded.frames_of(set).iter().map(|f| (f.number, f.start, f.end)).collect::<Vec<_>>();
    assert_eq!(frames("frame"), [(0, 10, 20), (1, 20, 30)]);
    assert_eq!(frames("audio"), [(0, 3, 7)]);
    assert_eq!(loaded.anomaly_counts(), [("unmatched_frame", 3)]);
}

#[test]
fn losses_that_each_claim_the_greatest_depth_soon_make_few_zones() {
    Scratch::with(|sink| {
        let track = sink.thread(1, 1);
        (0..100).for_each(|time| sink.lost(track, Span::at(time), 65_535));
        assert_eq!(sink.progress().zones, 4 * 65_535 + 99 * 256);
    });
}
