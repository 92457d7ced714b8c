//! The `tracing` workload that the benchmarks record.

mod workload;

use std::process::ExitCode;

use tracing::subscriber::set_global_default;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry;

fn run(arguments: &[String]) -> Option<()> {
    let [mode, spans, threads] = arguments else { return None };
    match mode.as_str() {
        "registry" => set_global_default(registry().with(tracing_subscriber::layer::Identity::new())).ok()?,
        "layer" => set_global_default(registry().with(kymo_tracing::Layer::new())).ok()?,
        "subscriber" => set_global_default(kymo_tracing::Subscriber::new()).ok()?,
        _ => return None,
    }
    // Makes the ring before anything is timed.
    std::hint::black_box(kymo::is_recording());
    workload::run(spans, threads)
}

fn main() -> ExitCode {
    if run(&std::env::args().skip(1).collect::<Vec<_>>()).is_none() {
        eprintln!("usage: kymo-spans registry|layer|subscriber SPANS THREADS");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
