//! A pretend game at 60 frames a second: the program that `kymo demo` records.
//!
//! Short stretches of work spin and long ones sleep, so it looks busy and uses a fraction of one core.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use kymo::{PlotStyle, PlotUnit, Severity};

const FRAME: Duration = Duration::from_micros(16_667);
/// 512 samples at 48 kHz.
const AUDIO_BUFFER: Duration = Duration::from_micros(10_667);
const WORKERS: u64 = 3;
const WAITING: u32 = 0x59606b;
const HITCH: u32 = 0xe5484d;
const HEAP_LIMIT: u64 = 48 << 20;
const ASSETS: [(&str, u64); 5] = [
    ("textures/harbour_albedo.ktx2", 5_592_405),
    ("meshes/lighthouse.glb", 1_310_720),
    ("audio/gulls.ogg", 412_160),
    ("textures/cliff_normal.ktx2", 2_796_202),
    ("meshes/trawler.glb", 3_145_728),
];

/// Plays for `seconds`, or until the process is killed.
pub fn run(seconds: Option<f64>) {
    kymo::message!("starting level \"harbour\" with {WORKERS} workers");
    let (jobs, job_queue) = mpsc::channel();
    let (scenes, scene_queue) = mpsc::sync_channel(1);
    let (requests, request_queue) = mpsc::channel();
    let (job_queue, is_playing) = (&Mutex::new(job_queue), &AtomicBool::new(true));
    thread::scope(|scope| {
        spawn(scope, "render", 1, |dice| scene_queue.into_iter().for_each(|scene| render(&scene, dice)));
        for worker in 1..=WORKERS {
            spawn(scope, &format!("worker {worker}"), 1 + worker, |dice| run_jobs(job_queue, dice));
        }
        spawn(scope, "audio", 10, |dice| play_audio(is_playing, dice));
        spawn(scope, "asset loader", 11, |dice| load_assets(request_queue, dice));

        let mut game = Game { jobs, scenes, requests, dice: Dice(0), frame: 0, entities: 1200, heap: 20 << 20 };
        let (start, mut pace) = (Instant::now(), Pace::new(FRAME));
        kymo::frame!();
        while seconds.is_none_or(|seconds| start.elapsed().as_secs_f64() < seconds) {
            game.update();
            {
                kymo::zone!("wait for vsync", colour: WAITING);
                pace.wait();
            }
            kymo::frame!();
        }
        kymo::message!("quitting after {} frames", game.frame);
        is_playing.store(false, Relaxed);
    });
}

fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    seed: u64,
    body: impl FnOnce(&mut Dice) + Send + 'scope,
) {
    let name = name.to_owned();
    scope.spawn(move || {
        kymo::set_thread_name(&name);
        body(&mut Dice(seed));
    });
}

/// Random numbers that are the same on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % limit
    }

    /// Takes about `micros`, give or take a fifth.
    fn work(&mut self, micros: u64) {
        let length = Duration::from_nanos(micros * (800 + self.below(400)));
        if micros >= 100 {
            return thread::sleep(length);
        }
        let start = Instant::now();
        while start.elapsed() < length {
            std::hint::spin_loop();
        }
    }
}

/// A steady beat that does not try to catch up after a miss.
struct Pace {
    period: Duration,
    last: Instant,
}

impl Pace {
    fn new(period: Duration) -> Pace {
        Pace { period, last: Instant::now() }
    }

    fn wait(&mut self) {
        let now = Instant::now();
        self.last = now.max(self.last + self.period);
        thread::sleep(self.last - now);
    }
}

struct Job {
    task: fn(u64, &mut Dice),
    items: u64,
    /// Dropped when the job is done.
    _done: Sender<()>,
}

struct Scene {
    frame: u64,
    visible: u64,
}

struct Game {
    jobs: Sender<Job>,
    scenes: SyncSender<Scene>,
    requests: Sender<(&'static str, u64)>,
    dice: Dice,
    frame: u64,
    entities: u64,
    heap: u64,
}

impl Game {
    #[kymo::profile("update", frame = self.frame)]
    fn update(&mut self) {
        self.frame += 1;
        self.poll_input();
        self.run_scripts();
        self.simulate();
        self.animate();
        self.stream_assets();
        self.extract_scene();
        kymo::plot!("entities", self.entities, style: PlotStyle::new(PlotUnit::Number).stepped());
        kymo::plot!("script heap", self.heap, style: PlotStyle::new(PlotUnit::Bytes));
    }

    #[kymo::profile("input")]
    fn poll_input(&mut self) {
        self.dice.work(220);
    }

    #[kymo::profile("scripts")]
    fn run_scripts(&mut self) {
        for (script, micros) in [("player.lua", 420), ("crowd.lua", 850), ("weather.lua", 260)] {
            kymo::zone!(script);
            self.dice.work(micros);
        }
        self.entities = (self.entities + self.dice.below(21)).saturating_sub(10).clamp(800, 2400);
        if self.dice.below(120) == 0 {
            let count = 100 + self.dice.below(200);
            kymo::zone!("spawn wave", count = count);
            kymo::message!(severity: Severity::Debug, "spawning {count} gulls");
            self.entities += count;
            self.dice.work(count * 15);
        }
        self.heap += self.entities * (80 + self.dice.below(90));
        if self.heap > HEAP_LIMIT {
            self.collect_garbage();
        }
    }

    #[kymo::profile("collect garbage", colour: HITCH, heap_bytes = self.heap)]
    fn collect_garbage(&mut self) {
        for (phase, micros) in [("mark", 13_000), ("sweep", 7_000)] {
            kymo::zone!(phase);
            self.dice.work(micros);
        }
        let freed = self.heap / 2 + self.dice.below(4 << 20);
        (self.heap, self.entities) = (self.heap - freed, self.entities * 7 / 8);
        kymo::message!(severity: Severity::Warning, "a full collection freed {} MiB and cost a frame", freed >> 20);
    }

    #[kymo::profile("physics", bodies = self.entities)]
    fn simulate(&mut self) {
        {
            kymo::zone!("broad phase");
            self.dice.work(500 + self.entities / 4);
        }
        self.in_parallel(6, solve_island);
        kymo::zone!("integrate");
        self.dice.work(450);
    }

    #[kymo::profile("animation")]
    fn animate(&mut self) {
        self.in_parallel(WORKERS, pose_skeletons);
    }

    fn stream_assets(&mut self) {
        if self.frame % 45 == 5 {
            kymo::zone!("request asset");
            let _ = self.requests.send(ASSETS[self.dice.below(ASSETS.len() as u64) as usize]);
        }
    }

    #[kymo::profile("extract scene")]
    fn extract_scene(&mut self) {
        self.in_parallel(WORKERS, cull);
        {
            kymo::zone!("lay out UI");
            self.dice.work(700);
        }
        kymo::zone!("wait for render", colour: WAITING);
        let _ = self.scenes.send(Scene { frame: self.frame, visible: self.entities / 2 + self.dice.below(80) });
    }

    fn in_parallel(&mut self, jobs: u64, task: fn(u64, &mut Dice)) {
        let (done, all_done) = mpsc::channel();
        for _ in 0..jobs {
            let items = self.entities / jobs * (70 + self.dice.below(60)) / 100;
            let _ = self.jobs.send(Job { task, items, _done: done.clone() });
        }
        drop(done);
        kymo::zone!("wait for jobs", colour: WAITING, jobs = jobs);
        let _ = all_done.recv();
    }
}

fn run_jobs(queue: &Mutex<Receiver<Job>>, dice: &mut Dice) {
    while let Some(job) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
        (job.task)(job.items, dice);
    }
}

#[kymo::profile("solve island", bodies = bodies)]
fn solve_island(bodies: u64, dice: &mut Dice) {
    {
        kymo::zone!("find contacts");
        dice.work(200 + bodies);
    }
    kymo::zone!("solve constraints");
    for _ in 0..4 {
        kymo::zone!("iteration");
        dice.work(12);
    }
    dice.work(300 + bodies);
}

#[kymo::profile("pose skeletons", skeletons = skeletons)]
fn pose_skeletons(skeletons: u64, dice: &mut Dice) {
    {
        kymo::zone!("blend clips");
        dice.work(400 + skeletons);
    }
    kymo::zone!("skin");
    dice.work(500);
}

#[kymo::profile("cull", objects = objects)]
fn cull(objects: u64, dice: &mut Dice) {
    dice.work(300 + objects);
}

#[kymo::profile("render", frame = scene.frame)]
fn render(scene: &Scene, dice: &mut Dice) {
    {
        kymo::zone!("shadow pass");
        for cascade in 0..3u64 {
            kymo::zone!("cascade", index = cascade);
            dice.work(800 - cascade * 200);
        }
    }
    {
        kymo::zone!("opaque pass", objects = scene.visible);
        for material in ["terrain", "water", "buildings", "boats", "characters"] {
            kymo::zone!("draw batch", label: material, material = material);
            if dice.below(2500) == 0 {
                kymo::zone!("compile shader", colour: HITCH, text: format_args!("{material}.wgsl, with fog"));
                kymo::message!(severity: Severity::Error, "no cached pipeline for {material}: compiling it now");
                dice.work(45_000);
            }
            dice.work(250 + scene.visible / 2);
        }
    }
    {
        kymo::zone!("post-process");
        for (effect, micros) in [("ambient occlusion", 900), ("bloom", 600), ("tone map", 250)] {
            kymo::zone!(effect);
            dice.work(micros);
        }
    }
    kymo::plot!("draw calls", scene.visible * 2 + dice.below(60));
    kymo::zone!("present", colour: WAITING);
    dice.work(1200);
}

fn play_audio(is_playing: &AtomicBool, dice: &mut Dice) {
    let mut pace = Pace::new(AUDIO_BUFFER);
    while is_playing.load(Relaxed) {
        kymo::frame!("audio");
        mix(3 + dice.below(5), dice);
        pace.wait();
    }
}

#[kymo::profile("mix", voices = voices)]
fn mix(voices: u64, dice: &mut Dice) {
    for _ in 0..voices {
        kymo::zone!("resample");
        dice.work(15);
    }
    kymo::zone!("reverb");
    dice.work(900);
}

fn load_assets(requests: Receiver<(&str, u64)>, dice: &mut Dice) {
    for (path, bytes) in requests {
        kymo::frame_begin!("asset load");
        {
            kymo::zone!("load asset", path = path, bytes = bytes);
            for (step, micros_per_mib) in [("read file", 6_000), ("decompress", 11_000), ("upload", 3_000)] {
                kymo::zone!(step);
                dice.work((bytes * micros_per_mib) >> 20);
            }
        }
        kymo::frame_end!("asset load");
        kymo::message!("loaded {path}");
    }
}
