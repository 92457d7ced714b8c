use kymo_analysis::gc;
use kymo_analysis::resources::collections::{Survival, collections};
use kymo_analysis::resources::locks::locks;
use kymo_analysis::resources::log::{Log, MessageFilter};
use kymo_analysis::resources::memory::{self, Measure, Origin};
use kymo_analysis::resources::trend::trend;
use kymo_ingest::Ingest;
use kymo_model::event::{Collection, Pause};
use kymo_model::system::{Access, Allocation, Lock, MemoryCall};
use kymo_model::{EventSink, Message, PlotId, PoolId, Severity, Sink, Span, SystemSink, TrackId, Value};
use kymo_store::{Selection, Tuning};
use kymo_testkit::{Loaded, Scratch, record};
use proptest::prelude::*;

use crate::go_on;

fn record_in_tiny_pages(write: impl FnOnce(&mut Ingest)) -> Loaded {
    let scratch = Scratch::default();
    let tuning = Tuning { page_rows: 16, leaf_rows: 64, ..Tuning::default() };
    let mut ingest = Ingest::create_tuned(&scratch.path, tuning).unwrap();
    write(&mut ingest);
    ingest.finish().unwrap();
    Loaded::open(&scratch.path)
}

fn spans() -> impl Strategy<Value = Span> {
    prop_oneof![Just(Span::ALL), (0..400i64, 0..300i64).prop_map(|(start, length)| Span::new(start, start + length))]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..Default::default() })]

    /// The threads come one after another, as from a file, so their pages overlap in time.
    #[test]
    fn pages_of_any_length_add_up_to_the_filtered_messages(
        threads in prop::collection::vec(prop::collection::vec((0..9i64, 0..6usize), 0..90), 1..4),
        span in spans(), least in 0..3usize, text in "|7|NO", limit in 1..40usize,
    ) {
        let loaded = record_in_tiny_pages(|ingest| {
            for (tid, steps) in (1..).zip(&threads) {
                let (track, mut time) = (ingest.thread(1, tid), 0);
                for (number, &(step, severity)) in steps.iter().enumerate() {
                    time += step;
                    let (severity, text) = (Severity::ALL[severity], format!("No. {number}").into_bytes());
                    ingest.message(Message { track, time, severity, colour: None, stack: None, text });
                }
            }
        });
        let filter = MessageFilter { text: text.to_lowercase(), severity: Severity::ALL[least] };
        let mut expected = loaded.messages.clone();
        expected.retain(|it| {
            let text = String::from_utf8_lossy(&it.text).to_lowercase();
            span.contains(it.time) && it.severity >= filter.severity && text.contains(&filter.text)
        });
        let log = Log::count(&loaded.trace, Selection::during(span), filter, go_on).unwrap();
        prop_assert_eq!(log.total(), expected.len() as u64);
        let offsets = (0..=log.total()).step_by(limit);
        let mut listed: Vec<_> = offsets.flat_map(|offset| log.rows(&loaded.trace, offset, limit)).collect();
        prop_assert!(listed.is_sorted_by_key(|message| message.time));
        for list in [&mut listed, &mut expected] {
            list.sort_by_key(|message| (message.track, message.text.clone()));
        }
        prop_assert_eq!(listed, expected);
    }

    #[test]
    fn each_measure_of_memory_counts_the_blocks_that_it_says(
        steps in prop::collection::vec((0..24u64, 1..300u64, prop::bool::weighted(0.1)), 1..200), span in spans(),
    ) {
        let loaded = record_in_tiny_pages(|ingest| {
            let (track, pool) = (ingest.thread(1, 1), ingest.pool(1, "heap"));
            for (time, &(address, size, flushes)) in (0..).step_by(3).zip(&steps) {
                let call = MemoryCall { time, track, stack: None };
                if ingest.is_live(pool, address) { ingest.free(pool, address, call) } else { ingest.allocate(pool, address, size, call) }
                if flushes {
                    ingest.flush().unwrap();
                }
            }
        });
        let live = |block: &Allocation, time| {
            i128::from(block.allocated.time <= time && block.freed.is_none_or(|freed| freed.time > time))
        };
        let report = memory::usage(&loaded.trace, span, go_on).unwrap();
        for measure in [Measure::Live, Measure::Growth, Measure::Leaked, Measure::Allocated] {
            let weight = |block: &Allocation| match measure {
                Measure::Live => live(block, span.end),
                Measure::Growth => live(block, span.end) - live(block, span.start - 1),
                Measure::Leaked => (span.contains(block.allocated.time) && block.freed.is_none()).into(),
                Measure::Allocated => span.contains(block.allocated.time).into(),
            };
            for power in 0..10 {
                let key = (PoolId(0), Origin::Unknown(TrackId(0), power));
                let own = || loaded.allocations.iter().filter(|it| it.size.next_power_of_two() == 1 << power);
                let amount = report.get(&key).copied().unwrap_or_default().by(measure);
                prop_assert_eq!(amount.bytes, own().map(|it| weight(it) * i128::from(it.size)).sum::<i128>());
                prop_assert_eq!(i128::from(amount.blocks), own().map(weight).sum::<i128>());
                let largest = memory::largest_blocks(&loaded.trace, (span, measure), key, go_on).unwrap();
                let mut listed: Vec<_> = largest.iter().collect();
                prop_assert!(listed.is_sorted_by(|a, b| a.size >= b.size));
                listed.sort_by_key(|block| block.allocated.time);
                prop_assert_eq!(listed, own().filter(|it| weight(it) != 0).collect::<Vec<_>>());
            }
        }
        for block in loaded.allocations.iter().step_by(9) {
            let found = memory::block_at(&loaded.trace, block.address, block.allocated.time, go_on).unwrap();
            prop_assert_eq!(found, Some(*block));
        }
        prop_assert!(memory::plot_of(loaded.catalog(), PoolId(0)).is_some());
    }

    #[test]
    fn a_trends_peak_is_the_greatest_value_that_held_in_its_span(
        values in prop::collection::vec(0..1000u32, 1..700), span in spans(),
    ) {
        let loaded = record_in_tiny_pages(|ingest| {
            let plot = ingest.plot(1, "heap");
            (0..).zip(&values).for_each(|(time, &value)| ingest.plot_point(plot, time, value.into()));
        });
        let span = span.intersection(Span::new(0, 1000));
        let held = (span.start..=span.end).map(|time| values[(time as usize).min(values.len() - 1)]);
        prop_assert_eq!(trend(&loaded.trace, PlotId(0), span).peak(), held.max().map(f64::from));
    }
}

#[test]
fn locks_are_ranked_by_the_wait_within_the_span_and_name_who_held_them() {
    let loaded = record(|ingest| {
        let (holder, waiter, access) = (ingest.thread(1, 1), ingest.thread(1, 2), Access::Exclusive);
        for (name, start, wait) in [("short", 0, 10), ("long", 100, 50), ("long", 200, 30)] {
            let lock = ingest.add_lock(Lock { name: Some(name.to_owned()), ..Lock::default() });
            ingest.lock_obtain(lock, holder, start, access);
            ingest.lock_wait(lock, waiter, start + 1, access);
            ingest.lock_release(lock, Some(holder), start + 1 + wait, access);
            ingest.lock_obtain(lock, waiter, start + 1 + wait, access);
            ingest.lock_release(lock, Some(waiter), start + 5 + wait, access);
        }
    });
    let report = locks(&loaded.trace, Span::new(0, 221), go_on).unwrap();
    let [long, short] = report.ranked()[..] else { panic!() };
    assert_eq!((long.instances, long.times.waits, long.times.wait_ns, short.times.wait_ns), (2, 2, 70, 10));
    assert_eq!([0, 1].map(|track| long.tracks[&TrackId(track)].caused_ns), [70, 0]);
    assert_eq!(long.worst.iter().map(|hold| hold.asked).collect::<Vec<_>>(), [101, 201]);
    assert_eq!(locks(&loaded.trace, Span::ALL, |_, _: &_| Err("stop")).err(), Some("stop"));
}

#[test]
fn collections_agree_with_the_command_lines_report_and_split_by_generation() {
    let loaded = record(|ingest| {
        let (track, reason) = (ingest.thread(1, 1), ingest.name("full"));
        let [condemned, survived, generation] =
            ["gen2_condemned_bytes", "gen2_survived_bytes", "generation"].map(|key| ingest.name(key));
        for number in 1..=100 {
            let span = Span::new(number * 100_000, number * 100_007);
            let collection = Collection { track, span, reason, pause_ns: 7, condemned_bytes: 80, survived_bytes: 20 };
            let fields = [(condemned, Value::Uint(10)), (survived, Value::Uint(9)), (generation, Value::Int(0))];
            ingest.collection(collection, if number <= 10 { &fields[..2] } else { &fields[2..] });
            ingest.pause(Pause { track, span, kind: reason });
        }
    });
    let (report, printed) =
        (collections(&loaded.trace, 1, Span::ALL, go_on).unwrap(), gc::reports(&loaded.trace, Span::ALL));
    assert_eq!([50, 99].map(|percent| report.pauses.at(percent)), [Some(350), Some(693)]);
    assert_eq!((report.pauses.at(90), &report.least_shares), (printed[0].pause_at(90), &printed[0].least_shares));
    assert_eq!(report.generations[&2], Survival { collections: 10, condemned_bytes: 100, survived_bytes: 90 });
    assert_eq!((report.generations[&0].collections, report.whole.mortality()), (90, Some(0.75)));
}
