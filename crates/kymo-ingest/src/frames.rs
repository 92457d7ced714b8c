//! Makes frames of marks. One set's marks may come from several threads, so they wait a while and are sorted.

use kymo_model::{AnomalyKind, Frame, FrameSetId, Time};
use kymo_store::Writer;

use crate::anomalies::Anomalies;

/// With this many waiting, the older half are taken to be in order.
const MOST_WAITING: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// Between two frames of a continuous set.
    Boundary,
    Begin,
    End,
}

#[derive(Clone, Default)]
struct Set {
    last: Option<(Time, Mark)>,
    frames: u64,
}

#[derive(Default)]
pub struct Frames {
    waiting: Vec<(Time, FrameSetId, Mark)>,
    sets: Vec<Set>,
    count: u64,
}

impl Frames {
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn add(&mut self, set: FrameSetId, time: Time, mark: Mark, writer: &mut Writer, anomalies: &mut Anomalies) {
        self.waiting.push((time, set, mark));
        if self.waiting.len() >= MOST_WAITING {
            self.store_all_but(MOST_WAITING / 2, writer, anomalies);
        }
    }

    /// Stores the frames of all marks but the latest `kept`.
    pub fn store_all_but(&mut self, kept: usize, writer: &mut Writer, anomalies: &mut Anomalies) {
        self.waiting.sort_by_key(|(time, ..)| *time);
        for (mut time, id, mark) in self.waiting.drain(..self.waiting.len() - kept) {
            self.sets.resize(self.sets.len().max(id.0 as usize + 1), Set::default());
            let set = &mut self.sets[id.0 as usize];
            if let Some((last, _)) = set.last.filter(|(last, _)| time < *last) {
                anomalies.add(AnomalyKind::ClockWentBack, "frames", 1, None, Some(time));
                time = last;
            }
            match (set.last.replace((time, mark)), mark) {
                (Some((start, Mark::Boundary | Mark::Begin)), Mark::Boundary | Mark::End) => {
                    writer.push(Frame { set: id, number: set.frames, start, end: time });
                    set.frames += 1;
                    self.count += 1;
                }
                (Some((_, Mark::Begin)), Mark::Begin) | (_, Mark::End) => {
                    anomalies.add(AnomalyKind::UnmatchedFrame, "", 1, None, Some(time));
                }
                _ => {}
            }
        }
    }

    pub fn finish(&mut self, writer: &mut Writer, anomalies: &mut Anomalies) {
        self.store_all_but(0, writer, anomalies);
        for (time, _) in self.sets.iter().filter_map(|set| set.last).filter(|(_, mark)| *mark == Mark::Begin) {
            anomalies.add(AnomalyKind::UnmatchedFrame, "", 1, None, Some(time));
        }
    }
}
