//! kymo-tracing. Most programs run twice: under the layer, and then under the subscriber.

use std::fmt;
use std::sync::Barrier;
use std::thread;

use kymo_model::ZoneStatus;
use kymo_testkit::Loaded;
use tracing::field::Empty;
use tracing::{Dispatch, Span, debug, debug_span, dispatcher, error, info, info_span, trace, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::recorded::{faults, outline, recorded};
use crate::{fields, messages};

fn under_both(filter: &str, program: impl Fn()) {
    let filter: Targets = filter.parse().unwrap();
    let layered = tracing_subscriber::registry().with(kymo_tracing::Layer::new().with_filter(filter.clone()));
    for dispatch in [Dispatch::new(layered), Dispatch::new(kymo_tracing::Subscriber::with_filter(filter))] {
        dispatcher::with_default(&dispatch, &program);
    }
}

fn twice<T: Clone>(once: &[T]) -> Vec<T> {
    [once, once].concat()
}

fn fields_of(trace: &Loaded, name: &str) -> Vec<String> {
    trace.zones_named(name).iter().map(|zone| fields(&zone.fields)).collect()
}

#[test]
fn spans_are_zones_with_their_fields() {
    let trace = recorded(|| {
        under_both("trace", || {
            let _outer =
                info_span!("outer", int = -3, big = u64::MAX, huge = u128::MAX, half = 0.5, yes = true).entered();
            debug_span!("inner", text = "é", shown = %1, debugged = ?Some("a"), never = Empty).in_scope(|| {});
        })
    });
    assert_eq!((outline(&trace), faults(&trace)), (twice(&[("outer", 0), ("inner", 1)]), vec![]));
    let outer = format!("big={} half=0.5 huge={} int=-3 yes=true", u64::MAX, u128::MAX);
    assert_eq!(fields_of(&trace, "outer"), twice(&[outer]));
    assert_eq!(fields_of(&trace, "inner"), twice(&["debugged=Some(\"a\") shown=1 text=é"]));
    let site = &trace.catalog().sites[trace.zones[0].site];
    assert_eq!((site.function.as_str(), site.file.as_str()), (module_path!(), file!()));
}

#[test]
fn a_late_field_is_on_its_own_span() {
    let trace = recorded(|| {
        under_both("trace", || {
            let step = || info_span!("step", result = Empty);
            let outer = step().entered();
            step().in_scope(|| {
                outer.record("result", "outer");
                Span::current().record("result", "first").record("result", "inner");
            });
            drop(outer);

            let span = info_span!("remote", result = Empty);
            span.in_scope(|| thread::scope(|scope| drop(scope.spawn(|| _ = span.record("result", 7)))));
            span.in_scope(|| {});
            span.record("result", 8);
        })
    });
    assert_eq!(fields_of(&trace, "step"), twice(&["result=outer", "result=inner"]));
    assert_eq!(fields_of(&trace, "remote"), ["result=7"; 4]);
    assert_eq!(messages(&trace), ["info adapters::spans: remote closed result=8"; 2]);
}

#[test]
fn a_span_is_entered_many_times_on_many_threads() {
    let trace = recorded(|| {
        under_both("trace", || {
            // More than there are shards.
            let spans: Vec<_> = (0..1500).map(|number| info_span!("shared", number)).collect();
            let start = Barrier::new(3);
            thread::scope(|scope| {
                for _ in 0..3 {
                    let (spans, start) = (spans.clone(), &start);
                    scope.spawn(move || {
                        start.wait();
                        spans.iter().for_each(|span| span.in_scope(|| span.in_scope(|| {})));
                    });
                }
            });
        })
    });
    let one_thread = (0..1500).flat_map(|number| [0, 1].map(|depth| (format!("number={number}"), depth)));
    let found = trace.zones.iter().map(|zone| (fields(&zone.fields), zone.depth));
    assert!(found.eq(one_thread.cycle().take(6 * 3000)));
    assert_eq!(faults(&trace), []);
}

#[test]
fn guards_that_are_dropped_out_of_turn_do_not_swallow_later_zones() {
    let trace = recorded(|| {
        under_both("trace", || {
            let (first, second) = (info_span!("first").entered(), info_span!("second").entered());
            drop((first, second));
            let span = info_span!("moved");
            let guard = span.enter();
            thread::scope(|scope| drop(scope.spawn(|| drop(guard))));
            info_span!("later").in_scope(|| {});
        })
    });
    assert!(trace.zones.len() >= 8 && trace.zones.iter().all(|zone| zone.status != ZoneStatus::Unfinished));
    assert_eq!(trace.zones_named("later").iter().map(|zone| zone.depth).collect::<Vec<_>>(), [0, 0]);
}

#[test]
fn events_and_log_records_are_filtered_messages() {
    let trace = recorded(|| {
        tracing_log::LogTracer::init().unwrap();
        under_both("debug,noisy=error", || {
            trace!("too fine");
            debug!(target: "disk", bytes = 512, path = "a.png", "read {}", 1);
            info!(target: "disk", only = ?[1, 2]);
            warn!(target: "noisy::part", "left out");
            error!(target: "noisy::part", "kept");
            info_span!(target: "noisy", "left out").in_scope(|| {});
            log::warn!(target: "old", "from {}", "log");
            log::warn!(target: "noisy", "left out");
        })
    });
    let once = [
        "debug disk: read 1 bytes=512 path=a.png",
        "info disk: only=[1, 2]",
        "error noisy::part: kept",
        "warning old: from log",
    ];
    assert_eq!(messages(&trace), twice(&once));
    assert_eq!(outline(&trace), []);
}

#[test]
fn bevys_systems_and_frames_are_recognised() {
    let trace = recorded(|| {
        under_both("trace", || {
            let system = |name: &str| info_span!(target: "bevy_ecs::system", parent: None, "system", name);
            let systems = ["game::fall", "game::draw"].map(system);
            for _ in 0..3 {
                info!(message = "finished frame", tracy.frame_mark = true);
                let _schedule = info_span!(target: "bevy_ecs::schedule", "schedule", name = %"Update").entered();
                systems.iter().for_each(|span| span.in_scope(|| {}));
                info_span!("system", name = "not Bevy's").in_scope(|| {});
            }
        })
    });
    assert_eq!(
        outline(&trace),
        [("schedule Update", 0), ("game::fall", 1), ("game::draw", 1), ("system", 1)].repeat(6)
    );
    assert_eq!((trace.frames.len(), trace.messages.len()), (5, 0));
}

#[test]
fn a_formatter_may_make_spans_or_fail() {
    struct Busy;
    impl fmt::Debug for Busy {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            info_span!("formatting", number = 1).in_scope(|| f.write_str("half")).and(Err(fmt::Error))
        }
    }
    let trace = recorded(|| {
        kymo_tracing::Subscriber::new().init();
        info_span!("busy", early = ?Busy, late = Empty).entered().record("late", tracing::field::debug(Busy));
    });
    assert_eq!(outline(&trace), [("formatting", 0), ("busy", 0), ("formatting", 1)]);
    assert_eq!(fields_of(&trace, "busy"), ["early=half late=half"]);
}

#[test]
fn without_a_recorder_the_subscriber_disables_everything() {
    let _default = kymo_tracing::Subscriber::new().set_default();
    assert_eq!(info_span!("off").is_disabled(), !kymo::is_recording());
}
