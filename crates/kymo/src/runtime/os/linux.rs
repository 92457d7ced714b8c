//! What the runtime needs from Linux.

#[path = "forks.rs"]
mod forks;
#[path = "signals.rs"]
mod signals;
#[path = "termination.rs"]
mod termination;

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;
use std::{fs, io, mem, ptr};

pub use self::forks::Walking;
pub use self::signals::install_again as watch_again;
pub use self::termination::install as watch_for_termination;
use crate::__private::ENABLE;

/// Runs `work` with every signal blocked but `allowed`. A thread that it starts keeps that mask.
fn blocking<T>(allowed: &[c_int], work: impl FnOnce() -> T) -> T {
    let (mut blocked, mut earlier) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled in before it is read.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        allowed.iter().for_each(|&signal| _ = libc::sigdelset(blocked.as_mut_ptr(), signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), earlier.as_mut_ptr());
    }
    let result = work();
    // SAFETY: the call above filled it in.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, earlier.as_ptr(), ptr::null_mut()) };
    result
}

/// Holds back the program's signals during `work`. A blocked fault would kill it outright.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    blocking(&[libc::SIGSEGV, libc::SIGBUS], work)
}

/// Without std's lock, which a thread that waits for this one may hold.
pub fn write_to_stderr(text: &str) {
    // SAFETY: the pointer and length are of a live string.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

/// Whether the program has rights that whoever set its environment lacks, as a set-user-id one does.
pub fn is_privileged() -> bool {
    // SAFETY: the call takes only an integer.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// What a descriptor stands for now. The program may have closed it, and opened something else under its number.
pub fn identity(descriptor: &impl AsRawFd) -> [u64; 2] {
    // SAFETY: a `stat64` is all integers, and stays zeros if the call fails.
    unsafe {
        let mut found: libc::stat64 = mem::zeroed();
        libc::fstat64(descriptor.as_raw_fd(), &mut found);
        [found.st_dev, found.st_ino]
    }
}

/// Whether `main` has left by `pthread_exit`, and the caller is the last thread. It opens and allocates nothing.
pub fn is_last_thread() -> bool {
    // The folder has two links and one for each thread, the ended main thread included. That has no executable.
    fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 4)
        && fs::metadata("/proc/self/exe").is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Not one of std's, which allocate before their closure runs, and may not be ready before `main`.
pub struct Thread(usize);

impl Thread {
    pub fn spawn<F: FnOnce() + Send + 'static>(run: F) -> io::Result<Thread> {
        extern "C" fn start<F: FnOnce()>(run: *mut c_void) -> *mut c_void {
            crate::thread::unrecorded(|| {
                // SAFETY: the name is a C string, and the pointer is the box from `spawn`, which is ours now.
                let run = unsafe {
                    libc::prctl(libc::PR_SET_NAME, c"kymo".as_ptr());
                    Box::from_raw(run.cast::<F>())
                };
                run();
            });
            ptr::null_mut()
        }
        let (mut thread, run) = (MaybeUninit::uninit(), Box::into_raw(Box::new(run)));
        // SAFETY: `start` takes what it is given, and the id is filled in on success.
        unsafe {
            match libc::pthread_create(thread.as_mut_ptr(), ptr::null(), start::<F>, run.cast()) {
                0 => Ok(Thread(thread.assume_init() as usize)),
                code => Err(io::Error::from_raw_os_error(code)),
            }
        }
    }

    /// It may be called only once.
    pub fn join(&self) {
        // SAFETY: the thread is this process's, and was neither detached nor joined.
        unsafe { libc::pthread_join(self.0 as libc::pthread_t, ptr::null_mut()) };
    }
}

static STATUS: OnceLock<i32> = OnceLock::new();

extern "C" fn finish() {
    if ENABLE {
        super::finish(STATUS.get().copied());
        signals::uninstall();
        termination::uninstall();
    }
}

/// It runs after every `atexit` handler and C++ destructor, which may still record, and when a library is unloaded.
#[used]
// SAFETY: that section holds pointers to functions of this type.
#[unsafe(link_section = ".fini_array")]
static FINISH: extern "C" fn() = finish;

pub fn watch_for_the_end() {
    // A linker takes from a static library only what is referred to.
    std::hint::black_box(&FINISH);
    signals::install();
    forks::watch();
    #[cfg(target_env = "gnu")]
    ask_for_status();
}

/// A library cannot ask: nothing would take the request back when it is unloaded.
#[cfg(target_env = "gnu")]
fn ask_for_status() {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn note(status: c_int, _: *mut c_void) {
        let _ = STATUS.set(status & 0xff);
    }
    // SAFETY: `Dl_info` is valid as zeros, `dladdr` takes any address, and the executable is never unloaded.
    unsafe {
        let image_of = |address: *const c_void| {
            let mut info: libc::Dl_info = mem::zeroed();
            libc::dladdr(address, &mut info);
            info.dli_fbase
        };
        if image_of(ptr::from_ref(&STATUS).cast()) == image_of(libc::getauxval(libc::AT_PHDR) as *const c_void) {
            on_exit(note, ptr::null_mut());
        }
    }
}
