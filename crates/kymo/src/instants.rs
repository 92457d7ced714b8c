//! What happens at one moment: frame marks, plot points and messages.

use kymo_ring::word::{Kind, MessageLook, PlotLook};

use crate::payload::Payload;
use crate::{Value, process};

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

/// Records a frame's mark, begin or end.
pub fn frame(kind: Kind, set: Value<'_>) {
    Payload::new(kind, 0, now()).text(set);
}

/// Records a plot's point.
pub fn plot(name: Value<'_>, value: f64, style: Option<PlotStyle>) {
    let mut payload = Payload::new(Kind::Plot, style.map_or(0, |style| style.0.pack()), now());
    payload.bytes(&value.to_le_bytes());
    payload.text(name);
}

/// Records a message.
pub fn message(severity: Severity, colour: Option<u32>, text: Value<'_>) {
    Payload::new(Kind::Message, MessageLook { severity: severity as u8, colour }.pack(), now()).text(text);
}
