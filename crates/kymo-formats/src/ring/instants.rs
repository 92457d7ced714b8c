//! Records of what happens at one moment.

use kymo_model::event::{Collection, Event, Pause, Scope};
use kymo_model::rows::{Crash, FrameImage};
use kymo_model::{AnomalyKind, Colour, FrameSet, FrameSetId, Message, PlotStyle, PlotUnit, Severity, Sink, Span};
use kymo_ring::field::take_word;
use kymo_ring::word::{Kind, MessageLook, PlotLook};

use super::record::{Context, Process};
use super::step::What;

/// So many threads crash at once only in a damaged ring. The rest do not wait for their stacks.
const MAX_BARE_CRASHES: usize = 32;
const PLOT_UNITS: [PlotUnit; 4] = [PlotUnit::Number, PlotUnit::Bytes, PlotUnit::Percent, PlotUnit::Watts];

/// Each method gives none if its record makes no sense.
impl Context<'_> {
    fn frame_set(&self, name: &[u8], sink: &mut impl Sink) -> FrameSetId {
        let name = if name.is_empty() { FrameSet::DEFAULT.into() } else { String::from_utf8_lossy(name) };
        sink.frame_set(self.process.pid, &name)
    }

    pub fn frame(&mut self, kind: Kind, ticks: u64, name: &[u8], sink: &mut impl Sink) {
        let (set, time) = (self.frame_set(name, sink), self.advance(ticks));
        match kind {
            Kind::FrameBegin => sink.frame_begin(set, time),
            Kind::FrameEnd => sink.frame_end(set, time),
            _ => sink.frame_mark(set, time),
        }
        sink.frame_marked_on(set, self.thread.current_track());
        if kind != Kind::FrameEnd {
            self.queue(What::NewFrame(set));
        }
    }

    pub fn frame_image(&mut self, frames_ago: u64, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let (width, height, flipped) = (take_word(&mut payload)?, take_word(&mut payload)?, take_word(&mut payload)?);
        let name = self.process.fields.read_text(&mut payload, self.table)?.to_vec();
        if payload.is_empty()
            || (width | height) % 4 != 0
            || width.checked_mul(height) != Some(2 * payload.len() as u64)
        {
            self.thread.anomaly(AnomalyKind::MalformedData, "a frame image of the wrong size", sink);
            return Some(());
        }
        let (set, size) = (self.frame_set(&name, sink), (width as u32, height as u32));
        let image = FrameImage { set, number: 0, size, flipped: flipped != 0, dxt1: payload.to_vec() };
        self.weigh(size_of::<FrameImage>() + payload.len(), sink);
        self.queue(What::Image { image: image.into(), frames_ago });
        Some(())
    }

    pub fn plot(&mut self, look: Option<PlotLook>, ticks: u64, payload: &[u8], sink: &mut impl Sink) -> Option<()> {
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

    pub fn message(&mut self, look: MessageLook, ticks: u64, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let stack = if look.has_stack { self.stack(&mut payload, sink)? } else { None };
        sink.message(Message {
            track: self.thread.current_track(),
            time: self.advance(ticks),
            severity: *Severity::ALL.get(look.severity as usize)?,
            colour: look.colour.map(Colour),
            stack,
            text: payload.to_vec(),
        });
        Some(())
    }

    pub fn crash(&mut self, is_full: bool, ticks: u64, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let stack = self.stack(&mut payload, sink)?;
        let reason = self.process.crash.insert(String::from_utf8_lossy(payload).into_owned()).clone();
        let crash = Crash { track: self.thread.track, time: self.advance(ticks), reason, stack };
        if is_full || self.process.bare_crashes.len() >= MAX_BARE_CRASHES {
            self.process.bare_crashes.remove(&crash.track);
            sink.crash(crash);
        } else {
            self.process.bare_crashes.insert(crash.track, crash);
        }
        Some(())
    }

    pub fn event(&mut self, id: u32, ticks: u64, payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let (track, time) = (self.thread.current_track(), self.advance(ticks));
        let Process { entries, fields, .. } = self.process;
        let (site, category) = entries.event(id, self.table, sink);
        let fields = fields.read(payload, entries, self.table, sink)?;
        sink.event(Event { track, time, site, category, scope: Scope::Thread }, &fields);
        Some(())
    }

    pub fn label(&mut self, ticks: u64, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let (address, name) = (take_word(&mut payload)?, sink.name(&String::from_utf8_lossy(payload)));
        sink.label_address(self.process.pid, address, self.advance(ticks), name);
        Some(())
    }

    /// The stretch that ends at `ticks`, and whose length starts the payload.
    fn stretch(&mut self, ticks: u64, payload: &mut &[u8]) -> Option<Span> {
        let end = self.advance(ticks);
        Some(Span::new(end.saturating_sub_unsigned(take_word(payload)?), end))
    }

    pub fn pause(&mut self, ticks: u64, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let (span, kind) = (self.stretch(ticks, &mut payload)?, sink.name(&String::from_utf8_lossy(payload)));
        sink.pause(Pause { track: self.thread.current_track(), span, kind });
        Some(())
    }

    pub fn collection(&mut self, ticks: u64, mut payload: &[u8], sink: &mut impl Sink) -> Option<()> {
        let (track, span) = (self.thread.current_track(), self.stretch(ticks, &mut payload)?);
        let mut word = || take_word(&mut payload);
        let (pause_ns, condemned_bytes, survived_bytes) = (word()?, word()?, word()?);
        let Process { entries, fields, .. } = self.process;
        let reason = sink.name(&String::from_utf8_lossy(fields.read_text(&mut payload, self.table)?));
        let fields = fields.read(payload, entries, self.table, sink)?;
        sink.collection(Collection { track, span, reason, pause_ns, condemned_bytes, survived_bytes }, &fields);
        Some(())
    }
}
