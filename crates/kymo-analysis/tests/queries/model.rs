//! Random programs, run both into a trace with tiny pages and into vectors.

use kymo_ingest::Ingest;
use kymo_model::*;
use kymo_store::Tuning;
use kymo_testkit::{LoadedZone, Scratch, site};
use proptest::prelude::*;

pub const TRACKS: u32 = 3;
pub const PLOTS: u32 = 3;
const SITES: u32 = 6;

#[derive(Clone, Debug)]
pub enum Step {
    Begin(u32),
    End,
    /// Ends the innermost zone of a site, which may have others open inside it.
    EndSite(u32),
    Field(u64),
    Label,
    Plot(u32, f64),
    Message(usize),
    Frame,
    Flush,
}

/// Each step with its track, and the time that passes on that track before it.
pub type Program = Vec<(u32, Time, Step)>;

pub fn program(steps: std::ops::Range<usize>) -> impl Strategy<Value = Program> {
    let step = prop_oneof![
        40 => (0..SITES).prop_map(Step::Begin),
        40 => Just(Step::End),
        2 => (0..SITES).prop_map(Step::EndSite),
        4 => (0..3u64).prop_map(Step::Field),
        2 => Just(Step::Label),
        8 => (0..PLOTS, -1e3..1e3).prop_map(|(plot, value)| Step::Plot(plot, value)),
        4 => (0..6usize).prop_map(Step::Message),
        4 => Just(Step::Frame),
        1 => Just(Step::Flush),
    ];
    let track = prop_oneof![6 => Just(0), 1 => 1..TRACKS];
    let pause = prop_oneof![20 => Just(0i64), 200 => 0..200i64, 20 => 0..20_000i64, 1 => 0..1i64 << 26];
    prop::collection::vec((track, pause, step), steps)
}

pub fn tiny() -> Tuning {
    Tuning {
        page_rows: 16,
        page_text_bytes: 64,
        leaf_rows: 48,
        leaf_pages: 4,
        bytes_per_cell: 64,
        least_cells: 4,
        least_summary_gain: 0,
        checkpoint_bytes: 3000,
        background: false,
    }
}

#[derive(Default)]
pub struct Model {
    /// In the order of their ids.
    pub zones: Vec<LoadedZone>,
    pub points: Vec<PlotPoint>,
    pub messages: Vec<Message>,
    pub frames: Vec<Frame>,
}

#[derive(Default)]
struct Thread {
    now: Time,
    zones: Vec<LoadedZone>,
    open: Vec<usize>,
    /// When a zone last began or ended.
    changed: Time,
}

impl Thread {
    /// Time belongs to the innermost open zone.
    fn pass_time(&mut self) {
        if let Some(&innermost) = self.open.last() {
            self.zones[innermost].self_ns += (self.now - self.changed) as u64;
        }
        self.changed = self.now;
    }

    fn end(&mut self, level: Option<usize>) {
        if let Some(level) = level {
            self.pass_time();
            let zone = &mut self.zones[self.open.remove(level)];
            (zone.end, zone.status) = (self.now, ZoneStatus::Complete);
        }
    }
}

/// Runs a program, and calls `flushed` with the model so far after each flush. The trace is left unfinished.
pub fn run(program: &Program, origin: Time, scratch: &Scratch, mut flushed: impl FnMut(&Model)) -> (Ingest, Model) {
    let mut sink =
        Ingest::create_tuned(&scratch.path, Tuning { background: program.len() % 2 == 1, ..tiny() }).unwrap();
    let mut threads: Vec<Thread> = (0..TRACKS).map(|_| Thread { now: origin, ..Thread::default() }).collect();
    (0..TRACKS).for_each(|track| assert_eq!(sink.thread(1, track.into()).0, track));
    (0..SITES).for_each(|id| assert_eq!(site(&mut sink, &format!("site {id}")).0, id));
    (0..PLOTS).for_each(|id| assert_eq!(sink.plot(1, &format!("plot {id}")).0, id));
    let (key, set) = (sink.name("key"), sink.frame_set(1, FrameSet::DEFAULT));
    let (mut model, mut last_mark) = (Model::default(), None);
    let gather = |threads: &[Thread]| threads.iter().flat_map(|thread| thread.zones.clone()).collect();

    for (index, (track, pause, step)) in program.iter().enumerate() {
        let (thread, track) = (&mut threads[*track as usize], TrackId(*track));
        thread.now += pause;
        let (now, innermost) = (thread.now, thread.open.last().copied());
        match *step {
            Step::Begin(site) => {
                sink.begin(track, now, SiteId(site));
                thread.pass_time();
                thread.zones.push(LoadedZone {
                    id: ZoneId { track, ordinal: thread.zones.len() as u64 },
                    parent: innermost.map(|parent| parent as u64),
                    site: SiteId(site),
                    name: format!("site {site}"),
                    track: format!("thread {}", track.0),
                    start: now,
                    end: now,
                    self_ns: 0,
                    depth: innermost.map_or(0, |parent| thread.zones[parent].depth + 1),
                    status: ZoneStatus::Unfinished,
                    recursive: thread.open.iter().any(|&open| thread.zones[open].site.0 == site),
                    label: None,
                    text: None,
                    colour: None,
                    fields: Vec::new(),
                    stack: None,
                    submitted: None,
                });
                thread.open.push(thread.zones.len() - 1);
            }
            Step::End => {
                sink.end(track, now);
                thread.end(thread.open.len().checked_sub(1));
            }
            Step::EndSite(site) => {
                sink.end_site(track, now, SiteId(site));
                thread.end(thread.open.iter().rposition(|&open| thread.zones[open].site.0 == site));
            }
            Step::Field(value) => {
                sink.annotate(track, Note::Field(key, Value::Uint(value)));
                innermost.inspect(|&open| thread.zones[open].fields = vec![("key".into(), value.to_string())]);
            }
            Step::Label => {
                // The outermost zone's site, so that this often goes to a zone with others open inside it.
                let Some(site) = thread.open.first().map(|&open| thread.zones[open].site) else { continue };
                sink.annotate_site(track, site, Note::Label(index.to_string().as_bytes()));
                let open = *thread.open.iter().rfind(|&&open| thread.zones[open].site == site).unwrap();
                thread.zones[open].label = Some(index.to_string());
            }
            Step::Plot(plot, value) => {
                sink.plot_point(PlotId(plot), now, value);
                model.points.push(PlotPoint { plot: PlotId(plot), time: now, value });
            }
            Step::Message(severity) => {
                let (severity, text) = (Severity::ALL[severity], index.to_string().into_bytes());
                model.messages.push(Message { track, time: now, severity, colour: None, stack: None, text });
                sink.message(model.messages.last().unwrap().clone());
            }
            Step::Frame if track.0 == 0 => {
                sink.frame_mark(set, now);
                let number = model.frames.len() as u64;
                model.frames.extend(last_mark.replace(now).map(|start| Frame { set, number, start, end: now }));
            }
            Step::Frame => {}
            Step::Flush => {
                sink.flush().unwrap();
                model.zones = gather(&threads);
                flushed(&model);
            }
        }
    }
    model.zones = gather(&threads);
    (sink, model)
}

/// Forgets what is only a matter of drawing in a zone that has not ended.
pub fn settled(zone: &LoadedZone) -> LoadedZone {
    match zone.status {
        ZoneStatus::Complete => zone.clone(),
        _ => LoadedZone { end: zone.start, self_ns: 0, label: None, fields: Vec::new(), ..zone.clone() },
    }
}
