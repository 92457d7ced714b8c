//! Spans with one field, timed on each thread. The program that measures tracing-tracy includes this file too.

use std::time::Instant;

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

/// Takes `SPANS THREADS`, and prints the CPU and wall time that the threads spent on each span.
pub fn run(spans: &str, threads: &str) -> Option<()> {
    let threads: u64 = threads.parse().ok()?;
    let each = spans.parse::<u64>().ok()?.checked_div(threads)?;
    let emit = || {
        let (cpu, wall) = (thread_cpu_ns(), Instant::now());
        for index in 0..each {
            let _entered = tracing::info_span!("work", index).entered();
        }
        (thread_cpu_ns() - cpu, wall.elapsed().as_nanos() as f64)
    };
    let (cpu, wall) = std::thread::scope(|scope| {
        let pool: Vec<_> = (0..threads).map(|_| scope.spawn(emit)).collect();
        pool.into_iter().flat_map(|thread| thread.join()).fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1))
    });
    let events = each * threads;
    let (cpu, wall) = (cpu / events as f64, wall / events as f64);
    println!("events {events} thread_ns_per_event {cpu:.2} wall_ns_per_event {wall:.2}");
    Some(())
}
