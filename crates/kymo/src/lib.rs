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
//! | work that moves between threads | [`span!`], [`task!`], [`Flow`], [`enter_fiber`] |
//! | locks | [`Mutex`], [`RwLock`] and [`Condvar`], or [`Lock`] for any other |
//! | memory | [`Allocator`], [`Pool`] |
//! | typed events | [`event!`], [`events!`], [`Category`], [`name!`], [`label_address`], [`Collection`] |
//! | graphics | [`GpuQueue`], [`FrameImage`] |
//! | a setting that the viewer can change | [`Parameter`] |
//!
//! [`raw`] has the rest without macros, for adapters and for other languages.

mod collection;
mod control;
mod crash;
mod entry;
mod event;
mod frame_image;
mod gpu;
mod instants;
mod lock;
mod macros;
mod memory;
mod notes;
mod payload;
mod process;
mod runtime;
mod site;
mod span;
mod stack;
mod task;
mod thread;
mod value;
mod zone;

pub use collection::Collection;
pub use control::{Category, Parameter};
pub use entry::Name;
pub use event::label_address;
pub use frame_image::FrameImage;
pub use gpu::GpuQueue;
pub use instants::{PlotStyle, PlotUnit, Severity};
pub use kymo_macros::profile;
pub use lock::{Access, Condvar, Lock, LockHooks, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use memory::{Allocator, Pool, Stacks};
pub use process::is_recording;
pub use runtime::api::*;
pub use span::{Flow, Span, enter_fiber, leave_fiber};
pub use task::Task;
pub use thread::set_thread_name;
pub use value::{ToValue, Value};
pub use zone::Zone;

/// Instrumentation without macros, for adapters and for other languages.
///
/// A [`Site`](raw::Site), an [`Event`](raw::Event), a [`Name`], a [`Lock`] or a [`Pool`] is made by a `const fn`, and
/// describes itself to the recorder when it is first used. One that is made at run time and kept, with its text from
/// [`Name::intern`] or leaked, is as cheap as a static one. Every call does nothing when recording is off.
///
/// ```
/// use kymo::{Name, Zone, raw::Site};
///
/// let name = Name::intern(&format!("script {}", 7)).text();
/// let site: &'static Site = Box::leak(Box::new(Site::new(name, "main", "game.lua", 12, None)));
/// let key = Name::intern("bytes");
///
/// let zone = site.begin();
/// zone.field(key, 512);
/// let token: u32 = zone.into_raw();
/// drop(Zone::from_raw(token));
/// ```
pub mod raw {
    pub use crate::event::Event;
    pub use crate::instants::{Message, frame, frame_begin, frame_end, plot};
    pub use crate::payload::Fields;
    pub use crate::site::Site;
}

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::event::category_of;

    /// A constant, so that even an unoptimised build leaves out what it guards.
    pub const ENABLE: bool = cfg!(feature = "enable");
}
