//! The benchmarks' `tracing` workload, under tracing-tracy.

#[path = "../../../crates/kymo-adapter-tests/src/workload.rs"]
mod workload;

use std::process::ExitCode;

use tracing_subscriber::prelude::*;

fn main() -> ExitCode {
    tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default()).init();
    if let [_, _, spans, threads] = &std::env::args().collect::<Vec<_>>()[..]
        && workload::run(spans, threads).is_some()
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("usage: tracing-tracy-spans layer SPANS THREADS");
    ExitCode::from(2)
}
