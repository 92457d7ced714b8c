//! The options of `record` and `demo` for what the kernel tells.

use kymo_capture::perf::Settings;

#[derive(clap::Args)]
#[group(id = "kernel")]
pub struct Options {}

impl Options {
    pub fn settings(&self) -> Settings {
        Settings::default()
    }
}
