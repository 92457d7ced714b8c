//! What a `tracing` span and a C++ zone cost.
//!
//! It needs kymo-c and kymo-adapter-tests built, and a C++ compiler. tracing-tracy's program is in `examples/spans`.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{anyhow, ensure};
use kymo_store::Reader;

use crate::client::{thread_ns, waited_ns};
use crate::process::{Usage, measure, median_of, own, peer};
use crate::recorder::workload;
use crate::scores::{Goal, Scores};

const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const TRACY_PROGRAM: &str = "tracing-tracy-spans";

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

/// Runs a program under the recorder, and checks that every zone arrived. Adds its waits to its figures.
fn record(program: &Path, workload: &[String; 3], folder: &Path) -> anyhow::Result<Usage> {
    let (mut kymo, file) = (Command::new(own("kymo")?), folder.join("adapters.kymo"));
    let mut usage = measure(
        kymo.args(["record", "--no-kernel", "--force", "-o"]).arg(&file).arg("--").arg(program).args(workload),
    )?;
    let stored: u64 = kymo_analysis::overview(&Reader::open(&file)?.trace()).tracks.iter().map(|it| it.zones).sum();
    ensure!(stored as f64 == usage.figure("events")?, "{stored} zones were stored, but: {}", usage.stdout);
    usage.stdout += &format!(" waited_ns_per_event {}", waited_ns(&file)? as f64 / stored as f64);
    Ok(usage)
}

fn capture((capture, program): &(PathBuf, PathBuf), workload: &[String; 3], folder: &Path) -> anyhow::Result<Usage> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
    let mut capture = Command::new(capture);
    capture.args(["-f", "-a", "127.0.0.1", "-p", &port, "-o"]).arg(folder.join("adapters.tracy"));
    let capture = std::thread::spawn(move || measure(&mut capture));
    let usage = measure(Command::new(program).args(workload).env("TRACY_PORT", port).env("TRACY_NO_EXIT", "1"))?;
    capture.join().map_err(|_| anyhow!("tracy-capture's watcher panicked"))??;
    Ok(usage)
}

/// Prints the median run, and gives its CPU time for each event.
fn row(name: &str, runs: usize, mut run: impl FnMut() -> anyhow::Result<Usage>) -> anyhow::Result<f64> {
    let usage = median_of(runs, thread_ns, |_| run())?;
    let (cpu, wall) = (thread_ns(&usage), usage.figure("wall_ns_per_event")?);
    let waited = usage.figure("waited_ns_per_event").map(|ns| format!(", {ns:.1} waiting")).unwrap_or_default();
    println!("  {name:24} {cpu:6.1} on the calling threads, {wall:6.1} wall{waited}");
    Ok(cpu)
}

/// A burst that fits the ring and a sustained run, on one thread and on two.
fn shapes(burst: u64, sustained: u64) -> [(u64, u64); 4] {
    [(burst, 1), (burst, 2), (sustained, 1), (sustained, 2)]
}

fn spans(folder: &Path, runs: usize, scores: &mut Scores) -> anyhow::Result<()> {
    let program = own("kymo-spans")?;
    let tracy = peer("tracy-capture").zip(own(TRACY_PROGRAM).ok().or_else(|| peer(TRACY_PROGRAM)));
    for (spans, threads) in shapes(400_000, 2_000_000) {
        println!("{spans} spans with one field on {threads} threads, in ns each:");
        let mode = |mode| workload(mode, spans, threads);
        let registry = row("the registry alone", runs, || measure(Command::new(&program).args(mode("registry"))))?;
        let layer = row("kymo's layer", runs, || record(&program, &mode("layer"), folder))?;
        let subscriber = row("kymo's subscriber", runs, || record(&program, &mode("subscriber"), folder))?;
        if let Some(tracy) = &tracy {
            let tracy = row("tracing-tracy", runs, || capture(tracy, &mode("layer"), folder))?;
            let (case, share) = (format!("{spans} spans, {threads} threads"), (layer - registry) / (tracy - registry));
            scores.add(5, format!("{case}: layer's share of the cost above the registry"), share, Goal::AtMost(0.25));
            scores.add(5, format!("{case}: times less as a subscriber"), tracy / subscriber, Goal::AtLeast(5.0));
        }
    }
    Ok(())
}

/// Compiles a C++ program, whose path starts at the folder of the crates.
pub fn compile(source: &str, library: &str, folder: &Path) -> anyhow::Result<PathBuf> {
    let (library, program) = (own(library)?, folder.join(format!("{source}-{library}").replace('/', "-")));
    let mut compiler = Command::new("c++");
    compiler.args(["-O2", "-pthread", "-DKYMO_ENABLE", &format!("-I{CRATES}/kymo-c/include")]);
    compiler.arg(format!("{CRATES}/{source}")).arg(&library);
    compiler.args(["-ldl", "-Xlinker", "-rpath", "-Xlinker"]).args(library.parent()).arg("-o").arg(&program);
    ensure!(compiler.status()?.success(), "{compiler:?} failed");
    Ok(program)
}

fn zones(folder: &Path, runs: usize) -> anyhow::Result<()> {
    let compile = |library| compile("kymo-adapter-tests/programs/zones.cpp", library, folder);
    let (rust, linked, shared) = (own("kymo-call-tree")?, compile("libkymo_c.a")?, compile("libkymo_c.so")?);
    for (zones, threads) in shapes(1_000_000, 10_000_000) {
        println!("{zones} zones on {threads} threads, in ns each:");
        let cost = |name, program| row(name, runs, || record(program, &workload("flat", zones, threads), folder));
        let rust = cost("Rust", &rust)?;
        let [linked, shared] = [cost("C++, static library", &linked)?, cost("C++, shared library", &shared)?];
        println!("  C++ costs {:.2} and {:.2} times as much", linked / rust, shared / rust);
    }
    Ok(())
}

pub fn run(folder: &Path, args: &Args, scores: &mut Scores) -> anyhow::Result<()> {
    spans(folder, args.runs, scores)?;
    zones(folder, args.runs)
}
