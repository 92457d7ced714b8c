//! Typed events, and what joins zones across tracks: spans with ids, flows and garbage collections.

use crate::{NameId, SiteId, Span, Time, TrackId, Value, ZoneId};

/// A key and its value.
pub type Field<'a> = (NameId, Value<'a>);

/// What a source knows a span or a flow by. It may be used again once that has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// Keeps apart ids that the source counts separately, such as each process's.
    pub space: u64,
    /// The source's id.
    pub id: u64,
}

/// How much of the trace an [`Event`] concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Its own track.
    Thread,
    /// Every track of its process.
    Process,
    /// Every track.
    Trace,
}

impl Scope {
    /// Every scope. `scope as usize` indexes it.
    pub const ALL: [Scope; 3] = [Scope::Thread, Scope::Process, Scope::Trace];

    /// The word for it in reports and SQL.
    pub fn as_str(self) -> &'static str {
        ["thread", "process", "trace"][self as usize]
    }
}

/// An instant. It may have [fields](Field).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// The track that sent it.
    pub track: TrackId,
    /// When it happened.
    pub time: Time,
    /// Its name and place in the source.
    pub site: SiteId,
    /// The category that switches it on and off.
    pub category: Option<NameId>,
    /// How much of the trace it concerns.
    pub scope: Scope,
}

/// Where a zone stands in a chain of [flows](Flow).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowStep {
    /// It starts a chain, even if the key has one.
    Begin,
    /// It continues the key's chain, or starts one.
    Step,
    /// It is the last.
    End,
    /// It is a last one, and others may branch off the same step.
    Branch,
}

/// An arrow from the zone that caused some work to the zone that did it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    /// The cause, and when the arrow leaves it.
    pub from: (ZoneId, Time),
    /// The effect, and when the arrow reaches it.
    pub to: (ZoneId, Time),
}

/// One garbage collection. It may have [fields](Field), such as the mortality of each generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collection {
    /// The track that reported it.
    pub track: TrackId,
    /// From its start to its end. An incremental collector lets the program run meanwhile.
    pub span: Span,
    /// Why it ran.
    pub reason: NameId,
    /// How long the program was stopped for it, in all.
    pub pause_ns: u64,
    /// How much memory it examined.
    pub condemned_bytes: u64,
    /// How much of that was still in use.
    pub survived_bytes: u64,
}

/// A stretch in which a collector held up its process. Pauses may overlap or nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// The track that did the collector's work.
    pub track: TrackId,
    /// How long it lasted.
    pub span: Span,
    /// What it was for, such as `flip`.
    pub kind: NameId,
}
