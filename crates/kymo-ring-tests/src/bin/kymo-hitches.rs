//! `kymo-hitches FRAMES SEED`: a game loop in which every tenth frame has one planted cause, of a random size.
//!
//! It prints `FRAME KIND NAME` for each. `hitches.cpp` in kymo-tracy-tests is the same program for Tracy.

#[cfg(target_os = "linux")]
fn main() {
    let number = |index| std::env::args().nth(index).and_then(|text| text.parse().ok()).expect("usage: FRAMES SEED");
    game::run(number(1), number(2));
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("this program needs Linux");
}

#[cfg(target_os = "linux")]
mod game {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::mpsc::{self, Sender};
    use std::thread;
    use std::time::Duration;

    const PLANTS: [(&str, &str); 5] =
        [("slower", "animate"), ("more_calls", "body"), ("lock", "assets"), ("preempted", "hog"), ("blocked", "input")];

    static ASSETS: kymo::Mutex<()> = kymo::Mutex::named("assets", ());
    static IS_HOGGING: AtomicBool = AtomicBool::new(false);

    /// Spins for CPU time, so that preemption makes it take longer.
    fn work(micros: u64) {
        let now = || {
            let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: the call writes one `timespec`.
            unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
            time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000
        };
        let end = now() + micros;
        while now() < end {}
    }

    /// Threads that start later inherit it.
    fn stay_on_this_core() {
        // SAFETY: a set of all zeros is valid, and the calls touch nothing else.
        unsafe {
            let mut cores = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores);
        }
    }

    fn helper(name: &str, job: impl Fn(u64) + Send + 'static) -> Sender<u64> {
        let (orders, queue) = mpsc::channel();
        thread::Builder::new().name(name.into()).spawn(|| queue.into_iter().for_each(job)).expect("a thread starts");
        orders
    }

    pub fn run(frames: u64, mut seed: u64) {
        let (is_held, await_held) = mpsc::channel();
        let loader = helper("loader", move |micros| {
            kymo::zone!("decode");
            let _held = ASSETS.lock();
            let _ = is_held.send(());
            work(micros);
        });
        stay_on_this_core();
        let hog = |_| {
            while IS_HOGGING.load(Relaxed) {
                std::hint::spin_loop()
            }
        };
        let hogs = [(); 6].map(|()| helper("hog", hog));
        let mut below = |limit: u64| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) % limit
        };
        kymo::frame!();
        for frame in 0..frames {
            let plant = (frame % 10 == 9).then(|| PLANTS[frame as usize / 10 % PLANTS.len()]);
            let size = 4000 + below(8000);
            let extra = |kind| if plant.is_some_and(|(planted, _)| planted == kind) { size } else { 0 };
            if extra("preempted") > 0 {
                IS_HOGGING.store(true, Relaxed);
                hogs.iter().for_each(|hog| _ = hog.send(0));
            }
            {
                kymo::zone!("input");
                work(200 + below(200));
                thread::sleep(Duration::from_micros(extra("blocked")));
            }
            {
                kymo::zone!("physics");
                for _ in 0..9 + below(3) + extra("more_calls") / 150 {
                    kymo::zone!("body");
                    work(120 + below(60));
                }
            }
            {
                kymo::zone!("animate");
                work(900 + below(200) + extra("slower"));
            }
            {
                kymo::zone!("render");
                if extra("lock") > 0 {
                    let _ = loader.send(size);
                    while await_held.try_recv().is_err() {
                        thread::yield_now();
                    }
                }
                drop(ASSETS.lock());
                work(1000 + below(400));
            }
            IS_HOGGING.store(false, Relaxed);
            plant.inspect(|(kind, name)| println!("{frame} {kind} {name}"));
            kymo::frame!();
        }
    }
}
