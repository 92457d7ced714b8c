//! What a host may do, and must be able to do as if it were not recorded.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

/// Gets SIGTERM straight after a zone. If `is_chained`, it has a handler that calls the earlier one, as tokio's does.
pub fn terminated(is_chained: bool) {
    static EARLIER: OnceLock<extern "C" fn(c_int)> = OnceLock::new();
    extern "C" fn chain(signal: c_int) {
        EARLIER.get().inspect(|earlier| earlier(signal));
    }
    kymo::is_recording();
    // SAFETY: a `sigaction` is valid as zeros, and kymo's handler has this type.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        while action.sa_sigaction == libc::SIG_DFL {
            thread::sleep(Duration::from_millis(20));
            libc::sigaction(libc::SIGTERM, ptr::null(), &mut action);
        }
        if is_chained {
            let _ = EARLIER.set(mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction));
            libc::signal(libc::SIGTERM, chain as extern "C" fn(c_int) as libc::sighandler_t);
        }
        drop(kymo::zone_guard!("last"));
        libc::raise(libc::SIGTERM);
    }
}

/// Each child needs the loader's lock, which the other threads keep taking.
pub fn fork_beside_stacks() {
    extern "C" fn stop(_: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        1
    }
    kymo::is_recording();
    for _ in 0..2 {
        thread::spawn(|| {
            loop {
                kymo::zone!("walking", stack: true);
            }
        });
    }
    // SAFETY: the callback touches nothing.
    fork_children(100, || _ = unsafe { libc::dl_iterate_phdr(Some(stop), ptr::null_mut()) });
}

/// Each child times a zone on a queue that another thread of its parent keeps calibrating.
pub fn fork_beside_a_gpu_queue() {
    let queue = &*Box::leak(Box::new(kymo::GpuQueue::new("graphics", 1.0, 0)));
    queue.calibrate(0, Instant::now());
    let child = || {
        queue.begin(kymo::site!("in child"), 0, 0);
        queue.end(0, 1);
        queue.time(0, 10);
        queue.time(1, 30);
    };
    fork_children(1, child);
    thread::spawn(|| {
        loop {
            queue.calibrate(0, Instant::now());
        }
    });
    fork_children(9, child);
}

fn fork_children(count: u32, work: impl Fn()) {
    for _ in 0..count {
        let mut status = 0;
        // SAFETY: the child uses only the loader and the profiler, which allows for it. The status is a live integer.
        unsafe {
            match libc::fork() {
                0 => {
                    libc::alarm(20);
                    work();
                    libc::_exit(0)
                }
                child => libc::waitpid(child, &mut status, 0),
            }
        };
        assert_eq!(status, 0, "a child hung");
    }
}

/// As `pthread_exit` does in a C program's `main`.
pub fn leave_main_thread() {
    kymo::is_recording();
    thread::spawn(|| {
        kymo::zone!("outliving");
        thread::sleep(Duration::from_millis(600));
    });
    // SAFETY: no other thread uses this one's stack.
    unsafe { libc::syscall(libc::SYS_exit, 0) };
}

/// Puts a file of its own under every low descriptor, as a daemon may after it has closed them all.
pub fn reuse_descriptors(path: &str) {
    kymo::is_recording();
    // After two flushes, kymo's thread has nothing left to write.
    kymo::flush();
    kymo::flush();
    let Ok(file) = File::create(path) else { return };
    for descriptor in 3..file.as_raw_fd() {
        // SAFETY: it takes kymo's descriptor away, on purpose, and the scenario has no other.
        unsafe { libc::dup2(file.as_raw_fd(), descriptor) };
    }
    kymo::flush();
    drop(kymo::zone_guard!("afterwards"));
}
