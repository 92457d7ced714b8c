//! Each field of a row goes to a plane of its own.

use kymo_model::{Span, Time};

use crate::bytes::{Cursor, Decoded, Malformed, Put, ensure};
use crate::planes::{Packing, Planes, put_plane};

/// Each call writes the next field of a row. A column remembers its last value, for those that store a change.
#[derive(Default)]
pub struct ColumnWriter {
    columns: Vec<(Vec<u8>, u64)>,
    next: usize,
}

impl ColumnWriter {
    pub(super) fn start_row(&mut self) {
        self.next = 0;
    }

    pub(super) fn finish(&self, out: &mut Vec<u8>) {
        self.columns.iter().for_each(|(plane, _)| put_plane(out, plane, Packing::Matches));
    }

    fn column(&mut self) -> &mut (Vec<u8>, u64) {
        if self.next == self.columns.len() {
            self.columns.push(Default::default());
        }
        self.next += 1;
        &mut self.columns[self.next - 1]
    }

    pub(super) fn uint(&mut self, value: impl Into<u64>) {
        self.column().0.put_uint(value.into());
    }

    pub(super) fn optional(&mut self, value: Option<u32>) {
        self.uint(value.map_or(0, |value| u64::from(value) + 1));
    }

    pub(super) fn rising(&mut self, value: u64) {
        let (plane, last) = self.column();
        plane.put_int(value.wrapping_sub(std::mem::replace(last, value)) as i64);
    }

    pub(super) fn time(&mut self, time: Time) {
        self.rising(time as u64);
    }

    pub(super) fn span(&mut self, span: Span) {
        self.time(span.start);
        self.uint(span.duration());
    }

    /// Round numbers end in zero bytes, and a value is often like the last, so most of these are short.
    pub(super) fn float(&mut self, value: f64) {
        let (plane, last) = self.column();
        plane.put_uint((value.to_bits() ^ std::mem::replace(last, value.to_bits())).swap_bytes());
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.uint(bytes.len() as u64);
        self.column().0.extend_from_slice(bytes);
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
