//! Everything in a chunk that is not a begin or an end.

use kymo_model::event::FlowStep;
use kymo_model::rows::Crash;
use kymo_model::system::Access;
use kymo_model::{AnomalyKind, Colour, Note, PlotId, PlotStyle, Sink, SiteId, StackId, Time, TrackId, Value};
use kymo_ring::field::{Tag, take_word};
use kymo_ring::site::{Description, Table};
use kymo_ring::word::{FIRST_INLINE_SITE, Kind, MessageLook, PlotLook, Record, SpanStep, Subject};
use rustc_hash::FxHashMap;

use super::Timebase;
use super::controls::Controls;
use super::entries::Entries;
use super::fields::{self, Fields};
use super::order::Order;
use super::stacks::Stacks;
use super::step::{KeptNote, Shared, Step, What};
use super::thread::Thread;

/// What a ring's threads share.
pub(super) struct Process {
    pub pid: u64,
    pub entries: Entries,
    pub controls: Controls,
    pub stacks: Stacks,
    pub fields: Fields,
    pub order: Order,
    pub shared: Shared,
    /// The reason of the latest crash.
    pub crash: Option<String>,
    /// Crashes whose stacks have not come, and will not if taking them faulted.
    pub bare_crashes: FxHashMap<TrackId, Crash>,
    /// Allocations and frees before this are left out.
    pub memory_since: Time,
    /// Every point repeats its plot's style, and the sink is told only of changes.
    pub plot_styles: FxHashMap<PlotId, PlotStyle>,
}

impl Process {
    pub fn new(pid: u64) -> Process {
        Process {
            pid,
            entries: Entries::new(pid),
            controls: Controls::new(pid),
            stacks: Stacks::new(pid),
            fields: Fields::default(),
            order: Order::default(),
            shared: Shared::new(pid),
            crash: None,
            bare_crashes: FxHashMap::default(),
            memory_since: Time::MIN,
            plot_styles: FxHashMap::default(),
        }
    }
}

/// What the words of one batch are decoded against.
pub(super) struct Context<'a> {
    pub process: &'a mut Process,
    pub thread: &'a mut Thread,
    pub table: Table<'a>,
    pub timebase: &'a Timebase,
    /// Whether the batch said that its thread is exiting.
    pub has_exited: bool,
}

impl Context<'_> {
    /// Converts an event's ticks, and notes that the thread has got that far.
    #[inline(always)]
    pub fn advance(&mut self, ticks: u64) -> Time {
        let time = self.thread.segment.time(ticks, self.timebase);
        self.thread.time = self.thread.time.max(time);
        time
    }

    /// Has something that happens at the thread's latest time wait for its turn among all threads' doings.
    #[inline(always)]
    pub fn queue(&mut self, what: What) {
        self.process.order.push(Step { time: self.thread.time, track: self.thread.current_track(), what });
    }

    /// Counts what the next step keeps on the heap.
    pub fn weigh(&mut self, bytes: usize, sink: &mut impl Sink) {
        self.process.order.weigh(bytes, &mut self.process.shared, sink);
    }

    /// The sink's id of a site; none for an inline one whose definition was lost.
    pub fn site(&mut self, id: u32, sink: &mut impl Sink) -> Option<SiteId> {
        if id < FIRST_INLINE_SITE {
            Some(self.process.entries.site(id, self.table, sink))
        } else {
            self.thread.inline_sites.get(&id).copied()
        }
    }

    /// The site by which an open zone is found, unless it must be taken to be the innermost.
    pub fn noted_site(&mut self, id: u32, sink: &mut impl Sink) -> Option<SiteId> {
        if id >= FIRST_INLINE_SITE && self.thread.fiber.is_some() { None } else { self.site(id, sink) }
    }

    pub fn switch_to(&mut self, fiber: u32, sink: &mut impl Sink) {
        self.thread.fiber = (fiber != 0).then(|| self.process.entries.fiber(fiber, self.table, sink));
    }

    /// Takes a stack off the front of a payload.
    pub fn stack(&mut self, payload: &mut &[u8], sink: &mut impl Sink) -> Option<Option<StackId>> {
        self.process.stacks.read(payload, self.table, sink)
    }

    /// Takes one piece of a record, and passes the record on if that completes it. Gives none if it makes no sense.
    /// The frequent kinds are a few words, and are read where they lie.
    #[inline(always)]
    pub fn record(&mut self, record: Record, piece: &[u64], sink: &mut impl Sink) -> Option<()> {
        let Record { kind, value, .. } = record;
        let subject = Subject::unpack(record.argument);
        match (kind, piece) {
            _ if !(record.first && record.last) => return self.piece(record, piece, sink),
            (Kind::Allocate, &[address, size]) => self.memory(record, [address, size], None, sink),
            (Kind::Free, &[address]) => self.memory(record, [address, 0], None, sink),
            (Kind::LockWait | Kind::LockObtain | Kind::LockRelease, &[address]) => {
                let access = if subject.detail == 0 { Access::Exclusive } else { Access::Shared };
                let site = self.process.entries.site(subject.id, self.table, sink);
                self.advance(value);
                self.queue(What::Lock { kind, site, address, access });
            }
            (Kind::Field, &[key]) => {
                let key = self.process.entries.key(key, self.table, sink);
                let tag = Tag::of(subject.detail as u8)?;
                match fields::scalar(tag, value) {
                    Some(value) => self.note(subject.id, None, Note::Field(key, value), sink),
                    None => {
                        let mut text = Vec::new();
                        let text = fields::name(value, self.table, &mut text)?;
                        self.note(subject.id, None, Note::Field(key, Value::Text(text)), sink);
                    }
                }
            }
            _ => return self.rare_words(record, piece, sink),
        }
        Some(())
    }

    #[inline(always)]
    fn memory(&mut self, record: Record, [address, size]: [u64; 2], stack: Option<StackId>, sink: &mut impl Sink) {
        let Subject { id, detail } = Subject::unpack(record.argument);
        let pool = self.process.entries.pool(id, self.table, sink);
        if self.advance(record.value) < self.process.memory_since {
            return;
        }
        match record.kind {
            Kind::Allocate => self.queue(What::Allocate { pool, address, size, stack }),
            Kind::Free => self.queue(What::Free { pool, address, stack, is_valid: detail != 0 }),
            _ => self.queue(What::Discard { pool, stack }),
        }
    }

    #[inline(never)]
    fn rare_words(&mut self, record: Record, piece: &[u64], sink: &mut impl Sink) -> Option<()> {
        let Subject { id, detail } = Subject::unpack(record.argument);
        match (record.kind, piece) {
            (Kind::Span, &[span]) => {
                let (step, site) = (SpanStep::of(detail)?, self.span_site(id, sink));
                self.advance(record.value);
                self.queue(What::Span { id: span, step, site });
            }
            (Kind::Flow, &[flow]) => {
                let step = *[FlowStep::Begin, FlowStep::Step, FlowStep::End].get(id as usize)?;
                self.advance(record.value);
                match (self.thread.fiber, sink.open_zone(self.thread.track)) {
                    (Some(_), _) => self.queue(What::FiberFlow { id: flow, step }),
                    (None, Some(zone)) => self.queue(What::Flow { id: flow, step, zone }),
                    (None, None) => self.thread.anomaly(AnomalyKind::UnmatchedFlow, "", sink),
                }
            }
            (Kind::GpuClock | Kind::GpuBegin | Kind::GpuEnd | Kind::GpuTime, _) => self.gpu(record, piece, sink)?,
            _ => self.piece(record, piece, sink)?,
        }
        Some(())
    }

    /// A span that is found by its id alone states no site.
    fn span_site(&mut self, id: u32, sink: &mut impl Sink) -> Option<SiteId> {
        (id != 0).then(|| self.process.entries.site(id, self.table, sink))
    }

    #[inline(never)]
    fn piece(&mut self, record: Record, piece: &[u64], sink: &mut impl Sink) -> Option<()> {
        let mut payloads = std::mem::take(&mut self.thread.payloads);
        let result = payloads.add(&record, piece).map_or(Some(()), |(payload, is_cut)| {
            if is_cut {
                self.thread.anomaly(AnomalyKind::TextTooLong, "", sink);
            }
            self.whole_record(record, payload, sink)
        });
        self.thread.payloads = payloads;
        result
    }

    fn whole_record(&mut self, record: Record, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let Record { kind, argument, value, .. } = record;
        let id = Subject::unpack(argument).id;
        match kind {
            Kind::Site => {
                let site = self.process.entries.intern_site(Description::parse(payload)?, sink);
                self.thread.inline_sites.insert(id, site);
            }
            Kind::Text | Kind::Label | Kind::Tint | Kind::Fields | Kind::Stack => self.notes(record, payload, sink)?,
            Kind::Allocate | Kind::Free | Kind::Discard => {
                let address = take_word(&mut payload)?;
                let size = if kind == Kind::Allocate { take_word(&mut payload)? } else { 0 };
                let stack = if payload.is_empty() { None } else { self.stack(&mut payload, sink)? };
                self.memory(record, [address, size], stack, sink);
            }
            Kind::FrameMark | Kind::FrameBegin | Kind::FrameEnd => self.frame(kind, value, payload, sink),
            Kind::FrameImage => {
                self.advance(value);
                self.frame_image(argument, payload, sink)?;
            }
            Kind::Plot => self.plot(PlotLook::unpack(argument), value, payload, sink)?,
            Kind::Message => self.message(MessageLook::unpack(argument), value, payload, sink)?,
            Kind::Event => self.event(id, value, payload, sink)?,
            Kind::AddressLabel => self.label(value, payload, sink)?,
            Kind::Pause => self.pause(value, payload, sink)?,
            Kind::Collection => self.collection(value, payload, sink)?,
            Kind::Crash => self.crash(argument != 0, value, payload, sink)?,
            Kind::Control => self.process.controls.changed(self.process.shared.space(), id, value, self.table, sink)?,
            Kind::Fiber => {
                self.advance(value);
                self.switch_to(id, sink);
            }
            Kind::Exit => {
                self.advance(value);
                self.has_exited = true;
            }
            _ => return None,
        }
        Some(())
    }

    fn notes(&mut self, record: Record, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let Subject { id: site, detail } = Subject::unpack(record.argument);
        let span = if detail == 0 { None } else { Some(take_word(&mut payload)?) };
        if span.is_some() {
            self.advance(record.value);
        }
        match record.kind {
            Kind::Text => self.note(site, span, Note::Text(payload), sink),
            Kind::Label => self.note(site, span, Note::Label(payload), sink),
            Kind::Tint => {
                self.note(site, span, Note::Colour(Colour(take_word(&mut payload)? as u32 & 0xff_ffff)), sink)
            }
            Kind::Stack => {
                if let Some(stack) = self.stack(&mut payload, sink)? {
                    self.note(site, span, Note::Stack(stack), sink);
                }
            }
            _ => {
                let mut fields = std::mem::take(&mut self.process.fields);
                for (key, value) in fields.read(payload, &mut self.process.entries, self.table, sink)? {
                    self.note(site, span, Note::Field(key, value), sink);
                }
                self.process.fields = fields;
            }
        }
        Some(())
    }

    fn note(&mut self, site: u32, span: Option<u64>, note: Note<'_>, sink: &mut impl Sink) {
        let site = if span.is_some() { self.span_site(site, sink) } else { self.noted_site(site, sink) };
        if span.is_some() || self.thread.fiber.is_some() {
            let note = KeptNote::new(span, site, note);
            self.weigh(note.bytes(), sink);
            return self.queue(What::Note(note.into()));
        }
        match site {
            Some(site) => sink.annotate_site(self.thread.track, site, note),
            None => sink.annotate(self.thread.track, note),
        }
    }
}
