//! Checks a trace of Tracy's `everything.cpp` against an `expected.json`, which counts things as Tracy does.

use std::collections::{BTreeMap, BTreeSet};

use kymo_model::code::BlobKind;
use kymo_model::system::{Access, Pool};
use kymo_model::{Colour, FrameSet, PlotUnit, Span, StackId, Time, TrackKind, ZoneStatus};
use serde_json::{Value, json};

use crate::{Loaded, LoadedZone};

/// Tracy's default frame set starts with this many entries that no mark made.
const UNMARKED_ENTRIES: u64 = 2;

/// Checks the `emitted` half: what the program is known to send, whether it was recorded live or saved by Tracy.
pub fn check_emitted(loaded: &Loaded, emitted: &Value) {
    check_program(loaded, emitted);
    check_zones(loaded, emitted);
    check_frames(loaded, emitted);
    check_plots(loaded, &emitted["plots"]);
    check_messages(loaded, &emitted["messages"]);
    check_memory(loaded, emitted);
    check_gpu(loaded, &emitted["gpu"]);
    check_locks(loaded, &emitted["locks"]);
    check_crash(loaded, &emitted["crash"]);
}

/// Checks the `observed` half, which holds only for the very file that it was counted in.
pub fn check_observed(loaded: &Loaded, observed: &Value) {
    assert_eq!(json!(loaded.samples.len()), observed["samples"]);
    let untimed =
        loaded.anomalies.iter().filter(|found| found.kind == "untimed" && found.subject == "context switches");
    let stays = loaded.stays.len() as u64 + untimed.map(|found| found.count).sum::<u64>();
    assert_eq!(json!(stays), observed["cpu_context_switches"]);
    assert_eq!(json!(loaded.values_of("System CPU load").len()), observed["cpu_usage_points"]);
    assert!(Span::new(0, number(&observed["last_time_ns"]) as Time).covers(loaded.trace.span()));

    let sources = loaded.blobs.iter().filter(|blob| blob.kind == BlobKind::Source && !blob.bytes.is_empty());
    let sources: BTreeSet<&str> = sources.map(|blob| blob.name.as_str()).collect();
    assert_eq!(sources, items(&observed["source_files"]).map(text).collect());
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().expect("an object").iter()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().expect("an array").iter()
}

fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

fn number(value: &Value) -> u64 {
    value.as_u64().expect("a whole number")
}

fn hex(colour: Option<Colour>) -> Option<String> {
    colour.map(|Colour(rgb)| format!("{rgb:06x}"))
}

/// An object with the count of each key.
fn tally(keys: impl Iterator<Item = impl Into<String>>) -> Value {
    let mut counts = BTreeMap::<String, u64>::new();
    keys.for_each(|key| *counts.entry(key.into()).or_default() += 1);
    json!(counts)
}

fn zones_on(loaded: &Loaded, kinds: &'static [TrackKind]) -> Vec<LoadedZone> {
    loaded.zones.iter().filter(|zone| kinds.contains(&loaded.catalog().tracks[zone.id.track].kind)).cloned().collect()
}

fn check_stack(loaded: &Loaded, stack: Option<StackId>, wanted: &Value) {
    let functions = loaded.functions(stack.expect("a stack"));
    let mut rest = functions.iter();
    assert!(items(wanted).all(|name| rest.any(|function| *function == text(name))), "{wanted} in {functions:?}");
}

fn check_program(loaded: &Loaded, emitted: &Value) {
    let (catalog, program) = (loaded.catalog(), text(&emitted["program"]));
    assert!(catalog.processes.values().any(|name| name == program), "{program} in {:?}", catalog.processes);
    let app_info: Vec<&str> = catalog.properties[&format!("app_info.{program}")].lines().collect();
    assert_eq!(json!(app_info), emitted["app_info"]);

    let sections = zones_on(loaded, &[TrackKind::Async]).into_iter();
    let sections: Value = sections.map(|zone| json!({"category": zone.track, "text": zone.label})).collect();
    assert_eq!(sections, emitted["sections"]);
}

fn check_zones(loaded: &Loaded, emitted: &Value) {
    let zones = zones_on(loaded, &[TrackKind::Thread, TrackKind::Fiber]);
    let names = |keep: fn(&LoadedZone) -> bool| tally(zones.iter().filter(|zone| keep(zone)).map(|zone| &zone.name));
    assert_eq!(names(|zone| zone.status == ZoneStatus::Complete), emitted["zones"]);
    assert_eq!(names(|zone| zone.status != ZoneStatus::Complete), emitted["open_zones"]);
    assert_eq!(names(|zone| zone.text.is_some()), emitted["zones_with_text"]);
    assert_eq!(names(|zone| zone.stack.is_some()), emitted["zones_with_callstack"]);
    assert_eq!(tally(zones.iter().filter_map(|zone| zone.label.as_ref())), emitted["zones_renamed"]);
    assert_eq!(tally(zones.iter().filter_map(|zone| hex(zone.colour))), emitted["zones_recolored"]);
    let colours = zones.iter().filter_map(|zone| Some((&zone.name, hex(loaded.catalog().sites[zone.site].colour)?)));
    assert_eq!(json!(colours.collect::<BTreeMap<_, _>>()), emitted["source_location_colors"]);

    for (key, kinds) in [("threads", &[TrackKind::Thread]), ("fibers", &[TrackKind::Fiber])] {
        let mut tracks = BTreeMap::<String, (u64, u16)>::new();
        for zone in zones_on(loaded, kinds) {
            let (count, depth) = tracks.entry(zone.track).or_default();
            (*count, *depth) = (*count + 1, (zone.depth + 1).max(*depth));
        }
        let tracks =
            tracks.into_iter().map(|(name, (zones, depth))| (name, json!({"zones": zones, "max_depth": depth})));
        assert_eq!(tracks.collect::<Value>(), emitted[key]);
    }

    // Tracy has a zone's value as the last line of its text, and from 0.12 adds it in hex.
    for (name, wanted) in members(&emitted["last_text"]) {
        let zone = loaded.zones_named(name).pop().expect("a zone with text");
        let lines: Vec<&str> =
            zone.text.iter().chain(zone.fields.iter().map(|(_, value)| value)).map(|line| &**line).collect();
        assert_eq!(Some(&*lines.join("\n")), text(wanted).split(" [0x").next());
    }
}

fn check_frames(loaded: &Loaded, emitted: &Value) {
    for (name, set) in members(&emitted["frames"]) {
        let frames = loaded.frames_of(if name == "(default)" { FrameSet::DEFAULT } else { name });
        let is_continuous = frames.windows(2).all(|pair| pair[0].end == pair[1].start);
        assert_eq!(json!(is_continuous), set["continuous"], "{name}");
        assert_eq!(frames.len() as u64 + u64::from(is_continuous), number(&set["marks"]), "{name}");
    }

    let images = loaded.images.iter();
    let images =
        images.map(|image| json!({"w": image.size.0, "h": image.size.1, "entry": image.number + UNMARKED_ENTRIES}));
    assert_eq!(images.collect::<Value>(), emitted["frame_images"]);
    // Quadrants of red and green above blue and white, in 5, 6 and 5 bits.
    for image in &loaded.images {
        let (blocks, across) = (image.dxt1.as_chunks::<8>().0, image.size.0 as usize / 4);
        let first_pixel = |block: usize| {
            let end = usize::from(blocks[block][4] & 0b11 == 1) * 2;
            u16::from_le_bytes([blocks[block][end], blocks[block][end + 1]])
        };
        let corners = [0, across - 1, blocks.len() - across, blocks.len() - 1];
        assert_eq!(corners.map(first_pixel), [0xF800, 0x07E0, 0x001F, 0xFFFF]);
    }
}

fn check_plots(loaded: &Loaded, plots: &Value) {
    for (name, wanted) in members(plots) {
        let values = loaded.values_of(name);
        let over = |combine: fn(f64, f64) -> f64| values.iter().copied().reduce(combine);
        let found = [Some(values.len() as f64), over(f64::min), over(f64::max), over(|a, b| a + b)];
        assert_eq!(found, ["points", "min", "max", "sum"].map(|key| wanted[key].as_f64()), "{name}");

        let style = loaded.catalog().plots.iter().find(|(_, plot)| plot.name == *name).expect("the plot").1.style;
        let format = match style.unit {
            PlotUnit::Number => "number",
            PlotUnit::Bytes => "memory",
            PlotUnit::Percent => "percentage",
            PlotUnit::Watts => "watts",
        };
        let found = json!([format, style.stepped, !style.hollow, hex(style.colour.or(Some(Colour(0))))]);
        assert_eq!(found, json!(["format", "step", "fill", "color"].map(|key| &wanted[key])), "{name}");
    }
}

fn check_messages(loaded: &Loaded, wanted: &Value) {
    let own = loaded.messages.iter().filter(|message| !message.text.starts_with(b"[Tracy] "));
    let found = own.map(|message| {
        assert_eq!(loaded.catalog().tracks[message.track].name, "Main thread");
        json!({
            "text": String::from_utf8_lossy(&message.text),
            "color": hex(message.colour),
            "callstack": message.stack.is_some(),
            "severity": message.severity.as_str(),
        })
    });
    assert_eq!(found.collect::<Value>(), *wanted);
}

fn check_memory(loaded: &Loaded, emitted: &Value) {
    let pools = loaded.catalog().pools.iter().map(|(id, pool)| {
        let all: Vec<_> = loaded.allocations.iter().filter(|block| block.pool == id).collect();
        let live: Vec<_> = all.iter().filter(|block| block.freed.is_none()).collect();
        let counts = json!({
            "allocs": all.len(),
            "frees": all.len() - live.len(),
            "bytes_allocated": all.iter().map(|block| block.size).sum::<u64>(),
            "live": live.len(),
            "live_bytes": live.iter().map(|block| block.size).sum::<u64>(),
            "allocs_with_callstack": all.iter().filter(|block| block.allocated.stack.is_some()).count(),
        });
        (if pool.name == Pool::DEFAULT { "(default)" } else { &pool.name }, counts)
    });
    assert_eq!(pools.collect::<Value>(), emitted["memory"]);

    let leak = &emitted["leak"];
    let block = loaded.allocations.iter().find(|block| block.freed.is_none() && block.size == number(&leak["bytes"]));
    check_stack(loaded, block.expect("the leak").allocated.stack, &leak["stack_contains"]);
}

fn check_gpu(loaded: &Loaded, contexts: &Value) {
    let mut found = BTreeMap::<(String, String), (u64, u64)>::new();
    for zone in zones_on(loaded, &[TrackKind::Gpu]) {
        let (submitter, _) = zone.submitted.expect("a submission");
        assert_eq!(loaded.catalog().tracks[submitter].name, "Main thread");
        let (count, total) = found.entry((zone.track, zone.name)).or_default();
        (*count, *total) = (*count + 1, *total + zone.end.abs_diff(zone.start));
    }
    let wanted = members(contexts).flat_map(|(queue, context)| {
        members(&context["zones"]).map(|(name, zones)| {
            ((queue.clone(), name.clone()), (number(&zones["count"]), number(&zones["total_gpu_ns"])))
        })
    });
    assert_eq!(found, wanted.collect());
}

fn check_locks(loaded: &Loaded, wanted: &Value) {
    let catalog = loaded.catalog();
    let locks = catalog.locks.iter().map(|(id, lock)| {
        let holds: Vec<_> = loaded.locks.iter().filter(|hold| hold.lock == id).collect();
        let is_shared = holds.iter().any(|hold| hold.access == Access::Shared);
        let mut found = json!({
            "shared": is_shared,
            "threads": holds.iter().map(|hold| hold.track).collect::<BTreeSet<_>>().len(),
            "contended": holds.iter().any(|hold| hold.blocker.is_some()),
            "marks": holds.iter().filter(|hold| hold.mark.is_some()).count(),
        });
        if let Some(name) = &lock.name {
            found["custom_name"] = json!(name);
        }
        for (access, suffix) in
            [(Access::Exclusive, ""), (Access::Shared, "_shared")].into_iter().take(1 + usize::from(is_shared))
        {
            let holds = || holds.iter().filter(|hold| hold.access == access);
            found[format!("wait{suffix}")] = json!(holds().count());
            found[format!("obtain{suffix}")] = json!(holds().filter(|hold| hold.obtained.is_some()).count());
            found[format!("release{suffix}")] = json!(holds().filter(|hold| hold.released).count());
        }
        (&catalog.sites[lock.site].name, found)
    });
    assert_eq!(locks.collect::<Value>(), *wanted);
}

fn check_crash(loaded: &Loaded, wanted: &Value) {
    let catalog = loaded.catalog();
    assert_eq!(catalog.crashes.len(), usize::from(!wanted.is_null()));
    for crash in &catalog.crashes {
        assert_eq!(catalog.tracks[crash.track].name, text(&wanted["thread"]));
        assert!(crash.reason.contains(text(&wanted["message_contains"])), "{}", crash.reason);
        check_stack(loaded, crash.stack, &wanted["stack_contains"]);
    }
}
