//! The workload that the benchmarks record.
//!
//! ```text
//! kymo-call-tree MODE EVENTS THREADS
//!
//! tree    seeded random call trees: 200 sites, 8 deep, a few ns of work each, a frame mark per 10,000 zones
//! flat    one empty zone in a loop
//! field   the same, with one integer field
//! alloc   one allocation and its free, reported to a pool
//! lock    one lock and unlock of the thread's own mutex
//! clock   two reads of the counter, and no zone: the least that a zone can cost
//! ```
//!
//! It prints how many events it emitted, and the CPU and wall time that the emitting threads spent on each.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use kymo::raw::Site;

const DEPTH: usize = 8;
const SITES_PER_DEPTH: usize = 25;

struct Emitter<'a> {
    /// A table, where a program would use macros: choosing among 200 of those would time a jump as well.
    sites: &'a [Site],
    seed: u64,
    left: u64,
}

impl Emitter<'_> {
    #[inline]
    fn work(&mut self, steps: u64) {
        for _ in 0..steps {
            self.seed = opaque(self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
        }
    }

    fn tree(&mut self, depth: usize) {
        self.left -= 1;
        if self.left.is_multiple_of(10_000) {
            kymo::frame!();
        }
        self.work(1);
        let site = &self.sites[depth * SITES_PER_DEPTH + (self.seed >> 40) as usize % SITES_PER_DEPTH];
        let _zone = site.begin();
        self.work((self.seed >> 58) & 31);
        let mut children = if depth + 1 < DEPTH { (self.seed >> 33) % 4 } else { 0 };
        while children > 0 && self.left > 0 {
            self.tree(depth + 1);
            children -= 1;
        }
    }
}

/// Hides a value from the optimiser without sending it through memory.
#[inline]
fn opaque(mut value: u64) -> u64 {
    // SAFETY: the assembly is a comment.
    unsafe { std::arch::asm!("/* {} */", inout(reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

fn tree(emitter: &mut Emitter<'_>) {
    while emitter.left > 0 {
        emitter.tree(0);
    }
}

fn flat(emitter: &mut Emitter<'_>) {
    for _ in 0..emitter.left {
        kymo::zone!("flat");
    }
}

fn field(emitter: &mut Emitter<'_>) {
    for index in 0..emitter.left {
        kymo::zone!("field", index = index);
    }
}

fn alloc(emitter: &mut Emitter<'_>) {
    static POOL: kymo::Pool = kymo::Pool::new("default");
    for index in 0..emitter.left {
        let address = ((emitter.seed << 32) + index % 4096 * 64) as usize;
        POOL.allocated(address, 64);
        POOL.freeing(address);
    }
}

fn lock(emitter: &mut Emitter<'_>) {
    let mutex = kymo::Mutex::new(());
    for _ in 0..emitter.left {
        drop(black_box(&mutex).lock());
    }
}

fn clock(emitter: &mut Emitter<'_>) {
    for _ in 0..emitter.left {
        opaque(kymo_ring::clock::counter());
        opaque(kymo_ring::clock::counter());
    }
}

#[cfg(unix)]
fn thread_cpu_ns() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}

#[cfg(not(unix))]
fn thread_cpu_ns() -> f64 {
    f64::NAN
}

fn run(arguments: &[String]) -> Option<()> {
    let [mode, events, threads] = arguments else { return None };
    let mode = match mode.as_str() {
        "tree" => tree,
        "flat" => flat,
        "field" => field,
        "alloc" => alloc,
        "lock" => lock,
        "clock" => clock,
        _ => return None,
    };
    let threads: u64 = threads.parse().ok()?;
    let each = events.parse::<u64>().ok()?.checked_div(threads)?;
    let site = |index| Site::new(format!("site_{index:03}").leak(), "tree", "call_tree.rs", index + 1, None);
    let sites: &[Site] = &(0..(DEPTH * SITES_PER_DEPTH) as u32).map(site).collect::<Vec<_>>();
    // Makes the ring before anything is timed.
    black_box(kymo::is_recording());

    let emit = |seed| {
        let (cpu, wall) = (thread_cpu_ns(), Instant::now());
        mode(&mut Emitter { sites, seed, left: each });
        (thread_cpu_ns() - cpu, wall.elapsed().as_nanos() as f64)
    };
    let (cpu, wall) = std::thread::scope(|scope| {
        let pool: Vec<_> = (1..=threads).map(|seed| scope.spawn(move || emit(seed))).collect();
        pool.into_iter().flat_map(|thread| thread.join()).fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1))
    });
    let events = each * threads;
    let (cpu, wall) = (cpu / events as f64, wall / events as f64);
    println!("events {events} thread_ns_per_event {cpu:.2} wall_ns_per_event {wall:.2}");
    Some(())
}

fn main() -> ExitCode {
    if run(&std::env::args().skip(1).collect::<Vec<_>>()).is_none() {
        eprintln!("usage: kymo-call-tree tree|flat|field|alloc|lock|clock EVENTS THREADS");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
