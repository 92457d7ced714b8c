//! Small instrumented programs for the tests to record: `kymo-scenario NAME`.

mod events;
#[cfg(target_os = "linux")]
mod processes;
mod shared;
mod telemetry;
mod threads;

use std::process::ExitCode;

type Scenarios = &'static [(&'static str, fn())];

const SCENARIOS: &[Scenarios] = &[
    events::SCENARIOS,
    shared::SCENARIOS,
    telemetry::SCENARIOS,
    threads::SCENARIOS,
    #[cfg(target_os = "linux")]
    processes::SCENARIOS,
];

/// Prints a line for the test, and waits until the test answers.
fn pause(line: &str) {
    println!("{line}");
    std::io::stdin().lines().next();
}

fn main() -> ExitCode {
    let name = std::env::args().nth(1).unwrap_or_default();
    let Some((_, scenario)) = SCENARIOS.iter().copied().flatten().find(|scenario| scenario.0 == name) else {
        eprintln!("there is no scenario {name:?}");
        return ExitCode::from(2);
    };
    scenario();
    ExitCode::SUCCESS
}
