//! What a zone costs with no recorder outside.

use std::path::Path;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_folder: &Path, _args: &Args) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
