//! Where time and memory go, by caller and callee; the instances of one site; and what lies inside one zone.
//!
//! A question that may read every zone tells a callback how far it has come, and stops when that fails.

mod anatomy;
mod flame;
mod gather;
mod instances;
mod search;
mod tree;

pub use anatomy::{Allocated, Children, Link, allocated_in, children, links};
pub use flame::{Flame, FlameBox, FlameView};
pub use gather::Source;
pub use instances::{Group, Grouping, Instance, Listing, ListingQuery, list};
pub use search::{Bucket, Distribution, Measure, Search, buckets};
pub use tree::{Cost, Label, Side, Tree};
