//! Reads the samples and context switches that the client takes from the OS.

use kymo_model::system::HardwareSample;
use kymo_model::{AnomalyKind, Sink, Time};

use super::Session;
use crate::tracy::event::{Fields, Width};
use crate::tracy::meaning::HARDWARE_COUNTERS;
use crate::tracy::samples::Moment;

impl Session {
    /// A client that cannot put the kernel's events on its own counter gives them 0 ticks. Those are counted.
    fn system_time(&mut self, ticks: i64, subject: &str, sink: &mut impl Sink) -> Option<Time> {
        if ticks == 0 {
            sink.anomaly(AnomalyKind::Untimed, subject, 1, None);
        }
        (ticks != 0).then(|| self.tracks.absolute(ticks))
    }

    fn sample_time(&mut self, ticks: i64, sink: &mut impl Sink) -> Time {
        self.system_time(ticks, "samples", sink).unwrap_or_else(|| self.tracks.latest())
    }

    pub(super) fn switch(&mut self, mut fields: Fields<'_>, sink: &mut impl Sink) {
        let ticks = self.tracks.advance_system(fields.i64());
        if !self.left_out.switches
            && let Some(time) = self.system_time(ticks, "context switches", sink)
        {
            self.scheduling.switch(time, fields, &mut self.queries, sink);
        }
    }

    pub(super) fn wakeup(&mut self, has_cpu: bool, mut fields: Fields<'_>, sink: &mut impl Sink) {
        let ticks = self.tracks.advance_system(fields.i64());
        if !self.left_out.switches
            && let Some(time) = self.system_time(ticks, "wake-ups", sink)
        {
            self.scheduling.wakeup(time, fields, has_cpu, sink);
        }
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
        if self.left_out.samples {
            return self.stacks.native.clear();
        }
        let (track, time) = (self.thread(tid, sink), self.sample_time(ticks, sink));
        let blocking = blocking || (self.mixes_samples && self.scheduling.switched_in(tid) == Some(time));
        self.samples.add(Moment { track, time, blocking }, &mut self.stacks, &mut self.queries, sink);
    }

    pub(super) fn hardware_sample(&mut self, counter: usize, mut fields: Fields<'_>, sink: &mut impl Sink) {
        if self.left_out.samples {
            return;
        }
        let counter = *self.counter_names[counter].get_or_insert_with(|| sink.name(HARDWARE_COUNTERS[counter]));
        let (code, time) =
            (self.stacks.code(fields.u64(), &mut self.queries, sink), self.sample_time(fields.i64(), sink));
        sink.hardware_sample(HardwareSample { counter, time, code });
    }
}
