//! The traces that the tests query.

use std::sync::Arc;

use kymo_ingest::Ingest;
use kymo_model::{FrameSet, Message, Note, Severity, Sink, Site, Span, Time, TrackId, Value};
use kymo_store::{Reader, Trace, Tuning};
use kymo_testkit::{Scratch, site};

pub const MS: Time = 1_000_000;

/// A trace that goes by `name`.
pub fn tuned(name: &str, tuning: Tuning, write: impl FnOnce(&mut Ingest)) -> Arc<Trace> {
    let scratch = Scratch::default();
    let mut sink = Ingest::create_tuned(&scratch.path, tuning).unwrap();
    write(&mut sink);
    sink.finish().unwrap();
    Reader::open(&scratch.path).unwrap().named(name.as_ref()).trace()
}

pub fn trace(write: impl FnOnce(&mut Ingest)) -> Arc<Trace> {
    tuned("t.kymo", Tuning::default(), write)
}

pub fn message(track: TrackId, time: Time, severity: Severity, text: &[u8]) -> Message {
    Message { track, time, severity, colour: None, stack: None, text: text.to_vec() }
}

/// Four frames of 16 ms, of which the third has `spike_ms` more physics, and a worker that loads three files.
pub fn game(name: &str, spike_ms: Time) -> Arc<Trace> {
    tuned(name, Tuning::default(), |sink| {
        let [main, worker] = [(1, "main"), (2, "worker")].map(|(tid, name)| {
            let track = sink.thread(7, tid);
            sink.name_track(track, name);
            track
        });
        let [update, physics, collide, render, load, wait] =
            [("update", 10), ("physics", 20), ("collide", 30), ("render", 40), ("load", 50), ("wait", 60)].map(
                |(name, line)| sink.site(&Site { name: name.into(), file: "game.rs".into(), line, ..Site::default() }),
            );
        let (frames, entities) = (sink.frame_set(7, FrameSet::DEFAULT), sink.plot(7, "entities"));
        let mut start = 0;
        sink.frame_mark(frames, start);
        for spike in [0, 0, spike_ms, 0] {
            sink.plot_point(entities, start, if spike > 0 { 900.0 } else { 100.0 });
            for (ms, site) in [(1, update), (2, physics), (3, collide)] {
                sink.begin(main, start + ms * MS, site);
            }
            start += spike * MS;
            [4, 6, 7].into_iter().for_each(|ms| sink.end(main, start + ms * MS));
            sink.begin(main, start + 7 * MS, render);
            sink.end(main, start + 14 * MS);
            start += 16 * MS;
            sink.frame_mark(frames, start);
        }
        sink.message(message(main, 0, Severity::Info, b"started"));
        sink.message(message(main, 40 * MS, Severity::Warning, b"contact buffer full"));
        let keys = ["path", "bytes", "cached"].map(|key| sink.name(key));
        for (from, to, path, bytes, cached) in
            [(10, 20, "a.png", 1000, false), (34, 44, "b.png", 4000, false), (50, 52, "a.png", 1000, true)]
        {
            sink.begin(worker, from * MS, load);
            for (key, value) in
                keys.into_iter().zip([Value::Text(path.as_bytes()), Value::Uint(bytes), Value::Bool(cached)])
            {
                sink.annotate(worker, Note::Field(key, value));
            }
            sink.end(worker, to * MS);
        }
        sink.begin(worker, 60 * MS, wait);
    })
}

/// Random trees on three tracks, in tiny pages under a deep index. Times often repeat, some zones end out of order, and
/// some events are lost.
pub fn forest(name: &str, seed: u64, events: usize) -> Arc<Trace> {
    let mut state = seed;
    let mut below = move |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    tuned(name, Tuning { page_rows: 64, leaf_rows: 256, leaf_pages: 4, ..Tuning::default() }, |sink| {
        let sites = [0, 1, 2, 3, 4].map(|index| site(sink, &format!("a site that is named {index}")));
        let mut tracks = [0, 1, 2].map(|tid| (sink.thread(1, tid), Vec::new()));
        let frames = sink.frame_set(1, FrameSet::DEFAULT);
        let mut now = 0;
        for _ in 0..events {
            now += [0, 0, 1, 9][below(4)];
            let (track, open) = &mut tracks[below(5) % 3];
            match below(1000) {
                0 => sink.flush().unwrap(),
                1 => sink.lost(*track, Span::at(now), open.len()),
                2..20 if open.len() > 1 => sink.end_site(*track, now, open.remove(below(open.len()))),
                20..70 => sink.frame_mark(frames, now),
                _ if below(8) < open.len() => {
                    open.pop();
                    sink.end(*track, now);
                }
                _ => {
                    open.push(sites[below(sites.len())]);
                    sink.begin(*track, now, open[open.len() - 1]);
                }
            }
        }
    })
}

/// Zones with one child each, whose lengths are all different and in no order.
pub fn pairs(count: Time) -> Arc<Trace> {
    trace(|sink| {
        let (track, outer, inner) = (sink.thread(1, 1), site(sink, "outer"), site(sink, "inner"));
        for index in 0..count {
            let (start, length) = (index * count, index * 7919 % count);
            [outer, inner].into_iter().for_each(|site| sink.begin(track, start, site));
            [0, length].into_iter().for_each(|after| sink.end(track, start + after));
        }
    })
}
