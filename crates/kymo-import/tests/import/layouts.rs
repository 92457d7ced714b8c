//! What the corpus lacks, in files made for the purpose.

use kymo_model::code::BlobKind;
use kymo_model::system::ThreadState;
use kymo_model::{PlotUnit, Span, ZoneStatus};
use kymo_testkit::Loaded;

use crate::load_bytes;
use crate::writer::{Bytes, File, LAST_TIME, PID, begin, location, packed, stored_until, words};

fn load(file: &File) -> Loaded {
    load_bytes(&file.bytes()).unwrap()
}

fn named(texts: &[&str]) -> File {
    File::default().strings(texts.iter()).sites(1, 1)
}

/// A zone for each site, one after another.
fn flat(sites: impl Iterator<Item = i64>) -> Bytes {
    sites.fold(Bytes::default(), |tree, site| begin(tree, site, 1, 0, 0).words(&[1]))
}

#[test]
fn sites_beyond_tracys_limit_share_one_and_the_rest_keep_theirs() {
    // As in a real file, the list of counts has stray entries beyond its length.
    let counts =
        [9, 0].into_iter().chain(1..=32_765).fold(words(&[32_765]), |list, code| list.add(2, &[code]).words(&[1]));
    let file = named(&["site"]).sites(32_768, 32_765).with("counts", counts.words(&[0]));
    let loaded = load(&file.thread(3, &flat([1, 32_765, 32_767].into_iter())));
    let sites = loaded.zones.iter().map(|zone| (zone.name.as_str(), loaded.catalog().sites[zone.site].line));
    assert_eq!(sites.collect::<Vec<_>>(), [("site", 1), ("site", 32_765), ("(sites beyond Tracy's limit)", 0)]);
    assert_eq!(loaded.anomaly_counts(), [("sites_merged", 1)]);
}

#[test]
fn codes_that_an_older_tracy_let_wrap_keep_their_sites() {
    let file = named(&["site"]).sites(40_000, 40_000).with("inline sites", words(&[1]).raw(&location(7).0));
    let loaded = load(&file.thread(40_001, &flat((1..=40_000).chain([-1]))));
    assert!(loaded.zones.iter().map(|zone| loaded.catalog().sites[zone.site].line).eq((1..=40_000).chain([7])));
    assert_eq!(loaded.anomaly_counts(), []);
}

#[test]
fn sites_that_the_program_never_described_stay_apart() {
    let sites = words(&[2, 0xA0]).zeros(35).words(&[0xB0]).zeros(35).words(&[3, 0, 0xA0, 0xB0]);
    let loaded = load(&File::default().with("static sites", sites).thread(2, &flat(1..=2)));
    assert_eq!(loaded.zones.iter().map(|zone| &zone.name).collect::<Vec<_>>(), ["<unknown 0xa0>", "<unknown 0xb0>"]);
    assert_eq!(loaded.anomaly_counts(), [("unresolved_name", 2)]);
}

#[test]
fn any_depth_of_nesting_is_read() {
    let tree = (0..200_000).rev().fold(Bytes::default(), |tree, inside| begin(tree, 1, 1, 0, inside.min(1)));
    let loaded = load(&named(&["deep"]).thread(1, &tree.words(&vec![1; 200_000])));
    assert_eq!((loaded.zones.len(), loaded.zones[0].end), (65_535, 400_000));
    assert_eq!(loaded.anomaly_counts(), [("too_deep", 200_000 - 65_535)]);
}

#[test]
fn a_zone_that_never_ended_lasts_until_the_last_event() {
    let loaded = load(&named(&["open"]).thread(1, &begin(Bytes::default(), 1, 10, 0, 0).words(&[-11])));
    assert_eq!((loaded.zone("open").status, loaded.zone("open").end), (ZoneStatus::Unfinished, LAST_TIME));
}

#[test]
fn texts_and_notes_too_large_for_memory_reach_their_zones() {
    const COUNT: i64 = 200_000;
    let text = |number: i64| format!("text {number}\n{number} [0x{number:x}]");
    let extras = (1..=COUNT).fold(words(&[COUNT + 1]).zeros(12), |list, text| list.add(3, &[0, text, 0, 0]));
    let tree = (1..=COUNT).rev().fold(Bytes::default(), |tree, extra| begin(tree, 1, 1, extra, 0).words(&[1]));
    let file = File::default().strings((0..COUNT as i32).map(|number| text(number.into()))).sites(1, 1);
    let loaded = load_bytes(&packed(&file.with("extras", extras).thread(COUNT, &tree).body(), 255)).unwrap();
    assert_eq!(loaded.zones.len(), COUNT as usize);
    for (number, zone) in loaded.zones.iter().rev().enumerate() {
        assert_eq!(zone.text, Some(format!("text {number}")));
        assert_eq!(zone.fields, [("value".to_owned(), number.to_string())]);
    }
}

#[test]
fn frames_lie_between_marks_with_images_after_a_dictionary() {
    let entries = |list: Bytes, entries: &[(i64, i64)]| {
        entries.iter().fold(list.add(1, &[1]).words(&[entries.len() as i64]), |list, &(step, image)| {
            list.words(&[step]).add(4, &[image])
        })
    };
    let default = entries(words(&[2, 0]), &[(0, -1), (5, -1), (5, -1), (10, 0), (10, -1), (10, -1)]);
    let frames = entries(default.words(&[i64::MIN]), &[(7, -1), (16, -1)]);
    let images = Bytes::default().add(4, &[3]).raw(b"abc").words(&[1]).add(2, &[4, 4]).add(1, &[1]).raw(b"8 bytes.");
    let mut file = File::default().with("frames", frames).with("images", images);
    for (is_on_demand, starts) in [(false, &[10, 20, 30][..]), (true, &[20, 30])] {
        file.is_on_demand = is_on_demand;
        let loaded = load(&file);
        assert_eq!(loaded.frames_of("frame").iter().map(|frame| frame.start).collect::<Vec<_>>(), starts);
        assert_eq!(loaded.frames_of("vsync 0").iter().map(|frame| frame.end).collect::<Vec<_>>(), [23]);
        let image = &loaded.images[0];
        assert_eq!((image.number, image.size, image.flipped, &image.dxt1[..]), (1, (4, 4), true, &b"8 bytes."[..]));
    }
}

#[test]
fn gpu_zones_have_a_queue_for_each_thread_and_the_latest_use_of_a_query_has_its_notes() {
    let zone = |list: Bytes, cpu: i64, gpu: i64, length: i64| {
        list.words(&[cpu, gpu]).add(2, &[1]).zeros(5).words(&[0, 1, length]).add(2, &[9])
    };
    let context = words(&[0, 0, 1, 0]).zeros(13).add(1, &[2]).zeros(11).words(&[1, 4]).add(3, &[2]).words(&[2]);
    let context = zone(context.words(&[6, 1]), 50, 500, 10);
    let context = zone(zone(context.words(&[5, 2]), 10, 100, 10), 9, -111, 0);
    let gpu = context.words(&[1]).add(2, &[9]).words(&[1, 4, 2.5f64.to_bits() as i64]);
    let loaded = load(&named(&["draw", "waves"]).with("gpu", gpu));
    let zones = loaded
        .zones
        .iter()
        .map(|zone| (zone.track.as_str(), zone.start, zone.submitted.unwrap().1, zone.fields.clone()));
    let waves = vec![("waves".to_owned(), "2.5".to_owned())];
    assert_eq!(
        zones.collect::<Vec<_>>(),
        [("Vulkan context 0", 100, 10, vec![]), ("Vulkan context 0 (thread 6)", 500, 50, waves)]
    );
    assert_eq!(loaded.anomaly_counts(), [("untimed_gpu_zone", 1)]);
}

#[test]
fn an_address_is_freed_before_it_is_used_again_at_the_same_time() {
    let block = |list: Bytes, address: i64, step: i64, lifetime: i64| {
        list.words(&[address, 8]).zeros(6).words(&[step, lifetime]).zeros(4)
    };
    let blocks = [(1, 10, 50), (2, 10, 10), (2, 10, 0), (2, 0, -1), (1, 30, 5)];
    let pools = blocks
        .iter()
        .fold(words(&[1, 5, 0, 5, 1, 4]), |list, &(address, step, lifetime)| block(list, address, step, lifetime));
    let loaded = load(&File::default().with("pools", pools.zeros(32)));
    let mut lives: Vec<_> =
        loaded.allocations.iter().map(|block| (block.allocated.time, block.freed.map(|free| free.time))).collect();
    lives.sort();
    assert_eq!(lives, [(10, Some(60)), (20, Some(30)), (30, None), (30, Some(30)), (60, Some(65))]);
    assert_eq!(loaded.anomaly_counts(), []);
}

#[test]
fn stacks_mix_scripts_inlined_functions_and_the_kernel() {
    let (kernel, script) = (0xFFFF_FFFF_8100_0000_u64, 1 << 62);
    let key = (kernel << 2 >> 2) as i64;
    let line = |list: Bytes, function: i64| list.add(3, &[function, 0]).add(4, &[function]).words(&[0x100]);
    let stacks = words(&[2]).add(2, &[1]).words(&[5]).add(2, &[2]).words(&[script, key, 2]);
    let stacks = line(stacks.words(&[script]).add(1, &[1]).zeros(3), 2);
    let stacks = line(line(stacks.words(&[key]).add(1, &[2]).zeros(3), 3), 4);
    let symbols = words(&[1, 0, 1, 0x100]).add(3, &[4]).zeros(21);
    let file = named(&["zone", "script", "inlined", "real"])
        .with("extras", words(&[2]).zeros(12).add(3, &[2, 0, 0, 0]))
        .thread(1, &begin(Bytes::default(), 1, 1, 1, 0).words(&[1]))
        .with("stacks", stacks)
        .with("symbols", symbols)
        .with("machine code", words(&[1, 0x100]).add(4, &[1]).raw(&[0xC3]).zeros(8))
        .with("hardware samples", words(&[1, kernel as i64, 0, 0, 0, 2, 40, 2, 0, 0]));
    let loaded = load(&file);
    let catalog = loaded.catalog();
    assert_eq!(loaded.functions(loaded.zone("zone").stack.unwrap()), ["script", "inlined", "real"]);
    let samples = loaded.hardware_samples.iter();
    let samples =
        samples.map(|sample| (catalog.names[sample.counter].as_str(), sample.time, catalog.code[sample.code].address));
    assert_eq!(samples.collect::<Vec<_>>(), [("cache-misses", 40, kernel), ("cache-misses", 42, kernel)]);
    assert_eq!(catalog.code.len(), 2);
    let code = &loaded.blobs[0];
    assert_eq!(
        (code.kind, code.name.as_str(), code.address, &code.bytes[..]),
        (BlobKind::MachineCode, "real", 0x100, &[0xC3][..])
    );
}

#[test]
fn a_stay_that_a_thread_and_a_core_both_list_is_stored_once() {
    let own = words(&[1, 5, 2, 15, 15, 10]).add(1, &[1, 6, 5]).zeros(8).add(1, &[0]);
    let woken_only = own.words(&[5, 0, -46]).add(1, &[0, -2, -1]).zeros(9);
    let first_core = woken_only.words(&[3, 2, 10, -11]).add(2, &[2]).words(&[21, -21]).add(2, &[2]);
    let cores = first_core.words(&[1, 30, 10]).add(2, &[1]).zeros(254 * 8).words(&[1, 5, PID as i64, 0]);
    let file = File::default().with("thread tables", words(&[0, 3, 0, 5, 9])).with("scheduling", cores);
    let loaded = load(&file);
    let stays = loaded.stays.iter().map(|stay| (stay.cpu, stay.tid, stay.span, stay.end_state));
    let expected = [
        (0, 9, Span::new(10, 20), ThreadState::Unknown),
        (0, 9, Span::new(20, LAST_TIME), ThreadState::Unknown),
        (1, 5, Span::new(30, 40), ThreadState::Sleeping),
    ];
    assert_eq!(stays.collect::<Vec<_>>(), expected);
    let (reason, wakeup) = (loaded.stays[2].wait_reason.unwrap(), loaded.stays[2].wakeup.unwrap());
    assert_eq!((loaded.catalog().names[reason].as_str(), wakeup.time, wakeup.waker), ("UserRequest", 15, Some(9)));
    assert_eq!(loaded.anomaly_counts(), [("missed_switch", 1)]);

    // Without the cores' lists, the thread's own still gives its stay.
    let cut = load_bytes(&stored_until(&file.body(), file.body().len() - 256 * 8 - 150)).unwrap();
    assert_eq!(cut.stays.iter().map(|stay| (stay.tid, stay.span)).collect::<Vec<_>>(), [(5, Span::new(30, 40))]);
}

#[test]
fn a_sample_at_a_switch_is_stored_once_even_out_of_order() {
    let list = |thread: Bytes, steps: &[i64]| {
        steps.iter().fold(thread.words(&[steps.len() as i64]), |list, &step| list.words(&[step]).add(3, &[1]))
    };
    let threads = list(list(words(&[0, 0, 1, 5]).zeros(21 + 4 + 8), &[40, -20]), &[10, 10, 10, 10]);
    let loaded =
        load(&File::default().with("threads", threads).with("stacks", words(&[1]).add(2, &[1]).words(&[7, 0])));
    let samples = loaded.samples.iter().map(|sample| (sample.time, sample.blocking));
    assert_eq!(samples.collect::<Vec<_>>(), [(10, false), (20, true), (30, false), (40, true)]);
}

#[test]
fn power_has_a_plot_in_watts() {
    let plots = words(&[1]).add(1, &[3, 3, 0, 1]).zeros(4).words(&[0xABC, 0, 0, 0, 1, 10, 4.5f64.to_bits() as i64]);
    let loaded = load(&named(&["package-0"]).with("literals", words(&[1, 0xABC, 1])).with("plots", plots));
    assert_eq!(loaded.values_of("Power: package-0"), [4.5]);
    assert_eq!(loaded.catalog().plots[loaded.points[0].plot].style.unit, PlotUnit::Watts);
}

#[test]
fn a_file_of_tracy_0_9_is_read() {
    let body = File::default().with("source files", words(&[1]).add(4, &[1]).raw(b"a").add(4, &[1]).raw(b"b")).body();
    // It has the timer's delay, and lacks the on-demand flag and the sections, all of which are zeros here.
    let old = [b"tracy\0\x09\x01", &[0; 8][..], &body[8..73], &body[73 + 1 + 16..]].concat();
    let loaded = load_bytes(&packed(&old, 1)).unwrap();
    assert_eq!((loaded.blobs[0].name.as_str(), loaded.anomaly_counts()), ("a", vec![]));
}
