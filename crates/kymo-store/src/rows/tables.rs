//! The columns of each table, and how its rows show in a sketch.

use kymo_model::{Colour, Frame, Gap, GapKind, Message, PlotPoint, Severity, Span, StackId};

use super::{ColumnReader, ColumnWriter, Row, RowBuffer, RowBuffers};
use crate::bytes::Decoded;
use crate::index::Table;
use crate::summary::{Cell, Pen};

impl Row for Frame {
    const TABLE: Table = Table::FRAMES;

    fn key(&self) -> u32 {
        self.set.0
    }

    fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    fn write(&self, columns: &mut ColumnWriter) {
        columns.uint(self.set.0);
        columns.rising(self.number);
        columns.span(self.span());
    }

    fn read(columns: &mut ColumnReader<'_>) -> Decoded<Frame> {
        let (set, number, Span { start, end }) = (columns.id()?, columns.rising()?, columns.span()?);
        Ok(Frame { set, number, start, end })
    }

    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::new(self.span(), self.span().duration(), self.number));
    }

    fn buffer(buffers: &mut RowBuffers) -> &mut RowBuffer<Frame> {
        &mut buffers.frames
    }
}

impl Row for PlotPoint {
    const TABLE: Table = Table::PLOTS;

    fn key(&self) -> u32 {
        self.plot.0
    }

    fn span(&self) -> Span {
        Span::at(self.time)
    }

    fn write(&self, columns: &mut ColumnWriter) {
        columns.uint(self.plot.0);
        columns.time(self.time);
        columns.float(self.value);
    }

    fn read(columns: &mut ColumnReader<'_>) -> Decoded<PlotPoint> {
        Ok(PlotPoint { plot: columns.id()?, time: columns.time()?, value: columns.float()? })
    }

    fn draw(&self, pen: &mut Pen<'_>) {
        for row in 0..2 {
            pen.add(row, Cell::of_value(self.time, self.value, row));
        }
    }

    fn buffer(buffers: &mut RowBuffers) -> &mut RowBuffer<PlotPoint> {
        &mut buffers.plots
    }
}

impl Row for Message {
    const TABLE: Table = Table::MESSAGES;

    fn key(&self) -> u32 {
        self.track.0
    }

    fn span(&self) -> Span {
        Span::at(self.time)
    }

    fn write(&self, columns: &mut ColumnWriter) {
        columns.uint(self.track.0);
        columns.time(self.time);
        columns.uint(self.severity as u8);
        columns.optional(self.colour.map(|colour| colour.0));
        columns.optional(self.stack.map(|stack| stack.0));
        columns.bytes(&self.text);
    }

    fn read(columns: &mut ColumnReader<'_>) -> Decoded<Message> {
        Ok(Message {
            track: columns.id()?,
            time: columns.time()?,
            severity: columns.one_of(&Severity::ALL)?,
            colour: columns.optional()?.map(Colour),
            stack: columns.optional()?.map(StackId),
            text: columns.bytes()?.to_vec(),
        })
    }

    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::new(self.span(), self.severity as u64, 0));
    }

    fn buffer(buffers: &mut RowBuffers) -> &mut RowBuffer<Message> {
        &mut buffers.messages
    }

    fn heap_bytes(&self) -> usize {
        self.text.len()
    }
}

impl Row for Gap {
    const TABLE: Table = Table::GAPS;

    fn key(&self) -> u32 {
        self.track.0
    }

    fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    fn write(&self, columns: &mut ColumnWriter) {
        columns.uint(self.track.0);
        columns.span(self.span());
        columns.uint(self.kind as u8);
    }

    fn read(columns: &mut ColumnReader<'_>) -> Decoded<Gap> {
        let (track, Span { start, end }) = (columns.id()?, columns.span()?);
        Ok(Gap { track, start, end, kind: columns.one_of(&[GapKind::Lost, GapKind::Waited])? })
    }

    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(self.kind as u32, Cell::new(self.span(), self.span().duration(), 0));
    }

    fn buffer(buffers: &mut RowBuffers) -> &mut RowBuffer<Gap> {
        &mut buffers.gaps
    }
}
