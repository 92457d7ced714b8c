//! Writes the traces that the browser tests open into the folder that is named on the command line.

use std::error::Error;
use std::path::PathBuf;

use kymo_ingest::Ingest;
use kymo_model::{
    FrameSet, Message, Note, PlotStyle, PlotUnit, Severity, Sink, Site, SiteId, Span, Time, TrackId, Value,
};

const MS: Time = 1_000_000;
const HOSTILE: &str = "<img src=x onerror=alert(1)>";

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: test_traces FOLDER")?);
    let write = |name: &str, fill: fn(&mut Ingest)| -> Result<(), Box<dyn Error>> {
        let mut ingest = Ingest::create(&folder.join(name).with_extension("kymo"))?;
        fill(&mut ingest);
        ingest.finish()?;
        Ok(())
    };
    write("game", game)?;
    write("faults", faults)?;
    write("hostile", hostile)?;
    write("epoch", epoch)?;
    write("wide", wide)?;
    write("empty", |_| {})
}

fn thread(ingest: &mut Ingest, tid: u64, name: &str) -> TrackId {
    let track = ingest.thread(1, tid);
    ingest.name_track(track, name);
    track
}

fn site(ingest: &mut Ingest, name: &str) -> SiteId {
    ingest.site(&Site { name: name.to_owned(), file: "src/game.rs".to_owned(), line: 42, ..Site::default() })
}

fn zone(ingest: &mut Ingest, track: TrackId, name: &str, span: Span, inside: impl FnOnce(&mut Ingest)) {
    let site = site(ingest, name);
    ingest.begin(track, span.start, site);
    inside(ingest);
    ingest.end(track, span.end);
}

fn message(ingest: &mut Ingest, track: TrackId, time: Time, text: &str) {
    ingest.message(Message { track, time, severity: Severity::Warning, colour: None, stack: None, text: text.into() });
}

/// 3,000 frames of 10 ms, but for frame 1,000, which begins at 10 s and takes 50 ms.
fn game(ingest: &mut Ingest) {
    let track = thread(ingest, 1, "main");
    let (audio, frames) = (ingest.frame_set(1, "audio"), ingest.frame_set(1, FrameSet::DEFAULT));
    let (heap, bytes) = (ingest.plot(1, "heap"), ingest.name("bytes"));
    ingest.style_plot(heap, PlotStyle { unit: PlotUnit::Bytes, stepped: true, ..PlotStyle::default() });
    ingest.frame_begin(audio, 0);
    ingest.frame_end(audio, 3 * MS);
    let mut start = 0;
    for number in 0..3000 {
        let slow = number == 1000;
        let end = start + if slow { 50 * MS } else { 10 * MS };
        ingest.frame_mark(frames, start);
        ingest.plot_point(heap, start, if slow { 3072.0 } else { 1024.0 });
        zone(ingest, track, "update", Span::new(start, end - MS), |ingest| {
            zone(ingest, track, "physics", Span::new(start + MS, start + 4 * MS), |_| {});
            if slow {
                zone(ingest, track, "load level", Span::new(start + 5 * MS, start + 45 * MS), |ingest| {
                    ingest.annotate(track, Note::Text(b"castle.map"));
                    ingest.annotate(track, Note::Field(bytes, Value::Uint(4096)));
                    message(ingest, track, start + 20 * MS, "texture is missing");
                    zone(ingest, track, "decode", Span::new(start + 10 * MS, start + 25 * MS), |_| {});
                });
            }
        });
        start = end;
    }
    ingest.frame_mark(frames, start);
}

/// A loss from 20 to 40 ms that cuts two zones, a wait from 70 to 80 ms, and a plot with values that are not finite.
fn faults(ingest: &mut Ingest) {
    let track = thread(ingest, 1, "main");
    let (before, after, plot) = (site(ingest, "before"), site(ingest, "after"), ingest.plot(1, "ratio"));
    ingest.begin(track, 0, before);
    ingest.lost(track, Span::new(20 * MS, 40 * MS), 1);
    ingest.end_site(track, 60 * MS, after);
    ingest.waited(track, Span::new(70 * MS, 80 * MS));
    zone(ingest, track, "whole", Span::new(85 * MS, 100 * MS), |_| {});
    for (time, value) in [(0, 1.0), (30, f64::NAN), (60, f64::INFINITY), (100, 2.0)] {
        ingest.plot_point(plot, time * MS, value);
    }
}

/// Markup in every place that holds text.
fn hostile(ingest: &mut Ingest) {
    let track = thread(ingest, 1, HOSTILE);
    let (frames, plot, key) = (ingest.frame_set(1, HOSTILE), ingest.plot(1, HOSTILE), ingest.name(HOSTILE));
    ingest.property(HOSTILE, HOSTILE);
    ingest.plot_point(plot, 0, 1.0);
    ingest.frame_mark(frames, 0);
    zone(ingest, track, HOSTILE, Span::new(0, 100 * MS), |ingest| {
        ingest.annotate(track, Note::Text(HOSTILE.as_bytes()));
        ingest.annotate(track, Note::Field(key, Value::Text(HOSTILE.as_bytes())));
        message(ingest, track, 50 * MS, HOSTILE);
    });
    ingest.frame_mark(frames, 100 * MS);
}

/// Zones a few nanoseconds apart, where doubles are 256 ns apart.
fn epoch(ingest: &mut Ingest) {
    const EPOCH: Time = 1_670_000_000_000_000_000;
    let track = thread(ingest, 1, "main");
    for (name, start, end) in
        [("early", -1000 * MS, -999 * MS), ("first", 1, 4), ("second", 5, 6), ("late", MS, 2 * MS)]
    {
        zone(ingest, track, name, Span::new(EPOCH + start, EPOCH + end), |_| {});
    }
}

/// 1,000 tracks, and 100,000 sites with one zone each.
fn wide(ingest: &mut Ingest) {
    for number in 0..1000 {
        let track = thread(ingest, number + 1, &format!("worker {number}"));
        for job in 0..100 {
            let start = job as Time * MS;
            zone(ingest, track, &format!("job {:05}", number * 100 + job), Span::new(start, start + MS / 2), |_| {});
        }
    }
}
