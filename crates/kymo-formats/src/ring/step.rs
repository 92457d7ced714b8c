//! What must reach the sink in one order across all threads, and how it is passed on when its turn comes.

use kymo_model::event::{FlowStep, Key};
use kymo_model::rows::FrameImage;
use kymo_model::system::{Access, MemoryCall};
use kymo_model::{
    AnomalyKind, FrameSetId, Note, PoolId, Sink, Site, SiteId, Span, StackId, Time, TrackId, Value, ZoneId,
};
use kymo_ring::word::{Kind, SpanStep};
use rustc_hash::FxHashMap;

use super::entries;
use super::gpu::{GpuStep, Queues};
use super::locks::Locks;

pub(super) struct Step {
    pub time: Time,
    /// The thread or fiber that took it.
    pub track: TrackId,
    pub what: What,
}

pub(super) enum What {
    Allocate {
        pool: PoolId,
        address: u64,
        size: u64,
        stack: Option<StackId>,
    },
    /// A valid free of a block that is not live is of one from before the recording.
    Free {
        pool: PoolId,
        address: u64,
        stack: Option<StackId>,
        is_valid: bool,
    },
    Discard {
        pool: PoolId,
        stack: Option<StackId>,
    },
    Lock {
        kind: Kind,
        site: SiteId,
        address: u64,
        access: Access,
    },
    Span {
        id: u64,
        step: SpanStep,
        site: Option<SiteId>,
    },
    Flow {
        id: u64,
        step: FlowStep,
        zone: ZoneId,
    },
    FiberFlow {
        id: u64,
        step: FlowStep,
    },
    /// Of a fiber's zone.
    Begin(SiteId),
    End(Option<SiteId>),
    /// Of a fiber's events.
    Lost(Span),
    Note(Box<KeptNote>),
    Gpu {
        queue: u32,
        step: GpuStep,
    },
    NewFrame(FrameSetId),
    Image {
        image: Box<FrameImage>,
        frames_ago: u64,
    },
}

/// Something that steps open and close in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Matter {
    Block(PoolId, u64),
    Span(u64),
}

impl What {
    /// What it is about, and whether it opens that or else needs it open.
    #[inline(always)]
    pub fn matter(&self) -> Option<(Matter, bool)> {
        match *self {
            What::Allocate { pool, address, .. } => Some((Matter::Block(pool, address), true)),
            What::Free { pool, address, .. } => Some((Matter::Block(pool, address), false)),
            What::Span { id, step, .. } => Some((Matter::Span(id), matches!(step, SpanStep::Begin | SpanStep::Spawn))),
            What::Note(ref note) => Some((Matter::Span(note.span?), false)),
            _ => None,
        }
    }
}

/// A note of a span, or else of a fiber's zone, with its text.
pub(super) struct KeptNote {
    span: Option<u64>,
    site: Option<SiteId>,
    note: Note<'static>,
    text: Box<[u8]>,
}

impl KeptNote {
    pub fn new(span: Option<u64>, site: Option<SiteId>, note: Note<'_>) -> KeptNote {
        let (note, text) = exchange_text(note, &[]);
        KeptNote { span, site, note, text: text.into() }
    }

    pub fn bytes(&self) -> usize {
        size_of::<KeptNote>() + self.text.len()
    }
}

/// A note with other text, if it has any, and the text that it had.
fn exchange_text<'old, 'new>(note: Note<'old>, new: &'new [u8]) -> (Note<'new>, &'old [u8]) {
    let plain = match note {
        Note::Text(old) => return (Note::Text(new), old),
        Note::Label(old) => return (Note::Label(new), old),
        Note::Field(key, Value::Text(old)) => return (Note::Field(key, Value::Text(new)), old),
        Note::Field(key, Value::Bool(value)) => Note::Field(key, Value::Bool(value)),
        Note::Field(key, Value::Int(value)) => Note::Field(key, Value::Int(value)),
        Note::Field(key, Value::Uint(value)) => Note::Field(key, Value::Uint(value)),
        Note::Field(key, Value::Float(value)) => Note::Field(key, Value::Float(value)),
        Note::Field(key, Value::Pointer(value)) => Note::Field(key, Value::Pointer(value)),
        Note::Colour(colour) => Note::Colour(colour),
        Note::Stack(stack) => Note::Stack(stack),
        Note::Submitted(track, time) => Note::Submitted(track, time),
    };
    (plain, &[])
}

/// What tasks have in common.
#[derive(Clone, Copy)]
struct Tasks {
    lanes: TrackId,
    poll: SiteId,
    wait: SiteId,
}

/// What the steps of all threads act on.
pub(super) struct Shared {
    pid: u64,
    first_track: Option<TrackId>,
    locks: Locks,
    gpus: Queues,
    span_lanes: Option<TrackId>,
    tasks: Option<Tasks>,
    /// How many frames each set has begun.
    frames: FxHashMap<FrameSetId, u64>,
}

impl Shared {
    pub fn new(pid: u64) -> Shared {
        let (locks, gpus, frames) = Default::default();
        Shared { pid, first_track: None, locks, gpus, span_lanes: None, tasks: None, frames }
    }

    /// A ring is known by its first track, as its process may have others, and its pid may be used again.
    pub fn identify(&mut self, track: TrackId) {
        self.first_track.get_or_insert(track);
    }

    /// What keeps this ring's ids apart from all others.
    pub fn space(&self) -> u64 {
        u64::from_be_bytes(*b"ring\0\0\0\0") | self.first_track.map_or(0, |track| track.0.into())
    }

    fn key(&self, id: u64) -> Key {
        Key { space: self.space(), id }
    }

    /// Whether a step opens something, or needs it open, and finds it otherwise.
    #[inline(always)]
    pub fn is_premature(&self, step: &Step, sink: &impl Sink) -> bool {
        match step.what.matter() {
            Some((Matter::Block(pool, address), opens)) => sink.is_live(pool, address) == opens,
            Some((Matter::Span(id), opens)) => !opens && sink.span_lane(self.key(id)).is_none(),
            None => false,
        }
    }

    /// The step is read where it lies: moving it, and then reading its fields, stalls the processor.
    #[inline(always)]
    pub fn deliver(&mut self, step: &Step, sink: &mut impl Sink) {
        let Step { time, track, .. } = *step;
        match step.what {
            What::Allocate { pool, address, size, stack } => {
                sink.allocate(pool, address, size, MemoryCall { time, track, stack });
            }
            What::Free { pool, address, stack, is_valid } => {
                if !is_valid || sink.is_live(pool, address) {
                    sink.free(pool, address, MemoryCall { time, track, stack });
                }
            }
            What::Lock { kind, site, address, access } => {
                self.locks.deliver(kind, (site, address), access, (track, time), sink);
            }
            ref what => self.deliver_rare(what, track, time, sink),
        }
    }

    #[inline(never)]
    fn deliver_rare(&mut self, what: &What, track: TrackId, time: Time, sink: &mut impl Sink) {
        match *what {
            What::Allocate { .. } | What::Free { .. } | What::Lock { .. } => {}
            What::Discard { pool, stack } => sink.discard(pool, MemoryCall { time, track, stack }),
            What::Span { id, step, site } => self.step_span(self.key(id), step, site, time, sink),
            What::Flow { id, step, zone } => sink.flow(self.key(id), step, zone, time),
            What::FiberFlow { id, step } => match sink.open_zone(track) {
                Some(zone) => sink.flow(self.key(id), step, zone, time),
                None => sink.anomaly(AnomalyKind::UnmatchedFlow, "", 1, Some((track, time))),
            },
            What::Begin(site) => sink.begin(track, time, site),
            What::End(Some(site)) => sink.end_site(track, time, site),
            What::End(None) => sink.end(track, time),
            What::Lost(span) => sink.lost(track, span, 0),
            What::Note(ref kept) => {
                let (note, _) = exchange_text(kept.note, &kept.text);
                match (kept.span.map_or(Some(track), |id| sink.span_lane(self.key(id))), kept.site) {
                    (Some(lane), Some(site)) => sink.annotate_site(lane, site, note),
                    (Some(lane), None) => sink.annotate(lane, note),
                    (None, _) => sink.anomaly(AnomalyKind::NoteWithoutZone, "spans", 1, Some((track, time))),
                }
            }
            What::Gpu { queue, ref step } => self.gpus.deliver(self.pid, queue, step, (track, time), sink),
            What::NewFrame(set) => *self.frames.entry(set).or_default() += 1,
            What::Image { ref image, frames_ago } => {
                let number = self.frames.get(&image.set).map_or(0, |begun| begun.saturating_sub(frames_ago + 1));
                sink.frame_image(FrameImage { number, ..FrameImage::clone(image) });
            }
        }
    }

    fn step_span(&mut self, key: Key, step: SpanStep, site: Option<SiteId>, time: Time, sink: &mut impl Sink) {
        match step {
            SpanStep::Begin => {
                let lanes = *self.span_lanes.get_or_insert_with(|| sink.async_lanes(self.pid, "spans"));
                let site = site.unwrap_or_else(|| nameless(sink));
                sink.span_begin(key, lanes, time, site);
            }
            SpanStep::End => sink.span_end(key, time, None),
            _ => self.step_task(key, step, site, time, sink),
        }
    }

    fn step_task(&mut self, key: Key, step: SpanStep, site: Option<SiteId>, time: Time, sink: &mut impl Sink) {
        let Tasks { lanes, poll, wait } = *self.tasks.get_or_insert_with(|| {
            let [poll, wait] = ["poll", "wait"].map(|name| sink.site(&Site { name: name.into(), ..Site::default() }));
            Tasks { lanes: sink.async_lanes(self.pid, "tasks"), poll, wait }
        });
        let lane = match (sink.span_lane(key), step) {
            (None, SpanStep::Finish) => return sink.span_end(key, time, None),
            (Some(lane), SpanStep::Poll | SpanStep::Pending | SpanStep::Finish) => {
                sink.end(lane, time);
                lane
            }
            (Some(lane), _) => lane,
            // A task from before a loss is taken up where it is met.
            (None, _) => {
                let site = site.unwrap_or_else(|| nameless(sink));
                let Some(lane) = sink.span_begin(key, lanes, time, site) else { return };
                let id = Note::Field(sink.name("task"), Value::Uint(key.id & u64::MAX >> 1));
                sink.annotate(lane, id);
                if step != SpanStep::Spawn {
                    sink.anomaly(AnomalyKind::LostEvents, "the start of a task", 1, Some((lane, time)));
                }
                lane
            }
        };
        match step {
            SpanStep::FirstPoll | SpanStep::Poll => sink.begin(lane, time, poll),
            SpanStep::Pending => sink.begin(lane, time, wait),
            SpanStep::Finish => sink.span_end(key, time, None),
            _ => {}
        }
    }

    pub fn finish(self, sink: &mut impl Sink) {
        self.gpus.finish(sink);
    }
}

fn nameless(sink: &mut impl Sink) -> SiteId {
    sink.anomaly(AnomalyKind::TableFull, "a span's site", 1, None);
    entries::unknown_site(sink)
}
