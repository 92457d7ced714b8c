//! The tables of locks, memory, scheduling, stacks, and what comes with them.

use std::sync::Arc;

use kymo_model::code::{Blob, BlobKind, Code, SourceLine};
use kymo_model::rows::{Crash, FrameImage, Parameter, ParameterKey, ParameterKind};
use kymo_model::system::*;
use kymo_model::*;
use kymo_store::{Reader, Trace};
use kymo_testkit::{Scratch, record, site};

use crate::rows;

pub fn everything() -> Arc<Trace> {
    let loaded = record(|sink| {
        let (main, worker) = (sink.thread(1, 10), sink.thread(1, 11));
        let line = |function: &str, line| SourceLine { function: function.into(), file: "a.c".into(), line };
        let (outer, unresolved) = (sink.code(1, 0x40).0, sink.code(1, 0x80).0);
        sink.describe_code(
            outer,
            Code { address: 0x40, lines: vec![line("inlined", 2), line("main", 9)], ..Code::default() },
        );
        let stack = sink.stack(&[unresolved, outer]);

        let mutex = site(sink, "mutex");
        let lock = sink.add_lock(Lock { site: mutex, name: Some("jobs".into()) });
        sink.lock_obtain(lock, main, 0, Access::Exclusive);
        sink.lock_wait(lock, worker, 4, Access::Shared);
        sink.lock_release(lock, None, 10, Access::Exclusive);
        sink.lock_obtain(lock, worker, 11, Access::Shared);
        sink.lock_wait(lock, main, 20, Access::Exclusive);

        let (heap, arena) = (sink.pool(1, "heap"), sink.pool(1, "arena"));
        let at = |time| MemoryCall { time, track: main, stack };
        sink.allocate(heap, 1, 100, at(1));
        sink.allocate(heap, 2, 200, at(2));
        sink.flush().unwrap();
        sink.allocate(arena, 3, 300, at(30));
        sink.free(arena, 3, at(31));
        sink.free(heap, 2, MemoryCall { time: 50, track: worker, stack: None });

        let (queue, pass) = (sink.add_track(Track { kind: TrackKind::Gpu, ..Track::default() }), site(sink, "pass"));
        sink.interval(queue, Span::new(8, 18), pass, &[Note::Submitted(worker, 5)]);

        let (wakeup, wait_reason) = (Some(Wakeup { time: 3, waker: Some(10) }), Some(sink.name("futex")));
        sink.stay(CoreStay {
            cpu: 2,
            tid: 11,
            span: Span::new(6, 12),
            end_state: ThreadState::Sleeping,
            wait_reason,
            wakeup,
        });
        sink.describe_os_thread(11, OsThread { pid: Some(1), name: None });
        sink.describe_os_thread(11, OsThread { pid: None, name: Some("worker".into()) });
        sink.place_cpu(2, CpuPlace { package: 0, die: 1, core: 3 });
        sink.sample(Sample { track: worker, time: 7, stack: stack.unwrap(), blocking: true });
        let counter = sink.name("cycles");
        sink.hardware_sample(HardwareSample { counter, time: 9, code: outer });

        let set = sink.frame_set(1, FrameSet::DEFAULT);
        sink.frame_image(FrameImage { set, number: 4, size: (8, 4), flipped: false, dxt1: vec![0; 16] });
        sink.blob(Blob { kind: BlobKind::Source, name: "a.c".into(), address: 0, bytes: b"int x;".to_vec() });
        let quality = Parameter { name: "quality".into(), kind: ParameterKind::Integer, value: -3 };
        sink.parameter(ParameterKey { pid: 1, index: 0 }, quality);
        sink.crash(Crash { track: worker, time: 50, reason: "SIGSEGV".into(), stack });
    });
    loaded.trace
}

#[test]
fn a_lock_row_says_who_waited_for_whom_and_how_long() {
    let sql =
        "SELECT name, track_id, shared, wait_ns, obtain_ns, hold_ns, blocker_track_id FROM locks ORDER BY start_ns";
    let expected = ["jobs|0|false|0|0|10|NULL", "jobs|1|true|7|11|NULL|0", "jobs|0|false|30|NULL|NULL|1"];
    assert_eq!(rows(&everything(), sql), expected);
}

#[test]
fn each_allocation_has_one_row_whether_short_long_or_live() {
    let trace = everything();
    let sizes = |filter: &str| rows(&trace, &format!("SELECT size FROM allocations WHERE {filter} ORDER BY 1"));
    let all = rows(&trace, "SELECT pool, size, alloc_ns, free_ns, stack_id, free_track_id FROM allocations ORDER BY 2");
    assert_eq!(all, ["heap|100|1|NULL|1|NULL", "heap|200|2|50|1|1", "arena|300|30|31|1|0"]);
    assert_eq!(sizes("alloc_ns <= 40 AND (free_ns IS NULL OR free_ns > 40)"), ["100", "200"]);
    assert_eq!(sizes("alloc_ns < 2"), ["100"]);
    assert_eq!(sizes("free_ns > 31"), ["200"]);
    assert_eq!(sizes("pool = 'arena'"), ["300"]);
}

#[test]
fn a_stack_has_its_inlined_functions_and_its_unresolved_addresses() {
    let trace = everything();
    let expected = ["0|NULL|NULL|128", "1|inlined|2|64", "2|main|9|64"];
    for source in
        ["stacks WHERE stack_id = 1", "samples JOIN stacks USING (stack_id)", "crashes JOIN stacks USING (stack_id)"]
    {
        assert_eq!(rows(&trace, &format!("SELECT depth, function, line, address FROM {source} ORDER BY 1")), expected);
    }
}

#[test]
fn every_other_kind_of_event_has_its_row() {
    let trace = everything();
    for (sql, row) in [
        ("SELECT kind, dur_ns, submit_ns, submit_track_id FROM zones", "gpu|10|5|1"),
        (
            "SELECT cpu, pid, thread, dur_ns, end_state, wait_reason, wakeup_ns, waker_tid FROM sched",
            "2|1|worker|6|sleeping|futex|3|10",
        ),
        ("SELECT cpu, package, die, core FROM cpus", "2|0|1|3"),
        ("SELECT ts_ns, track_id, blocking FROM samples", "7|1|true"),
        ("SELECT ts_ns, function FROM hardware_samples WHERE counter = 'cycles'", "9|inlined"),
        ("SELECT name, number, width, height FROM frame_images", "frame|4|8|4"),
        ("SELECT kind, name, size, text FROM embedded", "source|a.c|6|int x;"),
        ("SELECT name, kind, value FROM parameters", "quality|integer|-3"),
        ("SELECT ts_ns, track_id, reason FROM crashes", "50|1|SIGSEGV"),
    ] {
        assert_eq!(rows(&trace, sql), [row]);
    }
}

#[test]
fn frame_at_finds_the_frames_of_each_process_in_turn() {
    let loaded = record(|sink| {
        for (pid, marks) in [(1, [0, 10, 20]), (2, [100, 110, 120])] {
            let set = sink.frame_set(pid, FrameSet::DEFAULT);
            marks.into_iter().for_each(|time| sink.frame_mark(set, time));
        }
    });
    assert_eq!(rows(&loaded.trace, "SELECT frame_at(5), frame_at(50), frame_at(115)"), ["0|NULL|1"]);
}

#[test]
fn the_anomalies_include_damage_that_no_query_has_met() {
    let scratch = Scratch::with(|sink| {
        let plot = sink.plot(1, "load");
        sink.plot_point(plot, 0, 1.0);
    });
    let mut bytes = std::fs::read(&scratch.path).unwrap();
    bytes[30] ^= 1;
    std::fs::write(&scratch.path, bytes).unwrap();
    assert_eq!(rows(&Reader::open(&scratch.path).unwrap().trace(), "SELECT kind FROM anomalies"), ["damaged_block"]);
}
