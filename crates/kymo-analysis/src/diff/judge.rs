//! Turns the runs' figures into ranked rows.

use rustc_hash::FxHashMap;

use super::matching::Member;
use super::model::{Allowance, Change, Interval, Model, Rules, Series, median};
use super::run::{Census, Figure, Figures, Subject, is_sampled};
use super::{Kind, Level, Measure, Row, Verdict};

/// About what it costs to time a zone. Clocks and profilers differ by as much, so a change of this size is not one.
const CLOCK_NS: f64 = 25.0;
/// A site with fewer calls in some run has no say in the common shift.
const LEAST_CALLS_TO_VOTE: u64 = 5;
/// The logarithm of 1.86.
const NEARLY_DOUBLE: f64 = 0.62;

const TYPICAL: Rules = Rules {
    raw: Allowance { repeated: 0.08, single: 0.45 },
    own: Allowance { repeated: 0.04, single: 0.35 },
    has_heavy_tail: false,
};
const MEAN: Rules = Rules::flat(Allowance { repeated: 0.2, single: 0.55 });
const COUNTED: Rules = Rules::flat(Allowance { repeated: 0.03, single: 0.2 });

impl Rules {
    const fn flat(allowance: Allowance) -> Rules {
        Rules { raw: allowance, own: allowance, has_heavy_tail: true }
    }
}

pub(super) struct Evidence<'a> {
    pub censuses: &'a [Census],
    /// Of each run, by row.
    pub figures: &'a [FxHashMap<u32, Figures>],
    pub base_runs: usize,
    pub is_in_turns: bool,
    pub has_frames: bool,
    pub has_losses: bool,
}

/// What the model found for one row.
#[derive(Clone, Copy)]
struct Changes {
    typical: Option<Change>,
    mean: Option<Change>,
    /// Of calls per frame, or of a peak.
    counted: Option<Change>,
}

fn verdict_of(change: Option<Interval>) -> Verdict {
    match change {
        None => Verdict::TooFew,
        Some(change) if !change.is_beyond_noise() => Verdict::Same,
        Some(change) if change.log > 0.0 => Verdict::Worse,
        Some(_) => Verdict::Better,
    }
}

impl Evidence<'_> {
    fn subject(&self, members: &[Member]) -> &Subject {
        let last = members[members.len() - 1];
        &self.censuses[last.run].subjects[last.subject as usize]
    }

    fn side(&self, row: u32, side: usize) -> impl Iterator<Item = Option<&Figures>> {
        let (base, new) = self.figures.split_at(self.base_runs);
        [base, new][side].iter().map(move |run| run.get(&row))
    }

    /// The median of something over the runs of each side that have the row.
    fn medians(&self, row: u32, of: impl Fn(&Figures) -> f64) -> [Option<f64>; 2] {
        [0, 1].map(|side| median(self.side(row, side).flatten().map(&of)))
    }

    fn is_in_most_runs(&self, row: u32, side: usize) -> bool {
        self.side(row, side).flatten().count() * 2 > self.side(row, side).count()
    }

    /// A series for each row, which is empty where `pick` gives nothing.
    fn series(&self, kinds: &[Kind], may_vote: bool, pick: impl Fn(Kind, &Figures) -> Option<Figure>) -> Vec<Series> {
        let series = |(row, &kind): (u32, &Kind)| {
            let runs = || self.figures.iter().map(|run| run.get(&row));
            let is_busy = runs().all(|run| run.is_some_and(|run| run.count >= LEAST_CALLS_TO_VOTE));
            Series {
                figures: runs().map(|run| pick(kind, run?)).collect(),
                votes: may_vote && kind == Kind::Zone && is_busy,
            }
        };
        (0..).zip(kinds).map(series).collect()
    }

    /// The change in a zone's self time per call, and which measure shows it.
    fn time_change(&self, row: u32, changes: Changes, is_shift_real: bool) -> Option<(Measure, Interval)> {
        // The change in nanoseconds, and its interval with room for the clock.
        let sized = |change: Interval, of: fn(&Figures) -> f64| {
            let [base, new] = self.medians(row, of).map(|value| value.unwrap_or(0.0).max(1.0));
            let margin = change.margin.hypot((CLOCK_NS / base.min(new)).ln_1p());
            (base * change.log.exp_m1().abs(), Interval { margin, ..change })
        };
        let Change { raw, own } = changes.typical?;
        let is_own_surer = own.log * raw.log > 0.0 && own.is_beyond_noise() && !raw.is_beyond_noise();
        // A single run on a slow machine blurs what is a site's own, but seldom doubles a site by itself.
        let is_single = self.base_runs == 1 || self.figures.len() - self.base_runs == 1;
        let is_doubled = raw.is_beyond_noise() && raw.log.abs() > NEARLY_DOUBLE;
        let is_raw_surer = is_doubled && (0.6..=1.0).contains(&(own.log * raw.log.signum() / own.margin));
        let is_raw = if is_shift_real { !is_own_surer } else { is_single && is_raw_surer };
        let (size, mut typical) = sized(if is_raw { raw } else { own }, |it| it.typical.value);
        let Some(mean) = changes.mean else { return Some((Measure::Typical, typical)) };

        // From summaries, a parent's typical self time also moves with the shape of its children's times.
        let is_parent =
            self.medians(row, |it| it.mean.value / it.whole[1]).iter().flatten().any(|&share| share < 0.999);
        let check = if is_shift_real { mean.raw } else { mean.own };
        if !is_sampled(self.figures, row) && is_parent && check.log / typical.log < 0.5 {
            typical = Interval { log: check.log, margin: check.margin.max(typical.margin) };
        }
        // Load on the machine moves every mean, and some more than others, so both views of it must agree.
        if mean.raw.is_beyond_noise() && verdict_of(Some(mean.raw)) == verdict_of(Some(mean.own)) {
            let (mean_size, mean) = sized(mean.own, |it| it.mean.value);
            if mean.is_beyond_noise() && (!typical.is_beyond_noise() || mean_size > 2.0 * size) {
                return Some((Measure::Mean, mean));
            }
        }
        Some((Measure::Typical, typical))
    }

    fn row(&self, row: u32, members: Vec<Member>, changes: Changes, is_shift_real: bool) -> Row {
        let subject = self.subject(&members);
        let (is_zone, counted) = (subject.kind == Kind::Zone, changes.counted.map(|change| change.raw));
        let (measure, change) = match subject.kind {
            Kind::Memory => (Measure::Peak, counted),
            Kind::Zone => {
                self.time_change(row, changes, is_shift_real).map_or((Measure::Mean, None), |(measure, time)| {
                    (
                        measure,
                        Some(counted.filter(|calls| calls.is_beyond_noise()).map_or(time, |calls| time.and(calls))),
                    )
                })
            }
            _ => (Measure::Typical, changes.typical.map(|change| change.raw)),
        };
        let per_call = |it: &Figures| if measure == Measure::Mean { it.mean.value } else { it.typical.value };
        let scaled = |it: &Figures, is_by_calls: bool| per_call(it) * if is_by_calls { it.calls.value } else { 1.0 };
        let values = self.medians(row, |it| scaled(it, is_zone && self.has_frames));
        let calls = self.medians(row, |it| if is_zone { it.calls.value } else { it.count as f64 });
        let means = self.medians(row, |it| it.whole[1]);
        let [base, new] =
            [0, 1].map(|side| Some(Level { value: values[side]?, calls: calls[side]?, mean_ns: means[side]? }));
        let (verdict, effect) = match self.medians(row, |it| scaled(it, is_zone)) {
            [None, Some(cost)] if self.is_in_most_runs(row, 1) => (Verdict::New, cost),
            [Some(cost), None] if self.is_in_most_runs(row, 0) => (Verdict::Vanished, -cost),
            [cost, _] => {
                (verdict_of(change), cost.zip(change).map_or(0.0, |(cost, it)| cost.max(1.0) * it.log.exp_m1()))
            }
        };
        Row {
            kind: subject.kind,
            name: subject.name.clone(),
            file: subject.file.clone(),
            line: subject.line,
            is_merged: members.windows(2).any(|pair| pair[0].run == pair[1].run),
            verdict,
            measure,
            base,
            new,
            change,
            calls_change: counted.filter(|_| is_zone),
            effect,
            members,
        }
    }

    /// Removing a zone's macro moves its time into its parent's self time, and slows nothing.
    fn excuse_absorbed(&self, rows: &mut [Row]) {
        let is_gone = |row: &&Row| row.kind == Kind::Zone && row.verdict == Verdict::Vanished;
        let vanished: f64 = rows.iter().filter(is_gone).map(|row| -row.effect).sum();
        for (index, row) in (0..).zip(rows).filter(|(_, row)| row.kind == Kind::Zone && row.verdict == Verdict::Worse) {
            let whole = |it: &Figures| it.whole[usize::from(row.measure == Measure::Mean)];
            let [Some(base), Some(new)] = self.medians(index, whole) else { continue };
            let growth = (new - base) * row.base.map_or(0.0, |level| level.calls);
            let has_same_calls = !row.calls_change.is_some_and(Interval::is_beyond_noise);
            if has_same_calls && row.effect < vanished * 1.25 && growth < row.effect * 0.25 {
                row.verdict = Verdict::Absorbed;
            }
        }
    }

    pub fn rows(&self, matches: Vec<Vec<Member>>) -> Vec<Row> {
        let kinds: Vec<Kind> = matches.iter().map(|members| self.subject(members).kind).collect();
        // A time of 0 has no logarithm.
        let time = |figure: Figure| Figure { value: figure.value.max(1.0), ..figure };
        let typical = self.series(&kinds, true, |kind, it| (kind != Kind::Memory).then(|| time(it.typical)));
        let mean = self.series(&kinds, true, |kind, it| (kind == Kind::Zone).then(|| time(it.mean)));
        let counted = self.series(&kinds, false, |kind, it| match kind {
            Kind::Zone if self.has_frames && !self.has_losses => Some(it.calls),
            Kind::Memory => Some(it.typical),
            _ => None,
        });
        let all = typical.iter().chain(&mean).chain(&counted);
        let intervals = all.filter(|series| series.figures.iter().any(Option::is_some)).count();
        let model = Model::new(self.base_runs, self.figures.len(), self.is_in_turns, intervals + 1);
        let (shift, typical) = model.compare(&typical, TYPICAL);
        let (mean, counted) = (model.compare(&mean, MEAN).1, model.compare(&counted, COUNTED).1);

        let is_shift_real = shift.is_some_and(Interval::is_beyond_noise);
        let row = |(index, members): (usize, Vec<Member>)| {
            let changes = Changes { typical: typical[index], mean: mean[index], counted: counted[index] };
            self.row(index as u32, members, changes, is_shift_real)
        };
        let mut rows: Vec<Row> = matches.into_iter().enumerate().map(row).collect();
        self.excuse_absorbed(&mut rows);
        rows.extend(shift.map(|shift| self.common_row(&rows, shift)));
        // Frames follow zones for the reason that self time is used: what holds a change must not outrank it.
        let tier = |row: &Row| (row.verdict == Verdict::TooFew, !row.verdict.is_change(), row.kind.max(Kind::Zone));
        rows.sort_by(|a, b| tier(a).cmp(&tier(b)).then(b.effect.abs().total_cmp(&a.effect.abs())));
        rows
    }

    fn common_row(&self, rows: &[Row], shift: Interval) -> Row {
        let shared = rows.iter().filter(|row| row.kind == Kind::Zone && row.new.is_some()).filter_map(|row| row.base);
        let cost: f64 = shared.map(|base| base.value * if self.has_frames { 1.0 } else { base.calls }).sum();
        Row {
            kind: Kind::Common,
            name: "all zones".into(),
            file: String::new(),
            line: 0,
            is_merged: false,
            verdict: verdict_of(Some(shift)),
            measure: Measure::Typical,
            base: None,
            new: None,
            change: Some(shift),
            calls_change: None,
            effect: cost * shift.log.exp_m1(),
            members: Vec::new(),
        }
    }
}
