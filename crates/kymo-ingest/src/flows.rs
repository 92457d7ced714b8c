//! Joins the steps of each flow into arrows.

use kymo_model::event::{Flow, FlowStep, Key};
use kymo_model::{AnomalyKind, Time, ZoneId};
use rustc_hash::FxHashMap;

use crate::anomalies::Anomalies;

/// Many sources never end a flow. When this many newer ones wait, the older are forgotten.
const GENERATION: usize = 900_000;

/// The latest step of each flow that may go on.
#[derive(Default)]
pub struct Flows {
    newer: FxHashMap<Key, (ZoneId, Time)>,
    older: FxHashMap<Key, (ZoneId, Time)>,
}

impl Flows {
    pub fn step(&mut self, key: Key, step: FlowStep, to: (ZoneId, Time), anomalies: &mut Anomalies) -> Option<Flow> {
        let newer = if step == FlowStep::End { self.newer.remove(&key) } else { self.newer.insert(key, to) };
        let from = newer.or_else(|| self.older.remove(&key));
        if self.newer.len() >= GENERATION {
            anomalies.add(AnomalyKind::TooManyFlows, "", self.older.len() as u64, None, Some(to.1));
            self.older = std::mem::take(&mut self.newer);
        }
        if from.is_none() && step == FlowStep::End {
            anomalies.on_track(AnomalyKind::UnmatchedFlow, to.0.track, to.1);
        }
        from.filter(|_| step != FlowStep::Begin).map(|from| Flow { from, to })
    }
}
