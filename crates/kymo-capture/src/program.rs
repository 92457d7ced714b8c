use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use kymo_model::Ending;

use crate::CaptureError;

/// The command that a recording started.
pub struct Program {
    child: Child,
    family: os::Family,
}

impl Program {
    pub(crate) fn start(command: &mut Command) -> Result<Program, CaptureError> {
        let failure = CaptureError::io(format!("run {}", command.get_program().display()));
        os::spawn(command).map(|(child, family)| Program { child, family }).map_err(failure)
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

/// What `poll` says of a descriptor now.
#[cfg(unix)]
pub(crate) fn readiness(descriptor: &impl std::os::fd::AsRawFd) -> libc::c_short {
    let mut watched = libc::pollfd { fd: descriptor.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: the pointer is to one live `pollfd`.
    unsafe { libc::poll(&mut watched, 1, 0) };
    watched.revents
}

#[cfg(unix)]
mod os {
    use std::io::{self, PipeReader};
    use std::os::fd::AsRawFd;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitStatus};

    /// A pipe whose other end the command and its descendants inherit, and so hold for as long as they live.
    pub struct Family(PipeReader);

    impl Family {
        pub fn is_alive(&self) -> bool {
            super::readiness(&self.0) & libc::POLLHUP == 0
        }
    }

    pub fn spawn(command: &mut Command) -> io::Result<(Child, Family)> {
        let (watched, inherited) = io::pipe()?;
        let descriptor = inherited.as_raw_fd();
        // SAFETY: `fcntl` may be called between fork and exec, and touches no memory.
        unsafe {
            command.pre_exec(move || {
                libc::fcntl(descriptor, libc::F_SETFD, 0);
                Ok(())
            })
        };
        Ok((command.spawn()?, Family(watched)))
    }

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
    use std::process::{Child, Command, ExitStatus};

    /// A command's descendants are not followed here.
    pub struct Family;

    impl Family {
        pub fn is_alive(&self) -> bool {
            false
        }
    }

    pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Family)> {
        Ok((command.spawn()?, Family))
    }

    pub fn signal(_status: ExitStatus) -> Option<i32> {
        None
    }

    pub fn terminate(child: &mut Child) {
        // It fails only if the child has ended meanwhile.
        let _ = child.kill();
    }
}
