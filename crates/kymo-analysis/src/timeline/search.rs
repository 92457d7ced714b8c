//! The zones, events and messages that hold a text, and the zones of one lane.

use kymo_model::event::Event;
use kymo_model::{Catalog, Message, Note, SiteId, Span, Time, TrackId};
use kymo_store::zones::{Notes, ZonePage};
use kymo_store::{Entry, Page, Selection, Table, Trace, WithFields};
use rayon::prelude::*;

/// What a [`Hit`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HitKind {
    /// A zone.
    Zone,
    /// An instant or a typed event.
    Event,
    /// A line of the log.
    Message,
}

/// Something that was found. Hits are ordered by their start, and no two zones are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    /// When it began.
    pub start: Time,
    /// What it is.
    pub kind: HitKind,
    /// Where it is.
    pub track: TrackId,
    /// This and the depth are 0 for all but zones.
    pub ordinal: u64,
    /// How many zones are open around it.
    pub depth: u32,
    /// When it ended.
    pub end: Time,
}

impl Hit {
    fn instant(kind: HitKind, track: TrackId, time: Time) -> Hit {
        Hit { start: time, kind, track, ordinal: 0, depth: 0, end: time }
    }
}

/// What to look for.
pub struct Search(Wanted);

enum Wanted {
    Text { lowercase: String, sites: Vec<bool> },
    Lane { track: TrackId, depth: u32 },
}

pub(crate) fn contains(text: &[u8], lowercase: &str) -> bool {
    match lowercase.as_bytes() {
        [] => false,
        // Setting this bit makes a letter lower case, and rules out nearly every window at once.
        part @ [first, ..] if part.is_ascii() => {
            text.windows(part.len()).any(|window| window[0] | 0x20 == first | 0x20 && window.eq_ignore_ascii_case(part))
        }
        _ => String::from_utf8_lossy(text).to_lowercase().contains(lowercase),
    }
}

impl Search {
    /// The zones whose name, label or text holds `text` in any case, and the events and messages that do.
    pub fn text(catalog: &Catalog, text: &str) -> Search {
        let lowercase = text.to_lowercase();
        let sites = catalog.sites.iter().map(|(_, site)| contains(site.name.as_bytes(), &lowercase)).collect();
        Search(Wanted::Text { lowercase, sites })
    }

    /// A track's zones of one depth.
    pub fn lane(track: TrackId, depth: u32) -> Search {
        Search(Wanted::Lane { track, depth })
    }

    #[inline]
    fn matches<'a>(&self, site: SiteId, own_depth: u32, notes: impl FnOnce() -> Option<Notes<'a>>) -> bool {
        match &self.0 {
            Wanted::Lane { depth, .. } => *depth == own_depth,
            Wanted::Text { lowercase, sites } => {
                let holds = |note| matches!(note, Note::Label(text) | Note::Text(text) if contains(text, lowercase));
                sites.get(site.0 as usize) == Some(&true) || notes().is_some_and(|notes| notes.iter().any(holds))
            }
        }
    }

    fn selection(&self, span: Span) -> Selection {
        match self.0 {
            Wanted::Text { .. } => Selection::during(span),
            Wanted::Lane { track, .. } => Selection::of(track, span),
        }
    }

    /// The [slices](super::slices()) in which to scan a long span.
    pub fn slices(&self, trace: &Trace, span: Span) -> Vec<(Span, f64)> {
        super::slices(trace, &[Table::ZONES, Table::EVENTS, Table::MESSAGES], &self.selection(span))
    }

    /// Hands `visit` the hits that start in `span`, a page's at a time, from several threads and in no order.
    pub fn scan(&self, trace: &Trace, span: Span, visit: &(impl Fn(&[Hit]) + Sync)) {
        let selection = self.selection(span);
        scan_pages(trace, &selection, visit, |page: &ZonePage, hits| {
            let has_notes = page.note_bytes() > 0;
            for run in page.selected_runs(&selection) {
                for (index, zone) in run.zones.iter().enumerate() {
                    let (depth, notes) = (zone.depth.into(), || has_notes.then(|| page.notes(run.offset + index)));
                    if !zone.is_continued() && self.matches(zone.site, depth, notes) {
                        let (start, end, ordinal) = (zone.start, zone.end, run.id(index).ordinal);
                        hits.push(Hit { start, kind: HitKind::Zone, track: run.track(), ordinal, depth, end });
                    }
                }
            }
        });
        let Wanted::Text { lowercase, .. } = &self.0 else { return };
        scan_pages(trace, &selection, visit, |page: &Vec<WithFields<Event>>, hits| {
            let found = page.iter().filter(|event| self.matches(event.row.site, 0, || None));
            hits.extend(found.map(|event| Hit::instant(HitKind::Event, event.row.track, event.row.time)));
        });
        scan_pages(trace, &selection, visit, |page: &Vec<Message>, hits| {
            let found = page.iter().filter(|message| contains(&message.text, lowercase));
            hits.extend(found.map(|message| Hit::instant(HitKind::Message, message.track, message.time)));
        });
    }
}

fn scan_pages<P: Page>(
    trace: &Trace,
    selection: &Selection,
    visit: &(impl Fn(&[Hit]) + Sync),
    find: impl Fn(&P, &mut Vec<Hit>) + Sync,
) {
    let entries: Vec<Entry> = trace.walk(trace.roots(P::TABLE), selection, |_| false).collect();
    entries.par_chunks(entries.len().div_ceil(rayon::current_num_threads()).max(1)).for_each(|piece| {
        let (mut page, mut hits) = (P::default(), Vec::new());
        for entry in piece {
            trace.read_page(entry, &mut page);
            find(&page, &mut hits);
            hits.retain(|hit| selection.span.contains(hit.start));
            visit(&hits);
            hits.clear();
        }
    });
}
