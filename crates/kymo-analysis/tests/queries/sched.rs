//! Scheduling, samples and pauses.

use itertools::Itertools;
use kymo_analysis::ordered::Direction::{Backwards, Forwards};
use kymo_analysis::{StatsQuery, gc, samples, sched};
use kymo_ingest::Ingest;
use kymo_model::code::SourceLine;
use kymo_model::event::Pause;
use kymo_model::system::{CoreStay, OsThread, Sample, Switch, ThreadState};
use kymo_model::*;
use kymo_testkit::{Loaded, Scratch, record, site};
use proptest::prelude::*;

use crate::model::tiny;

const MS: Time = 1_000_000;

pub fn switch(sink: &mut Ingest, cpu: u32, time: Time, from: Option<u64>, state: ThreadState, to: Option<u64>) {
    sink.switch(Switch { cpu, time, from, state, wait_reason: None, to });
}

/// At each step one of two cores goes idle, or takes a thread that is on neither.
fn scheduled(steps: &[(usize, u64, Time, bool)]) -> Loaded {
    let scratch = Scratch::default();
    let mut sink = Ingest::create_tuned(&scratch.path, tiny()).unwrap();
    let (mut cores, mut time) = ([None; 2], 0);
    (0..4).for_each(|tid| _ = sink.thread(1, tid));
    for &(cpu, tid, pause, is_preempted) in steps {
        time += pause;
        let to = Some(tid).filter(|_| tid < 4 && !cores.contains(&Some(tid)));
        let state = if is_preempted { ThreadState::Runnable } else { ThreadState::Sleeping };
        switch(&mut sink, cpu as u32, time, std::mem::replace(&mut cores[cpu], to), state, to);
    }
    sink.finish().unwrap();
    Loaded::open(&scratch.path)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn queries_by_core_and_by_thread_agree_with_the_stays(
        steps in prop::collection::vec((0..2usize, 0..5u64, prop_oneof![20 => 1..100_000i64, 1 => Just(200 * MS)], any::<bool>()), 1..400),
        ends in [0.0..1.0, 0.0..1.0],
    ) {
        let loaded = scheduled(&steps);
        let (trace, [a, b]) = (&loaded.trace, ends.map(|share: f64| (share * loaded.trace.span().duration() as f64) as Time));
        let span = Span::new(a.min(b), a.max(b));
        let stays = || loaded.stays.iter().copied().filter(|stay| span.overlaps(stay.span)).sorted_by_key(|stay| stay.span.start);
        let holds_start = |stay: &CoreStay| stay.span.start <= span.start && span.start < stay.span.end;
        for cpu in 0..2 {
            let own = stays().filter(|stay| stay.cpu == cpu).collect_vec();
            assert_eq!(sched::core_stays(trace, cpu, span, Forwards).collect_vec(), own);
            let backwards = sched::core_stays(trace, cpu, span, Backwards).map(|stay| stay.span.end).collect_vec();
            assert_eq!(backwards, own.iter().rev().map(|stay| stay.span.end).collect_vec());
            assert_eq!(sched::stay_at(trace, cpu, span.start), own.into_iter().find(holds_start));
        }
        let times = sched::thread_times(trace, &StatsQuery { span: Span::new(span.start, span.end - 1), ..Default::default() });
        for tid in 0..4 {
            let own = stays().filter(|stay| stay.tid == tid).collect_vec();
            let turns = sched::turns(trace, tid, span, Forwards).collect_vec();
            assert!(turns.iter().tuple_windows().all(|(turn, next)| turn.running.end == next.left));
            let on_cores = turns.iter().filter(|turn| turn.running.overlaps(span)).filter_map(|turn| Some((turn.cpu?, turn.running)));
            assert_eq!(on_cores.collect_vec(), own.iter().map(|stay| (stay.cpu, stay.span)).collect_vec());
            assert_eq!(sched::core_of(trace, tid, span.start), own.iter().find(|stay| holds_start(stay)).map(|stay| stay.cpu));
            let running: u64 = own.iter().map(|stay| stay.span.intersection(span).duration()).sum();
            assert_eq!(times.iter().find(|times| times.tid == tid).map_or(0, |times| times.running_ns), running);
            let is_known = turns.first().zip(turns.last()).is_some_and(|(a, b)| Span::new(a.left, b.running.end).covers(span));
            assert_eq!(sched::on_cpu(trace, &[(TrackId(tid as u32), span)]), [is_known.then_some(running)]);
        }
        let spans = (0..12).map(|index| (TrackId(index % 4), Span::new(span.start / (1 + index as Time / 3), span.end))).collect_vec();
        assert_eq!(sched::on_cpu(trace, &spans), spans.iter().flat_map(|&one| sched::on_cpu(trace, &[one])).collect_vec());
    }
}

#[test]
fn a_threads_times_say_who_woke_it_and_who_preempted_it() {
    let loaded = record(|sink| {
        sink.describe_os_thread(9, OsThread { pid: Some(9), name: Some("Indexer".into()) });
        switch(sink, 0, 0, None, ThreadState::Unknown, Some(1));
        switch(sink, 0, 10, Some(1), ThreadState::Runnable, Some(9));
        switch(sink, 1, 30, None, ThreadState::Unknown, Some(1));
        switch(sink, 1, 70, Some(1), ThreadState::Sleeping, None);
        sink.wakeup(1, 150, Some(0));
        switch(sink, 1, 155, None, ThreadState::Unknown, Some(1));
        switch(sink, 1, 160, Some(1), ThreadState::Dead, None);
    });
    let times = sched::thread_times(&loaded.trace, &StatsQuery::default()).into_iter().find(|it| it.tid == 1).unwrap();
    assert_eq!((times.running_ns, times.runnable_ns, times.blocked_ns), (55, 25, 80));
    assert_eq!((times.stays, times.preemptions, times.migrations), (3, 1, 1));
    assert_eq!([&times.wakers, &times.preemptors].map(sched::most_often), [Some(9); 2]);
    assert_eq!(sched::threads_named(loaded.catalog(), "index"), [9]);
}

#[test]
fn time_in_which_switches_were_lost_is_not_taken_for_waiting() {
    let loaded = record(|sink| {
        sink.thread(1, 1);
        switch(sink, 0, 0, None, ThreadState::Unknown, Some(1));
        switch(sink, 0, 10, Some(1), ThreadState::Sleeping, None);
        sink.core_lost(0, Span::new(20, 80), 7);
        switch(sink, 0, 100, None, ThreadState::Unknown, Some(1));
        switch(sink, 0, 110, Some(1), ThreadState::Dead, None);
    });
    let zones = [8, 108].map(|end| (TrackId(0), Span::new(2, end)));
    assert_eq!(sched::on_cpu(&loaded.trace, &zones), [Some(6), None]);
    assert_eq!((loaded.anomaly_counts(), loaded.gaps.len()), (vec![("lost_kernel_events", 7)], 1));
}

#[test]
fn a_reused_thread_id_leads_to_the_track_of_its_time() {
    let loaded = record(|sink| {
        for time in [0, 100] {
            let (track, work) = (sink.thread(1, 5), site(sink, "work"));
            sink.begin(track, time, work);
            sink.end(track, time + 10);
            sink.end_track(track, time + 20);
        }
    });
    assert_eq!([5, 105].map(|time| sched::track_of(&loaded.trace, 5, time)), [Some(TrackId(0)), Some(TrackId(1))]);
}

#[test]
fn a_recursive_function_counts_once_a_sample() {
    let loaded = record(|sink| {
        let track = sink.thread(1, 1);
        let [main, walk] =
            ["main", "walk"].map(|name| sink.script_code(&SourceLine { function: name.into(), ..Default::default() }));
        let nameless = sink.native_code(1, 0x40);
        for (calls, blocking) in
            [(&[walk, walk, main][..], false), (&[walk, main], false), (&[nameless, main], false), (&[main], true)]
        {
            let stack = sink.stack(calls).unwrap();
            sink.sample(Sample { track, time: 0, stack, blocking });
        }
    });
    let report = samples::by_function(&loaded.trace, &StatsQuery::default());
    let rows = report.rows.iter().map(|row| (&*row.function.name, row.own, row.total)).collect_vec();
    assert_eq!((report.samples, rows), (3, vec![("walk", 2, 2), ("[unknown]", 1, 1), ("main", 0, 3)]));
}

#[test]
fn nested_pauses_count_once_and_the_worst_window_is_found() {
    let loaded = record(|sink| {
        let (track, kind) = (sink.thread(1, 1), sink.name("poll"));
        for (start, end) in [(0, 1), (21, 22), (20, 24), (27, 32), (199, 200)] {
            sink.pause(Pause { track, span: Span::new(start * MS, end * MS), kind });
        }
    });
    let [report] = &gc::reports(&loaded.trace, Span::ALL)[..] else { panic!() };
    assert_eq!(
        (&report.pauses_ns[..], report.pause_at(50)),
        (&[1_000_000, 1_000_000, 4_000_000, 5_000_000][..], Some(1_000_000))
    );
    let percents =
        report.least_shares.iter().map(|&(window, share)| (window / 1_000_000, (share * 100.0).round())).collect_vec();
    assert_eq!(percents, [(1, 0.0), (10, 30.0), (100, 90.0)]);
}
