//! Pairs the intervals of two sides in one pass, in time that grows with the rows and the pairs.
//!
//! The rows come sorted by their keys, then by start. Each is paired with the other side's rows that are still open,
//! and then is open itself. The rows that are open at the end of a batch are carried to the front of the next.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, RecordBatchOptions, UInt32Array};
use datafusion::arrow::compute::{concat_batches, partition, take};
use datafusion::arrow::datatypes::{Int64Type, SchemaRef};
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryReservation;
use futures::{StreamExt, TryStreamExt, stream};

use crate::scan::Batches;

const BATCH_PAIRS: usize = 8192;
/// A row's start, length and side come before its keys.
const FIRST_KEY: usize = 3;

/// A column of the result.
#[derive(Clone, Copy)]
pub enum Output {
    Start,
    Length,
    Column { side: usize, place: usize },
}

pub struct Sweep {
    /// How many keys there are.
    pub keys: usize,
    pub outputs: Vec<Output>,
    pub schema: SchemaRef,
    pub memory: MemoryReservation,
}

/// The rows at hand, and how far the sweep has come in them.
struct Window {
    rows: RecordBatch,
    starts: Int64Array,
    lengths: Int64Array,
    /// The rows at which the keys change, the last first.
    boundaries: Vec<usize>,
    next: usize,
    /// Of each side. Some may have ended.
    open: [Vec<u32>; 2],
}

/// Text that is taken from a batch would otherwise keep all of that batch's text alive.
fn compact(array: ArrayRef) -> ArrayRef {
    array.as_string_view_opt().map(|text| Arc::new(text.gc()) as ArrayRef).unwrap_or(array)
}

impl Window {
    fn new(rows: RecordBatch, keys: usize, carried: usize) -> Result<Window> {
        let [starts, lengths] = [0, 1].map(|column| rows.column(column).as_primitive::<Int64Type>().clone());
        let groups = partition(&rows.columns()[FIRST_KEY..FIRST_KEY + keys])?.ranges();
        let boundaries = groups.iter().skip(1).rev().map(|group| group.start).collect();
        let mut window = Window { rows, starts, lengths, boundaries, next: carried, open: Default::default() };
        (0..carried).for_each(|row| window.open[window.side(row)].push(row as u32));
        Ok(window)
    }

    fn side(&self, row: usize) -> usize {
        self.rows.column(2).as_boolean().value(row).into()
    }

    fn start(&self, row: u32) -> i64 {
        self.starts.value(row as usize)
    }

    fn end(&self, row: u32) -> i64 {
        self.start(row).saturating_add(self.lengths.value(row as usize))
    }

    /// Whether a row that started by `time` holds it. An instant holds its own time.
    fn holds(&self, row: u32, time: i64) -> bool {
        self.end(row) > time || self.start(row) == time
    }

    /// The rows of each side in the next pairs.
    fn advance(&mut self) -> [Vec<u32>; 2] {
        let (mut pairs, mut open) = (<[Vec<u32>; 2]>::default(), std::mem::take(&mut self.open));
        while self.next < self.rows.num_rows() && pairs[0].len() < BATCH_PAIRS {
            if self.boundaries.pop_if(|boundary| *boundary == self.next).is_some() {
                open.iter_mut().for_each(Vec::clear);
            }
            let (row, side) = (self.next as u32, self.side(self.next));
            let others = &mut open[1 - side];
            others.retain(|&other| self.holds(other, self.start(row)));
            pairs[1 - side].extend_from_slice(others);
            pairs[side].extend(std::iter::repeat_n(row, others.len()));
            open[side].push(row);
            self.next += 1;
        }
        self.open = open;
        pairs
    }

    fn still_open(&self) -> Result<RecordBatch> {
        let now = self.start(self.next as u32 - 1);
        let open = UInt32Array::from_iter_values(self.open.concat().into_iter().filter(|&row| self.holds(row, now)));
        let columns = self.rows.columns().iter().map(|column| Ok(compact(take(column, &open, None)?)));
        Ok(RecordBatch::try_new(self.rows.schema(), columns.collect::<Result<_>>()?)?)
    }
}

impl Sweep {
    fn slide(&self, window: Option<Window>, batch: RecordBatch) -> Result<Window> {
        let carried = window.map_or_else(|| Ok(batch.slice(0, 0)), |window| window.still_open())?;
        self.memory.try_resize(2 * carried.get_array_memory_size())?;
        Window::new(concat_batches(batch.schema_ref(), [&carried, &batch])?, self.keys, carried.num_rows())
    }

    fn next_pairs(&self, window: &mut Window) -> Result<RecordBatch> {
        let sides = window.advance().map(UInt32Array::from);
        let shared = || {
            let pairs = sides[0].values().iter().zip(sides[1].values());
            pairs.map(|(&a, &b)| (window.start(a).max(window.start(b)), window.end(a).min(window.end(b))))
        };
        let array = |output: &Output| -> Result<ArrayRef> {
            Ok(match *output {
                Output::Start => Arc::new(Int64Array::from_iter_values(shared().map(|(start, _)| start))),
                Output::Length => Arc::new(Int64Array::from_iter_values(shared().map(|(start, end)| end - start))),
                Output::Column { side, place } => take(window.rows.column(place), &sides[side], None)?,
            })
        };
        let (columns, options) =
            (self.outputs.iter().map(array), RecordBatchOptions::new().with_row_count(Some(sides[0].len())));
        Ok(RecordBatch::try_new_with_options(Arc::clone(&self.schema), columns.collect::<Result<_>>()?, &options)?)
    }

    pub fn pairs(self, sorted: Batches) -> Batches {
        let sorted = sorted.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
        let step = stream::try_unfold((self, sorted, None::<Window>), |(sweep, mut sorted, window)| async move {
            let mut window = match window {
                Some(window) if window.next < window.rows.num_rows() => window,
                used_up => match sorted.try_next().await? {
                    Some(batch) => sweep.slide(used_up, batch)?,
                    None => return Ok(None),
                },
            };
            Ok(Some((sweep.next_pairs(&mut window)?, (sweep, sorted, Some(window)))))
        });
        step.boxed()
    }
}
