//! What a `tracing` span and a C++ zone cost.

use std::path::Path;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_folder: &Path, _args: &Args) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
