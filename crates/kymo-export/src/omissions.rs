//! Counts what an export leaves out.

use std::fmt;

use kymo_model::code::Blob;
use kymo_model::event::{Collection, Pause};
use kymo_model::rows::FrameImage;
use kymo_model::system::{Allocation, HardwareSample, LockHold};
use kymo_model::{Gap, Span};
use kymo_store::{Entry, LongAllocation, Row, Selection, Trace, WithFields};

/// How many of a table's rows overlap the span. It reads only the pages at the span's edges.
pub(crate) fn count_rows<R: Row>(trace: &Trace, span: Span) -> u64 {
    let span = if R::TABLE.is_timed() { span } else { Span::ALL };
    let (is_inside, mut page) = (|entry: &Entry| span.covers(entry.span()), Vec::<R>::new());
    let count = |entry: Entry| {
        if is_inside(&entry) {
            return entry.rows();
        }
        trace.read_page(&entry, &mut page);
        page.iter().filter(|row| span.overlaps(row.span())).count() as u64
    };
    trace.walk(trace.roots(R::TABLE), &Selection::during(span), is_inside).map(count).sum()
}

/// How many there were of each kind of thing that was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Omissions(Vec<(&'static str, u64)>);

impl Omissions {
    /// Each kind, in the plural, with its count.
    pub fn counts(&self) -> &[(&'static str, u64)] {
        &self.0
    }

    #[inline]
    pub(crate) fn add(&mut self, what: &'static str, count: u64) {
        if count > 0 {
            match self.0.iter_mut().find(|(known, _)| *known == what) {
                Some((_, total)) => *total += count,
                None => self.0.push((what, count)),
            }
        }
    }

    pub(crate) fn add_rows<R: Row>(&mut self, what: &'static str, trace: &Trace, span: Span) {
        self.add(what, count_rows::<R>(trace, span));
    }

    pub(crate) fn add_date(&mut self, trace: &Trace) {
        self.add("dates of time 0", trace.catalog().origin_unix_ns.is_some().into());
    }

    /// Counts what no format holds.
    pub(crate) fn add_unheld(&mut self, trace: &Trace, span: Span) {
        self.add_rows::<LockHold>("lock holds", trace, span);
        self.add_rows::<Allocation>("allocations", trace, span);
        // A long allocation has a row from while it was live, and another if it was freed.
        trace.visit_pages(
            trace.roots(LongAllocation::TABLE),
            &Selection::during(span),
            |page: &Vec<LongAllocation>| {
                let made = page.iter().filter(|long| long.0.freed.is_none() && span.contains(long.0.allocated.time));
                self.add("allocations", made.count() as u64);
            },
        );
        self.add_rows::<WithFields<Collection>>("rows of collections", trace, span);
        self.add_rows::<Pause>("rows of pauses", trace, span);
        self.add_rows::<HardwareSample>("hardware samples", trace, span);
        self.add_rows::<Gap>("gaps in the recording", trace, span);
        self.add_rows::<FrameImage>("frame images", trace, span);
        self.add_rows::<Blob>("embedded files and functions", trace, span);
        self.add("crash reports", trace.catalog().crashes.len() as u64);
        self.add("parameters", trace.catalog().parameters.len() as u64);
    }
}

impl fmt::Display for Omissions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(|(what, count)| format!("{what} ({count})")).collect();
        f.write_str(&parts.join(", "))
    }
}
