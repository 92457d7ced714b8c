//! The items at one place on the timeline.

use kymo_model::{Colour, Message, SiteId, Span, Time, TrackId, ZoneId, ZoneStatus};
use kymo_store::zones::{Run, ZonePage};
use kymo_store::{Selection, Table, Trace};

use crate::timeline::{self, Detail, Viewport};

/// All that is known of one zone.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct ZoneDetails {
    pub id: ZoneId,
    pub site: SiteId,
    pub depth: u32,
    pub start: Time,
    pub end: Time,
    pub self_ns: u64,
    pub status: ZoneStatus,
    pub label: Option<String>,
    pub text: Option<String>,
    pub colour: Option<Colour>,
    /// Each field's key and value, as text.
    pub fields: Vec<(String, String)>,
}

impl ZoneDetails {
    fn new(trace: &Trace, page: &ZonePage, run: &Run<'_>, index: usize) -> ZoneDetails {
        let (zone, notes) = (run.zones[index], page.notes(run.offset + index));
        let names = &trace.catalog().names;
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
            fields: notes.fields().into_iter().map(|(key, value)| (names[key].clone(), value.to_string())).collect(),
        }
    }
}

/// The longest zone at one depth of a track that overlaps `span`.
pub fn zone_at(trace: &Trace, track: TrackId, depth: u32, span: Span) -> Option<ZoneDetails> {
    // A pixel may cover millions of zones. Its picture tells which small parts of it can hold the longest.
    let picture = timeline::zones(trace, &Viewport { span, columns: 256, detail: Detail::Full }, &[track]);
    let mut cells = picture.lanes.into_iter().find(|lane| lane.row == depth)?.cells;
    cells.sort_by_key(|cell| std::cmp::Reverse(cell.peak));
    let mut longest: Option<(u64, ZoneDetails)> = None;
    for cell in cells {
        if longest.as_ref().is_some_and(|(duration, _)| *duration >= cell.peak) {
            break;
        }
        let place = if cell.count == 1 { Span::at(cell.start) } else { cell.span().intersection(span) };
        let selection = Selection { span: place, keys: [track].into_iter().collect() };
        trace.visit_pages(trace.roots(Table::ZONES), &selection, |page: &ZonePage| {
            for run in page.selected_runs(&selection) {
                for (index, zone) in run.zones.iter().enumerate() {
                    if u32::from(zone.depth) == depth
                        && zone.span().overlaps(span)
                        && !zone.is_continued()
                        && longest.as_ref().is_none_or(|(duration, _)| zone.duration() > *duration)
                    {
                        longest = Some((zone.duration(), ZoneDetails::new(trace, page, &run, index)));
                    }
                }
            }
        });
    }
    longest.map(|(_, details)| details)
}

/// The first `limit` of a track's messages in `span`, in the order of time.
pub fn messages_in(trace: &Trace, track: TrackId, span: Span, limit: usize) -> Vec<Message> {
    let selection = Selection { span, keys: [track].into_iter().collect() };
    let (mut first, mut page) = (Vec::<Message>::new(), Vec::<Message>::new());
    let mut walk = kymo_store::Walk::new(trace.roots(Table::MESSAGES), &selection);
    loop {
        let cutoff = if first.len() < limit { Time::MAX } else { first.last().map_or(Time::MIN, |last| last.time) };
        let is_late = |entry: &kymo_store::Entry| entry.span().start >= cutoff;
        let Some(entry) = walk.next(trace, is_late) else { return first };
        if !is_late(&entry) {
            trace.read_page(&entry, &mut page);
            first.extend(page.drain(..).filter(|message| message.track == track && span.contains(message.time)));
            first.sort_by_key(|message| message.time);
            first.truncate(limit);
        }
    }
}
