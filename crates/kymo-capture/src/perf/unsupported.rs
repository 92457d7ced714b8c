//! Only Linux has perf events.

use std::process::{Child, Command};

use kymo_model::Sink;

use super::{Finding, Part, Refusal, Settings};
use crate::{Activity, CaptureError, Origin, Source, program};

/// Says that none of it works.
pub fn examine() -> Vec<Finding> {
    let refusal = Some(Refusal { reason: "it needs Linux on x86-64 or AArch64".to_owned(), remedy: None });
    [Part::Switches, Part::Samples].map(|part| Finding { part, refusal: refusal.clone() }).into()
}

pub(crate) struct PerfSource;

impl PerfSource {
    pub fn is_permitted() -> bool {
        false
    }

    pub fn launch(command: &mut Command, _: &Settings, _: Origin) -> Result<(Child, PerfSource), CaptureError> {
        Ok((program::spawn(command)?, PerfSource))
    }

    pub fn follow(_: u32, _: &Settings, _: Origin) -> PerfSource {
        PerfSource
    }

    pub fn findings(&self) -> &[Finding] {
        &[]
    }

    pub fn is_behind(&self) -> bool {
        false
    }
}

impl Source for PerfSource {
    fn poll(&mut self, _: &mut impl Sink) -> Result<Activity, CaptureError> {
        Ok(Activity::Absent)
    }

    fn finish(self, _: &mut impl Sink) {}
}
