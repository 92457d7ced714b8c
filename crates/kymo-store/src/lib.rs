//! The `.kymo` file: append-only, checksummed, indexed, and readable while it grows or after it was cut.
//!
//! Write with a [`Writer`]. Read with a [`Reader`], whose [`Trace`] is [walked](Walk) from the roots of its index
//! down to a [summary] or to [`Page`]s. `docs/file-format.md` gives the bytes.

mod block;
mod bytes;
mod checkpoint;
mod copy;
mod definition;
mod index;
mod keys;
mod numbers;
mod os;
mod page;
mod planes;
mod read;
mod renumber;
mod rows;
pub mod summary;
mod write;
pub mod zones;

pub use block::{FORMAT_VERSION, MAGIC};
pub use copy::{clock_offsets, copy};
pub use definition::Definition;
pub use index::{Entry, Selection, Table};
pub use keys::KeySet;
pub use page::Page;
pub use read::{Reader, StoreError, Trace, TraceState, Walk};
pub use rows::{LongAllocation, LongTurn, Row, WithFields};
pub use summary::{Cell, Lane, Style};
pub use write::{Tuning, Writer};
