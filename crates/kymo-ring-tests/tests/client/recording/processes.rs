use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

use kymo_model::ZoneStatus;
use kymo_testkit::Loaded;

use crate::harness::{Program, Recording, SCENARIO, faults, outline, patient, record, scenario};

fn shell(script: &str) -> std::process::Command {
    patient("sh", &["-c", script, SCENARIO])
}

fn pids_of(trace: &Loaded, name: &str) -> Vec<u64> {
    trace.zones_named(name).iter().map(|zone| trace.catalog().tracks[zone.id.track].pid).collect()
}

#[test]
fn a_sudden_death_before_the_first_poll_loses_nothing() {
    for (death, signal) in [("exit", None), ("kill", Some(libc::SIGKILL)), ("segfault", Some(libc::SIGSEGV))] {
        let mut recording = Recording::start(&mut scenario(death));
        assert_eq!(recording.program.wait().signal(), signal);
        let trace = recording.finish().0;
        assert_eq!(outline(&trace), [("on worker", 0), ("on main", 0), ("open", 0)]);
        assert_eq!(trace.zone("open").status, ZoneStatus::Unfinished);
        assert_eq!(faults(&trace), [("unfinished_zone", 1)]);
    }
}

#[test]
fn a_forked_child_has_its_own_process_and_its_parents_sites() {
    let trace = record(&mut scenario("fork"));
    let (parent, child) = (pids_of(&trace, "around fork")[0], pids_of(&trace, "in child")[0]);
    let in_process = |pid| pids_of(&trace, "on_both_sides").into_iter().filter(|&other| other == pid).count();
    assert_eq!((in_process(parent), in_process(child)), (2, 1));
    assert_eq!(faults(&trace), []);
}

#[test]
fn programs_below_a_shell_share_one_clock() {
    let trace = record(&mut shell("$0 notes && KYMO_CLOCK=os $0 notes && exec $0 notes"));
    let mut zones = trace.zones_named("noted");
    zones.sort_by_key(|zone| zone.start);
    assert_eq!((zones.len(), trace.catalog().processes.len()), (3, 3));
    assert!(zones.windows(2).all(|pair| pair[0].end < pair[1].start));
}

#[test]
fn an_unloaded_librarys_names_are_intact() {
    let library = std::env::current_exe().unwrap().with_file_name("libkymo_ring_tests.so");
    let mut recording = Recording::start(scenario("plugin").arg(library));
    assert!(recording.program.wait().success());
    let trace = recording.finish().0;
    assert_eq!(pids_of(&trace, "in plugin"), pids_of(&trace, "in host"));
    assert_eq!(faults(&trace), []);
}

#[test]
fn recording_adds_one_private_mapping_and_no_thread_or_descriptor() {
    assert_eq!(Program::start(&mut scenario("footprint")).line(), "false 0 0 0");
    let recording = Recording::start(&mut scenario("footprint"));
    assert_eq!(recording.program.line(), "true 0 0 1");
    let files = recording.directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for metadata in files.chain([recording.directory.clone()]).map(|path| path.metadata().unwrap()) {
        assert_eq!(metadata.permissions().mode() & 0o077, 0);
        assert!(metadata.len() <= 32 << 20);
    }
}

#[test]
fn a_process_with_little_room_makes_a_small_ring_and_one_with_none_is_reported() {
    let trace = record(&mut shell("ulimit -f 8192 && $0 long-text && ulimit -f 100 && $0 notes"));
    assert_eq!((trace.zones.len(), trace.messages.len()), (1, 3));
    assert_eq!(faults(&trace), [("process_not_recorded", 1), ("text_too_long", 1)]);
}

#[test]
fn files_that_are_not_rings_are_reported() {
    let trace = record(&mut shell(
        "cd $KYMO_RECORDER && : > a.ring && head -c 5000000 /dev/zero > b && mv b b.ring && $0 notes",
    ));
    assert_eq!(outline(&trace), [("noted", 0)]);
    assert_eq!(faults(&trace), [("process_not_recorded", 2)]);
}
