//! Statistics by site, for any range of time.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use kymo_model::{Catalog, NameId, SiteId, Span, Time, Track, TrackKind, ZoneStatus};
use kymo_store::summary::{GroupStats, Stats, Sums, Tally};
use kymo_store::zones::{Zone, ZonePage};
use kymo_store::{Entry, KeySet, Selection, Table, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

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
pub struct StatsRow {
    /// Sites that are described alike, such as a template's instances, make one row. This is one of them.
    pub site: SiteId,
    /// The site's name.
    pub name: String,
    /// Its source file, or empty.
    pub file: String,
    /// Its line there, or 0.
    pub line: u32,
    /// The value of the field that the query splits by, if these zones have it.
    pub group: Option<String>,
    /// How many zones there are.
    pub count: u64,
    /// The sum of their durations.
    pub total_ns: u64,
    /// The total, less the zones that lie inside another of the same site.
    pub outer_ns: u64,
    /// The total, less their children's.
    pub self_ns: u64,
    /// The total over the count, rounded.
    pub mean_ns: u64,
    /// The shortest duration.
    pub min_ns: u64,
    /// The longest.
    pub max_ns: u64,
    /// The sample standard deviation.
    pub std_ns: u64,
    /// The median, by nearest rank.
    pub p50_ns: u64,
    /// The 90th percentile.
    pub p90_ns: u64,
    /// The 99th.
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

/// The sample standard deviation of at least one duration.
pub(crate) fn std_ns(sums: &Sums) -> u64 {
    let (count, total) = (u128::from(sums.count), u128::from(sums.total_ns));
    // In integers as far as possible: the two terms can be nearly equal.
    let spread =
        sums.squares.saturating_sub(total * total / count) as f64 - (total * total % count) as f64 / count as f64;
    (spread.max(0.0) / (count - 1).max(1) as f64).sqrt().round() as u64
}

/// The duration that this many in a thousand do not pass.
pub(crate) fn percentile_ns(GroupStats { sums, histogram, .. }: &GroupStats<'_>, per_mille: u64) -> u64 {
    let rank = (u128::from(sums.count) * u128::from(per_mille)).div_ceil(1000) as u64;
    histogram.at_rank(rank).unwrap_or(sums.max_ns).max(sums.min_ns).min(sums.max_ns)
}

impl StatsRow {
    fn new(catalog: &Catalog, (site, group): Group, stats: GroupStats<'_>) -> StatsRow {
        let sums = stats.sums;
        let (count, total) = (u128::from(sums.count), u128::from(sums.total_ns));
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
            std_ns: std_ns(&sums),
            p50_ns: percentile_ns(&stats, 500),
            p90_ns: percentile_ns(&stats, 900),
            p99_ns: percentile_ns(&stats, 990),
        }
    }
}

/// What [`tracy_sums`] adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TracyMeasure {
    /// Each zone's duration.
    Duration,
    /// Each zone's duration less its children's.
    SelfTime,
}

impl TracyMeasure {
    /// Whether stored statistics say the same as measuring each zone would.
    fn agrees_with(self, stats: &Stats) -> bool {
        self == TracyMeasure::Duration && stats.iter().all(|group| group.sums.min_ns > 0)
    }

    /// A zone that is as long as this measures, if it counts.
    fn measured(self, mut zone: Zone) -> Option<Zone> {
        let counts = zone.duration() > 0 || zone.status() != ZoneStatus::Complete;
        if self == TracyMeasure::SelfTime {
            zone.end = zone.start.saturating_add(zone.self_ns as Time);
        }
        counts.then_some(zone)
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
        by_number(self.0)
    }
}

fn by_number<T, Number: Ord + Copy>(numbered: impl IntoIterator<Item = (T, Number)>) -> Vec<T> {
    let mut numbered = Vec::from_iter(numbered);
    numbered.sort_unstable_by_key(|(_, number)| *number);
    numbered.into_iter().map(|(item, _)| item).collect()
}

/// The field that splits sites, and the sites that are wanted: a group for each value of the others would be dear.
struct Split {
    field: NameId,
    sites: KeySet,
}

impl Split {
    fn of(catalog: &Catalog, query: &StatsQuery) -> Option<Split> {
        let by = query.by.as_ref()?;
        let (field, _) = catalog.names.iter().find(|(_, name)| *name == by)?;
        let wanted = catalog.sites.iter().filter(|(_, site)| holds(&site.name, query.filter.as_deref()));
        let sites = if query.filter.is_some() { wanted.map(|(id, _)| id).collect() } else { KeySet::all() };
        Some(Split { field, sites })
    }
}

/// One thread's share of a query.
#[derive(Default)]
struct Worker {
    page: ZonePage,
    tally: Tally,
    measure: Option<TracyMeasure>,
    /// Used only when splitting by a field; otherwise a group's number is its site's id.
    groups: Groups,
}

impl Worker {
    fn add(&mut self, trace: &Trace, source: &Entry, selection: &Selection, by: Option<&Split>) {
        if let Some(stats) = trace.read_stats(source) {
            return self.tally.add_stats(stats);
        }
        for entry in trace.walk(vec![source.clone()], selection, |_| false) {
            trace.read_page(&entry, &mut self.page);
            for run in self.page.selected_runs(selection) {
                let first = run.zones.partition_point(|zone| zone.start < selection.span.start);
                let end = run.zones.partition_point(|zone| zone.start <= selection.span.end);
                for (index, zone) in run.zones.iter().enumerate().take(end).skip(first) {
                    if by.is_some_and(|by| !by.sites.contains(zone.site.0)) {
                        continue;
                    }
                    let group = by.map_or(zone.site.0, |by| {
                        let value = self.page.notes(run.offset + index).field(by.field);
                        self.groups.number((
                            zone.site,
                            value.map(|value| trace.catalog().field_text(run.track(), zone.start, value)),
                        ))
                    });
                    match self.measure {
                        None => self.tally.add(group, zone),
                        Some(measure) => measure.measured(*zone).iter().for_each(|zone| self.tally.add(group, zone)),
                    }
                }
            }
        }
    }
}

pub(crate) fn holds(text: &str, part: Option<&str>) -> bool {
    part.is_none_or(|part| text.to_lowercase().contains(&part.to_lowercase()))
}

pub(crate) fn selected_tracks(catalog: &Catalog, thread: Option<&str>, is_cpu_only: bool) -> KeySet {
    if thread.is_none() && !is_cpu_only {
        return KeySet::all();
    }
    let tid = thread.and_then(|text| text.parse().ok());
    let is_named = |track: &Track| holds(&track.name, thread) || tid.is_some() && track.tid == tid;
    let is_of_kind = |track: &Track| !is_cpu_only || matches!(track.kind, TrackKind::Thread | TrackKind::Fiber);
    catalog.tracks.iter().filter(|(_, track)| is_named(track) && is_of_kind(track)).map(|(id, _)| id).collect()
}

/// Where zones ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// On any track but a GPU's queue.
    Cpu,
    /// On a GPU's queue.
    Gpu,
}

impl Device {
    /// Those of some tracks that are its own.
    pub(crate) fn among(self, catalog: &Catalog, tracks: KeySet) -> KeySet {
        let is_own = |track: &Track| (track.kind == TrackKind::Gpu) == (self == Device::Gpu);
        catalog.tracks.iter().filter(|(id, track)| tracks.contains(id.0) && is_own(track)).map(|(id, _)| id).collect()
    }
}

/// A query that is counted a while at a time, so that it can be watched and stopped.
pub struct StatsCount<'a> {
    trace: &'a Trace,
    query: &'a StatsQuery,
    selection: Selection,
    by: Option<Split>,
    /// The summaries and pages that are left.
    sources: Mutex<Box<dyn Iterator<Item = Entry> + Send + 'a>>,
    workers: Vec<Worker>,
    counted_rows: f64,
}

impl<'a> StatsCount<'a> {
    /// A while that a person who waits does not notice.
    pub const MOMENT: Duration = Duration::from_millis(40);

    /// Of the zones of one device, or of all.
    pub fn on(trace: &'a Trace, query: &'a StatsQuery, device: Option<Device>) -> StatsCount<'a> {
        StatsCount::new(trace, query, None, device)
    }

    fn new(trace: &'a Trace, query: &'a StatsQuery, measure: Option<TracyMeasure>, device: Option<Device>) -> Self {
        let catalog = trace.catalog();
        let keys = selected_tracks(catalog, query.thread.as_deref(), measure.is_some());
        let keys = device.into_iter().fold(keys, |keys, device| device.among(catalog, keys));
        let selection = Selection { span: query.span, keys };
        let by = Split::of(catalog, query);

        let (has_summaries, wanted) = (by.is_none() && measure != Some(TracyMeasure::SelfTime), selection.clone());
        let agrees = move |node: &Entry| {
            measure.is_none_or(|it| trace.read_stats(node).is_some_and(|stats| it.agrees_with(&stats)))
        };
        let serves = move |node: &Entry| has_summaries && node.has_stats() && wanted.covers(node) && agrees(node);
        let sources = Box::new(trace.walk(trace.roots(Table::ZONES), &selection, serves));
        let workers = (0..rayon::current_num_threads()).map(|_| Worker { measure, ..Worker::default() }).collect();
        StatsCount { trace, query, selection, by, sources: Mutex::new(sources), workers, counted_rows: 0.0 }
    }

    /// Counts on for about this long, and says whether it has come to the end.
    pub fn go_on_for(&mut self, time: Duration) -> bool {
        let began = Instant::now();
        let work = |worker: &mut Worker| {
            let mut rows = 0.0;
            while let Some(source) = self.sources.lock().ok().and_then(|mut sources| sources.next()) {
                worker.add(self.trace, &source, &self.selection, self.by.as_ref());
                rows += source.rows() as f64;
                if began.elapsed() >= time {
                    return (rows, false);
                }
            }
            (rows, true)
        };
        let shares: Vec<(f64, bool)> = self.workers.par_iter_mut().map(work).collect();
        self.counted_rows += shares.iter().map(|(rows, _)| rows).sum::<f64>();
        shares.iter().any(|&(_, is_done)| is_done)
    }

    /// About what share has been counted, from 0 to 1.
    pub fn share(&self) -> f64 {
        let is_inside = |node: &Entry| self.selection.span.covers(node.span());
        let entries = self.trace.walk(self.trace.roots(Table::ZONES), &self.selection, is_inside);
        self.counted_rows / entries.map(|entry| entry.rows() as f64).sum::<f64>().max(self.counted_rows).max(1.0)
    }

    /// The statistics of what has been counted.
    pub fn report(&mut self) -> StatsReport {
        report(self.trace, self.query, self.merged())
    }

    fn finish(mut self) -> (Vec<Group>, Stats) {
        self.go_on_for(Duration::MAX);
        self.merged()
    }

    fn take_shares(&mut self) -> Vec<Stats> {
        self.workers.par_iter_mut().map(|worker| worker.tally.take()).collect()
    }

    /// The groups that the query selects, and the statistics of each in the same order.
    fn merged(&mut self) -> (Vec<Group>, Stats) {
        let shares = self.take_shares();
        let (mut first_alike, mut groups, mut parts) = (FxHashMap::default(), Groups::default(), Vec::new());
        for (worker, stats) in self.workers.iter().zip(&shares) {
            let split = by_number(&worker.groups.0);
            for part in stats.iter() {
                let (id, value) =
                    if self.by.is_some() { split[part.group as usize].clone() } else { (SiteId(part.group), None) };
                let site = &self.trace.catalog().sites[id];
                if holds(&site.name, self.query.filter.as_deref()) {
                    let id = *first_alike.entry((&site.name, &site.file, site.line)).or_insert(id);
                    parts.push(GroupStats { group: groups.number((id, value)), ..part });
                }
            }
        }
        parts.sort_by_key(|part| part.group);
        let merged = Stats::from_sorted(parts);
        self.workers.iter_mut().zip(shares).for_each(|(worker, stats)| worker.tally.add_stats(stats));
        (groups.into_list(), merged)
    }
}

/// Statistics by site, of the zones that start in the query's span.
pub fn stats(trace: &Trace, query: &StatsQuery) -> StatsReport {
    report(trace, query, StatsCount::new(trace, query, None, None).finish())
}

fn report(trace: &Trace, query: &StatsQuery, (groups, merged): (Vec<Group>, Stats)) -> StatsReport {
    let catalog = trace.catalog();
    let counted = groups.into_iter().zip(merged.iter()).filter(|(_, stats)| stats.sums.count > 0);
    let mut rows: Vec<StatsRow> = counted.map(|(group, stats)| StatsRow::new(catalog, group, stats)).collect();
    rows.sort_unstable_by(|a, b| {
        (b.total_ns, &a.name, &a.file, a.line, &a.group).cmp(&(a.total_ns, &b.name, &b.file, b.line, &b.group))
    });
    let incomplete = merged.iter().fold(0u64, |sum, stats| sum.saturating_add(stats.sums.incomplete));
    StatsReport { rows, incomplete, span: query.span.intersection(trace.span()) }
}

/// The sums of every site that has zones. Sites that are described alike stay apart.
pub fn site_sums(trace: &Trace) -> Vec<(SiteId, Sums)> {
    let query = StatsQuery::default();
    let mut count = StatsCount::new(trace, &query, None, None);
    count.go_on_for(Duration::MAX);
    Stats::merge(count.take_shares()).iter().map(|stats| (SiteId(stats.group), stats.sums)).collect()
}

/// Sums by site, as Tracy counts: only the zones of threads and fibers, and none that took no time. The greatest
/// total comes first.
pub fn tracy_sums(trace: &Trace, query: &StatsQuery, measure: TracyMeasure) -> Vec<(SiteId, Sums)> {
    let (groups, merged) = StatsCount::new(trace, query, Some(measure), None).finish();
    let mut sums: Vec<_> = groups.into_iter().zip(merged.iter()).map(|((site, _), stats)| (site, stats.sums)).collect();
    sums.sort_by_key(|&(site, sums)| (std::cmp::Reverse(sums.total_ns), site));
    sums
}
