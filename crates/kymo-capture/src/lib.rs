//! Live sources for kymo, and the loop that records from them.

pub mod ring;
mod source;
pub mod tracy;

pub use source::{Activity, CaptureError, Source};
