//! What the index's nodes know of the rows under them: [`Stats`] for statistics, and a [`Sketch`] for drawing.
//!
//! A query builds the same two things: from stored ones where a node serves it, and from pages at its edges.

mod cell;
mod histogram;
mod sketch;
mod stats;
mod tally;

pub use cell::{Cell, Style};
pub use histogram::Histogram;
pub use sketch::{Lane, Pen, Sketch, WantedRows};
pub use stats::{GroupStats, Stats, Sums};
pub use tally::Tally;
