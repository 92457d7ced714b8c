//! Events that mean nothing until the text at some address is known: plots, frames, literal messages and the like.
//!
//! Equal text can live at several addresses, so an address cannot stand in for a name. Such events wait in one queue,
//! which keeps a frame's begin and end in order even if they use two copies of its name.

use std::collections::VecDeque;

use kymo_model::{
    AnomalyKind, Colour, FrameSet, FrameSetId, Message, PlotId, PlotStyle, PlotUnit, Severity, Sink, Time, TrackId,
};
use rustc_hash::FxHashMap;

use super::event::{Fields, FrameEdge, chosen_colour};
use super::queries::Queries;

/// Beyond this many waiting events, the oldest goes out with a placeholder.
const MAX_HELD: usize = 1 << 20;

/// All of a message but its text.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub track: TrackId,
    pub time: Time,
    pub colour: Option<Colour>,
    pub level: Level,
}

impl Envelope {
    pub fn deliver(self, text: &[u8], sink: &mut impl Sink) {
        let Envelope { track, time, colour, level } = self;
        let text = if level.is_diagnostic() { [b"[Tracy] ", text].concat() } else { text.to_vec() };
        sink.message(Message { track, time, severity: level.severity(), colour, stack: None, text });
    }
}

/// A message's severity in the high four bits, and its author in the low four.
#[derive(Clone, Copy)]
pub(super) struct Level(pub u8);

impl Level {
    /// Whether it is the client's running commentary on itself, which is not the program's log.
    pub fn is_chatter(self) -> bool {
        self.is_diagnostic() && self.severity() < Severity::Warning
    }

    fn is_diagnostic(self) -> bool {
        self.0 & 0xF != 0
    }

    fn severity(self) -> Severity {
        Severity::ALL.get(usize::from(self.0 >> 4)).copied().unwrap_or_default()
    }
}

/// Reads the fields that follow the name in a plot's configuration.
pub(super) fn plot_style(mut fields: Fields<'_>) -> PlotStyle {
    let unit = match fields.u8() {
        1 => PlotUnit::Bytes,
        2 => PlotUnit::Percent,
        _ => PlotUnit::Number,
    };
    PlotStyle { unit, stepped: fields.u8() != 0, hollow: fields.u8() == 0, colour: chosen_colour(fields.u32()) }
}

/// What a text is needed for.
#[derive(Clone, Copy)]
pub(super) enum Use {
    PlotPoint(Time, f64),
    PlotStyle(PlotStyle),
    Frame(FrameEdge, Time),
    Message(Envelope),
    FiberName(TrackId),
    CrashReport,
}

impl Use {
    fn subject(self) -> &'static str {
        match self {
            Use::PlotPoint(..) | Use::PlotStyle(_) => "plots",
            Use::Frame(..) => "frames",
            Use::Message(_) => "messages",
            Use::FiberName(_) => "fibers",
            Use::CrashReport => "crash report",
        }
    }
}

#[derive(Default)]
pub(super) struct NamedEvents {
    pid: u64,
    held: VecDeque<(u64, Use)>,
    plots: FxHashMap<u64, PlotId>,
    frame_sets: FxHashMap<u64, FrameSetId>,
    pub crash: Option<String>,
}

impl NamedEvents {
    pub fn new(pid: u64) -> NamedEvents {
        NamedEvents { pid, ..NamedEvents::default() }
    }

    /// Passes on an event as soon as the text at `address` is known.
    pub fn add(&mut self, address: u64, event: Use, queries: &mut Queries, sink: &mut impl Sink) {
        if self.held.is_empty() && queries.text(address).is_some() {
            return self.deliver(address, event, true, queries, sink);
        }
        queries.ask_text(address);
        self.held.push_back((address, event));
        self.release(MAX_HELD - 1, queries, sink);
    }

    /// Passes on the events whose texts have come.
    pub fn release_known(&mut self, queries: &Queries, sink: &mut impl Sink) {
        self.release(MAX_HELD, queries, sink);
    }

    /// Passes on every event, with placeholders for the texts that never came.
    pub fn release_all(&mut self, queries: &Queries, sink: &mut impl Sink) {
        self.release(0, queries, sink);
    }

    fn release(&mut self, most_to_keep: usize, queries: &Queries, sink: &mut impl Sink) {
        while let Some(&(address, event)) = self.held.front() {
            let known = queries.text(address).is_some();
            if !known && self.held.len() <= most_to_keep {
                return;
            }
            self.held.pop_front();
            self.deliver(address, event, known, queries, sink);
        }
    }

    fn deliver(&mut self, address: u64, event: Use, known: bool, queries: &Queries, sink: &mut impl Sink) {
        let name = || queries.name_or_placeholder(address);
        match event {
            Use::PlotPoint(time, value) => {
                let plot = self.plot(address, queries, sink);
                sink.plot_point(plot, time, value);
            }
            Use::PlotStyle(style) => {
                let plot = self.plot(address, queries, sink);
                sink.style_plot(plot, style);
            }
            Use::Frame(edge, time) => {
                let set = *self.frame_sets.entry(address).or_insert_with(|| match address {
                    0 => sink.frame_set(self.pid, FrameSet::DEFAULT),
                    _ => sink.frame_set(self.pid, &name()),
                });
                match edge {
                    FrameEdge::Mark => sink.frame_mark(set, time),
                    FrameEdge::Begin => sink.frame_begin(set, time),
                    FrameEdge::End => sink.frame_end(set, time),
                }
            }
            Use::Message(envelope) => envelope.deliver(&queries.text_or_placeholder(address), sink),
            Use::FiberName(track) => sink.name_track(track, &name()),
            Use::CrashReport => self.crash = Some(name().lines().collect::<Vec<_>>().join(" ")),
        }
        if !known {
            sink.anomaly(AnomalyKind::UnresolvedName, event.subject(), 1, None);
            // The name may yet come, and later events should have it.
            self.plots.remove(&address);
            self.frame_sets.remove(&address);
        }
    }

    fn plot(&mut self, address: u64, queries: &Queries, sink: &mut impl Sink) -> PlotId {
        *self.plots.entry(address).or_insert_with(|| sink.plot(self.pid, &queries.name_or_placeholder(address)))
    }
}
