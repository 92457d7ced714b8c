//! Locks, memory, scheduling, stacks and zones that come whole.

use kymo_ingest::Ingest;
use kymo_model::code::{Code, SourceLine};
use kymo_model::system::Access::{Exclusive, Shared};
use kymo_model::system::*;
use kymo_model::*;
use kymo_testkit::{Loaded, Scratch, record, site};

fn threads<const N: usize>(sink: &mut Ingest) -> [TrackId; N] {
    std::array::from_fn(|tid| sink.thread(1, tid as u64))
}

fn lock(sink: &mut Ingest) -> LockId {
    let site = site(sink, "mutex");
    sink.add_lock(Lock { site, name: None })
}

/// Track, asked, obtained, until, released, blocker.
type Hold = (u32, Time, Option<Time>, Time, bool, Option<u32>);

fn holds(loaded: &Loaded) -> Vec<Hold> {
    let outline = |h: &LockHold| (h.track.0, h.asked, h.obtained, h.until, h.released, h.blocker.map(|track| track.0));
    loaded.locks.iter().map(outline).collect()
}

fn at(track: TrackId, time: Time) -> MemoryCall {
    MemoryCall { time, track, stack: None }
}

#[test]
fn a_wait_names_its_holder_even_if_the_release_is_stamped_after_the_next_obtain() {
    let loaded = record(|sink| {
        let ([a, b], lock) = (threads(sink), lock(sink));
        sink.lock_wait(lock, a, 0, Exclusive);
        sink.lock_obtain(lock, a, 1, Exclusive);
        sink.lock_wait(lock, b, 5, Exclusive);
        sink.lock_obtain(lock, b, 10, Exclusive);
        sink.lock_release(lock, None, 12, Exclusive);
        sink.lock_release(lock, None, 20, Exclusive);
        sink.lock_release(lock, None, 21, Exclusive);
    });
    assert_eq!(holds(&loaded), [(0, 0, Some(1), 10, true, None), (1, 5, Some(10), 20, true, Some(0))]);
    assert_eq!(loaded.anomaly_counts(), [("unmatched_lock", 1)]);
}

#[test]
fn readers_share_a_lock_and_a_recursive_holder_nests() {
    let loaded = record(|sink| {
        let ([a, b, writer], lock) = (threads(sink), lock(sink));
        sink.lock_obtain(lock, a, 0, Shared);
        sink.lock_wait(lock, b, 1, Shared);
        sink.lock_obtain(lock, b, 2, Shared);
        sink.lock_wait(lock, writer, 3, Exclusive);
        sink.lock_release(lock, Some(a), 4, Shared);
        sink.lock_release(lock, Some(b), 5, Shared);
        sink.lock_obtain(lock, writer, 6, Exclusive);
        sink.lock_obtain(lock, writer, 7, Exclusive);
        sink.lock_release(lock, None, 8, Exclusive);
        sink.lock_release(lock, None, 9, Exclusive);
    });
    let readers = [(0, 0, Some(0), 4, true, None), (1, 1, Some(2), 5, true, None)];
    let writer = [(2, 3, Some(6), 9, true, Some(1)), (2, 7, Some(7), 8, true, None)];
    assert_eq!(holds(&loaded), [readers, writer].concat());
}

#[test]
fn each_of_300_threads_on_one_lock_has_its_own_hold() {
    let loaded = record(|sink| {
        let (all, lock) = (threads::<300>(sink), lock(sink));
        all.iter().for_each(|&track| sink.lock_wait(lock, track, 0, Exclusive));
        for (time, track) in (0..).step_by(10).zip(all) {
            sink.lock_obtain(lock, track, time, Exclusive);
            sink.lock_release(lock, None, time + 9, Exclusive);
        }
    });
    let expected =
        (0..300u32).map(|n| (n, 0, Some(Time::from(n) * 10), Time::from(n) * 10 + 9, true, n.checked_sub(1)));
    assert_eq!(holds(&loaded), expected.collect::<Vec<_>>());
}

#[test]
fn a_deadlock_shows_while_it_is_recorded_and_afterwards() {
    let scratch = Scratch::default();
    let mut sink = Ingest::create(&scratch.path).unwrap();
    let (tracks, locks) = (threads::<2>(&mut sink), [lock(&mut sink), lock(&mut sink)]);
    (0..2).for_each(|n| sink.lock_obtain(locks[n], tracks[n], 0, Exclusive));
    (0..2).for_each(|n| sink.lock_wait(locks[1 - n], tracks[n], 5, Exclusive));
    let plot = sink.plot(1, "load");
    sink.plot_point(plot, 50, 0.0);
    let expected = [0, 1].map(|n| [(n, 0, Some(0), 50, false, None), (n, 5, None, 50, false, Some(1 - n))]).concat();
    (0..2).for_each(|_| sink.flush().unwrap());
    assert_eq!(holds(&Loaded::open(&scratch.path)), expected);
    sink.finish().unwrap();
    let loaded = Loaded::open(&scratch.path);
    assert_eq!((holds(&loaded), loaded.anomaly_counts()), (expected, vec![("unreleased_lock", 4)]));
}

#[test]
fn a_wrong_free_or_allocation_is_counted_and_live_bytes_stay_right() {
    const MS: Time = 1_000_000;
    let loaded = record(|sink| {
        let ([track], pool) = (threads(sink), sink.pool(1, "heap"));
        sink.free(pool, 0, at(track, 0));
        sink.free(pool, 16, at(track, MS));
        sink.allocate(pool, 16, 100, at(track, 2 * MS));
        sink.allocate(pool, 16, 30, at(track, 3 * MS));
        sink.allocate(pool, 32, 7, at(track, 4 * MS));
        sink.free(pool, 16, at(track, 5 * MS));
        sink.free(pool, 16, at(track, 6 * MS));
    });
    let blocks: Vec<_> = loaded.allocations.iter().map(|a| (a.size, a.freed.map(|freed| freed.time / MS))).collect();
    assert_eq!(blocks, [(100, Some(3)), (30, Some(5)), (7, None)]);
    assert_eq!(loaded.values_of("memory: heap"), [100.0, 0.0, 30.0, 37.0, 7.0]);
    assert_eq!(loaded.anomaly_counts(), [("unknown_free", 2), ("double_allocation", 1)]);
    assert_eq!((loaded.anomalies[0].first_track, loaded.anomalies[0].first_time), (Some(TrackId(0)), Some(MS)));
}

#[test]
fn a_killed_recorder_keeps_the_leaks_and_the_plot_keeps_the_peak() {
    const BLOCKS: u64 = 200_000;
    let scratch = Scratch::default();
    let mut sink = Ingest::create(&scratch.path).unwrap();
    let ([track], pool, arena) = (threads(&mut sink), sink.pool(1, "heap"), sink.pool(1, "arena"));
    (0..BLOCKS).for_each(|block| sink.allocate(pool, block * 16, 10, at(track, block as Time)));
    for block in (0..BLOCKS).filter(|block| block % 1000 != 0) {
        sink.free(pool, block * 16, at(track, (BLOCKS + block) as Time));
    }
    (0..5).for_each(|block| sink.allocate(arena, block, 1, at(track, 0)));
    sink.discard(arena, at(track, 9));
    sink.flush().unwrap();
    drop(sink);
    let loaded = Loaded::open(&scratch.path);
    let leaks: Vec<_> = loaded.allocations.iter().filter(|a| a.freed.is_none()).map(|a| (a.pool, a.address)).collect();
    assert_eq!(leaks, (0..BLOCKS).step_by(1000).map(|block| (pool, block * 16)).collect::<Vec<_>>());
    assert_eq!(loaded.allocations.len() as u64, BLOCKS + 5);
    let usage = loaded.values_of("memory: heap");
    assert_eq!((usage.iter().copied().reduce(f64::max), usage.last()), (Some(BLOCKS as f64 * 10.0), Some(&2000.0)));
}

#[test]
fn a_stay_has_its_wakeup_its_waker_and_the_state_that_it_left_in() {
    let loaded = record(|sink| {
        let switch = |cpu, time, from, state, to| Switch { cpu, time, from, state, wait_reason: None, to };
        sink.switch(switch(0, 0, None, ThreadState::Unknown, Some(7)));
        sink.wakeup(8, 5, Some(0));
        sink.switch(switch(1, 9, None, ThreadState::Unknown, Some(8)));
        sink.switch(switch(0, 20, Some(7), ThreadState::Sleeping, None));
        sink.switch(switch(1, 30, Some(99), ThreadState::Dead, Some(7)));
    });
    let stays: Vec<_> =
        loaded.stays.iter().map(|s| (s.cpu, s.tid, s.span.start, s.span.end, s.end_state, s.wakeup)).collect();
    let woken = Some(Wakeup { time: 5, waker: Some(7) });
    let (sleeping, unknown) = (ThreadState::Sleeping, ThreadState::Unknown);
    assert_eq!(stays, [(0, 7, 0, 20, sleeping, None), (1, 8, 9, 30, unknown, woken), (1, 7, 30, 30, unknown, None)]);
    assert_eq!(loaded.anomaly_counts(), [("missed_switch", 1)]);
}

#[test]
fn stacks_share_their_callers_and_may_be_resolved_late() {
    let line = |function: &str| SourceLine { function: function.into(), ..SourceLine::default() };
    let loaded = record(|sink| {
        let ([track], (main, is_new)) = (threads(sink), sink.code(1, 0x1000));
        assert!(is_new && sink.code(1, 0x1000) == (main, false) && sink.code(2, 0x1000).1);
        let script = sink.script_code(&line("on_click"));
        for calls in [&[script, main][..], &[main], &[script, main]] {
            let stack = sink.stack(calls).unwrap();
            sink.sample(Sample { track, time: 0, stack, blocking: false });
        }
        sink.describe_code(
            main,
            Code { address: 0x1000, lines: vec![line("inlined"), line("main")], ..Code::default() },
        );
    });
    assert_eq!(loaded.functions(loaded.samples[0].stack), ["on_click", "inlined", "main"]);
    assert_eq!((loaded.samples[0].stack, loaded.catalog().stacks.len()), (loaded.samples[2].stack, 2));
}

/// Track, depth, start, end.
fn placed(loaded: &Loaded) -> Vec<(u32, u16, Time, Time)> {
    loaded.zones.iter().map(|zone| (zone.id.track.0, zone.depth, zone.start, zone.end)).collect()
}

#[test]
fn intervals_nest_by_time_and_those_that_overlap_or_come_late_take_another_lane() {
    let loaded = record(|sink| {
        let (queue, pass) = (sink.add_track(Track { kind: TrackKind::Gpu, ..Track::default() }), site(sink, "pass"));
        for (start, end) in [(2, 4), (5, 15), (0, 10), (20, 30)] {
            sink.interval(queue, Span::new(start, end), pass, &[Note::Submitted(queue, start - 1)]);
        }
        sink.flush().unwrap();
        sink.interval(queue, Span::new(16, 18), pass, &[]);
        sink.name_track(queue, "graphics");
        sink.interval(queue, Span::new(1, 3), pass, &[]);
    });
    assert_eq!(
        placed(&loaded),
        [(0, 0, 0, 10), (0, 1, 2, 4), (0, 0, 20, 30), (1, 0, 5, 15), (1, 0, 16, 18), (2, 0, 1, 3)]
    );
    assert!(loaded.zones.iter().all(|zone| zone.track == "graphics"));
    assert_eq!((loaded.zones[1].submitted, loaded.anomaly_counts()), (Some((TrackId(0), 1)), vec![]));
}

#[test]
fn overlap_on_a_thread_is_an_anomaly_and_a_free_lane_is_reused() {
    let loaded = record(|sink| {
        let ([track], task) = (threads(sink), site(sink, "task"));
        let begin = |sink: &mut Ingest, time| sink.free_lane(track, time).inspect(|&lane| sink.begin(lane, time, task));
        let (a, b) = (begin(sink, 0).unwrap(), begin(sink, 3).unwrap());
        sink.end(a, 5);
        sink.end(b, 7);
        begin(sink, 6);
        sink.end_track(track, 9);
    });
    assert_eq!(placed(&loaded), [(0, 0, 0, 5), (0, 0, 6, 9), (1, 0, 3, 7)]);
    assert_eq!(loaded.anomaly_counts(), [("overlapping_zones", 1), ("unfinished_zone", 1)]);
}

proptest::proptest! {
    /// A flush moves every open wait and hold off the short cut for locks that only one track uses.
    #[test]
    fn flushes_change_no_lock_row(steps in proptest::collection::vec((0..4, 0..3usize, 0..2usize, 0..5), 0..60)) {
        let rows = |is_flushed: bool| {
            let loaded = record(|sink| {
                let (tracks, locks) = (threads::<2>(sink), [(); 33].map(|()| lock(sink)));
                for (time, &(action, lock, track, access)) in (0..).zip(&steps) {
                    let (lock, track, access) = (locks[lock * 16], tracks[track], if access == 0 { Shared } else { Exclusive });
                    match action {
                        0 => sink.lock_wait(lock, track, time, access),
                        1 => sink.lock_obtain(lock, track, time, access),
                        _ => sink.lock_release(lock, (action == 2).then_some(track), time, access),
                    }
                    if is_flushed {
                        sink.flush().unwrap();
                    }
                }
            });
            (loaded.locks, loaded.anomalies)
        };
        assert_eq!(rows(false), rows(true));
    }
}
