//! The `kymo` command. Each subcommand has a module with its arguments and a `run`.

mod convert;
mod demo;
mod diff;
mod doctor;
mod explain;
mod info;
mod input;
mod kernel;
mod output;
mod record;
mod report;
#[cfg(feature = "sql")]
mod sql;
mod stats;
mod tracy_csv;
mod units;
mod view;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A tracing profiler for games and other real-time programs.
#[derive(Parser)]
#[command(name = "kymo", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Record a small game loop, and show it live in the browser
    Demo(demo::Args),
    /// Record a program that is instrumented with kymo, with Tracy, or not at all
    Record(record::Args),
    /// Show a trace in the browser, live if it is still being recorded
    View(view::Args),
    /// Say what is in a trace, and list its anomalies
    Info(info::Args),
    /// Print the statistics of each zone's site
    Stats(stats::Args),
    /// Cut and merge traces, or write them in another format
    Convert(convert::Args),
    /// Say what this machine can record, and how to get the rest
    Doctor(doctor::Args),
    /// Say why a frame or a zone was slow
    Explain(explain::Args),
    /// Compare two traces, or two folders of repeated runs
    Diff(diff::Args),
    /// Run an SQL query over one or more traces
    #[cfg(feature = "sql")]
    Sql(sql::Args),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Demo(args) => return demo::run(args),
        Command::Record(args) => return record::run(args),
        Command::Doctor(args) => return doctor::run(&args),
        Command::Explain(args) => return explain::run(&args),
        Command::Diff(args) => return diff::run(&args),
        #[cfg(feature = "sql")]
        Command::Sql(args) => return sql::run(&args),
        Command::Completions { shell } => {
            // Written to memory first, as the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kymo", &mut script);
            io::stdout().write_all(&script)?;
        }
        Command::View(args) => view::run(&args)?,
        Command::Convert(args) => convert::run(&args)?,
        Command::Info(args) => info::run(&args)?,
        Command::Stats(args) => stats::run(&args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    // A limit on file size then fails the write, like a full disk, instead of killing the command.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    run(Cli::parse().command).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        report::tell(format_args!("error: {error:#}"));
        ExitCode::from(2)
    })
}
