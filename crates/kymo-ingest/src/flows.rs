//! Joins the steps of each flow into arrows.

use kymo_model::event::{Flow, FlowStep, Key};
use kymo_model::{AnomalyKind, Time, ZoneId};
use rustc_hash::FxHashMap;

use crate::anomalies::Anomalies;

/// Many sources never end a flow. When this many newer ones wait, the older are forgotten.
const GENERATION: usize = 900_000;
/// The same for those that have had a branch. Most get no other.
const BRANCHED_GENERATION: usize = 28_000;

/// The latest step of each flow that may go on.
#[derive(Default)]
pub struct Flows {
    newer: FxHashMap<Key, (ZoneId, Time)>,
    older: FxHashMap<Key, (ZoneId, Time)>,
    /// The newer first.
    branched: [FxHashMap<Key, (ZoneId, Time)>; 2],
}

impl Flows {
    pub fn step(&mut self, key: Key, step: FlowStep, to: (ZoneId, Time), anomalies: &mut Anomalies) -> Option<Flow> {
        let is_last = matches!(step, FlowStep::End | FlowStep::Branch);
        let newer = if is_last { self.newer.remove(&key) } else { self.newer.insert(key, to) };
        let others = [&mut self.older].into_iter().chain(&mut self.branched);
        let from = newer.or_else(|| others.filter(|flows| !flows.is_empty()).find_map(|flows| flows.remove(&key)));
        self.branched[0].extend(from.filter(|_| step == FlowStep::Branch).map(|from| (key, from)));
        if self.branched[0].len() >= BRANCHED_GENERATION {
            self.branched[1] = std::mem::take(&mut self.branched[0]);
        }
        if self.newer.len() >= GENERATION {
            anomalies.add(AnomalyKind::TooManyFlows, "", self.older.len() as u64, None, Some(to.1));
            self.older = std::mem::take(&mut self.newer);
        }
        if from.is_none() && is_last {
            anomalies.on_track(AnomalyKind::UnmatchedFlow, to.0.track, to.1);
        }
        from.filter(|_| step != FlowStep::Begin).map(|from| Flow { from, to })
    }
}
