//! Answers computed from a kymo trace. The command line, the viewer and SQL only present them.
//!
//! Each query walks the store's index, takes a summary wherever one serves, and decodes pages only at its edges.

pub mod family;
mod lookup;
mod overview;
mod stats;
pub mod timeline;

pub use lookup::{ZoneDetails, messages_in, zone_at};
pub use overview::{FrameSetOverview, Overview, PlotOverview, TrackOverview, overview};
pub use stats::{StatsQuery, StatsReport, StatsRow, TracyMeasure, stats, tracy_sums};
