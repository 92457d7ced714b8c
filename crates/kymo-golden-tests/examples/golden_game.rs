//! The program that wrote the golden streams and rings: `golden_game everything|child|flood`.

use std::future::poll_fn;
use std::pin::pin;
use std::process::Command;
use std::task::{Context, Poll, Waker};
use std::{env, process, thread};

use kymo::{Collection, Flow, FrameImage, GpuQueue, Parameter, PlotStyle, PlotUnit, Pool, Severity, Stacks};

fn elsewhere(name: &str, work: impl FnOnce() + Send) {
    thread::scope(|scope| drop(thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, work)));
}

fn zones() {
    let address = 0x1000 as *const u8;
    kymo::label_address(address, "arena");
    kymo::zone!("notes", colour: 0x102030, yes = true, int = -7, uint = u64::MAX, float = 1.5, pointer = address);
    kymo::zone!("more notes", interned = kymo::name!("exact"), shown = %"é", text: b"caf\xe9", label: "own", tint: 0xabcdef);
    kymo::zone!(format_args!("script {}", 1), stack: true, text: "x".repeat(40_000));
    kymo::event!("cache.miss", key = 7, path = %"/a", arena = address);
}

fn instants() {
    for frame in 0..3 {
        kymo::frame!();
        kymo::plot!("plain", frame);
    }
    kymo::frame_begin!("load");
    kymo::frame_end!("load");
    FrameImage::new(&[255, 0, 0, 255].repeat(16), 4, 4).flipped().frames_ago(1).record();
    for unit in [PlotUnit::Number, PlotUnit::Bytes, PlotUnit::Percent, PlotUnit::Watts] {
        kymo::plot!(format_args!("{unit:?}"), 0.5, style: PlotStyle::new(unit).stepped().colour(0x405060));
    }
    kymo::plot!("hollow", -1, style: PlotStyle::new(PlotUnit::Number).hollow());
    kymo::message!("loaded {}", "harbour");
    kymo::message!(severity: Severity::Fatal, colour: 0xff0000, stack: true, "none left");
}

fn settings() {
    static QUALITY: Parameter = Parameter::integer("quality", -2);
    static SHADOWS: Parameter = Parameter::switch("shadows", true);
    static RELOAD: Parameter = Parameter::trigger("reload");
    QUALITY.set(QUALITY.get() + SHADOWS.get() + RELOAD.get());
}

fn locks_and_memory() {
    static TABLE: kymo::RwLock<()> = kymo::RwLock::named("table", ());
    static HEAP: Pool = Pool::new("heap").with_stacks(Stacks::All);
    static ARENA: Pool = Pool::new("arena");
    drop(TABLE.read());
    thread::scope(|scope| {
        let held = TABLE.write();
        scope.spawn(|| drop(TABLE.write()));
        thread::sleep(std::time::Duration::from_millis(100));
        drop(held);
    });
    HEAP.allocated(16, 100);
    HEAP.freeing(16);
    HEAP.allocated(32, 7);
    ARENA.allocated(64, 8);
    ARENA.freeing(64);
    ARENA.allocated(128, 9);
    ARENA.discarding();

    let mut collection = Collection::begin();
    collection.pause("flip", || {});
    collection.end("nursery full", 1000, 100).field("generation", 1);
}

fn across_threads() {
    let span = kymo::span!("request", path = "/", label: "first");
    kymo::zone!("cause");
    let flow = Flow::begin();
    elsewhere("worker", || {
        kymo::zone!("relay");
        flow.step();
        kymo::note!(span, status = 200);
        drop(span);
    });
    kymo::zone!("effect");
    flow.end();

    let mut polls = 0;
    let mut task = pin!(kymo::task!(
        "fetch",
        poll_fn(move |_| {
            polls += 1;
            if polls == 2 { Poll::Ready(()) } else { Poll::Pending }
        })
    ));
    while task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}

    kymo::enter_fiber(kymo::name!("fiber 1"));
    drop(kymo::zone_guard!("job"));
    kymo::leave_fiber();
}

fn gpu() {
    let queue = GpuQueue::new("graphics", 2.0, 5_000);
    queue.begin(kymo::site!("shadows"), 0, 10);
    queue.end(0, 11);
    queue.time(11, 6_500);
    queue.time(10, 6_000);
}

/// More than the smallest ring holds, inside a zone and on a fiber.
fn flood() {
    kymo::zone!("across");
    kymo::enter_fiber(kymo::name!("fiber 1"));
    let text = vec![b'x'; 300_000];
    (0..12).for_each(|number| drop(kymo::zone_guard!("filler", number = number, text: &text[..])));
    kymo::leave_fiber();
    kymo::snapshot("flooded");
}

fn main() -> std::io::Result<()> {
    match env::args().nth(1).as_deref() {
        Some("flood") => flood(),
        Some("child") => {
            kymo::zone!("in child");
            process::abort();
        }
        _ => {
            kymo::zone!("open at exit");
            let parts: [fn(); 6] = [zones, instants, settings, locks_and_memory, across_threads, gpu];
            parts.iter().for_each(|part| part());
            Command::new(env::current_exe()?).arg("child").status()?;
            process::exit(3);
        }
    }
    Ok(())
}
