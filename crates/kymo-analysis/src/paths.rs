//! Where time went, by the path of zones that were open.

use kymo_model::{SiteId, Span, Time, TrackId};
use kymo_store::zones::Run;
use kymo_store::{Selection, Trace};
use rustc_hash::FxHashMap;

use crate::ordered;

/// A path of sites, by its place in [`Paths`]. A path's place is after its parent's.
pub type PathId = usize;

/// The distinct paths that have been met.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    /// The parent and site of each but the root.
    steps: Vec<(PathId, SiteId)>,
    ids: FxHashMap<(u32, SiteId), u32>,
}

impl Paths {
    /// The path with no zone open.
    pub const ROOT: PathId = 0;

    /// How many there are, with the root.
    pub fn count(&self) -> usize {
        self.steps.len() + 1
    }

    /// A path's parent and innermost site, unless it is the root.
    pub fn step(&self, path: PathId) -> Option<(PathId, SiteId)> {
        self.steps.get(path.checked_sub(1)?).copied()
    }

    /// A path's sites, innermost first.
    pub fn sites(&self, path: PathId) -> impl Iterator<Item = SiteId> {
        std::iter::successors(self.step(path), |&(parent, _)| self.step(parent)).map(|(_, site)| site)
    }

    /// Given each path's own amount, gives each path's with its descendants'.
    pub fn totals(&self, own: impl Iterator<Item = u64>) -> Vec<u64> {
        let mut totals: Vec<u64> = own.chain(std::iter::repeat(0)).take(self.count()).collect();
        for (index, &(parent, _)) in self.steps.iter().enumerate().rev() {
            totals[parent] = totals[parent].saturating_add(totals[index + 1]);
        }
        totals
    }

    #[inline]
    fn child(&mut self, parent: PathId, site: SiteId) -> PathId {
        *self.ids.entry((parent as u32, site)).or_insert_with(|| {
            self.steps.push((parent, site));
            self.steps.len() as u32
        }) as PathId
    }

    /// Tells `account` of every moment of the selection's span, on each of its tracks that has zones near it.
    /// Zones at less than `least_depth` are passed over.
    pub fn sweep(&mut self, trace: &Trace, selection: &Selection, least_depth: u16, account: &mut impl Account) {
        let mut sweeps: FxHashMap<TrackId, Sweep> = FxHashMap::default();
        for held in ordered::runs(trace, selection.clone()) {
            let (run, span) = (held.run(), selection.span);
            let new = || Sweep { track: run.track(), span, now: span.start, open: Vec::new(), next_ordinal: 0 };
            sweeps.entry(run.track()).or_insert_with(new).add(&run, least_depth, self, account);
        }
        for mut sweep in sweeps.into_values() {
            sweep.advance(0, selection.span.end, account);
        }
    }
}

/// What a [sweep](Paths::sweep) reports to.
pub trait Account {
    /// A zone with this path began.
    fn call(&mut self, path: PathId);
    /// This path was innermost on the track for all of `span`. Each track's spans come in order.
    fn spend(&mut self, track: TrackId, path: PathId, span: Span);
}

struct Open {
    ordinal: u64,
    depth: u16,
    end: Time,
    path: PathId,
}

/// How far one track has been accounted for.
struct Sweep {
    track: TrackId,
    span: Span,
    now: Time,
    open: Vec<Open>,
    next_ordinal: u64,
}

impl Sweep {
    #[inline]
    fn spend(&mut self, path: PathId, until: Time, account: &mut impl Account) {
        if until > self.now {
            account.spend(self.track, path, Span::new(std::mem::replace(&mut self.now, until), until));
        }
    }

    /// Closes the zones at `depth` and deeper, goes on to `time`, and gives the path there.
    #[inline]
    fn advance(&mut self, depth: u16, time: Time, account: &mut impl Account) -> PathId {
        while let Some(closed) = self.open.pop_if(|open| open.depth >= depth) {
            self.spend(closed.path, closed.end.min(time), account);
        }
        let path = self.open.last().map_or(Paths::ROOT, |open| open.path);
        self.spend(path, time, account);
        path
    }

    fn add(&mut self, run: &Run<'_>, least_depth: u16, paths: &mut Paths, account: &mut impl Account) {
        let Span { start, end } = self.span;
        for (ordinal, zone) in (run.head.first.ordinal..).zip(run.zones).take_while(|(_, zone)| zone.start < end) {
            if ordinal < self.next_ordinal {
                // A long zone and its place-holder: the later end is the true one.
                let same = self.open.iter_mut().rfind(|open| open.ordinal == ordinal);
                same.into_iter().for_each(|open| open.end = open.end.max(zone.end));
            } else if zone.end >= start && zone.depth >= least_depth {
                let path = paths.child(self.advance(zone.depth, zone.start, account), zone.site);
                if zone.start >= start {
                    account.call(path);
                }
                self.open.push(Open { ordinal, depth: zone.depth, end: zone.end, path });
                self.next_ordinal = ordinal + 1;
            }
        }
    }
}

/// One path's share of a [`CallTree`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PathCost {
    /// How many zones with this path began in the span, before its end.
    pub calls: u64,
    /// For how much of the span it was innermost. The root's is 0.
    pub self_ns: u64,
}

/// The zones of a selection, merged by path.
#[derive(Clone, Debug, Default)]
pub struct CallTree {
    /// The paths.
    pub paths: Paths,
    /// By path.
    pub costs: Vec<PathCost>,
}

/// The entry at `index`, which is added if need be.
#[inline]
pub(crate) fn grown<T: Default>(entries: &mut Vec<T>, index: usize) -> &mut T {
    if index >= entries.len() {
        entries.resize_with(index + 1, T::default);
    }
    &mut entries[index]
}

impl Account for Vec<PathCost> {
    #[inline]
    fn call(&mut self, path: PathId) {
        grown(self, path).calls += 1;
    }

    #[inline]
    fn spend(&mut self, _: TrackId, path: PathId, span: Span) {
        let cost = grown(self, path);
        cost.self_ns = cost.self_ns.wrapping_add(span.duration());
    }
}

/// Merges the selected zones by path, cut to the selection's span. It reads every one of them.
pub fn call_tree(trace: &Trace, selection: &Selection) -> CallTree {
    let mut tree = CallTree::default();
    tree.paths.sweep(trace, selection, 0, &mut tree.costs);
    tree.costs.resize(tree.paths.count(), PathCost::default());
    tree.costs[Paths::ROOT] = PathCost::default();
    tree
}
