//! What threads share: locks, memory, spans, tasks, fibers and flows.

use std::error::Error;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, TryLockError};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use kymo::{Condvar, Flow, Mutex, Pool, RwLock, RwLockWriteGuard, Span, Zone};

pub const SCENARIOS: crate::Scenarios = &[
    ("crowded lock", crowded_lock),
    ("lock forms", lock_forms),
    ("short-lived locks", short_lived_locks),
    ("pools", pools),
    ("spans", spans),
    ("tasks", tasks),
    ("fibers", fibers),
    ("fiber flood", fiber_flood),
];

fn elsewhere(work: impl FnOnce() + Send) {
    thread::scope(|scope| drop(scope.spawn(work)));
}

fn crowded_lock() {
    static COUNT: Mutex<u32> = Mutex::named("count", 0);
    thread::scope(|scope| {
        let gate = COUNT.lock();
        for _ in 0..300 {
            scope.spawn(|| (0..50).for_each(|_| *COUNT.lock().expect("nobody panics") += 1));
        }
        thread::sleep(Duration::from_millis(20));
        drop(gate);
    });
}

fn lock_forms() {
    let unnamed: Arc<Mutex<[u8]>> = Arc::new(Mutex::new([1, 2]));
    let held = unnamed.try_lock();
    assert!(matches!(unnamed.try_lock(), Err(TryLockError::WouldBlock)));
    drop(held);

    let table = RwLock::named("table", 1);
    let reader = table.read();
    elsewhere(|| assert!(table.try_write().is_err() && table.read().is_ok()));
    drop(reader);
    drop(table.write().map(RwLockWriteGuard::downgrade));

    let poisoned = Mutex::named("poisoned", 5);
    let _ = std::panic::catch_unwind(|| {
        let _held = poisoned.lock();
        std::panic::resume_unwind(Box::new(()));
    });
    assert!(poisoned.lock().is_err_and(|error| *error.into_inner() == 5));

    let (ready, signal) = (Mutex::named("ready", false), Condvar::new());
    thread::scope(|scope| {
        let guard = ready.lock().expect("nobody panics");
        scope.spawn(|| {
            *ready.lock().expect("nobody panics") = true;
            signal.notify_one();
        });
        let guard = signal.wait_while(guard, |ready| !*ready).expect("nobody panics");
        assert!(signal.wait_timeout_while(guard, Duration::ZERO, |_| true).is_ok_and(|(_, wait)| wait.timed_out()));
    });
}

fn short_lived_locks() {
    let locks: Vec<_> = (0..50_000).map(|_| Mutex::named("brief", ())).collect();
    let _held_throughout = locks[0].lock();
    locks[1..].iter().for_each(|lock| drop(lock.lock()));
}

fn pools() {
    static SLOTS: Pool = Pool::new("slots");
    static ARENA: Pool = Pool::new("arena");
    // A few addresses go round between the threads.
    let free = &std::sync::Mutex::new(vec![16, 32, 48, 64]);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(move || {
                for _ in 0..5_000 {
                    let address = free.lock().expect("nobody panics").remove(0);
                    SLOTS.allocated(address, 16);
                    SLOTS.freeing(address);
                    free.lock().expect("nobody panics").push(address);
                }
            });
        }
    });
    ARENA.allocated(16, 100);
    ARENA.allocated(200, 100);
    ARENA.discarding();
    ARENA.freeing(16);
}

fn spans() {
    let (a, b) = (kymo::span!("a", path = "/", label: "first"), kymo::span!("b"));
    drop(a);
    elsewhere(move || kymo::note!(b, status = 200));
    kymo::site!("by id").begin_span_with_id(7).leave_open();
    elsewhere(|| Span::with_id(7).field("late", true));

    let flow = {
        kymo::zone!("cause");
        Flow::begin()
    };
    elsewhere(|| {
        kymo::zone!("relay");
        flow.step();
    });
    kymo::zone!("effect");
    flow.end();
}

async fn yield_once() {
    let mut has_yielded = false;
    poll_fn(|_| if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

#[kymo::profile("parse", text = text)]
async fn parse<F: Fn(u32) -> u32>(text: &str, then: F) -> Result<Box<dyn ToString + Send>, Box<dyn Error + Send + Sync>>
where
    u32: Send,
{
    yield_once().await;
    {
        kymo::zone!("inside");
    }
    Ok(Box::new(then(text.parse()?)))
}

#[kymo::profile]
async fn opaque() -> impl Copy {
    1
}

fn poll<F: Future>(future: std::pin::Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

fn tasks() {
    let mut task = pin!(parse("4", |number| number + 1));
    assert!(poll(task.as_mut()).is_pending());
    elsewhere(|| assert!(matches!(poll(task), Poll::Ready(Ok(number)) if number.to_string() == "5")));
    assert!(poll(pin!(kymo::task!("cancelled", yield_once()))).is_pending());
    drop(kymo::task!("never polled", yield_once()));
    (0..1_000).for_each(|_| assert!(poll(pin!(opaque())).is_ready()));
}

fn fibers() {
    let fiber = kymo::name!("fiber 1");
    kymo::zone!("scheduler");
    kymo::enter_fiber(fiber);
    let tokens = [kymo::zone_guard!("job").into_raw(), kymo::zone_guard!(format_args!("step {}", 1)).into_raw()];
    kymo::leave_fiber();
    elsewhere(|| {
        kymo::enter_fiber(fiber);
        let [job, step] = tokens.map(Zone::from_raw);
        kymo::note!(step, text: "moved");
        drop((step, job));
        kymo::leave_fiber();
        kymo::zone!("idle");
    });
}

/// Wraps the ring while it is on a fiber.
fn fiber_flood() {
    static QUALITY: kymo::Parameter = kymo::Parameter::integer("quality", 3);
    kymo::zone!("scheduler", stack: true, quality = QUALITY.get());
    kymo::enter_fiber(kymo::name!("fiber 1"));
    (0..10_000).for_each(|_| kymo::message!(text: [b'.'; 4_000]));
    kymo::zone_guard!("last").stack();
    kymo::leave_fiber();
}
