use std::array;

use kymo_ring::word::Kind;

use crate::instants::now;
use crate::payload::Payload;
use crate::{ToValue, is_recording};

const MAX_SIDE: usize = 4096;

/// A small picture of a frame, such as 320 by 180. It is compressed eightfold on the calling thread.
///
/// ```
/// let pixels = vec![0; 320 * 180 * 4];
/// kymo::FrameImage::new(&pixels, 320, 180).frames_ago(2).record();
/// ```
#[must_use = "an image is recorded by `record`"]
#[derive(Clone, Copy, Debug)]
pub struct FrameImage<'a> {
    rgba: &'a [u8],
    width: usize,
    height: usize,
    flipped: bool,
    frames_ago: u32,
    set: &'a str,
}

impl<'a> FrameImage<'a> {
    /// A picture of the current frame of the default set: four bytes a pixel, from the top row down, with no padding.
    /// Neither side may pass 4,096. One that is no multiple of 4 grows by repeating its last pixels.
    pub const fn new(rgba: &'a [u8], width: u32, height: u32) -> FrameImage<'a> {
        FrameImage { rgba, width: width as usize, height: height as usize, flipped: false, frames_ago: 0, set: "" }
    }

    /// Its rows run from the bottom up.
    pub const fn flipped(self) -> FrameImage<'a> {
        FrameImage { flipped: true, ..self }
    }

    /// It shows an earlier frame, as when it was read back from the GPU without waiting.
    pub const fn frames_ago(self, frames_ago: u32) -> FrameImage<'a> {
        FrameImage { frames_ago, ..self }
    }

    /// It belongs to a named set of frames.
    pub const fn of_set(self, set: &'a str) -> FrameImage<'a> {
        FrameImage { set, ..self }
    }

    /// Records it. If its size is wrong, the trace gets an anomaly instead.
    #[inline]
    pub fn record(self) {
        if is_recording() {
            self.write();
        }
    }

    fn write(self) {
        let FrameImage { width, height, .. } = self;
        let blocks = [width, height].map(|side| side.div_ceil(4));
        let mut payload = Payload::new(Kind::FrameImage, self.frames_ago.into(), now());
        payload.words(&[blocks[0] as u64 * 4, blocks[1] as u64 * 4, self.flipped.into()]);
        payload.value(self.set.to_value());
        if width.max(height) > MAX_SIDE || self.rgba.len() != width * height * 4 {
            return;
        }
        let pixels = self.rgba.as_chunks().0;
        for top in (0..height).step_by(4) {
            let rows: [_; 4] = array::from_fn(|row| &pixels[(top + row).min(height - 1) * width..][..width]);
            for left in (0..width).step_by(4) {
                payload.words(&[dxt1(&array::from_fn(|at| rows[at / 4][(left + at % 4).min(width - 1)]))]);
            }
        }
    }
}

/// A block's two colours are opposite corners of the box around its pixels, and each pixel takes the nearest of four
/// steps between them.
fn dxt1(pixels: &[[u8; 4]; 16]) -> u64 {
    let channels: [[i32; 16]; 3] = array::from_fn(|channel| array::from_fn(|at| pixels[at][channel].into()));
    let mut from = channels.map(|values| values.into_iter().fold(0, i32::max));
    let mut to = channels.map(|values| values.into_iter().fold(255, i32::min));
    // Of the box's diagonals, the one that follows how each channel varies with the widest.
    let offsets: [[i32; 16]; 3] = array::from_fn(|c| channels[c].map(|value| 2 * value - from[c] - to[c]));
    let widest = (0..3).max_by_key(|&c| from[c] - to[c]).unwrap_or(0);
    for c in 0..3 {
        if offsets[c].iter().zip(&offsets[widest]).map(|(a, b)| a * b).sum::<i32>() < 0 {
            (from[c], to[c]) = (to[c], from[c]);
        }
    }
    let rgb565 =
        |[r, g, b]: [i32; 3]| ((r * 31 + 127) / 255) << 11 | ((g * 63 + 127) / 255) << 5 | ((b * 31 + 127) / 255);
    // The greater colour must come first, or the block has only three.
    if rgb565(from) < rgb565(to) {
        (from, to) = (to, from);
    }
    let colours = (rgb565(from) | rgb565(to) << 16) as u32;
    let axis: [i32; 3] = array::from_fn(|c| to[c] - from[c]);
    let length: i32 = axis.iter().map(|step| step * step).sum();
    let selectors = (0..16).filter(|_| rgb565(from) != rgb565(to)).fold(0, |selectors, at| {
        let sixths = 6 * (0..3).map(|c| (channels[c][at] - from[c]) * axis[c]).sum::<i32>();
        let step = [1, 3, 5].into_iter().filter(|limit| sixths > limit * length).count();
        selectors | [0u64, 2, 3, 1][step] << (2 * at)
    });
    u64::from(colours) | selectors << 32
}
