//! What each file, line and instruction cost: in samples, and in the zones that are declared there.

use std::collections::BTreeMap;
use std::hash::Hash;

use kymo_model::code::Code;
use kymo_model::system::Sample;
use kymo_model::{Catalog, Span, StackId};
use kymo_store::{Selection, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Progress;
use super::files::Roots;
use super::scan::pages;
use crate::{StatsCount, StatsQuery, StatsRow};

/// The cost of some code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// The samples in which it was innermost.
    pub own_samples: u64,
    /// Those in which it was anywhere, counted once each.
    pub samples: u64,
    /// The zones that are declared there.
    pub zones: u64,
    /// Their time, with recursion counted once.
    pub zone_ns: u64,
    /// Their time outside their children.
    pub self_ns: u64,
}

impl Cost {
    fn add_zones(&mut self, row: &StatsRow) {
        self.zones = self.zones.saturating_add(row.count);
        self.zone_ns = self.zone_ns.saturating_add(row.outer_ns);
        self.self_ns = self.self_ns.saturating_add(row.self_ns);
    }
}

/// The timer's samples and the zones of a span.
#[derive(Clone, Debug, Default)]
pub struct Costs {
    /// How many samples there are.
    pub samples: u64,
    stacks: FxHashMap<StackId, u64>,
    sites: Vec<StatsRow>,
    respelled: FxHashMap<String, String>,
}

impl Costs {
    /// Reads the samples in `span`. Zones come from summaries, where the trace has them.
    pub fn read<E>(trace: &Trace, roots: &Roots, span: Span, mut progress: impl Progress<(), E>) -> Result<Costs, E> {
        let query = StatsQuery { span, ..StatsQuery::default() };
        let mut zones = StatsCount::on(trace, &query, None);
        while !zones.go_on_for(StatsCount::MOMENT) {
            progress(zones.share() / 2.0, &())?;
        }
        let sites = zones.report().rows;
        let mut costs = Costs { sites, respelled: roots.respelled(trace.catalog()), ..Costs::default() };
        for (samples, share) in pages::<Sample>(trace, Selection::during(span)) {
            for sample in samples.iter().filter(|sample| !sample.blocking) {
                costs.samples += 1;
                *costs.stacks.entry(sample.stack).or_default() += 1;
            }
            progress(0.5 + share / 2.0, &())?;
        }
        Ok(costs)
    }

    /// The samples by some key. `keys` is given some code and whether it is a caller, and gives the keys that it lies
    /// in, innermost first, with none for a part that is of no interest.
    pub(super) fn samples_by<'a, Key: Copy + Eq + Hash, Keys: IntoIterator<Item = Option<Key>>>(
        &self,
        catalog: &'a Catalog,
        keys: impl Fn(&'a Code, bool) -> Keys,
    ) -> FxHashMap<Key, Cost> {
        let (mut costs, mut seen) = (FxHashMap::<Key, Cost>::default(), FxHashSet::default());
        for (&stack, &count) in &self.stacks {
            seen.clear();
            for (depth, code) in catalog.stack(stack).enumerate() {
                for (inlining, key) in keys(code, depth > 0).into_iter().enumerate() {
                    let Some(key) = key.filter(|&key| seen.insert(key)) else { continue };
                    let cost = costs.entry(key).or_default();
                    cost.samples += count;
                    cost.own_samples += if depth + inlining == 0 { count } else { 0 };
                }
            }
        }
        costs
    }

    /// The one spelling that stands for all of a file's.
    pub fn spelling<'a>(&'a self, file: &'a str) -> &'a str {
        self.respelled.get(file).map_or(file, String::as_str)
    }

    /// The cost of each file that has any, by its [spelling](Costs::spelling).
    pub fn files<'a>(&'a self, catalog: &'a Catalog) -> FxHashMap<&'a str, Cost> {
        let mut files = self.samples_by(catalog, |code, _| code.lines.iter().map(|it| Some(self.spelling(&it.file))));
        self.sites.iter().for_each(|row| files.entry(self.spelling(&row.file)).or_default().add_zones(row));
        files.remove("");
        files
    }

    /// The cost of each line of a file that has any. Line 0 has what lies on no known line.
    pub fn lines(&self, catalog: &Catalog, file: &str) -> BTreeMap<u32, Cost> {
        let file = self.spelling(file);
        let line_in = |own: &str, line: u32| (self.spelling(own) == file).then_some(line);
        let mut lines = self.samples_by(catalog, |code, _| code.lines.iter().map(|it| line_in(&it.file, it.line)));
        for row in self.sites.iter().filter(|row| self.spelling(&row.file) == file) {
            lines.entry(row.line).or_default().add_zones(row);
        }
        lines.into_iter().collect()
    }
}
