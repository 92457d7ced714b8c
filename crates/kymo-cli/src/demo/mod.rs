//! `kymo demo`: records this same executable, playing a pretend game.

mod game;
mod loader;
mod render;
mod time;

use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use crate::output::free_name;
use crate::record::{self, Target};

const SECONDS_WITHOUT_VIEW: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[command(
    mut_arg("output", |arg| arg.help("The trace to write [default: a temporary file; with --no-view, demo.kymo]")),
    mut_arg("seconds", |arg| arg.help("Play for this long [default: until Ctrl-C; with --no-view, 5]"))
)]
pub struct Args {
    #[command(flatten)]
    options: record::Options,
    /// Only record
    #[arg(long)]
    no_view: bool,
    /// Be the game
    #[arg(long, hide = true)]
    play: bool,
}

pub fn run(Args { mut options, no_view, play }: Args) -> anyhow::Result<ExitCode> {
    let seconds = options.seconds.take().or(no_view.then_some(SECONDS_WITHOUT_VIEW)).map(|s| s.as_secs_f64());
    if play {
        // The recorder holds the other end, so the game does not outlive it.
        std::thread::spawn(|| std::process::exit(std::io::stdin().read_line(&mut String::new()).map_or(2, |_| 0)));
        game::run(seconds);
        return Ok(ExitCode::SUCCESS);
    }
    let mut game = Command::new(std::env::current_exe()?);
    game.args(["demo", "--play"]).args(seconds.map(|seconds| format!("--seconds={seconds}"))).stdin(Stdio::piped());
    let folder = tempfile::Builder::new().prefix("kymo-demo-").tempdir()?;
    let default = || if no_view { free_name("demo") } else { folder.path().join("demo.kymo") };
    record::record(Target::Command(game.into()), &options.output.clone().unwrap_or_else(default), &options, !no_view)
}
