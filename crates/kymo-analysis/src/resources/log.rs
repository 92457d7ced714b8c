//! Messages and typed events in the order of time, filtered, from any place in the list.

use std::collections::BTreeMap;

use kymo_model::event::Event;
use kymo_model::{Catalog, Message, Severity, Span, Time};
use kymo_store::{Entry, Row, Selection, Trace, WithFields};
use rustc_hash::FxHashMap;

use super::Progress;
use super::scan::{digested, pages, selected};
use crate::timeline::search::contains;

/// Which rows to list.
pub trait Filter: Sync {
    /// What is listed.
    type Row: Row;

    /// Whether it passes every row, so that they can be counted without being read.
    fn passes_all(&self) -> bool;
    /// Whether it passes this one.
    fn passes(&self, catalog: &Catalog, row: &Self::Row) -> bool;
}

/// Which messages to list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MessageFilter {
    /// Only those that hold this text, in any case. It is given in lower case.
    pub text: String,
    /// Only those that matter at least this much.
    pub severity: Severity,
}

impl Filter for MessageFilter {
    type Row = Message;

    fn passes_all(&self) -> bool {
        self.text.is_empty() && self.severity == Severity::Trace
    }

    fn passes(&self, _: &Catalog, message: &Message) -> bool {
        message.severity >= self.severity && (self.text.is_empty() || contains(&message.text, &self.text))
    }
}

/// Which events to list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EventFilter {
    /// Only those whose name, or some field written as `key=value`, holds this text, in any case. It is given in lower
    /// case.
    pub text: String,
    /// Only those of this name.
    pub name: Option<String>,
    /// Only those of this category.
    pub category: Option<String>,
}

impl Filter for EventFilter {
    type Row = WithFields<Event>;

    fn passes_all(&self) -> bool {
        *self == EventFilter::default()
    }

    fn passes(&self, catalog: &Catalog, event: &WithFields<Event>) -> bool {
        let Event { track, time, site, category, .. } = event.row;
        let (name, category) = (&catalog.sites[site].name, category.map(|category| &catalog.names[category]));
        let is_in_field = |(key, value)| {
            let field = format!("{}={}", catalog.names[key], catalog.field_text(track, time, value));
            contains(field.as_bytes(), &self.text)
        };
        self.name.as_ref().is_none_or(|wanted| wanted == name)
            && self.category.as_ref().is_none_or(|wanted| Some(wanted) == category)
            && (self.text.is_empty()
                || contains(name.as_bytes(), &self.text)
                || event.notes().fields().into_iter().any(is_in_field))
    }
}

/// The rows that a selection and a filter pass. It holds only how many of them each page has.
#[derive(Clone, Debug)]
pub struct Log<F> {
    selection: Selection,
    filter: F,
    pages: Vec<(Entry, u64)>,
}

impl<F: Filter + Clone> Log<F> {
    /// Counts the rows. With no filter it reads only the pages at the edges of the span.
    pub fn count<E>(
        trace: &Trace,
        selection: Selection,
        filter: F,
        mut progress: impl Progress<Log<F>, E>,
    ) -> Result<Log<F>, E> {
        let blank = Log { selection, filter, pages: Vec::new() };
        let count = |page: Entry| {
            let is_whole = blank.filter.passes_all() && blank.selection.covers(&page);
            let count = if is_whole { page.rows() } else { blank.read(trace, &page).len() as u64 };
            (page, count)
        };
        let mut log = blank.clone();
        for (page, share) in digested::<F::Row, _>(trace, blank.selection.clone(), count) {
            log.pages.extend((page.1 > 0).then_some(page));
            progress(share, &log)?;
        }
        Ok(log)
    }

    fn read(&self, trace: &Trace, page: &Entry) -> Vec<F::Row> {
        let mut rows = selected(trace, page, &self.selection);
        rows.retain(|row| self.filter.passes(trace.catalog(), row));
        rows
    }

    /// How many rows there are.
    pub fn total(&self) -> u64 {
        self.pages.iter().fold(0, |sum, (_, count)| sum.saturating_add(*count))
    }

    /// Up to `limit` rows, after the first `offset`. This reads their pages, and those that overlap them in time.
    pub fn rows(&self, trace: &Trace, offset: u64, limit: usize) -> Vec<F::Row> {
        let mut pages: Vec<&(Entry, u64)> = self.pages.iter().collect();
        pages.sort_by_key(|(page, _)| page.span().start);
        let mut passed = 0u64;
        let first = pages.iter().find(|(_, count)| {
            passed = passed.saturating_add(*count);
            passed > offset
        });
        // At most `offset` rows come before this time, so those need only be counted.
        let Some(from) = first.map(|(page, _)| page.span().start) else { return Vec::new() };
        let time = |row: &F::Row| -> Time { row.span().start };
        let (mut rows, mut skip) = (Vec::new(), offset as usize);
        for (page, count) in pages {
            let Span { start, end } = page.span();
            if end < from {
                skip = skip.saturating_sub(*count as usize);
                continue;
            }
            if start >= from && rows.len() >= skip.saturating_add(limit) {
                rows.sort_by_key(time);
                rows.truncate(skip + limit);
                if rows.last().is_none_or(|last| time(last) <= start) {
                    break;
                }
            }
            for row in self.read(trace, page) {
                if time(&row) < from { skip = skip.saturating_sub(1) } else { rows.push(row) }
            }
        }
        rows.sort_by_key(time);
        rows.into_iter().skip(skip).take(limit).collect()
    }
}

/// How many events there are of each name and category.
pub type EventKinds<'a> = BTreeMap<(&'a str, Option<&'a str>), u64>;

/// Counts the selected events.
pub fn event_kinds<'a, E>(
    trace: &'a Trace,
    selection: Selection,
    mut progress: impl Progress<EventKinds<'a>, E>,
) -> Result<EventKinds<'a>, E> {
    let (catalog, mut kinds, mut counts) = (trace.catalog(), EventKinds::new(), FxHashMap::<_, u64>::default());
    for (events, share) in pages::<WithFields<Event>>(trace, selection) {
        events.iter().for_each(|event| *counts.entry((event.row.site, event.row.category)).or_default() += 1);
        for ((site, category), count) in counts.drain() {
            let category = category.map(|category| catalog.names[category].as_str());
            *kinds.entry((&catalog.sites[site].name, category)).or_default() += count;
        }
        progress(share, &kinds)?;
    }
    Ok(kinds)
}
