//! GPU queues. Pairing their queries and following their clocks is as for Tracy's.

use kymo_model::{AnomalyKind, Sink, SiteId, Time, TrackId};
use kymo_ring::site::EntryKind;
use kymo_ring::word::{Kind, Record, Subject};
use rustc_hash::FxHashMap;

use super::entries;
use super::record::Context;
use super::step::What;
use crate::tracy::gpu::{self, GpuClock, Origin, Submission};
use crate::tracy::meaning::gpu_queue;

/// The most zones and queries that all queues together hold.
const MAX_HELD: usize = 1 << 19;
/// A calibration that comes again and is this much earlier was held up the first time.
const DELAY: Time = 10_000;

pub(super) enum GpuStep {
    Clock(Box<Calibration>),
    Begin { query: u32, list: u32, site: SiteId },
    End { query: u32, list: u32 },
    Time { query: u32, reading: i64 },
}

pub(super) struct Calibration {
    name: String,
    ns_per_tick: f32,
    reading: i64,
    time: Time,
    number: u64,
}

impl Context<'_> {
    /// Gives none if the record makes no sense.
    pub fn gpu(&mut self, record: Record, words: &[u64], sink: &mut impl Sink) -> Option<()> {
        let (Subject { id: queue, detail: site }, now) = (Subject::unpack(record.argument), self.advance(record.value));
        if queue == 0 {
            self.thread.anomaly(AnomalyKind::TableFull, "a GPU queue", sink);
            return Some(());
        }
        let step = match (record.kind, words) {
            (Kind::GpuClock, &[reading, age, number]) => {
                let (_, [period, ..]) = self.table.numbers(queue).filter(|(kind, _)| *kind == EntryKind::Gpu)?;
                let (name, ns_per_tick) = (entries::name(queue, self.table, sink), f64::from_bits(period) as f32);
                self.weigh(size_of::<Calibration>() + name.len(), sink);
                let time = now.saturating_sub_unsigned(age);
                GpuStep::Clock(Calibration { name, ns_per_tick, reading: reading as i64, time, number }.into())
            }
            (Kind::GpuBegin, &[query, list]) => {
                let site = self.process.entries.site(site, self.table, sink);
                GpuStep::Begin { query: query as u32, list: list as u32, site }
            }
            (Kind::GpuEnd, &[query, list]) => GpuStep::End { query: query as u32, list: list as u32 },
            (Kind::GpuTime, &[query, reading]) => GpuStep::Time { query: query as u32, reading: reading as i64 },
            _ => return None,
        };
        self.queue(What::Gpu { queue, step });
        Some(())
    }
}

struct Queue {
    context: gpu::Context<u32>,
    /// The number and the time of its last calibration.
    calibrated: (u64, Time),
}

#[derive(Default)]
pub(super) struct Queues {
    queues: FxHashMap<u32, Queue>,
    held: usize,
}

impl Queues {
    pub fn deliver(&mut self, pid: u64, id: u32, step: &GpuStep, (track, time): (TrackId, Time), sink: &mut impl Sink) {
        let Some(Queue { context, calibrated }) = self.queues.get_mut(&id) else {
            match step {
                GpuStep::Clock(calibration) => self.add(pid, id, calibration, sink),
                GpuStep::Begin { .. } => sink.anomaly(AnomalyKind::UntimedGpuZone, "", 1, Some((track, time))),
                _ => {}
            }
            return;
        };
        self.held -= context.held();
        match *step {
            GpuStep::Clock(ref new) => {
                let elapsed = new.time.saturating_sub(calibrated.1);
                if new.number != calibrated.0 || elapsed < -DELAY {
                    context.clock.follow(new.reading, new.time, elapsed);
                    *calibrated = (new.number, new.time);
                }
            }
            GpuStep::Begin { query, list, site } => {
                let origin = Origin { site, stack: None, submitter: track };
                context.begin(Submission { time, tid: list, query }, origin, sink);
            }
            GpuStep::End { query, list } => context.end(Submission { time, tid: list, query }, sink),
            GpuStep::Time { query, reading } => context.add_time(query, reading, sink),
        }
        self.held += context.held();
        if self.held > MAX_HELD {
            // Each starts again at its next calibration.
            std::mem::take(self).finish(sink);
        }
    }

    fn add(&mut self, pid: u64, id: u32, calibration: &Calibration, sink: &mut impl Sink) {
        let Calibration { ref name, ns_per_tick, reading, time, number } = *calibration;
        let Some(clock) = GpuClock::new(reading, time, ns_per_tick, true) else {
            return sink.anomaly(AnomalyKind::MalformedData, "a GPU queue with an impossible period", 1, None);
        };
        let context = gpu::Context::new(clock, Some(sink.add_track(gpu_queue(pid, name.clone()))));
        self.queues.insert(id, Queue { context, calibrated: (number, time) });
    }

    pub fn finish(self, sink: &mut impl Sink) {
        self.queues.into_values().for_each(|queue| queue.context.finish(sink));
    }
}
