//! The items at one place on the timeline.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kymo_model::system::Turn;
use kymo_model::{Colour, Message, SiteId, Span, StackId, Time, TrackId, ZoneId, ZoneStatus};
use kymo_store::summary::Sketch;
use kymo_store::zones::{Notes, Run, ZonePage};
use kymo_store::{Cell, Lane, LongTurn, Page, Row, Selection, Trace};

use crate::ordered::{self, Direction};
use crate::timeline::{Detail, Viewport, picture_of_rows};

/// How many parts each step of a search divides a span into.
const SEARCH_COLUMNS: u32 = 256;

/// A stretch of one [lane](Lane), such as a cell of a picture.
///
/// It stands for the longest item that lies within it, so that no long neighbour hides a short one. If none does, it
/// stands for the longest that overlaps it, such as one that has grown since it was drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    /// The lane's key, such as a track.
    pub key: u32,
    /// Which of the key's lanes: for zones, the depth.
    pub row: u32,
    /// The stretch.
    pub span: Span,
}

impl Spot {
    fn selection(self, span: Span) -> Selection {
        Selection::of(self.key, span)
    }

    fn cells(self, lanes: Vec<Lane>) -> Vec<Cell> {
        lanes.into_iter().find(|lane| lane.row == self.row).map(|lane| lane.cells).unwrap_or_default()
    }

    /// The cell of its item alone. It may cover billions, so this looks ever closer at the cell with the highest peak.
    fn narrow<P: Page>(self, trace: &Trace) -> Option<Cell> {
        let (mut cells, mut queue, mut overlapping) = (Vec::new(), BinaryHeap::new(), None);
        let (mut closer, row) = (Some(self.span), [(self.key, self.row..=self.row)].into());
        loop {
            if let Some(span) = closer.take() {
                let viewport = Viewport { span, columns: SEARCH_COLUMNS, detail: Detail::Full };
                for cell in self.cells(picture_of_rows::<P>(trace, &viewport, self.selection(span).keys, &row).lanes) {
                    // Items of one instant stay merged, however close the look.
                    let part = Some(cell.span().intersection(span)).filter(|&part| cell.count > 1 && part != span);
                    queue.push((cell.peak, Reverse(part.map(Span::duration)), Reverse(cells.len())));
                    cells.push((cell, part));
                }
            }
            let Some((_, _, Reverse(index))) = queue.pop() else { return overlapping };
            match &cells[index] {
                (_, Some(part)) => closer = Some(*part),
                (cell, None) if self.span.covers(cell.span()) => return Some(cell.clone()),
                (cell, None) => _ = overlapping.get_or_insert_with(|| cell.clone()),
            }
        }
    }

    /// Its item, which `pick` takes from a page, given the item's cell and a selection that holds it.
    fn find<P: Page, T>(self, trace: &Trace, pick: impl Fn(&P, &Cell, &Selection) -> Option<T>) -> Option<T> {
        let cell = self.narrow::<P>(trace)?;
        let (selection, mut page) = (self.selection(Span::at(cell.start)), P::default());
        trace.walk(trace.roots(P::TABLE), &selection, |_| false).find_map(|entry| {
            trace.read_page(&entry, &mut page);
            pick(&page, &cell, &selection)
        })
    }
}

/// All that is known of one zone.
#[derive(Clone, Debug, PartialEq)]
pub struct ZoneDetails {
    /// Which zone.
    pub id: ZoneId,
    /// Where it is declared.
    pub site: SiteId,
    /// How many zones are open around it.
    pub depth: u32,
    /// When it began.
    pub start: Time,
    /// When it ended, or was last known to be open.
    pub end: Time,
    /// Its duration less its children's.
    pub self_ns: u64,
    /// Whether both of its ends were seen.
    pub status: ZoneStatus,
    /// This instance's own name.
    pub label: Option<String>,
    /// Its texts, joined by newlines.
    pub text: Option<String>,
    /// This instance's own colour.
    pub colour: Option<Colour>,
    /// Each field's key and value, as text.
    pub fields: Vec<(String, String)>,
    /// The call stack at its begin.
    pub stack: Option<StackId>,
    /// Of a GPU zone: the track that submitted it, and when.
    pub submitted: Option<(TrackId, Time)>,
}

impl ZoneDetails {
    fn new(trace: &Trace, page: &ZonePage, run: &Run<'_>, index: usize) -> ZoneDetails {
        let (zone, notes) = (run.zones[index], page.notes(run.offset + index));
        ZoneDetails {
            id: run.id(index),
            site: zone.site,
            depth: zone.depth.into(),
            start: zone.start,
            end: zone.end,
            self_ns: zone.self_ns,
            status: zone.status(),
            label: notes.label().map(|label| String::from_utf8_lossy(label).into_owned()),
            text: notes.text(),
            colour: notes.colour(),
            fields: fields_as_text(trace, run.track(), zone.start, notes),
            stack: notes.stack(),
            submitted: notes.submitted(),
        }
    }
}

/// Each key and value among the fields of a track's zone or event that began at `time`.
pub fn fields_as_text(trace: &Trace, track: TrackId, time: Time, notes: Notes<'_>) -> Vec<(String, String)> {
    let (catalog, fields) = (trace.catalog(), notes.fields().into_iter());
    fields.map(|(key, value)| (catalog.names[key].clone(), catalog.field_text(track, time, value))).collect()
}

/// The zone that a spot stands for.
pub fn zone_at(trace: &Trace, spot: Spot) -> Option<ZoneDetails> {
    spot.find(trace, |page: &ZonePage, cell, selection| {
        page.selected_runs(selection).find_map(|run| {
            let index = run.zones.iter().position(|zone| {
                u32::from(zone.depth) == spot.row && zone.span() == cell.span() && !zone.is_continued()
            })?;
            Some(ZoneDetails::new(trace, page, &run, index))
        })
    })
}

/// The row of any other table that a spot stands for.
pub fn row_at<R: Row>(trace: &Trace, spot: Spot) -> Option<R> {
    spot.find(trace, |page: &Vec<R>, cell, selection| {
        // Only the store knows how a row is drawn, so each candidate is drawn by itself.
        let is_drawn_so = |row: &&R| {
            let mut sketch = Sketch::new(0);
            vec![R::clone(row)].sketch(&mut sketch, selection);
            spot.cells(sketch.into_lanes()).iter().any(|own| (own.span(), own.tag) == (cell.span(), cell.tag))
        };
        page.iter().filter(|row| row.key() == spot.key && row.span().covers(cell.span())).find(is_drawn_so).cloned()
    })
}

/// The turn that a spot among a thread's [states](crate::timeline::states) stands for, and the part of it that is there.
pub fn turn_at(trace: &Trace, spot: Spot) -> Option<(Turn, Span)> {
    let turns = [row_at(trace, spot), row_at(trace, spot).map(|LongTurn(turn)| turn)];
    let with_part = |turn: Turn| Some((turn, *[turn.running, turn.runnable(), turn.blocked()].get(spot.row as usize)?));
    turns.into_iter().flatten().filter_map(with_part).max_by_key(|&(_, part)| (spot.span.covers(part), part.duration()))
}

/// The first `limit` of a track's messages in `span`, in the order of time.
pub fn messages_in(trace: &Trace, track: TrackId, span: Span, limit: usize) -> Vec<Message> {
    ordered::rows(trace, Selection::of(track, span), Direction::Forwards).take(limit).collect()
}
