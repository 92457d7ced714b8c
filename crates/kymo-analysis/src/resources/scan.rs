//! Reading every page of a table, in a way that can be watched and stopped.

use itertools::Itertools;
use kymo_store::{Entry, Row, Selection, Trace};
use rayon::prelude::*;

/// Is told often what share of the work is done, from 0 to 1, and the answer so far. Its error stops the work.
pub trait Progress<Answer, Error>: FnMut(f64, &Answer) -> Result<(), Error> {}

impl<Answer, Error, F: FnMut(f64, &Answer) -> Result<(), Error>> Progress<Answer, Error> for F {}

/// The rows in the pages that a selection touches.
pub(crate) fn rows_near<R: Row>(trace: &Trace, selection: &Selection) -> f64 {
    trace.walk(trace.roots(R::TABLE), selection, |node| selection.covers(node)).map(|entry| entry.rows() as f64).sum()
}

/// What `digest` makes of each page that a selection touches, oldest first, with the share that is done after it. A few
/// pages are worked on at once.
pub(super) fn digested<'a, R: Row, T: Send + 'a>(
    trace: &'a Trace,
    selection: Selection,
    digest: impl Fn(Entry) -> T + Sync + 'a,
) -> impl Iterator<Item = (T, f64)> + 'a {
    let (total, mut passed) = (rows_near::<R>(trace, &selection).max(1.0), 0.0);
    let batches = trace.walk(trace.roots(R::TABLE), &selection, |_| false).batching(|entries| {
        let batch: Vec<Entry> = entries.take(2 * rayon::current_num_threads()).collect();
        (!batch.is_empty()).then_some(batch)
    });
    let work = move |batch: Vec<Entry>| batch.into_par_iter().map(|it| (it.rows(), digest(it))).collect::<Vec<_>>();
    batches.flat_map(work).map(move |(rows, digest)| {
        passed += rows as f64;
        (digest, (passed / total).min(1.0))
    })
}

/// The rows of a page that a selection wants.
pub(super) fn selected<R: Row>(trace: &Trace, page: &Entry, selection: &Selection) -> Vec<R> {
    let mut rows = Vec::<R>::new();
    trace.read_page(page, &mut rows);
    if !selection.covers(page) {
        rows.retain(|row| selection.keys.contains(row.key()) && selection.span.overlaps(row.span()));
    }
    rows
}

/// The selected rows a page at a time, with the share that is done after each.
pub(crate) fn pages<R: Row>(trace: &Trace, selection: Selection) -> impl Iterator<Item = (Vec<R>, f64)> {
    digested::<R, _>(trace, selection.clone(), move |page| selected(trace, &page, &selection))
}
