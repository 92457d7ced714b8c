//! The last close of a tracepoint takes the kernel a tenth of a second or more, and a process cannot exit during it.

use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use super::event::Event;

/// Nobody can open a tracepoint during that close either, so a recording that follows at once gets this long to start.
const LINGER: libc::timespec = libc::timespec { tv_sec: 1, tv_nsec: 0 };

/// Leaves the last close to a child that does nothing else, and calls `done` as soon as this process is free to exit.
pub fn close_elsewhere(events: Vec<Event>, done: impl FnOnce()) {
    let Ok((mut ours, theirs)) = UnixStream::pair() else { return };
    events.iter().for_each(|event| event.enable(false));
    let mut kept: Vec<i32> = events.iter().map(|event| event.0.as_raw_fd()).chain([theirs.as_raw_fd()]).collect();
    kept.sort_unstable();
    // SAFETY: the child makes only system calls, with pointers to live values, and never returns.
    let child = unsafe {
        let child = libc::fork();
        if child == 0 {
            // It must hold nothing that anybody waits for, such as the recorder's output or the lock on its trace.
            libc::close(ours.as_raw_fd());
            let mut first = 0;
            for &descriptor in kept.iter().chain(&[i32::MAX]) {
                libc::syscall(libc::SYS_close_range, first, (descriptor - 1).max(0), 0);
                first = descriptor.saturating_add(1);
            }
            libc::shutdown(theirs.as_raw_fd(), libc::SHUT_WR);
            libc::read(theirs.as_raw_fd(), [0u8].as_mut_ptr().cast(), 1);
            libc::nanosleep(&LINGER, std::ptr::null_mut());
            libc::_exit(0);
        }
        child
    };
    drop((events, theirs));
    // It ends when the child has let go of everything else, or is gone.
    let _ = ours.read_to_end(&mut Vec::new());
    drop(ours);
    done();
    if child > 0 {
        // SAFETY: the call may be given a null pointer.
        unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
    }
}
