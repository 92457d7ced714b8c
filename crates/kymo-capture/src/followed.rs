//! A process that was running before the recording.

use crate::CaptureError;

pub(crate) struct Followed(os::Handle);

impl Followed {
    pub fn find(pid: u32) -> Result<Followed, CaptureError> {
        let found = Followed(os::open(pid).map_err(CaptureError::io(format!("follow process {pid}")))?);
        if found.has_ended() { Err(CaptureError::Peer(format!("process {pid} has ended"))) } else { Ok(found) }
    }

    pub fn has_ended(&self) -> bool {
        os::has_ended(&self.0)
    }
}

#[cfg(target_os = "linux")]
mod os {
    use std::io;
    use std::os::fd::{FromRawFd, OwnedFd};

    /// It stays this process's even if the pid is used again.
    pub type Handle = OwnedFd;

    pub fn open(pid: u32) -> io::Result<Handle> {
        // SAFETY: the call touches no memory.
        let descriptor = unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) };
        if descriptor >= 0 {
            // SAFETY: the descriptor is new, and nothing else owns it.
            return Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) });
        }
        Err(match io::Error::last_os_error() {
            // The other two are for the id of a thread, and for a number that no pid can have.
            error if matches!(error.raw_os_error(), Some(libc::ESRCH | libc::ENOENT | libc::EINVAL)) => {
                io::Error::other("there is no such process")
            }
            error => error,
        })
    }

    pub fn has_ended(handle: &Handle) -> bool {
        crate::family::readiness(handle) & libc::POLLIN != 0
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    pub enum Handle {}

    pub fn open(_pid: u32) -> std::io::Result<Handle> {
        Err(std::io::Error::other("that needs Linux"))
    }

    pub fn has_ended(handle: &Handle) -> bool {
        match *handle {}
    }
}
