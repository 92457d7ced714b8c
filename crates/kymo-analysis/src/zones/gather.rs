//! Fills a [`Tree`] from a trace, a stretch of time after another.

use std::collections::VecDeque;

use kymo_model::system::Allocation;
use kymo_model::{Catalog, CodeId, SiteId, Span, StackId, TrackId, TrackKind};
use kymo_store::{KeySet, LongAllocation, Selection, Table, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::tree::{Label, ROOT, Side, Tree, key_of};
use crate::explain::waits::{self, Wait};
use crate::paths::{Account, CallTree, PathId, Paths, call_tree};
use crate::samples::{functions_at, stack_counts};
use crate::stats::{Device, selected_tracks};

/// What a [`Tree`] adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The time in zones, on CPUs or on GPUs.
    Zones(Device),
    /// The timer's samples, by stack.
    Samples,
    /// The samples that were taken as threads blocked, by stack.
    WaitStacks,
    /// The time that threads did not run, by thread, open zones and reason.
    Waits,
    /// The bytes that were allocated, by pool and then by stack or, with none, by open zones.
    Allocations,
}

impl Source {
    /// The large tables that it reads, by which a long range is best divided.
    pub fn tables(self) -> &'static [Table] {
        match self {
            Source::Zones(_) => &[Table::ZONES],
            Source::Samples | Source::WaitStacks => &[Table::SAMPLES],
            Source::Waits => &[Table::ZONES, Table::TURNS, Table::LOCKS],
            Source::Allocations => &[Table::ZONES, Table::ALLOCATIONS, Table::LONG_ALLOCATIONS],
        }
    }

    /// Its tracks whose name holds `thread` in any case, or whose thread id that is.
    pub fn tracks(self, catalog: &Catalog, thread: Option<&str>) -> KeySet {
        let keys = selected_tracks(catalog, thread, false);
        if let Source::Zones(device) = self { device.among(catalog, keys) } else { keys }
    }
}

/// The labels that go before and after those of the zones.
type Ends = (usize, Option<usize>);

/// Something that is charged to the zones that were open on its track.
struct Mark {
    span: Span,
    /// What each of its nanoseconds amounts to.
    rate: u64,
    ends: Ends,
    is_counted: bool,
}

#[derive(Default)]
struct Marks {
    /// In the order of time.
    waiting: FxHashMap<TrackId, VecDeque<Mark>>,
    /// The amount and the count.
    charged: FxHashMap<(Ends, PathId), (u64, u64)>,
}

impl Account for Marks {
    fn call(&mut self, _: PathId) {}

    fn spend(&mut self, track: TrackId, path: PathId, span: Span) {
        let Some(marks) = self.waiting.get_mut(&track) else { return };
        while let Some(mark) = marks.front_mut().filter(|mark| mark.span.start < span.end) {
            let until = mark.span.end.min(span.end);
            let (amount, count) = self.charged.entry((mark.ends, path)).or_default();
            *amount = amount.saturating_add(Span::new(mark.span.start, until).duration().saturating_mul(mark.rate));
            *count += u64::from(!std::mem::replace(&mut mark.is_counted, true));
            mark.span.start = until;
            marks.pop_front_if(|mark| mark.span.start >= mark.span.end);
        }
    }
}

struct Gatherer<'a> {
    tree: &'a mut Tree,
    trace: &'a Trace,
    side: Side,
    sites: FxHashMap<SiteId, usize>,
    /// Innermost first.
    code: FxHashMap<CodeId, Vec<usize>>,
    /// The node of each stack, after a first label if it has one.
    stacks: FxHashMap<(Option<usize>, StackId), usize>,
}

impl Gatherer<'_> {
    fn site(&mut self, id: SiteId) -> usize {
        *self.sites.entry(id).or_insert_with(|| {
            let site = &self.trace.catalog().sites[id];
            let key = if self.tree.is_by_name { key_of(&site.name) } else { Label::key_of(self.trace.catalog(), id) };
            let (name, file, line) = (site.name.clone(), site.file.clone(), site.line);
            self.tree.label(key, || Label { key, name, file, line, site: (self.side == Side::New).then_some(id) })
        })
    }

    /// A label that is neither a zone nor a function.
    fn heading(&mut self, name: String) -> usize {
        self.tree.label(key_of((0u8, &name)), || Label { name, ..Label::default() })
    }

    /// The labels of a stack, outermost first.
    fn stack(&mut self, stack: StackId) -> Vec<usize> {
        let (catalog, mut labels) = (self.trace.catalog(), Vec::new());
        for id in catalog.calls(stack) {
            let code = &catalog.code[id];
            let label = |function: crate::samples::Function<'_>| {
                let key = if self.tree.is_by_name { key_of(&function.name) } else { key_of(&function) };
                self.tree.label(key, || {
                    let place = code.lines.iter().find(|it| it.function == function.name && !it.file.is_empty());
                    let (file, line) = place.map_or((function.image, 0), |it| (it.file.as_str(), it.line));
                    Label { key, name: function.name.to_string(), file: file.to_owned(), line, site: None }
                })
            };
            labels.extend(self.code.entry(id).or_insert_with(|| functions_at(code).map(label).collect()).iter());
        }
        labels.reverse();
        labels
    }

    /// The node of a path, or of as much of it as the tree has room for.
    fn node(&mut self, labels: impl IntoIterator<Item = usize>) -> usize {
        let mut node = ROOT;
        for label in labels {
            let Some(child) = self.tree.child(node, label) else { break };
            node = child;
        }
        node
    }

    fn charge_stack(&mut self, (first, stack): (Option<usize>, StackId), amount: u64, calls: u64) {
        let node = self.stacks.get(&(first, stack)).copied().unwrap_or_else(|| {
            let labels = self.stack(stack);
            let node = self.node(first.into_iter().chain(labels));
            *self.stacks.entry((first, stack)).or_insert(node)
        });
        self.tree.charge(node, self.side, amount, calls);
    }

    fn zones(&mut self, CallTree { paths, costs }: CallTree) {
        // Each path's node, and whether that is its own and not an ancestor's.
        let mut nodes = vec![(ROOT, true)];
        for ((parent, site), cost) in (1..).map_while(|path| paths.step(path)).zip(&costs[1..]) {
            let ((above, is_own), label) = (nodes[parent], self.site(site));
            let own = is_own.then(|| self.tree.child(above, label)).flatten();
            nodes.push((own.unwrap_or(above), own.is_some()));
            self.tree.charge(own.unwrap_or(above), self.side, cost.self_ns, own.map_or(0, |_| cost.calls));
        }
    }

    fn samples(&mut self, Selection { span, keys }: Selection, blocking: bool) {
        let selection = Selection { span: Span::new(span.start, span.end - 1), keys };
        for ((_, stack), count) in stack_counts(self.trace, &selection, blocking) {
            self.charge_stack((None, stack), count, 0);
        }
    }

    fn marks(&mut self, span: Span, mut marks: Marks) {
        let (mut paths, tracks) = (Paths::default(), Vec::from_iter(marks.waiting.keys().copied()));
        paths.sweep(self.trace, &Selection { span, keys: tracks.iter().copied().collect() }, 0, &mut marks);
        tracks.into_iter().for_each(|track| marks.spend(track, Paths::ROOT, span));
        for (((first, last), path), (amount, count)) in marks.charged {
            let zones: Vec<usize> = paths.sites(path).map(|site| self.site(site)).collect();
            let node = self.node([first].into_iter().chain(zones.into_iter().rev()).chain(last));
            self.tree.charge(node, self.side, amount, count);
        }
    }

    fn waits(&mut self, Selection { span, keys }: Selection) {
        let (trace, mut marks) = (self.trace, Marks::default());
        let threads =
            trace.catalog().tracks.iter().filter(|(_, it)| matches!(it.kind, TrackKind::Thread | TrackKind::Fiber));
        let tracks: Vec<TrackId> = threads.map(|(id, _)| id).filter(|id| keys.contains(id.0)).collect();
        let mut reasons = FxHashMap::default();
        // A look back tells the waits that begin here from those that go on.
        for (id, waits) in waits::of_tracks(trace, &tracks, Span::new(span.start - 1, span.end)) {
            let thread = self.heading(trace.catalog().tracks[id].name.clone());
            for (stretch, wait) in waits {
                let reason = *reasons.entry(wait).or_insert_with(|| Some(self.heading(reason(wait)?)));
                if reason.is_some() && stretch.end > span.start {
                    let is_counted = stretch.start < span.start;
                    let mark = Mark { span: stretch.intersection(span), rate: 1, ends: (thread, reason), is_counted };
                    marks.waiting.entry(id).or_default().push_back(mark);
                }
            }
        }
        self.marks(span, marks);
    }

    fn allocations(&mut self, Selection { span, keys }: Selection) {
        let (trace, mut marks) = (self.trace, Marks::default());
        let (mut pools, mut stacks) = (FxHashMap::default(), FxHashMap::<_, (u64, u64)>::default());
        visit_allocations(
            trace,
            Span::new(span.start, span.end - 1),
            |&Allocation { pool, size, allocated, .. }| {
                if !keys.contains(allocated.track.0) {
                    return;
                }
                let name = || format!("pool {}", trace.catalog().pools[pool].name);
                let pool = *pools.entry(pool).or_insert_with(|| self.heading(name()));
                if let Some(stack) = allocated.stack {
                    let (bytes, count) = stacks.entry((pool, stack)).or_default();
                    (*bytes, *count) = (bytes.saturating_add(size), *count + 1);
                } else {
                    let span = Span::new(allocated.time, allocated.time + 1);
                    let mark = Mark { span, rate: size, ends: (pool, None), is_counted: false };
                    marks.waiting.entry(allocated.track).or_default().push_back(mark);
                }
            },
        );
        for ((pool, stack), (bytes, count)) in stacks {
            self.charge_stack((Some(pool), stack), bytes, count);
        }
        marks.waiting.values_mut().for_each(|marks| marks.make_contiguous().sort_by_key(|mark| mark.span.start));
        self.marks(span, marks);
    }
}

/// Time whose events were lost is no wait.
fn reason(wait: Wait<'_>) -> Option<String> {
    Some(match wait {
        Wait::Lost => return None,
        Wait::Recorder => "waiting for the recorder".into(),
        Wait::Gc => "paused by the collector".into(),
        Wait::Lock(name) => format!("waiting for lock {name}"),
        Wait::Runnable => "waiting for a core".into(),
        Wait::Blocked => "blocked".into(),
    })
}

/// Visits each allocation that was made in `span` once. One that lived on comes without its free.
pub(super) fn visit_allocations(trace: &Trace, span: Span, mut visit: impl FnMut(&Allocation)) {
    let (selection, is_inside) = (Selection::during(span), |it: &&Allocation| span.contains(it.allocated.time));
    trace.visit_pages(trace.roots(Table::ALLOCATIONS), &selection, |page: &Vec<Allocation>| {
        page.iter().filter(is_inside).for_each(&mut visit);
    });
    trace.visit_pages(trace.roots(Table::LONG_ALLOCATIONS), &selection, |page: &Vec<LongAllocation>| {
        page.iter().map(|long| &long.0).filter(|it| it.freed.is_none()).filter(is_inside).for_each(&mut visit);
    });
}

impl Label {
    /// The key of a site's zones, which it shares with the sites that are described alike.
    pub fn key_of(catalog: &Catalog, site: SiteId) -> u64 {
        let site = &catalog.sites[site];
        key_of((&site.name, &site.file, site.line))
    }
}

impl Tree {
    /// Adds what some tracks did in each of `spans`, from its start to just before its end. Memory grows with the rows
    /// of one span, so a long range should come in pieces. After each few, `report` is told the share that is done.
    pub fn gather<E>(
        &mut self,
        (trace, side): (&Trace, Side),
        source: Source,
        tracks: &KeySet,
        spans: &[Span],
        mut report: impl FnMut(f64, &Tree) -> Result<(), E>,
    ) -> Result<(), E> {
        let (sites, code, stacks) = Default::default();
        let mut gatherer = Gatherer { tree: self, trace, side, sites, code, stacks };
        let select = |&span: &Span| Selection { span, keys: tracks.clone() };
        let at_once = if matches!(source, Source::Zones(_)) { rayon::current_num_threads().min(8) } else { 1 };
        for (index, some) in spans.chunks(at_once).enumerate() {
            match source {
                Source::Zones(_) => {
                    let trees: Vec<CallTree> = some.par_iter().map(|span| call_tree(trace, &select(span))).collect();
                    trees.into_iter().for_each(|tree| gatherer.zones(tree));
                }
                Source::Samples => gatherer.samples(select(&some[0]), false),
                Source::WaitStacks => gatherer.samples(select(&some[0]), true),
                Source::Waits => gatherer.waits(select(&some[0])),
                Source::Allocations => gatherer.allocations(select(&some[0])),
            }
            report((index * at_once + some.len()) as f64 / spans.len() as f64, gatherer.tree)?;
        }
        Ok(())
    }
}
