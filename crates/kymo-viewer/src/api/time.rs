//! Times travel as decimal strings, because JavaScript rounds numbers beyond 2^53.

use kymo_model::{Span, TIME_LIMIT, Time};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use ts_rs::TS;

/// Nanoseconds from the trace's origin, in decimal.
#[derive(Clone, Copy, Hash, TS)]
#[ts(type = "string")]
pub(super) struct ExactTime(pub Time);

impl Serialize for ExactTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for ExactTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<ExactTime, D::Error> {
        let time: i128 = String::deserialize(deserializer)?.parse().map_err(D::Error::custom)?;
        // A view may reach past any time that a trace can hold, but no further than differences can be taken.
        let limit = i128::from(2 * TIME_LIMIT - 1);
        Ok(ExactTime(time.clamp(-limit, limit) as Time))
    }
}

/// A stretch of time that includes both of its ends.
#[derive(Clone, Copy, Serialize, Deserialize, TS)]
pub(super) struct TimeSpan {
    start: ExactTime,
    end: ExactTime,
}

impl From<Span> for TimeSpan {
    fn from(span: Span) -> TimeSpan {
        TimeSpan { start: ExactTime(span.start), end: ExactTime(span.end) }
    }
}

/// A request with no span is about the whole trace.
pub(super) fn span_or_all(span: Option<TimeSpan>) -> Span {
    span.map_or(Span::ALL, Span::from)
}

impl From<TimeSpan> for Span {
    fn from(span: TimeSpan) -> Span {
        Span::new(span.start.0, span.end.0)
    }
}
