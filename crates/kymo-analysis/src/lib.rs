//! Answers computed from a kymo trace. The command line, the viewer and SQL only present them.
//!
//! Each query walks the store's index, takes a summary wherever one serves, and decodes pages only at its edges.

pub mod diff;
pub mod explain;
pub mod family;
pub mod gc;
mod identity;
mod image;
mod lookup;
pub mod ordered;
mod overview;
pub mod paths;
pub mod resources;
pub mod samples;
pub mod sched;
mod stats;
pub mod timeline;
pub mod zones;

pub use identity::{Identities, Identity};
pub use image::{Bitmap, frame_image};
pub use lookup::{Spot, ZoneDetails, fields_as_text, messages_in, row_at, turn_at, zone_at};
pub use overview::{
    CounterOverview, CpuOverview, Embedded, FrameSetOverview, Overview, PlotOverview, TrackOverview, embedded, overview,
};
pub use stats::{Device, StatsCount, StatsQuery, StatsReport, StatsRow, TracyMeasure, site_sums, stats, tracy_sums};
