//! Sends the last events before a signal that the program leaves unhandled ends it.

use std::ffi::c_int;
use std::{mem, ptr};

use kymo_ring::Fate;
use libc::{SIG_DFL, SIGHUP, SIGINT, SIGTERM, sigaction, sighandler_t};

use crate::process;

const SIGNALS: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];

fn ours() -> sighandler_t {
    handle as extern "C" fn(c_int) as sighandler_t
}

fn handler_of(signal: c_int) -> sighandler_t {
    // SAFETY: a `sigaction` is valid as zeros, and this call only fills it in.
    unsafe {
        let mut action: sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn replace(signal: c_int, expected: sighandler_t, handler: sighandler_t) {
    if handler_of(signal) != expected {
        return;
    }
    // SAFETY: a `sigaction` is valid as zeros, and the handler is ours, the default, or the one that was there.
    unsafe {
        let [mut action, mut earlier]: [sigaction; 2] = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_ONSTACK | libc::SA_RESTART);
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(signal, &action, &mut earlier);
        // The program has set its own in between.
        if earlier.sa_sigaction != expected {
            libc::sigaction(signal, &earlier, ptr::null_mut());
        }
    }
}

pub fn install() {
    // The first process of a container is not ended by a signal that it leaves unhandled.
    if std::process::id() != 1 {
        SIGNALS.into_iter().for_each(|signal| replace(signal, SIG_DFL, ours()));
    }
}

/// Before this code is unloaded.
pub fn uninstall() {
    SIGNALS.into_iter().for_each(|signal| replace(signal, ours(), SIG_DFL));
}

extern "C" fn handle(signal: c_int) {
    // A later handler, such as tokio's, calls the one that it replaced. It would not have called the default.
    if ![ours(), SIG_DFL].contains(&handler_of(signal)) {
        return;
    }
    if let Some(process) = process::running() {
        process.ring.set_fate(Fate::Signalled(signal));
        crate::runtime::flush(process);
    }
    // SAFETY: a set is valid as zeros, and the other arguments are integers.
    unsafe {
        let mut set = mem::zeroed();
        libc::signal(signal, SIG_DFL);
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
        libc::raise(signal);
    }
}
