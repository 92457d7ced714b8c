//! The slowest instances of a frame or a zone, and typical ones to set them against.

use std::cmp::Reverse;

use kymo_model::{Frame, FrameSet, FrameSetId, SiteId, Span, TrackId, ZoneStatus};
use kymo_store::summary::{Stats, Tally};
use kymo_store::zones::{Zone, ZonePage};
use kymo_store::{Entry, KeySet, Selection, Table, Trace};

use super::{Question, Refusal, Subject, frame_track, is_hitch};
use crate::family;
use crate::resources::scan::pages;

const TYPICAL_COUNT: usize = 15;
/// The median frame is taken from between this many and twice as many, evenly spread.
const SAMPLED_FRAMES: usize = 1 << 15;
/// Typical zones are taken from this many leaves of the index, evenly spread; or more, until they hold enough.
const SAMPLED_LEAVES: usize = 6;

/// Is told the share of the search that is done. Its error stops it.
type Report<'a> = &'a mut dyn FnMut(f64) -> Result<(), Refusal>;

/// One frame or zone.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub number: i64,
    pub span: Span,
    pub track: Option<TrackId>,
    /// A zone's depth. What lies around it is no part of it.
    pub depth: u16,
}

pub enum Name {
    /// With its set's name, unless that is the default.
    Frame(Option<String>),
    Zone(String),
}

pub struct Population {
    pub name: Name,
    pub count: u64,
    pub typical_ns: u64,
    pub hitches: Option<u64>,
    /// The nearest to the median first.
    pub typical: Vec<Instance>,
    pub slowest: Vec<Instance>,
}

/// Keeps the instances with the least keys.
struct Best<K> {
    limit: usize,
    kept: Vec<(K, Instance)>,
}

impl<K: Ord + Copy> Best<K> {
    fn new(limit: usize) -> Best<K> {
        Best { limit, kept: Vec::new() }
    }

    #[inline]
    fn admits(&self, key: K) -> bool {
        self.kept.len() < self.limit || self.kept.last().is_some_and(|(worst, _)| key < *worst)
    }

    #[inline]
    fn offer(&mut self, key: K, instance: Instance) {
        if self.admits(key) {
            self.kept.insert(self.kept.partition_point(|(kept, _)| *kept <= key), (key, instance));
            self.kept.truncate(self.limit);
        }
    }

    fn into_instances(self) -> Vec<Instance> {
        self.kept.into_iter().map(|(_, instance)| instance).collect()
    }
}

/// At most the half that is nearest the median.
fn typical_of(count: u64) -> Best<u64> {
    Best::new(TYPICAL_COUNT.min(count.div_ceil(2) as usize))
}

/// Where durations fall in two clumps, the nearest to the median can be mostly of one. Their medians would then be that
/// clump's, and hide its causes. So the farthest on that side go, until they centre on the typical duration.
fn centred(mut typical: Vec<Instance>, typical_ns: u64) -> Vec<Instance> {
    loop {
        let mut durations: Vec<u64> = typical.iter().map(|it| it.span.duration()).collect();
        durations.sort_unstable();
        let middle = durations.get(durations.len().saturating_sub(1) / 2);
        let off_centre = middle.filter(|middle| middle.abs_diff(typical_ns) > typical_ns / 50);
        let side = off_centre.map(|middle| middle.cmp(&typical_ns));
        match typical.iter().rposition(|it| Some(it.span.duration().cmp(&typical_ns)) == side) {
            Some(farthest) => _ = typical.remove(farthest),
            None => return typical,
        }
    }
}

fn hitches_or_slowest(slowest: Best<Reverse<u64>>, typical_ns: u64) -> Vec<Instance> {
    let mut slowest = slowest.into_instances();
    slowest.truncate(slowest.partition_point(|it| is_hitch(it.span.duration(), typical_ns)).max(1));
    slowest
}

impl Population {
    pub fn find(trace: &Trace, question: &Question, report: Report<'_>) -> Result<Population, Refusal> {
        match &question.subject {
            &Subject::Frames { set, number } => {
                frames(trace, question, set.or_else(|| main_set(trace)).ok_or(Refusal::NoFrames)?, number, report)
            }
            Subject::Zones(name) => zones(trace, question, name, question.limit, report),
            Subject::Zone(id) => {
                let found = family::find(trace, *id).ok_or_else(|| Refusal::NoSuchZone(id.to_string()))?;
                let alike = zones(trace, question, &trace.catalog().sites[found.zone.site].name, 0, report)?;
                Ok(Population { slowest: vec![zone_instance(id.number(), id.track, &found.zone)], ..alike })
            }
        }
    }
}

fn main_set(trace: &Trace) -> Option<FrameSetId> {
    let sets = crate::overview::frame_counts(trace).filter(|(_, frames)| *frames > 0);
    let is_default = |set| trace.catalog().frame_sets[set].name == FrameSet::DEFAULT;
    sets.max_by_key(|&(set, frames)| (is_default(set), frames, Reverse(set))).map(|(set, _)| set)
}

fn frames(
    trace: &Trace,
    question: &Question,
    set: FrameSetId,
    number: Option<u64>,
    report: Report<'_>,
) -> Result<Population, Refusal> {
    let (mut slowest, mut sample, mut stride, mut count) = (Best::new(question.limit), Vec::new(), 1, 0);
    for (page, share) in pages::<Frame>(trace, Selection::of(set, question.span)) {
        for frame in page.iter().filter(|frame| question.span.contains(frame.start)) {
            let span = Span::new(frame.start, frame.end);
            let instance = Instance { number: frame.number as i64, span, track: None, depth: 0 };
            if number.is_none_or(|number| number == frame.number) {
                slowest.offer(Reverse(span.duration()), instance);
            }
            sample.extend((count % stride == 0).then_some(instance));
            if sample.len() == 2 * SAMPLED_FRAMES {
                (sample, stride) = (sample.iter().copied().step_by(2).collect(), 2 * stride);
            }
            count += 1;
        }
        report(share)?;
    }
    sample.sort_by_key(|frame| frame.span.duration());
    let typical_ns = sample.get(sample.len().saturating_sub(1) / 2).ok_or(Refusal::NoFrames)?.span.duration();
    if let Some(number) = number.filter(|_| slowest.kept.is_empty()) {
        return Err(Refusal::NoSuchFrame(number));
    }
    let mut typical = typical_of(count);
    sample.iter().for_each(|&frame| typical.offer(frame.span.duration().abs_diff(typical_ns), frame));
    let mut typical = centred(typical.into_instances(), typical_ns);
    let mut slowest = hitches_or_slowest(slowest, typical_ns);
    match question.track.or_else(|| frame_track::find(trace, set, &typical)) {
        Some(track) => typical.iter_mut().chain(&mut slowest).for_each(|frame| frame.track = Some(track)),
        None => typical.clear(),
    }
    let hitches = sample.iter().filter(|frame| is_hitch(frame.span.duration(), typical_ns)).count() as u64;
    let name = Name::Frame(Some(trace.catalog().frame_sets[set].name.clone()).filter(|name| name != FrameSet::DEFAULT));
    Ok(Population { name, count, typical_ns, hitches: (stride == 1).then_some(hitches), typical, slowest })
}

fn zone_instance(number: i64, track: TrackId, zone: &Zone) -> Instance {
    Instance { number, span: zone.span(), track: Some(track), depth: zone.depth }
}

/// The finished zones of some sites that start in a span.
struct Zones<'a> {
    trace: &'a Trace,
    sites: KeySet,
    selection: Selection,
}

impl Zones<'_> {
    fn visit(&self, entry: &Entry, mut visit: impl FnMut(&Zone, Instance)) {
        self.trace.visit_pages(vec![entry.clone()], &self.selection, |page: &ZonePage| {
            for run in page.selected_runs(&self.selection) {
                for (index, zone) in run.zones.iter().enumerate().filter(|(_, zone)| self.sites.contains(zone.site.0)) {
                    if zone.status() == ZoneStatus::Complete && self.selection.span.contains(zone.start) {
                        visit(zone, zone_instance(run.id(index).number(), run.track(), zone));
                    }
                }
            }
        });
    }

    /// Their statistics under a page or a leaf, as one group.
    fn stats(&self, entry: &Entry) -> Stats {
        let stored = self.trace.read_stats(entry).filter(|_| self.selection.covers(entry));
        stored.map(|stats| stats.joined(|site| self.sites.contains(site))).unwrap_or_else(|| {
            let mut tally = Tally::default();
            self.visit(entry, |zone, _| tally.add(0, zone));
            tally.take()
        })
    }
}

/// The index's statistics say which leaves hold the slowest, so only a few are decoded.
fn zones(
    trace: &Trace,
    question: &Question,
    name: &str,
    limit: usize,
    report: Report<'_>,
) -> Result<Population, Refusal> {
    let sites = trace.catalog().sites.iter().filter(|(_, site)| site.name == name).map(|(id, _): (SiteId, _)| id);
    let selection =
        question.track.map_or(Selection::during(question.span), |track| Selection::of(track, question.span));
    let zones = Zones { trace, sites: sites.collect(), selection };
    let (mut leaves, mut all) = (Vec::new(), Vec::new());
    let entries: Vec<Entry> = trace.walk(trace.roots(Table::ZONES), &zones.selection, Entry::is_leaf).collect();
    let total = entries.len() as f64;
    for entry in entries {
        report(all.len() as f64 / total)?;
        let stats = zones.stats(&entry);
        leaves.extend(stats.iter().find(|group| group.sums.count > 0).map(|group| (group.sums, entry)));
        all.push(stats);
    }
    let all = Stats::merge(all);
    let whole = all.iter().find(|group| group.sums.count > 0).ok_or_else(|| Refusal::NoSuchZone(name.to_owned()))?;
    let count = whole.sums.count;
    let median = whole.histogram.at_rank(count.div_ceil(2)).unwrap_or(whole.sums.min_ns);

    // Leaves are picked by their share of the instances, so that the usual ones are where most are.
    let (mut typical, step) = (typical_of(count), count.div_ceil(SAMPLED_LEAVES as u64));
    let (mut passed, mut seen) = (step / 2, 0);
    for (sums, entry) in &leaves {
        let is_due = (passed + sums.count) / step > passed / step;
        passed += sums.count;
        if is_due || seen < 2 * TYPICAL_COUNT as u64 {
            seen += sums.count;
            report(1.0)?;
            zones.visit(entry, |zone, instance| typical.offer(zone.duration().abs_diff(median), instance));
        }
    }
    let typical = typical.into_instances();
    let typical_ns = typical.first().map_or(median, |nearest| nearest.span.duration());
    let typical = centred(typical, typical_ns);

    let mut slowest = Best::new(limit);
    leaves.sort_by_key(|(sums, _)| Reverse(sums.max_ns));
    for (sums, entry) in &leaves {
        if !slowest.admits(Reverse(sums.max_ns)) || !(slowest.kept.is_empty() || is_hitch(sums.max_ns, typical_ns)) {
            break;
        }
        report(1.0)?;
        zones.visit(entry, |zone, instance| slowest.offer(Reverse(zone.duration()), instance));
    }
    let slowest = hitches_or_slowest(slowest, typical_ns);
    Ok(Population { name: Name::Zone(name.to_owned()), count, typical_ns, hitches: None, typical, slowest })
}
