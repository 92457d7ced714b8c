use serde::{Deserialize, Serialize};

/// A set of ids, such as the tracks that a page holds. Kept as sorted runs, since ids that are used together are
/// mostly given out together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeySet(Vec<(u32, u32)>);

impl KeySet {
    /// Every id.
    pub fn all() -> KeySet {
        KeySet(vec![(0, u32::MAX)])
    }

    fn from_runs(mut runs: Vec<(u32, u32)>) -> KeySet {
        runs.sort_unstable();
        runs.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        runs.shrink_to_fit();
        KeySet(runs)
    }

    pub(crate) fn union<'a>(sets: impl Iterator<Item = &'a KeySet>) -> KeySet {
        KeySet::from_runs(sets.flat_map(|set| &set.0).copied().collect())
    }

    /// The first run that reaches `key` or lies beyond it.
    fn run_from(&self, key: u32) -> Option<&(u32, u32)> {
        self.0.get(self.0.partition_point(|run| run.1 < key))
    }

    /// Whether it holds `key`.
    pub fn contains(&self, key: u32) -> bool {
        self.run_from(key).is_some_and(|run| run.0 <= key)
    }

    /// Whether the two share an id.
    pub fn intersects(&self, other: &KeySet) -> bool {
        self.0.iter().any(|&(first, last)| other.run_from(first).is_some_and(|run| run.0 <= last))
    }

    /// Whether it holds all of `other`.
    pub fn covers(&self, other: &KeySet) -> bool {
        other.0.iter().all(|&(first, last)| self.run_from(first).is_some_and(|run| run.0 <= first && last <= run.1))
    }
}

impl<Id: Into<u32>> FromIterator<Id> for KeySet {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> KeySet {
        let mut runs: Vec<(u32, u32)> = Vec::new();
        for id in ids.into_iter().map(Into::into) {
            if runs.last() != Some(&(id, id)) {
                runs.push((id, id));
            }
        }
        KeySet::from_runs(runs)
    }
}
