//! Runs a program, and measures it.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

/// One of kymo's own programs.
pub fn own(name: &str) -> anyhow::Result<PathBuf> {
    let path = std::env::current_exe()?.with_file_name(name);
    ensure!(path.exists(), "{name} is not built: see docs/performance.md");
    Ok(path)
}

/// A peer's program, if it is on `PATH`.
pub fn peer(name: &str) -> Option<PathBuf> {
    let found = std::env::split_paths(&std::env::var_os("PATH")?).map(|dir| dir.join(name)).find(|path| path.exists());
    if found.is_none() {
        println!("{name} is not on PATH, so it is not measured");
    }
    found
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub wall_s: f64,
    /// Of the process itself.
    pub cpu_s: f64,
    /// Of the children that it waited for.
    pub children_cpu_s: f64,
    pub peak_mb: f64,
    pub stdout: String,
}

impl Usage {
    /// The number that follows a word in its output.
    pub fn figure(&self, name: &str) -> anyhow::Result<f64> {
        let value = self.stdout.split_whitespace().skip_while(|word| *word != name).nth(1);
        Ok(value.with_context(|| format!("no {name} in {:?}", self.stdout))?.parse()?)
    }
}

fn peak_kb(pid: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1)?.parse().ok()
}

/// Waits until a child has ended, but leaves it to be reaped, so that its own times can still be read.
#[cfg(target_os = "linux")]
fn await_end(pid: u32) {
    let mut info = std::mem::MaybeUninit::uninit();
    // SAFETY: `info` has room for what the call writes.
    unsafe { libc::waitid(libc::P_PID, pid, info.as_mut_ptr(), libc::WEXITED | libc::WNOWAIT) };
}

#[cfg(not(target_os = "linux"))]
fn await_end(_pid: u32) {}

/// `getrusage` would add a recorder's CPU and memory to those of the program that it runs, so this reads `/proc`.
pub fn measure(command: &mut Command) -> anyhow::Result<Usage> {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (pid, (ended, has_ended)) = (child.id(), mpsc::channel::<()>());
    let watcher = std::thread::spawn(move || {
        let mut peak = 0.0;
        // Often at first, for commands that end at once.
        while has_ended
            .recv_timeout((started.elapsed() / 50).clamp(Duration::from_micros(200), Duration::from_millis(10)))
            == Err(mpsc::RecvTimeoutError::Timeout)
        {
            peak = peak_kb(pid).unwrap_or(peak);
        }
        peak
    });
    let mut stdout = Vec::new();
    child.stdout.take().context("no stdout")?.read_to_end(&mut stdout)?;
    await_end(pid);
    let wall_s = started.elapsed().as_secs_f64();
    drop(ended);
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).context("the benchmarks need Linux's /proc")?;
    let after_name = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let seconds: Vec<f64> = after_name.skip(11).take(4).map(|ticks| ticks.parse().unwrap_or(0.0) / 100.0).collect();
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(Usage {
        wall_s,
        cpu_s: seconds[0] + seconds[1],
        children_cpu_s: seconds[2] + seconds[3],
        peak_mb: watcher.join().unwrap_or(0.0) * 1024.0 / 1e6,
        stdout: String::from_utf8_lossy(&stdout).into_owned(),
    })
}

/// The run with the median `key`.
pub fn median_of<T>(
    runs: usize,
    key: impl Fn(&T) -> f64,
    run: impl FnMut(usize) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut results = (0..runs.max(1)).map(run).collect::<anyhow::Result<Vec<T>>>()?;
    results.sort_by(|a, b| key(a).total_cmp(&key(b)));
    Ok(results.swap_remove(results.len() / 2))
}
