//! Reads the events of GPU contexts.

use kymo_model::Sink;

use super::Session;
use crate::tracy::event::{Fields, GpuEvent, Queue};
use crate::tracy::gpu::{Origin, Submission};

impl Session {
    /// Gives `None` if the event is skipped, as its context is unknown.
    pub(super) fn handle_gpu(&mut self, event: GpuEvent, mut fields: Fields<'_>, sink: &mut impl Sink) -> Option<()> {
        match event {
            GpuEvent::Context => self.gpus.declare(fields, &mut self.tracks, sink),
            GpuEvent::ContextName => self.gpus.context(fields.u8(), sink)?.name(&self.payload, sink),
            GpuEvent::Begin { queue, location, stacked } => {
                let (submission, context) = (self.submission(queue, &mut fields), fields.u8());
                let (site, stack) = (self.site(location, &mut fields, sink), self.stack(queue, stacked));
                let context = self.gpus.context(context, sink)?;
                let tid = if submission.tid == 0 { context.bound_tid } else { submission.tid };
                let submitter = self.tracks.of_thread(tid, &mut self.queries, sink);
                context.begin(submission, Origin { site, stack, submitter }, sink);
            }
            GpuEvent::End(queue) => {
                let submission = self.submission(queue, &mut fields);
                self.gpus.context(fields.u8(), sink)?.end(submission, sink);
            }
            GpuEvent::Time => self.gpus.add_time(fields, sink),
            GpuEvent::Calibration => {
                let (reading, time, elapsed_ns) = (fields.i64(), self.tracks.absolute(fields.i64()), fields.i64());
                self.gpus.context(fields.u8(), sink)?.clock.calibrate(reading, time, elapsed_ns);
            }
            GpuEvent::Sync => {
                let (reading, time) = (fields.i64(), self.tracks.absolute(fields.i64()));
                self.gpus.context(fields.u8(), sink)?.clock.synchronise(reading, time);
            }
            GpuEvent::Note => {
                let (note, value, _tid, query) = (fields.i64(), fields.f64(), fields.u32(), fields.u16());
                self.gpus.context(fields.u8(), sink)?.add_note(query, note, value, sink);
            }
            GpuEvent::NoteName => {
                let note = fields.i64();
                self.gpus.context(fields.u8(), sink)?.name_note(note, &self.payload, sink);
            }
        }
        Some(())
    }

    fn submission(&mut self, queue: Queue, fields: &mut Fields<'_>) -> Submission {
        Submission { time: self.tracks.advance_in(queue, fields.i64()), tid: fields.u32(), query: fields.u16() }
    }
}
