//! Records the spans and events of the `tracing` crate with the kymo profiler.
//!
//! Each time that a span is entered is a zone, with the span's fields. Each event is a message.
//!
//! A [`Layer`] goes beside other layers:
//!
//! ```
//! use tracing_subscriber::prelude::*;
//!
//! tracing_subscriber::registry().with(kymo_tracing::Layer::new()).init();
//! ```
//!
//! A [`Subscriber`] stands alone, and is faster:
//!
//! ```
//! use tracing_subscriber::prelude::*;
//!
//! kymo_tracing::Subscriber::with_filter("info,wgpu=warn".parse()?).init();
//! # Ok::<(), tracing_subscriber::filter::ParseError>(())
//! ```

mod callsite;
mod entered;
mod event;
mod fields;
mod layer;
mod spans;
mod subscriber;

pub use layer::Layer;
pub use subscriber::Subscriber;
