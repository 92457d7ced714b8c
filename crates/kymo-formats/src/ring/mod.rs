//! The chunks that the `kymo` crate writes, whose layout is in [`kymo_ring`].
//!
//! A ring is memory that another program can scribble on, so nothing in it is trusted: any words at all decode with
//! no panic and in bounded memory.

mod decoder;
mod record;
mod sites;
mod thread;
mod timebase;

pub use decoder::Decoder;
pub use timebase::Timebase;
