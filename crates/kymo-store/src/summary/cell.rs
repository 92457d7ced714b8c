use std::sync::Arc;

use kymo_model::{Colour, Severity, SiteId, Span, Time, ZoneStatus};
use serde::{Deserialize, Serialize};

use crate::bytes::{Cursor, Decoded, Put, ensure};
use crate::zones::Zone;

/// How one zone looks, where that differs from its site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    /// The start of its own name.
    pub label: Option<String>,
    /// Its own colour.
    pub colour: Option<Colour>,
}

impl Style {
    /// More would not fit on a screen.
    const LABEL_CHARS: usize = 200;

    pub(crate) fn new(label: Option<&[u8]>, colour: Option<Colour>) -> Option<Arc<Style>> {
        let label = label.map(|label| String::from_utf8_lossy(label).chars().take(Style::LABEL_CHARS).collect());
        (label.is_some() || colour.is_some()).then(|| Arc::new(Style { label, colour }))
    }
}

/// One item, or several short ones that start close together, described by the greatest of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// When the first began. For several, it may be early by a sixteenth of a bucket.
    pub start: Time,
    /// When the last ended. For several, it may be late by as much.
    pub end: Time,
    /// How many items it stands for.
    pub count: u64,
    /// What the greatest is greatest in: a duration, a [severity](Cell::severity) or a plot's [value](Cell::value).
    pub peak: u64,
    /// Which one the greatest is: a zone's [site](Cell::site) and [status](Cell::status), or a frame's number.
    pub tag: u64,
    /// How a single zone looks, if it differs from its site.
    pub style: Option<Arc<Style>>,
}

/// Flips the bits of a float, or flips them back, so that they order as its values do.
fn flip_negative(bits: u64) -> u64 {
    bits ^ (((bits as i64) >> 63) as u64 >> 1)
}

/// Row 1 of a plot keeps the least value, by keeping the greatest of its complement.
fn order_mask(row: u32) -> u64 {
    if row == 0 { 1 << 63 } else { !(1 << 63) }
}

impl Cell {
    #[inline]
    pub(crate) fn new(span: Span, peak: u64, tag: u64) -> Cell {
        Cell { start: span.start, end: span.end, count: 1, peak, tag, style: None }
    }

    /// An item whose peak is its duration.
    #[inline]
    pub(crate) fn of_span(span: Span, tag: u64) -> Cell {
        Cell::new(span, span.duration(), tag)
    }

    /// One point of a plot, for its row of greatest values (0) or of least (1).
    pub fn of_value(time: Time, value: f64, row: u32) -> Cell {
        Cell::new(Span::at(time), flip_negative(value.to_bits()) ^ order_mask(row), 0)
    }

    /// The time that it covers.
    #[inline]
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    /// In a plot: the greatest value if this is from row 0, and the least if from row 1.
    pub fn value(&self, row: u32) -> f64 {
        f64::from_bits(flip_negative(self.peak ^ order_mask(row)))
    }

    /// Of zones: the longest one's site.
    pub fn site(&self) -> SiteId {
        SiteId((self.tag >> 2) as u32)
    }

    /// Of zones: the longest one's status.
    pub fn status(&self) -> ZoneStatus {
        Zone::status_of(self.tag as u8)
    }

    /// Of messages: the highest severity.
    pub fn severity(&self) -> Severity {
        Severity::ALL[self.peak.min(Severity::Fatal as u64) as usize]
    }

    /// Times are stored from the end of the cell before: exactly for one item, and in units of `2^grain` for several.
    pub(super) fn encode(&self, out: &mut Vec<u8>, last_end: &mut Time, grain: u8) {
        let grain = if self.count == 1 { 0 } else { grain };
        let (start, end) = (self.start >> grain, self.end >> grain);
        out.put_uint(self.count << 1 | u64::from(self.style.is_some()));
        out.put_int(start - (*last_end >> grain));
        out.put_int(end - start);
        // A single zone's peak is its length, which this makes 0.
        out.put_uint(if self.count == 1 { self.peak ^ (end - start) as u64 } else { self.peak });
        out.put_uint(self.tag);
        self.style.iter().for_each(|style| out.put_value(style));
        *last_end = end << grain;
    }

    #[inline]
    pub(super) fn decode(cursor: &mut Cursor<'_>, last_end: &mut Time, grain: u8) -> Decoded<Cell> {
        let head = cursor.uint()?;
        let count = head >> 1;
        let grain = if count == 1 { 0 } else { grain };
        let (first, length) = ((*last_end >> grain).wrapping_add(cursor.int()?), cursor.int()?);
        let (peak, tag) = (cursor.uint()?, cursor.uint()?);
        *last_end = first.wrapping_add(length) << grain;
        let (start, end) = (first << grain, *last_end | ((1 << grain) - 1));
        ensure(start <= end && Span::ALL.covers(Span::new(start, end)))?;
        let style = if head & 1 == 1 { Some(cursor.value()?) } else { None };
        Ok(Cell { start, end, count, peak: if count == 1 { peak ^ length as u64 } else { peak }, tag, style })
    }
}
