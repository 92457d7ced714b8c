//! Why the kernel refused, and what would change its mind.

use std::io;

use super::{event, procfs, tracefs};
use crate::perf::{Part, Refusal};

#[derive(Debug, thiserror::Error)]
#[error("kymo runs in a pid namespace")]
pub struct InPidNamespace;

fn refusal(reason: impl Into<String>, remedy: impl Into<String>) -> Refusal {
    Refusal { reason: reason.into(), remedy: Some(remedy.into()) }
}

pub fn no_room() -> Refusal {
    refusal("too little memory may be locked", "sudo sysctl kernel.perf_event_mlock_kb=8192")
}

pub fn of(part: Part, error: &io::Error) -> Refusal {
    if error.get_ref().is_some_and(|error| error.is::<InPidNamespace>()) {
        return refusal(error.to_string(), "run kymo outside the container, or start that with --pid=host");
    }
    let lack = |reason: &str| Refusal { reason: reason.to_owned(), remedy: None };
    match error.raw_os_error() {
        Some(libc::EACCES | libc::EPERM) => forbidden(part),
        Some(libc::ENOENT | libc::EOPNOTSUPP | libc::ENODEV) if part == Part::Counters => {
            lack("the processor offers none, as in most virtual machines")
        }
        Some(libc::ENOENT | libc::ENODEV) if part == Part::Wakeups => {
            refusal("the scheduler's tracepoints are missing", "use a kernel built with CONFIG_EVENT_TRACING")
        }
        Some(libc::ENOSYS) => refusal("there are no perf events here", "use a kernel built with CONFIG_PERF_EVENTS"),
        Some(libc::EMFILE) => refusal("too many files are open", "raise the hard limit that `ulimit -Hn` shows"),
        _ => refusal(error.to_string(), "use Linux 5.4 or later"),
    }
}

fn forbidden(part: Part) -> Refusal {
    let needed = match part {
        Part::Switches | Part::Samples | Part::Counters => 2,
        Part::KernelStacks | Part::BlockingStacks => 1,
        Part::OtherProcesses => 0,
        Part::Wakeups => -1,
    };
    let probed = event::probe().map(drop).map_err(|error| error.raw_os_error());
    // The kernel's own checks say EACCES.
    if probed == Err(Some(libc::EPERM)) {
        return refusal("a sandbox forbids perf events", "start the container with --cap-add PERFMON");
    }
    let level = procfs::paranoia().filter(|&level| level > needed);
    let lower = level.map(|_| format!("sudo sysctl kernel.perf_event_paranoid={needed}"));
    let mount = (part == Part::Wakeups).then(tracefs::command_to_allow).flatten();
    let commands: Vec<String> = lower.into_iter().chain(mount).collect();
    match level {
        Some(level) => refusal(format!("kernel.perf_event_paranoid is {level}"), commands.join(" && ")),
        None if !commands.is_empty() => refusal("tracefs cannot be read", commands.join(" && ")),
        None if probed.is_ok() => refusal("the process is another user's, or is protected", "run kymo as root"),
        None => refusal("a security policy forbids perf events", "run kymo as root"),
    }
}
