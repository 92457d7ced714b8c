use serde::{Deserialize, Serialize};

/// Nanoseconds from the trace's origin.
pub type Time = i64;

/// Times lie within this distance of the origin (73 years), so that no difference of two overflows.
pub const TIME_LIMIT: Time = 1 << 61;

/// A stretch of time that includes both of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The first nanosecond.
    pub start: Time,
    /// The last nanosecond.
    pub end: Time,
}

impl Span {
    /// Every possible time.
    pub const ALL: Span = Span { start: -TIME_LIMIT, end: TIME_LIMIT };
    /// No time at all: the identity of [`Span::union`].
    pub const EMPTY: Span = Span { start: TIME_LIMIT, end: -TIME_LIMIT };

    /// The span from `start` to `end`.
    #[inline]
    pub const fn new(start: Time, end: Time) -> Span {
        Span { start, end }
    }

    /// A single nanosecond.
    #[inline]
    pub const fn at(time: Time) -> Span {
        Span { start: time, end: time }
    }

    /// Whether it holds no time at all.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.end < self.start
    }

    /// Nanoseconds from start to end; 0 if it is empty.
    #[inline]
    pub fn duration(self) -> u64 {
        if self.is_empty() { 0 } else { self.end.abs_diff(self.start) }
    }

    /// Whether `time` lies in it.
    #[inline]
    pub fn contains(self, time: Time) -> bool {
        self.start <= time && time <= self.end
    }

    /// Whether all of `other` lies in it.
    #[inline]
    pub fn covers(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Whether the two share a nanosecond.
    #[inline]
    pub fn overlaps(self, other: Span) -> bool {
        !self.intersection(other).is_empty()
    }

    /// The shortest span that covers both.
    #[inline]
    pub fn union(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The same stretch, this much later.
    pub fn moved(self, by: Time) -> Span {
        Span { start: self.start.saturating_add(by), end: self.end.saturating_add(by) }
    }

    /// The time that both share.
    #[inline]
    pub fn intersection(self, other: Span) -> Span {
        Span { start: self.start.max(other.start), end: self.end.min(other.end) }
    }
}

impl Default for Span {
    fn default() -> Span {
        Span::EMPTY
    }
}
