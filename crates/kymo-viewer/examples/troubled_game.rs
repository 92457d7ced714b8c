//! A program with known faults, for the browser tests to record: `loader` holds the lock `assets` while `main` waits,
//! `remember` leaks, and `checksum` burns the CPU. It runs as many frames as the command line says, or else until the
//! trigger `quit`.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use kymo::{Allocator, Collection, Mutex, Parameter, Pool, Severity, Stacks};

#[global_allocator]
static HEAP: Allocator = Allocator::new(std::alloc::System).with_stacks(Stacks::All);
static TEXTURES: Pool = Pool::new("textures");

static QUALITY: Parameter = Parameter::integer("quality", 2);
static VSYNC: Parameter = Parameter::switch("vsync", false);
static QUIT: Parameter = Parameter::trigger("quit");

const LEAK_BYTES: usize = 4096;

#[inline(never)]
fn remember() {
    black_box(vec![1u8; LEAK_BYTES].leak());
}

#[inline(never)]
fn checksum(rounds: u64) -> u64 {
    kymo::zone!("checksum");
    let (mut sum, mut round) = (1u64, 0);
    while round < rounds {
        sum = (sum ^ round) % 1_000_003 * 31;
        round += 1;
    }
    sum
}

fn collect(frame: u64) {
    let mut collection = Collection::begin();
    collection.pause("flip", || thread::sleep(Duration::from_micros(200)));
    let (generation, survived) = if frame.is_multiple_of(20) { (1, 3 << 20) } else { (0, 1 << 20) };
    collection.end("nursery full", 4 << 20, survived).field("generation", generation);
}

fn wait_for_loader(assets: &Mutex<u32>) {
    let is_held = Barrier::new(2);
    thread::scope(|scope| {
        scope.spawn(|| {
            kymo::set_thread_name("loader");
            kymo::zone!("load level");
            let _held = assets.lock();
            kymo::message!(severity: Severity::Warning, "level is not in the cache");
            is_held.wait();
            thread::sleep(Duration::from_millis(400));
        });
        is_held.wait();
        kymo::zone!("find asset");
        drop(assets.lock());
    });
}

fn main() {
    let frames = std::env::args().nth(1).and_then(|frames| frames.parse().ok()).unwrap_or(u64::MAX);
    let (assets, score) = (Mutex::named("assets", 0), Mutex::named("score", 0));
    let mut settings = None;
    for frame in (0..frames).take_while(|_| !QUIT.take()) {
        let now = (QUALITY.get(), VSYNC.is_on(), kymo::Category::new("cache").is_on());
        if settings.replace(now) != Some(now) {
            kymo::message!("quality {}, vsync {}, cache events {}", now.0, now.1, now.2);
        }
        kymo::message!(severity: Severity::Debug, "frame {frame}");
        kymo::event!("cache.miss", key = frame);
        kymo::event!("net.packet", bytes = 100 + frame, reliable = frame.is_multiple_of(2));
        TEXTURES.allocated(0x1000, 1 << 20);
        let scratch = black_box(vec![1u8; 65536]);
        drop((score.lock(), black_box(checksum(black_box(500_000)))));
        remember();
        if frame == 20 {
            wait_for_loader(&assets);
        }
        if frame.is_multiple_of(5) {
            collect(frame);
        }
        drop(scratch);
        TEXTURES.freeing(0x1000);
        thread::sleep(Duration::from_millis(10));
        kymo::frame!();
    }
}
