//! Records Tracy's real clients into real traces.

#![allow(clippy::unwrap_used)]

#[cfg(feature = "all-clients")]
mod all_clients;
mod commands;
mod connecting;
mod discovery;
mod events;
mod everything;
mod handmade;
mod replay;
mod resources;
mod several;
mod stream;
mod support;
