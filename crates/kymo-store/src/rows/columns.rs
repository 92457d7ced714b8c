//! Each field of a row goes to a column of [numbers](crate::numbers), and all of a page's text to one more plane.

use std::cell::RefCell;

use kymo_model::{Span, Time};

use super::Row;
use crate::bytes::{Cursor, Decoded, Malformed, ensure, unzigzag, zigzag};
use crate::numbers;
use crate::planes::{Packing, Planes, put_plane};

/// No row has more fields.
const MOST_COLUMNS: usize = 12;
/// Keeps columns whose length is a power of two from competing for the same cache sets.
const PADDING: usize = 8;

#[derive(Default)]
struct Scratch {
    /// Column after column.
    values: Vec<u64>,
    symbols: Vec<u8>,
    bits: Vec<u8>,
    text: Vec<u8>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

pub fn encode<R: Row>(rows: &[R], out: &mut Vec<u8>) {
    SCRATCH.with_borrow_mut(|Scratch { values, symbols, bits, text }| {
        let (stride, mut last, mut count) = (rows.len() + PADDING, [0; MOST_COLUMNS], 0);
        values.resize(values.len().max(MOST_COLUMNS * stride), 0);
        text.clear();
        for (index, row) in rows.iter().enumerate() {
            let mut columns = ColumnWriter { values: &mut values[index..], stride, last: &mut last, text, next: 0 };
            row.write(&mut columns);
            count = columns.next;
        }
        put_plane(out, text, Packing::Matches);
        values.chunks(stride).take(count).for_each(|column| numbers::encode(out, &column[..rows.len()], symbols, bits));
    });
}

pub fn decode<R: Row>(planes: &Planes, count: usize, rows: &mut Vec<R>) -> Decoded<()> {
    SCRATCH.with_borrow_mut(|Scratch { values, .. }| {
        let (stride, mut last, mut text) = (count + PADDING, [0; MOST_COLUMNS], Cursor(planes.get(0)));
        let stored = (0..MOST_COLUMNS).take_while(|column| planes.get(1 + 2 * column).len() == count).count();
        values.resize(values.len().max(stored * stride), 0);
        let values = &mut values[..stored * stride];
        for (index, column) in values.chunks_mut(stride).enumerate() {
            numbers::decode(planes.get(1 + 2 * index), planes.get(2 + 2 * index), &mut column[..count])?;
        }
        for index in 0..count {
            let values = values.get(index..).ok_or(Malformed)?;
            rows.push(R::read(&mut ColumnReader { values, stride, last: &mut last, text: &mut text, next: 0 })?);
        }
        Ok(())
    })
}

/// Each call writes the next field of one row.
pub struct ColumnWriter<'a> {
    /// From this row's place in the first column.
    values: &'a mut [u64],
    stride: usize,
    /// Each column's value in the row before, for those that store a change.
    last: &'a mut [u64; MOST_COLUMNS],
    text: &'a mut Vec<u8>,
    next: usize,
}

impl ColumnWriter<'_> {
    #[inline(always)]
    pub(super) fn uint(&mut self, value: impl Into<u64>) {
        self.values[self.next * self.stride] = value.into();
        self.next += 1;
    }

    #[inline(always)]
    pub(super) fn flags<const N: usize>(&mut self, flags: [bool; N]) {
        self.uint(flags.into_iter().rfold(0u8, |bits, flag| bits << 1 | u8::from(flag)));
    }

    #[inline(always)]
    pub(super) fn optional(&mut self, value: Option<u32>) {
        self.uint(value.map_or(0, |value| u64::from(value) + 1));
    }

    #[inline(always)]
    pub(super) fn rising(&mut self, value: u64) {
        let change = value.wrapping_sub(std::mem::replace(&mut self.last[self.next], value));
        self.uint(zigzag(change as i64));
    }

    #[inline(always)]
    pub(super) fn time(&mut self, time: Time) {
        self.rising(time as u64);
    }

    #[inline(always)]
    pub(super) fn span(&mut self, span: Span) {
        self.time(span.start);
        self.uint(span.duration());
    }

    /// A span that mostly starts where the one before it ended.
    #[inline(always)]
    pub(super) fn adjoining(&mut self, span: Span) {
        self.span(span);
        self.last[self.next - 2] = span.end as u64;
    }

    /// Round numbers end in zero bits, and a value often starts like the last, so only the bits between are stored.
    #[inline(always)]
    pub(super) fn float(&mut self, value: f64) {
        let change = value.to_bits() ^ std::mem::replace(&mut self.last[self.next], value.to_bits());
        self.uint(change.trailing_zeros() % 64);
        self.uint(change >> (change.trailing_zeros() % 64));
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.uint(bytes.len() as u64);
        self.text.extend_from_slice(bytes);
    }
}

/// Reads what a [`ColumnWriter`] wrote.
pub struct ColumnReader<'a, 'text> {
    values: &'a [u64],
    stride: usize,
    last: &'a mut [u64; MOST_COLUMNS],
    text: &'a mut Cursor<'text>,
    next: usize,
}

impl<'text> ColumnReader<'_, 'text> {
    #[inline(always)]
    pub(super) fn uint<T: TryFrom<u64>>(&mut self) -> Decoded<T> {
        let value = *self.values.get(self.next * self.stride).ok_or(Malformed)?;
        self.next += 1;
        T::try_from(value).map_err(|_| Malformed)
    }

    #[inline(always)]
    pub(super) fn id<Id: From<u32>>(&mut self) -> Decoded<Id> {
        self.uint::<u32>().map(Id::from)
    }

    #[inline(always)]
    pub(super) fn one_of<T: Copy>(&mut self, all: &[T]) -> Decoded<T> {
        all.get(self.uint::<usize>()?).copied().ok_or(Malformed)
    }

    #[inline(always)]
    pub(super) fn flags<const N: usize>(&mut self) -> Decoded<[bool; N]> {
        self.uint::<u8>().map(|bits| std::array::from_fn(|index| bits >> index & 1 == 1))
    }

    #[inline(always)]
    pub(super) fn optional(&mut self) -> Decoded<Option<u32>> {
        Ok(self.uint::<u64>()?.checked_sub(1).map(|value| value as u32))
    }

    #[inline(always)]
    pub(super) fn rising(&mut self) -> Decoded<u64> {
        let column = self.next;
        self.last[column] = self.last[column].wrapping_add_signed(unzigzag(self.uint()?));
        Ok(self.last[column])
    }

    #[inline(always)]
    pub(super) fn time(&mut self) -> Decoded<Time> {
        let time = self.rising()? as Time;
        ensure(Span::ALL.contains(time)).map(|()| time)
    }

    #[inline(always)]
    pub(super) fn span(&mut self) -> Decoded<Span> {
        let start = self.time()?;
        let span = Span::new(start, start.saturating_add_unsigned(self.uint()?));
        ensure(Span::ALL.covers(span)).map(|()| span)
    }

    #[inline(always)]
    pub(super) fn adjoining(&mut self) -> Decoded<Span> {
        self.span().inspect(|span| self.last[self.next - 2] = span.end as u64)
    }

    #[inline(always)]
    pub(super) fn float(&mut self) -> Decoded<f64> {
        let (column, zeros) = (self.next, self.uint()?);
        self.last[column] ^= self.uint::<u64>()?.wrapping_shl(zeros);
        Ok(f64::from_bits(self.last[column]))
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self) -> Decoded<&'text [u8]> {
        let len = self.uint()?;
        self.text.take(len)
    }
}
