//! Deaths, forks, signals and libraries.

use std::ffi::{CString, c_void};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr, thread};

use kymo_ring::directory::Directory;

use crate::{Scenarios, pause};

pub const SCENARIOS: Scenarios = &[
    ("exit", || one_zone_each_then(exit_at_once)),
    ("kill", || one_zone_each_then(kill_self)),
    ("segfault", || one_zone_each_then(segfault)),
    ("fork", fork),
    ("signals", signals),
    ("last-destructor", last_destructor),
    ("plugin", plugin),
    ("footprint", footprint),
    ("idle-recorder", idle_recorder),
];

fn one_zone_each_then(die: fn()) {
    let (done, is_done) = std::sync::mpsc::channel();
    thread::spawn(move || {
        drop(kymo::zone_guard!("on worker"));
        let _ = done.send(());
        loop {
            thread::park();
        }
    });
    let _ = is_done.recv();
    drop(kymo::zone_guard!("on main"));
    kymo::zone!("open");
    die();
}

fn exit_at_once() {
    // SAFETY: the call takes only an integer.
    unsafe { libc::_exit(0) }
}

fn kill_self() {
    // SAFETY: the call takes only an integer.
    unsafe { libc::raise(libc::SIGKILL) };
}

fn segfault() {
    // SAFETY: the calls take only integers. The first keeps a core file from being written.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
}

#[kymo::profile]
fn on_both_sides() {}

fn fork() {
    kymo::zone!("around fork");
    on_both_sides();
    // SAFETY: the process has one thread.
    let child = unsafe { libc::fork() };
    on_both_sides();
    if child == 0 {
        kymo::zone!("in child");
    } else {
        // SAFETY: the status may be null.
        unsafe { libc::waitpid(child, ptr::null_mut(), 0) };
    }
}

/// Prints how many zones the loop and the handler each began.
fn signals() {
    static HANDLED: AtomicU32 = AtomicU32::new(0);
    extern "C" fn handle(_: libc::c_int) {
        kymo::zone!("in handler");
        HANDLED.fetch_add(1, Relaxed);
    }
    let set_timer = |tv_usec| {
        let period = libc::timeval { tv_sec: 0, tv_usec };
        let timer = libc::itimerval { it_interval: period, it_value: period };
        // SAFETY: the first pointer is to a live `itimerval`, and the second may be null.
        unsafe { libc::syscall(libc::SYS_setitimer, libc::ITIMER_REAL, &timer, ptr::null_mut::<libc::itimerval>()) };
    };
    // SAFETY: the handler touches only atomics and the profiler, which allows for it.
    unsafe { libc::signal(libc::SIGALRM, handle as extern "C" fn(_) as libc::sighandler_t) };
    drop(kymo::zone_guard!("first"));
    set_timer(250);
    let mut loops = 0;
    while HANDLED.load(Relaxed) < 100 {
        kymo::zone!("in loop");
        loops += 1;
    }
    set_timer(0);
    println!("{loops} {}", HANDLED.load(Relaxed));
}

/// A thread's first event comes after std has let go of the thread.
fn last_destructor() {
    extern "C" fn destroy(_: *mut c_void) {
        kymo::zone!("last words");
    }
    let work = || {
        let mut key = 0;
        // SAFETY: the key is set before it is used, and the destructor ignores the pointer.
        unsafe {
            libc::pthread_key_create(&mut key, Some(destroy));
            libc::pthread_setspecific(key, ptr::dangling());
        }
    };
    let _ = thread::spawn(work).join();
}

fn plugin() {
    let path = std::env::args().nth(2).and_then(|path| CString::new(path).ok()).expect("the library's path");
    kymo::zone!("in host");
    // SAFETY: the library is this package's, its function has this type, and the thread that ran it has ended before
    // it is closed.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null());
        let run = mem::transmute::<*mut c_void, extern "C" fn()>(libc::dlsym(library, c"kymo_plugin_run".as_ptr()));
        let _ = thread::spawn(move || run()).join();
        libc::dlclose(library);
        assert!(libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD).is_null(), "it is still loaded");
    }
}

/// Prints whether it is recording, and how many threads, descriptors and rings its first zone has added.
fn footprint() {
    let entries = |path| std::fs::read_dir(path).map_or(0, Iterator::count);
    let count = || (entries("/proc/self/task"), entries("/proc/self/fd"));
    let before = count();
    kymo::zone!("first");
    let after = count();
    let rings = std::fs::read_to_string("/proc/self/maps").unwrap_or_default().matches("kymo-recorder-").count();
    println!("{} {} {} {rings}", kymo::is_recording(), after.0 - before.0, after.1 - before.1);
}

/// A recorder that drains nothing, for a test to kill.
fn idle_recorder() {
    let directory = Directory::create().expect("a directory for rings");
    pause(&directory.path().to_string_lossy());
}
