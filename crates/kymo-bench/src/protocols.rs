//! Time the import of Perfetto and Unreal traces.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use clap::ValueEnum;
use kymo_testkit::perfetto::{Message, entry, message, trace};
use kymo_testkit::unreal::Value::{B, N};
use kymo_testkit::unreal::{self, START, U32, U64};

use crate::process::{Usage, measure, own, peer};

const THREADS: u64 = 8;
const NAMES: u64 = 200;
/// Each thread writes this many events in one go, as when its buffer is drained.
const BURST: u64 = 200;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shape {
    /// Perfetto: nested slices with interned names
    Slices,
    /// Perfetto: the same, each with three annotations
    Arguments,
    /// Perfetto: compact context switches, each after a waking
    Switches,
    /// Unreal: nested scopes in batches
    Scopes,
    /// Unreal: allocations, each freed on another thread
    Allocations,
}

#[derive(clap::Args)]
pub struct Args {
    /// [default: all]
    shapes: Vec<Shape>,
    /// How many slices, switches, scopes or allocations
    #[arg(long, default_value_t = 1_000_000)]
    events: u64,
    /// Also import a file this many times as large, to compare memory; 1 for none
    #[arg(long, default_value_t = 10)]
    scale: u64,
}

/// One burst of zones, five deep: times, each with the name of a begin or none for an end.
fn steps(round: u64, thread: u64) -> impl Iterator<Item = (u64, Option<u64>)> {
    (0..2 * BURST).map(move |step| {
        let index = round * 2 * BURST + step;
        let noise = (index * THREADS + thread).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
        (1000 * index + noise % 1000, (step % 10 < 5).then_some(1 + noise / 1000 % NAMES))
    })
}

/// The round and the thread of each burst.
fn bursts(events: u64) -> impl Iterator<Item = (u64, u64)> {
    (0..events / BURST).map(|burst| (burst / THREADS, burst % THREADS))
}

fn write_slices(out: &mut impl Write, events: u64, has_arguments: bool) -> io::Result<()> {
    for thread in 1..=THREADS as i64 {
        let names = (1..=NAMES as i64).fold(message(), |all, id| all.with(2, entry(id, &format!("function_{id}"))));
        let interned = names.with(3, entry(1, "bytes")).with(3, entry(2, "share")).with(3, entry(3, "path"));
        let track = message().int(1, thread).with(4, message().int(1, 100).int(2, 100 + thread));
        let defaults = message().with(11, message().int(11, thread));
        out.write_all(&trace([message()
            .int(10, thread)
            .int(13, 1)
            .with(12, interned)
            .with(59, defaults)
            .with(60, track)]))?;
    }
    let annotate = |event: Message, time: u64| {
        let key = |id| message().int(1, id);
        let event = event.with(4, key(1).int(4, time as i64 % 4096)).with(4, key(2).word(5, (time as f64).to_bits()));
        event.with(4, key(3).with(6, "assets/textures/wall.png"))
    };
    bursts(events).try_for_each(|(round, thread)| {
        out.write_all(&trace(steps(round, thread).map(|(time, name)| {
            let event = name.map_or_else(|| message().int(9, 2), |name| message().int(9, 1).int(10, name as i64));
            let event = if has_arguments && name.is_some() { annotate(event, time) } else { event };
            message().int(8, time as i64).int(10, 1 + thread as i64).int(13, 2).with(11, event)
        })))
    })
}

fn write_switches(out: &mut impl Write, events: u64) -> io::Result<()> {
    bursts(events).try_for_each(|(round, cpu)| {
        let column = |value: &dyn Fn(u64) -> u64| (0..BURST).map(value).collect::<Vec<_>>();
        let times = |offset| column(&|index| if index == 0 { round * BURST * 10_000 + offset } else { 10_000 });
        let (tids, zeros) = (column(&|index| 1000 * (cpu + 1) + index % 20), column(&|_| 0));
        let compact = message().with(5, "worker").packed(1, &times(1000 + cpu)).packed(2, &column(&|_| 1));
        let compact =
            compact.packed(3, &tids).packed(4, &zeros).packed(6, &zeros).packed(7, &times(cpu)).packed(8, &tids);
        let compact = [9, 10, 11].into_iter().fold(compact, |compact, number| compact.packed(number, &zeros));
        out.write_all(&trace([message().int(10, 1).with(1, message().int(1, cpu as i64).with(4, compact))]))
    })
}

fn write_unreal(out: &mut impl Write, events: u64, has_scopes: bool) -> io::Result<()> {
    let mut writer = unreal::Writer::default();
    let (spec, batches) = writer.declare_scopes();
    (1..=NAMES).for_each(|id| writer.important(&spec, &[N(id), B(format!("function_{id}").as_bytes())]));
    let marker = writer.declare("Memory.Marker", true, &[("Cycle", U64)]);
    let allocate = writer.declare("Memory.AllocSystem", true, &[("Address", U64), ("Size", U32)]);
    let free = writer.declare("Memory.FreeSystem", true, &[("Address", U64)]);
    bursts(events).try_for_each(|(round, thread)| {
        let batch = |part: &[_]| batches.event(0, &[B(&unreal::batch(part))]);
        // The threads take turns, so every serial has to wait for the last thread's burst.
        let serial = |step| ((round * (2 * BURST + 1) + step) * THREADS + thread) as u32;
        let address = |index, thread| N(0x10000 + 64 * (index * THREADS + thread % THREADS));
        let events: Vec<Vec<u8>> = if has_scopes {
            let steps = steps(round, thread).map(|(time, spec)| (time, spec.map(|spec| spec << 1)));
            steps.collect::<Vec<_>>().chunks(80).map(batch).collect()
        } else {
            let allocations =
                (0..BURST).map(|it| allocate.event(serial(1 + it), &[address(it, thread), N(1 + it % 64)]));
            let frees = (0..BURST).map(|it| free.event(serial(1 + BURST + it), &[address(it, thread + 1)]));
            [marker.event(serial(0), &[N(START + round * 1_000_000)])]
                .into_iter()
                .chain(allocations)
                .chain(frees)
                .collect()
        };
        writer.send(2 + thread as u16, &events.concat());
        out.write_all(&std::mem::take(&mut writer.bytes))
    })
}

fn write(shape: Shape, events: u64, file: &Path) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 20, File::create(file)?);
    match shape {
        Shape::Slices | Shape::Arguments => write_slices(&mut out, events, matches!(shape, Shape::Arguments)),
        Shape::Switches => write_switches(&mut out, events),
        Shape::Scopes | Shape::Allocations => write_unreal(&mut out, events, matches!(shape, Shape::Scopes)),
    }?;
    out.flush()
}

fn time(name: &str, events: u64, command: &mut Command) -> anyhow::Result<Usage> {
    let usage @ Usage { wall_s, cpu_s, peak_mb, .. } = measure(command)?;
    let rate = events as f64 / wall_s / 1e6;
    println!("  {name:18} {wall_s:7.2} s {cpu_s:7.2} s CPU {peak_mb:6.0} MB {rate:7.2} M a second");
    Ok(usage)
}

pub fn run(folder: &Path, args: &Args) -> anyhow::Result<()> {
    let processor = peer("trace_processor");
    for &shape in if args.shapes.is_empty() { Shape::value_variants() } else { &args.shapes } {
        for scale in [1, args.scale].into_iter().take(1 + usize::from(args.scale > 1)) {
            let events = (args.events * scale).next_multiple_of(BURST * THREADS);
            let (file, outputs) = (folder.join(format!("{shape:?}-{events}")), tempfile::tempdir_in(folder)?);
            write(shape, events, &file)?;
            println!("{shape:?}: {events} in {:.0} MB", file.metadata()?.len() as f64 / 1e6);
            let mut info = Command::new(own("kymo")?);
            info.env("KYMO_CACHE", outputs.path()).env_remove("KYMO_CACHE_MB").arg("info").arg(&file);
            let kymo = time("kymo info", events, &mut info)?;
            ensure!(kymo.stdout.contains("no anomalies"), "kymo did not read it cleanly:\n{}", kymo.stdout);

            let table = match shape {
                Shape::Slices | Shape::Arguments => Some("slice"),
                Shape::Switches => Some("sched"),
                Shape::Scopes | Shape::Allocations => None,
            };
            if let Some((processor, table)) = processor.as_ref().zip(table).filter(|_| scale == 1) {
                // It makes no row of each CPU's first switch.
                let query = format!("select iif(count(*) >= {}, 'whole', 'short') from {table}", events - THREADS);
                let peer = time("trace_processor", events, Command::new(processor).args(["-Q", &query]).arg(&file))?;
                ensure!(peer.stdout.lines().any(|line| line.trim_matches('"') == "whole"), "the peer lost events");
                println!("  kymo imports at {:.1} times its rate", peer.wall_s / kymo.wall_s);
            }
            if scale > 1 {
                std::fs::remove_file(file)?;
            }
        }
    }
    Ok(())
}
