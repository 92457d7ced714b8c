//! Time the exporters, and the MPS importer.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::process::Command;

use crate::process::{Usage, measure, median_of, own};
use crate::synthetic::{self, Shape};

/// A real log of a 64-bit program.
const MPS_LOG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../kymo-import/tests/fixtures/mps/v1.6.1-gcbench.log.gz");
/// More than it lasts.
const MPS_LOG_TICKS: u64 = 1 << 28;

#[derive(clap::Args)]
pub struct Args {
    /// How many zones to export, and MPS events to import
    #[arg(default_value_t = 5_000_000)]
    count: u64,
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

/// `prepare` gives each run's command. The size is of `file`, which is then removed.
fn time(name: &str, args: &Args, file: &Path, prepare: impl Fn(Command) -> Command) -> anyhow::Result<()> {
    let run = |_| measure(&mut prepare(Command::new(own("kymo")?)));
    let Usage { wall_s, cpu_s, peak_mb, .. } = median_of(args.runs, |usage: &Usage| usage.wall_s, run)?;
    let (rate, file_mb) = (args.count as f64 / wall_s / 1e6, file.metadata()?.len() as f64 / 1e6);
    println!("{name:16} {wall_s:7.3} s {cpu_s:6.2} s CPU {rate:6.1} M a second {peak_mb:5.0} MB, file {file_mb:.1} MB");
    Ok(std::fs::remove_file(file)?)
}

/// Repeats the real log, each time later.
fn write_mps_log(file: &Path, events: u64) -> anyhow::Result<()> {
    let (mut log, mut out) = (Vec::new(), BufWriter::new(File::create(file)?));
    flate2::read::GzDecoder::new(File::open(MPS_LOG)?).read_to_end(&mut log)?;
    let mut at = 0;
    for _ in 0..events {
        let size = usize::from(u16::from_le_bytes([log[at + 2], log[at + 3]]));
        let tick = u64::from_le_bytes(log[at + 8..at + 16].try_into()?) + MPS_LOG_TICKS;
        log[at + 8..at + 16].copy_from_slice(&tick.to_le_bytes());
        out.write_all(&log[at..at + size])?;
        at = (at + size) % log.len();
    }
    Ok(out.flush()?)
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    let every_format = ["json", "json.gz", "json.zst", "fxt", "fxt.gz", "fxt.zst", "folded", "pprof"];
    for (shape, extensions) in [(Shape::Threads, &every_format[..]), (Shape::Text, &["json", "fxt"])] {
        let (trace, _) = synthetic::record(folder, shape, args.count)?;
        for extension in extensions {
            let file = trace.with_extension(extension);
            time(&format!("to .{extension}"), args, &file, |mut kymo| {
                // Replacing a file would be timed too. There is none before the first run.
                let _ = std::fs::remove_file(&file);
                kymo.arg("convert").arg(&trace).arg("-o").arg(&file);
                kymo
            })?;
        }
    }
    let log = folder.join("mps.log");
    write_mps_log(&log, args.count)?;
    time("from an MPS log", args, &log, |mut kymo| {
        kymo.env("KYMO_CACHE_MB", "0").arg("stats").arg(&log);
        kymo
    })
}
