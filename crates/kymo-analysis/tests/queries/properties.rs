use std::collections::BTreeMap;

use kymo_analysis::timeline::{self, Detail, Picture, Viewport};
use kymo_analysis::{Spot, StatsQuery, messages_in, overview, row_at, stats, zone_at};
use kymo_model::*;
use kymo_store::{Reader, Row, TraceState, Writer};
use kymo_testkit::{Loaded, LoadedZone, Scratch};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::model::{Model, PLOTS, TRACKS, program, run, settled, tiny};

fn check_rows(loaded: &Loaded, model: &Model) {
    assert_eq!(loaded.zones.len(), model.zones.len());
    for (stored, expected) in loaded.zones.iter().zip(&model.zones) {
        assert_eq!(settled(stored), settled(expected));
    }
    let (mut points, mut messages) = (model.points.clone(), model.messages.clone());
    points.sort_by_key(|point| (point.plot, point.time));
    messages.sort_by_key(|message| (message.track, message.time));
    assert_eq!((&loaded.points, &loaded.messages, &loaded.frames), (&points, &messages, &model.frames));
}

fn check_stats(loaded: &Loaded, query: &StatsQuery) {
    let wanted = |zone: &&LoadedZone| {
        query.span.contains(zone.start) && query.thread.as_ref().is_none_or(|thread| zone.track == *thread)
    };
    let (complete, incomplete): (Vec<_>, Vec<_>) =
        loaded.zones.iter().filter(wanted).partition(|zone| zone.status == ZoneStatus::Complete);
    let mut groups: BTreeMap<_, Vec<&LoadedZone>> = BTreeMap::new();
    for zone in complete {
        let value = query.by.as_ref().and(zone.fields.first()).map(|(_, value)| value.clone());
        groups.entry((zone.name.clone(), value)).or_default().push(zone);
    }
    let report = stats(&loaded.trace, query);
    assert_eq!((report.rows.len(), report.incomplete), (groups.len(), incomplete.len() as u64));
    assert!(report.rows.is_sorted_by(|a, b| a.total_ns >= b.total_ns));
    for row in report.rows {
        let zones = &groups[&(row.name, row.group)];
        let duration = |zone: &&LoadedZone| (zone.end - zone.start) as u64;
        let mut durations: Vec<u64> = zones.iter().map(duration).collect();
        durations.sort_unstable();
        let count = durations.len();
        assert_eq!((row.count, row.total_ns), (count as u64, durations.iter().sum()));
        assert_eq!((row.min_ns, row.max_ns), (durations[0], durations[count - 1]));
        assert_eq!(row.self_ns, zones.iter().map(|zone| zone.self_ns).sum::<u64>());
        assert_eq!(row.outer_ns, zones.iter().filter(|zone| !zone.recursive).map(duration).sum::<u64>());
        let mean = row.total_ns as f64 / count as f64;
        let squares: f64 = durations.iter().map(|&duration| (duration as f64 - mean).powi(2)).sum();
        assert!((row.mean_ns as f64 - mean).abs() <= 0.5);
        assert!((row.std_ns as f64 - (squares / (count - 1).max(1) as f64).sqrt()).abs() <= 0.501);
        for (percent, found) in [(50, row.p50_ns), (90, row.p90_ns), (99, row.p99_ns)] {
            let exact = durations[(count * percent).div_ceil(100) - 1];
            assert!(found.abs_diff(exact) <= exact / 100, "p{percent} is {exact}, not {found}");
        }
    }
}

/// Every item in view lies in a cell that is at least as great; a cell of one is an item; a merged cell is narrow and
/// has the peak of an item in it; and there are only a few cells to a column.
fn check_picture(picture: &Picture, viewport: &Viewport, items: &[((u32, u32), Span, u64)]) {
    let column = viewport.span.duration() / u64::from(viewport.columns) + 1;
    for &(lane, span, peak) in items.iter().filter(|(_, span, _)| span.overlaps(viewport.span)) {
        let cells = &picture.lanes.iter().find(|found| (found.key, found.row) == lane).unwrap().cells;
        let mut holders = cells.iter().filter(|cell| cell.span().covers(span) && cell.peak >= peak);
        assert!(holders.any(|cell| cell.count == 1 || span.duration() < 2 * column), "{span:?} is not in {cells:?}");
    }
    for lane in &picture.lanes {
        assert!(lane.cells.is_sorted_by_key(|cell| cell.start));
        assert!(lane.cells.len() <= 3 * viewport.columns as usize + 8);
        for cell in &lane.cells {
            let inside = || items.iter().filter(|item| item.0 == (lane.key, lane.row) && cell.span().covers(item.1));
            assert!(inside().any(|item| item.2 == cell.peak && (cell.count > 1 || item.1 == cell.span())), "{cell:?}");
            assert!(cell.count <= inside().count() as u64);
            assert!(cell.count == 1 || cell.span().duration() <= 5 * column);
        }
    }
}

/// What is found is the longest of a lane's items within `span`, or else the longest that overlaps it.
fn check_found(found: Option<Span>, lane: impl Iterator<Item = Span>, span: Span) {
    let rank = |item: Span| (span.covers(item), item.duration());
    assert_eq!(found.map(rank), lane.filter(|item| item.overlaps(span)).map(rank).max());
}

fn check_viewport(loaded: &Loaded, viewport: &Viewport) {
    let (trace, span) = (&*loaded.trace, viewport.span);
    let tracks: Vec<TrackId> = (0..TRACKS).map(TrackId).collect();
    let zone_item = |zone: &LoadedZone| {
        ((zone.id.track.0, zone.depth.into()), Span::new(zone.start, zone.end), (zone.end - zone.start) as u64)
    };
    let zones: Vec<_> = loaded.zones.iter().map(zone_item).collect();
    let picture = timeline::zones(trace, viewport, &tracks);
    check_picture(&picture, viewport, &zones);
    for lane in &picture.lanes {
        for cell in lane.cells.iter().filter(|cell| cell.count == 1) {
            let label = cell.style.as_ref().and_then(|style| style.label.clone());
            assert!(loaded.zones.iter().any(|zone| {
                zone_item(zone) == ((lane.key, lane.row), cell.span(), cell.peak)
                    && (zone.site, zone.status, &zone.label) == (cell.site(), cell.status(), &label)
            }));
        }
    }
    assert!(timeline::zones(trace, viewport, &tracks[1..2]).lanes.iter().all(|lane| lane.key == 1));
    let some = timeline::zones_at_depths(trace, viewport, &[(0, 1..=2), (2, 0..=0)].into());
    let mut wanted = timeline::zones(trace, viewport, &[tracks[0], tracks[2]]).lanes;
    wanted.retain(|lane| matches!((lane.key, lane.row), (0, 1..=2) | (2, 0)));
    assert_eq!(some.lanes, wanted);

    for depth in 0..3 {
        let found = zone_at(trace, Spot { key: 0, row: depth, span });
        let lane = zones.iter().filter(|item| item.0 == (0, depth)).map(|item| item.1);
        check_found(found.map(|zone| Span::new(zone.start, zone.end)), lane, span);
    }

    let frames = loaded.frames.iter().map(|frame| Span::new(frame.start, frame.end));
    check_found(row_at(trace, Spot { key: 0, row: 0, span }).as_ref().map(Frame::span), frames.clone(), span);
    let frames: Vec<_> = frames.map(|span| ((0, 0), span, span.duration())).collect();
    check_picture(&timeline::rows::<Frame>(trace, viewport, &[FrameSetId(0)]), viewport, &frames);

    let messages = loaded.messages.iter();
    let marks: Vec<_> = messages.clone().map(|m| ((m.track.0, 0), Span::at(m.time), m.severity as u64)).collect();
    check_picture(&timeline::rows::<Message>(trace, viewport, &tracks), viewport, &marks);
    let first: Vec<_> = messages.filter(|m| m.track == tracks[0] && span.contains(m.time)).take(3).cloned().collect();
    assert_eq!(messages_in(trace, tracks[0], span, 3), first);
}

fn check_plots(loaded: &Loaded, viewport: &Viewport) {
    let picture = timeline::plots(&loaded.trace, viewport, &(0..PLOTS).map(PlotId).collect::<Vec<_>>());
    let item = |point: &PlotPoint, row| {
        ((point.plot.0, row), Span::at(point.time), kymo_store::Cell::of_value(point.time, point.value, row).peak)
    };
    let items: Vec<_> = loaded.points.iter().flat_map(|point| [item(point, 0), item(point, 1)]).collect();
    check_picture(&picture, viewport, &items);
    for plot in 0..PLOTS {
        let times = || loaded.points.iter().filter(|point| point.plot.0 == plot).map(|point| point.time);
        let before = times().filter(|&time| time < viewport.span.start).max();
        for neighbour in before.into_iter().chain(times().filter(|&time| time > viewport.span.end).min()) {
            let lane = picture.lanes.iter().find(|lane| lane.key == plot).unwrap();
            assert!(lane.cells.iter().any(|cell| cell.span().contains(neighbour)));
        }
    }
}

fn check_overview(loaded: &Loaded) {
    let overview = overview(&loaded.trace);
    for track in overview.tracks {
        let depths = || loaded.zones.iter().filter(|zone| zone.id.track == track.id).map(|zone| zone.depth);
        assert_eq!((track.zones, track.depth), (depths().count() as u64, depths().max().map_or(0, |d| d + 1).into()));
        assert_eq!(track.messages, loaded.messages.iter().filter(|m| m.track == track.id).count() as u64);
    }
    for plot in overview.plots {
        let values = loaded.values_of(&format!("plot {}", plot.id.0));
        let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
        assert_eq!((plot.points, plot.min, plot.max), (values.len() as u64, extreme(f64::min), extreme(f64::max)));
    }
    assert_eq!(overview.frame_sets[0].frames, loaded.frames.len() as u64);
}

type Probe = (prop::sample::Index, u32, u32);

fn check_queries(loaded: &Loaded, probes: &[Probe]) {
    check_overview(loaded);
    check_stats(loaded, &StatsQuery::default());
    for (place, width, columns) in probes.iter().filter(|_| !loaded.zones.is_empty()) {
        let start = place.get(&loaded.zones).start - (1 << width) / 3;
        let span = Span::new(start, start + (1 << width) - 1);
        check_stats(loaded, &StatsQuery { span, ..StatsQuery::default() });
        check_stats(
            loaded,
            &StatsQuery { span, thread: Some(format!("thread {}", columns % 2)), ..Default::default() },
        );
        check_stats(loaded, &StatsQuery { span, by: Some("key".into()), ..StatsQuery::default() });
        let viewport = Viewport { span, columns: *columns, detail: Detail::Full };
        check_viewport(loaded, &viewport);
        check_plots(loaded, &viewport);
    }
}

fn probes() -> impl Strategy<Value = Vec<Probe>> {
    prop::collection::vec((any::<prop::sample::Index>(), 0..32u32, 2..40u32), 6)
}

fn origin() -> impl Strategy<Value = Time> {
    prop_oneof![Just(0), Just(-50_000), Just(1_670_000_000_000_000_000)]
}

/// A random program with tiny pages, so it has every level of index and summary. Never remake it.
#[test]
fn a_trace_in_format_1_has_its_rows_and_its_summaries_agree_with_them() {
    let loaded = Loaded::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/random-format-1.kymo").as_ref());
    let total: Time = loaded.zones.iter().map(|zone| zone.end - zone.start).sum();
    assert_eq!(
        (loaded.zones.len(), total, loaded.points.len(), loaded.messages.len(), loaded.frames.len()),
        (247, 460369268, 55, 30, 23)
    );
    check_queries(&loaded, &probes().new_tree(&mut TestRunner::deterministic()).unwrap().current());
    assert!(loaded.trace.anomalies().iter().all(|anomaly| anomaly.kind != "damaged_block"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, max_shrink_iters: 200, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_finished_trace_answers_as_the_model_does(program in program(0..2500), origin in origin(), probes in probes()) {
        let scratch = Scratch::default();
        let (ingest, model) = run(&program, origin, &scratch, |_| {});
        ingest.finish().unwrap();
        let loaded = Loaded::open(&scratch.path);
        assert_eq!(loaded.trace.state(), TraceState::Complete);
        check_rows(&loaded, &model);
        check_queries(&loaded, &probes);
    }

    #[test]
    fn a_cut_keeps_whole_all_that_overlaps_it(program in program(1..1500), probes in probes()) {
        let (scratch, cut) = (Scratch::default(), Scratch::default());
        run(&program, 0, &scratch, |_| {}).0.finish().unwrap();
        let whole = Loaded::open(&scratch.path);
        let ends = [0, 1].map(|end| whole.zones.get(probes[end].0.index(whole.zones.len() + 1)).map_or(0, |z| z.start));
        let span = Span::new(ends[0].min(ends[1]), ends[0].max(ends[1]));
        let mut writer = Writer::create(&cut.path, tiny()).unwrap();
        kymo_store::copy(&[(whole.trace.clone(), 0)], span, &mut writer);
        writer.finish().unwrap();
        let Loaded { mut zones, mut points, mut messages, mut frames, .. } = whole;
        zones.retain(|zone| span.overlaps(Span::new(zone.start, zone.end)));
        frames.retain(|frame| span.overlaps(frame.span()));
        points.retain(|point| span.contains(point.time));
        messages.retain(|message| span.contains(message.time));
        let loaded = Loaded::open(&cut.path);
        assert_eq!(loaded.zones, zones);
        check_rows(&loaded, &Model { zones, points, messages, frames });
        check_queries(&loaded, &probes);
    }

    #[test]
    fn one_that_grows_and_is_then_killed_answers_as_the_model_does(program in program(0..1200), origin in origin(), probes in probes()) {
        let (scratch, mut follower) = (Scratch::default(), None::<Reader>);
        let (mut ingest, model) = run(&program, origin, &scratch, |model| {
            let follower = follower.get_or_insert_with(|| Reader::open(&scratch.path).unwrap());
            follower.refresh();
            assert_eq!(follower.trace().state(), TraceState::Live);
            check_rows(&Loaded::of(follower.trace()), model);
        });
        ingest.flush().unwrap();
        drop(ingest);
        let loaded = Loaded::open(&scratch.path);
        assert_eq!(loaded.anomaly_counts().last(), Some(&("file_cut", 1)));
        check_rows(&loaded, &model);
        check_queries(&loaded, &probes);
    }
}
