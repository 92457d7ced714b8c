//! How long the zones of one site took.

use kymo_model::{Catalog, SiteId, Span, ZoneStatus};
use kymo_store::summary::{Stats, Sums, Tally};
use kymo_store::zones::{Run, Zone, ZonePage};
use kymo_store::{Entry, KeySet, Selection, Table, Trace};

use crate::sched;
use crate::stats::{percentile_ns, selected_tracks, std_ns};

/// Which time of a zone counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// From its begin to its end.
    Duration,
    /// That, less its children's.
    SelfTime,
    /// The part of its duration in which its thread was on a core. Zones for which that is not known are left out.
    OnCpu,
}

/// The finished zones of one site, and of those that are described alike, that start in a span.
#[derive(Clone, Debug)]
pub struct Search {
    pub(super) sites: KeySet,
    pub(super) selection: Selection,
    pub(super) measure: Measure,
}

/// How many times lie between two bounds, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket {
    /// The lower bound.
    pub low_ns: u64,
    /// The upper bound.
    pub high_ns: u64,
    /// How many.
    pub count: u64,
}

/// The buckets of a [histogram](kymo_store::summary::Histogram), from their middles and counts.
pub fn buckets(counts: impl IntoIterator<Item = (u64, u64)>) -> Vec<Bucket> {
    // An octave has 64 of them.
    let bucket = |(middle, count): (u64, u64)| {
        let rest = (1 << ((middle | 64).ilog2() - 6)) - 1;
        Bucket { low_ns: middle & !rest, high_ns: middle | rest, count }
    };
    counts.into_iter().map(bucket).collect()
}

/// The times of some zones. Sums and extremes are exact, and the rest is within 1%.
#[derive(Clone, Debug, Default)]
pub struct Distribution(Stats);

impl Distribution {
    /// Takes what a tally holds, which must all be in group 0.
    pub(crate) fn absorb(&mut self, tally: &mut Tally) {
        tally.add_stats(std::mem::take(&mut self.0));
        self.0 = tally.take();
    }

    /// None if there is no such zone.
    pub fn sums(&self) -> Option<Sums> {
        self.0.iter().next().map(|it| it.sums).filter(|sums| sums.count > 0)
    }

    /// The sample standard deviation.
    pub fn std_ns(&self) -> u64 {
        self.sums().map_or(0, |sums| std_ns(&sums))
    }

    /// The time that this many in a thousand do not pass.
    pub fn percentile_ns(&self, per_mille: u64) -> u64 {
        self.0.iter().next().filter(|it| it.sums.count > 0).map_or(0, |it| percentile_ns(&it, per_mille))
    }

    /// The buckets that hold any, the shortest first, and none wider than the extremes allow.
    pub fn buckets(&self) -> Vec<Bucket> {
        let Some(all) = self.0.iter().next() else { return Vec::new() };
        let narrowed = |it: Bucket| Bucket {
            low_ns: it.low_ns.max(all.sums.min_ns),
            high_ns: it.high_ns.min(all.sums.max_ns),
            ..it
        };
        buckets(all.histogram.counts()).into_iter().map(narrowed).collect()
    }

    /// How many took longer than `ns`. Those within a bucket of it are taken to be evenly spread.
    pub fn longer_than(&self, ns: u64) -> u64 {
        let longer = |it: &Bucket| {
            let width = it.high_ns.saturating_sub(it.low_ns) + 1;
            let share = it.high_ns.saturating_sub(ns).min(width) as f64 / width as f64;
            (it.count as f64 * share) as u64
        };
        let is_longest = self.sums().is_none_or(|sums| ns >= sums.max_ns);
        self.buckets().iter().map(longer).fold(0, u64::saturating_add).max(u64::from(!is_longest))
    }
}

impl Search {
    /// With `thread`, only on the tracks whose name holds that text in any case, or whose thread id it is.
    pub fn new(catalog: &Catalog, site: SiteId, span: Span, thread: Option<&str>, measure: Measure) -> Search {
        let wanted = &catalog.sites[site];
        let alike = catalog
            .sites
            .iter()
            .filter(|(_, it)| (it.line, &it.name, &it.file) == (wanted.line, &wanted.name, &wanted.file));
        let selection = Selection { span, keys: selected_tracks(catalog, thread, false) };
        Search { sites: alike.map(|(id, _)| id).collect(), selection, measure }
    }

    #[inline]
    fn wants(&self, zone: &Zone) -> bool {
        self.sites.contains(zone.site.0)
            && zone.status() == ZoneStatus::Complete
            && self.selection.span.contains(zone.start)
    }

    /// Gives each zone of a page's selected runs its time, if it is wanted.
    fn time(&self, trace: &Trace, page: &ZonePage, times: &mut Vec<Option<u64>>) {
        let mut on_cpu = Vec::new().into_iter();
        if self.measure == Measure::OnCpu {
            let zones =
                page.selected_runs(&self.selection).flat_map(|run| run.zones.iter().map(move |it| (run.track(), it)));
            let wanted = zones.filter(|(_, zone)| self.wants(zone)).map(|(track, zone)| (track, zone.span()));
            on_cpu = sched::on_cpu(trace, &Vec::from_iter(wanted)).into_iter();
        }
        times.clear();
        for run in page.selected_runs(&self.selection) {
            times.extend(run.zones.iter().map(|zone| match self.measure {
                _ if !self.wants(zone) => None,
                Measure::Duration => Some(zone.duration()),
                Measure::SelfTime => Some(zone.self_ns),
                Measure::OnCpu => on_cpu.next().flatten(),
            }));
        }
    }

    /// The statistics of all the site's zones under a node, if they are stored.
    pub(super) fn stored(&self, trace: &Trace, node: &Entry) -> Option<Distribution> {
        Some(Distribution(trace.read_stats(node)?.joined(|site| self.sites.contains(site))))
    }

    /// Visits each selected run, with the time of each of its zones that is wanted.
    pub(super) fn visit_runs(
        &self,
        trace: &Trace,
        under: Entry,
        mut visit: impl FnMut(&ZonePage, &Run<'_>, &[Option<u64>]),
    ) {
        let mut times = Vec::new();
        trace.visit_pages(vec![under], &self.selection, |page: &ZonePage| {
            self.time(trace, page, &mut times);
            let mut passed = 0;
            for run in page.selected_runs(&self.selection) {
                visit(page, &run, &times[passed..][..run.zones.len()]);
                passed += run.zones.len();
            }
        });
    }

    /// Durations come from the index's summaries. Other times take reading each part of the trace that has the site.
    pub fn distribution<E>(
        &self,
        trace: &Trace,
        mut report: impl FnMut(f64, &Distribution) -> Result<(), E>,
    ) -> Result<Distribution, E> {
        let is_summed = |node: &Entry| self.measure == Measure::Duration && self.selection.covers(node);
        let serves = |node: &Entry| node.is_leaf() || node.has_stats() && is_summed(node);
        let sources: Vec<Entry> = trace.walk(trace.roots(Table::ZONES), &self.selection, serves).collect();
        let (count, mut so_far, mut tally) = (sources.len(), Distribution::default(), Tally::default());
        for (index, source) in sources.into_iter().enumerate() {
            match self.stored(trace, &source) {
                Some(stored) if is_summed(&source) || stored.sums().is_none() => tally.add_stats(stored.0),
                _ => self.visit_runs(trace, source, |_, run, times| {
                    for (mut zone, ns) in run.zones.iter().zip(times).filter_map(|(&zone, &ns)| Some((zone, ns?))) {
                        zone.end = zone.start.saturating_add_unsigned(ns);
                        tally.add(0, &zone);
                    }
                }),
            }
            so_far.absorb(&mut tally);
            report((index + 1) as f64 / count as f64, &so_far)?;
        }
        Ok(so_far)
    }
}
