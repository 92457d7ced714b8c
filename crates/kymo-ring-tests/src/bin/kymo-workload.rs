//! A small game loop, for measuring `kymo diff`.
//!
//! ```text
//! kymo-workload FRAMES [ZONE PERCENT]
//! ```
//!
//! The zone of that name, or `all`, does that much more work. Zones do different kinds of work, since a busy machine
//! slows each kind differently, and the amount varies from call to call.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::process::ExitCode;

struct Game {
    slowed: String,
    factor: f64,
    seed: u64,
    bodies: Vec<[f32; 4]>,
    /// One cycle through all of its places.
    links: Vec<u32>,
    place: u32,
    names: HashMap<u64, u64>,
    pixels: Vec<u8>,
    text: String,
}

/// A zone that repeats `work` about `steps` times, and then runs its children.
macro_rules! stage {
    ($game:ident, $name:literal, $steps:literal, $work:ident $(, $children:block)?) => {{
        kymo::zone!($name);
        for _ in 0..$game.steps($name, $steps) {
            $game.$work();
        }
        $($children)?
    }};
}

impl Game {
    fn new(slowed: &str, percent: f64) -> Game {
        const LINKS: u32 = 1 << 14;
        Game {
            slowed: slowed.to_owned(),
            factor: 1.0 + percent / 100.0,
            seed: RandomState::new().hash_one(0),
            bodies: vec![[1.0, 0.0, 0.0, 1.0]; 64],
            links: (0..LINKS).map(|place| (place * 1005 + 7) % LINKS).collect(),
            place: 0,
            names: (0..512).map(|key| (key, key)).collect(),
            pixels: vec![1; 1 << 15],
            text: String::new(),
        }
    }

    fn random(&mut self) -> u64 {
        self.seed = black_box(self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
        self.seed >> 33
    }

    fn steps(&mut self, zone: &str, usual: u32) -> u32 {
        let factor = if self.slowed == zone || self.slowed == "all" { self.factor } else { 1.0 };
        (f64::from(usual) * factor * (0.9 + (self.random() % 1000) as f64 / 5000.0)).round() as u32
    }

    fn mix(&mut self) {
        (0..50).for_each(|_| _ = self.random());
    }

    fn integrate(&mut self) {
        for [x, y, dx, dy] in black_box(&mut self.bodies) {
            let pull = 0.01 / (*x * *x + *y * *y + 0.1).sqrt();
            (*dx, *dy) = (*dx - *x * pull, *dy - *y * pull);
            (*x, *y) = (*x + *dx * 0.01, *y + *dy * 0.01);
        }
    }

    fn chase(&mut self) {
        self.place = black_box((0..40).fold(self.place, |place, _| self.links[place as usize]));
    }

    fn look_up(&mut self) {
        for _ in 0..8 {
            let key = self.random() % 1024;
            black_box(self.names.get(&key));
        }
    }

    fn sort(&mut self) {
        let mut keys: [u64; 24] = std::array::from_fn(|_| self.random());
        keys.sort_unstable();
        black_box(keys);
    }

    fn blend(&mut self) {
        let start = self.random() as usize % (self.pixels.len() - 2048);
        black_box(&mut self.pixels[start..start + 2048]).iter_mut().for_each(|pixel| *pixel = *pixel / 2 + 7);
    }

    fn format(&mut self) {
        let score = self.random();
        self.text.clear();
        _ = black_box(write!(self.text, "score {score} at {:.2}", score as f64 / 7.0));
    }

    fn wave(&mut self) {
        let phase = (self.random() % 100) as f64;
        black_box((0..16).map(|sample| (phase + f64::from(sample)).sin()).sum::<f64>());
    }

    fn frame(&mut self) {
        stage!(self, "input", 100, mix);
        stage!(self, "update", 100, look_up, {
            stage!(self, "physics", 200, integrate, {
                stage!(self, "broad_phase", 150, sort);
                (0..4).for_each(|_| stage!(self, "solve", 100, integrate));
            });
            stage!(self, "ai", 200, mix, {
                (0..2 + self.random() % 3).for_each(|_| stage!(self, "find_path", 100, chase));
            });
            stage!(self, "scripts", 300, look_up);
            stage!(self, "animation", 200, wave);
        });
        stage!(self, "render", 200, mix, {
            stage!(self, "cull", 200, chase);
            stage!(self, "sort_draws", 150, sort);
            (0..3).for_each(|_| stage!(self, "draw", 200, blend));
            stage!(self, "hud", 100, format);
        });
        stage!(self, "audio", 200, wave);
    }
}

fn run(arguments: &[String]) -> Option<()> {
    let (frames, mut game) = match arguments {
        [frames] => (frames, Game::new("", 0.0)),
        [frames, zone, percent] => (frames, Game::new(zone, percent.parse().ok()?)),
        _ => return None,
    };
    kymo::frame!();
    for _ in 0..frames.parse::<u64>().ok()? {
        game.frame();
        kymo::frame!();
    }
    Some(())
}

fn main() -> ExitCode {
    if run(&std::env::args().skip(1).collect::<Vec<_>>()).is_none() {
        eprintln!("usage: kymo-workload FRAMES [ZONE PERCENT]");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
