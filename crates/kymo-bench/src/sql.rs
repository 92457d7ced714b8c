//! `kymo sql` as a whole command, beside the query alone in Perfetto's trace processor.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::ensure;
use kymo_store::zones::ZonePage;
use kymo_store::{Reader, Selection, Table};

use crate::process::{Usage, measure, median_of, own, peer};
use crate::scores::{Goal, Scores};
use crate::synthetic::{self, Shape};

const ZONES: u64 = 5_000_000;
const BY_NAME: &str = "SELECT name, count(*), sum(dur_ns) FROM zones GROUP BY name";
/// It times itself, which leaves the loading out.
const BY_NAME_IN_PERFETTO: &str = "
    CREATE TABLE started AS SELECT julianday('now') AS day;
    CREATE TABLE answer AS SELECT name, count(*) AS calls, sum(dur) AS total FROM slice GROUP BY name;
    SELECT ' query_s ' || ((julianday('now') - day) * 86400) || ' slices ' || (SELECT sum(calls) FROM answer) || ' '
    AS figures FROM started;";
const OTHER_SHAPES: [(&str, &str); 5] = [
    ("join on parent_id", "SELECT p.name, count(*) FROM zones c JOIN zones p ON p.id = c.parent_id GROUP BY 1"),
    ("sort with a limit", "SELECT * FROM zones ORDER BY dur_ns DESC LIMIT 10"),
    ("total by frame_at", "SELECT frame_at(start_ns), sum(self_ns) FROM zones GROUP BY 1"),
    ("overlaps with frames", "SELECT b_number, sum(dur_ns) FROM overlaps(zones, frames) GROUP BY 1"),
    ("every column as CSV", "SELECT * FROM zones"),
];

/// How many times slower Perfetto's WebAssembly build answers than its native one.
const WASM_SLOWDOWN: f64 = 1.45;

#[derive(clap::Args)]
pub struct Args {
    /// The trace for queries on a narrow range, such as one that `huge` kept [default: 100 million zones]
    huge: Option<PathBuf>,
    /// Only the query that Perfetto runs too
    #[arg(long)]
    first_only: bool,
}

fn time(name: &str, runs: usize, query: &str, file: &Path) -> anyhow::Result<f64> {
    let mut command = Command::new(own("kymo")?);
    command.args(["sql", "--format", "csv", query]).arg(file);
    let run = |_| Ok(Usage { stdout: String::new(), ..measure(&mut command)? });
    let Usage { wall_s, cpu_s, peak_mb, .. } = median_of(runs, |usage| usage.wall_s, run)?;
    println!("{name:32} {:8.1} ms {:8.0} ms CPU {peak_mb:7.0} MB", wall_s * 1e3, cpu_s * 1e3);
    Ok(wall_s)
}

fn write_json(file: &Path, json: &Path) -> anyhow::Result<()> {
    let (trace, mut out, mut page) =
        (Reader::open(file)?.trace(), BufWriter::new(File::create(json)?), ZonePage::default());
    let mut separator = '[';
    for entry in trace.walk(trace.roots(Table::ZONES), &Selection::all(), |_| false) {
        trace.read_page(&entry, &mut page);
        for run in page.runs() {
            for zone in run.zones.iter().filter(|zone| !zone.is_continued()) {
                let (name, tid) = (&trace.catalog().sites[zone.site].name, run.track().0 + 1);
                let (ts, dur) = (zone.start as f64 / 1e3, zone.duration() as f64 / 1e3);
                writeln!(out, r#"{separator}{{"ph":"X","name":"{name}","ts":{ts},"dur":{dur},"pid":1,"tid":{tid}}}"#)?;
                separator = ',';
            }
        }
    }
    writeln!(out, "]")?;
    Ok(out.flush()?)
}

fn time_perfetto(processor: &Path, file: &Path) -> anyhow::Result<f64> {
    let (json, script) = (file.with_extension("json"), file.with_extension("sql"));
    write_json(file, &json)?;
    std::fs::write(&script, BY_NAME_IN_PERFETTO)?;
    let usage = measure(Command::new(processor).arg("-q").arg(script).arg(json))?;
    ensure!(usage.figure("slices")? == ZONES as f64, "Perfetto did not load every slice: {}", usage.stdout);
    let query_s = usage.figure("query_s")?;
    println!("{:32} {:8.1} ms, and {:.1} s with loading", "  Perfetto's query", query_s * 1e3, usage.wall_s);
    Ok(query_s)
}

pub fn run(folder: &Path, args: &Args, is_wasm: bool, scores: &mut Scores) -> anyhow::Result<()> {
    let simulate = |shape, zones| synthetic::record(folder, shape, zones).map(|(file, _)| file);
    let threads = simulate(Shape::Threads, ZONES)?;
    let kymo_s = time("5 M zones by name", 15, BY_NAME, &threads)?;
    if let Some(processor) = peer("trace_processor") {
        let native_s = time_perfetto(&processor, &threads)? / if is_wasm { WASM_SLOWDOWN } else { 1.0 };
        scores.add(
            15,
            "times faster, the whole command against the query alone",
            native_s / kymo_s,
            Goal::AtLeast(20.0),
        );
    }
    if args.first_only {
        return Ok(());
    }
    OTHER_SHAPES.iter().try_for_each(|(name, query)| time(name, 3, query, &threads).map(drop))?;
    let by_field = "SELECT count(*) FROM zones WHERE field_int(fields, 'bytes') > 4000";
    time("filter on a field", 3, by_field, &simulate(Shape::Text, ZONES)?)?;
    time("by name, of 100,000", 3, BY_NAME, &simulate(Shape::Sites, ZONES)?)?;
    time("1,000 zones by name", 15, BY_NAME, &simulate(Shape::Threads, 1000)?)?;
    let large = simulate(Shape::Threads, 20 * ZONES)?;
    time("100 M zones by name", 3, BY_NAME, &large)?;

    let huge = args.huge.as_ref().unwrap_or(&large);
    println!("{}:", huge.display());
    let span = Reader::open(huge)?.trace().span();
    let from = span.start.midpoint(span.end);
    let range = format!("start_ns BETWEEN {from} AND {from} + 10000000");
    time(
        "10 ms by name",
        15,
        &format!("SELECT name, count(*), sum(dur_ns) FROM zones WHERE {range} GROUP BY 1"),
        huge,
    )?;
    let zone = format!("(SELECT min(id) FROM zones WHERE {range} AND depth = 2)");
    let mut families = ["ancestors", "descendants"].into_iter();
    families.try_for_each(|family| {
        time(&format!("{family} of a zone in them"), 15, &format!("SELECT * FROM {family}({zone})"), huge).map(drop)
    })
}
