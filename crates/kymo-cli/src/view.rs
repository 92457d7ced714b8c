//! `kymo view`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use kymo_store::Reader;
use kymo_viewer::Viewer;

use crate::input;
use crate::report::tell;

/// How long a browser may take to start and read the file that leads it to the viewer.
const REDIRECT_LIFE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// The trace. Without one, the page offers to open one
    file: Option<PathBuf>,
    /// An earlier trace to compare it with
    #[arg(long, value_name = "OTHER", requires = "file")]
    compare: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
#[group(id = "viewer")]
pub struct Options {
    /// Serve the viewer on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Print the viewer's URL without opening a browser
    #[arg(long)]
    no_open: bool,
    /// Let the viewer show the source files under this folder; may be repeated
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    source: Vec<PathBuf>,
}

/// Takes a port, prints the URL and opens it. Requests wait until the viewer serves.
pub fn bind(reader: impl Into<Option<Reader>>, options: &Options) -> anyhow::Result<Viewer> {
    let port = options.port.unwrap_or(0);
    let viewer = Viewer::bind(reader, port).with_context(|| format!("cannot listen on port {port}"))?;
    writeln!(io::stdout(), "{}", viewer.url())?;
    if !options.no_open && open_privately(viewer.url()).is_err() {
        tell(format_args!("no browser could be started: open the URL above in one"));
    }
    Ok(viewer.with_importer(import).with_source_roots(options.source.clone()))
}

/// A file from the page has a new name each time, so the cache would never find its copy again.
fn import(path: &Path) -> Result<Reader, String> {
    kymo_import::open(path, None, &|_, _| {}).map(|opened| opened.reader).map_err(|error| error.to_string())
}

/// Every user can read a browser's command line, so the token goes in a file that only this one can.
fn open_privately(url: &str) -> io::Result<()> {
    let mut redirect = tempfile::Builder::new().prefix("kymo-view-").suffix(".html").tempfile()?;
    writeln!(redirect, r#"<!doctype html><title>kymo</title><meta http-equiv="refresh" content="0; url={url}">"#)?;
    let path = redirect.into_temp_path();
    open::that_detached(&path)?;
    thread::spawn(move || {
        thread::sleep(REDIRECT_LIFE);
        drop(path);
    });
    Ok(())
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let open = |path: &Option<PathBuf>| {
        let reader = path.as_deref().map(input::reader).transpose()?;
        anyhow::Ok(reader.inspect(|reader| input::warn_of_losses(&reader.trace())))
    };
    let (reader, baseline) = (open(&args.file)?, open(&args.compare)?);
    Ok(bind(reader, &args.options)?.with_baseline(baseline).serve()?)
}
