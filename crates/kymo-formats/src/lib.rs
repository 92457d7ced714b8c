//! Decoders for the formats that kymo reads. Each turns bytes into calls on a [`Sink`](kymo_model::Sink), and does
//! no I/O of its own, so a recorded byte stream replays in a test.

pub mod ring;
pub mod tracy;
pub mod tracy_file;
