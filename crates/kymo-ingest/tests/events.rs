//! Spans with ids, flows, native code, and the identity of threads.

#![allow(clippy::unwrap_used)]

use kymo_model::code::Image;
use kymo_model::event::{FlowStep, Key};
use kymo_model::system::OsThread;
use kymo_model::*;
use kymo_testkit::{record, site};

fn key(id: u64) -> Key {
    Key { space: 0, id }
}

#[test]
fn spans_that_overlap_keep_their_lengths_and_later_ones_reuse_their_lanes() {
    let loaded = record(|sink| {
        let (lanes, [a, b, inner, later]) =
            (sink.async_lanes(1, "jobs"), ["a", "b", "inner", "later"].map(|it| site(sink, it)));
        sink.span_begin(key(1), lanes, 0, a);
        sink.span_begin(key(2), lanes, 3, b);
        sink.span_begin(key(2), lanes, 4, inner);
        sink.span_end(key(1), 5, None);
        sink.span_end(key(2), 6, None);
        sink.span_end(key(2), 7, Some(b));
        sink.span_end(key(2), 8, None);
        for id in 10..5000 {
            sink.span_begin(key(id), lanes, 2 * id as Time, later);
            sink.span_end(key(id), 2 * id as Time + 1, None);
        }
    });
    let shape = |name| (loaded.zone(name).end - loaded.zone(name).start, loaded.zone(name).depth);
    assert_eq!(["a", "b", "inner"].map(shape), [(5, 0), (4, 0), (2, 1)]);
    assert_eq!((loaded.catalog().tracks.len(), loaded.zones_named("later").len()), (2, 4990));
    assert_eq!(loaded.anomaly_counts(), [("unmatched_end", 1)]);
}

#[test]
fn a_flow_joins_the_zones_that_were_open_even_across_a_flush() {
    let loaded = record(|sink| {
        let steps = [FlowStep::Begin, FlowStep::Step, FlowStep::End, FlowStep::End];
        for (index, step) in (0..).zip(steps) {
            let (track, outer, inner) =
                (sink.thread(1, index % 2), site(sink, "outer"), site(sink, &format!("step {index}")));
            let time = 10 * index as Time;
            sink.begin(track, time, outer);
            sink.begin(track, time + 1, inner);
            if index == 1 {
                sink.flush().unwrap();
            }
            sink.flow(key(9), step, sink.open_zone(track).unwrap(), time + 2);
            sink.end(track, time + 3);
            sink.end(track, time + 4);
        }
    });
    let id = |index| loaded.zone(&format!("step {index}")).id;
    let arrows: Vec<_> = loaded.flows.iter().map(|flow| (flow.from, flow.to)).collect();
    assert_eq!(arrows, [((id(0), 2), (id(1), 12)), ((id(1), 12), (id(2), 22))]);
    assert_eq!(loaded.anomaly_counts(), [("unmatched_flow", 1)]);
}

#[test]
fn an_address_belongs_to_the_image_that_was_mapped_there_last() {
    record(|sink| {
        let image =
            |path: &str, addresses| Image { path: path.into(), build_id: Vec::new(), addresses, file_offset: 0 };
        sink.map_image(1, image("old", 100..400));
        let before = [150, 250].map(|address| sink.native_code(1, address));
        sink.map_image(1, image("new", 200..300));
        let after = [150, 250, 350, 400].map(|address| sink.native_code(1, address));
        assert!(before[0] == after[0] && before[1] != after[1]);
        let unresolved = sink.take_unresolved();
        let places: Vec<_> = unresolved.iter().map(|code| (code.address, code.image.path.to_str().unwrap())).collect();
        assert_eq!(places, [(150, "old"), (250, "old"), (250, "new"), (350, "old")]);
    });
}

#[test]
fn a_lagging_source_finds_an_ended_track_and_the_programs_names_win() {
    let loaded = record(|sink| {
        let os = |name: &str| OsThread { pid: Some(1), name: Some(name.into()) };
        sink.describe_os_thread(1, os("game"));
        let (main, worker) = (sink.thread(1, 1), sink.thread(1, 2));
        sink.name_track(worker, "a worker with a long name");
        sink.describe_os_thread(2, os("a worker with a"));
        sink.end_track(worker, 50);
        assert_eq!([sink.thread_since(1, 1, 60), sink.thread_since(1, 2, 10)], [main, worker]);
        assert_ne!(sink.thread_since(1, 2, 60), worker);
    });
    let names: Vec<&str> = loaded.catalog().tracks.iter().map(|(_, track)| track.name.as_str()).collect();
    assert_eq!(
        (names, loaded.catalog().processes[&1].as_str()),
        (vec!["game", "a worker with a long name", "thread 2"], "game")
    );
}
