//! Records real instrumented programs through the real sink, and reads the traces back.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod damage;
mod events;
mod full_ring;
mod harness;
mod processes;
mod shared;
mod telemetry;
mod threads;
