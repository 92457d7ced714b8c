//! `KYMO=file:`, and what it shares with `KYMO=ring:`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use kymo_model::{Ending, ZoneStatus};

use super::{PROGRAM, Place, assert_whole_family, ending, is_unbroken, load, numbers, program, text};
use crate::harness::{Program, eventually, faults, patient};

fn both() -> [Place; 2] {
    ["file", "ring"].map(Place::new)
}

#[test]
fn an_exit_with_no_flush_keeps_every_threads_zones() {
    for place in both() {
        let started = Instant::now();
        assert_eq!(place.run(&["exit"]).status.code(), Some(3));
        // An exit that waited for the busy worker would give up after ten.
        assert!(started.elapsed().as_secs() < 8);
        let trace = place.load();
        let statuses = ["at exit", "open"].map(|name| trace.zone(name).status);
        assert_eq!(statuses, [ZoneStatus::Complete, ZoneStatus::Unfinished]);
        // The busy worker may have wrapped the small ring.
        assert!(place.mode == "ring" || trace.zone("on worker").status == ZoneStatus::Complete);
        assert_eq!(ending(&trace), Some(Ending::Exited(Some(3))));
        assert_eq!(place.path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_family_shares_one_file_and_a_later_one_gets_another() {
    for place in both() {
        assert!(place.run(&["family"]).status.success());
        assert_whole_family(&place.load());
        let first = fs::read(&place.path).unwrap();

        let notice = text(&place.run(&["family"]).stderr);
        let [second] = &place.others()[..] else { panic!("{:?}", place.others()) };
        assert!(notice.contains(second.to_str().unwrap()) && notice.lines().count() == 1, "{notice}");
        assert_whole_family(&load(second));
        assert!(first == fs::read(&place.path).unwrap());
    }
}

#[test]
fn the_profilers_own_thread_and_start_are_not_among_the_allocations() {
    for place in both() {
        assert!(place.program(&["family"]).env("RECORD_HEAP", "1").status().unwrap().success());
        let trace = place.load();
        assert_whole_family(&trace);
        assert_eq!(trace.catalog().tracks.len(), 4);
        assert!(!trace.allocations.is_empty() && trace.allocations.iter().all(|block| block.size < 50_000));
    }
}

#[test]
fn code_can_start_it_and_pass_it_on() {
    for place in both() {
        assert!(program(&["start", &place.destination()], "").env_remove("KYMO").status().unwrap().success());
        let trace = place.load();
        assert_whole_family(&trace);
        assert!(trace.zones_named("too early").is_empty());
    }
    let refusal = text(&program(&["start", "file:/no/such/folder/x"], "").output().unwrap().stdout);
    assert!(refusal.starts_with("cannot record to file:/no/such/folder/x: No such file"), "{refusal}");
}

#[test]
fn a_destination_that_cannot_be_used_is_one_line_and_no_harm() {
    let folder = Place::new("file");
    fs::create_dir(&folder.path).unwrap();
    for destination in ["file:/no/such/x", "ring:/no/such/x", &folder.destination(), "tcp:nowhere", "nonsense"] {
        let output = program(&["one"], destination).output().unwrap();
        assert!(output.status.success() && text(&output.stderr).lines().count() == 1, "{output:?}");
    }
    assert!(folder.others().is_empty());
}

#[test]
fn far_more_than_the_ring_holds_is_all_there() {
    let place = Place::new("file");
    assert!(place.run(&["flood", "1000"]).status.success());
    let trace = place.load();
    assert!(numbers(trace.zones_named("step")).into_iter().eq(0..1_000));
    assert_eq!(faults(&trace), []);
}

#[test]
fn a_file_that_can_grow_no_more_keeps_its_start_and_frees_the_program() {
    for (place, blocks) in both().into_iter().zip([1_000, 1_000]).chain([(Place::new("file"), 0)]) {
        let mut command = patient("sh", &["-c", &format!("ulimit -f {blocks}; exec $0 flood"), PROGRAM]);
        let output = command.env("KYMO", place.destination()).env("KYMO_RING_MB", "4").output().unwrap();
        assert!(output.status.success() && text(&output.stderr).contains("kymo: cannot"), "{output:?}");
        if place.mode == "ring" || blocks == 0 {
            assert!(!place.path.exists());
            continue;
        }
        let trace = place.load();
        let numbers = numbers(trace.zones_named("step"));
        assert!(numbers.len() > 50 && numbers[0] == 0 && is_unbroken(&numbers));
        assert!(faults(&trace).iter().any(|(kind, _)| *kind == "file_cut"));
    }
}

#[test]
fn a_killed_programs_file_says_so() {
    let place = Place::new("file");
    let program = Program::start(&mut place.program(&["flood", "0"]));
    program.line();
    eventually(|| (place.load().zones.len() == 1).then_some(()));
    drop(program);
    assert_eq!(faults(&place.load()), [("file_cut", 1), ("unfinished_zone", 1)]);
}

#[test]
fn a_cut_or_a_flipped_bit_anywhere_is_reported_and_the_rest_opens() {
    let place = Place::new("file");
    place.run(&["flood", "100"]);
    let whole = fs::read(&place.path).unwrap();
    let open = |bytes: &[u8]| {
        fs::write(&place.path, bytes).unwrap();
        let trace = place.load();
        assert!(faults(&trace).iter().any(|(kind, _)| ["file_cut", "damaged_block"].contains(kind)));
        numbers(trace.zones_named("step"))
    };
    let cuts = [8, 23, 24, 25, 47, 48, 100, whole.len() / 3, whole.len() / 3 * 2, whole.len() - 1];
    let kept = cuts.map(|length| open(&whole[..length]));
    assert!(kept.iter().all(|numbers| numbers.iter().copied().eq(0..numbers.len() as u64)));
    assert!(kept.is_sorted_by_key(Vec::len) && kept[8].len() > 20);

    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 4;
    let numbers = open(&flipped);
    assert!((50..100).contains(&numbers.len()) && numbers[0] == 0 && numbers.last() == Some(&99), "{numbers:?}");

    flipped[7] += 1;
    fs::write(&place.path, flipped).unwrap();
    assert!(kymo_import::open(&place.path, None, &|_, _| {}).err().unwrap().to_string().contains("a newer kymo"));
}

#[test]
fn an_unloaded_library_takes_its_thread_and_handlers_with_it() {
    let library = std::env::current_exe().unwrap().with_file_name("libkymo_ring_tests.so");
    for place in both() {
        let output = place.run(&["plugin", library.to_str().unwrap()]);
        assert_eq!((output.status.signal(), text(&output.stderr)), (Some(libc::SIGABRT), String::new()));
        assert_eq!(place.load().zone("in plugin").status, ZoneStatus::Complete);
    }
}
