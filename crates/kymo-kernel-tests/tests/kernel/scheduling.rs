use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use kymo_capture::perf::Part;
use kymo_model::system::ThreadState;
use kymo_model::{Ending, TrackKind};

use crate::harness::{RECORDER, Recorded, SCENARIO, as_each_user, paranoia};

/// The time that this machine's cores have spent on interrupts or been taken by their host, in steps of 10 ms.
/// The kernel may leave it out of a thread's account, though the thread was on its core.
fn unaccounted_ns() -> u64 {
    let stat = std::fs::read_to_string("/proc/stat").unwrap();
    stat.split_whitespace().skip(6).take(3).map(|ticks| ticks.parse::<u64>().unwrap() * 10_000_000).sum()
}

fn assert_agrees_with_the_kernel(recorded: &Recorded, thread: &str, unaccounted_before: u64) {
    let ours: u64 = recorded.turns(thread).iter().map(|turn| turn.running.duration()).sum();
    let kernels = recorded.figure(&format!("{thread}.cpu_ns"));
    let unaccounted = unaccounted_ns() - unaccounted_before + 10_000_000;
    assert!((kernels / 100 * 98..kernels / 100 * 102 + unaccounted).contains(&ours), "{ours} against {kernels}");
}

/// Each of the zones holds the whole of one long wait.
fn assert_sleeps_lie_in_their_zones(recorded: &Recorded, count: usize) {
    let (turns, zones) = (recorded.turns("turns"), recorded.loaded.zones_named("sleep"));
    assert_eq!(zones.len(), count);
    let mut has_wakeup = false;
    for zone in zones {
        let mut inside = turns.iter().filter(|turn| zone.start <= turn.left && turn.running.start <= zone.end);
        let sleep = inside.find(|turn| turn.state == ThreadState::Sleeping).unwrap();
        // A timer ends the sleep, and no thread.
        assert!(sleep.ready - zone.start >= 30_000_000 && sleep.cause.is_none(), "{sleep:?}");
        has_wakeup |= sleep.ready < sleep.running.start;
    }
    assert_eq!(has_wakeup, recorded.has(Part::Wakeups));
}

#[test]
fn a_thread_that_sleeps_and_spins_is_on_a_core_when_the_kernel_says() {
    as_each_user(|bench| {
        let before = unaccounted_ns();
        let recorded = bench.record(&["turns", "10"]);
        assert_agrees_with_the_kernel(&recorded, "turns", before);
        assert_sleeps_lie_in_their_zones(&recorded, 10);
        // Some kernels keep quiet about other processes' switches.
        let is_excused = |kind| kind == "missed_switch" && recorded.has(Part::OtherProcesses);
        assert!(recorded.loaded.anomalies.iter().all(|it| is_excused(&*it.kind)), "{:?}", recorded.loaded.anomalies);
    });
}

#[test]
fn two_threads_on_one_core_preempt_each_other() {
    as_each_user(|bench| {
        let before = unaccounted_ns();
        let recorded = bench.record(&["pinned", "150"]);
        for (thread, other) in [("first", "second"), ("second", "first")] {
            assert_agrees_with_the_kernel(&recorded, thread, before);
            let turns = recorded.turns(thread);
            assert!(turns.len() as u64 > recorded.figure(&format!("{thread}.switches")));
            assert!(turns.iter().any(|turn| turn.was_preempted() && turn.cause == Some(recorded.tid(other))));
            let last = recorded.loaded.stays.iter().filter(|it| it.tid == turns[0].tid).max_by_key(|it| it.span.end);
            assert_eq!(last.unwrap().end_state, ThreadState::Dead);
        }
        assert!(recorded.samples_in("spin", true).is_empty());
    });
}

#[test]
fn what_is_missing_is_said_and_what_is_covered_is_stored() {
    as_each_user(|bench| {
        let recorded = bench.record(&["ping-pong", "200"]);
        let catalog = recorded.loaded.catalog();
        let covered = if recorded.has(Part::OtherProcesses) { "machine" } else { "program" };
        assert_eq!([&catalog.properties["scheduling"], &catalog.properties["sample_period_ns"]], [covered, "1000000"]);
        let names_recorder = catalog.os_threads.values().any(|thread| thread.name.as_deref() == Some("kymo-perf"));
        assert_eq!(names_recorder, covered == "machine");
        if recorded.has(Part::Wakeups) {
            let woke = |waker, thread| {
                let by_waker = |turn: &&kymo_model::system::Turn| turn.cause == Some(recorded.tid(waker));
                recorded.turns(thread).iter().filter(by_waker).filter(|turn| !turn.was_preempted()).count()
            };
            assert!(woke("first", "second") + woke("second", "first") >= 100);
        }
        if !bench.is_root() && paranoia() == 2 {
            assert!(recorded.missing.contains("wake-ups") && recorded.missing.lines().count() == 1);
            assert!(recorded.has(Part::Switches) && recorded.has(Part::Samples) && !recorded.has(Part::BlockingStacks));
        }
    });
}

#[test]
fn a_pid_namespace_changes_nothing_for_the_program() {
    as_each_user(|bench| {
        let wrapper = ["unshare", "--pid", "--fork", "--mount-proc"];
        if !bench.command(&wrapper).arg("true").output().is_ok_and(|output| output.status.success()) {
            return eprintln!("skipped: this user cannot make a pid namespace");
        }
        let recorded = bench.record_under(&wrapper, &["turns", "3"]);
        assert!(recorded.tid("turns") < 100 && !recorded.has(Part::OtherProcesses));
        assert_sleeps_lie_in_their_zones(&recorded, 3);
        assert_eq!(recorded.samples_in("spin", false)[0].track, recorded.loaded.zones[0].id.track);
    });
}

#[test]
fn records_that_the_kernel_drops_are_counted_and_drawn() {
    as_each_user(|bench| {
        let recorded = bench.record(&["flood", "30000"]);
        let Recorded { loaded, .. } = &recorded;
        let lost = loaded.anomalies.iter().find(|anomaly| anomaly.kind == "lost_kernel_events").unwrap().count;
        let kept = loaded.stays.len() as u64;
        assert!(kept > 1000 && kept + lost >= recorded.figure("first.switches") + recorded.figure("second.switches"));
        assert!(loaded.gaps.iter().any(|gap| loaded.catalog().tracks[gap.track].kind == TrackKind::Core));
    });
}

#[test]
fn a_running_process_is_followed_until_it_ends() {
    as_each_user(|bench| {
        let mut program = bench.command(&[SCENARIO, "wait"]);
        let mut program = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let await_line = |pipe: &mut dyn Read| BufReader::new(pipe).read_line(&mut String::new()).unwrap();
        await_line(program.stdout.as_mut().unwrap());
        let mut follow = bench.command(&[RECORDER, "trace.kymo", &program.id().to_string()]);
        let mut recorder = follow.stderr(Stdio::piped()).spawn().unwrap();
        await_line(recorder.stderr.as_mut().unwrap());
        assert!(program.wait().unwrap().success());
        let recorded = bench.load(recorder.wait_with_output().unwrap());
        assert_eq!(recorded.loaded.catalog().ending, Some(Ending::Exited(None)));
        for thread in ["early", "late"] {
            assert!(recorded.turns(thread).iter().map(|turn| turn.running.duration()).sum::<u64>() > 49_000_000);
            assert!(recorded.samples_in("spin", false).iter().any(|it| it.track == recorded.tracks(thread)[0].0));
        }
        let refused = bench.command(&[RECORDER, "other.kymo", "2000000000"]).output().unwrap();
        assert!(String::from_utf8_lossy(&refused.stderr).contains("there is no such process"));
    });
}
