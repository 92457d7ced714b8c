//! GPU zones for the kymo tracing profiler, from wgpu's timestamp queries.
//!
//! ```no_run
//! # async fn run(adapter: wgpu::Adapter) -> Result<(), wgpu::RequestDeviceError> {
//! let required_features = adapter.features() & kymo_wgpu::FEATURES;
//! let descriptor = wgpu::DeviceDescriptor { required_features, ..Default::default() };
//! let (device, queue) = adapter.request_device(&descriptor).await?;
//! let profiler = kymo_wgpu::Profiler::new("graphics", &device, &queue);
//!
//! loop {
//!     let mut encoder = device.create_command_encoder(&Default::default());
//!     {
//!         let mut frame = profiler.zone(kymo::site!("frame"), &mut encoder);
//!         let mut pass = frame.compute_pass(kymo::site!("cull"), &Default::default());
//!         pass.zone(kymo::site!("lights")).dispatch_workgroups(64, 1, 1);
//!     }
//!     queue.submit([encoder.finish()]);
//!     profiler.end_frame();
//!     kymo::frame!();
//! }
//! # }
//! ```

mod batch;
mod clock;
#[cfg(feature = "images")]
mod images;
mod profiler;
mod zone;

#[cfg(feature = "images")]
pub use images::FrameImages;
pub use profiler::Profiler;
use wgpu::Features;
pub use zone::{Commands, Zone};

/// What to ask of a device, as far as its adapter has them. Each allows a kind of zone: a whole pass, a stretch of an
/// encoder, and a stretch of a pass.
pub const FEATURES: Features = Features::TIMESTAMP_QUERY
    .union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES);
