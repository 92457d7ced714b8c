//! Kills programs and the real `kymo record` at random moments, and has files stop growing at random sizes.
//!
//! `KYMO_KILLS` sets how often, for each test. `KYMO_BIN` names the command, unless it is the one that
//! `cargo test --workspace` has built.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod counter;
mod program;
mod recorder;
mod round;

const KYMO_CLIENT: &str = env!("CARGO_BIN_EXE_counter-kymo");
const TRACY_CLIENT: &str = env!("CARGO_BIN_EXE_counter-tracy");
const ON_DEMAND_CLIENT: &str = env!("CARGO_BIN_EXE_counter-tracy-on-demand");
