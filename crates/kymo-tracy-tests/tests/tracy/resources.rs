//! Memory, locks, the GPU, stacks and parameters under strain, from `programs/scenarios.cpp`.

use std::collections::BTreeSet;

use kymo_model::ZoneStatus;
use kymo_model::code::BlobKind;
use kymo_model::system::LockHold;

use crate::support::*;

#[test]
fn a_double_free_and_a_double_allocation_are_counted_and_recording_goes_on() {
    let trace = record(PLAIN, &["double_free"]);
    let blocks: Vec<_> = trace.allocations.iter().map(|block| (block.size, block.freed.is_some())).collect();
    assert_eq!(blocks, [(10, true), (20, true), (30, false)]);
    let counts: Vec<_> = anomalies(&trace).into_iter().map(|(kind, _, count)| (kind, count)).collect();
    assert_eq!(counts, [("double_allocation", 1), ("unknown_free", 1)]);
    assert!(trace.anomalies.iter().all(|anomaly| anomaly.first_track == Some(trace.zone("after").id.track)));
}

#[test]
fn each_of_300_threads_has_its_hold_of_one_lock() {
    let trace = record(PLAIN, &["crowded_lock"]);
    let holders: BTreeSet<_> = trace.locks.iter().filter(|hold| hold.released).map(|hold| hold.track).collect();
    assert_eq!((trace.locks.len(), holders.len(), anomalies(&trace)), (301, 301, vec![]));
    assert!(trace.locks.iter().all(|hold| trace.catalog().lock_name(hold.lock) == "std::mutex door"));
}

#[test]
fn a_deadlock_is_in_a_recording_that_is_stopped() {
    with_each_client(|client| {
        let (mut recording, _program) = Recording::start(command(client, &["deadlock"]));
        recording.until(|trace| !trace.frames_of("stuck").is_empty());
        let trace = recording.finish();
        let (holds, waits): (Vec<&LockHold>, Vec<_>) = trace.locks.iter().partition(|hold| hold.obtained.is_some());
        assert_eq!((holds.len(), waits.len()), (2, 2));
        for wait in waits {
            let hold = holds.iter().find(|hold| hold.lock == wait.lock).unwrap();
            assert_eq!((wait.blocker, hold.released), (Some(hold.track), false));
            assert!(wait.until >= trace.frames[0].end);
        }
    });
}

#[test]
fn gpu_times_can_come_in_any_order_overlap_and_wrap() {
    let trace = record(PLAIN, &["gpu_disorder"]);
    let (first, second) = (trace.zone("first"), trace.zone("second"));
    assert_eq!([first.end, second.start, second.end].map(|time| time - first.start), [1200, 600, 2400]);
    assert_eq!(trace.catalog().tracks[first.submitted.unwrap().0].name, "Main thread");
    assert_eq!(first.track, "Vulkan context 0");
    assert!(anomalies(&trace).contains(&("untimed_gpu_zone", "", 1)));
}

#[test]
fn sections_can_overlap_end_on_another_thread_or_stay_open() {
    let trace = record(PLAIN, &["overlapping_sections"]);
    let section = |label| trace.zones.iter().find(|zone| zone.label.as_deref() == Some(label)).unwrap();
    let [first, second, open] = ["first", "second", "open"].map(section);
    assert!([first.start, second.start, first.end, second.end, open.start].is_sorted());
    assert_eq!((second.status, open.status), (ZoneStatus::Complete, ZoneStatus::Unfinished));
}

#[test]
fn a_changed_parameter_reaches_the_program_and_the_trace() {
    with_each_client(|client| {
        let (mut recording, mut program) = Recording::start(command(client, &["parameter"]));
        let declared = recording.until(|trace| !trace.catalog().parameters.is_empty());
        let (&key, parameter) = declared.catalog().parameters.first_key_value().unwrap();
        assert_eq!((key.index, parameter.name.as_str(), parameter.value), (7, "quality", 3));
        recording.source.set_parameter(key, -5, &mut recording.sink);
        assert!(recording.until_exit(&mut program).success());
        let trace = recording.finish();
        assert_eq!((trace.values_of("quality"), trace.catalog().parameters[&key].value), (vec![-5.0], -5));
    });
}

#[test]
fn a_stack_is_resolved_even_as_the_program_exits_and_no_code_is_stored() {
    let trace = record(ON_DEMAND, &["with_stack"]);
    assert!(trace.functions(trace.zone("stacked").stack.unwrap()).contains(&"main"));
    assert_eq!((trace.blobs.len(), anomalies(&trace)), (0, vec![]));
}

#[test]
fn source_and_machine_code_are_stored_on_request() {
    let (mut recording, mut program) = Recording::start(command(ON_DEMAND, &["with_stack"]));
    recording.source.embed_source();
    assert!(recording.until_exit(&mut program).success());
    let trace = recording.finish();
    let blob = |kind, name| trace.blobs.iter().find(|blob| blob.kind == kind && blob.name == name).unwrap();
    let path = "programs/scenarios.cpp";
    assert_eq!(blob(BlobKind::Source, path).bytes, std::fs::read(path).unwrap());
    let main = blob(BlobKind::MachineCode, "main");
    assert!(trace.catalog().code.iter().any(|(_, code)| code.symbol == main.address));
}
