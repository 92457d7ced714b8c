//! The manual's Rust examples, word for word, and what each records. A test of kymo-cli checks that none is missing.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

#[path = "../adapters/recorded.rs"]
mod recorded;

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use kymo_model::FrameSet;
use kymo_testkit::{Loaded, Scratch};
use recorded::{faults, load, outline, recorded, run};

#[global_allocator]
static HEAP: kymo::Allocator = kymo::Allocator::new(std::alloc::System);

#[derive(Default)]
struct World {
    bodies: Vec<f32>,
}

impl World {
    fn new() -> World {
        World::default()
    }

    fn step(&mut self) {
        self.bodies.push(0.0);
    }

    fn is_over(&self) -> bool {
        self.bodies.len() == 3
    }
}

fn field<'a>(trace: &'a Loaded, zone: &str, key: &str) -> &'a str {
    &trace.zone(zone).fields.iter().find(|(found, _)| found == key).unwrap().1
}

/// For the examples that keep no handle to the thread that they start.
fn until_spawned_threads_end(example: impl FnOnce()) {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    kymo::is_recording();
    let before = threads();
    example();
    while threads() > before {
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn zones() {
    #[kymo::profile]
    fn update(world: &mut World) {
        kymo::zone!("physics", bodies = world.bodies.len());
        world.step();
    }

    let trace = recorded(|| {
        let mut world = World::new();
        while !world.is_over() {
            update(&mut world);
            kymo::frame!();
        }
    });
    assert_eq!(outline(&trace), [("update", 0), ("physics", 1)].repeat(3));
    assert_eq!((trace.frames.len(), faults(&trace)), (2, vec![]));
}

#[test]
fn frames_plots_and_messages() {
    use kymo::{PlotStyle, PlotUnit, Severity};

    let trace = recorded(|| {
        let (count, bytes, name, retries, raw_bytes) = (7, 4096, "level 1", 2, b"raw".as_slice());
        for _ in 0..2 {
            kymo::frame!();
            kymo::frame!("audio");
            kymo::frame_begin!("level load");
            kymo::frame_end!("level load");
        }

        kymo::plot!("entities", count);
        kymo::plot!("heap", bytes, style: PlotStyle::new(PlotUnit::Bytes).stepped());

        kymo::message!("loaded {name}");
        kymo::message!(severity: Severity::Warning, colour: 0xffa000, "{} retries left", retries);
        kymo::message!(text: raw_bytes);
    });
    assert_eq!([FrameSet::DEFAULT, "audio", "level load"].map(|set| trace.frames_of(set).len()), [1, 1, 2]);
    assert_eq!(["entities", "heap"].map(|plot| trace.values_of(plot)), [[7.0], [4096.0]]);
    let texts: Vec<_> = trace.messages.iter().map(|message| String::from_utf8_lossy(&message.text)).collect();
    assert_eq!(texts, ["loaded level 1", "2 retries left", "raw"]);
}

#[test]
fn spans() {
    let trace = recorded(|| {
        until_spawned_threads_end(|| {
            let path = "/index";
            let request = kymo::span!("request", path = path);
            std::thread::spawn(move || kymo::note!(request, status = 200));
        })
    });
    assert_eq!(["path", "status"].map(|key| field(&trace, "request", key)), ["/index", "200"]);
}

#[test]
fn tasks() {
    type Page = usize;
    let trace = recorded(|| {
        async fn download(url: &str) -> &str {
            tokio::task::yield_now().await;
            url
        }
        fn parse(text: &str) -> Page {
            text.len()
        }
        async fn upload(done: tokio::sync::oneshot::Sender<()>) {
            done.send(()).unwrap();
        }

        #[kymo::profile]
        async fn fetch(url: &str) -> Page {
            parse(download(url).await)
        }

        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let ((file, uploaded), size) = (tokio::sync::oneshot::channel(), fetch("/index").await);
            tokio::spawn(kymo::task!("upload", upload(file), bytes = size));
            uploaded.await.unwrap();
        });
    });
    assert_eq!((trace.zones_named("fetch (poll)").len(), field(&trace, "upload", "bytes")), (2, "6"));
    assert!(trace.zone("fetch").track.starts_with("tasks"));
}

#[test]
fn flows() {
    let trace = recorded(|| {
        until_spawned_threads_end(|| {
            kymo::zone!("queue job");
            let flow = kymo::Flow::begin();
            std::thread::spawn(move || {
                kymo::zone!("run job");
                flow.end();
            });
        })
    });
    let arrows: Vec<_> = trace.flows.iter().map(|flow| (flow.from.0, flow.to.0)).collect();
    assert_eq!(arrows, [(trace.zone("queue job").id, trace.zone("run job").id)]);
}

#[test]
fn fibers() {
    let trace = recorded(|| {
        let (name, switch_to) = (kymo::Name::intern("fiber 3"), |fiber: fn()| fiber());
        let fiber = || drop(kymo::zone_guard!("job"));
        kymo::enter_fiber(name);
        switch_to(fiber);
        kymo::leave_fiber();
    });
    assert_eq!(trace.zone("job").track, "fiber 3");
}

#[test]
fn events() {
    kymo::events! {
        pub fn arena_create(arena: *const u8, size: usize, class: &kymo::Name) in "arena";
        pub fn segment_scan(ratio: f64, exact: bool) in "trace", debug;
    }

    let trace = recorded(|| {
        let (key, slot) = (1, 2);
        kymo::event!("cache.miss", key = key);
        kymo::event!("flip", category: "gc", generation = 2);
        kymo::debug_event!("cache.probe", slot = slot);
        arena_create(std::ptr::null(), 4096, kymo::name!("virtual"));
        segment_scan(0.5, true);
    });
    let found: Vec<_> = trace.events.iter().map(|it| (&*it.name, it.category.as_deref().unwrap())).collect();
    let mut wanted = vec![("cache.miss", "cache"), ("flip", "gc"), ("arena_create", "arena")];
    if cfg!(debug_assertions) {
        wanted.insert(2, ("cache.probe", "cache"));
        wanted.push(("segment_scan", "trace"));
    }
    assert_eq!(found, wanted);
}

#[test]
fn collections() {
    let trace = recorded(|| {
        let (scan_roots, sweep, condemned_bytes, survived_bytes) = (|| {}, || {}, 100, 40);
        let mut collection = kymo::Collection::begin();
        collection.pause("flip", scan_roots);
        collection.pause("reclaim", sweep);
        collection.end("nursery full", condemned_bytes, survived_bytes).field("generation", 0);
    });
    let [(collection, fields)] = &trace.collections[..] else { panic!("{:?}", trace.collections) };
    assert_eq!((collection.survived_bytes, &*fields[0].0, trace.pauses.len()), (40, "generation", 2));
}

#[test]
fn parameters() {
    static QUALITY: kymo::Parameter = kymo::Parameter::integer("shadow quality", 2);
    static WIREFRAME: kymo::Parameter = kymo::Parameter::switch("wireframe", false);
    static RELOAD: kymo::Parameter = kymo::Parameter::trigger("reload shaders");

    let trace = recorded(|| {
        let draw = |quality, is_wireframe| assert_eq!((quality, is_wireframe), (2, false));
        let reload = || panic!("nobody asked for that");
        draw(QUALITY.get(), WIREFRAME.is_on());
        if RELOAD.take() {
            reload()
        }
    });
    let mut names: Vec<_> = trace.catalog().parameters.values().map(|parameter| &*parameter.name).collect();
    names.sort();
    assert_eq!(names, ["reload shaders", "shadow quality", "wireframe"]);
}

#[test]
fn gpu_zones() {
    let trace = recorded(|| {
        let (ns_per_tick, ticks_now, list, start_ticks, end_ticks) = (2.0, 1000, 0, 1100, 1600);
        let queue = kymo::GpuQueue::new("graphics", ns_per_tick, ticks_now);
        let (ticks, moment) = (ticks_now + 500_000, Instant::now() + Duration::from_millis(1));

        queue.begin(kymo::site!("shadows"), list, 10);
        queue.end(list, 11);

        queue.time(10, start_ticks);
        queue.time(11, end_ticks);
        queue.calibrate(ticks, moment);
    });
    let shadows = trace.zone("shadows");
    assert_eq!((&*shadows.track, shadows.end - shadows.start), ("graphics", 1000));
}

#[test]
fn frame_images() {
    let trace = recorded(|| {
        let rgba = vec![0; 320 * 180 * 4];
        (0..4).for_each(|_| kymo::frame!());
        kymo::FrameImage::new(&rgba, 320, 180).frames_ago(2).flipped().record();
    });
    let found: Vec<_> = trace.images.iter().map(|image| (image.number, image.size, image.flipped)).collect();
    assert_eq!(found, [(1, (320, 180), true)]);
}

#[test]
fn locks() {
    let trace = recorded(|| {
        static SCORE: kymo::Mutex<u32> = kymo::Mutex::new(0);
        let world = kymo::RwLock::named("world", World::new());
        *SCORE.lock().unwrap() += 1;
        world.write().unwrap().step();
    });
    let catalog = trace.catalog();
    let names: Vec<_> = trace.locks.iter().map(|hold| &*catalog.sites[catalog.locks[hold.lock].site].name).collect();
    assert!(matches!(names[..], [score, "world"] if score.starts_with("main.rs:")), "{names:?}");
}

#[test]
fn memory() {
    let trace = recorded(|| {
        let texture = vec![0_u8; 12_345];
        let (address, size) = (texture.as_ptr().addr(), texture.len());
        static TEXTURES: kymo::Pool = kymo::Pool::new("textures");
        TEXTURES.allocated(address, size);
        TEXTURES.freeing(address);
        TEXTURES.discarding();
    });
    let blocks = trace.allocations.iter().filter(|block| block.size == 12_345 && block.freed.is_some());
    let mut pools: Vec<_> = blocks.map(|block| &*trace.catalog().pools[block.pool].name).collect();
    pools.sort();
    assert_eq!(pools, ["default", "textures"]);
}

#[test]
fn a_flight_recorder_from_code() -> Result<(), Box<dyn Error>> {
    const IS_GAME: &str = "KYMO_TEST_GAME";
    if std::env::var_os(IS_GAME).is_some() {
        kymo::start(kymo::Config::ring("game.ring").on_slow_frame("", Duration::from_millis(33)).on_panic())?;
        kymo::frame!();
        std::thread::sleep(Duration::from_millis(40));
        kymo::frame!();
        return Ok(());
    }
    let Scratch { folder, .. } = Scratch::default();
    let mut game = Command::new(std::env::current_exe()?);
    run(game.arg("a_flight_recorder_from_code").env(IS_GAME, "1").env_remove("KYMO").current_dir(&folder));
    assert_eq!(["game.ring", "game.ring.snapshot-1"].map(|name| load(&folder.path().join(name)).frames.len()), [1, 1]);
    Ok(())
}

fn enter_spans() {
    tracing::info_span!("load").in_scope(|| {});
    tracing::info_span!(target: "wgpu", "submit").in_scope(|| {});
}

#[test]
fn tracing_layer() {
    use tracing_subscriber::prelude::*;

    let trace = recorded(|| {
        let other_layer = tracing_subscriber::layer::Identity::new();
        tracing_subscriber::registry().with(kymo_tracing::Layer::new()).with(other_layer).init();
        enter_spans();
    });
    assert_eq!(outline(&trace), [("load", 0), ("submit", 0)]);
}

#[test]
fn tracing_subscriber() {
    fn install() -> Result<(), Box<dyn Error>> {
        use tracing_subscriber::prelude::*;

        kymo_tracing::Subscriber::with_filter("info,wgpu=warn".parse()?).init();
        Ok(())
    }

    let trace = recorded(|| install().map(|()| enter_spans()).unwrap());
    assert_eq!(outline(&trace), [("load", 0)]);
}
