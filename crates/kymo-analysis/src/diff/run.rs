//! Boils one trace down to a few figures for each site, frame set and pool.

use kymo_model::{AnomalyKind, Frame, PlotUnit, SiteId, Span};
use kymo_store::summary::{GroupStats, Stats, Tally};
use kymo_store::zones::{Zone, ZonePage};
use kymo_store::{Entry, Table, Trace};
use rustc_hash::FxHashMap;

use super::Kind;
use super::batches::{Batches, Course};
use super::reading::{Pass, Reading};
use crate::resources::trend::trend;

/// A large trace is read as about this many summaries, or up to four times as many.
const SUMMARIES: u64 = 64;
/// A site with fewer calls than this in a sample is judged from summaries.
const LEAST_SAMPLE: u64 = 120;
/// How ingest names the plot of a pool's live bytes.
const POOL_PLOT: &str = "memory: ";

/// A site, frame set or pool of one run.
pub(super) struct Subject {
    pub kind: Kind,
    pub name: String,
    pub function: String,
    pub file: String,
    pub line: u32,
    /// Its complete instances. A pool that was used has one.
    pub count: u64,
    peak: f64,
}

impl Subject {
    fn named(kind: Kind, name: &str) -> Subject {
        Subject { kind, name: name.into(), function: String::new(), file: String::new(), line: 0, count: 0, peak: 0.0 }
    }
}

/// A figure of one run, and its relative variance within that run if that is known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Figure {
    pub value: f64,
    pub variance: Option<f64>,
    pub course: Option<Course>,
}

impl Figure {
    fn new(value: f64, variance: Option<f64>) -> Figure {
        Figure { value, variance, course: None }
    }
}

/// What one run says of one row. Times are per call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Figures {
    pub count: u64,
    /// The typical self time as sums tell it, or a pool's peak.
    pub typical: Figure,
    /// The typical self time of the zones that were decoded, if they are enough. Then it is the better figure.
    pub sampled: Option<Figure>,
    /// The mean self time.
    pub mean: Figure,
    /// Per frame, or else per run.
    pub calls: Figure,
    /// The typical time and the mean one, with the zones inside.
    pub whole: [f64; 2],
}

/// Whether every run that has the row decoded enough of it.
pub(super) fn is_sampled(runs: &[FxHashMap<u32, Figures>], row: u32) -> bool {
    runs.iter().filter_map(|run| run.get(&row)).all(|figures| figures.sampled.is_some())
}

/// The two kinds of typical time can differ, so a row takes the better one in every run or in none.
pub(super) fn prefer_sampled(runs: &mut [FxHashMap<u32, Figures>], row: u32) {
    if is_sampled(runs, row) {
        runs.iter_mut()
            .filter_map(|run| run.get_mut(&row))
            .for_each(|it| it.typical = it.sampled.unwrap_or(it.typical));
    }
}

/// What one run has.
pub(super) struct Census {
    pub subjects: Vec<Subject>,
    /// The subject of each site, and then of each frame set.
    subject_of: [Vec<u32>; 2],
    /// By subject.
    pub durations: Stats,
}

/// Some instances, or one. A frame stands as a zone with nothing inside.
enum Piece<'a> {
    Summary(&'a Stats, Span),
    One(u32, &'a Zone),
}

/// The same statistics in other groups. A part that is given none is left out.
fn regrouped(stats: &Stats, group_of: impl Fn(u32) -> Option<u32>) -> Stats {
    let mut parts: Vec<_> =
        stats.iter().filter_map(|part| Some(GroupStats { group: group_of(part.group)?, ..part })).collect();
    parts.sort_by_key(|part| part.group);
    Stats::from_sorted(parts)
}

/// The mean of the faster half. A busy machine only ever adds time, so this is the half that repeats.
fn faster_half(stats: &GroupStats<'_>) -> f64 {
    let (sums, half) = (&stats.sums, stats.sums.count.div_ceil(2));
    let taken = stats.histogram.counts().scan(half, |left, (ns, count)| {
        let count = (*left > 0).then_some(count.min(*left))?;
        *left -= count;
        Some(ns.max(sums.min_ns).min(sums.max_ns) as f64 * count as f64)
    });
    taken.sum::<f64>() / half.max(1) as f64
}

/// Summaries have no histogram of self times, so this scales the typical duration by the share that is self time.
fn typical_self_ns(stats: &GroupStats<'_>) -> f64 {
    faster_half(stats) * stats.sums.self_ns as f64 / stats.sums.total_ns.max(1) as f64
}

/// Whether zones or frames are missing, so that their counts say nothing of the program.
pub(super) fn has_losses(trace: &Trace) -> bool {
    use AnomalyKind::*;
    let losses = [FileCut, DamagedBlock, LostEvents, MalformedData, Reconnected].map(AnomalyKind::name);
    trace.anomalies().iter().any(|anomaly| losses.contains(&anomaly.kind.as_str()))
}

impl Census {
    pub fn of(reading: &Reading<'_>) -> Census {
        let (catalog, mut subjects, mut places) = (reading.trace.catalog(), Vec::new(), FxHashMap::default());
        // Those that are described alike, as a template's instances or two processes' frames are, make one subject.
        let mut place = |subject: Subject| {
            *places.entry((subject.kind, subject.name.clone(), subject.file.clone(), subject.line)).or_insert_with(
                || {
                    subjects.push(subject);
                    subjects.len() as u32 - 1
                },
            )
        };
        let sites = catalog.sites.iter().map(|(_, site)| {
            let (function, file) = (site.function.clone(), site.file.clone());
            place(Subject { function, file, line: site.line, ..Subject::named(Kind::Zone, &site.name) })
        });
        let sites = sites.collect();
        let sets = catalog.frame_sets.iter().map(|(_, set)| place(Subject::named(Kind::Frames, &set.name))).collect();
        let plots = catalog.plots.iter().filter(|(_, plot)| plot.style.unit == PlotUnit::Bytes);
        let pools: Vec<_> = plots
            .filter_map(|(id, plot)| {
                Some((id, place(Subject::named(Kind::Memory, plot.name.strip_prefix(POOL_PLOT)?))))
            })
            .collect();

        for (plot, pool) in pools.into_iter().filter(|_| !reading.span.is_empty()) {
            let pool = &mut subjects[pool as usize];
            pool.peak = pool.peak.max(trend(reading.trace, plot, reading.span).peak().unwrap_or(0.0));
            pool.count = u64::from(pool.peak > 0.0);
        }

        let (mut census, mut tally) =
            (Census { subjects, subject_of: [sites, sets], durations: Stats::default() }, Tally::default());
        census.visit(reading, Pass::Census, Entry::has_stats, |piece| match piece {
            Piece::Summary(stats, _) => tally.add_stats(regrouped(stats, |site| census.of_site(site))),
            Piece::One(subject, zone) => tally.add(subject, zone),
        });
        census.durations = tally.take();
        census.durations.iter().for_each(|part| census.subjects[part.group as usize].count = part.sums.count);
        census
    }

    pub fn zones(&self) -> impl Iterator<Item = &Subject> {
        self.subjects.iter().filter(|subject| subject.kind == Kind::Zone && subject.count > 0)
    }

    fn zone_count(&self) -> u64 {
        self.zones().map(|zone| zone.count).fold(0, u64::saturating_add)
    }

    fn of_site(&self, site: u32) -> Option<u32> {
        self.subject_of[0].get(site as usize).copied()
    }

    /// Visits every complete zone, in the summary of a node that `serves` or else alone, and then every frame.
    fn visit(
        &self,
        reading: &Reading<'_>,
        pass: Pass,
        serves: impl Fn(&Entry) -> bool,
        mut visit: impl FnMut(Piece<'_>),
    ) {
        let Reading { trace, selection, .. } = reading;
        let serves = |node: &Entry| selection.covers(node) && serves(node);
        let mut sources: Vec<Entry> = trace.walk(trace.roots(Table::ZONES), selection, serves).collect();
        sources.sort_by_key(|source| source.span().start);
        let mut page = ZonePage::default();
        for source in sources.into_iter().take_while(|source| reading.reaches(pass, source)) {
            if let Some(stats) = trace.read_stats(&source) {
                visit(Piece::Summary(&stats, source.span()));
                continue;
            }
            for entry in trace.walk(vec![source], selection, |_| false) {
                trace.read_page(&entry, &mut page);
                for zone in reading.zones(&page) {
                    self.of_site(zone.site.0).into_iter().for_each(|subject| visit(Piece::One(subject, zone)));
                }
            }
        }
        trace.visit_pages(trace.roots(Table::FRAMES), selection, |frames: &Vec<Frame>| {
            for frame in frames.iter().filter(|frame| selection.span.contains(frame.start)) {
                let mut zone = Zone::new(frame.start, SiteId(0), 0, false);
                (zone.end, zone.self_ns) = (frame.end, Span::new(frame.start, frame.end).duration());
                self.subject_of[1].get(frame.set.0 as usize).into_iter().for_each(|&set| visit(Piece::One(set, &zone)));
            }
        });
    }

    /// Each row's typical self time in every `stride`th page.
    fn sample(
        &self,
        reading: &Reading<'_>,
        row_of: &[Option<u32>],
        all: &[Batches],
        stride: u64,
    ) -> FxHashMap<u32, Figure> {
        let mut batches: Vec<Batches> = all.iter().map(|all| Batches::expecting(all.expected / stride)).collect();
        let (mut page, mut tally) = (ZonePage::default(), Tally::default());
        let trace = reading.trace;
        let pages = trace.walk(trace.roots(Table::ZONES), &reading.selection, |_| false).step_by(stride as usize);
        for entry in pages.take_while(|entry| reading.reaches(Pass::Sample, entry)) {
            trace.read_page(&entry, &mut page);
            for mut zone in reading.zones(&page).copied() {
                let Some(row) = self.of_site(zone.site.0).and_then(|subject| row_of[subject as usize]) else {
                    continue;
                };
                batches[row as usize].add(1, zone.self_ns, zone.self_ns as f64, Span::at(0), Span::at(0));
                zone.end = zone.start.saturating_add_unsigned(zone.self_ns);
                tally.add(row, &zone);
            }
        }
        let figure = |part: GroupStats<'_>| {
            let batches = &batches[part.group as usize];
            let variance = batches.time_variances(&part.sums).map(|variances| variances[0]);
            (part.group, Figure { value: faster_half(&part), variance, course: batches.course() })
        };
        tally.take().iter().filter(|part| stride == 1 || part.sums.count >= LEAST_SAMPLE).map(figure).collect()
    }

    /// The figures of each row that this run has a subject of. Beyond `most_zones`, summaries and a sample serve.
    pub fn measure(
        &self,
        reading: &Reading<'_>,
        rows: impl Iterator<Item = (u32, u32)>,
        frame_set: Option<&str>,
        most_zones: u64,
    ) -> FxHashMap<u32, Figures> {
        let (mut row_of, mut batches) = (vec![None; self.subjects.len()], Vec::<Batches>::new());
        let (mut figures, mut frame_row) = (FxHashMap::default(), None);
        for (place, row) in rows {
            let subject = &self.subjects[place as usize];
            row_of[place as usize] = Some(row);
            batches.resize(batches.len().max(row as usize + 1), Batches::default());
            batches[row as usize].expected += subject.count;
            if subject.kind == Kind::Memory {
                let [peak, one] = [subject.peak, 1.0].map(|value| Figure::new(value, Some(0.0)));
                figures.insert(
                    row,
                    Figures { count: 1, typical: peak, sampled: None, mean: peak, calls: one, whole: [0.0; 2] },
                );
            } else if subject.kind == Kind::Frames && Some(subject.name.as_str()) == frame_set {
                frame_row = Some(row);
            }
        }

        let (trace, whole, zones) = (reading.trace, reading.span, self.zone_count());
        let (most_rows, is_decoded) = (zones / SUMMARIES, zones <= most_zones);
        let is_finest = |node: &Entry| node.rows() <= most_rows || !trace.children(node).iter().any(Entry::has_stats);
        self.visit(
            reading,
            Pass::Batches,
            |node| !is_decoded && node.has_stats() && is_finest(node),
            |piece| match piece {
                Piece::Summary(stats, span) => {
                    for part in stats.iter().filter(|part| part.sums.count > 0) {
                        if let Some(row) = self.of_site(part.group).and_then(|subject| row_of[subject as usize]) {
                            batches[row as usize].add(
                                part.sums.count,
                                part.sums.self_ns,
                                typical_self_ns(&part),
                                span,
                                whole,
                            );
                        }
                    }
                }
                Piece::One(subject, zone) => {
                    let Some(row) = row_of[subject as usize] else { return };
                    batches[row as usize].add(1, zone.self_ns, zone.self_ns as f64, Span::at(zone.start), whole);
                }
            },
        );

        let sampled = self.sample(reading, &row_of, &batches, zones.div_ceil(most_zones.max(1)).max(1));
        let frames = frame_row.map(|row| &batches[row as usize]);
        for part in regrouped(&self.durations, |subject| row_of[subject as usize]).iter() {
            let (batches, sums) = (&batches[part.group as usize], part.sums);
            let (count, total, own) = (sums.count as f64, (sums.total_ns as f64).max(1.0), sums.self_ns as f64);
            let variances = batches.time_variances(&sums);
            let whole = [faster_half(&part), total / count];
            let frames = frames.filter(|_| frame_row != Some(part.group));
            let calls = Figure::new(
                count / frames.map_or(1.0, |frames| frames.expected as f64),
                frames.map(|frames| batches.rate_variance(frames)),
            );
            let typical =
                Figure { value: typical_self_ns(&part), variance: variances.map(|it| it[0]), course: batches.course() };
            let mean = Figure::new(own / count, variances.map(|it| it[1]));
            let sampled = sampled.get(&part.group).copied();
            figures.insert(part.group, Figures { count: sums.count, typical, sampled, mean, calls, whole });
        }
        figures
    }
}
