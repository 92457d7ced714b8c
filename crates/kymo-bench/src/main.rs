//! Measures kymo beside its peers, on Linux. `docs/performance.md` says how to run it, and what it found.
//!
//! kymo's programs are taken from beside this one, and a peer's from `PATH`.

mod adapters;
mod client;
mod diff;
mod explain;
mod export;
mod features;
mod formats;
mod import;
mod kernel;
mod modes;
mod process;
mod protocols;
mod queries;
mod random;
mod recorder;
mod scores;
mod sql;
mod sweep;
mod synthetic;

use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

use self::scores::Scores;
use self::synthetic::{Shape, TRICKLE_ZONES};

/// The benchmarks that have a target.
const TARGETS: [&str; 10] = [
    "client",
    "adapters",
    "recorder",
    "recorder 100000000 --runs 1",
    "huge",
    "import",
    "import tree 100000000 --runs 1",
    "formats --shapes sorted",
    "sql --first-only",
    "synthetic trickle",
];

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    bench: Bench,
    /// Keep the traces in this folder, instead of a temporary one
    #[arg(long, global = true)]
    keep: Option<PathBuf>,
    /// `trace_processor` is Perfetto's WebAssembly build: scale its times to those of the native one
    #[arg(long, global = true)]
    wasm: bool,
}

#[derive(Subcommand)]
enum Bench {
    /// Every target, beside its peer
    Targets,
    /// Every command on traces of every shape and of three sizes
    Sweep(sweep::Args),
    /// What each kind of event costs, from Rust and from C
    Features(features::Args),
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
        shape: Shape,
        /// [default: 8 hours of the trickle, and otherwise 20 million]
        zones: Option<u64>,
    },
    /// Time the import of a .tracy file, and tracy-csvexport on the same file
    Import(import::Args),
    /// Time queries on any trace
    Queries { file: PathBuf },
    /// Time `kymo sql`, and Perfetto's trace processor on the same slices
    Sql(sql::Args),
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
    Write { shape: Shape, events: u64, file: PathBuf },
    #[command(hide = true)]
    Emit { feature: String, events: u64 },
}

fn run(bench: Bench, folder: &Path, is_wasm: bool, scores: &mut Scores) -> anyhow::Result<()> {
    match bench {
        Bench::Targets => TARGETS.iter().try_for_each(|line| {
            println!("\n{line}");
            run(Cli::try_parse_from([""].into_iter().chain(line.split(' ')))?.bench, folder, is_wasm, scores)
        }),
        Bench::Sweep(args) => sweep::run(folder, &args),
        Bench::Features(args) => features::run(folder, &args),
        Bench::Client(args) => client::run(folder, &args, scores),
        Bench::Recorder { zones, threads, runs, mode } => {
            recorder::compare(folder, &mode, zones, threads, runs, scores)
        }
        Bench::Huge { zones, threads } => {
            let (file, usage) = recorder::record_huge(folder, zones, threads)?;
            recorder::report("kymo record, kymo client", &usage, zones, &file)?;
            queries::score(&file, [8, 10, 11], &usage, scores)
        }
        Bench::Synthetic { shape, zones } => {
            let zones = zones.unwrap_or(if shape == Shape::Trickle { TRICKLE_ZONES } else { 20_000_000 });
            let (file, usage) = synthetic::record(folder, shape, zones)?;
            let bytes = recorder::report(&format!("simulated {}", shape.name()), &usage, zones, &file)?;
            scores.add(16, format!("{}: bytes a zone", shape.name()), bytes, scores::Goal::AtMost(6.0));
            queries::score(&file, [16; 3], &usage, scores)
        }
        Bench::Import(args) => import::run(folder, &args, scores),
        Bench::Queries { file } => queries::run(&file).map(drop),
        Bench::Sql(args) => sql::run(folder, &args, is_wasm, scores),
        Bench::Adapters(args) => adapters::run(folder, &args, scores),
        Bench::Diff(args) => diff::run(folder, &args),
        Bench::Explain(args) => explain::run(folder, &args),
        Bench::Export(args) => export::run(folder, &args),
        Bench::Formats(args) => formats::run(folder, &args, is_wasm, scores),
        Bench::Kernel(args) => kernel::run(folder, &args),
        Bench::Modes(args) => modes::run(folder, &args),
        Bench::Protocols(args) => protocols::run(folder, &args),
        Bench::Write { shape, events, file } => synthetic::write(shape, events, &file),
        Bench::Emit { feature, events } => features::emit(&feature, events),
    }
}

fn main() -> anyhow::Result<()> {
    let Cli { bench, keep, wasm } = Cli::parse();
    let (temporary, mut scores) = (tempfile::tempdir()?, Scores::default());
    let outcome = run(bench, keep.as_deref().unwrap_or(temporary.path()), wasm, &mut scores);
    print!("{scores}");
    outcome
}
