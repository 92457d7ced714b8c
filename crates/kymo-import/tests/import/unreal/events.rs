//! The events that the sample files lack.

use kymo_testkit::Loaded;
use kymo_testkit::unreal::Value::*;
use kymo_testkit::unreal::*;

use crate::load_bytes;

fn written(write: impl FnOnce(&mut Writer)) -> Loaded {
    let mut writer = Writer::default();
    write(&mut writer);
    load_bytes(&writer.bytes).unwrap()
}

fn zones(loaded: &Loaded) -> Vec<(&str, i64, i64, u16)> {
    loaded.zones.iter().map(|zone| (&*zone.name, zone.start, zone.end, zone.depth)).collect()
}

fn pairs(fields: &[(String, String)]) -> Vec<String> {
    fields.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

fn scopes(writer: &mut Writer) {
    let (spec, batches) = writer.declare_scopes();
    let load = writer.declare("Cpu.Load", false, &[("Path", TEXT)]);
    let names =
        writer.declare("CpuProfiler.MetadataSpec", false, &[("Id", U32), ("Name", TEXT), ("FieldNames", BYTES)]);
    let metadata = writer.declare("CpuProfiler.Metadata", false, &[("Id", U32), ("SpecId", U32), ("Metadata", BYTES)]);
    let info = writer.declare("$Trace.ThreadInfo", false, &[("ThreadId", U32), ("SystemId", U32), ("Name", TEXT)]);
    writer.important(&spec, &[N(1), B(b"Tick")]);
    let steps = [(10, Some(2)), (30, Some(7 << 1 | 1)), (40, None), (50, Some(4)), (60, None), (90, None)];
    let events =
        [marker(true, 20), load.event(0, &[B(b"Map")]), marker(false, 40), batches.event(0, &[B(&batch(&steps))])];
    // Everything that these refer to comes after them.
    writer.send(2, &events.concat());
    writer.send(3, &metadata.event(0, &[N(7), N(3), B(b"\x63sun\x21")]));
    writer.important(&names, &[N(3), B(b"Light"), B(b"\x82\x64Kind\x65Index")]);
    writer.important(&spec, &[N(2), B(b"Tick")]);
    writer.important(&info, &[N(2), N(77), B(b"Game")]);
}

#[test]
fn markers_nest_among_batches_and_definitions_may_come_late() {
    let loaded = written(scopes);
    assert_eq!(zones(&loaded), [("Tick", 10, 90, 0), ("Load", 20, 40, 1), ("Light", 30, 40, 2), ("Tick", 50, 60, 1)]);
    assert_eq!(loaded.zones[0].site, loaded.zones[3].site);
    assert_eq!(pairs(&loaded.zone("Load").fields), ["Path=Map"]);
    assert_eq!(pairs(&loaded.zone("Light").fields), ["Kind=sun", "Index=-2"]);
    let track = &loaded.catalog().tracks[loaded.zones[0].id.track];
    assert_eq!((&*track.name, track.tid, loaded.anomaly_counts()), ("Game", Some(77), vec![]));
}

#[test]
fn a_late_start_and_a_missing_name_cost_nothing_else() {
    let loaded = written(|writer| {
        let (_, batches) = writer.declare_scopes();
        writer.send(2, &batches.event(0, &[B(&batch(&[(5, None), (10, Some(18)), (20, None)]))]));
    });
    assert_eq!(zones(&loaded), [("scope 9", 10, 20, 0)]);
    assert_eq!(loaded.anomaly_counts(), [("unmatched_end", 1), ("unresolved_name", 1)]);
}

#[test]
fn a_coroutine_reopens_its_scopes() {
    let loaded = written(|writer| {
        let batches = writer.declare("CpuProfiler.EventBatchV2", false, &[("Data", BYTES)]);
        writer.send(2, &batches.event(0, &[B(&[10 << 2 | 3, 99, 1, 5 << 2 | 2, 1])]));
    });
    assert_eq!(zones(&loaded), [("(coroutine)", 10, 15, 0), ("(resumed scope)", 10, 15, 1)]);
}

#[test]
fn scopes_past_the_greatest_depth_are_counted() {
    let loaded = written(|writer| {
        let (spec, batches) = writer.declare_scopes();
        writer.important(&spec, &[N(1), B(b"deep")]);
        let steps = [vec![(1, Some(2)); 66_000], vec![(2, None); 66_000]].concat();
        writer.send(2, &batches.event(0, &[B(&batch(&steps))]));
    });
    assert_eq!((loaded.zones.len(), loaded.anomaly_counts()), (65_535, vec![("too_deep", 465)]));
}

fn allocations(writer: &mut Writer) {
    let clock = writer.declare("Memory.Marker", true, &[("Cycle", U64)]);
    let allocate = writer.declare("Memory.AllocSystem", true, &[("Address", U64), ("Size", U32), ("CallstackId", U32)]);
    let free = writer.declare("Memory.FreeSystem", true, &[("Address", U64)]);
    let mark = writer.declare("Memory.HeapMarkAlloc", true, &[("Address", U64)]);
    let unmark = writer.declare("Memory.HeapUnmarkAlloc", true, &[("Address", U64)]);
    let stack = writer.declare("Memory.CallstackSpec", false, &[("CallstackId", U32), ("Frames", U64S)]);
    let module = writer.declare("Diagnostics.ModuleLoad", false, &[("Name", TEXT), ("Base", U64), ("Size", U32)]);
    writer.important(&module, &[B(b"C:\\Game.exe"), N(0x1000), N(0x100)]);
    // The serials wrap, and the thread that frees is written first.
    let serial = |place: u32| (place + 0xFF_FFFB) & 0xFF_FFFF;
    let frees = [clock.event(serial(4), &[N(START + 200)]), free.event(serial(5), &[N(64)])];
    writer.send(
        5,
        &[&frees[..], &[unmark.event(serial(6), &[N(64)]), free.event(serial(7), &[N(64)])]].concat().concat(),
    );
    let allocations = [
        clock.event(serial(0), &[N(START + 100)]),
        allocate.event(serial(1), &[N(64), N(4096), N(0)]),
        mark.event(serial(2), &[N(64)]),
        allocate.event(serial(3), &[N(64), N(8), N(1)]),
    ];
    writer.send(4, &allocations.concat());
    writer.send(5, &stack.event(0, &[N(1), B(&[0x1010u64, 0x1020].map(u64::to_le_bytes).concat())]));
}

#[test]
fn allocations_go_by_their_serials_and_a_heap_is_not_counted_twice() {
    let loaded = written(allocations);
    let mut blocks: Vec<_> =
        loaded.allocations.iter().map(|it| (it.size, it.allocated.time, it.freed.unwrap().time)).collect();
    blocks.sort_unstable();
    assert_eq!((blocks, loaded.anomaly_counts()), (vec![(8, 100, 200), (4096, 100, 100)], vec![]));
    let stack = loaded.allocations.iter().find_map(|block| block.allocated.stack).unwrap();
    assert_eq!(loaded.functions(stack), ["Game.exe+0x10", "Game.exe+0x20"]);
}

fn typed_events(writer: &mut Writer) {
    let fields = [("Cycle", U64), ("Damage", I32), ("Range", F32), ("Target", TEXT), ("Limbs", BYTES)];
    let hit = writer.declare("Game.Hit", false, &fields);
    let lookup = writer.declare("Game.Lookup", false, &[("Found", U8)]);
    let outer = hit
        .event(0, &[N(START + 50), N(-3i32 as u32 as u64), N(1.5f32.to_bits().into()), B(&[b'x'; 5000]), B(&[1, 2])]);
    // Working out a field may trace another event, which then lies before the aux data.
    let (fixed, aux) = outer.split_at(18);
    writer.send(6, &[fixed, &lookup.event(0, &[N(1)]), aux].concat());
}

#[test]
fn any_other_event_has_the_fields_of_its_declaration() {
    let loaded = written(typed_events);
    let event = |name| loaded.events.iter().find(|event| event.name == name).unwrap();
    let hit = event("Game.Hit");
    assert_eq!((hit.event.time, hit.category.as_deref()), (50, Some("Game")));
    assert_eq!(
        pairs(&hit.fields)[1..],
        ["Damage=-3", "Range=1.5", &format!("Target={}", "x".repeat(5000)), "Limbs=[1,2]"]
    );
    assert_eq!(pairs(&event("Game.Lookup").fields), ["Found=1"]);
    assert_eq!(loaded.anomaly_counts(), [("guessed_time", 1)]);
}

#[test]
fn regions_overlap_and_end_on_any_thread() {
    let loaded = written(|writer| {
        let begin = writer.declare("Misc.RegionBeginWithId", true, &[("CycleAndId", U64), ("RegionName", TEXT)]);
        let end = writer.declare("Misc.RegionEndWithId", true, &[("Cycle", U64), ("RegionId", U64)]);
        writer
            .send(3, &[end.event(2, &[N(START + 5), N(START)]), end.event(3, &[N(START + 7), N(START + 3)])].concat());
        writer.send(2, &[begin.event(0, &[N(START), B(b"A")]), begin.event(1, &[N(START + 3), B(b"B")])].concat());
    });
    assert_eq!((zones(&loaded), loaded.anomaly_counts()), (vec![("A", 0, 5, 0), ("B", 3, 7, 0)], vec![]));
}
