//! An external merge sort. It is stable: entries of equal order come out as they went in.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use super::entry::{Batch, Entry};
use crate::spill::{Scratch, Spill};

const RUN_ENTRIES: usize = 1 << INDEX_BITS;
const RUN_TAIL_BYTES: usize = 12 << 20;
const INDEX_BITS: u32 = 17;
const BLOCK_BYTES: usize = 64 << 10;
/// A merge holds a block of each of its runs, up to this much. More runs are merged in several rounds.
const MERGE_BYTES: usize = 32 << 20;

/// Whether a batch is to become a run.
#[inline(always)]
pub fn is_full(batch: &Batch) -> bool {
    batch.entries.len() >= RUN_ENTRIES || batch.tails.len() >= RUN_TAIL_BYTES
}

/// Sorts entries, and keeps its buffers for next time.
#[derive(Default)]
struct Sorting {
    keys: Vec<u64>,
    sorted: Vec<Entry>,
}

impl Sorting {
    fn sort(&mut self, entries: &mut Vec<Entry>) {
        if entries.is_sorted_by_key(Entry::order) {
            return;
        }
        let times = entries.iter().map(|entry| entry.time);
        let (first, last) = times.fold((i64::MAX, i64::MIN), |(first, last), time| (first.min(time), last.max(time)));
        if entries.len() > RUN_ENTRIES || last.abs_diff(first).leading_zeros() < INDEX_BITS {
            return entries.sort_by_key(Entry::order);
        }
        // A word that holds a time and an index is several times faster to sort than an entry.
        self.keys.clear();
        self.keys
            .extend(entries.iter().zip(0..).map(|(entry, index)| entry.time.abs_diff(first) << INDEX_BITS | index));
        self.keys.sort_unstable();
        self.sorted.clear();
        self.sorted.extend(self.keys.iter().map(|&key| entries[key as usize % RUN_ENTRIES]));
        let ties = self.sorted.chunk_by_mut(|a, b| a.time == b.time).filter(|ties| ties.len() > 1);
        ties.for_each(|ties| ties.sort_by_key(Entry::order));
        std::mem::swap(entries, &mut self.sorted);
    }
}

/// Sorted entries in the spill: blocks, each after its length.
#[derive(Clone)]
struct Run {
    bytes: Range<u64>,
    largest_block: usize,
}

/// Everything so far, in sorted runs.
pub struct Runs {
    scratch: Rc<Scratch>,
    spill: Spill,
    runs: Vec<Run>,
    sorting: Sorting,
    block: Vec<u8>,
}

impl Runs {
    pub fn new(folder: &Path) -> Runs {
        let scratch = Scratch::new(folder);
        Runs { spill: Spill::new(&scratch), scratch, runs: Vec::new(), sorting: Sorting::default(), block: Vec::new() }
    }

    fn check(&self) -> io::Result<()> {
        self.scratch.take_failure().map_or(Ok(()), Err)
    }

    /// Makes a run of a batch, and leaves that empty.
    pub fn add(&mut self, batch: &mut Batch) -> io::Result<()> {
        self.sorting.sort(&mut batch.entries);
        let mut run = self.new_run();
        self.extend(&mut run, batch)?;
        self.runs.push(run);
        batch.clear();
        Ok(())
    }

    fn new_run(&self) -> Run {
        Run { bytes: self.spill.len()..self.spill.len(), largest_block: BLOCK_BYTES }
    }

    fn extend(&mut self, run: &mut Run, batch: &Batch) -> io::Result<()> {
        for (index, entry) in batch.entries.iter().enumerate() {
            batch.encode(entry, &mut self.block);
            if self.block.len() >= BLOCK_BYTES || index + 1 == batch.entries.len() {
                self.spill.append(&(self.block.len() as u32).to_le_bytes());
                self.spill.append(&self.block);
                run.largest_block = run.largest_block.max(self.block.len());
                self.block.clear();
            }
        }
        run.bytes.end = self.spill.len();
        self.check()
    }

    /// How many of these runs can be merged at once.
    fn width(runs: &[Run]) -> usize {
        let mut bytes = 0;
        let too_many = runs.iter().position(|run| {
            bytes += run.largest_block;
            bytes > MERGE_BYTES
        });
        too_many.unwrap_or(usize::MAX).max(2).min(runs.len())
    }

    /// Starts to read everything so far, in order.
    pub fn merge(&mut self) -> io::Result<Merge> {
        while Runs::width(&self.runs) < self.runs.len() {
            let mut rest = &std::mem::take(&mut self.runs)[..];
            while !rest.is_empty() {
                let (mut merge, mut run) = (Merge::of(&rest[..Runs::width(rest)]), self.new_run());
                rest = &rest[merge.0.len()..];
                let mut batch = Batch::default();
                while merge.next(self, &mut batch)? {
                    self.extend(&mut run, &batch)?;
                }
                self.runs.push(run);
            }
        }
        Ok(Merge::of(&self.runs))
    }
}

#[derive(Default)]
struct Cursor {
    unread: Range<u64>,
    block: Batch,
    taken: usize,
}

impl Cursor {
    fn refill(&mut self, runs: &mut Runs) -> io::Result<()> {
        if self.taken == self.block.entries.len() && !self.unread.is_empty() {
            let mut length = [0; 4];
            runs.spill.read_once(self.unread.start, &mut length);
            self.block.tails.resize(u32::from_le_bytes(length) as usize, 0);
            runs.spill.read_once(self.unread.start + 4, &mut self.block.tails);
            runs.check()?;
            self.unread.start += 4 + self.block.tails.len() as u64;
            self.block.decode();
            self.taken = 0;
        }
        Ok(())
    }
}

pub struct Merge(Vec<Cursor>);

impl Merge {
    fn of(runs: &[Run]) -> Merge {
        Merge(runs.iter().map(|run| Cursor { unread: run.bytes.clone(), ..Cursor::default() }).collect())
    }

    /// Fills a batch with the next entries, and says whether there were any.
    pub fn next(&mut self, runs: &mut Runs, batch: &mut Batch) -> io::Result<bool> {
        batch.clear();
        self.0.iter_mut().try_for_each(|cursor| cursor.refill(runs))?;
        self.0.retain(|cursor| cursor.taken < cursor.block.entries.len());
        // Nothing that is unread comes before the end of the block that ends first.
        let ends = self.0.iter().zip(0..).filter_map(|(cursor, run)| Some((cursor.block.entries.last()?.order(), run)));
        let Some(bound) = ends.min() else { return Ok(false) };
        for (Cursor { block, taken, .. }, run) in self.0.iter_mut().zip(0..) {
            let rest = &block.entries[*taken..];
            if (rest[0].order(), run) <= bound {
                let due = &rest[..rest.partition_point(|entry| (entry.order(), run) <= bound)];
                due.iter().for_each(|entry| batch.push(*entry, &[], block.tail(entry)));
                *taken += due.len();
            }
        }
        runs.sorting.sort(&mut batch.entries);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::slices::entry::Kind;

    #[test]
    fn more_runs_than_one_merge_takes_come_out_in_order_and_stable() {
        let (mut runs, mut batch, mut wanted) = (Runs::new(&std::env::temp_dir()), Batch::default(), Vec::new());
        for serial in 0..120_000u64 {
            let time = (serial * 2_654_435_761 % 997) as i64;
            batch.push(Entry::new(Kind::Message, 0, time, 0), &[], &serial.to_le_bytes());
            wanted.push((time, serial.to_le_bytes().to_vec()));
            if batch.entries.len() == 100 {
                runs.add(&mut batch).unwrap();
            }
        }
        assert!(runs.runs.len() > 2 * Runs::width(&runs.runs));
        let (mut merge, mut found) = (runs.merge().unwrap(), Vec::new());
        while merge.next(&mut runs, &mut batch).unwrap() {
            found.extend(batch.entries.iter().map(|entry| (entry.time, batch.tail(entry).to_vec())));
        }
        wanted.sort_by_key(|(time, _)| *time);
        assert!(found == wanted);
    }
}
