use kymo_analysis::Device;
use kymo_analysis::zones::{Cost, FlameView, Label, Side, Source, Tree};
use kymo_ingest::Ingest;
use kymo_model::code::SourceLine;
use kymo_model::system::{Access, Lock, MemoryCall, Sample};
use kymo_model::{Sink, Span, SystemSink, Time, TrackId};
use kymo_testkit::{Loaded, record, site};

use crate::go_on;

const ZONES: Source = Source::Zones(Device::Cpu);

/// Opens the zones one inside another, 10 ns apart, and closes them in the same way.
fn nest(ingest: &mut Ingest, track: TrackId, start: Time, names: &[&str]) {
    for (time, name) in (start..).step_by(10).zip(names) {
        let site = site(ingest, name);
        ingest.begin(track, time, site);
    }
    (names.len()..2 * names.len()).for_each(|step| ingest.end(track, start + 10 * step as Time));
}

fn program() -> Loaded {
    record(|ingest| {
        let [main, other] = [1, 2].map(|tid| ingest.thread(1, tid));
        ingest.name_track(main, "main");
        nest(ingest, main, 0, &["a", "b", "b", "c"]);
        nest(ingest, main, 100, &["d", "c"]);

        let declared = site(ingest, "mutex");
        let lock = ingest.add_lock(Lock { site: declared, name: Some("queue".into()) });
        ingest.lock_obtain(lock, other, 90, Access::Exclusive);
        ingest.lock_wait(lock, main, 105, Access::Exclusive);
        ingest.lock_release(lock, Some(other), 117, Access::Exclusive);
        ingest.lock_obtain(lock, main, 117, Access::Exclusive);
        ingest.lock_release(lock, Some(main), 118, Access::Exclusive);

        let calls = ["leaf", "start"]
            .map(|name| ingest.script_code(&SourceLine { function: name.into(), ..Default::default() }));
        let (stack, pool) = (ingest.stack(&calls), ingest.pool(1, "heap"));
        for (time, blocking) in [(3, false), (112, false), (113, true)] {
            ingest.sample(Sample { track: main, time, stack: stack.unwrap(), blocking });
        }
        for (time, size, stack) in [(5, 100, None), (35, 20, stack), (112, 3, None), (150, 4000, None)] {
            ingest.allocate(pool, time as u64, size, MemoryCall { time, track: main, stack });
        }
        ingest.free(pool, 150, MemoryCall { time: 151, track: main, stack: None });
        ingest.flush().unwrap();
        ingest.free(pool, 5, MemoryCall { time: 160, track: main, stack: None });
    })
}

fn add(tree: &mut Tree, loaded: &Loaded, side: Side, source: Source, cuts: &[Time]) {
    let spans: Vec<Span> = cuts.windows(2).map(|ends| Span::new(ends[0], ends[1])).collect();
    tree.gather((&loaded.trace, side), source, &source.tracks(loaded.catalog(), None), &spans, go_on).unwrap();
}

fn tree(loaded: &Loaded, source: Source, cuts: &[Time]) -> Tree {
    let mut tree = Tree::default();
    add(&mut tree, loaded, Side::New, source, cuts);
    tree
}

fn view(bottom_up: bool, focus: Vec<u64>) -> FlameView {
    FlameView { bottom_up, focus, scales: [1.0; 2] }
}

/// Each box as its path, total and calls.
fn boxes(tree: &Tree, view: &FlameView) -> Vec<String> {
    let (flame, mut paths) = (tree.flame(view), vec![String::new()]);
    flame.boxes[1..].iter().for_each(|it| paths.push(format!("{}/{}", paths[it.parent], it.label.name)));
    let lines = flame.boxes.iter().zip(paths).skip(1).map(|(it, path)| format!("{path} {} x{}", it.total[0], it.calls));
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

fn key(loaded: &Loaded, name: &str) -> u64 {
    Label::key_of(loaded.catalog(), loaded.zones_named(name)[0].site)
}

#[test]
fn each_source_gives_the_same_graph_however_the_range_is_divided() {
    let loaded = program();
    let expected: [(Source, &[&str]); 6] = [
        (ZONES, &["/a 70 x1", "/a/b 50 x1", "/a/b/b 30 x1", "/a/b/b/c 10 x1", "/d 30 x1", "/d/c 10 x1"]),
        (Source::Zones(Device::Gpu), &[]),
        (Source::Samples, &["/start 2 x0", "/start/leaf 2 x0"]),
        (Source::WaitStacks, &["/start 1 x0", "/start/leaf 1 x0"]),
        (
            Source::Waits,
            &[
                "/main 12 x0",
                "/main/d 12 x0",
                "/main/d/c 7 x0",
                "/main/d/c/waiting for lock queue 7 x0",
                "/main/d/waiting for lock queue 5 x1",
            ],
        ),
        (
            Source::Allocations,
            &[
                "/pool heap 4123 x1",
                "/pool heap/a 100 x1",
                "/pool heap/d 3 x0",
                "/pool heap/d/c 3 x1",
                "/pool heap/start 20 x0",
                "/pool heap/start/leaf 20 x1",
            ],
        ),
    ];
    for (source, expected) in expected {
        for cuts in [&[Span::ALL.start, Span::ALL.end][..], &[0, 5, 30, 35, 105, 112, 113, 200]] {
            assert_eq!(
                boxes(&tree(&loaded, source, cuts), &view(false, Vec::new())),
                expected,
                "{source:?} in {cuts:?}"
            );
        }
    }
}

#[test]
fn bottom_up_starts_from_self_time_and_a_focus_keeps_only_its_own() {
    let loaded = program();
    let graph = boxes(&tree(&loaded, ZONES, &[0, 200]), &view(true, vec![key(&loaded, "c"), 12345]));
    assert_eq!(graph, ["/c 20 x2", "/c/b 10 x1", "/c/b/b 10 x1", "/c/b/b/a 10 x1", "/c/d 10 x1"]);
}

#[test]
fn recursion_counts_once_among_callers_and_callees() {
    let loaded = program();
    let (tree, b) = (tree(&loaded, ZONES, &[0, 200]), key(&loaded, "b"));
    let rows = |costs: Vec<Cost<'_>>| {
        costs.iter().map(|it| format!("{} {} {}", it.label.name, it.total, it.own)).collect::<Vec<_>>()
    };
    assert_eq!(rows(tree.ranking()), ["a 70 20", "b 50 40", "d 30 20", "c 20 20"]);
    assert_eq!(rows(tree.callers(b)), ["a 50 20", "b 30 20"]);
    assert_eq!(rows(tree.callees(b)), ["b 30 20", "c 10 10"]);
}

#[test]
fn a_comparison_pairs_paths_by_name_and_keeps_those_that_vanished() {
    let base = record(|ingest| {
        let track = ingest.thread(1, 1);
        nest(ingest, track, 0, &["d", "gone"]);
    });
    let mut tree = Tree::for_comparison();
    add(&mut tree, &program(), Side::New, ZONES, &[100, 200]);
    add(&mut tree, &base, Side::Base, ZONES, &[0, 200]);
    let view = FlameView { scales: [1.0, 0.5], ..view(false, Vec::new()) };
    let flame = tree.flame(&view);
    let totals: Vec<_> = flame.boxes[1..].iter().map(|it| (it.label.name.as_str(), it.total)).collect();
    assert_eq!(totals, [("d", [30.0, 15.0]), ("c", [10.0, 0.0]), ("gone", [0.0, 5.0])]);
}
