//! Typed events, settings, stacks, collections, GPU zones and frame images.

use std::time::Instant;

use kymo::{Category, Collection, FrameImage, GpuQueue, Name, Parameter, Pool, Stacks};

use crate::pause;

pub const SCENARIOS: crate::Scenarios = &[
    ("typed events", typed_events),
    ("settings", settings),
    ("stacks", stacks),
    ("gpu", gpu),
    ("frame images", frame_images),
];

kymo::events! {
    fn arena_create(arena: *const u8, size: usize, ratio: f64, pinned: bool, class: &Name) in "arena";
    fn arena_check() in "arena", debug;
}

fn typed_events() {
    let arena = 0x1000 as *const u8;
    kymo::label_address(arena, "main arena");
    arena_create(arena, 4096, 0.5, true, Name::intern("copying"));
    arena_check();
    kymo::event!("cache.miss", key = -7, path = %"x".repeat(70_000));
    kymo::event!("plain");
    kymo::event!("net.send", never = "".parse::<u8>().expect("no field is evaluated"));
    Category::new("cache").set(false);
    kymo::event!("cache.hit");
    Category::new("net").set(true);
    kymo::event!("receive", category: "net");

    let mut collection = Collection::begin();
    collection.pause("flip", || drop(kymo::zone_guard!("roots", rank = kymo::name!("exact"))));
    collection.pause("reclaim", || {});
    collection.end("nursery full", 1000, 100).field("generation", 1);
}

fn settings() {
    static QUALITY: Parameter = Parameter::integer("quality", -2);
    static RELOAD: Parameter = Parameter::trigger("reload");
    for _ in 0..2 {
        kymo::event!("cache.miss");
        pause(&format!("{} {} {}", QUALITY.get(), RELOAD.take(), RELOAD.take()));
    }
    QUALITY.set(9);
}

#[inline(never)]
fn innermost() {
    static POOL: Pool = Pool::new("pool").with_stacks(Stacks::All);
    kymo::zone!("zone", stack: true);
    kymo::message!(stack: true, "message");
    POOL.allocated(16, 1);
    POOL.freeing(16);
}

fn stacks() {
    innermost();
    #[cfg(target_os = "linux")]
    if let Some(path) = std::env::args().nth(2).and_then(|path| std::ffi::CString::new(path).ok()) {
        extern "C" fn callback() {
            kymo::zone!("callback", stack: true);
        }
        // SAFETY: the library is this package's own, and the function has this type.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
            assert!(!library.is_null());
            let call = libc::dlsym(library, c"kymo_plugin_call".as_ptr());
            std::mem::transmute::<*mut libc::c_void, extern "C" fn(extern "C" fn())>(call)(callback);
            libc::dlclose(library);
        }
    }
}

/// A made-up counter of 32 bits, which wraps in the first zone, and is then reset.
fn gpu() {
    let start = u64::from(u32::MAX) - 999;
    let queue = GpuQueue::new("graphics", 2.0, start);
    queue.begin(kymo::site!("frame"), 0, 100_000);
    queue.begin(kymo::site!("copy"), 1, 4);
    queue.begin(kymo::site!("shadows", colour: 0x102030), 0, 2);
    queue.end(0, 3);
    queue.end(0, 1);
    queue.end(1, 5);
    let times = [(100_000, 100), (3, 1_500), (5, 3_000), (2, 200), (4, 1_800), (1, 2_000)];
    let report = || times.map(|(query, ticks)| queue.time(query, (start + ticks) % (1 << 32)));
    std::thread::scope(|scope| drop(scope.spawn(report)));

    std::thread::sleep(std::time::Duration::from_millis(2));
    kymo::zone!("reset");
    queue.calibrate(0, Instant::now());
    queue.begin(kymo::site!("after reset"), 0, 0);
    queue.end(0, 1);
    queue.time(0, 0);
    queue.time(1, 50);
}

fn frame_images() {
    let pixel = |at: usize| if at % 6 < 2 { [255, 0, 0, 255] } else { [0, 0, 255, 255] };
    let pixels: Vec<u8> = (0..6 * 4).flat_map(pixel).collect();
    (0..4).for_each(|_| kymo::frame!());
    FrameImage::new(&pixels, 6, 4).flipped().frames_ago(2).record();
    FrameImage::new(&pixels, 8, 8).record();
}
