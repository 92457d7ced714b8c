use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use kymo_model::Ending;

use crate::CaptureError;
use crate::family::Family;
use crate::tracy::StandIn;

/// The command that a recording started.
pub struct Program {
    child: Child,
    family: Family,
    _stand_in: Option<StandIn>,
}

pub(crate) fn spawn(command: &mut Command) -> Result<Child, CaptureError> {
    command.spawn().map_err(CaptureError::io(format!("run {}", command.get_program().display())))
}

impl Program {
    pub(crate) fn new(child: Child, family: Family, stand_in: Option<StandIn>) -> Program {
        Program { child, family, _stand_in: stand_in }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub(crate) fn ending(&mut self) -> Option<Ending> {
        self.status().map(|status| os::signal(status).map_or(Ending::Exited(status.code()), Ending::Signalled))
    }

    /// Whether it, or some process that it started, is known to be running.
    pub fn has_family(&self) -> bool {
        self.family.is_alive()
    }

    /// Asks it to end, unless it has. Returns whether it had to be asked.
    pub fn terminate(&mut self) -> bool {
        let is_running = self.status().is_none();
        if is_running {
            os::terminate(&mut self.child);
        }
        is_running
    }

    /// Waits for it, but no longer than this.
    pub fn ends_within(&mut self, patience: Duration) -> bool {
        let started = Instant::now();
        while self.status().is_none() && started.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.status().is_some()
    }

    /// Waits for it, and returns its status as a shell would: 128 plus the signal, if one killed it.
    pub fn wait(&mut self) -> Result<i32, CaptureError> {
        let status = self.child.wait().map_err(CaptureError::io("wait for the command"))?;
        Ok(status.code().unwrap_or(128 + os::signal(status).unwrap_or(0)))
    }
}

#[cfg(unix)]
mod os {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, ExitStatus};

    pub fn signal(status: ExitStatus) -> Option<i32> {
        status.signal()
    }

    pub fn terminate(child: &mut Child) {
        // SAFETY: `kill` touches no memory, and the child has not been waited for, so its pid is still its own.
        unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    }
}

#[cfg(not(unix))]
mod os {
    use std::process::{Child, ExitStatus};

    pub fn signal(_status: ExitStatus) -> Option<i32> {
        None
    }

    pub fn terminate(child: &mut Child) {
        // It fails only if the child has ended meanwhile.
        let _ = child.kill();
    }
}
