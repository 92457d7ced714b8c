//! Flame graphs, and callers and callees: two views of one tree of call paths.

use std::collections::HashMap;
use std::sync::Arc;

use kymo_analysis::Device;
use kymo_analysis::timeline::slices;
use kymo_analysis::zones::{Cost, FlameView, Label, Side, Source, Tree};
use kymo_model::{Catalog, SiteId, Span};
use kymo_store::{Selection, Trace};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{part, span_or_all};
use crate::api::inspect::brief;
use crate::api::time::TimeSpan;
use crate::api::work::{Stop, Work};
use crate::session::{Session, revision};

const MOST_ROWS: usize = 2000;
/// A tree of more stretches than this takes long enough for the first, short ones to be shown at once.
const FEW_STRETCHES: usize = 10;

#[derive(Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) enum TreeSource {
    Zones,
    Gpu,
    Samples,
    Waits,
    WaitStacks,
    Allocations,
}

impl From<TreeSource> for Source {
    fn from(source: TreeSource) -> Source {
        match source {
            TreeSource::Zones => Source::Zones(Device::Cpu),
            TreeSource::Gpu => Source::Zones(Device::Gpu),
            TreeSource::Samples => Source::Samples,
            TreeSource::Waits => Source::Waits,
            TreeSource::WaitStacks => Source::WaitStacks,
            TreeSource::Allocations => Source::Allocations,
        }
    }
}

#[derive(Deserialize, TS)]
struct TreeScope {
    source: TreeSource,
    /// Null for the whole trace.
    span: Option<TimeSpan>,
    /// Part of the names of the tracks that count.
    thread: String,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct FlameRequest {
    scope: TreeScope,
    bottom_up: bool,
    /// The keys of the labels on the way to the box that fills the width.
    focus: Vec<u64>,
}

#[derive(Serialize, TS)]
struct LabelInfo {
    key: u64,
    name: String,
    file: String,
    line: u32,
    site: Option<u32>,
    colour: Option<u32>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct FlameGraph {
    labels: Vec<LabelInfo>,
    /// The root comes first, a parent before its children, and the wider of two siblings before the other.
    boxes: Vec<FlameBoxInfo>,
    /// The box that fills the width. Those before it lead to it.
    focus: usize,
    /// Whether there were too many paths to keep apart.
    is_full: bool,
}

#[derive(Serialize, TS)]
struct FlameBoxInfo {
    label: usize,
    parent: usize,
    /// In the trace, and in its baseline.
    total: [f64; 2],
    own: [f64; 2],
    calls: u64,
}

#[derive(Deserialize, TS)]
pub(super) struct CallsRequest {
    scope: TreeScope,
    filter: String,
    /// Whose callers and callees to give: a label's, or else a site's, or else those of the first row.
    key: Option<u64>,
    site: Option<u32>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Calls {
    total: u64,
    /// The time that a sample stands for, if the trace says.
    period_ns: Option<u64>,
    /// The costliest, and how many match the filter.
    rows: Vec<CostInfo>,
    matches: usize,
    chosen: Option<CostInfo>,
    callers: Vec<CostInfo>,
    callees: Vec<CostInfo>,
}

#[derive(Serialize, TS)]
struct CostInfo {
    label: LabelInfo,
    total: u64,
    own: u64,
    calls: u64,
}

fn label_info(catalog: &Catalog, label: &Label) -> LabelInfo {
    LabelInfo {
        key: label.key,
        name: brief(&label.name),
        file: label.file.clone(),
        line: label.line,
        site: label.site.map(|site| site.0),
        colour: label.site.and_then(|site| catalog.sites[site].colour).map(|colour| colour.0),
    }
}

/// The stretches in which a tree is gathered. Each ends where the next starts. The first are short, and double in
/// length, so that there is soon something to show.
pub(super) fn stretches(trace: &Trace, source: Source, span: Span) -> Vec<Span> {
    let slices = slices(trace, source.tables(), &Selection::during(span));
    let first = slices[0].0.intersection(trace.span());
    let early = (1..=6).rev().map(|halvings| first.start.saturating_add_unsigned(first.duration() >> halvings));
    let later = slices[1..].iter().map(|(slice, _)| slice.start);
    let inner = early.chain(later).filter(|&cut| span.start < cut && cut < span.end);
    let mut cuts: Vec<_> = [span.start].into_iter().chain(inner).chain([span.end]).collect();
    cuts.dedup();
    cuts.windows(2).map(|ends| Span::new(ends[0], ends[1])).collect()
}

/// What `present` makes of a scope's tree, which the page is also sent while the tree grows.
fn with_tree<Reply: Serialize>(
    session: &Session,
    scope: &TreeScope,
    work: &Work,
    present: impl Fn(&Catalog, &Tree) -> Reply,
) -> Result<Reply, Stop> {
    let (trace, span, source) = (session.trace(), span_or_all(scope.span), Source::from(scope.source));
    let question = (revision(&trace), span, scope.source, scope.thread.clone());
    let tree: Arc<Tree> = session.zones.tree.try_get(question, || {
        let (mut tree, tracks) = (Tree::default(), source.tracks(trace.catalog(), part(&scope.thread)));
        let stretches = stretches(&trace, source, span);
        if stretches.len() > FEW_STRETCHES {
            work.hurry();
        }
        let report = |share, tree: &Tree| work.report(share, || Some(present(trace.catalog(), tree)));
        tree.gather((&trace, Side::New), source, &tracks, &stretches, report).map(|()| tree)
    })?;
    Ok(present(trace.catalog(), &tree))
}

pub(super) fn flame_graph(catalog: &Catalog, tree: &Tree, view: &FlameView) -> FlameGraph {
    let (flame, mut labels, mut places) = (tree.flame(view), Vec::new(), HashMap::new());
    let boxes = flame.boxes.iter().map(|it| {
        let label = *places.entry(it.label.key).or_insert_with(|| {
            labels.push(label_info(catalog, it.label));
            labels.len() - 1
        });
        FlameBoxInfo { label, parent: it.parent, total: it.total, own: it.own, calls: it.calls }
    });
    let boxes = boxes.collect();
    FlameGraph { labels, boxes, focus: flame.focus, is_full: tree.is_full() }
}

pub(super) fn flame(session: &Session, request: FlameRequest, work: &Work) -> Result<FlameGraph, Stop> {
    let view = FlameView { bottom_up: request.bottom_up, focus: request.focus, scales: [1.0; 2] };
    with_tree(session, &request.scope, work, |catalog, tree| flame_graph(catalog, tree, &view))
}

pub(super) fn calls(session: &Session, request: CallsRequest, work: &Work) -> Result<Calls, Stop> {
    let filter = request.filter.to_lowercase();
    with_tree(session, &request.scope, work, |catalog, tree| {
        let info = |it: &Cost<'_>| CostInfo {
            label: label_info(catalog, it.label),
            total: it.total,
            own: it.own,
            calls: it.calls,
        };
        let infos = |costs: Vec<Cost<'_>>| costs.iter().take(MOST_ROWS).map(info).collect();
        let all = tree.ranking();
        let mut rows: Vec<_> =
            all.iter().copied().filter(|it| it.label.name.to_lowercase().contains(&filter)).collect();
        let wanted = request.key.or(request.site.map(|site| Label::key_of(catalog, SiteId(site))));
        let chosen = all.iter().find(|it| Some(it.label.key) == wanted).or(rows.first()).copied();
        // Whichever way the page sorts them, the rows that lead are among those that are sent.
        let mut by_own = rows.split_off(rows.len().min(MOST_ROWS / 2));
        by_own.sort_by_key(|it| std::cmp::Reverse(it.own));
        rows.extend(by_own);
        Calls {
            total: tree.total(),
            period_ns: kymo_analysis::samples::period_ns(catalog),
            matches: rows.len(),
            rows: infos(rows),
            chosen: chosen.as_ref().map(info),
            callers: chosen.map_or_else(Vec::new, |it| infos(tree.callers(it.label.key))),
            callees: chosen.map_or_else(Vec::new, |it| infos(tree.callees(it.label.key))),
        }
    })
}
