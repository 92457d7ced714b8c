//! The item at a spot, in each table, and the counts of the tables beside zones.

use kymo_analysis::*;
use kymo_model::code::{Blob, BlobKind};
use kymo_model::rows::FrameImage;
use kymo_model::system::*;
use kymo_model::*;
use kymo_testkit::{record, site};

fn spot(row: u32, start: Time, end: Time) -> Spot {
    Spot { key: 0, row, span: Span::new(start, end) }
}

#[test]
fn a_long_neighbour_hides_no_short_zone() {
    let loaded = record(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "step"));
        for (start, end) in [(0, 1000), (1000, 1000), (1000, 1001), (1001, 1004), (1004, 9000)] {
            sink.begin(track, start, site);
            sink.end(track, end);
        }
    });
    let ordinal = |start, end| zone_at(&loaded.trace, spot(0, start, end)).map(|zone| zone.id.ordinal);
    assert_eq!([ordinal(1000, 1000), ordinal(1000, 1001), ordinal(999, 1005)], [Some(1), Some(2), Some(3)]);
    assert_eq!([ordinal(1004, 5000), ordinal(9001, 9002)], [Some(4), None]);
}

#[test]
fn waits_and_nested_holds_are_each_found_in_their_lane() {
    let loaded = record(|sink| {
        let (waiter, holder, access) = (sink.thread(1, 1), sink.thread(1, 2), Access::Exclusive);
        let [outer, inner] = [(); 2].map(|()| sink.add_lock(Lock::default()));
        sink.lock_obtain(inner, holder, 0, access);
        sink.lock_obtain(outer, waiter, 10, access);
        sink.lock_wait(inner, waiter, 20, access);
        sink.lock_release(inner, Some(holder), 50, access);
        sink.lock_obtain(inner, waiter, 50, access);
        sink.lock_release(inner, Some(waiter), 60, access);
        sink.lock_release(outer, Some(waiter), 90, access);
    });
    let lock = |spot| row_at::<LockHold>(&loaded.trace, spot).map(|hold| hold.lock.0);
    assert_eq!([spot(0, 0, 90), spot(1, 50, 60), spot(1, 10, 90)].map(lock), [Some(1), Some(1), Some(0)]);
    let counts: Vec<_> = overview(&loaded.trace).tracks.iter().map(|it| (it.lock_holds, it.lock_waits)).collect();
    assert_eq!(counts, [(2, 1), (1, 0)]);
}

#[test]
fn the_longest_of_many_stays_is_found_and_every_kind_is_counted() {
    const ROWS: u64 = 200_000;
    let loaded = record(|sink| {
        let (track, counter, code) = (sink.thread(1, 1), sink.name("cycles"), sink.code(1, 0x10).0);
        let stack = sink.stack(&[code]).unwrap();
        for tid in 0..ROWS {
            let time = tid as Time * 100;
            let span = Span::new(time, time + if tid == 123_456 { 99 } else { 10 + time % 61 });
            sink.stay(CoreStay {
                cpu: 5,
                tid,
                span,
                end_state: ThreadState::Runnable,
                wait_reason: None,
                wakeup: None,
            });
            sink.sample(Sample { track, time, stack, blocking: tid % 4 == 3 });
        }
        sink.hardware_sample(HardwareSample { counter, time: 0, code });
        for kind in [BlobKind::Source, BlobKind::Source, BlobKind::MachineCode] {
            sink.blob(Blob { kind, name: String::new(), address: 0, bytes: vec![0; 10] });
        }
    });
    let trace = &loaded.trace;
    assert_eq!(row_at::<CoreStay>(trace, Spot { key: 5, row: 0, span: Span::ALL }).unwrap().tid, 123_456);
    assert!(row_at::<Sample>(trace, Spot { key: 0, row: 1, span: Span::ALL }).unwrap().blocking);

    let Overview { tracks, cpus, counters, .. } = overview(trace);
    assert_eq!((tracks[0].samples, cpus), (ROWS, vec![CpuOverview { cpu: 5, stays: ROWS }]));
    assert_eq!(
        counters.iter().map(|it| (&*trace.catalog().names[it.name], it.samples)).collect::<Vec<_>>(),
        [("cycles", 1)]
    );
    assert_eq!(embedded(trace), Embedded { source_files: 2, functions: 1, bytes: 30 });
}

#[test]
fn images_are_cropped_and_flipped_and_their_sizes_are_not_trusted() {
    const RED: [u8; 4] = [255, 0, 0, 255];
    const BLUE: [u8; 4] = [0, 0, 255, 255];
    let red_then_blue = [[0, 0xf8, 0, 0, 0, 0, 0, 0], [0x1f, 0, 0, 0, 0, 0, 0, 0]].concat();
    let shapes = [((5, 1), false), ((1, 5), true), ((5, 5), false), ((0, 4), false), ((u32::MAX, u32::MAX), false)];
    let loaded = record(|sink| {
        let set = sink.frame_set(1, FrameSet::DEFAULT);
        for (number, (size, flipped)) in (0..).zip(shapes) {
            sink.frame_image(FrameImage { set, number, size, flipped, dxt1: red_then_blue.clone() });
        }
    });
    let pixels = |number| frame_image(&loaded.trace, FrameSetId(0), number).map(|bitmap| bitmap.rgba);
    assert_eq!(pixels(0), Some([RED, RED, RED, RED, BLUE].concat()));
    assert_eq!(pixels(1), Some([BLUE, RED, RED, RED, RED].concat()));
    assert_eq!([2, 3, 4, 5, u64::MAX].map(pixels), [const { None }; 5]);
    assert_eq!(overview(&loaded.trace).frame_sets[0].images, 5);
}
