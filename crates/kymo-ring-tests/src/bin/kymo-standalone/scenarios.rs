use std::ffi::{CString, c_int, c_void};
use std::hint::black_box;
use std::process::{self, Command};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, mem, ptr, thread};

use kymo::Config;

use crate::host;

const SLOW: Duration = Duration::from_millis(300);

pub fn run() {
    let no_core_file = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &no_core_file) };
    let argument = env::args().nth(2).unwrap_or_default();
    match env::args().nth(1).unwrap_or_default().as_str() {
        "one" => drop(kymo::zone_guard!("one")),
        "exit" => exit_while_busy(),
        "family" => family(),
        "start" => start(&argument),
        "flood" => flood(),
        "endless" => endless(),
        "slow" => slow(),
        "snapshots" => snapshots(&argument),
        "parameter" => parameter(),
        "plugin" => plugin(argument),
        "crash" => crash(&argument),
        "terminated" => host::terminated(argument == "chained"),
        "forks" => host::fork_beside_stacks(),
        "gpu-forks" => host::fork_beside_a_gpu_queue(),
        "outlived" => host::leave_main_thread(),
        "closing" => host::reuse_descriptors(&argument),
        name => panic!("there is no scenario {name:?}"),
    }
}

/// Prints a line for the test, and waits until the test answers.
fn pause(line: &str) {
    println!("{line}");
    std::io::stdin().lines().next();
}

fn exit_while_busy() {
    extern "C" fn last_words() {
        kymo::zone!("at exit");
    }
    // SAFETY: the handler is a safe function. It is older than the first event, as a C++ static may be.
    unsafe { libc::atexit(last_words) };
    let (done, is_done) = std::sync::mpsc::channel();
    thread::spawn(move || {
        drop(kymo::zone_guard!("on worker"));
        let _ = done.send(());
        loop {
            kymo::message!("still here");
            thread::yield_now();
        }
    });
    let _ = is_done.recv();
    kymo::zone!("open");
    process::exit(3);
}

#[kymo::profile]
fn on_both_sides() {}

fn family() {
    on_both_sides();
    {
        kymo::zone!("around fork");
        // SAFETY: the child only records and exits, and the status may be null.
        unsafe {
            match libc::fork() {
                0 => {
                    on_both_sides();
                    process::exit(0)
                }
                child => libc::waitpid(child, ptr::null_mut(), 0),
            }
        };
    }
    kymo::zone!("around exec");
    let mut shell = Command::new("sh");
    shell.args(["-c", "$0 one; KYMO_CLOCK=os $0 one; true"]).args(env::current_exe());
    if env::var_os("KYMO").is_none() {
        kymo::pass_on(&mut shell);
    }
    assert!(shell.status().is_ok_and(|status| status.success()));
}

fn start(destination: &str) {
    drop(kymo::zone_guard!("too early"));
    match destination.parse().and_then(|config: Config| kymo::start(config.ring_megabytes(4))) {
        Ok(()) => family(),
        Err(error) => println!("{error}"),
    }
}

/// Numbered zones of 4 kB each, which do not compress.
fn flood() {
    kymo::zone!("across");
    pause("ready");
    let mut seed = 1u64;
    let mut random = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 56) as u8
    };
    let noise: Vec<u8> = (0..1 << 20).map(|_| random()).collect();
    let count = env::args().nth(2).and_then(|count| count.parse().ok()).unwrap_or(1_000);
    for number in 0..count {
        kymo::zone!("step", number = number, text: &noise[number % 256 * 4_000..][..4_000]);
    }
    pause("flooded");
}

/// Three threads count, until they are killed.
fn endless() {
    let count = || {
        for number in 0u64.. {
            kymo::zone!("outer", number = number);
            kymo::zone!("inner", text: [b'x'; 600]);
        }
    };
    println!("{}", kymo::is_recording());
    thread::spawn(count);
    thread::spawn(count);
    count();
}

fn slow() {
    kymo::frame!();
    drop(kymo::zone_guard!("quick"));
    kymo::frame!();
    {
        kymo::zone!("physics");
        kymo::zone!(format_args!("script {}", black_box(1)));
        thread::sleep(SLOW);
    }
    kymo::frame!();
    drop(kymo::zone_guard!("afterwards"));
}

fn snapshots(path: &str) {
    for _ in 0..600 {
        kymo::zone!("filler", text: [b'x'; 4_000]);
    }
    let granted = [1, 2, 3].map(|_| {
        kymo::zone!("asking");
        kymo::snapshot("asked for") && kymo::flush()
    });
    println!("{granted:?} {} {}", kymo::save(path).is_ok(), kymo::save(path).is_ok());
}

fn parameter() {
    static QUALITY: kymo::Parameter = kymo::Parameter::integer("quality", 2);
    println!("{}", QUALITY.get());
    while QUALITY.get() == 2 {
        thread::sleep(Duration::from_millis(1));
    }
    process::exit(QUALITY.get());
}

/// The library's copy of the crate has a thread and signal handlers, which must go with it.
fn plugin(path: String) {
    let path = CString::new(path).unwrap_or_default();
    // SAFETY: the library is this package's, its function has this type, and the thread that ran it has ended
    // before it is closed.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        let run = libc::dlsym(library, c"kymo_plugin_run".as_ptr());
        let run = mem::transmute::<*mut c_void, extern "C" fn()>(run);
        let _ = thread::spawn(move || run()).join();
        libc::dlclose(library);
        assert!(libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD).is_null(), "it is still loaded");
    }
    thread::sleep(Duration::from_millis(50));
    process::abort();
}

#[inline(never)]
fn culprit(address: *mut u8) {
    // SAFETY: it is not, on purpose: the write faults.
    unsafe { address.write_volatile(1) };
    black_box(());
}

#[inline(never)]
fn bottomless(depth: u64) -> u64 {
    if black_box(true) { black_box(bottomless(depth + 1)) + 1 } else { depth }
}

fn handle_faults(handler: extern "C" fn(c_int)) {
    // SAFETY: the handlers make only system calls.
    unsafe { libc::signal(libc::SIGSEGV, handler as libc::sighandler_t) };
}

static PAGE: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

extern "C" fn leave(_: c_int) {
    // SAFETY: the call takes only an integer.
    unsafe { libc::_exit(42) }
}

extern "C" fn repair(_: c_int) {
    protect(libc::PROT_WRITE);
}

fn protect(access: c_int) {
    // SAFETY: the page is the scenario's own.
    unsafe { libc::mprotect(PAGE.load(Relaxed), 1, access) };
}

fn crash(how: &str) {
    match how {
        "handled" => handle_faults(leave),
        "repaired" => handle_faults(repair),
        "panic" => std::panic::set_hook(Box::new(|_| println!("own hook"))),
        _ => {}
    }
    drop(kymo::zone_guard!("before"));
    match how {
        "segfault" | "handled" => culprit(ptr::without_provenance_mut(8)),
        "new-thread" => _ = thread::spawn(|| culprit(ptr::without_provenance_mut(8))).join(),
        "overflow" => _ = bottomless(0),
        "abort" => process::abort(),
        "panic" => panic!("no more {}", black_box("room")),
        "caught" => _ = std::panic::catch_unwind(|| panic!("harmless")),
        "caught-then-failed" => process::exit(2 * i32::from(std::panic::catch_unwind(|| panic!("harmless")).is_err())),
        _ => {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: it maps a new page.
            PAGE.store(unsafe { libc::mmap(ptr::null_mut(), 1, libc::PROT_NONE, flags, -1, 0) }, Relaxed);
            for _ in 0..1_000 {
                protect(libc::PROT_NONE);
                culprit(PAGE.load(Relaxed).cast());
            }
        }
    }
}
