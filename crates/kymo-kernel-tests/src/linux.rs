//! The scenarios. Those that make no zone never start kymo's client.

use std::hint::black_box;
use std::io::{Read, Write};
use std::process::Command;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

const MS: u64 = 1_000_000;

pub fn run() {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().unwrap_or_default();
    let count = arguments.next().and_then(|count| count.parse().ok()).unwrap_or(1);
    match &*name {
        "turns" => in_thread("turns", || turns(count, 20 * MS)),
        "sleeps" => in_thread("turns", || turns(count, 0)),
        "pinned" => pinned(count * MS),
        "hot" => hot(count),
        "ping-pong" => ping_pong(count),
        "flood" => flood(count),
        "family" => family(),
        "child" => in_thread("grandchild", || spin(10 * MS)),
        "wait" => wait(),
        _ => panic!("there is no scenario {name:?}"),
    }
}

fn cpu_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn switches() -> i64 {
    // SAFETY: `rusage` is all integers, and the pointer is to a live one.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage
    };
    usage.ru_nvcsw + usage.ru_nivcsw
}

/// Runs `work` on a thread with a name, and prints the kernel's account of that thread.
fn in_thread(name: &str, work: impl FnOnce() + Send) {
    let accounted = || {
        work();
        println!("{name}.cpu_ns {} {name}.switches {}", cpu_ns(), switches());
    };
    thread::scope(|scope| drop(thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, accounted)));
}

/// Runs two threads on one core.
fn on_one_core(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    // SAFETY: a set of zeros is an empty one, and the pointer is to a live set of the stated size.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
        libc::sched_setaffinity(0, size_of_val(&cores), &cores);
    }
    thread::scope(|scope| {
        scope.spawn(|| in_thread("first", first));
        in_thread("second", second);
    });
}

#[inline(always)]
fn churn(mut rounds: u64) {
    let mut state = 1u64;
    while rounds > 0 {
        (state, rounds) = (black_box(state ^ (state << 7) ^ rounds), rounds - 1);
    }
}

#[inline(never)]
fn spin(ns: u64) {
    let until = cpu_ns() + ns;
    while cpu_ns() < until {
        churn(20_000);
    }
}

#[inline(never)]
fn nap() {
    kymo::zone!("sleep");
    sleep(Duration::from_millis(30));
}

fn turns(count: u64, spin_ns: u64) {
    for _ in 0..count {
        nap();
        kymo::zone!("spin");
        spin(spin_ns);
    }
}

fn pinned(ns: u64) {
    on_one_core(|| spin(ns), || spin(ns));
}

#[inline(never)]
fn hottest() {
    churn(600_000);
}

#[inline(never)]
fn warm() {
    churn(300_000);
}

#[inline(never)]
fn cool() {
    churn(100_000);
}

#[inline(never)]
fn hot(rounds: u64) {
    let (started, cpu_before) = (Instant::now(), cpu_ns());
    for _ in 0..rounds {
        hottest();
        warm();
        cool();
    }
    println!("wall_ns {} cpu_ns {}", started.elapsed().as_nanos(), cpu_ns() - cpu_before);
}

/// Two threads wake each other in turn.
fn ping_pong(rounds: u64) {
    let [Ok(there), Ok(back)] = [std::io::pipe(), std::io::pipe()] else { panic!("there are no pipes") };
    let (started, pass) = (Instant::now(), |mut pipe: &std::io::PipeWriter| assert!(pipe.write_all(&[0]).is_ok()));
    let play = |mut from: &std::io::PipeReader, to| {
        for _ in 0..rounds {
            assert!(from.read_exact(&mut [0]).is_ok());
            pass(to);
        }
    };
    pass(&there.1);
    on_one_core(|| play(&there.0, &back.1), || play(&back.0, &there.1));
    println!("wall_ns {}", started.elapsed().as_nanos());
}

/// Plays while the recorder that started it is stopped.
fn flood(rounds: u64) {
    // SAFETY: the calls touch no memory.
    let signal = |signal| unsafe { libc::kill(libc::getppid(), signal) };
    signal(libc::SIGSTOP);
    ping_pong(rounds);
    signal(libc::SIGCONT);
}

fn family() {
    // For page faults.
    black_box((0..2000).map(|_| vec![1u8; 4096]).collect::<Vec<_>>());
    for _ in 0..20 {
        in_thread("brief", || {
            kymo::zone!("brief");
            spin(3 * MS);
        });
    }
    in_thread("before", || {
        // SAFETY: the name is a C string.
        unsafe { libc::prctl(libc::PR_SET_NAME, c"after".as_ptr()) };
    });
    let child = std::env::current_exe().and_then(|program| Command::new(program).arg("child").status());
    assert!(child.is_ok_and(|status| status.success()));
}

/// Has a thread that works once stdin closes, and then starts another.
fn wait() {
    in_thread("early", || {
        println!("ready");
        assert!(std::io::stdin().read_to_end(&mut Vec::new()).is_ok());
        spin(50 * MS);
        in_thread("late", || spin(50 * MS));
    });
}
