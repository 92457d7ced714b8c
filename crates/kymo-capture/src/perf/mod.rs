//! Context switches and stack samples, from Linux's perf events.

use kymo_model::Sink;

use crate::{Activity, CaptureError, Source};

/// What to ask of the kernel.
#[derive(Clone, Debug, Default)]
pub struct Settings {}

/// The kernel's account of a program.
#[derive(Default)]
pub struct PerfSource {}

impl Source for PerfSource {
    fn poll(&mut self, _sink: &mut impl Sink) -> Result<Activity, CaptureError> {
        Ok(Activity::Absent)
    }

    fn finish(self, _sink: &mut impl Sink) {}
}
