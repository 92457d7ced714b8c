//! What Perfetto's own reader finds in exports. It is taken from `tools`, beside the folder that `KYMO_CORPUS` names.

use std::path::{Path, PathBuf};
use std::process::Command;

use kymo_model::{Time, ZoneStatus};
use kymo_testkit::Loaded;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::programs::{program, run};
use crate::{assert_same, export, import};

/// Each gives rows of a name, a time and a number.
const QUERIES: [&str; 5] = [
    "select name, ts, dur from slice left join args on args.arg_set_id = slice.arg_set_id and key glob '*zone_status' \
     where key is null",
    "select '', ts, 0 from counter",
    "select '', 0, count(*) from flow",
    "select '' || tid, ts, dur from sched join thread using (utid)",
    "select name, 0, value from stats where severity in ('error', 'data_loss') and value > 0",
];

/// The corpus and the tool, if there are any.
fn peer() -> Option<(PathBuf, PathBuf)> {
    let corpus = PathBuf::from(std::env::var_os("KYMO_CORPUS")?);
    Some(corpus.join("../tools/trace_processor")).filter(|tool| tool.exists()).map(|tool| (corpus, tool))
}

fn ask(tool: &Path, file: &Path) -> [Vec<(String, Time, i64)>; 5] {
    let queries = QUERIES.into_iter().flat_map(|query| ["-Q", query]);
    let output = Command::new(tool).arg("--json").args(queries).arg(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap);
    answers.collect::<Vec<_>>().try_into().unwrap()
}

fn check(tool: &Path, trace: &Loaded) {
    for name in ["out.json", "out.fxt"] {
        let (file, report) = export(trace, name);
        let [slices, counters, flows, stays, errors] = ask(tool, &file.path);
        assert_eq!(errors, [], "{name}");
        let row = |name: &str, start: Time, length: Time| (name.to_owned(), start + report.shift, length);
        let (is_json, catalog) = (name.ends_with("json"), trace.catalog());

        let (open, whole): (Vec<_>, Vec<_>) = slices.into_iter().partition(|&(_, _, length)| length < 0);
        let (complete, incomplete): (Vec<_>, Vec<_>) =
            trace.zones.iter().partition(|it| it.status == ZoneStatus::Complete);
        let marked = report.left_out.counts().iter().find(|(what, _)| what.starts_with("open ends"));
        assert_eq!(open.len() + marked.map_or(0, |(_, count)| *count as usize), incomplete.len(), "{name}");
        let zones = complete.iter().map(|zone| row(&zone.name, zone.start, zone.end - zone.start));
        let frames = trace.frames.iter().map(|it| row(&catalog.frame_sets[it.set].name, it.start, it.end - it.start));
        let events = trace.events.iter().map(|event| row(&event.name, event.event.time, 0));
        let messages = trace.messages.iter().filter(|_| is_json).map(|message| row("message", message.time, 0));
        assert_same(whole, zones.chain(frames).chain(events).chain(messages));

        assert_same(counters, trace.points.iter().map(|point| row("", point.time, 0)));
        assert_eq!(flows[0].2 as usize, trace.flows.len(), "{name}");
        let held = trace.stays.iter().filter(|_| !is_json);
        assert_same(stays, held.map(|it| row(&it.tid.to_string(), it.span.start, it.span.duration() as Time)));
    }
}

#[test]
fn perfetto_finds_every_slice_of_a_random_program() {
    let Some((_, tool)) = peer() else { return };
    for is_tidy in [true, false] {
        let program = program(6000, is_tidy).new_tree(&mut TestRunner::deterministic()).unwrap().current();
        check(&tool, &run(&program));
    }
}

#[test]
fn perfetto_finds_every_slice_of_real_traces() {
    let Some((corpus, tool)) = peer() else { return };
    let tracy = Path::new(env!("CARGO_MANIFEST_DIR")).join("../kymo-import/tests/fixtures/everything-v0.14.0.tracy");
    for file in [tracy, corpus.join("mps/v2.0.0-gcbench.log.gz")] {
        check(&tool, &import(&file));
    }
}
