//! The chunks that the `kymo` crate writes, whose layout is in [`kymo_ring`].
//!
//! A ring is memory that another program can scribble on, so nothing in it is trusted: any words at all decode with
//! no panic and in bounded memory.

mod controls;
mod decoder;
mod entries;
mod fields;
mod gpu;
mod instants;
mod locks;
mod order;
mod record;
mod stacks;
mod step;
mod thread;
mod timebase;

pub use decoder::Decoder;
pub use timebase::Timebase;
