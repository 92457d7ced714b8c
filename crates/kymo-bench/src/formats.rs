//! Time the import of JSON and FXT, beside Perfetto.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use clap::ValueEnum;

use crate::process::{Usage, measure, median_of, own, peer};
use crate::scores::{Goal, Scores};

const THREADS: u64 = 8;
const NAMES: u64 = 200;
/// Slices come in chains of this many, each inside the one before.
const DEPTH: u64 = 5;
/// A prime, so that multiplying by it puts the slices in another order.
const SCATTER: u128 = 2_654_435_761;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Shape {
    Sorted,
    Shuffled,
    /// Sorted, with three arguments each
    Arguments,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Json,
    Fxt,
}

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value_t = 5_000_000)]
    slices: u64,
    #[arg(long, value_delimiter = ',', default_value = "json,fxt")]
    formats: Vec<Format>,
    #[arg(long, value_delimiter = ',', default_value = "sorted,shuffled,arguments")]
    shapes: Vec<Shape>,
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

struct Slice {
    thread: u64,
    name: u64,
    start: u64,
    end: u64,
    arguments: Option<[u64; 3]>,
}

fn slices(shape: Shape, count: u64) -> impl Iterator<Item = Slice> {
    (0..count).map(move |index| {
        let index =
            if shape == Shape::Shuffled { (u128::from(index) * SCATTER % u128::from(count)) as u64 } else { index };
        let (chain, depth, mixed) = (index / DEPTH, index % DEPTH, index.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let noise = (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 24;
        let base = chain / THREADS * 20_000 + chain % THREADS * 700;
        Slice {
            thread: 1 + chain % THREADS,
            name: 1 + noise % NAMES,
            start: base + depth * 1000 + (noise >> 8) % 900,
            end: base + 19_000 - depth * 1000 - (noise >> 20) % 900,
            arguments: (shape == Shape::Arguments).then_some([index, noise >> 28, 1 + (noise >> 12) % NAMES]),
        }
    })
}

fn write_json(out: &mut impl Write, slices: impl Iterator<Item = Slice>) -> io::Result<()> {
    let mut separator = "{\"traceEvents\":[\n";
    for Slice { thread, name, start, end, arguments } in slices {
        write!(out, r#"{separator}{{"name":"function_{name}","cat":"app","ph":"X","pid":1,"tid":{thread}"#)?;
        for (key, ns) in [("ts", start), ("dur", end - start)] {
            write!(out, r#","{key}":{}.{:03}"#, ns / 1000, ns % 1000)?;
        }
        if let Some([index, bytes, caller]) = arguments {
            write!(out, r#","args":{{"index":{index},"bytes":{bytes},"caller":"function_{caller}"}}"#)?;
        }
        out.write_all(b"}")?;
        separator = ",\n";
    }
    out.write_all(b"\n]}\n")
}

fn write_fxt(out: &mut impl Write, slices: impl Iterator<Item = Slice>) -> io::Result<()> {
    use kymo_formats::fxt::layout::{MAGIC, argument, event, record};
    let mut put = |header: u64, body: &[u64]| {
        let header = header | (1 + body.len() as u64) << 4;
        [header].iter().chain(body).try_for_each(|word| out.write_all(&word.to_le_bytes()))
    };
    put(MAGIC, &[])?;
    let names = (1..=NAMES).map(|name| format!("function_{name}"));
    for (text, index) in names.chain(["app", "index", "bytes", "caller"].map(String::from)).zip(1..) {
        let words = text.as_bytes().chunks(8).map(|it| it.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
        put(record::STRING | index << 16 | (text.len() as u64) << 32, &words.collect::<Vec<_>>())?;
    }
    (1..=THREADS).try_for_each(|thread| put(record::THREAD | thread << 16, &[1, thread]))?;
    let small = |kind: u64, key: u64, value: u64| kind | 1 << 4 | (NAMES + key) << 16 | value << 32;
    for Slice { thread, name, start, end, arguments } in slices {
        let header = record::EVENT | event::COMPLETE << 16 | thread << 24 | (NAMES + 1) << 32 | name << 48;
        match arguments {
            Some([index, bytes, caller]) => {
                let (index, bytes) = (small(argument::UINT32, 2, index), small(argument::UINT32, 3, bytes));
                put(header | 3 << 20, &[start, index, bytes, small(argument::STRING, 4, caller), end])?;
            }
            None => put(header, &[start, end])?,
        }
    }
    Ok(())
}

fn time_import(file: &Path, runs: usize) -> anyhow::Result<Usage> {
    let import = |_| {
        let cache = tempfile::tempdir_in(file.with_file_name(""))?;
        measure(Command::new(own("kymo")?).env("KYMO_CACHE", cache.path()).arg("stats").arg(file))
    };
    let usage @ Usage { wall_s, cpu_s, peak_mb, .. } = median_of(runs, |usage: &Usage| usage.wall_s, import)?;
    println!("  kymo     {wall_s:7.2} s {cpu_s:7.2} s CPU {peak_mb:6.0} MB");
    Ok(usage)
}

fn time_perfetto(processor: &Path, file: &Path, slices: u64) -> anyhow::Result<f64> {
    let script = file.with_extension("sql");
    std::fs::write(&script, "select 'x slices ' || count(*) || ' x' as loaded from slice;")?;
    let usage = measure(Command::new(processor).arg("-q").arg(&script).arg(file))?;
    ensure!(usage.figure("slices")? == slices as f64, "Perfetto did not load every slice: {}", usage.stdout);
    println!("  Perfetto {:7.2} s", usage.wall_s);
    Ok(usage.wall_s)
}

pub fn run(folder: &Path, args: &Args, is_wasm: bool, scores: &mut Scores) -> anyhow::Result<()> {
    let processor = peer("trace_processor");
    for format in &args.formats {
        for &shape in &args.shapes {
            let file = folder.join(format!("slices.{format:?}").to_lowercase());
            let mut out = BufWriter::new(File::create(&file)?);
            match format {
                Format::Json => write_json(&mut out, slices(shape, args.slices))?,
                Format::Fxt => write_fxt(&mut out, slices(shape, args.slices))?,
            }
            out.flush()?;
            println!("{format:?}, {shape:?}: {} slices, {:.0} MB", args.slices, file.metadata()?.len() as f64 / 1e6);
            let (target, goal, wasm_slowdown) = match format {
                Format::Json => (13, 3.0, 1.75),
                Format::Fxt => (14, 8.0, 1.6),
            };
            let (name, kymo) = (format!("{format:?}, {shape:?}").to_lowercase(), time_import(&file, args.runs)?);
            scores.add(target, format!("{name}: MB"), kymo.peak_mb, Goal::AtMost(512.0));
            if let Some(processor) = &processor {
                let native_s =
                    time_perfetto(processor, &file, args.slices)? / if is_wasm { wasm_slowdown } else { 1.0 };
                scores.add(target, format!("{name}: times faster"), native_s / kymo.wall_s, Goal::AtLeast(goal));
            }
        }
    }
    Ok(())
}
