//! Amounts by call path, whatever the steps of a path are: zones, functions, threads or kinds of wait.

use std::hash::{DefaultHasher, Hash, Hasher};

use kymo_model::SiteId;
use rustc_hash::FxHashMap;

/// A path beyond these many counts towards its nearest ancestor among them.
const MOST_NODES: usize = 1 << 20;
pub(super) const ROOT: usize = 0;

/// One step of a path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// Stands for it in any tree, so it outlasts the growth of a live trace. A double can hold it.
    pub key: u64,
    /// What it is called.
    pub name: String,
    /// Its source file, or else its image, or empty.
    pub file: String,
    /// A line in that file, or 0.
    pub line: u32,
    /// For a zone of the trace that is not the baseline, one of its sites.
    pub site: Option<SiteId>,
}

pub(super) fn key_of(identity: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    hasher.finish() >> (u64::BITS - f64::MANTISSA_DIGITS)
}

/// Which of two compared traces an amount belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The trace itself.
    New,
    /// The one that it is compared with.
    Base,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    /// Always an earlier node.
    pub parent: usize,
    pub label: usize,
    /// By [`Side`].
    pub own: [u64; 2],
    pub calls: u64,
}

/// What one label, or one edge between two, accounts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost<'a> {
    /// Whose it is.
    pub label: &'a Label,
    /// With what it calls. Recursion counts once.
    pub total: u64,
    /// Without.
    pub own: u64,
    /// How many zones, waits or allocations began there.
    pub calls: u64,
}

/// Nanoseconds, samples or bytes, by path.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    pub(super) labels: Vec<Label>,
    /// Whether a name alone tells labels apart.
    pub(super) is_by_name: bool,
    label_ids: FxHashMap<u64, usize>,
    node_ids: FxHashMap<(usize, usize), usize>,
}

impl Default for Tree {
    fn default() -> Tree {
        let (label_ids, node_ids) = Default::default();
        Tree { nodes: vec![Node::default()], labels: vec![Label::default()], is_by_name: false, label_ids, node_ids }
    }
}

impl Tree {
    /// A tree for two traces. It goes by names alone, since lines and files move from one build to the next.
    pub fn for_comparison() -> Tree {
        Tree { is_by_name: true, ..Tree::default() }
    }

    /// Whether it has so many paths that further ones count towards their callers.
    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MOST_NODES
    }

    /// The sum of all that it holds of the trace itself.
    pub fn total(&self) -> u64 {
        self.nodes.iter().fold(0, |sum, node| sum.saturating_add(node.own[0]))
    }

    pub(super) fn label(&mut self, key: u64, describe: impl FnOnce() -> Label) -> usize {
        *self.label_ids.entry(key).or_insert_with(|| {
            self.labels.push(Label { key, ..describe() });
            self.labels.len() - 1
        })
    }

    /// The node under `parent` with this label, unless there is no room for it.
    pub(super) fn child(&mut self, parent: usize, label: usize) -> Option<usize> {
        if self.is_full() {
            return self.node_ids.get(&(parent, label)).copied();
        }
        Some(*self.node_ids.entry((parent, label)).or_insert_with(|| {
            self.nodes.push(Node { parent, label, ..Node::default() });
            self.nodes.len() - 1
        }))
    }

    pub(super) fn charge(&mut self, node: usize, side: Side, amount: u64, calls: u64) {
        let node = &mut self.nodes[node];
        node.own[side as usize] = node.own[side as usize].saturating_add(amount);
        node.calls += if side == Side::New { calls } else { 0 };
    }

    /// Each node's amounts with its descendants'.
    pub(super) fn totals(&self) -> Vec<[u64; 2]> {
        let mut totals: Vec<[u64; 2]> = self.nodes.iter().map(|node| node.own).collect();
        for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
            totals[node.parent] = [0, 1].map(|side| totals[node.parent][side].saturating_add(totals[index][side]));
        }
        totals
    }

    /// The nodes in depth-first order, each with how many its subtree has.
    pub(super) fn depth_first(&self) -> Vec<(usize, usize)> {
        let mut sizes = vec![1; self.nodes.len()];
        self.nodes.iter().enumerate().skip(1).rev().for_each(|(index, node)| sizes[node.parent] += sizes[index]);
        let (mut order, mut next_place) = (vec![(ROOT, sizes[ROOT]); sizes.len()], vec![1; sizes.len()]);
        for (index, node) in self.nodes.iter().enumerate().skip(1) {
            let place = next_place[node.parent];
            next_place[node.parent] += sizes[index];
            (order[place], next_place[index]) = ((index, sizes[index]), place + 1);
        }
        order
    }

    /// Adds up nodes by the label that `row_of` gives for a node's parent's label and its own. The greatest is first.
    fn costs(&self, row_of: impl Fn(usize, usize) -> Option<usize>) -> Vec<Cost<'_>> {
        let totals = self.totals();
        // With each, where the last subtree that it counted ends.
        let mut rows: FxHashMap<usize, (Cost<'_>, usize)> = FxHashMap::default();
        for (place, (index, size)) in self.depth_first().into_iter().enumerate().skip(1) {
            let node = &self.nodes[index];
            let Some(row) = row_of(self.nodes[node.parent].label, node.label) else { continue };
            let nothing = Cost { label: &self.labels[row], total: 0, own: 0, calls: 0 };
            let (cost, counted_until) = rows.entry(row).or_insert((nothing, 0));
            (cost.own, cost.calls) = (cost.own.saturating_add(node.own[0]), cost.calls + node.calls);
            if place >= *counted_until {
                (cost.total, *counted_until) = (cost.total.saturating_add(totals[index][0]), place + size);
            }
        }
        let mut costs: Vec<Cost<'_>> =
            rows.into_values().map(|(cost, _)| cost).filter(|cost| cost.total > 0 || cost.calls > 0).collect();
        costs.sort_unstable_by_key(|cost| (std::cmp::Reverse(cost.total), &cost.label.name, cost.label.key));
        costs
    }

    /// Every label's cost, the greatest first.
    pub fn ranking(&self) -> Vec<Cost<'_>> {
        self.costs(|_, label| Some(label))
    }

    /// A label's cost, by what called it. Where nothing did, the caller has no name and the key 0.
    pub fn callers(&self, key: u64) -> Vec<Cost<'_>> {
        self.costs(|caller, label| (self.labels[label].key == key).then_some(caller))
    }

    /// The cost of what a label called.
    pub fn callees(&self, key: u64) -> Vec<Cost<'_>> {
        self.costs(|caller, label| (self.labels[caller].key == key).then_some(label))
    }
}
