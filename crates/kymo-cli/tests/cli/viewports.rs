//! Zones that do not nest, in every viewport that touches them.

use kymo_analysis::timeline::{self, Detail, Viewport};
use kymo_model::event::Key;
use kymo_model::*;
use kymo_testkit::{Loaded, record, site};

/// Checks each viewport that starts and ends within `0..=until`.
fn assert_always_visible(trace: &Loaded, spans: &[(Time, Time)], until: Time) {
    let tracks: Vec<_> = trace.catalog().tracks.iter().map(|(id, _)| id).collect();
    for span in (0..=until).flat_map(|start| (start..=until).map(move |end| Span::new(start, end))) {
        let lanes =
            timeline::zones(&trace.trace, &Viewport { span, columns: 1_000, detail: Detail::Quick }, &tracks).lanes;
        let mut shown: Vec<_> = lanes.iter().flat_map(|lane| &lane.cells).map(|cell| (cell.start, cell.end)).collect();
        let mut touched: Vec<_> =
            spans.iter().copied().filter(|&(start, end)| span.overlaps(Span::new(start, end))).collect();
        shown.sort_unstable();
        touched.sort_unstable();
        assert_eq!(shown, touched, "{span:?}");
    }
}

#[test]
fn spans_with_ids_that_overlap_are_both_visible() {
    let trace = record(|sink| {
        let (lanes, [a, b]) = (sink.async_lanes(1, "jobs"), ["a", "b"].map(|name| site(sink, name)));
        let [first, second] = [1, 2].map(|id| Key { space: 0, id });
        sink.span_begin(first, lanes, 0, a);
        sink.span_begin(second, lanes, 3, b);
        sink.span_end(first, 5, None);
        sink.span_end(second, 7, None);
    });
    assert_always_visible(&trace, &[(0, 5), (3, 7)], 8);
}

#[test]
fn gpu_intervals_that_overlap_or_come_late_are_in_every_viewport_that_touches_them() {
    let spans = [(20, 30), (2, 4), (5, 15), (0, 10), (16, 18), (1, 29), (25, 27), (3, 22), (12, 13)];
    let trace = record(|sink| {
        let (queue, pass) = (sink.add_track(Track { kind: TrackKind::Gpu, ..Track::default() }), site(sink, "pass"));
        for batch in spans.chunks(2) {
            batch.iter().for_each(|&(start, end)| sink.interval(queue, Span::new(start, end), pass, &[]));
            sink.flush().unwrap();
        }
    });
    assert_always_visible(&trace, &spans, 31);
}
