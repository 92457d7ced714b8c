//! The formats that kymo reads. Each decoder turns bytes into calls on a [`Sink`](kymo_model::Sink), and does no I/O
//! beyond its reader and a scratch folder, so a recorded byte stream replays in a test.

mod fault;
pub mod fxt;
mod input;
pub mod json;
mod late_stack;
pub mod mps;
pub mod perfetto;
mod reuse;
pub mod ring;
pub mod ring_file;
pub mod slices;
mod spill;
pub mod stream;
pub mod tracy;
pub mod tracy_file;
pub mod unreal;

pub use fault::Fault;
pub use input::feed;
