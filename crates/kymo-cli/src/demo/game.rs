//! A pretend game at 60 frames a second: the program that `kymo demo` records.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use kymo::{Collection, Flow, Parameter, PlotStyle, PlotUnit, Severity};

use super::loader::{self, ASSETS, Request};
use super::render::{Renderer, Scene};
use super::time::{Dice, Pace};

const FRAME: Duration = Duration::from_micros(16_667);
/// 512 samples at 48 kHz.
const AUDIO_BUFFER: Duration = Duration::from_micros(10_667);
const WORKERS: u64 = 3;
pub const WAITING: u32 = 0x59606b;
pub const HITCH: u32 = 0xe5484d;
/// Each planted hitch comes once in this many frames.
const ROUND: u64 = 300;
const HEAP_LIMIT: u64 = 48 << 20;

static HITCHES: Parameter = Parameter::switch("planted hitches", true);

/// Plays for `seconds`, or until the process is killed.
pub fn run(seconds: Option<f64>) {
    kymo::message!("starting level \"harbour\" with {WORKERS} workers");
    let (jobs, job_queue) = mpsc::channel();
    let (scenes, scene_queue) = mpsc::sync_channel(1);
    let (requests, request_queue) = mpsc::channel();
    let (job_queue, is_playing) = (&Mutex::new(job_queue), &AtomicBool::new(true));
    thread::scope(|scope| {
        spawn(scope, "render", 1, |dice| Renderer::new(dice).run(scene_queue));
        for worker in 1..=WORKERS {
            spawn(scope, &format!("worker {worker}"), 1 + worker, |dice| run_jobs(job_queue, dice));
        }
        spawn(scope, "audio", 10, |dice| play_audio(is_playing, dice));
        spawn(scope, "asset loader", 11, |dice| loader::run(request_queue, dice));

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

struct Job {
    task: fn(u64, &mut Dice),
    items: u64,
    /// Dropped when the job is done.
    _done: Sender<()>,
}

struct Game {
    jobs: Sender<Job>,
    scenes: SyncSender<Scene>,
    requests: Sender<Request>,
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

    fn is_due(&self, hitch_frame: u64) -> bool {
        self.frame % ROUND == hitch_frame && HITCHES.is_on()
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
        for _ in 0..if self.is_due(95) { 420 } else { 6 } {
            kymo::zone!("find path");
            self.dice.work(60);
        }
        self.entities = (self.entities + self.dice.below(21)).saturating_sub(10).clamp(800, 2400);
        if self.dice.below(120) == 0 {
            let count = 100 + self.dice.below(200);
            kymo::zone!("spawn wave", count = count);
            kymo::event!("game.spawn", kind = "gull", count = count);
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
        let mut collection = Collection::begin();
        for (phase, micros) in [("mark", 17_000), ("sweep", 9_000)] {
            collection.pause(phase, || self.dice.work(micros));
        }
        let freed = self.heap / 2 + self.dice.below(4 << 20);
        collection.end("heap full", self.heap, self.heap - freed);
        (self.heap, self.entities) = (self.heap - freed, self.entities * 7 / 8);
        kymo::message!(severity: Severity::Warning, "a full collection freed {} MiB and cost a frame", freed >> 20);
    }

    #[kymo::profile("physics", bodies = self.entities)]
    fn simulate(&mut self) {
        {
            kymo::zone!("broad phase");
            self.dice.work(500 + self.entities / 4);
            if self.is_due(225) {
                self.dice.work(26_000);
            }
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
        let is_careless = self.is_due(40);
        if self.frame % 45 == 5 || is_careless {
            kymo::zone!("request asset");
            let asset = if is_careless { 0 } else { self.dice.below(ASSETS.len() as u64) as usize };
            let _ = self.requests.send(Request { asset, is_careless, flow: Flow::begin() });
        }
    }

    #[kymo::profile("extract scene")]
    fn extract_scene(&mut self) {
        self.in_parallel(WORKERS, cull);
        {
            kymo::zone!("lay out UI");
            let _assets = loader::LOADED.lock();
            self.dice.work(700);
        }
        kymo::zone!("wait for render", colour: WAITING);
        let (visible, has_new_shader) = (self.entities / 2 + self.dice.below(80), self.is_due(270));
        let _ = self.scenes.send(Scene { frame: self.frame, visible, has_new_shader });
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
        dice.idle(200 + bodies);
    }
    kymo::zone!("solve constraints");
    for _ in 0..4 {
        kymo::zone!("iteration");
        dice.work(12);
    }
    dice.idle(300 + bodies);
}

#[kymo::profile("pose skeletons", skeletons = skeletons)]
fn pose_skeletons(skeletons: u64, dice: &mut Dice) {
    {
        kymo::zone!("blend clips");
        dice.idle(400 + skeletons);
    }
    kymo::zone!("skin");
    dice.idle(500);
}

#[kymo::profile("cull", objects = objects)]
fn cull(objects: u64, dice: &mut Dice) {
    dice.idle(300 + objects);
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
    dice.idle(900);
}
