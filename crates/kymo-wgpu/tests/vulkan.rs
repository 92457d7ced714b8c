//! Real timestamp queries, on any Vulkan adapter, such as Mesa's software one.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

#[path = "../../kymo-adapter-tests/tests/adapters/recorded.rs"]
mod recorded;

use std::time::Duration;

use futures::executor::block_on;
use kymo::site;
use kymo_model::TrackKind;
use kymo_testkit::Loaded;
use kymo_wgpu::{FEATURES, FrameImages, Profiler};
use recorded::{faults, outline, recorded};
use wgpu::{CommandEncoder, Device, Features, PollType, Queue, TextureFormat, TextureUsages, TextureView};

fn adapter() -> Option<wgpu::Adapter> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    block_on(instance.request_adapter(&Default::default())).ok().filter(|adapter| adapter.features().contains(FEATURES))
}

/// Records a program on a device with these features, or leaves the test if there is none.
macro_rules! on_gpu {
    ($features:expr, $program:expr) => {{
        if adapter().is_none() {
            assert!(std::env::var_os("KYMO_REQUIRE_GPU").is_none(), "no Vulkan adapter has timestamp queries");
            // Unlike `eprintln!`, this is not captured.
            std::io::Write::write_all(&mut std::io::stderr(), b"skipped: no Vulkan adapter has timestamp queries\n")
                .unwrap();
            return;
        }
        recorded(|| {
            let program: fn(&Gpu) = $program;
            let gpu = Gpu::new($features);
            program(&gpu);
            // Dropping the profiler waits only so long, and the machine may be loaded.
            gpu.wait();
        })
    }};
}

struct Gpu {
    device: Device,
    queue: Queue,
    profiler: Profiler,
}

impl Gpu {
    fn new(required_features: Features) -> Gpu {
        let descriptor = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        let (device, queue) = block_on(adapter().unwrap().request_device(&descriptor)).unwrap();
        Gpu { profiler: Profiler::new("graphics", &device, &queue), device, queue }
    }

    fn encoder(&self) -> CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    fn submit(&self, record: impl FnOnce(&mut CommandEncoder)) {
        let mut encoder = self.encoder();
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    fn wait(&self) {
        self.device.poll(PollType::wait_indefinitely()).unwrap();
    }

    fn target(&self) -> TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 64, height: 64, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TextureFormat::Bgra8UnormSrgb,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }

    /// Gives a function that submits a pass named `busy`, which keeps the GPU at work for a while.
    fn busy_work(&self) -> impl Fn(u32) {
        let source = "@group(0) @binding(0) var<storage, read_write> seed: u32;
            @compute @workgroup_size(1) fn main() {
                var x = seed;
                for (var i = 0u; i < 20000u; i++) { x = (x ^ (x >> 7u)) * 1664525u + i; }
                seed = x;
            }";
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let usage = wgpu::BufferUsages::STORAGE;
        let seed = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage,
            mapped_at_creation: false,
        });
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: seed.as_entire_binding() }],
        });
        move |amount| {
            self.submit(|encoder| {
                let mut pass = self.profiler.compute_pass(site!("busy"), encoder, &Default::default());
                pass.set_pipeline(&pipeline);
                pass.set_bind_group(0, &group, &[]);
                pass.dispatch_workgroups(amount, 1, 1);
            })
        }
    }

    fn triangle(&self, format: TextureFormat) -> wgpu::RenderPipeline {
        let source = "@vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
                return vec4f(f32(index & 1u), f32(index >> 1u), 0.0, 1.0);
            }
            @fragment fn paint() -> @location(0) vec4f { return vec4f(1.0); }";
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Every kind of zone.
    fn draw(&self, encoder: &mut CommandEncoder, view: &TextureView, colour: wgpu::Color) {
        let mut frame = self.profiler.zone(site!("frame"), encoder);
        drop(frame.compute_pass(site!("cull"), &Default::default()).zone(site!("lights")));
        let color_attachments = &[Some(attachment(view, colour))];
        let descriptor = wgpu::RenderPassDescriptor { color_attachments, ..Default::default() };
        drop(frame.zone(site!("scene")).render_pass(site!("opaque"), &descriptor).zone(site!("sky")));
    }
}

fn attachment(view: &TextureView, colour: wgpu::Color) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(colour), store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}

fn dropped(trace: &Loaded) -> u64 {
    let faults = faults(trace);
    assert!(faults.iter().all(|(kind, _)| *kind == "untimed_gpu_zone"), "{faults:?}");
    faults.iter().map(|(_, count)| count).sum()
}

#[test]
fn zones_nest_over_many_frames() {
    let trace = on_gpu!(FEATURES, |gpu| {
        let view = gpu.target();
        for _ in 0..100 {
            gpu.submit(|encoder| gpu.draw(encoder, &view, wgpu::Color::RED));
            gpu.profiler.end_frame();
            // As a swap chain would.
            gpu.wait();
        }
    });
    let frame = [("frame", 0), ("cull", 1), ("lights", 2), ("scene", 1), ("opaque", 2), ("sky", 3)];
    assert_eq!(faults(&trace), []);
    assert_eq!(outline(&trace), frame.repeat(100));
    let track = &trace.catalog().tracks[trace.zones[0].id.track];
    assert_eq!((&*track.name, track.kind), ("graphics", TrackKind::Gpu));
}

#[test]
fn gpu_work_lies_within_the_cpu_zone_that_waited_for_it() {
    const GAP: Duration = Duration::from_millis(300);
    let trace = on_gpu!(FEATURES, |gpu| {
        let work = gpu.busy_work();
        for _ in 0..5 {
            let zone = kymo::zone_guard!("wait");
            work(100);
            gpu.wait();
            drop(zone);
            gpu.profiler.end_frame();
            std::thread::sleep(GAP);
        }
    });
    let (busy, waits) = (trace.zones_named("busy"), trace.zones_named("wait"));
    assert_eq!((busy.len(), dropped(&trace)), (5, 0));
    // The estimate is early by the quickest of many submissions, which even a loaded machine keeps far below this.
    let slack = GAP.as_nanos() as i64 / 3;
    for (busy, wait) in busy.iter().zip(waits) {
        assert!(wait.start - slack < busy.start && busy.start < busy.end && busy.end < wait.end + slack);
        assert_eq!(busy.submitted.unwrap().0, wait.id.track);
    }
}

#[test]
fn ending_a_frame_does_not_wait_for_the_gpu() {
    let trace = on_gpu!(FEATURES, |gpu| {
        let work = gpu.busy_work();
        // If it waited, the queue would be empty after it, with the resolving of the zone at most left to do.
        let is_still_busy = |amount| {
            let (done, is_done) = std::sync::mpsc::channel();
            work(amount);
            gpu.queue.on_submitted_work_done(move || _ = done.send(()));
            gpu.profiler.end_frame();
            is_done.try_recv().is_err()
        };
        assert!((6..16).any(|power| is_still_busy(1 << power)));
    });
    assert!(!trace.zones.is_empty() && dropped(&trace) == 0);
}

#[test]
fn zones_beyond_the_pool_are_counted_and_later_ones_are_timed() {
    let trace = on_gpu!(FEATURES, |gpu| {
        gpu.submit(|encoder| (0..16_400).for_each(|_| drop(gpu.profiler.zone(site!("crowd"), encoder))));
        gpu.profiler.flush();
        gpu.submit(|encoder| drop(gpu.profiler.zone(site!("later"), encoder)));
    });
    assert_eq!((trace.zones_named("crowd").len(), dropped(&trace), trace.zones_named("later").len()), (16_352, 48, 1));
}

#[test]
fn an_encoder_may_be_dropped_or_submitted_frames_later() {
    let trace = on_gpu!(FEATURES, |gpu| {
        let usual = || {
            gpu.submit(|encoder| drop(gpu.profiler.zone(site!("usual"), encoder)));
            gpu.profiler.flush();
        };
        usual();
        // Its queries still hold the times of that zone.
        drop(gpu.profiler.zone(site!("abandoned"), &mut gpu.encoder()));
        gpu.profiler.flush();
        let mut late = gpu.encoder();
        std::thread::scope(|scope| drop(scope.spawn(|| drop(gpu.profiler.zone(site!("late"), &mut late)))));
        gpu.profiler.flush();
        usual();
        gpu.queue.submit([late.finish()]);
    });
    assert_eq!((outline(&trace), dropped(&trace)), (vec![("usual", 0), ("usual", 0), ("late", 0)], 1));
}

#[test]
fn a_device_with_only_pass_timestamps_times_whole_passes() {
    let trace =
        on_gpu!(Features::TIMESTAMP_QUERY, |gpu| gpu.submit(|it| gpu.draw(it, &gpu.target(), wgpu::Color::RED)));
    assert_eq!((outline(&trace), dropped(&trace)), (vec![("cull", 0), ("opaque", 0)], 4));
}

#[test]
fn a_device_without_timestamps_runs_and_says_so() {
    let trace = on_gpu!(Features::empty(), |gpu| {
        gpu.submit(|encoder| gpu.draw(encoder, &gpu.target(), wgpu::Color::RED));
        gpu.profiler.end_frame();
    });
    assert_eq!((trace.zones.len(), dropped(&trace)), (0, 6));
    assert!(String::from_utf8_lossy(&trace.messages[0].text).contains("TIMESTAMP_QUERY"));
}

/// The examples of docs/wgpu.md, word for word.
#[test]
fn the_manuals_frame_is_timed_and_pictured() {
    let trace = on_gpu!(FEATURES, |_| {
        let adapter = adapter().unwrap();
        let required_features = adapter.features() & kymo_wgpu::FEATURES;
        let gpu = Gpu::new(required_features);
        let (device, queue, format) = (gpu.device.clone(), gpu.queue.clone(), TextureFormat::Bgra8UnormSrgb);
        let (finished_frame, pipeline) = (gpu.target(), gpu.triangle(format));
        let color_attachments = &[Some(attachment(&finished_frame, wgpu::Color::RED))];
        let descriptor = wgpu::RenderPassDescriptor { color_attachments, ..Default::default() };

        let profiler = kymo_wgpu::Profiler::new("graphics", &device, &queue);
        let mut images = kymo_wgpu::FrameImages::new(&device, format, 320, 180);
        for _ in 0..2 {
            let mut encoder = gpu.encoder();
            kymo::frame!();
            images.capture(&mut encoder, &finished_frame);
            {
                let mut frame = profiler.zone(kymo::site!("frame"), &mut encoder);
                let mut pass = frame.render_pass(kymo::site!("opaque"), &descriptor);
                pass.set_pipeline(&pipeline);
                pass.zone(kymo::site!("sky")).draw(0..3, 0..1);
            }
            queue.submit([encoder.finish()]);
            profiler.end_frame();
            gpu.wait();
        }
    });
    assert_eq!((outline(&trace), faults(&trace)), ([("frame", 0), ("opaque", 1), ("sky", 2)].repeat(2), vec![]));
    assert_eq!(trace.images[0].size, (320, 180));
}

#[test]
fn each_picture_goes_with_its_frame() {
    let trace = on_gpu!(FEATURES, |gpu| {
        let (view, mut images) = (gpu.target(), FrameImages::new(&gpu.device, TextureFormat::Bgra8UnormSrgb, 20, 8));
        let grey = wgpu::Color { r: 0.2, g: 0.2, b: 0.2, a: 1.0 };
        for colour in [wgpu::Color::RED, wgpu::Color::BLUE, grey, wgpu::Color::BLACK] {
            kymo::frame!();
            gpu.submit(|encoder| {
                gpu.draw(encoder, &view, colour);
                images.capture(encoder, &view);
            });
            gpu.wait();
        }
        kymo::frame!();
    });
    // The last block's first colour, in 5, 6 and 5 bits. The grey is 124 in sRGB.
    let colour = |dxt1: &[u8]| u16::from_le_bytes([dxt1[dxt1.len() - 8], dxt1[dxt1.len() - 7]]);
    let found: Vec<_> = trace.images.iter().map(|image| (image.number, image.size, colour(&image.dxt1))).collect();
    assert_eq!(found, [(0, (20, 8), 0xf800), (1, (20, 8), 0x001f), (2, (20, 8), 0x7bef)]);
}
