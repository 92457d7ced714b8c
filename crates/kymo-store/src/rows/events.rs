//! The columns of typed events, flows and collections, and how their rows show in a sketch.

use kymo_model::event::{Collection, Event, Field, Flow, Pause, Scope};
use kymo_model::{NameId, Note, Span, ZoneId};

use super::{ColumnReader, ColumnWriter, Row};
use crate::bytes::Decoded;
use crate::index::Table;
use crate::summary::{Cell, Pen};
use crate::zones::{Notes, encode_note};

/// A row and its fields, which are encoded like a zone's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WithFields<T> {
    /// The row.
    pub row: T,
    pub(crate) fields: Vec<u8>,
}

impl<T> WithFields<T> {
    /// Gives a row its fields.
    pub fn new(row: T, fields: &[Field<'_>]) -> WithFields<T> {
        let mut encoded = Vec::with_capacity(fields.len() * 10);
        fields.iter().for_each(|&(key, value)| encode_note(&mut encoded, Note::Field(key, value)));
        WithFields { row, fields: encoded }
    }

    /// Its fields.
    pub fn notes(&self) -> Notes<'_> {
        Notes::new(&self.fields)
    }

    /// The size of its fields.
    pub fn field_bytes(&self) -> usize {
        self.fields.len()
    }
}

/// Its key is its track, and its tag its site.
impl Row for WithFields<Event> {
    const TABLE: Table = Table::EVENTS;

    #[inline]
    fn key(&self) -> u32 {
        self.row.track.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(self.row.time)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.row.track.0);
        columns.time(self.row.time);
        columns.uint(self.row.site.0);
        columns.optional(self.row.category.map(|category| category.0));
        columns.uint(self.row.scope as u8);
        columns.bytes(&self.fields);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Self> {
        let (track, time, site) = (columns.id()?, columns.time()?, columns.id()?);
        let (category, scope) = (columns.optional()?.map(NameId), columns.one_of(&Scope::ALL)?);
        Ok(WithFields { row: Event { track, time, site, category, scope }, fields: columns.bytes()?.to_vec() })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::of_span(self.span(), self.row.site.0.into()));
    }

    fn heap_bytes(&self) -> usize {
        self.fields.len()
    }
}

/// Its key is the track of its cause.
impl Row for Flow {
    const TABLE: Table = Table::FLOWS;

    #[inline]
    fn key(&self) -> u32 {
        self.from.0.track.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(self.from.1).union(Span::at(self.to.1))
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        for (zone, time) in [self.from, self.to] {
            columns.uint(zone.track.0);
            columns.rising(zone.ordinal);
            columns.time(time);
        }
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Flow> {
        let mut end =
            || -> Decoded<_> { Ok((ZoneId { track: columns.id()?, ordinal: columns.rising()? }, columns.time()?)) };
        Ok(Flow { from: end()?, to: end()? })
    }
}

/// Its key is its track, and its tag its reason.
impl Row for WithFields<Collection> {
    const TABLE: Table = Table::COLLECTIONS;

    fn key(&self) -> u32 {
        self.row.track.0
    }

    fn span(&self) -> Span {
        self.row.span
    }

    fn write(&self, columns: &mut ColumnWriter<'_>) {
        let Collection { track, span, reason, pause_ns, condemned_bytes, survived_bytes } = self.row;
        columns.uint(track.0);
        columns.span(span);
        [reason.0.into(), pause_ns, condemned_bytes, survived_bytes].into_iter().for_each(|value| columns.uint(value));
        columns.bytes(&self.fields);
    }

    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Self> {
        let (track, span, reason, pause_ns) = (columns.id()?, columns.span()?, columns.id()?, columns.uint()?);
        let (condemned_bytes, survived_bytes) = (columns.uint()?, columns.uint()?);
        let row = Collection { track, span, reason, pause_ns, condemned_bytes, survived_bytes };
        Ok(WithFields { row, fields: columns.bytes()?.to_vec() })
    }

    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::of_span(self.span(), self.row.reason.0.into()));
    }

    fn heap_bytes(&self) -> usize {
        self.fields.len()
    }
}

/// Its key is its track. It is drawn as a zone, not by itself.
impl Row for Pause {
    const TABLE: Table = Table::PAUSES;

    fn key(&self) -> u32 {
        self.track.0
    }

    fn span(&self) -> Span {
        self.span
    }

    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.track.0);
        columns.span(self.span);
        columns.uint(self.kind.0);
    }

    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Pause> {
        Ok(Pause { track: columns.id()?, span: columns.span()?, kind: columns.id()? })
    }
}
