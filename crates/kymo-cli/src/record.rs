//! `kymo record`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use kymo_capture::listen::{Admission, Listener};
use kymo_capture::tracy::{Discovery, Heard, TracySource};
use kymo_capture::{CaptureError, Outcome, Recording};
use kymo_ingest::{Ingest, Progress, Summary};
use kymo_model::{Ending, Sink};
use kymo_store::Tuning;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::output::{Output, free_name};
use crate::report::{Column, Datum, Format, Report, tell};
use crate::{input, kernel, units, view};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("target").required(true).args(["command", "connect", "discover", "pid", "listen"])))]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Show the trace in the browser while it is recorded
    #[arg(long)]
    view: bool,
    /// Record the Tracy program that is listening at this address; repeat it for several
    #[arg(long, value_name = "HOST:PORT")]
    connect: Vec<String>,
    /// Record a running process: its flight recorder if it has one, and what the kernel tells
    #[arg(long, conflicts_with_all = ["discover_at", "list", "reconnect"])]
    pid: Option<u32>,
    /// Record the programs that connect to this address: those run with KYMO=tcp:HOST:PORT, and Unreal Engine's
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["discover_at", "list"])]
    listen: Option<String>,
    /// With --listen: the secret that programs must give [default: KYMO_TOKEN, which other users cannot see]
    #[arg(long, conflicts_with_all = ["command", "connect", "discover", "pid"])]
    token: Option<String>,
    /// With --listen: let anyone who can reach the address send in a protocol that has no token
    #[arg(long, conflicts_with_all = ["command", "connect", "discover", "pid"])]
    allow_tokenless: bool,
    /// With --listen: a further folder from which programs may have their symbols read; repeat it for several
    #[arg(long, value_name = "DIR", conflicts_with_all = ["command", "connect", "discover", "pid"])]
    symbols: Vec<PathBuf>,
    /// Record the Tracy programs that announce themselves, or only those with NAME in their name
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    discover: Option<String>,
    /// Listen for announcements at this address
    #[arg(long, value_name = "HOST:PORT", default_value = Discovery::DEFAULT_ADDRESS, conflicts_with_all = ["command", "connect"])]
    discover_at: String,
    /// With --discover: only list the programs
    #[arg(long, conflicts_with_all = ["command", "connect", "output", "view", "reconnect"])]
    list: bool,
    /// Keep recording when a connection breaks or a program restarts
    #[arg(long, conflicts_with = "command")]
    reconnect: bool,
    /// Store the source files and machine code that Tracy programs offer
    #[arg(long)]
    embed_source: bool,
    /// With --pid: take over from that recorder, which was killed
    #[arg(long, hide = true, requires = "pid")]
    stand_in: bool,
    /// The command to run, and its arguments
    #[arg(trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// What `record` and `demo` share.
#[derive(clap::Args)]
pub struct Options {
    /// The trace to write [default: a free name in the current folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(short, long)]
    force: bool,
    /// Stop after this long, and ask the command to end
    #[arg(long, value_name = "N", value_parser = units::parse_seconds)]
    pub seconds: Option<Duration>,
    #[command(flatten)]
    viewer: view::Options,
    #[command(flatten)]
    kernel: kernel::Options,
    /// Only `record` offers these two.
    #[arg(skip)]
    reconnect: bool,
    #[arg(skip)]
    embed_source: bool,
}

pub enum Target {
    Command(Box<Command>),
    Addresses(Vec<String>),
    Discovered(Discovery),
    Process(u32),
    Peers { listener: Box<Listener>, symbol_folders: Vec<PathBuf> },
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    if args.stand_in {
        kymo_capture::tracy::stand_in()?;
        return Ok(ExitCode::SUCCESS);
    }
    let target = match (&args.discover, args.command.split_first()) {
        (Some(name), _) => Target::Discovered(Discovery::bind(&args.discover_at, name)?),
        (None, Some((program, arguments))) => {
            let mut command = Command::new(program);
            command.args(arguments);
            Target::Command(command.into())
        }
        (None, None) => match (args.pid, &args.listen) {
            (Some(pid), _) => Target::Process(pid),
            (None, Some(address)) => {
                let token = args.token.or_else(|| std::env::var("KYMO_TOKEN").ok());
                let admission = Admission { token, allows_tokenless: args.allow_tokenless };
                let real = |folder: &PathBuf| {
                    folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))
                };
                let symbol_folders = args.symbols.iter().map(real).collect::<Result<_, _>>()?;
                let listener =
                    Listener::bind(address, &admission, |line| tell(format_args!("warning: {line}")))?.into();
                Target::Peers { listener, symbol_folders }
            }
            (None, None) => Target::Addresses(args.connect),
        },
    };
    if let (Target::Discovered(discovery), true) = (&target, args.list) {
        list(&discovery.list(args.options.seconds.unwrap_or(Discovery::ROUND)))?;
        return Ok(ExitCode::SUCCESS);
    }
    (args.options.reconnect, args.options.embed_source) = (args.reconnect, args.embed_source);
    let path = args.options.output.clone().unwrap_or_else(|| free_name("trace"));
    record(target, &path, &args.options, args.view)
}

fn list(programs: &[Heard]) -> anyhow::Result<()> {
    if programs.is_empty() {
        tell(format_args!("no program announced itself"));
        return Ok(());
    }
    let columns = vec![Column::text("address"), Column::text("program"), Column::text("pid"), Column::text("protocol")];
    let mut report = Report::start(Format::Table, columns)?;
    for Heard { address, announcement } in programs {
        let pid = announcement.pid.map(|pid| pid.to_string()).unwrap_or_default();
        let row = [&address.to_string(), &announcement.program, &pid, &announcement.protocol.to_string()];
        report.row(&row.map(|text| Datum::Text(text.into())))?;
    }
    report.finish()
}

/// Starts the command, or reaches the programs.
fn start(target: Target, options: &Options, ingest: &mut Ingest) -> Result<Recording, CaptureError> {
    let attach = |mut source: TracySource| {
        if options.reconnect {
            source.keep_reconnecting();
        }
        Recording::attach(source)
    };
    let mut recording = match target {
        Target::Command(command) => {
            ingest.property("program", &command.get_program().to_string_lossy());
            let mut relief = std::env::current_exe().map(Command::new).ok();
            let arguments = ["record", "--stand-in", "--pid", &std::process::id().to_string()];
            let relief = relief.as_mut().map(|kymo| &*kymo.args(arguments));
            Recording::launch_with_relief(*command, &options.kernel.settings(), relief)?
        }
        Target::Addresses(addresses) => attach(TracySource::connect(&addresses)?),
        Target::Discovered(discovery) => attach(TracySource::discover(discovery)),
        Target::Process(pid) => Recording::follow(pid, &options.kernel.settings())?,
        Target::Peers { mut listener, symbol_folders } => {
            if options.reconnect {
                listener.keep_listening();
            }
            tell(format_args!("listening at {}", listener.address()?));
            Recording::listen(*listener, &symbol_folders)
        }
    };
    recording.missing().inspect(|missing| tell(format_args!("{missing}")));
    if options.embed_source {
        recording.embed_source();
    }
    Ok(recording)
}

/// The first Ctrl-C sets the flag, and a second ends the process.
fn catch_interrupts() -> std::io::Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, Arc::clone(&interrupted))?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    Ok(interrupted)
}

fn contents(progress: &Progress) -> String {
    let Progress { zones, frames, other_events, bytes, .. } = *progress;
    let counts =
        [(zones, "zone"), (frames, "frame"), (other_events, "other event")].map(|(n, noun)| units::count(n, noun));
    format!("{}, {}", counts.join(", "), units::bytes(bytes))
}

/// Shows each report on one line, if stderr is a terminal.
fn progress_line() -> anyhow::Result<impl FnMut(Progress)> {
    let style = ProgressStyle::with_template("{spinner} recording {elapsed_precise}  {wide_msg}")?;
    let line = ProgressBar::no_length().with_style(style);
    let mut last = (Instant::now(), 0);
    Ok(move |progress: Progress| {
        let (then, zones_then) = std::mem::replace(&mut last, (Instant::now(), progress.zones));
        let rate = ((progress.zones - zones_then) as f64 / then.elapsed().as_secs_f64()) as u64;
        let anomalies = if progress.anomalies > 0 { format!(", anomalies: {}", progress.anomalies) } else { "".into() };
        line.set_message(format!("{}, {} a second{anomalies}", contents(&progress), units::count(rate, "zone")));
        line.tick();
    })
}

fn tell_summary(path: &Path, ending: &Ending, Summary { totals, anomalies }: &Summary) {
    tell(format_args!("{}: {}; {ending}", path.display(), contents(totals)));
    let question = "Is the program built with kymo's or Tracy's instrumentation on?";
    match totals {
        Progress { zones: 0, frames: 0, other_events: 1.., .. } => tell(format_args!("no zones came. {question}")),
        Progress { zones: 0, frames: 0, .. } if anomalies.is_empty() => {
            tell(format_args!("warning: no events came. {question}"));
        }
        _ => {}
    }
    for anomaly in anomalies {
        tell(format_args!("warning: {} ({}): {}", anomaly.kind, anomaly.count, anomaly.detail()));
    }
}

/// Records to `path`, and returns the status to exit with. With a view, it then goes on serving until Ctrl-C.
pub fn record(target: Target, path: &Path, options: &Options, with_view: bool) -> anyhow::Result<ExitCode> {
    if options.viewer.port.is_some() && !with_view {
        anyhow::bail!("--port is the viewer's, and none is being served; a Tracy program's port goes in --connect");
    }
    if path.extension().is_some_and(|extension| extension == "tracy" || extension == "parquet") {
        tell(format_args!("warning: {} will be a .kymo trace, whatever its name", path.display()));
    }
    let interrupted = catch_interrupts()?;
    // A second thread keeps up with a busier program, but must not take a core that the program needs.
    let tuning = Tuning {
        background: std::thread::available_parallelism().is_ok_and(|cores| cores.get() >= 4),
        ..Tuning::default()
    };
    let (output, (mut ingest, draft)) =
        Output::create(path, options.force, |draft| Ok((Ingest::create_tuned(draft, tuning)?, draft.to_owned())))?;
    // It may hold the kernel's addresses and other users' processes. Some file systems have no permissions to set.
    #[cfg(unix)]
    let _ = std::fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o600));
    let (parameters, parameter_changes) = std::sync::mpsc::channel();
    // Before the command starts: the URL is the first line of stdout, and a port in use leaves nothing running.
    if with_view {
        let viewer = view::bind(input::reader(&draft)?.named(path), &options.viewer)?.with_parameters(parameters);
        std::thread::spawn(|| viewer.serve().inspect_err(|error| tell(format_args!("error: the viewer: {error}"))));
    }
    let mut recording = start(target, options, &mut ingest)?;
    recording.take_parameter_changes(parameter_changes);
    let kept = output.keep();
    let limit = if kept.is_ok() { options.seconds } else { Some(Duration::ZERO) };
    let Outcome { ending, summary, program } = recording.run(ingest, limit, &interrupted, progress_line()?);

    match &summary {
        Ok(summary) => tell_summary(path, &ending, summary),
        Err(error) => tell(format_args!("error: {error}; {} holds what came before", path.display())),
    }
    let mut status = 0;
    if let Some(mut program) = program {
        let was_stopped = ending == Ending::Stopped;
        let was_terminated = was_stopped && program.terminate();
        if !program.ends_within(Duration::from_secs(1)) {
            tell(format_args!("waiting for the command to end; Ctrl-C twice leaves it running"));
        }
        status = program.wait()?;
        if program.has_family() && !was_stopped {
            tell(format_args!("warning: processes that the command started are still running, and are not recorded"));
        }
        if was_terminated || (was_stopped && [128 + SIGINT, 128 + SIGTERM].contains(&status)) {
            status = 0;
        }
    }
    kept?;
    if with_view && !interrupted.load(Ordering::Relaxed) {
        tell(format_args!("the viewer is still running: Ctrl-C ends it"));
        while !interrupted.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    Ok(ExitCode::from(if summary.is_ok() { u8::try_from(status).unwrap_or(u8::MAX) } else { 2 }))
}
