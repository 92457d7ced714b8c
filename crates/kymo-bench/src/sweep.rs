//! Every command on traces of every shape: a small one, a large one, and one ten times as large.

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;

use crate::process::{Usage, measure, median_of, own};
use crate::synthetic::{self, Shape};

const SMALL_EVENTS: u64 = 1000;
const SMALL_RUNS: usize = 5;

/// A command's arguments. `FILE` stands for the trace, and `OUT.` starts the name of an output.
type Arguments = &'static [&'static str];

const ON_ANY: &[Arguments] = &[
    &["info", "FILE"],
    &["stats", "FILE"],
    &["explain", "FILE"],
    &["diff", "FILE", "FILE"],
    &["convert", "FILE", "-o", "OUT.kymo"],
    &["convert", "FILE", "-o", "OUT.fxt"],
    &["convert", "FILE", "-o", "OUT.json"],
    &["convert", "FILE", "-o", "OUT.parquet"],
];
const ON_ZONES: &[Arguments] = &[
    &["stats", "FILE", "--from", "10us", "--to", "100ms", "--thread", "1"],
    &["explain", "FILE", "--zone", "site_001"],
    &["sql", "SELECT name, count(*), sum(dur_ns) FROM zones GROUP BY name", "FILE"],
    &["sql", "SELECT * FROM zones ORDER BY dur_ns DESC LIMIT 10", "FILE"],
];

fn particular_to(shape: Shape) -> &'static [Arguments] {
    match shape {
        // Each line of a folded file spells out its whole path, so deep ones would take gigabytes.
        Shape::Trickle | Shape::Threads | Shape::Sites => &[&["convert", "FILE", "-o", "OUT.folded"]],
        Shape::Text => &[
            &["stats", "FILE", "--by", "bytes", "--filter", "site_001"],
            &["sql", "SELECT count(*) FROM zones WHERE text LIKE '%abc%'", "FILE"],
        ],
        Shape::Allocations => &[
            &["sql", "SELECT stack_id, sum(size) FROM allocations GROUP BY 1", "FILE"],
            &["sql", "SELECT sum(size) FROM allocations WHERE free_ns IS NULL", "FILE"],
        ],
        Shape::Locks => &[&["sql", "SELECT name, sum(wait_ns) FROM locks GROUP BY 1", "FILE"]],
        Shape::Switches => &[
            &["stats", "FILE", "--threads"],
            &["sql", "SELECT tid, sum(dur_ns) FROM sched GROUP BY 1", "FILE"],
            &["sql", "SELECT name, sum(on_cpu_ns) FROM zones GROUP BY 1", "FILE"],
        ],
        Shape::Samples => &[
            &["stats", "FILE", "--samples"],
            &["convert", "FILE", "-o", "OUT.pprof"],
            &[
                "sql",
                "SELECT function, count(*) FROM samples JOIN stacks USING (stack_id) WHERE depth = 0 GROUP BY 1",
                "FILE",
            ],
        ],
        Shape::Messages => &[
            &["sql", "SELECT count(*) FROM messages WHERE text LIKE '%123%'", "FILE"],
            &["sql", "SELECT name, sum(field_int(fields, 'bytes')) FROM events GROUP BY 1", "FILE"],
        ],
        _ => &[],
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// The events of the middle size
    #[arg(default_value_t = 1_000_000)]
    events: u64,
    /// [default: all]
    #[arg(long, value_delimiter = ',')]
    shapes: Vec<Shape>,
    /// Only the commands that hold this text
    #[arg(long, default_value = "")]
    only: String,
}

fn run_once(arguments: Arguments, file: &Path) -> anyhow::Result<Usage> {
    let (mut command, outputs) = (Command::new(own("kymo")?), tempfile::tempdir_in(file.with_file_name(""))?);
    command.args(arguments.iter().map(|&argument| match argument {
        "FILE" => file.to_owned(),
        _ if argument.starts_with("OUT.") => outputs.path().join(argument),
        _ => PathBuf::from(argument),
    }));
    measure(&mut command)
}

/// A small trace may have too few instances to explain, and that should not end the sweep.
fn or_unmeasured(outcome: anyhow::Result<Usage>) -> Usage {
    outcome.inspect_err(|error| println!("  {error}")).unwrap_or(Usage { wall_s: f64::NAN, ..Usage::default() })
}

fn print(name: &str, [small, middle, large]: &[Usage; 3]) {
    let [small_ms, middle_ms, large_ms] = [small, middle, large].map(|usage| usage.wall_s * 1e3);
    println!(
        "  {name:44.44} {small_ms:5.1} ms | {middle_ms:5.0} ms {:4.0} MB | {large_ms:6.0} ms {:4.0} MB {:6.2} s CPU | {:4.1} times",
        middle.peak_mb,
        large.peak_mb,
        large.cpu_s,
        large_ms / middle_ms
    );
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    for &shape in if args.shapes.is_empty() { Shape::value_variants() } else { &args.shapes } {
        let sizes = [SMALL_EVENTS, args.events, 10 * args.events];
        println!("{}, with {sizes:?} events:", shape.name());
        let [small, middle, large] = sizes.map(|events| synthetic::record(folder, shape, events));
        let [(small, first), (middle, second), (large, third)] = [small?, middle?, large?];
        print(
            &format!("recording, {:.1} bytes each", large.metadata()?.len() as f64 / sizes[2] as f64),
            &[first, second, third],
        );
        let on_zones = ON_ZONES.iter().filter(|_| shape.is_mostly_zones());
        for arguments in ON_ANY.iter().chain(on_zones).chain(particular_to(shape)) {
            let name = arguments.join(" ").replace(" FILE", "");
            if name.contains(&args.only) {
                let on_small = median_of(SMALL_RUNS, |usage: &Usage| usage.wall_s, |_| run_once(arguments, &small));
                print(&name, &[on_small, run_once(arguments, &middle), run_once(arguments, &large)].map(or_unmeasured));
            }
        }
    }
    Ok(())
}
