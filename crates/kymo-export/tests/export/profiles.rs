//! Folded stacks and pprof.

use std::collections::BTreeMap;
use std::io::Read;

use kymo_export::{Format, Options, Packing, Target};
use kymo_model::system::Sample;
use kymo_model::*;
use kymo_testkit::{Loaded, Scratch, record, site};
use prost::encoding::{WireType, decode_key, decode_varint};

use crate::{export, export_with, sorted};

/// `main` has 100 ns, of which two children take 30 and 20. Three samples are in `work`, and one in `main`.
fn program(has_samples: bool) -> Loaded {
    record(|sink| {
        let track = sink.thread(1, 1);
        for (name, start, end) in [("main", 0, 100), ("a;b\nc", 10, 40), ("level 2", 60, 80)] {
            let site = site(sink, name);
            sink.interval(track, Span::new(start, end), site, &[]);
        }
        sink.property("sample_period_ns", "1000");
        let mut code =
            |name: &str, line| sink.script_code(&code::SourceLine { function: name.into(), line, file: "".into() });
        let (main, first, second) = (code("main", 1), code("work", 5), code("work", 6));
        let stacks: [&[CodeId]; 5] = [&[main], &[main], &[first, main], &[first, main], &[second, main]];
        for (time, calls) in (0..).zip(stacks).filter(|&(time, _)| has_samples || time == 0) {
            let stack = sink.stack(calls).unwrap();
            sink.sample(Sample { track, time, stack, blocking: time == 0 });
        }
    })
}

fn folded(trace: &Loaded, options: Options) -> (Vec<String>, String) {
    let (file, report) = export_with(trace, "out.folded", options);
    (sorted(std::fs::read_to_string(&file.path).unwrap().lines().map(String::from)), report.left_out.to_string())
}

#[test]
fn folded_stacks_count_samples_or_else_self_time() {
    let (lines, left_out) = folded(&program(true), Options::default());
    assert_eq!(lines, ["main 1", "main;work 3"]);
    assert_eq!(left_out, "stacks at blocking (1), zones (3)");

    let (lines, left_out) = folded(&program(false), Options::default());
    assert_eq!(lines, ["main 50", "main;a:b c 30", "main;level_2 20"]);
    assert_eq!(left_out, "samples (1), exact spellings of names (2)");

    let (lines, _) = folded(&program(true), Options { span: Span::new(30, 50), prefers_zones: true });
    assert_eq!(lines, ["main 10", "main;a:b c 10"]);
}

#[test]
fn folded_stacks_that_read_alike_make_one_line() {
    let trace = record(|sink| {
        let (track, inner) = (sink.thread(1, 1), site(sink, "inner"));
        for (start, name) in [(0, "a;b"), (100, "a:b")] {
            let outer = site(sink, name);
            sink.interval(track, Span::new(start, start + 10), outer, &[]);
            sink.interval(track, Span::new(start, start + 3), inner, &[]);
        }
    });
    assert_eq!(folded(&trace, Options::default()).0, ["a:b 14", "a:b;inner 6"]);
}

#[test]
fn very_many_paths_are_written_in_parts_that_add_up() {
    const SITES: i64 = 1500;
    let scratch = Scratch::with(|sink| {
        let (track, all) = (sink.thread(1, 1), site(sink, "all"));
        let sites: Vec<_> = (0..SITES).map(|number| site(sink, &format!("s{number}"))).collect();
        sink.begin(track, 0, all);
        for (start, &outer) in (0..).step_by(2 * SITES as usize + 1).zip(&sites) {
            sink.begin(track, start, outer);
            for (time, &inner) in (start..).step_by(2).zip(&sites) {
                sink.begin(track, time, inner);
                sink.end(track, time + 1);
            }
            sink.end(track, start + 2 * SITES);
        }
        sink.end(track, SITES * (2 * SITES + 1));
    });
    let (trace, mut text) = (kymo_store::Reader::open(&scratch.path).unwrap().trace(), Vec::new());
    let target = Target { format: Format::Folded, packing: Packing::Plain };
    kymo_export::export(&trace, Options::default(), target, &mut text).unwrap();
    let (mut by_depth, mut roots) = ([0; 3], 0);
    for (path, weight) in str::from_utf8(&text).unwrap().lines().map(|line| line.split_once(' ').unwrap()) {
        by_depth[path.matches(';').count()] += weight.parse::<i64>().unwrap();
        roots += usize::from(path == "all");
    }
    assert_eq!((by_depth, roots), ([SITES, SITES * SITES, SITES * SITES], 2));
}

/// A message's fields by number: the bytes of each, with any length taken off.
fn fields(mut bytes: &[u8]) -> BTreeMap<u32, Vec<&[u8]>> {
    let mut fields = BTreeMap::<u32, Vec<&[u8]>>::new();
    while let Ok((number, kind)) = decode_key(&mut bytes) {
        let (start, value) = (bytes, decode_varint(&mut bytes).unwrap());
        let field = match kind {
            WireType::Varint => &start[..start.len() - bytes.len()],
            _ => bytes.split_off(..value as usize).unwrap(),
        };
        fields.entry(number).or_default().push(field);
    }
    fields
}

/// The types, and each sample with its innermost function first. Ids and the places of strings fit one byte here.
fn pprof(trace: &Loaded) -> Vec<String> {
    let (mut bytes, (file, _)) = (Vec::new(), export(trace, "out.pb.gz"));
    flate2::read::GzDecoder::new(std::fs::File::open(&file.path).unwrap()).read_to_end(&mut bytes).unwrap();
    let profile = fields(&bytes);
    let string = |place: &[u8]| std::str::from_utf8(profile[&6][usize::from(place[0])]).unwrap();
    let by_id = |table, id: u8| profile[&table].iter().map(|it| fields(it)).find(|it| it[&1][0] == [id]).unwrap();
    let function = |location| string(by_id(5, fields(by_id(4, location)[&4][0])[&1][0][0])[&2][0]);
    let types = profile[&1].iter().map(|it| format!("{}/{}", string(fields(it)[&1][0]), string(fields(it)[&2][0])));
    let samples = profile[&2].iter().map(|sample| {
        let (stack, mut values) = (fields(sample)[&1][0], fields(sample)[&2][0]);
        let values: Vec<_> = std::iter::from_fn(|| decode_varint(&mut values).ok()).collect();
        format!("{} {values:?}", stack.iter().copied().map(function).collect::<Vec<_>>().join("<"))
    });
    types.chain(sorted(samples)).collect()
}

#[test]
fn pprof_has_counts_and_time_with_exact_names() {
    assert_eq!(pprof(&program(true)), ["samples/count", "cpu/nanoseconds", "main [1, 1000]", "work<main [3, 3000]"]);
    let of_zones = ["calls/count", "wall/nanoseconds", "a;b\nc<main [1, 30]", "level 2<main [1, 20]", "main [1, 50]"];
    assert_eq!(pprof(&program(false)), of_zones);
}
