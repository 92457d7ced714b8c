//! Sections: named stretches of a program's life, which belong to no thread and need not nest.

use kymo_model::{AnomalyKind, Sink, Time, TrackId};
use rustc_hash::FxHashMap;

use super::event::Fields;
use super::meaning::{SectionCategory, lossy};

#[derive(Default)]
pub(super) struct Sections {
    pid: u64,
    categories: FxHashMap<u16, SectionCategory>,
    /// The lane of each, unless it found none.
    open: FxHashMap<u32, Option<TrackId>>,
    /// A section can be left on another thread, whose events may come first.
    left_early: FxHashMap<u32, Time>,
}

impl Sections {
    pub fn new(pid: u64) -> Sections {
        Sections { pid, ..Sections::default() }
    }

    pub fn name_category(&mut self, number: u16, name: &[u8], sink: &mut impl Sink) {
        self.category(number, sink).name(number, &lossy(name), sink);
    }

    pub fn enter(&mut self, time: Time, mut fields: Fields<'_>, text: &[u8], sink: &mut impl Sink) {
        let id = fields.u32();
        let lane = self.category(fields.u16(), sink).enter(time, text, sink);
        self.open.insert(id, lane);
        if let Some(end) = self.left_early.remove(&id) {
            self.leave(end, id, sink);
        }
    }

    pub fn leave(&mut self, time: Time, id: u32, sink: &mut impl Sink) {
        match self.open.remove(&id) {
            Some(Some(lane)) => sink.end(lane, time),
            Some(None) => {}
            None => _ = self.left_early.insert(id, time),
        }
    }

    pub fn unpaired_count(&self) -> usize {
        self.open.len() + self.left_early.len()
    }

    pub fn finish(self, latest: Time, sink: &mut impl Sink) {
        self.open.into_values().flatten().for_each(|lane| sink.end_track(lane, latest));
        if !self.left_early.is_empty() {
            sink.anomaly(AnomalyKind::UnmatchedEnd, "sections", self.left_early.len() as u64, None);
        }
    }

    fn category(&mut self, number: u16, sink: &mut impl Sink) -> SectionCategory {
        *self.categories.entry(number).or_insert_with(|| SectionCategory::new(self.pid, number, "", sink))
    }
}
