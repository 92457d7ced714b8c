//! Live sources for kymo, and the loop that records from them.
//!
//! A [`Recording`] polls each [`Source`] in turn on one thread, and flushes the trace a few times a second.

mod descendants;
mod end;
mod family;
mod followed;
pub mod listen;
mod origin;
pub mod perf;
mod program;
mod recording;
pub mod ring;
mod source;
pub mod tracy;

pub use origin::Origin;
pub use program::Program;
pub use recording::{Outcome, Recording};
pub use source::{Activity, CaptureError, Source};
