//! Rows in the order of time, found lazily: the first costs one path down the index, however long the range.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::rc::Rc;

use kymo_model::{Span, Time};
use kymo_store::zones::{Run, RunHead, ZonePage};
use kymo_store::{Entry, Row, Selection, Table, Trace};

/// Which way to go through time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// By start, the earliest first.
    Forwards,
    /// By end, the latest first.
    Backwards,
}

impl Direction {
    /// The lower, the sooner a span comes.
    pub(crate) fn rank(self, span: Span) -> Time {
        if self == Direction::Forwards { span.start } else { -span.end }
    }
}

/// An item of a heap that gives the lowest rank first.
struct Ranked<T>((Time, u64), T);

impl<T> Ord for Ranked<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

impl<T> PartialOrd for Ranked<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Ranked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Ranked<T> {}

/// Opens an entry only once nothing at hand comes before it. `open` adds a page's items.
fn merged<T>(
    trace: &Trace,
    table: Table,
    selection: Selection,
    direction: Direction,
    mut open: impl FnMut(&Entry, &Selection, &mut BinaryHeap<Ranked<T>>),
) -> impl Iterator<Item = T> {
    let (mut entries, mut items, mut found) = (BinaryHeap::new(), BinaryHeap::new(), trace.roots(table));
    std::iter::from_fn(move || {
        loop {
            let touched = found.drain(..).filter(|entry| selection.touches(entry));
            entries.extend(touched.map(|entry| Ranked((direction.rank(entry.span()), 0), entry)));
            let is_due = |entry: &Ranked<Entry>| items.peek().is_none_or(|item: &Ranked<T>| entry.0 <= item.0);
            if !entries.peek().is_some_and(is_due) {
                return items.pop().map(|item| item.1);
            }
            match entries.pop()?.1 {
                page if page.is_page() => open(&page, &selection, &mut items),
                node => found = trace.children(&node),
            }
        }
    })
}

/// The selected rows of any table but zones.
pub fn rows<R: Row>(trace: &Trace, selection: Selection, direction: Direction) -> impl Iterator<Item = R> {
    let (mut page, mut arrival) = (Vec::<R>::new(), 0);
    merged(trace, R::TABLE, selection, direction, move |entry, selection, items| {
        trace.read_page(entry, &mut page);
        let wanted =
            page.drain(..).filter(|row| selection.keys.contains(row.key()) && selection.span.overlaps(row.span()));
        items.extend(wanted.map(|row| {
            arrival += 1;
            Ranked((direction.rank(row.span()), arrival), row)
        }));
    })
}

/// A [`Run`] that keeps its page alive.
pub struct HeldRun {
    /// The page, for the zones' notes.
    pub page: Rc<ZonePage>,
    head: RunHead,
    places: std::ops::Range<usize>,
}

impl HeldRun {
    /// The run.
    pub fn run(&self) -> Run<'_> {
        Run { head: self.head, offset: self.places.start, zones: &self.page.zones()[self.places.clone()] }
    }
}

/// The runs of the selected tracks, in the pages that the selection touches, by their start. A long zone comes after
/// the run that has its place-holder, unless that starts with it, and before the track's next run.
pub fn runs(trace: &Trace, selection: Selection) -> impl Iterator<Item = HeldRun> {
    let mut page = Rc::new(ZonePage::default());
    merged(trace, Table::ZONES, selection, Direction::Forwards, move |entry, selection, items| {
        if Rc::strong_count(&page) > 1 {
            page = Rc::default();
        }
        trace.read_page(entry, Rc::make_mut(&mut page));
        items.extend(page.selected_runs(selection).filter(|run| run.zones[0].start <= selection.span.end).map(|run| {
            let held =
                HeldRun { page: Rc::clone(&page), head: run.head, places: run.offset..run.offset + run.zones.len() };
            Ranked((run.zones[0].start, run.head.first.ordinal), held)
        }));
    })
}
