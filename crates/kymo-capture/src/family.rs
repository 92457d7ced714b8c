//! Whether a command, or any process that it started, is still running.

pub(crate) use self::os::*;

#[cfg(unix)]
mod os {
    use std::io::{self, PipeReader};
    use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    /// A pipe whose other end the command and its descendants inherit, and so hold for as long as they live.
    pub struct Family(PipeReader);

    impl Family {
        /// The family that `command` will found. The command itself counts as a member until it is dropped.
        pub fn of(command: &mut Command) -> io::Result<Family> {
            let (watched, inherited) = io::pipe()?;
            // SAFETY: `fcntl` may be called between fork and exec, and touches no memory.
            unsafe {
                command.pre_exec(move || {
                    libc::fcntl(inherited.as_raw_fd(), libc::F_SETFD, 0);
                    Ok(())
                })
            };
            Ok(Family(watched))
        }

        pub fn is_alive(&self) -> bool {
            readiness(&self.0) & libc::POLLHUP == 0
        }

        pub fn wait(mut self) -> io::Result<()> {
            io::copy(&mut self.0, &mut io::sink()).map(drop)
        }
    }

    impl AsFd for Family {
        fn as_fd(&self) -> BorrowedFd<'_> {
            self.0.as_fd()
        }
    }

    impl From<OwnedFd> for Family {
        fn from(watched: OwnedFd) -> Family {
            Family(watched.into())
        }
    }

    /// What `poll` says of a descriptor now.
    pub fn readiness(descriptor: &impl AsRawFd) -> libc::c_short {
        let mut watched = libc::pollfd { fd: descriptor.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one live `pollfd`.
        unsafe { libc::poll(&mut watched, 1, 0) };
        watched.revents
    }
}

#[cfg(not(unix))]
mod os {
    /// A command's descendants are not followed here.
    pub struct Family;

    impl Family {
        pub fn of(_command: &mut std::process::Command) -> std::io::Result<Family> {
            Ok(Family)
        }

        pub fn is_alive(&self) -> bool {
            false
        }
    }
}
