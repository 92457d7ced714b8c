use kymo_model::{Anomaly, AnomalyKind, Time, TrackId};
use kymo_store::{Definition, Writer};

/// Past this many, new subjects are counted under their kind alone.
const MOST_SUBJECTS: usize = 256;

struct Counter {
    kind: AnomalyKind,
    anomaly: Anomaly,
    stored_count: u64,
}

/// A counter for each kind and subject of anomaly.
#[derive(Default)]
pub struct Anomalies(Vec<Counter>);

impl Anomalies {
    #[cold]
    pub fn add(&mut self, kind: AnomalyKind, subject: &str, count: u64, track: Option<TrackId>, time: Option<Time>) {
        match self.0.iter().position(|counter| counter.kind == kind && counter.anomaly.subject == subject) {
            Some(index) => self.0[index].anomaly.count = self.0[index].anomaly.count.saturating_add(count),
            None if count == 0 => {}
            None if self.0.len() >= MOST_SUBJECTS && !subject.is_empty() => self.add(kind, "", count, track, time),
            None => {
                let anomaly = Anomaly { first_time: time, first_track: track, ..Anomaly::new(kind, subject, count) };
                self.0.push(Counter { kind, anomaly, stored_count: 0 });
            }
        }
    }

    /// Counts one occurrence on a track.
    pub fn on_track(&mut self, kind: AnomalyKind, track: TrackId, time: Time) {
        self.add(kind, "", 1, Some(track), Some(time));
    }

    pub fn store_changes(&mut self, writer: &mut Writer) {
        for counter in self.0.iter_mut().filter(|counter| counter.stored_count != counter.anomaly.count) {
            counter.stored_count = counter.anomaly.count;
            writer.define(Definition::Anomaly(counter.anomaly.clone()));
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Anomaly> {
        self.0.iter().map(|counter| &counter.anomaly)
    }
}
