//! Real programs that link the `kymo` crate.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod harness;
mod recording;
mod standalone;
