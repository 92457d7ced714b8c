//! Instrumentation for the kymo tracing profiler.
//!
//! ```
//! #[kymo::profile]
//! fn update(entities: &mut [f32]) {
//!     kymo::zone!("integrate", count = entities.len());
//!     entities.iter_mut().for_each(|position| *position += 1.0);
//! }
//!
//! let mut entities = vec![0.0; 100];
//! kymo::message!("spawned {} entities", entities.len());
//! for _ in 0..3 {
//!     update(&mut entities);
//!     kymo::plot!("entities", entities.len());
//!     kymo::frame!();
//! }
//! ```
//!
//! Run the program under `kymo record -- COMMAND`: it needs no set-up call. With no recorder, a macro tests one flag
//! and evaluates none of its arguments. Without the default feature `enable`, it compiles to nothing.
//!
//! | To record | Use |
//! |---|---|
//! | a stretch of time | [`zone!`], [`profile`], or [`zone_guard!`] and [`note!`] |
//! | frames | [`frame!`], or [`frame_begin!`] and [`frame_end!`] |
//! | a number over time | [`plot!`] |
//! | a line of a log | [`message!`] |
//!
//! An async function is not a stretch of one thread's time, so it cannot be a zone:
//!
//! ```compile_fail
//! #[kymo::profile]
//! async fn fetch() {}
//! ```

mod crash;
mod instants;
mod macros;
mod payload;
mod process;
mod runtime;
#[allow(dead_code)]
mod thread;
mod value;
mod zone;

pub use instants::{PlotStyle, PlotUnit, Severity};
pub use kymo_macros::profile;
pub use process::is_recording;
pub use runtime::api::*;
pub use thread::set_thread_name;
pub use value::{ToValue, Value};
pub use zone::Zone;

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use kymo_ring::word::Kind;

    pub use crate::instants::{frame, message, plot};
    pub use crate::zone::Site;

    /// A constant, so that even an unoptimised build leaves out what it guards.
    pub const ENABLE: bool = cfg!(feature = "enable");
}
