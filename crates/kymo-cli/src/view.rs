//! `kymo view`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use kymo_store::Reader;
use kymo_viewer::Viewer;

use crate::input;
use crate::report::tell;

#[derive(clap::Args)]
pub struct Args {
    /// The trace
    file: PathBuf,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
#[group(id = "viewer")]
pub struct Options {
    /// Serve the viewer on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the viewer's URL without opening a browser
    #[arg(long)]
    no_open: bool,
}

/// Takes a port, prints the URL and opens it. Requests wait until the viewer serves.
pub fn bind(reader: Reader, options: &Options) -> anyhow::Result<Viewer> {
    let port = options.port.unwrap_or(0);
    let viewer = Viewer::bind(reader, port).with_context(|| format!("cannot listen on port {port}"))?;
    writeln!(std::io::stdout(), "{}", viewer.url())?;
    if !options.no_open && open::that_detached(viewer.url()).is_err() {
        tell(format_args!("no browser could be started: open the URL above in one"));
    }
    Ok(viewer)
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let reader = input::reader(&args.file)?;
    input::warn_of_losses(&reader.trace());
    Ok(bind(reader, &args.options)?.serve()?)
}
