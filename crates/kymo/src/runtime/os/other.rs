//! What the runtime needs from Windows, and from systems on which nothing is recorded. No crash is caught here.

use std::io::{self, Write};
use std::thread;

pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub fn write_to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub struct Thread;

impl Thread {
    pub fn spawn(run: impl FnOnce() + Send + 'static) -> io::Result<Thread> {
        thread::Builder::new().name("kymo".into()).spawn(|| crate::thread::unrecorded(run)).map(|_| Thread)
    }

    /// A thread cannot end while Windows is unloading a library.
    pub fn join(&self) {}
}

pub fn watch_for_the_end() {
    #[cfg(windows)]
    {
        unsafe extern "C" {
            // SAFETY: the C runtime has this function, and calls the handler while its module is still loaded.
            safe fn atexit(handler: extern "C" fn()) -> i32;
        }
        extern "C" fn finish() {
            super::finish(None);
        }
        atexit(finish);
    }
}

pub fn watch_again() {}

pub fn watch_for_termination() {}

pub fn is_privileged() -> bool {
    false
}

pub fn identity<T>(_descriptor: &T) -> [u64; 2] {
    [0; 2]
}

pub fn is_last_thread() -> bool {
    false
}
