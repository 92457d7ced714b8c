use std::process::{Child, Command, ExitStatus};

use kymo_model::Ending;

use crate::CaptureError;

/// The command that a recording started.
pub struct Program(Child);

impl Program {
    pub(crate) fn start(command: &mut Command) -> Result<Program, CaptureError> {
        command.spawn().map(Program).map_err(CaptureError::io(format!("run {}", command.get_program().display())))
    }

    pub(crate) fn status(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().ok().flatten()
    }

    pub(crate) fn ending(&mut self) -> Option<Ending> {
        self.status().map(|status| signal(status).map_or(Ending::Exited(status.code()), Ending::Signalled))
    }

    /// Asks it to end, unless it has. Returns whether it had to be asked.
    pub fn terminate(&mut self) -> bool {
        let is_running = self.status().is_none();
        if is_running {
            terminate(&mut self.0);
        }
        is_running
    }

    /// Waits for it, and returns its status as a shell would: 128 plus the signal, if one killed it.
    pub fn wait(mut self) -> Result<i32, CaptureError> {
        let status = self.0.wait().map_err(CaptureError::io("wait for the command"))?;
        Ok(status.code().unwrap_or(128 + signal(status).unwrap_or(0)))
    }
}

#[cfg(unix)]
fn signal(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(unix)]
fn terminate(child: &mut Child) {
    // SAFETY: `kill` touches no memory, and the child has not been waited for, so its pid is still its own.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
}

#[cfg(not(unix))]
fn signal(_status: ExitStatus) -> Option<i32> {
    None
}

#[cfg(not(unix))]
fn terminate(child: &mut Child) {
    // It fails only if the child has ended meanwhile.
    let _ = child.kill();
}
