//! Cuts a long range into pieces that are each soon read.

use kymo_model::{Span, Time};
use kymo_store::{Selection, Table, Trace};

/// About what a scan gets through in a few tens of milliseconds.
const SLICE_ROWS: u64 = 1_000_000;
/// A page that straddles a cut is read on both sides. A slice has at least this many times the rows of such pages.
const LEAST_GAIN: u64 = 4;

/// Cuts a selection's span into consecutive slices that share no nanosecond, each with about a million of some tables'
/// rows, and gives with each the share that is done after it. A row that straddles a cut overlaps both slices, so count
/// it in the one that it starts in.
pub fn slices(trace: &Trace, tables: &[Table], selection: &Selection) -> Vec<(Span, f64)> {
    let roots = tables.iter().flat_map(|&table| trace.roots(table)).collect();
    let pages = trace.walk(roots, selection, |_| false).map(|page| (page.span(), page.rows()));
    cut(pages, selection.span)
}

fn cut(pages: impl Iterator<Item = (Span, u64)>, span: Span) -> Vec<(Span, f64)> {
    let mut edges: Vec<(Time, bool, u64)> =
        pages.flat_map(|(page, rows)| [(page.start, false, rows), (page.end, true, rows)]).collect();
    edges.sort_unstable();
    let total: f64 = edges.iter().map(|&(_, _, rows)| rows as f64 / 2.0).sum();
    let (mut slices, mut start, mut begun, mut passed, mut last_cut) = (Vec::new(), span.start, 0u64, 0u64, 0);
    for (time, is_end, rows) in edges {
        let sum = if is_end { &mut passed } else { &mut begun };
        *sum = sum.saturating_add(rows);
        let least = SLICE_ROWS.max(begun.saturating_sub(passed).saturating_mul(LEAST_GAIN));
        if passed - last_cut >= least && (start..span.end).contains(&time) {
            slices.push((Span::new(start, time), passed as f64 / total));
            (start, last_cut) = (time + 1, passed);
        }
    }
    slices.push((Span::new(start, span.end), 1.0));
    slices
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of tracks that run side by side for 1,000 ns, with pages of 10,000 rows.
    fn ends(tracks: usize, pages_each: Time) -> Vec<Time> {
        let length = 1000 / pages_each;
        let pages = (0..pages_each).map(|page| (Span::new(page * length, (page + 1) * length - 1), 10_000));
        let slices = cut(std::iter::repeat_n(pages, tracks).flatten(), Span::new(0, 999));
        assert!(slices.windows(2).all(|pair| pair[0].0.end + 1 == pair[1].0.start && pair[0].1 < pair[1].1));
        slices.into_iter().map(|(slice, _)| slice.end).collect()
    }

    #[test]
    fn many_tracks_are_cut_like_one_unless_their_pages_span_everything() {
        assert_eq!(ends(1, 500), [199, 399, 599, 799, 999]);
        assert_eq!(ends(50, 10), [199, 399, 599, 799, 999]);
        assert_eq!(ends(500, 1), [999]);
    }
}
