//! The shared memory between an instrumented program and its recorder, stated once for both sides.
//! Programs use the `kymo` crate instead: the bytes are frozen, but this API is not. `docs/ring.md` gives the reasons
//! for the design, and `docs/stream-format.md` says how the bytes may grow.
//!
//! - [`Ring`] is the memory, and [`Chunk`] the part of it that one thread writes at a time.
//! - [`Lease`] and [`Reader`] are the two sides of a chunk's hand-over.
//! - [`word`] is what chunks hold, and [`site`] what their zones refer to.
//! - [`directory`] is where programs and a recorder find each other, and [`seat`] how processes share a file.
//! - [`stream`] is what a ring becomes in a file or a socket.

mod chunk;
pub mod clock;
pub mod directory;
pub mod field;
mod handover;
mod layout;
pub mod native;
#[cfg_attr(target_os = "linux", path = "os/linux.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "os/unsupported.rs")]
pub mod os;
mod owner;
pub mod seat;
pub mod site;
pub mod stream;
#[cfg(test)]
mod tests;
mod truncation;
pub mod word;

/// What `chunk` and `handover` are built on. The model check compiles those two files against loom's instead.
mod base {
    pub use std::sync::atomic::{AtomicU64 as HeadWord, AtomicU64, fence};

    pub const CHUNK_WORDS: usize = 4096;
    pub const MAX_CHUNKS: usize = 896;
}

pub use chunk::{Chunk, ChunkHead, ShortName};
pub use handover::{Batch, Lease, Reader};
pub use layout::{Loss, Ring};
pub use owner::{Fate, Owner};
#[cfg(target_os = "linux")]
pub use truncation::linux::replace_page;
