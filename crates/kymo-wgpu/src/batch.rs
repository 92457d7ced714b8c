//! A set of queries, from the zones that take them to the reading of their times.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use kymo::GpuQueue;
use wgpu::{Buffer, BufferUsages, CommandEncoder, Device, QuerySet};

use crate::clock::Clock;

const QUERIES: u32 = 1024;
/// The first pair is the batch's own, for the clock.
const FIRST_OF_ZONES: u32 = 2;
pub(crate) const LABEL: Option<&str> = Some("kymo");

/// For each pair of queries, whether the GPU has run its zone.
type Done = Arc<[AtomicBool]>;

/// The two queries of one zone. Its batch waits until this is dropped.
pub(crate) struct Pair {
    pub set: QuerySet,
    /// Of the first, in the set.
    pub index: u32,
    /// Of the first, among all of the queue's.
    pub number: u32,
    done: Done,
}

impl Pair {
    /// The times of a pair that is dropped without this are left over from an earlier frame.
    pub fn mark_done(self) {
        self.done[self.index as usize / 2].store(true, Relaxed);
    }
}

/// Reads a buffer back without waiting for it.
pub(crate) struct Readback(Arc<OnceLock<Instant>>);

impl Readback {
    pub fn after(encoder: &CommandEncoder, buffer: &Buffer, range: Range<u64>) -> Readback {
        let mapped = Arc::new(OnceLock::new());
        let readback = Readback(mapped.clone());
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, range, move |result| {
            if result.is_ok() {
                mapped.get_or_init(Instant::now);
            }
        });
        readback
    }

    /// Whether it has succeeded or failed, or its encoder was dropped.
    pub fn is_over(&mut self) -> bool {
        Arc::get_mut(&mut self.0).is_some()
    }

    /// If it succeeded, gives `read` the bytes and the moment when they were seen, and unmaps the buffer.
    pub fn finish(self, buffer: &Buffer, range: Range<u64>, read: impl FnOnce(&[u8], Instant)) {
        if let Some(&seen) = self.0.get() {
            if let Ok(bytes) = buffer.get_mapped_range(range) {
                read(&bytes, seen);
            }
            buffer.unmap();
        }
    }
}

pub(crate) fn buffer(device: &Device, size: u64, usage: BufferUsages) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: LABEL, size, usage, mapped_at_creation: false })
}

fn bytes(queries: u32) -> u64 {
    u64::from(queries * wgpu::QUERY_SIZE)
}

pub(crate) struct Batch {
    first_number: u32,
    set: QuerySet,
    resolved: Buffer,
    readable: Buffer,
    used: u32,
    done: Done,
}

impl Batch {
    pub fn new(device: &Device, serial: u32) -> Batch {
        let set = wgpu::QuerySetDescriptor { label: LABEL, ty: wgpu::QueryType::Timestamp, count: QUERIES };
        Batch {
            first_number: serial * QUERIES,
            set: device.create_query_set(&set),
            resolved: buffer(device, bytes(QUERIES), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: buffer(device, bytes(QUERIES), BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            used: FIRST_OF_ZONES,
            done: (0..QUERIES / 2).map(|_| AtomicBool::new(false)).collect(),
        }
    }

    pub fn take_pair(&mut self) -> Option<Pair> {
        let index = Some(self.used).filter(|&used| used < QUERIES)?;
        self.used += 2;
        Some(Pair { set: self.set.clone(), index, number: self.first_number + index, done: self.done.clone() })
    }

    /// Whether each of its zones has been run or abandoned.
    pub fn is_settled(&mut self) -> bool {
        Arc::get_mut(&mut self.done).is_some()
    }

    pub fn resolve(&self, encoder: &mut CommandEncoder) -> Readback {
        // An empty pass needs fewer features than a timestamp by itself.
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set: &self.set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        drop(encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: LABEL, timestamp_writes }));
        encoder.resolve_query_set(&self.set, 0..self.used, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, bytes(self.used));
        Readback::after(encoder, &self.readable, 0..bytes(self.used))
    }

    /// Passes its times on, and makes it ready for more zones.
    pub fn read(&mut self, readback: Readback, submitted: Instant, clock: &mut Clock, track: &GpuQueue) {
        readback.finish(&self.readable, 0..bytes(self.used), |bytes, seen| {
            for (query, ticks) in (0..).zip(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)) {
                match query {
                    // Some drivers give this for a timestamp that they did not take.
                    _ if ticks == 0 || ticks == u64::MAX => {}
                    0 => clock.observe(ticks, submitted, seen, |moment| track.calibrate(ticks, moment)),
                    _ if self.done[query as usize / 2].load(Relaxed) => track.time(self.first_number + query, ticks),
                    _ => {}
                }
            }
        });
        self.done.iter().for_each(|done| done.store(false, Relaxed));
        self.used = FIRST_OF_ZONES;
    }
}
