//! What happens at one moment: frame marks, plot points and messages.

use std::hint::black_box;

use kymo_ring::word::{Kind, MessageLook, PlotLook};

use crate::payload::Payload;
use crate::{ToValue, is_recording, process, stack};

/// How much a [`message!`](crate::message) matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Fine detail.
    Trace,
    /// Of use while debugging.
    Debug,
    /// The ordinary course of events, and the default.
    Info,
    /// Something may be wrong.
    Warning,
    /// Something failed.
    Error,
    /// The program cannot go on.
    Fatal,
}

/// How a plot's values are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlotUnit {
    /// As plain numbers.
    Number,
    /// As sizes in bytes.
    Bytes,
    /// As percentages, from 0 to 100.
    Percent,
    /// As power in watts.
    Watts,
}

/// How a [`plot!`](crate::plot) is drawn.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PlotStyle(PlotLook);

impl PlotStyle {
    /// A filled line that slopes from value to value.
    pub const fn new(unit: PlotUnit) -> PlotStyle {
        PlotStyle(PlotLook { unit: unit as u8, stepped: false, hollow: false, colour: None })
    }

    /// Holds each value until the next.
    pub const fn stepped(self) -> PlotStyle {
        PlotStyle(PlotLook { stepped: true, ..self.0 })
    }

    /// Leaves the area under the line empty.
    pub const fn hollow(self) -> PlotStyle {
        PlotStyle(PlotLook { hollow: true, ..self.0 })
    }

    /// Draws it in a colour, as `0xRRGGBB`.
    pub const fn colour(self, colour: u32) -> PlotStyle {
        PlotStyle(PlotLook { colour: Some(colour), ..self.0 })
    }
}

pub(crate) fn now() -> u64 {
    process::current().map_or(0, |process| process.clock().now())
}

fn frame_edge(kind: Kind, set: impl ToValue) {
    if is_recording() {
        Payload::new(kind, 0, now()).text(set.to_value());
    }
}

/// As [`frame!`](crate::frame). The default set's name is empty.
pub fn frame(set: impl ToValue) {
    frame_edge(Kind::FrameMark, set);
}

/// As [`frame_begin!`](crate::frame_begin).
pub fn frame_begin(set: impl ToValue) {
    frame_edge(Kind::FrameBegin, set);
}

/// As [`frame_end!`](crate::frame_end).
pub fn frame_end(set: impl ToValue) {
    frame_edge(Kind::FrameEnd, set);
}

/// As [`plot!`](crate::plot).
pub fn plot(name: impl ToValue, value: f64, style: Option<PlotStyle>) {
    if is_recording() {
        let mut payload = Payload::new(Kind::Plot, style.map_or(0, |style| style.0.pack()), now());
        payload.words(&[value.to_bits()]);
        payload.text(name.to_value());
    }
}

/// A line of a log that is put together in parts, and sent when this is dropped.
pub struct Message(Option<Payload>);

impl Message {
    /// Starts a message, with a colour as `0xRRGGBB` if it has one.
    #[inline]
    pub fn new(severity: Severity, colour: Option<u32>) -> Message {
        Message::start(MessageLook { severity: severity as u8, colour, has_stack: false })
    }

    /// The same, with the caller's stack.
    #[inline(never)]
    pub fn with_stack(severity: Severity, colour: Option<u32>) -> Message {
        let mut message = Message::start(MessageLook { severity: severity as u8, colour, has_stack: true });
        if let Some(payload) = &mut message.0 {
            stack::write(payload, false);
        }
        // A tail call would take this function off the stack, and its caller would be skipped instead.
        black_box(message)
    }

    #[inline]
    fn start(look: MessageLook) -> Message {
        Message(is_recording().then(|| Payload::new(Kind::Message, look.pack(), now())))
    }

    /// Appends any value as text.
    #[inline]
    pub fn text(&mut self, text: impl ToValue) -> &mut Message {
        if let Some(payload) = &mut self.0 {
            payload.text(text.to_value());
        }
        self
    }

    /// Appends ` key=value`.
    pub fn field(&mut self, key: impl ToValue, value: impl ToValue) -> &mut Message {
        self.text(" ").text(key).text("=").text(value)
    }
}
