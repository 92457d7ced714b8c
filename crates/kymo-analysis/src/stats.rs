//! Statistics by site, for any range of time.

use kymo_model::{Catalog, NameId, SiteId, Span};
use kymo_store::summary::{GroupStats, Stats, Tally};
use kymo_store::zones::ZonePage;
use kymo_store::{Entry, KeySet, Selection, Table, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A tally is folded into its statistics after this many zones, which bounds its memory.
const TALLY_ZONES: usize = 1 << 22;
/// Statistics are merged once they have this many more parts than twice what the last merge left.
const UNMERGED_PARTS: usize = 1 << 14;

/// Which zones to count, and how to group them.
#[derive(Clone, Debug)]
pub struct StatsQuery {
    /// Zones that start in this span count, whole.
    pub span: Span,
    /// Only tracks whose name holds this text, in any case, or whose thread id it is.
    pub thread: Option<String>,
    /// Only sites whose name holds this text, in any case.
    pub filter: Option<String>,
    /// Split each site by the value of this field.
    pub by: Option<String>,
}

impl Default for StatsQuery {
    fn default() -> StatsQuery {
        StatsQuery { span: Span::ALL, thread: None, filter: None, by: None }
    }
}

/// The complete zones of one site. Sums and extremes are exact, and percentiles within 1%.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct StatsRow {
    /// Sites that are described alike, such as a template's instances, make one row. This is one of them.
    pub site: SiteId,
    pub name: String,
    pub file: String,
    pub line: u32,
    /// The value of the field that the query splits by, if these zones have it.
    pub group: Option<String>,
    pub count: u64,
    pub total_ns: u64,
    /// The total, less the zones that lie inside another of the same site.
    pub outer_ns: u64,
    pub self_ns: u64,
    pub mean_ns: u64,
    pub min_ns: u64,
    pub max_ns: u64,
    /// The sample standard deviation.
    pub std_ns: u64,
    pub p50_ns: u64,
    pub p90_ns: u64,
    pub p99_ns: u64,
}

/// The answer to a [`StatsQuery`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatsReport {
    /// By total time, the greatest first.
    pub rows: Vec<StatsRow>,
    /// How many unfinished and partial zones were left out.
    pub incomplete: u64,
    /// The query's span, clipped to the trace's.
    pub span: Span,
}

impl StatsRow {
    fn new(catalog: &Catalog, (site, group): Group, GroupStats { sums, histogram, .. }: &GroupStats) -> StatsRow {
        let (count, total) = (u128::from(sums.count), u128::from(sums.total_ns));
        // In integers as far as possible: the two terms can be nearly equal.
        let spread =
            sums.squares.saturating_sub(total * total / count) as f64 - (total * total % count) as f64 / count as f64;
        let percentile = |percent: u128| {
            let value = histogram.at_rank((count * percent).div_ceil(100) as u64).unwrap_or(sums.max_ns);
            value.max(sums.min_ns).min(sums.max_ns)
        };
        let described = &catalog.sites[site];
        StatsRow {
            site,
            name: described.name.clone(),
            file: described.file.clone(),
            line: described.line,
            group,
            count: sums.count,
            total_ns: sums.total_ns,
            outer_ns: sums.total_ns.saturating_sub(sums.recursive_ns),
            self_ns: sums.self_ns,
            mean_ns: ((total + count / 2) / count) as u64,
            min_ns: sums.min_ns,
            max_ns: sums.max_ns,
            std_ns: (spread.max(0.0) / (count - 1).max(1) as f64).sqrt().round() as u64,
            p50_ns: percentile(50),
            p90_ns: percentile(90),
            p99_ns: percentile(99),
        }
    }
}

/// A site, and the value of the field that splits it.
type Group = (SiteId, Option<String>);

/// Numbers the groups that it meets.
#[derive(Default)]
struct Groups(FxHashMap<Group, u32>);

impl Groups {
    fn number(&mut self, group: Group) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(group).or_insert(next)
    }

    fn into_list(self) -> Vec<Group> {
        let mut groups: Vec<_> = self.0.into_iter().collect();
        groups.sort_unstable_by_key(|(_, number)| *number);
        groups.into_iter().map(|(group, _)| group).collect()
    }
}

/// One thread's share of a query.
#[derive(Default)]
struct Worker {
    page: ZonePage,
    tally: Tally,
    tallied: usize,
    parts: Vec<GroupStats>,
    merged_parts: usize,
    /// Used only when splitting by a field; otherwise a group's number is its site's id.
    groups: Groups,
}

impl Worker {
    fn keep(&mut self, stats: Stats) {
        self.parts.extend(stats.0);
        if self.parts.len() > 2 * self.merged_parts + UNMERGED_PARTS {
            self.parts = Stats::merge(std::mem::take(&mut self.parts)).0;
            self.merged_parts = self.parts.len();
        }
    }

    fn keep_tally(&mut self) {
        let stats = self.tally.take();
        self.keep(stats);
        self.tallied = 0;
    }

    fn add(&mut self, trace: &Trace, source: &Entry, selection: &Selection, by: Option<NameId>) {
        if let Some(stats) = trace.read_stats(source) {
            return self.keep(stats);
        }
        for entry in trace.walk(vec![source.clone()], selection, |_| false) {
            trace.read_page(&entry, &mut self.page);
            for run in self.page.selected_runs(selection) {
                let first = run.zones.partition_point(|zone| zone.start < selection.span.start);
                let end = run.zones.partition_point(|zone| zone.start <= selection.span.end);
                for (index, zone) in run.zones.iter().enumerate().take(end).skip(first) {
                    let group = by.map_or(zone.site.0, |key| {
                        let value = self.page.notes(run.offset + index).field(key);
                        self.groups.number((zone.site, value.map(|value| value.to_string())))
                    });
                    self.tally.add(group, zone);
                }
            }
            self.tallied += self.page.zones().len();
            if self.tallied >= TALLY_ZONES {
                self.keep_tally();
            }
        }
    }

    fn finish(mut self, is_split: bool) -> Vec<(Group, GroupStats)> {
        self.keep_tally();
        let groups = self.groups.into_list();
        let group = |number: u32| if is_split { groups[number as usize].clone() } else { (SiteId(number), None) };
        Stats::merge(self.parts).0.into_iter().map(|stats| (group(stats.group), stats)).collect()
    }
}

fn holds(text: &str, part: Option<&str>) -> bool {
    part.is_none_or(|part| text.to_lowercase().contains(&part.to_lowercase()))
}

fn selected_tracks(catalog: &Catalog, thread: Option<&str>) -> KeySet {
    let Some(text) = thread else { return KeySet::all() };
    let tid = text.parse().ok();
    let tracks =
        catalog.tracks.iter().filter(|(_, track)| holds(&track.name, thread) || tid.is_some() && track.tid == tid);
    tracks.map(|(id, _)| id).collect()
}

/// Statistics by site, of the zones that start in the query's span.
pub fn stats(trace: &Trace, query: &StatsQuery) -> StatsReport {
    let catalog = trace.catalog();
    let selection = Selection { span: query.span, keys: selected_tracks(catalog, query.thread.as_deref()) };
    let by = query.by.as_ref().and_then(|by| catalog.names.iter().find(|(_, name)| *name == by)).map(|(key, _)| key);

    let serves = |node: &Entry| by.is_none() && node.has_stats() && selection.covers(node);
    let sources = std::sync::Mutex::new(trace.walk(trace.roots(Table::ZONES), &selection, serves));
    let shares = (0..rayon::current_num_threads()).into_par_iter().flat_map_iter(|_| {
        let mut worker = Worker::default();
        while let Some(source) = sources.lock().ok().and_then(|mut sources| sources.next()) {
            worker.add(trace, &source, &selection, by);
        }
        worker.finish(by.is_some())
    });

    let mut first_alike = FxHashMap::default();
    let mut groups = Groups::default();
    let parts = shares.collect::<Vec<_>>().into_iter().filter_map(|((id, value), stats)| {
        let site = &catalog.sites[id];
        let id = *first_alike.entry((&site.name, &site.file, site.line)).or_insert(id);
        holds(&site.name, query.filter.as_deref()).then(|| GroupStats { group: groups.number((id, value)), ..stats })
    });
    let merged = Stats::merge(parts).0;

    let counted = groups.into_list().into_iter().zip(&merged).filter(|(_, stats)| stats.sums.count > 0);
    let mut rows: Vec<StatsRow> = counted.map(|(group, stats)| StatsRow::new(catalog, group, stats)).collect();
    rows.sort_unstable_by(|a, b| {
        (b.total_ns, &a.name, &a.file, a.line, &a.group).cmp(&(a.total_ns, &b.name, &b.file, b.line, &b.group))
    });
    let incomplete = merged.iter().fold(0u64, |sum, stats| sum.saturating_add(stats.sums.incomplete));
    StatsReport { rows, incomplete, span: query.span.intersection(trace.span()) }
}
