//! Writes the traces that the browser tests open into the folder that is named on the command line.

use std::error::Error;
use std::path::PathBuf;

use kymo_ingest::Ingest;
use kymo_model::code::{Blob, BlobKind, Code, SourceLine};
use kymo_model::event::{Collection, Event, FlowStep, Key, Scope};
use kymo_model::rows::{Crash, FrameImage, Parameter, ParameterKey, ParameterKind};
use kymo_model::system::*;
use kymo_model::*;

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
    write("system", system)?;
    write("causes", causes)?;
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

/// A stack with an inlined function and an address that was never resolved.
fn stack(ingest: &mut Ingest) -> (CodeId, Option<StackId>) {
    let line =
        |function: &str, line| SourceLine { function: function.to_owned(), file: "src/mesh.rs".to_owned(), line };
    let [inner, outer] = [0x1000, 0xbeef].map(|address| ingest.code(1, address).0);
    ingest.describe_code(
        inner,
        Code { address: 0x1000, lines: vec![line("dot", 7), line("skin", 90)], ..Code::default() },
    );
    (inner, ingest.stack(&[inner, outer]))
}

/// 100 ms of all that Tracy records besides plain zones.
fn system(ingest: &mut Ingest) {
    let [main, worker] = [(11, "main"), (12, "worker")].map(|(tid, name)| thread(ingest, tid, name));
    let (code, stack) = stack(ingest);
    zone(ingest, main, "skinning", Span::new(0, 50 * MS), |ingest| {
        stack.into_iter().for_each(|stack| ingest.annotate(main, Note::Stack(stack)));
    });
    zone(ingest, main, "blink", Span::new(50 * MS, 50 * MS + 1), |_| {});
    zone(ingest, main, "present", Span::new(50 * MS + 1, 90 * MS), |_| {});
    for (time, severity, text) in [(10, Severity::Info, "mesh loaded"), (40, Severity::Error, "mesh broken")] {
        ingest.message(Message { track: main, time: time * MS, severity, colour: None, stack, text: text.into() });
    }
    for (time, blocking) in [(20, false), (30, true)] {
        stack.into_iter().for_each(|stack| ingest.sample(Sample { track: main, time: time * MS, stack, blocking }));
    }
    let counter = ingest.name("cache-misses");
    ingest.hardware_sample(HardwareSample { counter, time: 25 * MS, code });

    let queue =
        ingest.add_track(Track { name: "graphics".to_owned(), kind: TrackKind::Gpu, pid: 1, ..Track::default() });
    for (name, start, end) in [("shadows", 10, 40), ("bloom", 30, 60)] {
        let site = site(ingest, name);
        ingest.interval(queue, Span::new(start * MS, end * MS), site, &[Note::Submitted(main, 8 * MS)]);
    }
    contend(ingest, main, worker);
    schedule(ingest);
    picture_frames(ingest);
    ingest.blob(Blob { kind: BlobKind::Source, name: "src/mesh.rs".to_owned(), address: 0, bytes: vec![b' '; 2000] });
    let quality = Parameter { name: "quality".to_owned(), kind: ParameterKind::Integer, value: 3 };
    ingest.parameter(ParameterKey { pid: 1, index: 0 }, quality);
    ingest.crash(Crash { track: main, time: 95 * MS, reason: "Segmentation fault".to_owned(), stack });
}

/// The worker waits from 10 to 30 ms and then never lets go, so the main thread's wait from 70 ms never ends.
fn contend(ingest: &mut Ingest, main: TrackId, worker: TrackId) {
    let (declared, mark, access) = (site(ingest, "mutex"), site(ingest, "push"), Access::Exclusive);
    let lock = ingest.add_lock(Lock { site: declared, name: Some("queue".to_owned()) });
    ingest.lock_obtain(lock, main, 0, access);
    ingest.lock_mark(lock, main, mark);
    ingest.lock_wait(lock, worker, 10 * MS, access);
    ingest.lock_release(lock, Some(main), 30 * MS, access);
    ingest.lock_obtain(lock, worker, 30 * MS, access);
    ingest.lock_wait(lock, main, 70 * MS, access);
}

/// CPUs 0 and 2 share a core. Another process's thread wakes the main one.
fn schedule(ingest: &mut Ingest) {
    ingest.name_process(1, "game");
    ingest.name_process(2, "compositor");
    ingest.describe_os_thread(21, OsThread { pid: Some(2), name: Some("vsync".to_owned()) });
    let (wait_reason, end_state) = (Some(ingest.name("futex")), ThreadState::Sleeping);
    for (cpu, core, tid) in [(0, 0, 11), (1, 1, 21), (2, 0, 12)] {
        ingest.place_cpu(cpu, CpuPlace { package: 0, die: 0, core });
        let wakeup = (tid == 11).then_some(Wakeup { time: 3 * MS, waker: Some(21) });
        ingest.stay(CoreStay { cpu, tid, span: Span::new(5 * MS, 45 * MS), end_state, wait_reason, wakeup });
    }
}

/// Three frames, with pictures that are red over blue: one as it is, one flipped, and one that lies about its size.
fn picture_frames(ingest: &mut Ingest) {
    let set = ingest.frame_set(1, FrameSet::DEFAULT);
    [0, 30, 60, 100].into_iter().for_each(|time| ingest.frame_mark(set, time * MS));
    let dxt1 = [[0, 0xf8, 0, 0, 0, 0, 0, 0], [0x1f, 0, 0, 0, 0, 0, 0, 0]].concat();
    for (number, size, flipped) in [(0, (4, 8), false), (1, (4, 8), true), (2, (4000, 4000), false)] {
        ingest.frame_image(FrameImage { set, number, size, flipped, dxt1: dxt1.clone() });
    }
}

/// 100 ms in which `main` hands a job to `worker`, wakes it and sleeps, on a machine that then loses a core's events.
fn causes(ingest: &mut Ingest) {
    ingest.name_process(1, "game");
    let [main, worker] = [(11, "main"), (12, "worker")].map(|(tid, name)| thread(ingest, tid, name));
    let job = Key { space: 0, id: 1 };
    for (track, name, start, end, step) in
        [(main, "dispatch", 0, 60, FlowStep::Begin), (worker, "run job", 25, 50, FlowStep::End)]
    {
        zone(ingest, track, name, Span::new(start * MS, end * MS), |ingest| {
            ingest.open_zone(track).into_iter().for_each(|zone| ingest.flow(job, step, zone, (start + 5) * MS));
        });
    }
    zone(ingest, main, "present", Span::new(70 * MS, 100 * MS), |_| {});

    let (site, category, key) = (site(ingest, "cache.miss"), Some(ingest.name("cache")), ingest.name("key"));
    ingest.event(Event { track: main, time: 10 * MS, site, category, scope: Scope::Thread }, &[(key, Value::Uint(7))]);
    let (span, reason) = (Span::new(60 * MS, 90 * MS), ingest.name("nursery full"));
    let (pause_ns, condemned_bytes, survived_bytes) = (2_000_000, 4096, 1024);
    ingest.collection(Collection { track: worker, span, reason, pause_ns, condemned_bytes, survived_bytes }, &[]);

    let lanes = ingest.async_lanes(1, "requests");
    for id in 0..20 {
        let site = self::site(ingest, &format!("request {id}"));
        ingest.span_begin(Key { space: 1, id }, lanes, id as Time * MS, site);
    }
    (0..20).for_each(|id| ingest.span_end(Key { space: 1, id }, (70 + id as Time) * MS, None));
    let fiber =
        ingest.add_track(Track { name: "script".to_owned(), kind: TrackKind::Fiber, pid: 1, ..Track::default() });
    zone(ingest, fiber, "resume", Span::new(70 * MS, 90 * MS), |_| {});

    let wait_reason = Some(ingest.name("futex"));
    let switch = |ingest: &mut Ingest, cpu, ms: Time, from, to| {
        ingest.switch(Switch { cpu, time: ms * MS, from, state: ThreadState::Sleeping, wait_reason, to });
    };
    switch(ingest, 0, 0, None, Some(11));
    switch(ingest, 1, 0, None, Some(12));
    switch(ingest, 1, 5, Some(12), None);
    ingest.wakeup_by(12, 15 * MS, Some(11));
    switch(ingest, 1, 20, None, Some(12));
    switch(ingest, 0, 30, Some(11), None);
    ingest.wakeup_by(11, 48 * MS, Some(12));
    switch(ingest, 0, 50, None, Some(11));
    switch(ingest, 1, 55, Some(12), None);
    ingest.core_lost(1, Span::new(70 * MS, 90 * MS), 3);
    switch(ingest, 0, 100, Some(11), None);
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
