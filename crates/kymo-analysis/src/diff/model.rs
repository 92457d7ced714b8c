//! Intervals for the changes in many figures that were measured in the same runs.
//!
//! Everything here is a logarithm. A figure in a run is its side's level, plus its response to how slow that whole run
//! was, plus noise of its own.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::batches::{BATCHES, middle_variance};
use super::run::Figure;

/// The chance that any interval of a diff misses.
const RISK: f64 = 0.01;
/// The variance of the median series counts for this many degrees of freedom in each series' own.
const SHARED_FREEDOM: usize = 4;
/// With fewer degrees of freedom than this, Student's t is so wide that single runs would say more.
const LEAST_FREEDOM: usize = 4;
/// How much sites are expected to differ in their response to a slow run, where 1 is the usual response.
const RESPONSE_SPREAD: f64 = 0.25;
/// A site's response is no straight line, and taking out a common shift may leave this much of it behind.
const MOST_CURVATURE: f64 = 0.07;
/// A histogram resolves no finer, so agreement beyond this is luck.
const LEAST_NOISE: f64 = 0.005;
/// A median needs this many series to outvote one that changed.
const LEAST_VOTERS: usize = 3;

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    middles(values).map(|[low, high]| low.midpoint(high))
}

fn middles(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    Some([values[values.len().checked_sub(1)? / 2], values[values.len() / 2]])
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

/// A relative change and its confidence interval. All the intervals of a diff hold together, at 99%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub(super) log: f64,
    pub(super) margin: f64,
}

impl Interval {
    /// The estimate: 100 for a doubling, and −50 for a halving.
    pub fn percent(self) -> f64 {
        self.log.exp_m1() * 100.0
    }

    /// The least and the greatest change that the runs allow, in percent.
    pub fn bounds(self) -> [f64; 2] {
        [-self.margin, self.margin].map(|margin| (self.log + margin).exp_m1() * 100.0)
    }

    /// Whether it rules out that nothing changed.
    pub fn is_beyond_noise(self) -> bool {
        self.log.abs() > self.margin
    }

    /// Both changes, one after the other.
    pub(super) fn and(self, other: Interval) -> Interval {
        Interval { log: self.log + other.log, margin: self.margin.hypot(other.margin) }
    }
}

/// Room in an interval for what the runs cannot show, such as a machine that drifted between the two sides.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub repeated: f64,
    /// Where a side has one run, this stands for all the noise between runs.
    pub single: f64,
}

impl Allowance {
    /// A machine that slows down does so unevenly, by the kind of work. So the more the voters' `changes` scatter, the
    /// more of them may be the machine's, up to `most`.
    fn widened(self, changes: impl Iterator<Item = f64>, most: f64) -> Allowance {
        let mut sizes: Vec<f64> = changes.map(f64::abs).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        let scatter = sizes.get(sizes.len().saturating_sub(1) * 3 / 4).map_or(0.0, |quartile| 2.0 * quartile);
        Allowance { repeated: scatter.min(most).clamp(self.repeated, self.single), ..self }
    }
}

/// How one kind of figure is judged.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    /// For a change as it was measured.
    pub raw: Allowance,
    /// For a change less the common shift.
    pub own: Allowance,
    /// Whether rare, large values move the figure. Runs can then agree by luck, so batches set a least variance.
    pub has_heavy_tail: bool,
}

/// One figure in each run that has it, base runs first.
pub(super) struct Series {
    pub figures: Vec<Option<Figure>>,
    /// Whether it helps to find the common shift. It must then be in every run.
    pub votes: bool,
}

/// The change in one [`Series`].
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub raw: Interval,
    /// Less its response to the common shift, if there is one.
    pub own: Interval,
}

/// A series' logarithms, as each side's mean and each run's distance from that.
struct Centred {
    difference: f64,
    deviations: Vec<(usize, f64)>,
    runs: [usize; 2],
    /// The variance of the difference that the noise within runs would give alone.
    within: Option<f64>,
}

impl Centred {
    fn of(figures: &[Option<Figure>], base_runs: usize) -> Option<Centred> {
        let present = || figures.iter().enumerate().filter_map(|(run, figure)| Some((run, (*figure)?)));
        let side = |side: usize| present().filter(move |(run, _)| usize::from(*run >= base_runs) == side);
        let runs = [0, 1].map(|index| side(index).count());
        let means = [0, 1].map(|index| mean(side(index).map(|(_, figure)| figure.value.ln())));
        let deviations = present().map(|(run, it)| (run, it.value.ln() - means[usize::from(run >= base_runs)]));
        let within = present().map(|(run, it)| Some(it.variance? / runs[usize::from(run >= base_runs)].pow(2) as f64));
        // A program with phases goes through them in every run. What both sides do alike is not noise.
        let at = |index, batch: usize| mean(side(index).filter_map(|(_, it)| Some(f64::from(it.course?[batch]))));
        let has_courses = present().all(|(_, figure)| figure.course.is_some());
        let paired = has_courses.then(|| middle_variance((0..BATCHES).map(|batch| at(1, batch) - at(0, batch))));
        let within = within.sum::<Option<f64>>().map(|within| within.min(paired.flatten().unwrap_or(within)));
        let (difference, deviations) = (means[1] - means[0], deviations.collect());
        (!runs.contains(&0)).then_some(Centred { difference, deviations, runs, within })
    }

    fn freedom(&self) -> usize {
        self.deviations.len() - 2
    }
}

/// What is left of a series' noise and change once its response to slow runs is taken out.
#[derive(Clone, Copy)]
struct Fit {
    difference: f64,
    /// Of one run.
    variance: f64,
    freedom: usize,
    /// What doubt about the response adds to the variance of the difference.
    doubt: f64,
}

impl Fit {
    fn raw(series: &Centred) -> Fit {
        let squares: f64 = series.deviations.iter().map(|(_, deviation)| deviation * deviation).sum();
        let freedom = series.freedom();
        Fit { difference: series.difference, variance: squares / freedom.max(1) as f64, freedom, doubt: 0.0 }
    }

    /// A ridge regression on how slow each run was, which pulls the response towards 1.
    fn own(series: &Centred, common: &Centred, noise: f64) -> Fit {
        let pairs = || series.deviations.iter().map(|&(run, deviation)| (common.deviations[run].1, deviation));
        let weight = pairs().map(|(slowness, _)| slowness * slowness).sum::<f64>() + noise / RESPONSE_SPREAD.powi(2);
        let response = 1.0 + pairs().map(|(slowness, it)| slowness * (it - slowness)).sum::<f64>() / weight;
        let squares: f64 = pairs().map(|(slowness, it)| (it - response * slowness).powi(2)).sum();
        let freedom = series.freedom().saturating_sub(1);
        Fit {
            difference: series.difference - response * common.difference,
            variance: squares / freedom.max(1) as f64,
            freedom,
            doubt: common.difference.powi(2) * noise / weight,
        }
    }

    /// A few runs can agree by luck, so a variance below the shared one is pulled up. One above it stands.
    fn sharing(self, shared: f64, series: usize) -> Fit {
        let borrowed = if self.freedom == 0 { 0 } else { SHARED_FREEDOM.min(series.saturating_sub(1)) };
        let freedom = self.freedom + borrowed;
        let pooled = (self.variance * self.freedom as f64 + shared * borrowed as f64) / freedom.max(1) as f64;
        Fit { variance: self.variance.max(pooled), freedom, ..self }
    }
}

/// How slow each run was, and the shift between the sides: medians over the voters.
fn common_series(voters: &[&Centred]) -> Option<Centred> {
    let first = voters.first().filter(|_| voters.len() >= LEAST_VOTERS)?;
    let slowness = |run: usize| Some((run, median(voters.iter().map(|voter| voter.deviations[run].1))?));
    // If exactly half of the sites changed, the change is theirs.
    let [low, high] = middles(voters.iter().map(|voter| voter.difference))?;
    Some(Centred {
        difference: if low.abs() < high.abs() { low } else { high },
        deviations: (0..first.deviations.len()).map(slowness).collect::<Option<_>>()?,
        runs: first.runs,
        within: median(voters.iter().filter_map(|voter| voter.within)),
    })
}

/// Gives intervals that hold together.
pub(super) struct Model {
    base_runs: usize,
    /// Whether the sides were recorded in turns, so that the machine's drift shows as noise between runs.
    is_in_turns: bool,
    /// Student's t at each interval's share of the risk, by degrees of freedom from 1.
    critical: Vec<f64>,
}

impl Model {
    pub fn new(base_runs: usize, runs: usize, is_in_turns: bool, intervals: usize) -> Model {
        let tail = RISK / 2.0 / intervals.max(1) as f64;
        let critical = |freedom| StudentsT::new(0.0, 1.0, freedom as f64).map_or(f64::MAX, |t| -t.inverse_cdf(tail));
        Model { base_runs, is_in_turns, critical: (1..=runs + BATCHES).map(critical).collect() }
    }

    fn interval(&self, series: &Centred, fit: Fit, allowance: Allowance, has_heavy_tail: bool) -> Option<Interval> {
        let margin = |freedom: usize, variance: f64| self.critical[freedom - 1] * (variance + fit.doubt).sqrt();
        let between = fit.variance * series.runs.iter().map(|&runs| 1.0 / runs as f64).sum::<f64>();
        let by_runs = (fit.freedom > 0).then(|| margin(fit.freedom, between));
        // A sum that a few values make up could as well have been near 0, which is far off as a logarithm.
        let stretched = |margin: f64| if has_heavy_tail { -(-margin.min(0.999)).ln_1p() } else { margin };
        let by_batches = series.within.map(|within| stretched(margin(BATCHES - 1, within)));
        let as_single = by_batches.map(|it| it.max(margin(BATCHES - 1, between)).hypot(allowance.single));
        let margin = if series.runs.contains(&1) {
            as_single.or(by_runs.map(|margin| margin.hypot(allowance.single)))?
        } else {
            let least = by_batches.filter(|_| has_heavy_tail).unwrap_or(0.0);
            let margin = by_runs?.max(least).hypot(allowance.repeated);
            as_single.filter(|_| series.freedom() < LEAST_FREEDOM).map_or(margin, |single| margin.min(single))
        };
        Some(Interval { log: fit.difference, margin })
    }

    /// The common shift, if enough series vote, and the change in each series that has figures enough.
    pub fn compare(&self, all: &[Series], mut rules: Rules) -> (Option<Interval>, Vec<Option<Change>>) {
        let centred: Vec<_> = all.iter().map(|series| Centred::of(&series.figures, self.base_runs)).collect();
        let voters: Vec<&Centred> =
            all.iter().zip(&centred).filter(|(series, _)| series.votes).filter_map(|(_, it)| it.as_ref()).collect();
        let shared = |fit: &dyn Fn(&Centred) -> Fit| {
            median(voters.iter().map(|voter| fit(voter).variance)).unwrap_or(0.0).max(LEAST_NOISE.powi(2))
        };
        let common = common_series(&voters);
        // The noise decides how far a response is pulled, and that decides the noise: two rounds settle it.
        let noise = common.as_ref().map_or(0.0, |common| {
            (0..2).fold(shared(&Fit::raw), |noise, _| shared(&|voter| Fit::own(voter, common, noise)))
        });
        if let Some(common) = &common {
            let shift = common.difference;
            rules.own.repeated = rules.own.repeated.max(shift.abs().min(MOST_CURVATURE));
            rules.own = rules.own.widened(voters.iter().map(|it| Fit::own(it, common, noise).difference), shift.abs());
            if !self.is_in_turns {
                rules.raw = rules.raw.widened(voters.iter().map(|it| it.difference - shift), 2.0 * shift.abs());
            }
        }
        let raw = |series: &Centred| self.interval(series, Fit::raw(series), rules.raw, rules.has_heavy_tail);
        let change = |series: &Centred| {
            let raw = raw(series)?;
            let Some(common) = &common else { return Some(Change { raw, own: raw }) };
            let fit = Fit::own(series, common, noise).sharing(noise, voters.len());
            Some(Change { raw, own: self.interval(series, fit, rules.own, rules.has_heavy_tail).unwrap_or(raw) })
        };
        (common.as_ref().and_then(raw), centred.iter().map(|series| series.as_ref().and_then(change)).collect())
    }
}
