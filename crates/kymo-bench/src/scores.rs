//! How each figure that has a goal came out.

use std::fmt;

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

struct Score {
    target: u8,
    what: String,
    measured: f64,
    goal: Goal,
}

#[derive(Default)]
pub struct Scores(Vec<Score>);

impl Scores {
    /// `target` is the figure's row in the table of targets in `docs/performance.md`.
    pub fn add(&mut self, target: u8, what: impl Into<String>, measured: f64, goal: Goal) {
        self.0.insert(
            self.0.partition_point(|it| it.target <= target),
            Score { target, what: what.into(), measured, goal },
        );
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|Score { target, what, measured, goal }| {
            let (is_met, side, bound) = match *goal {
                Goal::AtLeast(bound) => (*measured >= bound, "least", bound),
                Goal::AtMost(bound) => (*measured <= bound, "most", bound),
            };
            let verdict = if is_met { "met" } else { "MISSED" };
            writeln!(out, "{target:2}  {what:72} {measured:8.2}  at {side:5} {bound:<5} {verdict}")
        })
    }
}
