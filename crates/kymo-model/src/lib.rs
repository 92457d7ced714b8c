//! What a kymo trace holds, and the [`Sink`] that decoders write it to.
//!
//! - [`ids`]: handles for everything that is named once and mentioned often.
//! - [`catalog`] and [`code`]: what those handles stand for.
//! - [`zone`], [`rows`], [`event`] and [`system`]: the things that happen, each at a [`Time`].
//! - [`anomaly`]: whatever was dropped, repaired or guessed on the way.

pub mod anomaly;
pub mod catalog;
pub mod code;
pub mod event;
pub mod ids;
pub mod rows;
mod sink;
pub mod system;
mod time;
mod value;
pub mod zone;

pub use anomaly::{Anomaly, AnomalyKind};
pub use catalog::{Catalog, Colour, Ending, FrameSet, Plot, PlotStyle, PlotUnit, Site, Track, TrackKind};
pub use ids::{CodeId, FrameSetId, LockId, NameId, PlotId, PoolId, SiteId, StackId, TrackId, ZoneId};
pub use rows::{Frame, Gap, GapKind, Message, PlotPoint, Severity};
pub use sink::{EventSink, Series, Sink, SystemSink};
pub use time::{Span, TIME_LIMIT, Time};
pub use value::Value;
pub use zone::{Note, ZoneStatus};
