//! A [`Tree`] laid out as a flame graph, with no more boxes than a screen can show.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::tree::{Label, ROOT, Tree};

/// A box narrower than this share of the graph is left out.
const LEAST_SHARE: f64 = 1.0 / 4000.0;
const MOST_BOXES: usize = 10_000;

/// How to look at a tree.
#[derive(Clone, Debug)]
pub struct FlameView {
    /// Whether the first level is what was innermost, with its callers under it.
    pub bottom_up: bool,
    /// The [keys](Label::key) on the way to the box that fills the width.
    pub focus: Vec<u64>,
    /// What the amounts of each [side](super::Side) are multiplied by.
    pub scales: [f64; 2],
}

/// One box. Its width is the sum of its two totals.
#[derive(Clone, Debug, PartialEq)]
pub struct FlameBox<'a> {
    /// What it stands for. The root's has no name.
    pub label: &'a Label,
    /// The place of the box above it, which is an earlier one. The root's is its own.
    pub parent: usize,
    /// By side, with what lies under it.
    pub total: [f64; 2],
    /// By side, without.
    pub own: [f64; 2],
    /// How many zones, waits or allocations it stands for.
    pub calls: u64,
}

/// A flame graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Flame<'a> {
    /// The root, the boxes on the way to the focus, and then those under it. The wider of two siblings comes first.
    pub boxes: Vec<FlameBox<'a>>,
    /// The place of the focus, or of as much of it as the tree has.
    pub focus: usize,
}

/// Some of a box: the node that gives its label, and the node whose amounts it has. They differ only bottom-up.
type Part = (usize, usize);

struct Layout<'a> {
    tree: &'a Tree,
    view: &'a FlameView,
    totals: Vec<[u64; 2]>,
    /// Every node but the root, in the order of their parents.
    by_parent: Vec<usize>,
}

impl<'a> Layout<'a> {
    /// The parts of the boxes under one part.
    fn below(&self, (node, counted): Part) -> Vec<Part> {
        let nodes = &self.tree.nodes;
        if !self.view.bottom_up {
            let first = self.by_parent.partition_point(|&child| nodes[child].parent < node);
            let children = self.by_parent[first..].iter().take_while(|&&child| nodes[child].parent == node);
            children.map(|&child| (child, child)).collect()
        } else if node == ROOT {
            (1..nodes.len()).map(|node| (node, node)).collect()
        } else {
            Vec::from_iter(Some((nodes[node].parent, counted)).filter(|&(parent, _)| parent != ROOT))
        }
    }

    fn boxed(&self, parent: usize, parts: &[Part]) -> FlameBox<'a> {
        let nodes = &self.tree.nodes;
        let label = &self.tree.labels[nodes[parts[0].0].label];
        let mut sum = FlameBox { label, parent, total: [0.0; 2], own: [0.0; 2], calls: 0 };
        for &(node, counted) in parts {
            let total = if self.view.bottom_up && node != ROOT { nodes[counted].own } else { self.totals[node] };
            for (side, scale) in self.view.scales.into_iter().enumerate() {
                sum.total[side] += total[side] as f64 * scale;
                sum.own[side] += if node == counted { nodes[node].own[side] as f64 * scale } else { 0.0 };
            }
            sum.calls += nodes[counted].calls;
        }
        sum
    }

    /// The parts under some, by label.
    fn children(&self, parts: &[Part]) -> impl Iterator<Item = Vec<Part>> + use<> {
        let below = parts.iter().flat_map(|&part| self.below(part));
        let groups = below.into_group_map_by(|&(node, _)| self.tree.labels[self.tree.nodes[node].label].key);
        groups.into_iter().sorted_unstable_by_key(|(key, _)| *key).map(|(_, parts)| parts)
    }
}

fn width(it: &FlameBox<'_>) -> f64 {
    it.total[0] + it.total[1]
}

impl Tree {
    /// Lays out the widest boxes.
    pub fn flame<'a>(&'a self, view: &'a FlameView) -> Flame<'a> {
        let by_parent = (1..self.nodes.len()).sorted_by_key(|&node| self.nodes[node].parent).collect();
        let layout = Layout { tree: self, view, totals: self.totals(), by_parent };
        let mut parts = vec![(ROOT, ROOT)];
        let mut boxes = vec![layout.boxed(0, &parts)];
        for &key in &view.focus {
            let children = layout.children(&parts).map(|parts| (layout.boxed(boxes.len() - 1, &parts), parts));
            let found = children.into_iter().find(|(child, _)| child.label.key == key && width(child) > 0.0);
            let Some((child, its_parts)) = found else { break };
            boxes.push(child);
            parts = its_parts;
        }

        let focus = boxes.len() - 1;
        let (least, mut waiting) = (width(&boxes[focus]) * LEAST_SHARE, BinaryHeap::new());
        while boxes.len() < focus + MOST_BOXES {
            for child in layout.children(&parts) {
                let width = width(&layout.boxed(0, &child));
                // The bits of a positive double sort as it does. Among equals, the higher box goes first.
                waiting.extend((width > least).then(|| (width.to_bits(), Reverse(boxes.len() - 1), child)));
            }
            let Some((_, Reverse(parent), widest)) = waiting.pop() else { break };
            boxes.push(layout.boxed(parent, &widest));
            parts = widest;
        }
        Flame { boxes, focus }
    }
}
