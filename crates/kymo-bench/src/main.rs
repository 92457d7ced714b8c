//! Measures kymo beside its peers, on Linux. `docs/performance.md` says how to run it, and what it found.
//!
//! kymo's programs are taken from beside this one, and a peer's from `PATH`.

mod adapters;
mod client;
mod diff;
mod explain;
mod export;
mod formats;
mod import;
mod kernel;
mod modes;
mod process;
mod protocols;
mod queries;
mod recorder;
mod sql;
mod synthetic;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    bench: Bench,
    /// Keep the traces in this folder, instead of a temporary one
    #[arg(long, global = true)]
    keep: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Bench {
    /// What a zone costs the program
    Client(client::Args),
    /// The recorder's CPU, memory and file, and the time to open the file
    Recorder {
        #[arg(default_value_t = 20_000_000)]
        zones: u64,
        #[arg(default_value_t = 1)]
        threads: u64,
        #[arg(long, default_value_t = 3)]
        runs: usize,
        /// What the program does. The last two count allocations and lock holds as zones
        #[arg(long, default_value = "tree", value_parser = ["tree", "alloc", "lock"])]
        mode: String,
    },
    /// Record very many zones from kymo's client, then time queries
    Huge {
        #[arg(default_value_t = 1_000_000_000)]
        zones: u64,
        #[arg(default_value_t = 1)]
        threads: u64,
    },
    /// Write a simulated recording of some shape, then time queries
    Synthetic {
        shape: synthetic::Shape,
        /// [default: 8 hours of the trickle, and otherwise 20 million]
        zones: Option<u64>,
    },
    /// Time the import of a .tracy file, and tracy-csvexport on the same file
    Import(import::Args),
    /// Time queries on any trace
    Queries { file: PathBuf },
    /// Time `kymo sql`, and Perfetto's trace processor on the same slices
    Sql {
        /// The trace for queries on a narrow range, such as one that `huge` kept [default: 100 million zones]
        huge: Option<PathBuf>,
    },
    /// What a `tracing` span and a C++ zone cost
    Adapters(adapters::Args),
    /// How often `kymo diff` is right
    Diff(diff::Args),
    /// How often `kymo explain` is right
    Explain(explain::Args),
    /// Time the exporters, and the MPS importer
    Export(export::Args),
    /// Time the import of JSON and FXT, beside Perfetto
    Formats(formats::Args),
    /// What switches and samples cost, beside perf
    Kernel(kernel::Args),
    /// What a zone costs with no recorder outside
    Modes(modes::Args),
    /// Time the import of Perfetto and Unreal traces
    Protocols(protocols::Args),
    #[command(hide = true)]
    Write { shape: synthetic::Shape, zones: u64, file: PathBuf },
}

fn main() -> anyhow::Result<()> {
    let Cli { bench, keep } = Cli::parse();
    let temporary = tempfile::tempdir()?;
    let folder = keep.as_deref().unwrap_or(temporary.path());
    match bench {
        Bench::Client(args) => client::run(folder, &args),
        Bench::Recorder { zones, threads, runs, mode } => recorder::compare(folder, &mode, zones, threads, runs),
        Bench::Huge { zones, threads } => queries::run(&recorder::record_huge(folder, zones, threads)?),
        Bench::Synthetic { shape, zones } => queries::run(&synthetic::measure(folder, shape, zones)?),
        Bench::Import(args) => import::run(folder, &args),
        Bench::Queries { file } => queries::run(&file),
        Bench::Sql { huge } => sql::run(folder, huge.as_deref()),
        Bench::Adapters(args) => adapters::run(folder, &args),
        Bench::Diff(args) => diff::run(folder, &args),
        Bench::Explain(args) => explain::run(folder, &args),
        Bench::Export(args) => export::run(folder, &args),
        Bench::Formats(args) => formats::run(folder, &args),
        Bench::Kernel(args) => kernel::run(folder, &args),
        Bench::Modes(args) => modes::run(folder, &args),
        Bench::Protocols(args) => protocols::run(folder, &args),
        Bench::Write { shape, zones, file } => synthetic::write(shape, zones, &file),
    }
}
