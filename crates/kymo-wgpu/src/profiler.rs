use std::collections::VecDeque;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use kymo::raw::Site;
use kymo::{GpuQueue, is_recording};
use wgpu::{
    CommandEncoder, ComputePass, ComputePassDescriptor, Device, Features, PollType, Queue, RenderPass,
    RenderPassDescriptor,
};

use crate::batch::{Batch, LABEL, Pair, Readback};
use crate::clock::Clock;
use crate::zone::{Commands, List, Zone};

const MOST_BATCHES: u32 = 32;
/// The quickest of these sets the clock.
const FIRST_PROBES: usize = 8;
/// For the waits that the program did not ask for.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// These get no times, so the recorder counts their zone as dropped.
const UNANSWERED_QUERIES: u32 = u32::MAX - 1;

/// Times the zones of one queue, on a track of its own. It may be shared between threads.
///
/// Dropping it waits for the GPU, so that the last frames are not lost.
pub struct Profiler {
    device: Device,
    queue: Queue,
    features: Features,
    pub(crate) track: GpuQueue,
    lists: AtomicU32,
    pool: Mutex<Pool>,
    reader: Mutex<Reader>,
}

/// Its lock is never held while wgpu runs callbacks, which may open zones.
#[derive(Default)]
struct Pool {
    open: Option<Batch>,
    /// They wait for their zones to be run.
    closed: Vec<Batch>,
    free: Vec<Batch>,
    made: u32,
}

impl Pool {
    /// Closes the open batch, and opens another if there is one.
    fn turn(&mut self, device: &Device) -> Option<&mut Batch> {
        self.closed.extend(self.open.take());
        self.open = self.free.pop();
        if self.open.is_none() && self.made < MOST_BATCHES {
            self.open = Some(Batch::new(device, self.made));
            self.made += 1;
        }
        self.open.as_mut()
    }
}

struct Reader {
    clock: Clock,
    /// Each with the moment of its submission.
    resolving: VecDeque<(Batch, Readback, Instant)>,
}

impl Profiler {
    /// A profiler whose track has this name. If recording is on, it waits for the GPU a few times, to set its clock.
    pub fn new(name: &str, device: &Device, queue: &Queue) -> Profiler {
        let ns_per_tick = Some(f64::from(queue.get_timestamp_period())).filter(|&period| period > 0.0).unwrap_or(1.0);
        let profiler = Profiler {
            device: device.clone(),
            queue: queue.clone(),
            features: device.features(),
            track: GpuQueue::new(name, ns_per_tick, 0),
            lists: AtomicU32::new(0),
            pool: Mutex::default(),
            reader: Mutex::new(Reader { clock: Clock::new(ns_per_tick), resolving: VecDeque::new() }),
        };
        if !profiler.features.contains(Features::TIMESTAMP_QUERY) {
            kymo::message!(severity: kymo::Severity::Warning, "{name} has no zones: its device lacks TIMESTAMP_QUERY");
        } else if is_recording() {
            for _ in 0..FIRST_PROBES {
                profiler.pool().turn(device);
                profiler.drain(Some(LONGEST_WAIT));
            }
        }
        profiler
    }

    /// Begins a zone among the commands of an encoder or a pass.
    pub fn zone<'a, C: Commands>(&'a self, site: &Site, commands: &'a mut C) -> Zone<'a, C> {
        self.list().zone(site, commands)
    }

    /// Begins a compute pass that is a zone, unless its descriptor asks for timestamps of its own.
    pub fn compute_pass<'a>(
        &'a self,
        site: &Site,
        encoder: &'a mut CommandEncoder,
        descriptor: &ComputePassDescriptor<'_>,
    ) -> Zone<'a, ComputePass<'a>> {
        self.list().compute_pass(site, encoder, descriptor)
    }

    /// Begins a render pass that is a zone, unless its descriptor asks for timestamps of its own.
    pub fn render_pass<'a>(
        &'a self,
        site: &Site,
        encoder: &'a mut CommandEncoder,
        descriptor: &RenderPassDescriptor<'_>,
    ) -> Zone<'a, RenderPass<'a>> {
        self.list().render_pass(site, encoder, descriptor)
    }

    /// Call this once a frame. It passes on the times that are ready and asks for more, and never waits for the GPU.
    pub fn end_frame(&self) {
        self.collect(PollType::Poll);
    }

    /// Waits for the work that has been submitted, and passes on its times.
    pub fn flush(&self) {
        self.drain(None);
    }

    fn drain(&self, timeout: Option<Duration>) {
        // Once for the zones, and once for their times.
        for _ in 0..2 {
            self.collect(PollType::Wait { submission_index: None, timeout });
        }
    }

    fn collect(&self, poll: PollType) {
        // Whoever has it is doing the same.
        let Ok(mut reader) = self.reader.try_lock() else { return };
        let Reader { clock, resolving } = &mut *reader;
        let mut pool = self.pool();
        let open = pool.open.take();
        pool.closed.extend(open);
        if pool.closed.is_empty() && resolving.is_empty() {
            return;
        }
        drop(pool);
        // After a timeout, what is not ready is left for next time.
        let _ = self.device.poll(poll);
        while let Some((mut batch, readback, submitted)) = resolving.pop_front_if(|(_, readback, _)| readback.is_over())
        {
            batch.read(readback, submitted, clock, &self.track);
            self.pool().free.push(batch);
        }

        let settled: Vec<_> = self.pool().closed.extract_if(.., Batch::is_settled).collect();
        if !settled.is_empty() {
            let mut encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: LABEL });
            let readbacks: Vec<_> = settled.iter().map(|batch| batch.resolve(&mut encoder)).collect();
            let (commands, submitted) = (encoder.finish(), Instant::now());
            self.queue.submit([commands]);
            resolving.extend(settled.into_iter().zip(readbacks).map(|(batch, readback)| (batch, readback, submitted)));
        }
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn list(&self) -> List<'_> {
        List { profiler: self, number: self.lists.fetch_add(1, Relaxed) }
    }

    /// Tells the recorder of a zone and gives its queries, if it can be timed with these features.
    pub(crate) fn begin(&self, site: &Site, list: u32, needs: Option<Features>) -> Option<Pair> {
        if !is_recording() {
            return None;
        }
        let pair = needs.filter(|&needs| self.features.contains(needs | Features::TIMESTAMP_QUERY)).and_then(|_| {
            let mut pool = self.pool();
            pool.open.as_mut().and_then(Batch::take_pair).or_else(|| pool.turn(&self.device)?.take_pair())
        });
        match &pair {
            Some(pair) => self.track.begin(site, list, pair.number),
            None => {
                // In a list of its own, so that the zones around it do not wait for it.
                let list = self.list().number;
                self.track.begin(site, list, UNANSWERED_QUERIES);
                self.track.end(list, UNANSWERED_QUERIES + 1);
            }
        }
        pair
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.drain(Some(LONGEST_WAIT));
        }
    }
}
