//! Zones as slices, which must nest on their threads.

use std::io;

use kymo_analysis::ordered;
use kymo_model::{Catalog, Gap, GapKind, Note, Time, TrackId, Value, ZoneStatus};
use kymo_store::Selection;
use kymo_store::zones::{Notes, Zone};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::threads::{Source, Thread};
use super::words::{Word, Words};
use super::{Argument, Item, Shape, Walk, Writer, order};
use crate::Omissions;

const MOST_LANES: usize = 1024;
/// The end of a slice that has only a begin.
const NEVER: Time = Time::MAX;

/// A slice that later ones may lie in.
struct Open {
    end: Time,
    /// Its start, if it was written as a begin.
    begun: Option<Time>,
}

struct Lane {
    thread: Thread,
    open: Vec<Open>,
}

impl Lane {
    /// How to write a zone here, unless it would stick out of an open one.
    #[inline]
    fn place(&mut self, zone: &Zone, may_stay_open: bool) -> Option<(Shape, Time)> {
        while self.open.pop_if(|open| open.end <= zone.start).is_some() {}
        let (outer_end, outer_begun) = self.open.last().map_or((NEVER, None), |outer| (outer.end, outer.begun));
        let end = if may_stay_open && outer_end == NEVER { NEVER } else { zone.end };
        // Among equal times, Perfetto puts whole slices of JSON before begins: a child would pass its parent.
        let needs_begin = end == NEVER || (outer_begun == Some(zone.start) && end > zone.start);
        (end <= outer_end).then(|| {
            self.open.push(Open { end, begun: needs_begin.then_some(zone.start) });
            (if needs_begin { Shape::Begin } else { Shape::Whole(end) }, end)
        })
    }
}

/// Texts that arguments borrow.
#[derive(Default)]
pub struct Texts {
    joined: Vec<u8>,
    labels: Vec<(usize, String)>,
    /// By a key's id: where it was last put among some arguments, which need not be those at hand.
    places: Vec<usize>,
}

pub type Arguments<'a> = SmallVec<[Argument<'a>; 16]>;

impl Texts {
    /// The notes of a zone or an event, at a place in the trace.
    pub fn arguments<'a>(
        &'a mut self,
        notes: Notes<'a>,
        (catalog, words): (&'a Catalog, Words<'a>),
        (track, time): (TrackId, Time),
        left_out: &mut Omissions,
        arguments: &mut Arguments<'a>,
    ) {
        let (mut label, mut has_text) = (None, false);
        self.joined.clear();
        self.places.resize(words.count(), 0);
        for note in notes.iter() {
            match note {
                Note::Field(key, value) => {
                    let key = words.name(key);
                    let (place, next) = (&mut self.places[key.id], arguments.len());
                    match arguments.get_mut(*place).filter(|(known, _)| known.id == key.id) {
                        Some((_, old)) => *old = value,
                        None => {
                            *place = next;
                            arguments.push((key, value));
                        }
                    }
                }
                Note::Text(text) => {
                    self.joined.extend(std::mem::replace(&mut has_text, true).then_some(b'\n'));
                    self.joined.extend_from_slice(text);
                }
                Note::Label(text) => label = Some(text),
                Note::Colour(_) => left_out.add("colours of zones", 1),
                Note::Stack(_) => left_out.add("stacks of zones", 1),
                Note::Submitted(..) => left_out.add("submissions of GPU zones", 1),
            }
        }
        let labelled = arguments.iter().enumerate().filter(|(_, it)| catalog.label(track, time, it.1).is_some());
        self.labels.clear();
        self.labels.extend(labelled.map(|(place, &(_, value))| (place, catalog.field_text(track, time, value))));
        self.labels.iter().for_each(|(place, text)| arguments[*place].1 = Value::Text(text.as_bytes()));

        let text = has_text.then_some(&self.joined[..]);
        for (text, usual, other) in [(text, Word::TEXT, Word::ZONE_TEXT), (label, Word::LABEL, Word::ZONE_LABEL)] {
            if let Some(text) = text {
                let is_taken = arguments.iter().any(|(key, _)| key.text == usual.text);
                arguments.insert(0, (if is_taken { other } else { usual }, Value::Text(text)));
            }
        }
    }
}

impl<W: Writer> Walk<'_, W> {
    /// Each track's last loss. A zone that was open at a loss has no end, yet later zones are not inside it.
    fn last_losses(&self) -> FxHashMap<TrackId, Time> {
        let gaps = ordered::rows::<Gap>(self.trace, Selection::all(), ordered::Direction::Forwards);
        gaps.filter(|gap| gap.kind == GapKind::Lost).map(|gap| (gap.track, gap.end)).collect()
    }

    /// The first of a track's lanes that a zone nests on. Only one that ended after its parent needs a second.
    #[inline]
    fn place(
        &mut self,
        lanes: &mut Vec<Lane>,
        track: TrackId,
        zone: &Zone,
        stays: bool,
    ) -> Option<(Thread, Shape, Time)> {
        (0..MOST_LANES).find_map(|number| {
            if number == lanes.len() {
                let thread = self.threads.get(Source::Track(track), number, &mut self.writer, &mut self.out);
                lanes.push(Lane { thread, open: Vec::new() });
            }
            lanes[number].place(zone, stays).map(|(shape, end)| (lanes[number].thread, shape, end))
        })
    }

    pub(super) fn zones(&mut self) -> io::Result<()> {
        let (trace, selection, words, losses) = (self.trace, self.selection.clone(), self.words, self.last_losses());
        let (catalog, mut tracks, mut texts) = (trace.catalog(), FxHashMap::default(), Texts::default());
        order::visit_zones(trace, &selection, |held, places| {
            let (run, has_notes) = (held.run(), held.page.note_bytes() > 0);
            let (track, lanes) = (run.track(), tracks.entry(run.track()).or_default());
            for (place, zone) in places.clone().zip(&run.zones[places]) {
                if zone.is_continued() || !selection.span.overlaps(zone.span()) {
                    continue;
                }
                let status = zone.status();
                let may_stay_open =
                    status == ZoneStatus::Unfinished && losses.get(&track).is_none_or(|&loss| loss < zone.end);
                let Some((thread, shape, end)) = self.place(lanes, track, zone, may_stay_open) else {
                    self.out.left_out.add("zones past 1,024 lanes", 1);
                    continue;
                };
                let mut arguments = Arguments::new();
                if has_notes {
                    let (notes, left_out) = (held.page.notes(run.offset + place), &mut self.out.left_out);
                    texts.arguments(notes, (catalog, words), (track, zone.start), left_out, &mut arguments);
                }
                if status != ZoneStatus::Complete && end != NEVER {
                    let status: &[u8] = if status == ZoneStatus::Partial { b"partial" } else { b"unfinished" };
                    arguments.insert(0, (Word::STATUS, Value::Text(status)));
                    self.out.left_out.add("open ends of zones at a loss, which are written as drawn", 1);
                }
                let item = Item::new(shape, thread, zone.start, words.site(zone.site));
                self.put(&Item { arguments: &arguments, ..item })?;
                if matches!(shape, Shape::Begin) && end != NEVER {
                    self.put(&Item::new(Shape::End, thread, end, Word::EMPTY))?;
                }
            }
            Ok(())
        })?;
        let placed = catalog.sites.iter().filter(|(_, site)| !site.file.is_empty());
        self.out.left_out.add("files and lines of sites", placed.count() as u64);
        Ok(())
    }
}
