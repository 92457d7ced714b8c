//! Messages, memory, locks, CPU time, collections and code.
//!
//! No summary holds these answers, so most read every row in their span. Those take a [`Progress`], and their memory
//! grows with distinct things, not with rows.

pub mod collections;
pub mod costs;
pub mod cpu;
pub mod disassembly;
mod durations;
pub mod files;
mod greatest;
pub mod locks;
pub mod log;
pub mod memory;
pub(crate) mod scan;
pub mod trend;

pub use durations::Durations;
pub use greatest::Greatest;
pub use scan::Progress;
