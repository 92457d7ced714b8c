//! Reads a trace as the commands and the viewer do.

use std::path::Path;
use std::sync::Arc;

use kymo_analysis::timeline::{self, Detail, Viewport};
use kymo_analysis::{StatsQuery, gc, overview, samples, sched, stats};
use kymo_ingest::Summary;
use kymo_model::{PlotId, Span, TrackId, ZoneStatus};
use kymo_store::{Reader, Trace, TraceState};
use kymo_testkit::Loaded;

/// How many zones each way of reading finds.
pub struct Counts {
    in_statistics: u64,
    drawn: u64,
}

/// Reads every table, the statistics, and a viewport of all the time and of its middle.
pub fn read_all(trace: Arc<Trace>) -> (Loaded, Counts) {
    let (whole, catalog) = (trace.span(), trace.catalog());
    let tracks: Vec<TrackId> = catalog.tracks.iter().map(|(id, _)| id).collect();
    let plots: Vec<PlotId> = catalog.plots.iter().map(|(id, _)| id).collect();
    let ask = |span| {
        let viewport = Viewport { span, columns: 8, detail: Detail::Full };
        let (report, picture) =
            (stats(&trace, &StatsQuery { span, ..StatsQuery::default() }), timeline::zones(&trace, &viewport, &tracks));
        timeline::plots(&trace, &viewport, &plots);
        let sum = |counts: &mut dyn Iterator<Item = u64>| counts.fold(0, u64::saturating_add);
        Counts {
            in_statistics: sum(&mut report.rows.iter().map(|row| row.count).chain([report.incomplete])),
            drawn: sum(&mut picture.lanes.iter().flat_map(|lane| &lane.cells).map(|cell| cell.count)),
        }
    };
    ask(middle(whole));
    let counts = ask(Span::ALL);
    overview(&trace);
    gc::reports(&trace, whole);
    samples::by_function(&trace, &StatsQuery::default());
    sched::thread_times(&trace, &StatsQuery::default());
    (Loaded::of(trace), counts)
}

pub fn middle(span: Span) -> Span {
    let centre = span.start.midpoint(span.end);
    Span::new(span.start.midpoint(centre), centre.midpoint(span.end))
}

/// Whatever ingest was given, the file must be sound, and every way of reading it must find all that went in.
pub fn check_written(path: &Path, written: &Summary) -> Loaded {
    let (loaded, counts) = read_all(Reader::open(path).expect("what was written opens").trace());
    assert_eq!((loaded.trace.state(), &loaded.trace.anomalies()), (TraceState::Complete, &written.anomalies));
    assert_eq!([loaded.zones.len() as u64, counts.in_statistics, counts.drawn], [written.totals.zones; 3]);
    assert_eq!(loaded.frames.len() as u64, written.totals.frames);
    for zone in loaded.zones.iter().filter(|zone| zone.status == ZoneStatus::Complete) {
        assert!(zone.start <= zone.end && zone.self_ns <= zone.end.abs_diff(zone.start), "{zone:?}");
    }
    loaded
}
