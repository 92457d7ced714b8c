//! What each kind of packet becomes.

use kymo_model::event::Scope;
use kymo_model::system::ThreadState;
use kymo_model::{Severity, TrackKind};
use kymo_testkit::Loaded;
use kymo_testkit::perfetto::*;

use crate::load_bytes;

fn loaded(packets: impl IntoIterator<Item = Message>) -> Loaded {
    load_bytes(&trace(packets)).unwrap()
}

pub fn zones(loaded: &Loaded) -> Vec<(&str, &str, i64, i64)> {
    let mut zones: Vec<_> = loaded.zones.iter().map(|it| (&*it.track, &*it.name, it.start, it.end)).collect();
    zones.sort_by_key(|&(_, _, start, _)| start);
    zones
}

fn pairs(fields: &[(String, String)]) -> Vec<String> {
    fields.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

fn interning() -> Vec<Message> {
    let reset = |sequence, name| {
        let location = entry(1, "a.cc").with(3, "Run").int(4, 12);
        let interned = message().with(2, entry(1, name)).with(1, entry(1, "io")).with(4, location);
        message().int(10, sequence).int(13, 1).with(12, interned).with(59, message().with(11, message().int(11, 1)))
    };
    let slice = |sequence, time| {
        let begin = message().int(9, 1).int(10, 1).int(3, 1).int(34, 1);
        [(time, begin), (time + 5, message().int(9, 2))]
            .map(|(time, event)| message().int(10, sequence).int(13, 2).int(8, time).with(11, event))
    };
    let lost = [packet().int(42, 1)];
    [&[main_thread(), reset(1, "one"), reset(2, "two")][..], &slice(2, 20), &slice(1, 10), &lost, &slice(1, 30)]
        .into_iter()
        .chain([&[reset(1, "anew")][..], &slice(1, 40)])
        .flatten()
        .cloned()
        .collect()
}

#[test]
fn each_sequence_has_its_own_names_until_a_reset_or_a_loss() {
    let loaded = loaded(interning());
    assert_eq!(zones(&loaded), [("main", "one", 10, 15), ("main", "two", 20, 25), ("main", "anew", 40, 45)]);
    let (zone, site) = (loaded.zone("one"), &loaded.catalog().sites[loaded.zone("one").site]);
    assert_eq!((&*site.function, &*site.file, site.line), ("Run", "a.cc", 12));
    assert_eq!(pairs(&zone.fields), ["category=io"]);
    assert_eq!(loaded.anomaly_counts(), [("lost_events", 1), ("skipped_records", 2)]);
}

fn clocks() -> Vec<Message> {
    let clock = |id, time| message().int(1, id).int(2, time);
    let snapshot = |clocks: &[Message]| packet().with(6, clocks.iter().fold(message(), |all, it| all.with(1, it)));
    vec![
        main_thread(),
        snapshot(&[clock(6, 1000), clock(3, 100), clock(1, 1_700_000_000_000_001_000)]),
        // The machine slept for 5,000 ns, which the monotonic clock does not count.
        snapshot(&[clock(6, 15_900), clock(3, 10_000)]),
        snapshot(&[clock(3, 2000), clock(64, 2).int(3, 1).int(4, 1000)]),
        at(1, begin(1, "steps")).int(58, 64),
        at(2, end(1)).int(58, 64),
        at(10_100, begin(1, "awake")).int(58, 3),
        at(17_000, end(1)).int(58, 6),
        at(20_000, begin(1, "unrelated")).int(58, 5),
        at(21_000, end(1)),
    ]
}

#[test]
fn snapshots_put_every_clock_on_one_axis() {
    let loaded = loaded(clocks());
    let wanted =
        [("main", "steps", 3900, 5900), ("main", "awake", 16_000, 17_000), ("main", "unrelated", 20_000, 21_000)];
    assert_eq!((zones(&loaded), loaded.anomaly_counts()), (wanted.to_vec(), vec![("guessed_time", 1)]));
    assert_eq!(loaded.catalog().origin_unix_ns, Some(1_700_000_000_000_000_000));
}

fn annotations() -> Vec<Message> {
    let named = |name| message().with(10, name);
    let list = named("list").with(12, message().int(2, 1)).with(12, message().int(7, 255));
    let old = message().with(2, "x").with(3, message().word(6, 0.5f64.to_bits()));
    let annotations =
        [named("n").int(4, -1), message().int(1, 1).int(17, 1), named("map").with(11, list), named("old").with(8, old)];
    let event = annotations.into_iter().fold(begin(1, "call").word(47, 9), |event, it| event.with(4, it));
    let interned = message().with(3, entry(1, "path")).with(29, entry(1, "/a")).with(20, entry(1, "oops"));
    vec![
        main_thread(),
        at(1, event).with(12, interned),
        at(2, message().int(9, 3).int(11, 1).with(23, "log").with(21, message().int(2, 1).int(3, 6))),
        at(3, end(1).with(4, named("result").with(6, "ok"))),
        at(4, begin(1, "reply").word(48, 9)),
        at(5, end(1)),
    ]
}

#[test]
fn annotations_become_fields_beside_flows_and_messages() {
    let loaded = loaded(annotations());
    let wanted = ["n=-1", "path=/a", "map.list[0]=true", "map.list[1]=0xff", "old.x=0.5", "result=ok"];
    assert_eq!(pairs(&loaded.zone("call").fields), wanted);
    let flows: Vec<_> = loaded.flows.iter().map(|flow| (flow.from.0, flow.to.0)).collect();
    assert_eq!(flows, [(loaded.zone("call").id, loaded.zone("reply").id)]);
    assert_eq!((&loaded.messages[0].text[..], loaded.messages[0].severity), (&b"oops"[..], Severity::Error));
    assert_eq!((&*loaded.events[0].name, loaded.anomaly_counts()), ("log", vec![]));
}

#[test]
fn tracks_are_found_in_any_order_and_namesakes_share_lanes() {
    let track = |uuid, name| packet().with(60, message().int(1, uuid).int(5, 9).with(2, name));
    let process = packet().with(60, message().int(1, 9).with(3, message().int(1, 7).with(6, "app")));
    let events =
        [at(0, begin(2, "A")), at(3, begin(3, "B")), at(5, end(2)), at(7, end(3)), at(8, begin(4, "C")), at(9, end(4))];
    let loaded =
        loaded([track(2, "net"), track(3, "net"), process].into_iter().chain(events).chain([track(4, "late")]));
    assert_eq!(zones(&loaded), [("net", "A", 0, 5), ("net", "B", 3, 7), ("late", "C", 8, 9)]);
    let lane = &loaded.catalog().tracks[loaded.zone("B").id.track];
    assert_eq!((lane.kind, lane.lane_of), (TrackKind::Async, Some(loaded.zone("A").id.track)));
    assert_eq!(loaded.catalog().processes[&lane.pid], "app");
    let late = &loaded.catalog().tracks[loaded.zone("C").id.track];
    assert_eq!((late.kind, late.pid, loaded.anomaly_counts()), (TrackKind::Async, 7, vec![]));
}

fn counters() -> Vec<Message> {
    let counter = |uuid, name, counter| packet().with(60, message().int(1, uuid).with(2, name).with(8, counter));
    let value = |track| message().int(9, 4).int(11, track);
    vec![
        main_thread(),
        counter(12, "load", message()),
        counter(13, "load", message()),
        counter(14, "steps", message().int(4, 10).int(5, 1)),
        at(1, value(12).word(44, 0.25f64.to_bits())),
        at(2, value(13).int(30, -4)),
        at(3, begin(1, "work").int(31, 14).int(12, 2)),
        at(4, end(1).int(31, 14).int(12, 3)),
        at(5, value(14).int(30, 1)).int(13, 1),
    ]
}

#[test]
fn counters_are_scaled_summed_and_kept_apart() {
    let loaded = loaded(counters());
    let values = ["load", "load (track 13)", "steps"].map(|plot| loaded.values_of(plot));
    assert_eq!(values, [vec![0.25], vec![-4.0], vec![20.0, 50.0, 10.0]]);
}

fn legacy() -> Vec<Message> {
    let phase = |letter: u8| message().int(2, letter.into());
    let after = |us, name, legacy| packet().with(11, message().int(1, us).with(23, name).with(6, legacy));
    vec![
        packet().with(44, message().int(1, 7).int(2, 8).with(5, "main").int(6, 100)),
        after(1, "whole", phase(b'X').int(3, 5)),
        after(1, "arrow", phase(b's').int(6, 1)),
        after(1, "fetch", phase(b'b').int(10, 4)),
        after(5, "arrow", phase(b'f').int(6, 1)),
        after(1, "next", phase(b'B')),
        after(1, "fetch", phase(b'e').int(10, 4)),
        after(1, "", phase(b'E')),
        after(1, "everywhere", phase(b'i').int(14, 1)),
        after(1, "object", phase(b'N')),
    ]
}

#[test]
fn legacy_events_mean_what_their_letters_do() {
    let loaded = loaded(legacy());
    let wanted =
        [("main", "whole", 101_000, 106_000), ("fetch", "fetch", 103_000, 110_000), ("main", "next", 109_000, 111_000)];
    assert_eq!(zones(&loaded), wanted);
    assert_eq!((loaded.flows[0].from.0, loaded.flows[0].to.0), (loaded.zone("whole").id, loaded.zone("next").id));
    assert_eq!((loaded.events[0].event.scope, loaded.anomaly_counts()), (Scope::Trace, vec![("skipped_records", 1)]));
}

#[test]
fn legacy_counters_and_open_ends_read_as_in_json() {
    let phase = |letter: u8| message().int(2, letter.into());
    let event = |name, legacy| message().int(11, 1).with(23, name).with(6, legacy);
    let count = |id, value| event("queue", phase(b'C').int(6, id)).with(4, message().with(10, "value").int(4, value));
    let loaded = loaded([main_thread(), at(1, event("open", phase(b'X'))), at(2, count(1, 10)), at(3, count(2, 20))]);
    assert_eq!(["queue[1]", "queue[2]"].map(|plot| loaded.values_of(plot)), [[10.0], [20.0]]);
    assert_eq!(loaded.anomaly_counts(), [("unfinished_zone", 1)]);
}

fn kernel() -> Vec<Message> {
    let event = |time, tid, kind, data| message().int(1, time).int(2, tid).with(kind, data);
    let print = |time, text| event(time, 8, 3, message().with(2, text));
    let switch = |from, state, to| message().int(2, from).int(4, state).with(5, "main").int(6, to);
    let plain = [
        event(10, 0, 4, switch(0, 0, 8)),
        print(11, "B|7|a|b\n"),
        print(12, "S|7|fetch|3\n"),
        print(13, "C|7|queue|2\n"),
        print(14, "E\n"),
        print(15, "F|7|fetch|3\n"),
        print(16, "hello\n"),
        event(17, 8, 20, message().int(2, 9)),
        event(18, 8, 999, message()),
        event(50, 8, 4, switch(8, 2, 0)),
    ];
    let compact =
        message().with(5, "worker").packed(1, &[20, 10]).packed(2, &[0, 0x100]).packed(3, &[9, 0]).packed(6, &[0, 0]);
    vec![
        packet().with(1, message().int(1, 1).with(4, compact)),
        packet().with(1, plain.into_iter().fold(message().int(1, 0), |bundle, event| bundle.with(2, event))),
        packet().with(2, message().with(1, message().int(1, 7).with(3, "app")).with(2, message().int(1, 9).int(3, 7))),
    ]
}

#[test]
fn ftrace_gives_stays_wake_ups_and_markers() {
    let loaded = loaded(kernel());
    let stays = loaded.stays.iter().map(|it| (it.cpu, it.tid, it.span.start, it.span.end, it.end_state));
    let wanted = [(0, 8, 10, 50, ThreadState::Uninterruptible), (1, 9, 20, 30, ThreadState::Runnable)];
    assert_eq!(stays.collect::<Vec<_>>(), wanted);
    assert_eq!(loaded.stays[1].wakeup.map(|wakeup| (wakeup.time, wakeup.waker)), Some((17, Some(8))));
    let worker = &loaded.catalog().os_threads[&9];
    assert_eq!((worker.pid, worker.name.as_deref()), (Some(7), Some("worker")));
    assert_eq!(zones(&loaded), [("main", "a|b", 11, 14), ("fetch", "fetch", 12, 15)]);
    assert_eq!((loaded.values_of("queue"), &loaded.messages[0].text[..]), (vec![2.0], &b"hello"[..]));
    assert_eq!(loaded.anomaly_counts(), [("skipped_records", 1)]);
}

#[test]
fn zones_that_overlap_far_from_time_zero_are_both_kept_and_exact() {
    let zone = |start: i64, name| {
        let event = message().int(11, 1).with(23, name).with(6, message().int(2, b'X'.into()).int(3, 10));
        at(1_670_000_000_000_000_001 + start, event)
    };
    let loaded = loaded([main_thread(), zone(0, "a"), zone(5001, "b")]);
    assert_eq!(zones(&loaded), [("main", "a", 0, 10_000), ("main", "b", 5001, 15_001)]);
    assert_eq!(loaded.anomaly_counts(), [("overlapping_zones", 1)]);
}
