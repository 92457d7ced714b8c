//! Particular inputs, with the default sizes of page and node.

use kymo_analysis::timeline::{self, Detail, Viewport};
use kymo_analysis::{StatsQuery, overview, stats};
use kymo_model::*;
use kymo_store::Reader;
use kymo_testkit::{Scratch, record, site};

#[test]
fn recursion_counts_once_in_outer_time() {
    for depth in [11, 5000] {
        let loaded = record(|sink| {
            let (track, site) = (sink.thread(1, 1), site(sink, "descend"));
            (0..depth).for_each(|_| sink.begin(track, 0, site));
            (0..depth).for_each(|_| sink.end(track, 1_000_000_000));
        });
        let row = &stats(&loaded.trace, &StatsQuery::default()).rows[0];
        assert_eq!((row.count, row.total_ns), (depth, depth * 1_000_000_000));
        assert_eq!((row.outer_ns, row.self_ns), (1_000_000_000, 1_000_000_000));
    }
}

#[test]
fn fields_make_one_row_that_by_splits() {
    let loaded = record(|sink| {
        let (track, site, key) = (sink.thread(1, 1), site(sink, "load"), sink.name("level"));
        for call in 0..1000 {
            sink.begin(track, call * 10, site);
            sink.annotate(track, Note::Field(key, Value::Int(call % 4)));
            sink.end(track, call * 10 + call % 4);
        }
    });
    let rows = |by: Option<&str>| {
        let report = stats(&loaded.trace, &StatsQuery { by: by.map(String::from), ..StatsQuery::default() });
        report.rows.into_iter().map(|row| (row.group, row.count, row.max_ns)).collect::<Vec<_>>()
    };
    assert_eq!(rows(None), [(None, 1000, 3)]);
    assert_eq!(rows(Some("level")), [3, 2, 1, 0].map(|level| (Some(level.to_string()), 250, level)));
}

#[test]
fn sites_that_are_described_alike_make_one_row() {
    let loaded = record(|sink| {
        let track = sink.thread(1, 1);
        for time in [0, 10] {
            let id = sink.reserve_site();
            sink.begin(track, time, id);
            sink.end(track, time + 5);
            sink.define_site(id, Site { name: "inlined".into(), ..Site::default() });
        }
    });
    let rows = stats(&loaded.trace, &StatsQuery { filter: Some("INLINE".into()), ..StatsQuery::default() }).rows;
    assert_eq!(rows.iter().map(|row| (row.name.as_str(), row.count)).collect::<Vec<_>>(), [("inlined", 2)]);
}

#[test]
fn a_plot_spans_only_its_finite_values() {
    let loaded = record(|sink| {
        let plot = sink.plot(1, "ratio");
        (0..).zip([1.0, f64::NAN, f64::INFINITY, 2.0]).for_each(|(time, value)| sink.plot_point(plot, time, value));
    });
    let plot = &overview(&loaded.trace).plots[0];
    assert_eq!((plot.min, plot.max), (1.0, 2.0));
    assert_eq!(loaded.anomaly_counts(), [("non_finite_plot_value", 2)]);
}

#[test]
fn among_millions_of_zones_one_spike_shows_at_every_zoom_and_so_does_their_parent() {
    const ZONES: i64 = 2_500_000;
    let spike_at = 1_234_567 * 100;
    let scratch = Scratch::with(|sink| {
        let track = sink.thread(1, 1);
        let [main, tick, spike] = ["main", "tick", "spike"].map(|name| site(sink, name));
        sink.begin(track, 0, main);
        for start in (0..ZONES).map(|zone| zone * 100) {
            sink.begin(track, start, if start == spike_at { spike } else { tick });
            sink.end(track, start + if start == spike_at { 99 } else { 10 + start * 2_654_435_761 % 61 });
        }
        sink.end(track, ZONES * 100);
    });
    let trace = Reader::open(&scratch.path).unwrap().trace();
    for (width, detail) in (0..30).flat_map(|power| [(1 << power, Detail::Quick), (1 << power, Detail::Full)]) {
        let viewport = Viewport { span: Span::new(spike_at - width, spike_at + width), columns: 500, detail };
        let lanes = timeline::zones(&trace, &viewport, &[TrackId(0)]).lanes;
        assert_eq!(lanes[0].cells.iter().map(|cell| cell.span()).collect::<Vec<_>>(), [Span::new(0, ZONES * 100)]);
        let longest = lanes[1].cells.iter().max_by_key(|cell| cell.peak).unwrap();
        assert_eq!((trace.catalog().sites[longest.site()].name.as_str(), longest.peak), ("spike", 99));
        assert!(lanes[1].cells.len() <= 1100);
    }
    let counted: u64 = stats(&trace, &StatsQuery::default()).rows.iter().map(|row| row.count).sum();
    assert_eq!(counted, ZONES as u64 + 1);
}

#[test]
fn tracks_that_lose_their_shelves_to_very_many_sites_keep_every_zone() {
    const SITES: Time = 70_000;
    let loaded = record(|sink| {
        let tracks = [1, 2, 3].map(|tid| sink.thread(1, tid));
        for number in 0..SITES {
            let site = site(sink, &number.to_string());
            for track in tracks {
                sink.begin(track, number * 10, site);
                sink.end(track, number * 10 + 3);
            }
        }
    });
    for (thread, count) in [(None, 3), (Some("3".to_owned()), 1)] {
        let rows = stats(&loaded.trace, &StatsQuery { thread, ..StatsQuery::default() }).rows;
        assert_eq!(rows.len(), SITES as usize);
        assert!(rows.iter().all(|row| (row.count, row.total_ns) == (count, count * 3)));
    }
}
