//! The stretches in which one arena holds up the program.

use std::cmp::Reverse;

use kymo_model::event::Pause;
use kymo_model::{AnomalyKind, Sink, Span, Time, TrackId};

use super::events::site;

/// Only a lost end keeps more than a few waiting.
const MOST_WAITING: usize = 4096;
const UNFINISHED: Time = Time::MAX;

/// Outermost first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Blocking,
    Poll,
    /// A poll that found nothing to do. MPS does not count it as its time, so it is a zone but no pause.
    IdlePoll,
    Barrier,
    Flip,
}

impl Cause {
    fn name(self) -> &'static str {
        ["blocking collection", "poll", "idle poll", "barrier", "flip"][self as usize]
    }
}

struct Open {
    cause: Cause,
    start: Time,
    /// What its end will repeat, in 1.6.1.
    token: Option<u64>,
}

#[derive(Default)]
pub struct Pauses {
    pub track: TrackId,
    open: Vec<Open>,
    /// They wait for those around them, since records of two kinds that share a tick come in no known order.
    ended: Vec<(Span, Cause)>,
    /// Up to `counted_until`.
    held_ns: u64,
    counted_until: Time,
}

impl Pauses {
    pub fn new(track: TrackId) -> Pauses {
        Pauses { track, ..Pauses::default() }
    }

    /// For how long the program has been held up by `time`, counting nested pauses once.
    pub fn held_ns(&mut self, time: Time) -> u64 {
        let since = std::mem::replace(&mut self.counted_until, time);
        if !self.open.is_empty() {
            self.held_ns = self.held_ns.saturating_add(Span::new(since, time).duration());
        }
        self.held_ns
    }

    /// Whether a record of 1.6.1, in which a begin and an end look alike, is an end.
    pub fn awaits(&self, cause: Cause, token: Option<u64>) -> bool {
        self.open.iter().any(|open| (open.cause, open.token) == (cause, token))
    }

    fn take(&mut self, cause: Cause, time: Time) -> Option<Open> {
        self.held_ns(time);
        self.open.extract_if(.., |open| open.cause == cause).next()
    }

    pub fn begin(&mut self, cause: Cause, token: Option<u64>, time: Time, sink: &mut impl Sink) {
        if let Some(lost) = self.take(cause, time) {
            sink.anomaly(AnomalyKind::SkippedRecords, "pauses that never end", 1, Some((self.track, lost.start)));
        }
        self.open.push(Open { cause, start: time, token });
    }

    /// `outcome` is what it turned out to be.
    pub fn end(&mut self, cause: Cause, outcome: Cause, time: Time, sink: &mut impl Sink) {
        let Some(Open { start, .. }) = self.take(cause, time) else {
            return sink.anomaly(AnomalyKind::UnmatchedEnd, cause.name(), 1, Some((self.track, time)));
        };
        let span = Span::new(start, time.max(start));
        // A blocking collection can be finished by a poll inside it, and then the program waits for that too.
        for (outer, _) in self.ended.iter_mut().filter(|(outer, _)| outer.start < start && start < outer.end) {
            *outer = outer.union(span);
        }
        self.ended.push((span, outcome));
        if self.open.is_empty() || self.ended.len() >= MOST_WAITING {
            self.draw(sink);
        }
    }

    pub fn finish(&mut self, sink: &mut impl Sink) {
        self.ended.extend(self.open.drain(..).map(|open| (Span::new(open.start, UNFINISHED), open.cause)));
        self.draw(sink);
    }

    fn draw(&mut self, sink: &mut impl Sink) {
        self.ended.sort_by_key(|&(span, cause)| (span.start, Reverse(span.end), cause));
        let mut ends = Vec::new();
        for (span, cause) in self.ended.drain(..) {
            while let Some(end) = ends.pop_if(|end| *end < span.end && *end <= span.start) {
                sink.end(self.track, end);
            }
            let site = site(sink, cause.name());
            sink.begin(self.track, span.start, site);
            ends.push(span.end);
            if cause != Cause::IdlePoll && span.end != UNFINISHED {
                let kind = sink.name(cause.name());
                sink.pause(Pause { track: self.track, span, kind });
            }
        }
        ends.into_iter().rev().take_while(|&end| end != UNFINISHED).for_each(|end| sink.end(self.track, end));
    }
}
