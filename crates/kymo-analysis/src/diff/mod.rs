//! Whether one build is slower than another. `docs/diff.md` gives the method.
//!
//! `run` boils each trace down to a few figures a site, `matching` says which sites are the same, `model` gives each
//! change an interval, and `judge` makes rows of those.

mod batches;
mod judge;
mod matching;
mod model;
mod reading;
mod run;

use std::path::PathBuf;
use std::sync::Arc;

use kymo_model::{FrameSet, Span};
use kymo_store::Trace;
use kymo_store::summary::{GroupStats, Stats};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::matching::Member;
pub use self::model::Interval;
use self::reading::{Progress, Reading};
use self::run::{Census, Subject};

/// About as many as are decoded in a quarter of a second.
const MOST_DECODED_ZONES: u64 = 5_000_000;
/// A set with fewer frames than this in some run is no unit to count by.
const LEAST_FRAMES: u64 = 3;

/// What a row is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// The shift that the zones have in common.
    Common,
    /// A site's self time.
    Zone,
    /// The length of a set's frames.
    Frames,
    /// A pool's peak, in bytes.
    Memory,
}

impl Kind {
    /// The word for it in reports.
    pub fn as_str(self) -> &'static str {
        ["common", "zone", "frames", "memory"][self as usize]
    }
}

/// What became of a row's subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It takes more time or memory, beyond the noise.
    Worse,
    /// It takes less, beyond the noise.
    Better,
    /// Most new runs have it, and no base run.
    New,
    /// Most base runs have it, and no new run.
    Vanished,
    /// Its self time grew only by that of zones inside it that vanished.
    Absorbed,
    /// Any change is within the noise.
    Same,
    /// It has too few instances to judge.
    TooFew,
}

impl Verdict {
    /// Whether something is known to have changed.
    pub fn is_change(self) -> bool {
        !matches!(self, Verdict::Same | Verdict::TooFew)
    }
}

/// Which figure of a run a row compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The mean of the faster half of the instances, which preemption leaves alone.
    Typical,
    /// The mean of all instances, which shows a change in the slow ones.
    Mean,
    /// The most bytes that were live at once.
    Peak,
}

impl Measure {
    /// The word for it in reports.
    pub fn as_str(self) -> &'static str {
        ["typical", "mean", "peak"][self as usize]
    }
}

/// A row's figures on one side, each the median over the runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// The row's measure, in nanoseconds or bytes. A zone's is per frame if the diff is, and otherwise per call.
    pub value: f64,
    /// Its instances. A zone's are per frame if the diff is, and otherwise per run.
    pub calls: f64,
    /// The mean length of an instance, with the zones inside it.
    pub mean_ns: f64,
}

/// One site, frame set or pool, or the common shift.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// What it is about.
    pub kind: Kind,
    /// Its subject's name.
    pub name: String,
    /// Where the last run that has it declares it, or empty.
    pub file: String,
    /// The line there, or 0.
    pub line: u32,
    /// Whether it adds up sites of one name that could not be paired.
    pub is_merged: bool,
    /// What became of it.
    pub verdict: Verdict,
    /// Which figure is compared.
    pub measure: Measure,
    /// The base side, if it has the subject.
    pub base: Option<Level>,
    /// The new side, if it has the subject.
    pub new: Option<Level>,
    /// The change that the verdict rests on. A zone's leaves out a common shift that is within the noise.
    pub change: Option<Interval>,
    /// The change in calls per frame.
    pub calls_change: Option<Interval>,
    /// What the change adds: nanoseconds per frame (for zones without frames, per run), or bytes.
    pub effect: f64,
    members: Vec<Member>,
}

impl Row {
    /// Whether it is worse beyond the noise, and by an estimate of more than `percent`.
    pub fn regressed_above(&self, percent: f64) -> bool {
        self.verdict == Verdict::Worse && self.change.is_some_and(|change| change.percent() > percent)
    }
}

/// Why two sets of runs cannot be compared.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum DiffError {
    #[error("each side needs at least one run")]
    NoRuns,
    #[error("{} has no finished zones, frames or allocations to compare; `kymo info` shows what it has", .0.display())]
    Nothing(PathBuf),
    #[error("{} has no finished zones, frames or allocations in that range", .0.display())]
    NothingInRange(PathBuf),
    #[error("{} and {} are not runs of one program: most of their zones differ. Give each program a folder of its own", .0.display(), .1.display())]
    Mixed(PathBuf, PathBuf),
    #[error("{} and {} have no zone, frame set or pool in common, so there is nothing to compare", .0.display(), .1.display())]
    Unrelated(PathBuf, PathBuf),
    #[error("the comparison was stopped")]
    Stopped,
}

/// How much of the runs to read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Zones and frames count, whole, if they start in their side's span: the base's, and then the new one's.
    pub spans: [Span; 2],
    /// A run with more zones is judged from its summaries and a sample of about this many.
    pub most_zones: u64,
    /// Is often told the share that is done, from any thread, and says whether to go on.
    pub goes_on: &'a (dyn Fn(f64) -> bool + Sync),
}

impl Default for Scope<'_> {
    fn default() -> Self {
        Scope { spans: [Span::ALL; 2], most_zones: MOST_DECODED_ZONES, goes_on: &|_| true }
    }
}

/// The comparison of two builds.
#[derive(Clone, Debug)]
pub struct Diff {
    /// Changes come first: those of zones, then of frames, then of memory, each by the size of its effect.
    pub rows: Vec<Row>,
    /// How many runs the base and the new side have.
    pub runs: [usize; 2],
    /// The frame set that zones are counted by, if every run has one.
    pub frame_set: Option<String>,
    /// Whether most of the two sides' zones differ, as those of two programs do.
    pub is_unlike: bool,
    /// Whether a run lost events, so that counts of calls were not judged.
    pub has_losses: bool,
    /// Each run's durations, by its subjects.
    durations: Vec<Stats>,
}

impl Diff {
    /// Whether both sides have repeated runs, which show the noise from one run to the next.
    pub fn knows_run_noise(&self) -> bool {
        self.runs.iter().all(|&runs| runs > 1)
    }

    /// The durations of a row's instances in all base runs and in all new ones: the middle of each bucket in
    /// nanoseconds, and its count. Both sides use the same buckets.
    pub fn histograms(&self, row: &Row) -> [Vec<(u64, u64)>; 2] {
        [true, false].map(|is_base| {
            let members = row.members.iter().filter(|member| (member.run < self.runs[0]) == is_base);
            let parts = members
                .filter_map(|member| self.durations[member.run].iter().find(|part| part.group == member.subject));
            let whole = Stats::from_sorted(parts.map(|part| GroupStats { group: 0, ..part }));
            whole.iter().next().map_or(Vec::new(), |whole| whole.histogram.counts().collect())
        })
    }
}

/// Whether two runs share half of the zone names of one of them, or the names of half of its calls.
fn are_alike(one: &Census, other: &Census) -> bool {
    let is_mostly_in = |one: &Census, other: &Census| {
        let names: FxHashSet<&str> = other.zones().map(|zone| zone.name.as_str()).collect();
        let share = |weight: fn(&Subject) -> f64| {
            let shared: f64 = one.zones().filter(|zone| names.contains(zone.name.as_str())).map(weight).sum();
            shared * 2.0 >= one.zones().map(weight).sum()
        };
        share(|_| 1.0) || share(|zone| zone.count as f64)
    };
    is_mostly_in(one, other) || is_mostly_in(other, one)
}

/// The unnamed set if every run has it, or else the shared one with the most frames.
fn common_frame_set(runs: &[Census]) -> Option<String> {
    let is_set = |subject: &&Subject| subject.kind == Kind::Frames && subject.count >= LEAST_FRAMES;
    let is_shared =
        |set: &&Subject| runs.iter().all(|run| run.subjects.iter().filter(is_set).any(|it| it.name == set.name));
    let shared = runs[0].subjects.iter().filter(is_set).filter(is_shared);
    shared.max_by_key(|set| (set.name == FrameSet::DEFAULT, set.count)).map(|set| set.name.clone())
}

/// Whether the runs began in an order that changes sides at least five times.
fn is_in_turns(traces: &[&Trace], base_runs: usize) -> bool {
    let start = |(run, trace): (usize, &&Trace)| Some((trace.catalog().origin_unix_ns?, run < base_runs));
    let mut starts: Vec<_> = traces.iter().enumerate().filter_map(start).collect();
    starts.sort_unstable();
    starts.windows(2).filter(|pair| pair[0].1 != pair[1].1).count() >= 5
}

/// Compares runs of a base build with runs of a new one.
pub fn diff(base: &[Arc<Trace>], new: &[Arc<Trace>]) -> Result<Diff, DiffError> {
    diff_within(base, new, Scope::default())
}

/// The same for a part of each run, unless it is stopped.
pub fn diff_within(base: &[Arc<Trace>], new: &[Arc<Trace>], scope: Scope<'_>) -> Result<Diff, DiffError> {
    if base.is_empty() || new.is_empty() {
        return Err(DiffError::NoRuns);
    }
    let traces: Vec<&Trace> = base.iter().chain(new).map(Arc::as_ref).collect();
    let path = |run: usize| traces[run].path().to_owned();
    let progress = Progress::new(traces.len(), scope.goes_on);
    let span = |run: usize| scope.spans[usize::from(run >= base.len())];
    let readings: Vec<_> = (0..traces.len()).map(|run| Reading::new(traces[run], span(run), &progress, run)).collect();
    let censuses: Vec<Census> = readings.par_iter().map(Census::of).collect();
    progress.check()?;
    for (run, census) in censuses.iter().enumerate() {
        let first = if run < base.len() { 0 } else { base.len() };
        if census.subjects.iter().all(|subject| subject.count == 0) {
            let error = if span(run) == Span::ALL { DiffError::Nothing } else { DiffError::NothingInRange };
            return Err(error(path(run)));
        } else if run != first && !are_alike(census, &censuses[first]) {
            return Err(DiffError::Mixed(path(first), path(run)));
        }
    }
    let matches = matching::pair(&censuses, base.len());
    if !matches.iter().any(|members| matching::is_on_both_sides(members, base.len())) {
        return Err(DiffError::Unrelated(path(0), path(base.len())));
    }

    let frame_set = common_frame_set(&censuses);
    let measure = |(run, reading): (usize, &Reading<'_>)| {
        censuses[run].measure(reading, matching::rows_of(&matches, run), frame_set.as_deref(), scope.most_zones)
    };
    let mut figures: Vec<_> = readings.par_iter().enumerate().map(measure).collect();
    progress.check()?;
    (0..matches.len() as u32).for_each(|row| run::prefer_sampled(&mut figures, row));
    let has_losses = traces.iter().any(|trace| run::has_losses(trace));
    let evidence = judge::Evidence {
        censuses: &censuses,
        figures: &figures,
        base_runs: base.len(),
        is_in_turns: is_in_turns(&traces, base.len()),
        has_frames: frame_set.is_some(),
        has_losses,
    };
    Ok(Diff {
        rows: evidence.rows(matches),
        runs: [base.len(), new.len()],
        frame_set,
        is_unlike: !are_alike(&censuses[0], &censuses[base.len()]),
        has_losses,
        durations: censuses.into_iter().map(|census| census.durations).collect(),
    })
}
