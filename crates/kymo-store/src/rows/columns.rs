//! Each field of a row goes to a plane of its own.

use kymo_model::{Span, Time};

use crate::bytes::{Cursor, Decoded, Malformed, Put, ensure};
use crate::planes::{Packing, Planes, put_plane};

/// No row has more fields.
const MOST_COLUMNS: usize = 16;

#[derive(Default)]
struct Column {
    plane: Vec<u8>,
    /// The last value, for those that store a change.
    last: u64,
    is_text: bool,
}

/// Each call writes the next field of a row.
#[derive(Default)]
pub struct ColumnWriter {
    columns: [Column; MOST_COLUMNS],
    next: usize,
}

impl ColumnWriter {
    #[inline]
    pub(super) fn start_row(&mut self) {
        self.next = 0;
    }

    pub(super) fn finish(&self, out: &mut Vec<u8>) {
        for column in &self.columns[..self.next] {
            put_plane(out, &column.plane, if column.is_text { Packing::Matches } else { Packing::Entropy });
        }
    }

    #[inline(always)]
    fn column(&mut self) -> &mut Column {
        self.next += 1;
        &mut self.columns[self.next - 1]
    }

    #[inline(always)]
    pub(super) fn uint(&mut self, value: impl Into<u64>) {
        self.column().plane.put_uint(value.into());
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
        let Column { plane, last, .. } = self.column();
        plane.put_int(value.wrapping_sub(std::mem::replace(last, value)) as i64);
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

    /// Round numbers end in zero bytes, and a value is often like the last, so most of these are short.
    pub(super) fn float(&mut self, value: f64) {
        let Column { plane, last, .. } = self.column();
        plane.put_uint((value.to_bits() ^ std::mem::replace(last, value.to_bits())).swap_bytes());
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.uint(bytes.len() as u64);
        let column = self.column();
        column.plane.extend_from_slice(bytes);
        column.is_text = true;
    }
}

/// Reads what a [`ColumnWriter`] wrote.
pub struct ColumnReader<'a> {
    planes: &'a Planes,
    columns: Vec<(Cursor<'a>, u64)>,
    next: usize,
}

impl<'a> ColumnReader<'a> {
    pub(super) fn new(planes: &'a Planes) -> ColumnReader<'a> {
        ColumnReader { planes, columns: Vec::new(), next: 0 }
    }

    pub(super) fn start_row(&mut self) {
        self.next = 0;
    }

    fn column(&mut self) -> &mut (Cursor<'a>, u64) {
        if self.next == self.columns.len() {
            self.columns.push((Cursor(self.planes.get(self.next)), 0));
        }
        self.next += 1;
        &mut self.columns[self.next - 1]
    }

    pub(super) fn uint<T: TryFrom<u64>>(&mut self) -> Decoded<T> {
        self.column().0.small()
    }

    pub(super) fn id<Id: From<u32>>(&mut self) -> Decoded<Id> {
        self.uint::<u32>().map(Id::from)
    }

    pub(super) fn one_of<T: Copy>(&mut self, all: &[T]) -> Decoded<T> {
        all.get(self.uint::<usize>()?).copied().ok_or(Malformed)
    }

    pub(super) fn flags<const N: usize>(&mut self) -> Decoded<[bool; N]> {
        self.uint::<u8>().map(|bits| std::array::from_fn(|index| bits >> index & 1 == 1))
    }

    pub(super) fn optional(&mut self) -> Decoded<Option<u32>> {
        Ok(self.uint::<u64>()?.checked_sub(1).map(|value| value as u32))
    }

    pub(super) fn rising(&mut self) -> Decoded<u64> {
        let (cursor, last) = self.column();
        *last = last.wrapping_add(cursor.int()? as u64);
        Ok(*last)
    }

    pub(super) fn time(&mut self) -> Decoded<Time> {
        let time = self.rising()? as Time;
        ensure(Span::ALL.contains(time)).map(|()| time)
    }

    pub(super) fn span(&mut self) -> Decoded<Span> {
        let start = self.time()?;
        let span = Span::new(start, start.saturating_add_unsigned(self.uint()?));
        ensure(Span::ALL.covers(span)).map(|()| span)
    }

    pub(super) fn float(&mut self) -> Decoded<f64> {
        let (cursor, last) = self.column();
        *last ^= cursor.uint()?.swap_bytes();
        Ok(f64::from_bits(*last))
    }

    pub(super) fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let len = self.uint()?;
        self.column().0.take(len)
    }
}
