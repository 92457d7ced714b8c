//! Records programs through perf events, as root and as an ordinary user, and compares with what they really did.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod harness;
mod samples;
mod scheduling;
