//! The program that wrote the golden trace: `golden_trace PATH`. It prints the file's size at a flush half-way.

use std::io;

use kymo_ingest::Ingest;
use kymo_model::code::{Blob, BlobKind, Code, Image, SourceLine};
use kymo_model::event::{Collection, Event, FlowStep, Key, Pause, Scope};
use kymo_model::rows::{Crash, FrameImage, Parameter, ParameterKey, ParameterKind};
use kymo_model::system::*;
use kymo_model::*;
use kymo_store::Tuning;
use kymo_testkit::site;

const PID: u64 = 70;
const MS: Time = 1_000_000;

/// What the parts have in common.
#[derive(Clone, Copy)]
struct Cast {
    main: TrackId,
    worker: TrackId,
    code: CodeId,
    stack: StackId,
}

fn facts(sink: &mut Ingest) -> Cast {
    sink.origin(1_700_000_000_123_456_789);
    sink.property("source", "golden");
    sink.name_process(PID, "game");
    let (main, worker) = (sink.thread(PID, 70), sink.thread(PID, 71));
    sink.name_track(main, "main");
    sink.describe_os_thread(71, OsThread { pid: Some(PID), name: Some("wörker".into()) });
    sink.place_cpu(1, CpuPlace { package: 2, die: 3, core: 4 });
    for (index, kind) in (0..).zip([ParameterKind::Integer, ParameterKind::Switch, ParameterKind::Trigger]) {
        sink.parameter(ParameterKey { pid: PID, index }, Parameter { name: format!("{kind:?}"), kind, value: -2 });
    }
    for (address, kind) in (0x4000..).zip(BlobKind::ALL) {
        sink.blob(Blob { kind, name: kind.as_str().into(), address, bytes: vec![0, 255, address as u8] });
    }
    let line = |function: &str, line| SourceLine { function: function.into(), file: "game.rs".into(), line };
    sink.map_image(
        PID,
        Image { path: "game".into(), build_id: vec![1, 2], addresses: 0x4000..0x5000, file_offset: 16 },
    );
    let (code, script) = (sink.native_code(PID, 0x4010), sink.script_code(&line("on_click", 3)));
    let lines = vec![line("inlined", 1), line("update", 2)];
    sink.describe_code(code, Code { address: 0x4010, image: "game".into(), symbol: 0x4000, lines });
    let stack = sink.stack(&[script, code]).expect("it is not empty");
    Cast { main, worker, code, stack }
}

/// Enough for a shelf of the track's own with a tree of two levels, and a fall of more levels than a byte tells.
fn many_zones(sink: &mut Ingest, Cast { main, .. }: Cast) {
    let [update, draw, descend] = ["update", "draw", "descend"].map(|name| site(sink, name));
    for index in 0..14 {
        let start = (10 + index) * MS;
        sink.begin(main, start, update);
        sink.begin(main, start + index, draw);
        sink.end(main, start + index + (1 << index));
        sink.end(main, start + 3 * (1 << index) + 127);
    }
    (0..33).for_each(|level| sink.begin(main, 30 * MS + level, descend));
    (0..33).for_each(|level| sink.end(main, 31 * MS + level));
    sink.begin(main, 32 * MS, update);
    sink.end(main, 33 * MS);
}

fn noted_zones(sink: &mut Ingest, Cast { main, worker, stack, .. }: Cast) {
    let (name, function, file) = ("noted".into(), "game::noted".into(), "game.rs".into());
    let noted = sink.site(&Site { name, function, file, line: 12, colour: Some(Colour(0x102030)) });
    let values = [Value::Bool(true), Value::Int(i64::MIN), Value::Uint(u64::MAX), Value::Float(-1.5)];
    let values = values.into_iter().chain([Value::Pointer(0x1000), Value::Text(b"caf\xe9")]);
    let fields: Vec<_> = (0..).zip(values).map(|(index, value)| (sink.name(&format!("key {index}")), value)).collect();
    let (arena, reason) = (sink.name("arena"), sink.name("nursery full"));
    sink.label_address(PID, 0x1000, -5, arena);

    sink.begin(worker, 0, noted);
    let notes = [Note::Text(b"one\n"), Note::Label(b"own"), Note::Colour(Colour(0xabcdef)), Note::Stack(stack)];
    let field_notes = fields.iter().map(|&(key, value)| Note::Field(key, value));
    notes.into_iter().chain(field_notes).for_each(|note| sink.annotate(worker, note));
    for (track, step, time) in [(main, FlowStep::Begin, 1), (worker, FlowStep::End, 2)] {
        let zone = sink.open_zone(track).expect("one is open");
        sink.flow(Key { space: 0, id: 1 }, step, zone, time);
    }
    sink.end(worker, 90 * MS);

    for (time, scope) in (5..).zip(Scope::ALL) {
        let category = (scope != Scope::Trace).then_some(arena);
        sink.event(Event { track: worker, time, site: noted, category, scope }, &fields[time as usize - 5..]);
    }
    let (span, pause_ns) = (Span::new(MS, 5 * MS), 300);
    let collection = Collection { track: main, span, reason, pause_ns, condemned_bytes: 1000, survived_bytes: 100 };
    sink.collection(collection, &fields[..1]);
    sink.pause(Pause { track: main, span: Span::new(MS, MS + 300), kind: arena });

    for kind in [TrackKind::Gpu, TrackKind::Fiber, TrackKind::Async] {
        let track = sink.add_track(Track { name: kind.as_str().into(), kind, pid: PID, ..Track::default() });
        sink.interval(track, Span::new(10, 30), noted, &[Note::Submitted(main, -3)]);
        sink.interval(track, Span::new(20, 40), noted, &[]);
    }
    sink.begin(worker, 91 * MS, noted);
    sink.lost(worker, Span::new(92 * MS, 93 * MS), 1);
    sink.end_site(worker, 94 * MS, noted);
    sink.waited(worker, Span::new(95 * MS, 96 * MS));
}

fn instants(sink: &mut Ingest, Cast { main, worker, stack, .. }: Cast) {
    let (frames, audio) = (sink.frame_set(PID, FrameSet::DEFAULT), sink.frame_set(PID, "audio"));
    [0, 16 * MS, 50 * MS].into_iter().for_each(|time| sink.frame_mark(frames, time));
    sink.frame_begin(audio, 7);
    sink.frame_end(audio, 9);
    [(frames, main), (audio, main), (audio, worker)].into_iter().for_each(|(set, on)| sink.frame_marked_on(set, on));
    sink.frame_image(FrameImage { set: frames, number: 1, size: (8, 4), flipped: true, dxt1: (0..16).collect() });
    for (index, unit) in (0..).zip([PlotUnit::Number, PlotUnit::Bytes, PlotUnit::Percent, PlotUnit::Watts]) {
        let (plot, colour) = (sink.plot(PID, &format!("{unit:?}")), (index == 3).then_some(Colour(7)));
        sink.style_plot(plot, PlotStyle { unit, stepped: index == 1, hollow: index == 2, colour });
        sink.plot_point(plot, index, 0.1 * index as f64);
        sink.plot_point(plot, MS, -1e300);
    }
    for (index, severity) in (0..).zip(Severity::ALL) {
        let (colour, stack) = ((index == 1).then_some(Colour(0)), (index == 2).then_some(stack));
        let text = [severity.as_str().as_bytes(), b"\xff"].concat();
        sink.message(Message { track: main, time: index * MS, severity, colour, stack, text });
    }
}

fn scheduling(sink: &mut Ingest, Cast { main, code, stack, .. }: Cast) {
    let (futex, counter) = (sink.name("futex"), sink.name("cache-misses"));
    for (index, state) in (0..).zip(ThreadState::ALL) {
        let (cpu, time) = (index as u32 % 2, index * index * 20 * MS);
        sink.wakeup_by(70, time - 5, (index > 2).then_some(71));
        sink.switch(Switch { cpu, time, from: None, state: ThreadState::Unknown, wait_reason: None, to: Some(70) });
        let wait_reason = (index == 1).then_some(futex);
        sink.switch(Switch { cpu, time: time + MS, from: Some(70), state, wait_reason, to: None });
    }
    sink.core_lost(1, Span::new(600 * MS, 601 * MS), 3);
    [false, true].into_iter().for_each(|blocking| sink.sample(Sample { track: main, time: 11, stack, blocking }));
    sink.hardware_sample(HardwareSample { counter, time: 12, code });
}

/// Its flushes come while a zone, a lock and two blocks are still open.
fn locks_and_memory(sink: &mut Ingest, Cast { main, worker, stack, .. }: Cast) -> io::Result<()> {
    let (place, pool) = (site(sink, "table"), sink.pool(PID, "heap"));
    let [named, plain] = [Some("own".into()), None].map(|name| sink.add_lock(Lock { site: place, name }));
    sink.lock_obtain(plain, main, 1, Access::Shared);
    sink.lock_release(plain, Some(main), 2, Access::Shared);
    sink.lock_obtain(named, main, 3, Access::Exclusive);
    sink.lock_mark(named, main, place);
    sink.lock_wait(named, worker, 4, Access::Shared);
    let call = |track, time| MemoryCall { time, track, stack: (time % 2 == 0).then_some(stack) };
    [0x7f00_0000_0008, 0x7f00_0000_0001, 16]
        .into_iter()
        .for_each(|address| sink.allocate(pool, address, 24, call(main, 2)));
    sink.free(pool, 16, call(worker, 4));
    (0..3).try_for_each(|_| sink.flush())?;
    println!("{}", sink.progress().bytes);
    sink.free(pool, 0x7f00_0000_0001, call(worker, 700 * MS + 1));
    sink.lock_release(named, None, 700 * MS, Access::Exclusive);
    Ok(())
}

fn main() -> io::Result<()> {
    let tuning = Tuning {
        page_rows: 8,
        leaf_pages: 2,
        least_cells: 4,
        least_summary_gain: 0,
        checkpoint_bytes: 1,
        ..Tuning::default()
    };
    let mut sink = Ingest::create_tuned(std::env::args_os().nth(1).unwrap_or_default().as_ref(), tuning)?;
    let (cast, whole) = (facts(&mut sink), site(&mut sink, "whole"));
    sink.begin(cast.main, -MS, whole);
    [noted_zones, many_zones, instants, scheduling].into_iter().for_each(|part| part(&mut sink, cast));
    locks_and_memory(&mut sink, cast)?;
    sink.end(cast.main, 800 * MS);
    sink.crash(Crash { track: cast.main, time: 800 * MS, reason: "SIGSEGV".into(), stack: Some(cast.stack) });
    sink.set_ending(Ending::Crashed("SIGSEGV".into()));
    sink.finish().map(drop)
}
