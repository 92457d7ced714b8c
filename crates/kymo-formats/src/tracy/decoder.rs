//! One session: takes blocks apart, and hands each event to the module for its family.

use kymo_model::{AnomalyKind, Colour, NameId, Note, Sink, Time, Value};

use super::blocks::{LENGTH_BYTES, Window, first_block};
use super::event::{Event, Fields, Kind};
use super::facts::Facts;
use super::named::{Envelope, Level, NamedEvents, Use, plot_style};
use super::queries::{Queries, Question};
use super::sites::Sites;
use super::tracks::Tracks;
use super::zones::{Sender, ShortTags, Zones};
use super::{Malformed, Protocol, Welcome};

/// The most memory for a session's distinct sites, names and threads. Two million sites fit.
pub(super) const MAX_NAME_BYTES: usize = 512 << 20;
/// About what each of those takes in tables, besides its text.
const ENTRY_BYTES: usize = 64;

/// Turns the bytes that follow a [`Welcome`] into calls on a sink. Give every call the same sink.
///
/// Its memory grows with the distinct sites, names and threads in the stream, up to a limit, and not with the count
/// of events.
pub struct Decoder {
    window: Window,
    session: Session,
}

impl Decoder {
    /// Begins a session, in which the program started at `start` on the trace's clock.
    pub fn new(protocol: &'static Protocol, welcome: &Welcome, start: Time, sink: &mut impl Sink) -> Decoder {
        let session = Session {
            protocol,
            short_tags: ShortTags::of(protocol),
            tracks: Tracks::new(welcome.pid, welcome.clock.starting_at(start)),
            sites: Sites::new(),
            zones: Zones::default(),
            named: NamedEvents::new(welcome.pid),
            facts: Facts::new(protocol, welcome, sink),
            queries: Queries::default(),
            payload: Vec::new(),
            value_key: None,
            winding_up: false,
            exiting: false,
        };
        Decoder { window: Window::new(), session }
    }

    /// Decodes the first block of `input`, and says how many bytes that used: 0 if the block is not whole yet.
    ///
    /// An error is also counted as an anomaly. After one, only [`Decoder::finish`] is of use.
    pub fn decode_block(&mut self, input: &[u8], sink: &mut impl Sink) -> Result<usize, Malformed> {
        let used = first_block(input).and_then(|block| {
            let Some(block) = block else { return Ok(0) };
            self.session.decode(self.window.decompress(block)?, sink)?;
            self.session.check_memory()?;
            Ok(LENGTH_BYTES + block.len())
        });
        self.session.facts.report(sink);
        used.inspect_err(|error| sink.anomaly(AnomalyKind::MalformedData, &error.to_string(), 1, None))
    }

    /// Appends the queries that should go to the client now. Answers make room for more.
    pub fn write_queries(&mut self, output: &mut Vec<u8>) {
        self.session.queries.write(output);
    }

    /// Asks the last questions of a session. It happens by itself when the program exits.
    pub fn wind_up(&mut self) {
        self.session.wind_up();
    }

    /// Whether the last questions have their answers, so that hanging up loses no name.
    /// An exiting program waits for that.
    pub fn is_wound_up(&self) -> bool {
        self.session.winding_up && self.session.queries.oldest().is_none()
    }

    /// Whether the program has said that it is exiting.
    pub fn is_exiting(&self) -> bool {
        self.session.exiting
    }

    /// Passes on all that waits for a name, with placeholders, and ends the program's tracks.
    /// Gives the program's crash report, if it sent one.
    pub fn finish(self, sink: &mut impl Sink) -> Option<String> {
        let Session { tracks, sites, zones, mut named, mut queries, .. } = self.session;
        named.release_all(&queries, sink);
        sites.finish(&mut queries, sink);
        zones.finish(sink);
        tracks.finish(sink);
        named.crash
    }
}

struct Session {
    protocol: &'static Protocol,
    short_tags: Option<ShortTags>,
    tracks: Tracks,
    sites: Sites,
    zones: Zones,
    named: NamedEvents,
    facts: Facts,
    queries: Queries,
    /// The text or inline location for the next event, which may be in the next block.
    payload: Vec<u8>,
    value_key: Option<NameId>,
    winding_up: bool,
    exiting: bool,
}

impl Session {
    fn decode(&mut self, mut events: &[u8], sink: &mut impl Sink) -> Result<(), Malformed> {
        loop {
            events = self.decode_short_zones(events, sink);
            let Some((&tag, rest)) = events.split_first() else { return Ok(()) };
            let layout = self.protocol.layouts.get(usize::from(tag));
            let (event, rest) = layout.and_then(|layout| layout.split(rest)).ok_or(Malformed::Event(tag))?;
            self.handle(event, sink);
            events = rest;
        }
    }

    /// Whatever is remembered is asked about once, or is a thread.
    fn check_memory(&self) -> Result<(), Malformed> {
        let bytes = (self.queries.asked + self.tracks.thread_count()) * ENTRY_BYTES + self.queries.text_bytes;
        if bytes > MAX_NAME_BYTES { Err(Malformed::TooManyNames) } else { Ok(()) }
    }

    /// Takes the fast path for as long as it applies.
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
            Kind::ZoneBegin(width) => {
                let (sender, time) = (self.sender(sink), self.tracks.advance(fields.step(width)));
                let site = self.sites.at(fields.u64(), &mut self.queries, sink);
                self.zones.begin(sender, time, site, sink);
            }
            Kind::ZoneBeginInline => {
                let (sender, time) = (self.sender(sink), self.tracks.advance(fields.i64()));
                let site = self.sites.inline(&self.payload, sink);
                self.zones.begin(sender, time, site, sink);
            }
            Kind::ZoneEnd(width) => {
                let (sender, time) = (self.sender(sink), self.tracks.advance(fields.step(width)));
                self.zones.end(sender, time, sink);
            }
            Kind::ZoneText => self.annotate(|text| Note::Text(text), sink),
            Kind::ZoneName => self.annotate(|text| Note::Label(text), sink),
            Kind::ZoneColour => self.annotate(|_| Note::Colour(Colour(fields.rgb())), sink),
            Kind::ZoneValue => {
                let key = *self.value_key.get_or_insert_with(|| sink.name("value"));
                self.annotate(|_| Note::Field(key, Value::Uint(fields.u64())), sink);
            }
            Kind::ZoneId => self.tracks.current.zone_id = Some(fields.u32()),

            Kind::Message { literal, coloured } => self.message(literal, coloured, fields, sink),
            Kind::Frame(edge) => {
                let time = self.tracks.absolute(fields.i64());
                self.named.add(fields.u64(), Use::Frame(edge, time), &mut self.queries, sink);
            }
            Kind::PlotPoint(number) => {
                let (name, time) = (fields.u64(), self.tracks.advance(fields.i64()));
                self.named.add(name, Use::PlotPoint(time, fields.number(number)), &mut self.queries, sink);
            }
            Kind::PlotStyle => {
                self.named.add(fields.u64(), Use::PlotStyle(plot_style(fields)), &mut self.queries, sink);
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

            Kind::AppInfo => self.facts.add_app_info(&self.payload, sink),
            Kind::CpuLoad => self.facts.add_cpu_load(self.tracks.absolute(fields.i64()), fields.f32(), sink),
            Kind::CpuTopology => self.facts.add_hardware_thread(fields),
            Kind::CrashReport => {
                // A client built with fibers writes a thread id over half of this.
                let _time = fields.i64();
                self.named.add(fields.u64(), Use::CrashReport, &mut self.queries, sink);
            }
            Kind::Terminate => {
                self.exiting = true;
                self.wind_up();
            }

            Kind::Text | Kind::InlineLocation => tail.clone_into(&mut self.payload),
            Kind::LocationAnswer => self.sites.describe(fields, &mut self.queries, sink),
            Kind::TextAnswer => {
                self.queries.learn_text(fields.u64(), tail);
                self.sites.define_known(&self.queries, sink);
                self.named.release_known(&self.queries, sink);
            }
            Kind::ThreadNameAnswer => {
                let tid = fields.u32();
                self.queries.answered(Question::ThreadName(tid));
                self.tracks.name_thread(tid, tail, sink);
            }

            Kind::Skipped(family) => self.facts.skip(family),
            Kind::SkippedOnThreadClock(family) => {
                self.tracks.advance(fields.i64());
                self.facts.skip(family);
            }
            Kind::Chatter => {}
        }
    }

    #[inline]
    fn sender(&mut self, sink: &mut impl Sink) -> Sender {
        Sender { track: self.tracks.track(&mut self.queries, sink), zone_id: self.tracks.current.zone_id.take() }
    }

    /// `note` is given the text that came before the event.
    fn annotate(&mut self, note: impl FnOnce(&[u8]) -> Note<'_>, sink: &mut impl Sink) {
        let sender = self.sender(sink);
        self.zones.annotate(sender, note(&self.payload), sink);
    }

    fn message(&mut self, literal: bool, coloured: bool, mut fields: Fields<'_>, sink: &mut impl Sink) {
        let time = self.tracks.absolute(fields.i64());
        let colour = coloured.then(|| Colour(fields.rgb()));
        // A literal's address takes the seven bytes above its level.
        let word = if literal { fields.u64() } else { fields.u8().into() };
        let level = Level(word as u8);
        if level.is_chatter() {
            return;
        }
        let envelope = Envelope { track: self.tracks.track(&mut self.queries, sink), time, colour, level };
        if literal {
            self.named.add(word >> 8, Use::Message(envelope), &mut self.queries, sink);
        } else {
            envelope.deliver(&self.payload, sink);
        }
    }

    fn wind_up(&mut self) {
        if !std::mem::replace(&mut self.winding_up, true) {
            self.tracks.ask_names(&mut self.queries);
            // No thread has this id. The client sends an answer only after the events that it had queued, up to a
            // block of them, so this one flushes them out even if there is nothing else to ask.
            self.queries.ask(Question::ThreadName(0));
        }
    }
}
