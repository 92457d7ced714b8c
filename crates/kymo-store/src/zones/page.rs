use std::ops::Range;
use std::sync::Arc;

use kymo_model::{SiteId, Span, Time, TrackId, ZoneId, ZoneStatus};

use super::Notes;
use crate::index::{Selection, Table};
use crate::page::Page;
use crate::summary::{Cell, Sketch, Style};

/// One zone of a [`Run`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Zone {
    /// When it began.
    pub start: Time,
    /// When it ended, or was last known to be open.
    pub end: Time,
    /// Its duration less its children's.
    pub self_ns: u64,
    /// Where it is declared.
    pub site: SiteId,
    /// How many zones are open around it.
    pub depth: u16,
    pub(super) flags: u8,
}

impl Zone {
    pub(super) const FLAG_BITS: u8 = 3;
    const STATUS: u8 = 0b011;
    const CONTINUED: u8 = 0b011;
    const RECURSIVE: u8 = 0b100;

    /// A complete zone that has no length yet.
    #[inline]
    pub fn new(start: Time, site: SiteId, depth: u16, recursive: bool) -> Zone {
        Zone { start, end: start, self_ns: 0, site, depth, flags: u8::from(recursive) * Zone::RECURSIVE }
    }

    /// The time that it covers.
    #[inline]
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    /// Its length in nanoseconds.
    #[inline]
    pub fn duration(&self) -> u64 {
        self.end.wrapping_sub(self.start) as u64
    }

    /// Whether it lies inside another zone of its own site.
    #[inline]
    pub fn is_recursive(&self) -> bool {
        self.flags & Zone::RECURSIVE != 0
    }

    /// Whether it only holds the place of a zone that is stored elsewhere. Queries skip these.
    #[inline]
    pub fn is_continued(&self) -> bool {
        self.flags & Zone::STATUS == Zone::CONTINUED
    }

    /// Whether both of its ends were seen.
    #[inline]
    pub fn status(&self) -> ZoneStatus {
        Zone::status_of(self.flags)
    }

    #[inline]
    pub(crate) fn status_of(bits: u8) -> ZoneStatus {
        match bits & Zone::STATUS {
            0 => ZoneStatus::Complete,
            2 => ZoneStatus::Partial,
            _ => ZoneStatus::Unfinished,
        }
    }

    /// States whether both of its ends were seen.
    pub fn set_status(&mut self, status: ZoneStatus) {
        self.flags = self.flags & !Zone::STATUS | status as u8;
    }

    /// Makes it a place-holder.
    pub fn set_continued(&mut self) {
        self.flags |= Zone::CONTINUED;
    }
}

/// Where a [`Run`] belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunHead {
    /// The id of its first zone. The others follow in order.
    pub first: ZoneId,
    /// The ordinal of the zone around the run.
    pub parent: Option<u64>,
}

/// Zones of one track, in the order of their begins. None is shallower than the first.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// Where it belongs.
    pub head: RunHead,
    /// The place of its first zone in the page.
    pub offset: usize,
    /// Its zones, place-holders included.
    pub zones: &'a [Zone],
}

impl Run<'_> {
    /// The track that it is on.
    pub fn track(&self) -> TrackId {
        self.head.first.track
    }

    /// The id of `self.zones[index]`.
    pub fn id(&self, index: usize) -> ZoneId {
        ZoneId { track: self.track(), ordinal: self.head.first.ordinal.wrapping_add(index as u64) }
    }

    /// The ordinal of each zone's parent, in order.
    pub fn parents(&self) -> impl Iterator<Item = Option<u64>> {
        let mut around = vec![self.head.parent];
        self.zones.iter().enumerate().map(move |(index, zone)| {
            let level = usize::from(zone.depth - self.zones[0].depth);
            around.truncate(level + 1);
            around.push(Some(self.id(index).ordinal));
            around[level]
        })
    }
}

/// The zones of one block, or those that wait to become one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ZonePage {
    pub(super) zones: Vec<Zone>,
    /// Each run, with the place after its last zone.
    pub(super) runs: Vec<(RunHead, usize)>,
    /// The zones that have notes, by their place, and where those are in `note_bytes`. Sorted once a run is closed.
    pub(super) notes: Vec<(usize, Range<usize>)>,
    pub(super) note_bytes: Vec<u8>,
}

/// Zones get their notes as they end, so parents come late. Where many have some, putting each in its place beats sorting.
fn sort_notes(notes: &mut [(usize, Range<usize>)], places: Range<usize>) {
    if notes.len() < 64.max(places.len() / 8) {
        return notes.sort_unstable_by_key(|(index, _)| *index);
    }
    let mut by_place = vec![0..0; places.len()];
    notes.iter().for_each(|(index, bytes)| by_place[index - places.start] = bytes.clone());
    let sorted = places.zip(by_place).filter(|(_, bytes)| !bytes.is_empty());
    notes.iter_mut().zip(sorted).for_each(|(note, sorted)| *note = sorted);
}

impl ZonePage {
    /// Every zone, run after run.
    #[inline]
    pub fn zones(&self) -> &[Zone] {
        &self.zones
    }

    /// Every zone, to add to the run that is not yet closed, or to fill in its zones' ends.
    #[inline]
    pub fn zones_mut(&mut self) -> &mut Vec<Zone> {
        &mut self.zones
    }

    /// The size of all its notes.
    #[inline]
    pub fn note_bytes(&self) -> usize {
        self.note_bytes.len()
    }

    /// Where the run that is not yet closed starts.
    pub fn open_run_start(&self) -> usize {
        self.runs.last().map_or(0, |(_, end)| *end)
    }

    /// Gives [encoded](super::encode_note) notes to a zone of the run that is not yet closed.
    #[inline]
    pub fn set_notes(&mut self, index: usize, notes: &[u8]) {
        if !notes.is_empty() {
            self.notes.push((index, self.note_bytes.len()..self.note_bytes.len() + notes.len()));
            self.note_bytes.extend_from_slice(notes);
        }
    }

    /// Makes a run of the zones added since the last one, if there are any.
    pub fn close_run(&mut self, head: RunHead) {
        let start = self.open_run_start();
        if self.zones.len() > start {
            let unsorted = self.notes.partition_point(|(index, _)| *index < start);
            sort_notes(&mut self.notes[unsorted..], start..self.zones.len());
            self.runs.push((head, self.zones.len()));
        }
    }

    /// Adds a zone to the run that is not yet closed.
    #[inline]
    pub(crate) fn push(&mut self, zone: Zone, notes: &[u8]) {
        self.set_notes(self.zones.len(), notes);
        self.zones.push(zone);
    }

    /// Adds a run of one zone.
    pub fn push_alone(&mut self, head: RunHead, zone: Zone, notes: &[u8]) {
        self.push(zone, notes);
        self.close_run(head);
    }

    pub(crate) fn append(&mut self, other: &ZonePage) {
        let (zones, bytes) = (self.zones.len(), self.note_bytes.len());
        self.zones.extend_from_slice(&other.zones);
        self.runs.extend(other.runs.iter().map(|&(head, end)| (head, end + zones)));
        self.notes.extend(other.notes.iter().map(|(index, at)| (index + zones, at.start + bytes..at.end + bytes)));
        self.note_bytes.extend_from_slice(&other.note_bytes);
    }

    /// Its runs, in order.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.runs.iter().scan(0, |start, &(head, end)| {
            let offset = std::mem::replace(start, end);
            Some(Run { head, offset, zones: &self.zones[offset..end] })
        })
    }

    /// The runs of the selected tracks.
    pub fn selected_runs<'a>(&'a self, selection: &'a Selection) -> impl Iterator<Item = Run<'a>> {
        self.runs().filter(|run| selection.keys.contains(run.track().0))
    }

    /// The notes of the zone at this place in the page.
    #[inline]
    pub fn notes(&self, index: usize) -> Notes<'_> {
        // Only zones without notes can lie between a zone's place and that of its notes, so if all have some it is known.
        let earliest = index.saturating_sub(self.zones.len() - self.notes.len());
        let near = self.notes.get(earliest..self.notes.len().min(index + 1)).unwrap_or_default();
        let found = near.binary_search_by_key(&index, |(index, _)| *index);
        Notes::new(found.map_or(&[], |found| &self.note_bytes[near[found].1.clone()]))
    }

    #[cold]
    fn style(&self, index: usize) -> Option<Arc<Style>> {
        let notes = self.notes(index);
        Style::new(notes.label(), notes.colour())
    }
}

impl Page for ZonePage {
    const TABLE: Table = Table::ZONES;

    fn sketch(&self, sketch: &mut Sketch, selection: &Selection) {
        let Span { start, end } = selection.span;
        for run in self.selected_runs(selection) {
            let mut pen = sketch.pen(run.track().0);
            for (index, zone) in run.zones.iter().enumerate().take_while(|(_, zone)| zone.start <= end) {
                if zone.end < start || zone.is_continued() {
                    continue;
                }
                let tag = u64::from(zone.site.0) << 2 | u64::from(zone.flags & Zone::STATUS);
                if let Some(alone) = pen.add(zone.depth.into(), Cell::new(zone.span(), zone.duration(), tag))
                    && !self.notes.is_empty()
                {
                    alone.style = self.style(run.offset + index);
                }
            }
        }
    }
}
