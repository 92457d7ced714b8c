//! Turns begins and ends into complete events, on the tracks that have both: how they nest depends on when each ends.

use std::collections::{BTreeMap, LinkedList};
use std::io;

use kymo_model::Time;
use kymo_model::zone::{MAX_DEPTH, MAX_REACH};

use super::entry::{Batch, Entry, Kind, NEVER};
use super::notes::{Item, items};
use super::runs::{self, Runs};

const HAS_COMPLETES: u8 = 1;
const HAS_MARKS: u8 = 2;
const MIXED: u8 = HAS_COMPLETES | HAS_MARKS;

type Pair = (Entry, Vec<u8>);

/// A zone that has begun, and then the ended zones that began with it, outermost first. Those wait for it, so that it
/// comes first even if it lasts no longer.
struct Open(Pair, LinkedList<Pair>);

#[derive(Default)]
struct Stack {
    open: Vec<Open>,
    too_deep: u64,
}

impl Stack {
    fn add(&mut self, entry: Entry, tail: &[u8], output: &mut Batch) {
        if entry.kind == Kind::Begin && self.open.len() < MAX_DEPTH {
            self.open.push(Open((entry, tail.to_vec()), LinkedList::new()));
        } else if entry.kind == Kind::Begin {
            self.too_deep += 1;
            output.push(Entry { kind: Kind::TooDeep, ..entry }, &[], &[]);
        } else if self.too_deep > 0 {
            self.too_deep -= 1;
        } else if let Some(level) = (self.open.len().saturating_sub(MAX_REACH)..self.open.len())
            .rfind(|&level| entry.site().is_none() || self.open[level].0.0.site == entry.site)
        {
            self.close(level, entry.time, tail, output);
        } else {
            output.push(Entry { kind: Kind::StrayEnd, ..entry }, &[], &[]);
        }
    }

    fn close(&mut self, level: usize, end: Time, notes: &[u8], output: &mut Batch) {
        let Open((begin, mut tail), mut pairs) = self.open.remove(level);
        // The steps of flows stay at the end's time.
        for (item, bytes) in items(notes) {
            match item {
                Item::Flow(..) => output.push(Entry::new(Kind::Flow, begin.owner, end, 0), bytes, &[]),
                _ => tail.extend_from_slice(bytes),
            }
        }
        pairs.push_front((Entry { kind: Kind::Complete, value: end as u64, ..begin }, tail));
        match self.open[..level].last_mut().filter(|outer| outer.0.0.time == begin.time && end > begin.time) {
            Some(outer) => outer.1.append(&mut pairs),
            None => pairs.into_iter().for_each(|(entry, tail)| output.push(entry, &[], &tail)),
        }
    }
}

/// What kinds of zone each track has.
#[derive(Default)]
pub struct Pairs(Vec<u8>);

impl Pairs {
    pub fn survey(&mut self, batch: &Batch) {
        for entry in &batch.entries {
            let (track, flag) = match entry.kind {
                Kind::Complete => (entry.owner as usize, HAS_COMPLETES),
                Kind::Begin | Kind::End => (entry.owner as usize, HAS_MARKS),
                _ => continue,
            };
            if track >= self.0.len() {
                self.0.resize(track + 1, 0);
            }
            self.0[track] |= flag;
        }
    }

    /// Whether an entry is one that [`Pairs::join`] replaces.
    #[inline]
    pub fn takes(&self, entry: &Entry) -> bool {
        matches!(entry.kind, Kind::Begin | Kind::End) && self.0[entry.owner as usize] == MIXED
    }

    /// Adds the complete events to the runs, and says whether any track needed that.
    pub fn join(&self, runs: &mut Runs) -> io::Result<bool> {
        if !self.0.contains(&MIXED) {
            return Ok(false);
        }
        let (mut merge, mut input, mut output) = (runs.merge()?, Batch::default(), Batch::default());
        let mut stacks = BTreeMap::<u32, Stack>::new();
        while merge.next(runs, &mut input)? {
            for entry in input.entries.iter().filter(|entry| self.takes(entry)) {
                stacks.entry(entry.owner).or_default().add(*entry, input.tail(entry), &mut output);
                if runs::is_full(&output) {
                    runs.add(&mut output)?;
                }
            }
        }
        for mut stack in stacks.into_values() {
            while let Some(level) = stack.open.len().checked_sub(1) {
                stack.close(level, NEVER, &[], &mut output);
                if runs::is_full(&output) {
                    runs.add(&mut output)?;
                }
            }
        }
        runs.add(&mut output).map(|()| true)
    }
}
