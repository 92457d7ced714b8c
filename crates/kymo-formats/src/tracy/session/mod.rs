//! Takes blocks apart, and hands each event to the module for its family.

mod answers;
mod gpu;
mod serial;
mod system;

use kymo_model::{Colour, NameId, Note, Severity, Sink, SiteId, StackId, TrackId, Value};

use self::serial::SerialTags;
use super::embedded::Embedded;
use super::event::{Event, Fields, Kind, Layout, Location, Queue};
use super::facts::{Facts, place_cpu};
use super::frames::Frames;
use super::gpu::Gpus;
use super::locks::Locks;
use super::meaning::{HARDWARE_COUNTERS, VALUE_FIELD, is_chatter, severity};
use super::named::{Envelope, NamedEvents, PoolChange, Use, parameter, plot_style};
use super::queries::Queries;
use super::samples::Samples;
use super::scheduling::Scheduling;
use super::sections::Sections;
use super::sites::Sites;
use super::stacks::Stacks;
use super::tracks::Tracks;
use super::zones::{Sender, ShortTags, Zones};
use super::{Finished, LeftOut, Malformed, Protocol, Setup, Welcome};

/// The most memory for a session's distinct sites, names and threads. Two million sites fit.
pub(super) const MAX_NAME_BYTES: usize = 512 << 20;
/// About what each of those takes in tables, besides its text.
const ENTRY_BYTES: usize = 64;

pub(super) struct Session {
    layouts: Vec<Layout>,
    short_tags: Option<ShortTags>,
    serial_tags: SerialTags,
    message_levels: bool,
    mixes_samples: bool,
    pub left_out: LeftOut,

    pub tracks: Tracks,
    sites: Sites,
    zones: Zones,
    sections: Sections,
    frames: Frames,
    locks: Locks,
    gpus: Gpus,
    stacks: Stacks,
    samples: Samples,
    facts: Facts,
    embedded: Option<Embedded>,
    pub scheduling: Scheduling,
    pub named: NamedEvents,
    pub queries: Queries,

    /// The text or inline location for the next event, which may be in the next block.
    payload: Vec<u8>,
    second_payload: Vec<u8>,
    /// The address of the next pooled event's name.
    pool_name: u64,
    value_key: Option<NameId>,
    counter_names: [Option<NameId>; HARDWARE_COUNTERS.len()],
    pub winding_up: bool,
    pub exiting: bool,
}

impl Session {
    pub fn new(protocol: &Protocol, welcome: &Welcome, setup: Setup, sink: &mut impl Sink) -> Session {
        let (dialect, pid) = (protocol.dialect(), setup.pid);
        let layouts: Vec<Layout> = dialect.events.iter().map(|&(_, layout)| layout).collect();
        Session {
            serial_tags: SerialTags::of(&layouts),
            layouts,
            short_tags: ShortTags::of(&dialect),
            message_levels: dialect.message_levels,
            mixes_samples: welcome.mixes_samples,
            left_out: LeftOut::default(),
            tracks: Tracks::new(pid, setup.clock),
            sites: Sites::new(),
            zones: Zones::default(),
            sections: Sections::new(pid),
            frames: Frames::new(pid, welcome.missed_marks, setup.earlier_frame_marks),
            locks: Locks::default(),
            gpus: Gpus::default(),
            stacks: Stacks::new(pid),
            samples: Samples::new(welcome.splits_samples),
            facts: Facts::new(protocol, welcome, pid, sink),
            embedded: (setup.embed_source && welcome.sends_code).then(Embedded::default),
            scheduling: Scheduling::new(welcome.pid, pid),
            named: NamedEvents::new(pid),
            queries: Queries::new(&dialect),
            payload: Vec::new(),
            second_payload: Vec::new(),
            pool_name: 0,
            value_key: None,
            counter_names: Default::default(),
            winding_up: false,
            exiting: false,
        }
    }

    /// Decodes the events of one block.
    pub fn decode(&mut self, mut events: &[u8], sink: &mut impl Sink) -> Result<(), Malformed> {
        loop {
            events = self.decode_short_zones(events, sink);
            events = self.decode_serial_run(events, sink);
            let Some((&tag, rest)) = events.split_first() else { break };
            let layout = self.layouts.get(usize::from(tag));
            let (event, rest) = layout.and_then(|layout| layout.split(rest)).ok_or(Malformed::Event(tag))?;
            self.handle(event, sink);
            events = rest;
        }
        self.facts.report(sink);
        if let Some(embedded) = &mut self.embedded {
            self.sites.files.iter().for_each(|file| embedded.want_file(file, &mut self.queries));
        }
        self.sites.files.clear();
        self.check_memory()
    }

    pub fn wind_up(&mut self, sink: &mut impl Sink) {
        if !std::mem::replace(&mut self.winding_up, true) {
            self.samples.flush(&mut self.stacks, &mut self.queries, sink);
            self.tracks.ask_names(&mut self.queries);
            // No thread has this id. The client sends an answer only after the events that it had queued, up to a
            // block of them, so this one flushes them out even if there is nothing else to ask.
            self.queries.ask_thread_name(0);
        }
    }

    pub fn finish(mut self, sink: &mut impl Sink) -> Finished {
        self.facts.report(sink);
        self.named.release_all(&self.queries, sink);
        self.samples.flush(&mut self.stacks, &mut self.queries, sink);
        self.stacks.finish(sink);
        self.sites.finish(&self.queries, sink);
        self.zones.finish(sink);
        self.gpus.finish(sink);
        self.sections.finish(self.tracks.latest(), sink);
        self.tracks.finish(sink);
        Finished { crash: self.named.crash, frame_marks: self.frames.marks }
    }

    fn check_memory(&self) -> Result<(), Malformed> {
        let entries = self.queries.asked()
            + self.tracks.thread_count()
            + self.locks.count()
            + self.gpus.entry_count()
            + self.sections.unpaired_count()
            + self.frames.display_count()
            + self.facts.power_part_count()
            + self.named.parameters.len();
        let bytes = entries * ENTRY_BYTES + self.queries.text_bytes;
        if bytes > MAX_NAME_BYTES { Err(Malformed::TooManyNames) } else { Ok(()) }
    }

    /// Takes the fast path for zones for as long as it applies.
    #[inline]
    fn decode_short_zones<'a>(&mut self, events: &'a [u8], sink: &mut impl Sink) -> &'a [u8] {
        if let Some(tags) = self.short_tags
            && events.first().is_some_and(|&tag| tags.contains(tag))
            && self.tracks.current.zone_id.is_none()
            && let track = self.tracks.track(&mut self.queries, sink)
            && self.zones.is_plain(track)
        {
            return tags.decode_run(events, track, &mut self.tracks, &mut self.sites, &mut self.queries, sink);
        }
        events
    }

    #[inline]
    fn handle(&mut self, Event { kind, mut fields, tail }: Event<'_>, sink: &mut impl Sink) {
        match kind {
            Kind::ZoneBegin { width, location, stacked } => {
                let (sender, time) = (self.sender(sink), self.tracks.advance(fields.step(width)));
                let (site, stack) = (self.site(location, &mut fields, sink), self.stack(Queue::Thread, stacked));
                self.zones.begin(sender, time, site, sink);
                stack.into_iter().for_each(|stack| sink.annotate(sender.track, Note::Stack(stack)));
            }
            Kind::ZoneEnd(width) => {
                let (sender, time) = (self.sender(sink), self.tracks.advance(fields.step(width)));
                self.zones.end(sender, time, sink);
            }
            Kind::ZoneText => self.annotate(|text| Note::Text(text), sink),
            Kind::ZoneName => self.annotate(|text| Note::Label(text), sink),
            Kind::ZoneColour => self.annotate(|_| Note::Colour(Colour(fields.rgb())), sink),
            Kind::ZoneValue => {
                let key = *self.value_key.get_or_insert_with(|| sink.name(VALUE_FIELD));
                self.annotate(|_| Note::Field(key, Value::Uint(fields.u64())), sink);
            }
            Kind::ZoneId => self.tracks.current.zone_id = Some(fields.u32()),
            Kind::SectionEnter => self.sections.enter(self.tracks.advance(fields.i64()), fields, &self.payload, sink),
            Kind::SectionLeave => self.sections.leave(self.tracks.advance(fields.i64()), fields.u32(), sink),
            Kind::SectionCategory => self.sections.name_category(fields.u16(), &self.payload, sink),

            Kind::Message { literal, coloured, stacked } => self.message(literal, coloured, stacked, fields, sink),
            Kind::Frame(edge) => match (self.tracks.absolute(fields.i64()), fields.u64()) {
                (time, 0) => self.frames.add_default(edge, time, sink),
                (time, name) => self.named.add(name, Use::Frame(edge, time), &mut self.queries, sink),
            },
            Kind::Vsync => self.frames.add_vsync(self.tracks.absolute(fields.i64()), fields.u32(), sink),
            Kind::FrameImage => self.frames.add_image(fields, sink),
            Kind::PlotPoint(number) => {
                let (name, time) = (fields.u64(), self.tracks.advance(fields.i64()));
                self.named.add(name, Use::PlotPoint(time, fields.number(number)), &mut self.queries, sink);
            }
            Kind::PlotStyle => {
                self.named.add(fields.u64(), Use::PlotStyle(plot_style(fields)), &mut self.queries, sink)
            }

            Kind::Thread => self.tracks.switch_to(fields.u32()),
            Kind::FiberEnter => {
                self.tracks.advance(fields.i64());
                let name = fields.u64();
                if let Some(track) = self.tracks.enter_fiber(name, sink) {
                    self.named.add(name, Use::FiberName(track), &mut self.queries, sink);
                }
            }
            Kind::FiberLeave => {
                self.tracks.advance(fields.i64());
                self.tracks.current.fiber = None;
            }

            Kind::LockWait(_) | Kind::LockObtain(_) | Kind::LockRelease(_) => self.handle_serial(kind, fields, sink),
            Kind::Allocate { .. } | Kind::Free { .. } | Kind::PoolName => self.handle_serial(kind, fields, sink),
            Kind::LockMade => {
                let (number, _time) = (fields.u32(), fields.i64());
                self.locks.declare(number, self.sites.at(fields.u64(), &mut self.queries, sink));
            }
            Kind::LockDestroyed => self.locks.destroy(fields.u32()),
            Kind::LockName => self.locks.name(fields.u32(), &self.payload, sink),
            Kind::LockMark => {
                let (track, lock) = (self.thread(fields.u32(), sink), self.locks.id(fields.u32(), sink));
                let site = self.site(Location::Static, &mut fields, sink);
                sink.lock_mark(lock, track, site);
            }
            Kind::Discard { stacked } => {
                let call = self.memory_call(&mut fields, stacked, sink);
                self.named.change_pool(fields.u64(), PoolChange::Discard, call, &mut self.queries, sink);
            }

            Kind::Gpu(event) => _ = self.handle_gpu(event, fields, sink),

            Kind::Stack(queue) => *self.tracks.stack(queue) = self.stacks.take(&mut self.queries, sink),
            Kind::Sample { width, blocking } => self.sample(width, blocking, fields, sink),
            Kind::HardwareSample(counter) => self.hardware_sample(counter.into(), fields, sink),
            Kind::Switch => self.switch(fields, sink),
            Kind::Wakeup { has_cpu } => self.wakeup(has_cpu, fields, sink),
            Kind::CpuTopology { has_die } => place_cpu(fields, has_die, sink),

            Kind::AppInfo => self.facts.add_app_info(&self.payload, sink),
            Kind::CpuLoad => self.facts.add_cpu_load(self.tracks.absolute(fields.i64()), fields.f32(), sink),
            Kind::Power => {
                let (time, microjoules, name) = (self.tracks.absolute(fields.i64()), fields.u64(), fields.u64());
                if let Some(watts) = self.facts.watts(name, time, microjoules) {
                    self.named.add(name, Use::Power(time, watts), &mut self.queries, sink);
                }
            }
            Kind::Parameter => {
                let (name, parameter) = parameter(fields);
                self.named.add(name, parameter, &mut self.queries, sink);
            }
            Kind::CrashReport => self.crash(fields, sink),
            Kind::Terminate => {
                self.exiting = true;
                self.wind_up(sink);
            }

            Kind::Text | Kind::InlineLocation => tail.clone_into(&mut self.payload),
            Kind::SecondText => tail.clone_into(&mut self.second_payload),
            Kind::NativeStack => tail.clone_into(&mut self.stacks.native),
            Kind::ScriptStack => tail.clone_into(&mut self.stacks.script),
            Kind::Pixels => tail.clone_into(&mut self.frames.pixels),

            Kind::Answers(answer) => self.handle_answer(answer, fields, tail, sink),
            Kind::Chatter => {}
        }
    }

    #[inline]
    fn sender(&mut self, sink: &mut impl Sink) -> Sender {
        Sender { track: self.tracks.track(&mut self.queries, sink), zone_id: self.tracks.current.zone_id.take() }
    }

    #[inline]
    fn thread(&mut self, tid: u32, sink: &mut impl Sink) -> TrackId {
        self.tracks.of_thread(tid, &mut self.queries, sink)
    }

    #[inline]
    fn site(&mut self, location: Location, fields: &mut Fields<'_>, sink: &mut impl Sink) -> SiteId {
        match location {
            Location::Static => self.sites.at(fields.u64(), &mut self.queries, sink),
            Location::Inline => self.sites.inline(&self.payload, sink),
        }
    }

    #[inline]
    fn stack(&mut self, queue: Queue, stacked: bool) -> Option<StackId> {
        self.tracks.stack(queue).take_if(|_| stacked)
    }

    /// `note` is given the text that came before the event.
    fn annotate(&mut self, note: impl FnOnce(&[u8]) -> Note<'_>, sink: &mut impl Sink) {
        let sender = self.sender(sink);
        self.zones.annotate(sender, note(&self.payload), sink);
    }

    fn message(&mut self, literal: bool, coloured: bool, stacked: bool, mut fields: Fields<'_>, sink: &mut impl Sink) {
        let (time, stack) = (self.tracks.absolute(fields.i64()), self.stack(Queue::Thread, stacked));
        let colour = coloured.then(|| Colour(fields.rgb()));
        // A level is a severity above a source, and a literal's address takes the seven bytes above that.
        let word = if literal { fields.u64() } else { fields.u8().into() };
        let (address, severity, source) = match self.message_levels {
            true => (word >> 8, severity(word as u8 >> 4), word as u8 & 0xF),
            false => (word, Severity::Info, 0),
        };
        if is_chatter(source, severity) {
            return;
        }
        let track = self.tracks.track(&mut self.queries, sink);
        let envelope = Envelope { track, time, colour, stack, severity, source };
        if literal {
            self.named.add(address, Use::Message(envelope), &mut self.queries, sink);
        } else {
            envelope.deliver(&self.payload, sink);
        }
    }

    fn crash(&mut self, mut fields: Fields<'_>, sink: &mut impl Sink) {
        let time = match fields.i64() {
            // A client built with fibers writes the thread's id over the low half of the time.
            ticks if ticks as u32 == self.tracks.tid => self.tracks.latest(),
            ticks => self.tracks.absolute(ticks),
        };
        let crash = Use::Crash(self.tracks.track(&mut self.queries, sink), time, self.stack(Queue::Thread, true));
        self.named.add(fields.u64(), crash, &mut self.queries, sink);
    }
}
