//! How threads start, end and crowd the ring.

use std::sync::Barrier;
use std::thread;

use crate::Scenarios;

pub const SCENARIOS: Scenarios = &[
    ("thread-names", thread_names),
    ("short-threads", short_threads),
    ("crowd", crowd),
    ("destructors", destructors),
    ("busy-at-exit", busy_at_exit),
];

fn thread_names() {
    kymo::zone!("work");
    for (name, rename) in [("short", None), ("a name that the kernel would cut", None), ("old", Some("nouveau né"))] {
        let work = move || {
            drop(kymo::zone_guard!("work"));
            rename.map(kymo::set_thread_name)
        };
        let _ = thread::Builder::new().name(name.to_owned()).spawn(work).map(|thread| thread.join());
    }
}

fn short_threads() {
    for number in 0..10_000 {
        let _ = thread::spawn(move || drop(kymo::zone_guard!("brief", number = number))).join();
    }
}

/// More live threads than the ring has chunks.
fn crowd() {
    const THREADS: usize = 1_200;
    let barrier = Barrier::new(THREADS);
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                kymo::zone!("outer");
                barrier.wait();
                for _ in 0..20 {
                    kymo::zone!("inner");
                }
                barrier.wait();
            });
        }
    });
}

fn destructors() {
    struct Instrumented;
    impl Drop for Instrumented {
        #[kymo::profile]
        fn drop(&mut self) {}
    }
    thread_local! {
        static EARLY: Instrumented = const { Instrumented };
        static LATE: Instrumented = const { Instrumented };
    }
    let work = || {
        EARLY.with(|_| ());
        kymo::zone!("work");
        LATE.with(|_| ());
    };
    let _ = thread::spawn(work).join();
}

fn busy_at_exit() {
    static STARTED: Barrier = Barrier::new(2);
    thread::spawn(|| {
        kymo::zone!("never ends");
        STARTED.wait();
        loop {
            kymo::zone!("spin");
        }
    });
    STARTED.wait();
}
