//! Reads the times and samples that the client takes from the OS.

use kymo_model::system::HardwareSample;
use kymo_model::{AnomalyKind, Sink, Time};

use super::Session;
use crate::tracy::event::{Fields, Width};
use crate::tracy::meaning::HARDWARE_COUNTERS;
use crate::tracy::samples::Moment;

impl Session {
    pub(super) fn system_time(&mut self, step: i64) -> Time {
        let ticks = self.tracks.advance_system(step);
        self.tracks.absolute(ticks)
    }

    /// A client that cannot put a sample on its own counter gives it 0 ticks.
    fn sample_time(&mut self, ticks: i64, sink: &mut impl Sink) -> Time {
        if ticks != 0 {
            return self.tracks.absolute(ticks);
        }
        sink.anomaly(AnomalyKind::TimeOutOfRange, "samples with no time", 1, None);
        self.tracks.latest()
    }

    pub(super) fn sample(&mut self, width: Width, blocking: bool, mut fields: Fields<'_>, sink: &mut impl Sink) {
        // The time moved to the end when it got its narrower forms.
        let (step, tid) = if width == Width::Only {
            (fields.i64(), fields.u32())
        } else {
            let tid = fields.u32();
            (fields.step(width), tid)
        };
        let ticks = self.tracks.advance_system(step);
        let (track, time) = (self.thread(tid, sink), self.sample_time(ticks, sink));
        let blocking = blocking || (self.mixes_samples && self.scheduling.switched_in(tid) == Some(time));
        self.samples.add(Moment { track, time, blocking }, &mut self.stacks, &mut self.queries, sink);
    }

    pub(super) fn hardware_sample(&mut self, counter: usize, mut fields: Fields<'_>, sink: &mut impl Sink) {
        let counter = *self.counter_names[counter].get_or_insert_with(|| sink.name(HARDWARE_COUNTERS[counter]));
        let (code, time) =
            (self.stacks.code(fields.u64(), &mut self.queries, sink), self.sample_time(fields.i64(), sink));
        sink.hardware_sample(HardwareSample { counter, time, code });
    }
}
