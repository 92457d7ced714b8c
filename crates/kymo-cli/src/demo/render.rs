//! The pretend game's render thread, with a pretend GPU whose counter is the nanoseconds since it started.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use kymo::{FrameImage, GpuQueue, Severity};

use super::game::{HITCH, WAITING};
use super::time::Dice;

const IMAGE_SIZE: (u32, u32) = (96, 54);

pub struct Scene {
    pub frame: u64,
    pub visible: u64,
    pub has_new_shader: bool,
}

pub struct Renderer<'a> {
    dice: &'a mut Dice,
    gpu: GpuQueue,
    started: Instant,
    /// When the GPU will have done all that it was given.
    gpu_free_at: u64,
    queries: u32,
}

impl Renderer<'_> {
    pub fn new(dice: &mut Dice) -> Renderer<'_> {
        Renderer { dice, started: Instant::now(), gpu: GpuQueue::new("graphics", 1.0, 0), gpu_free_at: 0, queries: 0 }
    }

    pub fn run(mut self, scenes: Receiver<Scene>) {
        scenes.into_iter().for_each(|scene| self.render(&scene));
    }

    fn submit(&mut self, site: &kymo::raw::Site, micros: u64) {
        let start = self.gpu_free_at.max(self.started.elapsed().as_nanos() as u64);
        (self.gpu_free_at, self.queries) =
            (start + micros * (900 + self.dice.below(200)), self.queries.wrapping_add(2));
        self.gpu.begin(site, 0, self.queries);
        self.gpu.end(0, self.queries + 1);
        self.gpu.time(self.queries, start);
        self.gpu.time(self.queries + 1, self.gpu_free_at);
    }

    #[kymo::profile("render", frame = scene.frame)]
    fn render(&mut self, scene: &Scene) {
        {
            kymo::zone!("shadow pass");
            for cascade in 0..3u64 {
                kymo::zone!("cascade", index = cascade);
                self.dice.idle(800 - cascade * 200);
            }
            self.submit(kymo::site!("shadows"), 1900);
        }
        self.draw_opaque(scene);
        {
            kymo::zone!("post-process");
            for (effect, micros) in [("ambient occlusion", 900), ("bloom", 600), ("tone map", 250)] {
                kymo::zone!(effect);
                self.dice.idle(micros);
            }
            self.submit(kymo::site!("effects"), 1400);
        }
        kymo::plot!("draw calls", scene.visible * 2 + self.dice.below(60));
        kymo::zone!("present", colour: WAITING);
        FrameImage::new(&picture(scene.frame), IMAGE_SIZE.0, IMAGE_SIZE.1).record();
        self.dice.idle(1200);
    }

    #[kymo::profile("opaque pass", objects = scene.visible)]
    fn draw_opaque(&mut self, scene: &Scene) {
        for material in ["terrain", "water", "buildings", "boats", "characters"] {
            kymo::zone!("draw batch", label: material, material = material);
            if scene.has_new_shader && material == "water" {
                kymo::zone!("compile shader", colour: HITCH, text: format_args!("{material}.wgsl, with fog"));
                kymo::message!(severity: Severity::Error, "no cached pipeline for {material}: compiling it now");
                self.dice.work(70_000);
            }
            self.dice.idle(250 + scene.visible / 2);
        }
        self.submit(kymo::site!("geometry"), 1500 + scene.visible * 2);
    }
}

/// A boat that crosses the harbour.
fn picture(frame: u64) -> Vec<u8> {
    let (width, height) = IMAGE_SIZE;
    let boat = (frame / 3 % u64::from(width)) as u32;
    let row = |y: u32| {
        let mut row =
            if y < 32 { [110 + 3 * y as u8, 165 + 2 * y as u8, 235, 255] } else { [20, 130 - y as u8, 150, 255] }
                .repeat(width as usize);
        let (half_width, colour) = match y {
            16..30 => ((y - 14) / 3, [250; 4]),
            30..34 => (40 - y, [120, 60, 40, 255]),
            _ => (0, [0; 4]),
        };
        let ends = [boat.saturating_sub(half_width), width.min(boat + half_width)].map(|x| x as usize);
        row.as_chunks_mut().0[ends[0]..ends[1]].fill(colour);
        row
    };
    (0..height).map(row).collect::<Vec<_>>().concat()
}
