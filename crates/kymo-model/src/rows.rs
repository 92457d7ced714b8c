//! What a program reports besides zones.

use serde::{Deserialize, Serialize};

use crate::{Colour, FrameSetId, PlotId, StackId, Time, TrackId};

/// One frame. In a continuous set it lies between two marks, so N marks make N − 1 frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The set that it belongs to.
    pub set: FrameSetId,
    /// Its place in the set, from 0.
    pub number: u64,
    /// When it began.
    pub start: Time,
    /// When it ended.
    pub end: Time,
}

/// One value of a plot. It is always finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlotPoint {
    /// The plot that it belongs to.
    pub plot: PlotId,
    /// When it was reported.
    pub time: Time,
    /// The value.
    pub value: f64,
}

/// How much a message matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The finest detail.
    Trace,
    /// Of use to a developer.
    Debug,
    /// The ordinary course of things.
    #[default]
    Info,
    /// Something may be wrong.
    Warning,
    /// Something failed.
    Error,
    /// The program cannot go on.
    Fatal,
}

impl Severity {
    /// Every severity, from the least up. `severity as usize` indexes it.
    pub const ALL: [Severity; 6] =
        [Severity::Trace, Severity::Debug, Severity::Info, Severity::Warning, Severity::Error, Severity::Fatal];

    /// The word for it in reports and SQL.
    pub fn as_str(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "fatal"][self as usize]
    }
}

/// A line of a program's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The track that sent it.
    pub track: TrackId,
    /// When it was sent.
    pub time: Time,
    /// How much it matters.
    pub severity: Severity,
    /// The colour that the program chose.
    pub colour: Option<Colour>,
    /// The call stack that sent it.
    pub stack: Option<StackId>,
    /// The text, kept as it came: it need not be UTF-8.
    pub text: Vec<u8>,
}

/// What happened to a track during a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// Its events were lost.
    Lost,
    /// It waited for the recorder to make room. Nothing was lost, but its open zones include the wait.
    Waited,
}

/// A stretch in which the profiler itself failed a track or held it up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The track that was affected.
    pub track: TrackId,
    /// When it began.
    pub start: Time,
    /// When it ended.
    pub end: Time,
    /// What happened.
    pub kind: GapKind,
}

/// A picture of one frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameImage {
    /// The set of the frame that it shows.
    pub set: FrameSetId,
    /// The number of that frame.
    pub number: u64,
    /// Width and height, in pixels.
    pub size: (u32, u32),
    /// Whether its rows run from the bottom up.
    pub flipped: bool,
    /// Standard DXT1 blocks.
    pub dxt1: Vec<u8>,
}

/// How a [`Parameter`] is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// To any integer.
    Integer,
    /// To 0 or 1.
    Switch,
    /// It has no value: setting it makes the program act.
    Trigger,
}

/// Which parameter of which program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ParameterKey {
    /// The OS's id of its process.
    pub pid: u64,
    /// The number that the program knows it by.
    pub index: u32,
}

/// A setting of the running program that the viewer can change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// What it is called.
    pub name: String,
    /// How it is set.
    pub kind: ParameterKind,
    /// Its latest value.
    pub value: i32,
}

/// The report of a program that crashed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    /// The thread that crashed.
    pub track: TrackId,
    /// When it crashed.
    pub time: Time,
    /// What went wrong.
    pub reason: String,
    /// Where it went wrong.
    pub stack: Option<StackId>,
}
