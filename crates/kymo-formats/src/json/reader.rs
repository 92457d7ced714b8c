//! What each phase of event means.

use std::path::Path;

use kymo_model::event::{FlowStep, Key, Scope};
use kymo_model::system::Sample;
use kymo_model::{AnomalyKind, Sink, Time};

use super::event::Event;
use super::ids::{self, Threads};
use super::numbers;
use super::stacks::Stacks;
use crate::Fault;
use crate::slices::phase::{Edge, Phase, binding, bound_step};
use crate::slices::{Notes, Slice, Slices, lanes_name, series_name};

pub struct Reader<'a, S> {
    pub sink: &'a mut S,
    pub slices: Slices,
    pub notes: Notes,
    /// The dotted key of the argument that is being read.
    pub path: Vec<u8>,
    pub stacks: Stacks,
    threads: Threads,
}

impl<'a, S: Sink> Reader<'a, S> {
    pub fn new(scratch: &Path, sink: &'a mut S) -> Reader<'a, S> {
        let (notes, path, stacks, threads) = Default::default();
        Reader { sink, slices: Slices::new(scratch), notes, path, stacks, threads }
    }

    pub fn finish(self) -> Result<(), Fault> {
        self.threads.finish(self.sink);
        self.stacks.finish(self.sink);
        self.slices.finish(self.sink)
    }

    pub fn skip(&mut self, what: &str) {
        self.sink.anomaly(AnomalyKind::SkippedRecords, what, 1, None);
    }

    /// None if it lacks a part that its phase needs.
    #[inline(always)]
    pub fn event(&mut self, event: &Event<'_>) -> Option<()> {
        let (&[letter], thread) = (event.ph.bare(), self.threads.ids(event)) else { return None };
        let time = numbers::time(event.ts.bare());
        match Phase::of(letter) {
            Some(Phase::Sample) if !(event.sf.is_absent() && event.stack.is_absent()) => self.sample(event)?,
            Some(Phase::Span { edge, nests }) => self.span(edge, nests, event, thread, time?)?,
            Some(Phase::Flow(step)) => self.flow(step, event, thread, time?)?,
            Some(Phase::Counter) => self.counter(event, thread.0, time?),
            Some(Phase::Metadata) => self.metadata(event, thread),
            Some(phase) => self.on_thread(phase, event, thread, time?)?,
            None => self.skip(&format!("events of phase {}", letter.escape_ascii())),
        }
        Some(())
    }

    /// Adds a stack and a flow to the notes, if the event has them.
    #[inline(always)]
    fn add_extras(&mut self, event: &Event<'_>) {
        if !(event.sf.0.is_empty() && event.stack.0.is_empty()) {
            self.stacks.of(self.sink, event).into_iter().for_each(|stack| self.notes.stack(stack));
        }
        if !event.bind_id.0.is_empty() {
            let [flows_in, flows_out] = [event.flow_in, event.flow_out].map(|it| matches!(it.bare(), b"true" | b"1"));
            if let Some((id, step)) = ids::id(event.bind_id).zip(bound_step(flows_in, flows_out)) {
                self.notes.flow(Key { space: 0, id }, step);
            }
        }
    }

    #[inline(always)]
    fn on_thread(&mut self, phase: Phase, event: &Event<'_>, thread: (u64, u64), time: Time) -> Option<()> {
        self.add_extras(event);
        let (track, name) = (self.threads.track(self.sink, thread), event.name.text());
        let (site, category) = (self.slices.site(self.sink, &name), self.slices.category(self.sink, &event.cat.text()));
        let slice = Slice { site, category, notes: &self.notes };
        match phase {
            Phase::Complete => {
                // Chrome leaves out the length of a zone that has not ended, and Perfetto writes -1.
                let length = if event.dur.is_absent() { -1000 } else { numbers::time(event.dur.bare())? };
                self.slices.complete(track, time, (length != -1000).then(|| time.saturating_add(length)), slice);
            }
            Phase::Begin => self.slices.begin(track, time, slice),
            Phase::End => self.slices.end(track, time, (!name.is_empty()).then_some(site), &self.notes),
            _ => match event.s.bare() {
                b"g" => self.slices.instant(track, time, Scope::Trace, slice),
                b"p" => self.slices.instant(track, time, Scope::Process, slice),
                _ => self.slices.instant(track, time, Scope::Thread, slice),
            },
        }
        Some(())
    }

    fn span(&mut self, edge: Edge, nests: bool, event: &Event<'_>, thread: (u64, u64), time: Time) -> Option<()> {
        self.add_extras(event);
        let (name, category_text) = (event.name.text(), event.cat.text());
        let (site, category) = (self.slices.site(self.sink, &name), self.slices.category(self.sink, &category_text));
        let key = ids::key(event, thread.0, (category, (!nests).then_some(site)))?;
        let slice = Slice { site, category, notes: &self.notes };
        match edge {
            Edge::Begin => {
                self.slices.span_begin(key, self.sink.async_lanes(thread.0, &lanes_name(&category_text)), time, slice);
            }
            Edge::End => self.slices.span_end(key, time, (!name.is_empty()).then_some(site), &self.notes),
            Edge::Instant => self.slices.span_instant(key, self.threads.track(self.sink, thread), time, slice),
        }
        Some(())
    }

    fn flow(&mut self, step: FlowStep, event: &Event<'_>, thread: (u64, u64), time: Time) -> Option<()> {
        let key = ids::key(event, thread.0, (event.cat.text(), event.name.text()))?;
        let binding = binding(step, event.bp.bare() == b"e");
        self.slices.flow(self.threads.track(self.sink, thread), time, key, step, binding);
        Some(())
    }

    fn counter(&mut self, event: &Event<'_>, pid: u64, time: Time) {
        let id = ids::number(event.id).map_or_else(|| event.id.string(), |id| id.to_string());
        let name = event.name.text();
        for (key, value) in event.args.members() {
            match numbers::float(value.bare()) {
                Some(value) => {
                    let plot = self.sink.plot(pid, &series_name(&name, id.as_bytes(), &key.text()));
                    self.slices.counter(plot, time, value);
                }
                None => self.skip("values of counters that are not numbers"),
            }
        }
    }

    fn metadata(&mut self, event: &Event<'_>, thread: (u64, u64)) {
        let name = Some(event.args.member("name")).filter(|name| !name.is_absent()).map(|name| name.string());
        match &*event.name.text() {
            b"process_name" => self.threads.process_names.extend(name.map(|name| (thread.0, name))),
            b"thread_name" => {
                self.threads.note(thread);
                self.threads.names.extend(name.map(|name| (thread, name)));
            }
            // These say how another viewer is to order its rows, and nothing of the program.
            b"process_sort_index" | b"thread_sort_index" => {}
            _ => self.skip("metadata other than names"),
        }
    }

    /// A `P` event, or an element of `samples`, which names no process.
    pub fn sample(&mut self, event: &Event<'_>) -> Option<()> {
        let ((pid, tid), time) = (self.threads.ids(event), numbers::time(event.ts.bare())?);
        let pid = if event.pid.is_absent() { self.threads.process_of(tid) } else { pid };
        let (track, stack) = (self.threads.track(self.sink, (pid, tid)), self.stacks.of(self.sink, event)?);
        self.slices.sample(Sample { track, time, stack, blocking: false });
        Some(())
    }
}
