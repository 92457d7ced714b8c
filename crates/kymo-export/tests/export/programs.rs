//! Random programs, recorded with tiny pages so that many zones are stored apart from their children.

use kymo_ingest::Ingest;
use kymo_model::code::Code;
use kymo_model::event::{Event, FlowStep, Key, Scope};
use kymo_model::system::{Sample, Switch, ThreadState};
use kymo_model::*;
use kymo_store::Tuning;
use kymo_testkit::{Loaded, Scratch, site};
use proptest::prelude::*;

/// The ids of processes and threads.
const THREADS: [(u64, u64); 4] = [(10, 10), (10, 0), (11, 21), (0, 21)];
const NAMES: [&str; 4] = ["update", "Query<A, B>", "a \"quote\"\\\n\u{1b}[0m", "größe"];
const VALUES: [Value<'static>; 6] = [
    Value::Bool(true),
    Value::Int(i64::MIN),
    Value::Uint(u64::MAX),
    Value::Float(0.1),
    Value::Pointer(0xBEEF),
    Value::Text(b"line\none"),
];

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Begin,
    End,
    /// It may end a zone that has others open inside it.
    EndSite,
    Lose,
    Field,
    Text,
    Gpu,
    Task,
    Event,
    Flow,
    Plot,
    Message,
    Frame,
    Sample,
    Switch,
    Flush,
}

/// Each step with its thread, the time that passes before it, and a choice.
pub type Program = Vec<(Step, usize, Time, usize)>;

/// A tidy one makes no mistakes, and loses nothing.
pub fn program(steps: usize, is_tidy: bool) -> impl Strategy<Value = Program> {
    use Step::*;
    let mut kinds =
        vec![Field, Field, Text, Gpu, Task, Event, Flow, Plot, Message, Frame, Sample, Switch, Switch, Flush];
    kinds.extend([[Begin, End]; 12].concat().into_iter().chain([EndSite, Lose].into_iter().filter(|_| !is_tidy)));
    let pause = prop_oneof![10 => Just(0), 10 => 0..2000i64, 1 => 0..1i64 << 32];
    prop::collection::vec((prop::sample::select(kinds), 0..THREADS.len(), pause, 0..720usize), steps / 2..steps)
}

struct Machine {
    sink: Ingest,
    running: [Option<u64>; 2],
    gpu: TrackId,
}

impl Machine {
    fn step(&mut self, step: Step, thread: usize, time: Time, choice: usize) {
        let (sink, (pid, tid)) = (&mut self.sink, THREADS[thread]);
        let (track, name) = (sink.thread(pid, tid), NAMES[choice % NAMES.len()]);
        let (site, key, value) = (site(sink, name), sink.name(name), VALUES[choice / 4 % VALUES.len()]);
        let (id, is_open) = (Key { space: 0, id: choice as u64 % 3 }, sink.open_zone(track).is_some());
        match step {
            Step::Begin => sink.begin(track, time, site),
            Step::End if is_open => sink.end(track, time),
            Step::EndSite => sink.end_site(track, time, site),
            Step::Lose => sink.lost(track, Span::at(time), choice % 3),
            Step::Field if is_open => sink.annotate(track, Note::Field(key, value)),
            Step::Text if is_open => sink.annotate(track, [Note::Text, Note::Label][choice / 4 % 2](name.as_bytes())),
            Step::Gpu => sink.interval(self.gpu, Span::new(time, time + choice as Time * 50), site, &[]),
            Step::Task if sink.span_lane(id).is_some() => sink.span_end(id, time, None),
            Step::Task => {
                let lanes = sink.async_lanes(10, "tasks");
                sink.span_begin(id, lanes, time, site);
            }
            Step::Event => {
                sink.event(Event { track, time, site, category: Some(key), scope: Scope::Thread }, &[(key, value)])
            }
            Step::Flow => sink.open_zone(track).into_iter().for_each(|zone| sink.flow(id, FlowStep::Step, zone, time)),
            Step::Plot => {
                let plot = sink.plot(pid, name);
                sink.plot_point(plot, time, choice as f64 / 7.0);
            }
            Step::Message => {
                let (severity, text) = (Severity::Info, name.into());
                sink.message(Message { track, time, severity, colour: None, stack: None, text });
            }
            Step::Frame => {
                let set = sink.frame_set(pid, FrameSet::DEFAULT);
                sink.frame_mark(set, time);
            }
            Step::Sample => {
                let calls = [choice % 4, choice / 4 % 4].map(|function| {
                    let (id, _) = sink.code(pid, 0x1000 + function as u64);
                    let lines = vec![code::SourceLine { function: NAMES[function].into(), ..Default::default() }];
                    sink.describe_code(id, Code { address: 0x1000 + function as u64, lines, ..Code::default() });
                    id
                });
                let stack = sink.stack(&calls).unwrap();
                sink.sample(Sample { track, time, stack, blocking: false });
            }
            Step::Switch => {
                let (cpu, state) = (choice % 2, [ThreadState::Runnable, ThreadState::Sleeping][choice / 2 % 2]);
                let to = Some(tid).filter(|_| tid > 0 && !self.running.contains(&Some(tid)));
                let from = std::mem::replace(&mut self.running[cpu], to);
                sink.switch(Switch { cpu: cpu as u32, time, from, state, wait_reason: None, to });
            }
            Step::Flush => sink.flush().unwrap(),
            Step::End | Step::Field | Step::Text => {}
        }
    }
}

pub fn run(program: &Program) -> Loaded {
    let (file, mut time) = (Scratch::default(), 0);
    let mut sink = Ingest::create_tuned(&file.path, Tuning { page_rows: 16, ..Tuning::default() }).unwrap();
    sink.name_process(10, "game");
    let gpu = sink.add_track(Track { name: "queue".into(), kind: TrackKind::Gpu, pid: 10, ..Track::default() });
    let mut machine = Machine { sink, running: [None; 2], gpu };
    for &(step, thread, pause, choice) in program {
        // A flow's zone, and a stay's core, are plain only if nothing else happens in that nanosecond.
        let margin = Time::from(matches!(step, Step::Flow | Step::Switch));
        machine.step(step, thread, time + pause + margin, choice);
        time += pause + 2 * margin;
    }
    machine.sink.finish().unwrap();
    Loaded::open(&file.path)
}
