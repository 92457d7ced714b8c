//! Everything in a chunk that is not a begin or an end.

use kymo_model::rows::Crash;
use kymo_model::{
    AnomalyKind, Colour, FrameSet, Message, Note, PlotId, PlotStyle, PlotUnit, Severity, Sink, SiteId, Time, Value,
};
use kymo_ring::site::{Description, Table};
use kymo_ring::word::{FIRST_INLINE_SITE, Kind, MessageLook, NoteTarget, PlotLook, Record};
use rustc_hash::FxHashMap;

use super::Timebase;
use super::sites::Sites;
use super::thread::Thread;

const PLOT_UNITS: [PlotUnit; 4] = [PlotUnit::Number, PlotUnit::Bytes, PlotUnit::Percent, PlotUnit::Watts];

/// What a ring's threads share.
pub(super) struct Process {
    pub pid: u64,
    pub sites: Sites,
    pub crash: Option<String>,
    /// Every point repeats its plot's style, and the sink is told only of changes.
    plot_styles: FxHashMap<PlotId, PlotStyle>,
}

impl Process {
    pub fn new(pid: u64) -> Process {
        Process { pid, sites: Sites::new(), crash: None, plot_styles: FxHashMap::default() }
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
    pub fn advance(&mut self, ticks: u64) -> Time {
        let time = self.thread.segment.time(ticks, self.timebase);
        self.thread.time = self.thread.time.max(time);
        time
    }

    /// The sink's id of a site; none for an inline one whose definition was lost.
    pub fn site(&mut self, id: u32, sink: &mut impl Sink) -> Option<SiteId> {
        if id < FIRST_INLINE_SITE {
            Some(self.process.sites.look_up(id, self.table, sink))
        } else {
            self.thread.inline_sites.get(&id).copied()
        }
    }

    /// Takes one piece of a record, and passes the record on if that completes it. Gives none if it makes no sense.
    #[inline(never)]
    pub fn record(&mut self, record: Record, piece: &[u64], sink: &mut impl Sink) -> Option<()> {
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

    fn whole_record(&mut self, record: Record, payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let Record { kind, argument, value, .. } = record;
        match kind {
            Kind::Site => {
                let site = self.process.sites.intern(Description::parse(payload)?, sink);
                self.thread.inline_sites.insert(argument as u32, site);
            }
            Kind::Text => self.note(argument, Note::Text(payload), sink),
            Kind::Label => self.note(argument, Note::Label(payload), sink),
            Kind::Tint => self.note(argument, Note::Colour(Colour(value as u32 & 0xff_ffff)), sink),
            Kind::BoolField => self.field(argument, payload, |_| Value::Bool(value != 0), sink)?,
            Kind::IntField => self.field(argument, payload, |_| Value::Int(value as i64), sink)?,
            Kind::UintField => self.field(argument, payload, |_| Value::Uint(value), sink)?,
            Kind::FloatField => self.field(argument, payload, |_| Value::Float(f64::from_bits(value)), sink)?,
            Kind::PointerField => self.field(argument, payload, |_| Value::Pointer(value), sink)?,
            Kind::TextField => self.field(argument, payload, Value::Text, sink)?,
            Kind::FrameMark | Kind::FrameBegin | Kind::FrameEnd => self.frame(kind, value, payload, sink),
            Kind::Plot => self.plot(PlotLook::unpack(argument), value, payload, sink)?,
            Kind::Message => self.message(MessageLook::unpack(argument), value, payload, sink)?,
            Kind::Crash => {
                let reason = self.process.crash.insert(String::from_utf8_lossy(payload).into_owned()).clone();
                sink.crash(Crash { track: self.thread.track, time: self.advance(value), reason, stack: None });
            }
            Kind::Exit => {
                self.advance(value);
                self.has_exited = true;
            }
        }
        Some(())
    }

    fn note(&mut self, target: u64, note: Note<'_>, sink: &mut impl Sink) {
        match self.site(NoteTarget::unpack(target).site, sink) {
            Some(site) => sink.annotate_site(self.thread.track, site, note),
            None => sink.annotate(self.thread.track, note),
        }
    }

    /// `value` is given what follows the key in the payload.
    fn field<'p>(
        &mut self,
        target: u64,
        payload: &'p [u8],
        value: impl FnOnce(&'p [u8]) -> Value<'p>,
        sink: &mut impl Sink,
    ) -> Option<()> {
        let (key, rest) = payload.split_at_checked(NoteTarget::unpack(target).key_length.into())?;
        let key = sink.name(&String::from_utf8_lossy(key));
        self.note(target, Note::Field(key, value(rest)), sink);
        Some(())
    }

    fn frame(&mut self, kind: Kind, ticks: u64, name: &[u8], sink: &mut impl Sink) {
        let name = if name.is_empty() { FrameSet::DEFAULT.into() } else { String::from_utf8_lossy(name) };
        let (set, time) = (sink.frame_set(self.process.pid, &name), self.advance(ticks));
        match kind {
            Kind::FrameBegin => sink.frame_begin(set, time),
            Kind::FrameEnd => sink.frame_end(set, time),
            _ => sink.frame_mark(set, time),
        }
    }

    fn plot(&mut self, look: Option<PlotLook>, ticks: u64, payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let (&value, name) = payload.split_first_chunk()?;
        let plot = sink.plot(self.process.pid, &String::from_utf8_lossy(name));
        if let Some(PlotLook { unit, stepped, hollow, colour }) = look {
            let style =
                PlotStyle { unit: *PLOT_UNITS.get(unit as usize)?, stepped, hollow, colour: colour.map(Colour) };
            if self.process.plot_styles.insert(plot, style) != Some(style) {
                sink.style_plot(plot, style);
            }
        }
        sink.plot_point(plot, self.advance(ticks), f64::from_le_bytes(value));
        Some(())
    }

    fn message(&mut self, look: MessageLook, ticks: u64, text: &[u8], sink: &mut impl Sink) -> Option<()> {
        sink.message(Message {
            track: self.thread.track,
            time: self.advance(ticks),
            severity: *Severity::ALL.get(look.severity as usize)?,
            colour: look.colour.map(Colour),
            stack: None,
            text: text.to_vec(),
        });
        Some(())
    }
}
