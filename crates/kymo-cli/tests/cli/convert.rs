//! `convert` to `.kymo`.

use std::process::Command;

use kymo_model::rows::FrameImage;
use kymo_model::system::{Access, Lock, MemoryCall, Sample};
use kymo_model::*;
use kymo_testkit::{Loaded, Scratch, site};

use crate::{KYMO, Ran, kymo};

const MS: Time = 1_000_000;

/// Ten frames of a millisecond inside one `main`, each with a zone, a lock, an image, and an allocation that the next
/// frees. Every name starts with `prefix`, except that of one field.
pub fn program(prefix: &str, origin: Option<i64>) -> Scratch {
    Scratch::with(|sink| {
        origin.inspect(|&origin| sink.origin(origin));
        let named = |name: &str| format!("{prefix} {name}");
        let track = sink.thread(1, 1);
        sink.name_track(track, &named("thread"));
        let [main, step, mutex] = ["main", "step", "mutex"].map(|name| site(sink, &named(name)));
        let (own_key, shared_key) = (sink.name(prefix), sink.name("frame"));
        let (set, pool) = (sink.frame_set(1, &named("frames")), sink.pool(1, &named("heap")));
        let lock = sink.add_lock(Lock { site: mutex, name: None });
        let code = sink.script_code(&code::SourceLine { function: named("function"), ..Default::default() });
        let stack = sink.stack(&[code]);
        sink.begin(track, 0, main);
        for frame in 0..10 {
            let (time, call) = (frame * MS, MemoryCall { time: frame * MS, track, stack });
            sink.frame_mark(set, time);
            sink.frame_image(FrameImage { set, number: frame as u64, size: (4, 4), flipped: false, dxt1: vec![0; 8] });
            sink.begin(track, time, step);
            sink.annotate(track, Note::Field(shared_key, Value::Int(frame)));
            sink.annotate(track, Note::Field(own_key, Value::Bool(true)));
            sink.lock_obtain(lock, track, time, Access::Exclusive);
            sink.lock_release(lock, None, time + 1, Access::Exclusive);
            sink.sample(Sample { track, time, stack: stack.unwrap(), blocking: false });
            sink.allocate(pool, frame as u64, 8, call);
            if frame > 1 {
                sink.free(pool, frame as u64 - 1, MemoryCall { time: time + 1, ..call });
            }
            sink.end(track, time + MS / 2);
            sink.flush().unwrap();
        }
        sink.end(track, 10 * MS);
    })
}

pub fn convert(inputs: &[&Scratch], output: &Scratch, options: &[&str]) -> Ran {
    let inputs = inputs.iter().map(|input| &input.path);
    Ran::of(Command::new(KYMO).arg("convert").args(inputs).arg("-o").arg(&output.path).args(options))
}

#[test]
fn a_cut_keeps_what_crosses_it_and_may_replace_its_own_input() {
    let trace = program("a", None);
    let whole = Loaded::open(&trace.path);
    assert!(convert(&[&trace], &trace, &["--from", "4.2ms"]).err.contains("give --force"));
    assert!(convert(&[&trace], &trace, &["--force", "--from", "1s"]).err.contains("the events run from 0ns to 10ms"));
    assert_eq!(convert(&[&trace], &trace, &["--force", "--from", "4.2ms", "--to", "6ms"]).status, 0);
    let cut = Loaded::open(&trace.path);
    assert_eq!(cut.zones, [0, 5, 6].map(|index| whole.zones[index].clone()));
    assert_eq!(cut.allocations, [0, 4, 5].map(|index| whole.allocations[index]));
    let info = kymo(&["info", "--format", "json"], &trace.path).json();
    assert_eq!([&info["allocations"], &info["live_allocations"], &info["lock_holds"]], [3, 1, 1]);
    assert_eq!((&cut.frames[..], &cut.images[..]), (&whole.frames[4..6], &whole.images[4..6]));
    assert_eq!((&cut.locks[..], &cut.samples[..]), (&whole.locks[5..6], &whole.samples[5..6]));
}

#[test]
fn a_merge_puts_the_traces_on_one_clock_with_all_their_names() {
    let (late, early, merged) = (program("b", Some(1_000 * MS)), program("a", Some(997 * MS)), Scratch::default());
    assert_eq!(convert(&[&late, &early], &merged, &[]).err, "");
    let merged = Loaded::open(&merged.path);
    let catalog = merged.catalog();
    assert_eq!((catalog.origin_unix_ns, merged.anomaly_counts()), (Some(997 * MS), vec![]));
    for (prefix, start) in [("a", 0), ("b", 3 * MS)] {
        let named = |name: &str| format!("{prefix} {name}");
        let step = merged.zones_named(&named("step"))[2];
        assert_eq!((step.start, &step.track), (start + 2 * MS, &named("thread")));
        assert_eq!(step.fields, [("frame".into(), "2".into()), (prefix.into(), "true".into())]);
        assert_eq!(merged.frames_of(&named("frames"))[0].start, start);
        assert_eq!(merged.values_of(&format!("memory: {prefix} heap")).last(), Some(&16.0));
        let hold = merged.locks.iter().find(|hold| hold.track == step.id.track).unwrap();
        assert_eq!((catalog.lock_name(hold.lock), hold.obtained), (named("mutex").as_str(), Some(start)));
        let leak = merged.allocations.iter().find(|block| catalog.pools[block.pool].name == named("heap")).unwrap();
        assert_eq!((leak.allocated.time, leak.allocated.track, leak.freed), (start, step.id.track, None));
        assert_eq!(merged.functions(leak.allocated.stack.unwrap()), [named("function")]);
    }
    assert_eq!(catalog.names.len(), 3);
}

#[test]
fn traces_without_an_origin_merge_from_time_0_with_a_warning() {
    let merged = Scratch::default();
    let ran = convert(&[&program("a", Some(MS)), &program("b", None)], &merged, &[]);
    assert!(ran.status == 0 && ran.err.contains("each starts from time 0"), "{}", ran.err);
    assert_eq!(["a main", "b main"].map(|name| Loaded::open(&merged.path).zone(name).start), [0, 0]);
}

#[cfg(feature = "sql")]
#[test]
fn a_data_set_keeps_a_trace_unless_forced_and_never_trades_it_for_nothing() {
    let trace = program("a", None);
    let data_set = Scratch { path: trace.folder.path().join("runs.parquet"), ..Scratch::default() };
    assert_eq!(convert(&[&trace], &data_set, &[]).status, 0);
    assert!(data_set.path.join("allocations").is_dir());
    assert!(convert(&[&trace], &data_set, &[]).err.contains("give --force"));
    assert!(convert(&[&trace], &data_set, &["--force", "--from", "1s"]).err.contains("nothing lies in that range"));
    assert_eq!(convert(&[&trace], &data_set, &["--force"]).status, 0);
}
