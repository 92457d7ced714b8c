//! Records Tracy's real clients into real traces.

#![allow(clippy::unwrap_used)]

mod commands;
mod connecting;
mod events;
mod everything;
mod replay;
mod support;
