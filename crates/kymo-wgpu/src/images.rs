use kymo::FrameImage;
use wgpu::util::{TextureBlitter, TextureBlitterBuilder};
use wgpu::{Buffer, BufferUsages, CommandEncoder, Device, Texture, TextureFormat, TextureUsages, TextureView};

use crate::batch::{LABEL, Readback, buffer};

const MAX_SIDE: u32 = 2048;
/// A frame has no picture while this many are on their way.
const MOST_IN_FLIGHT: usize = 8;

/// Records a small picture of each frame: it is scaled on the GPU, and read back without waiting.
pub struct FrameImages {
    device: Device,
    blitter: TextureBlitter,
    small: Texture,
    /// Each with the number of its frame.
    in_flight: Vec<(Buffer, Readback, u32)>,
    free: Vec<Buffer>,
    frame: u32,
}

impl FrameImages {
    /// For frames that are viewed as `format`. Each side of the pictures is kept between 1 and 2,048.
    pub fn new(device: &Device, format: TextureFormat, width: u32, height: u32) -> FrameImages {
        // Sampling gives linear values from these, which must be encoded again.
        let is_linear =
            format.has_srgb_suffix() || matches!(format, TextureFormat::Rgba16Float | TextureFormat::Rg11b10Ufloat);
        let format = if is_linear { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
        let [width, height] = [width, height].map(|side| side.clamp(1, MAX_SIDE));
        let small = device.create_texture(&wgpu::TextureDescriptor {
            label: LABEL,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let blitter = TextureBlitterBuilder::new(device, format).sample_type(wgpu::FilterMode::Linear).build();
        FrameImages { device: device.clone(), blitter, small, in_flight: Vec::new(), free: Vec::new(), frame: 0 }
    }

    /// Call this once between each two frame marks, with a finished frame that has `TextureUsages::TEXTURE_BINDING`.
    /// It also records the pictures of earlier frames that have arrived.
    pub fn capture(&mut self, encoder: &mut CommandEncoder, frame: &TextureView) {
        if !kymo::is_recording() {
            return;
        }
        self.frame = self.frame.wrapping_add(1);
        let (width, height) = (self.small.width(), self.small.height());
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let size = u64::from(stride * height);
        for (pixels, readback, frame) in self.in_flight.extract_if(.., |(_, readback, _)| readback.is_over()) {
            readback.finish(&pixels, 0..size, |bytes, _| {
                let rows: Vec<_> = bytes.chunks(stride as usize).map(|row| &row[..width as usize * 4]).collect();
                FrameImage::new(&rows.concat(), width, height).frames_ago(self.frame.wrapping_sub(frame)).record();
            });
            self.free.push(pixels);
        }
        if self.in_flight.len() == MOST_IN_FLIGHT {
            return;
        }
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let pixels = self.free.pop().unwrap_or_else(|| buffer(&self.device, size, usage));
        self.blitter.copy(&self.device, encoder, frame, &self.small.create_view(&Default::default()));
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &pixels, layout };
        encoder.copy_texture_to_buffer(self.small.as_image_copy(), destination, self.small.size());
        let readback = Readback::after(encoder, &pixels, 0..size);
        self.in_flight.push((pixels, readback, self.frame));
    }
}
