//! Frame images, as pixels.

use kymo_model::rows::FrameImage;
use kymo_model::{FrameSetId, Span, Time};
use kymo_store::Trace;

use crate::lookup::{Spot, row_at};

/// The widest and tallest image that is decoded.
const MOST_PIXELS_A_SIDE: usize = 4096;
const BLOCK_SIDE: usize = 4;
const BLOCK_BYTES: usize = 8;
const PIXEL_BYTES: usize = 4;

/// An opaque picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bitmap {
    /// Width and height, in pixels.
    pub size: (u32, u32),
    /// Red, green, blue and alpha for each pixel, in rows from the top.
    pub rgba: Vec<u8>,
}

/// The picture of one frame. None if it has none, or if the size that it claims is absurd or more than its data fills.
pub fn frame_image(trace: &Trace, set: FrameSetId, number: u64) -> Option<Bitmap> {
    let span = Span::at(Time::try_from(number).ok()?);
    decode(&row_at(trace, Spot { key: set.0, row: 0, span })?)
}

fn decode(image: &FrameImage) -> Option<Bitmap> {
    let side = |pixels: u32| Some(pixels as usize).filter(|pixels| (1..=MOST_PIXELS_A_SIDE).contains(pixels));
    let (width, height) = (side(image.size.0)?, side(image.size.1)?);
    let (across, down) = (width.div_ceil(BLOCK_SIDE), height.div_ceil(BLOCK_SIDE));
    let blocks = image.dxt1.get(..across * down * BLOCK_BYTES)?.chunks_exact(BLOCK_BYTES);

    let pitch = across * BLOCK_SIDE * PIXEL_BYTES;
    let mut padded = vec![0; down * BLOCK_SIDE * pitch];
    for (index, block) in blocks.enumerate() {
        let corner = (index / across * pitch + index % across * PIXEL_BYTES) * BLOCK_SIDE;
        bcdec_rs::bc1(block, &mut padded[corner..], pitch);
    }
    let mut rows: Vec<_> = padded.chunks_exact(pitch).take(height).map(|row| &row[..width * PIXEL_BYTES]).collect();
    if image.flipped {
        rows.reverse();
    }
    let mut rgba = rows.concat();
    // A screen has no holes: what DXT1 calls transparent is black.
    rgba.chunks_exact_mut(PIXEL_BYTES).for_each(|pixel| pixel[3] = u8::MAX);
    Some(Bitmap { size: image.size, rgba })
}
