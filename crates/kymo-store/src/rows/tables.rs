//! The columns of what a program reports, and how those rows show in a sketch.

use kymo_model::code::{Blob, BlobKind};
use kymo_model::rows::FrameImage;
use kymo_model::{Colour, Frame, Gap, GapKind, Message, PlotPoint, Severity, Span, StackId};

use super::{ColumnReader, ColumnWriter, Row};
use crate::bytes::Decoded;
use crate::index::Table;
use crate::summary::{Cell, Pen};

impl Row for Frame {
    const TABLE: Table = Table::FRAMES;

    #[inline]
    fn key(&self) -> u32 {
        self.set.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.set.0);
        columns.rising(self.number);
        columns.span(self.span());
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Frame> {
        let (set, number, Span { start, end }) = (columns.id()?, columns.rising()?, columns.span()?);
        Ok(Frame { set, number, start, end })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::of_span(self.span(), self.number));
    }
}

impl Row for PlotPoint {
    const TABLE: Table = Table::PLOTS;

    #[inline]
    fn key(&self) -> u32 {
        self.plot.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(self.time)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.plot.0);
        columns.time(self.time);
        columns.float(self.value);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<PlotPoint> {
        Ok(PlotPoint { plot: columns.id()?, time: columns.time()?, value: columns.float()? })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        for row in 0..2 {
            pen.add(row, Cell::of_value(self.time, self.value, row));
        }
    }
}

impl Row for Message {
    const TABLE: Table = Table::MESSAGES;

    #[inline]
    fn key(&self) -> u32 {
        self.track.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(self.time)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.track.0);
        columns.time(self.time);
        columns.uint(self.severity as u8);
        columns.optional(self.colour.map(|colour| colour.0));
        columns.optional(self.stack.map(|stack| stack.0));
        columns.bytes(&self.text);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Message> {
        Ok(Message {
            track: columns.id()?,
            time: columns.time()?,
            severity: columns.one_of(&Severity::ALL)?,
            colour: columns.optional()?.map(Colour),
            stack: columns.optional()?.map(StackId),
            text: columns.bytes()?.to_vec(),
        })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::new(self.span(), self.severity as u64, 0));
    }

    fn heap_bytes(&self) -> usize {
        self.text.len()
    }
}

impl Row for Gap {
    const TABLE: Table = Table::GAPS;

    #[inline]
    fn key(&self) -> u32 {
        self.track.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.track.0);
        columns.span(self.span());
        columns.uint(self.kind as u8);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Gap> {
        let (track, Span { start, end }) = (columns.id()?, columns.span()?);
        Ok(Gap { track, start, end, kind: columns.one_of(&[GapKind::Lost, GapKind::Waited])? })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(self.kind as u32, Cell::of_span(self.span(), 0));
    }
}

/// Its span is its frame's number, which it may have before the frame has a time.
impl Row for FrameImage {
    const TABLE: Table = Table::FRAME_IMAGES;

    #[inline]
    fn key(&self) -> u32 {
        self.set.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(self.number.min(Span::ALL.end as u64) as i64)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.set.0);
        columns.rising(self.number);
        columns.uint(self.size.0);
        columns.uint(self.size.1);
        columns.flags([self.flipped]);
        columns.bytes(&self.dxt1);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<FrameImage> {
        let (set, number, size) = (columns.id()?, columns.rising()?, (columns.uint()?, columns.uint()?));
        Ok(FrameImage { set, number, size, flipped: columns.flags::<1>()?[0], dxt1: columns.bytes()?.to_vec() })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::of_span(self.span(), self.number));
    }

    fn heap_bytes(&self) -> usize {
        self.dxt1.len()
    }
}

/// Its key is its kind, and it has no time.
impl Row for Blob {
    const TABLE: Table = Table::BLOBS;

    #[inline]
    fn key(&self) -> u32 {
        self.kind as u32
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(0)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.key());
        columns.bytes(self.name.as_bytes());
        columns.uint(self.address);
        columns.bytes(&self.bytes);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Blob> {
        let kind = columns.one_of(&BlobKind::ALL)?;
        let name = String::from_utf8_lossy(columns.bytes()?).into_owned();
        Ok(Blob { kind, name, address: columns.uint()?, bytes: columns.bytes()?.to_vec() })
    }

    fn heap_bytes(&self) -> usize {
        self.name.len() + self.bytes.len()
    }
}
