//! Diffs of constructed, seeded runs.

#![allow(clippy::unwrap_used)]

mod matching;
mod program;
mod rates;
mod summaries;
mod verdicts;
