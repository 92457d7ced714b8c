//! With no recorder, or without the feature `enable`, every form of every macro compiles quietly and does nothing.

#![deny(warnings)]

use kymo::{PlotStyle, PlotUnit, Severity};

fn never<T>() -> T {
    panic!("an argument was evaluated")
}

#[kymo::profile("named", unused = only_for_the_zone)]
fn profiled(only_for_the_zone: u32) -> &'static str {
    "result"
}

macro_rules! declare {
    ($name:ident $body:block) => {
        #[kymo::profile]
        fn $name() -> u32 $body
    };
}
declare!(from_a_macro { 3 });

#[test]
fn no_argument_is_evaluated() {
    assert!(!kymo::is_recording());
    kymo::zone!("a", colour: 1, n = never::<u8>(), s = %never::<u8>(), d = ?never::<u8>(), tint: never());
    let zone = kymo::zone_guard!(never::<String>(), text: never::<&str>(), label: never::<&str>(),);
    kymo::note!(zone, n = never::<f32>());
    kymo::frame!(never::<&str>());
    kymo::frame_begin!(never::<&str>());
    kymo::frame_end!(never::<&str>());
    kymo::plot!("p", never::<usize>(), style: PlotStyle::new(never::<PlotUnit>()));
    kymo::message!(severity: never::<Severity>(), colour: never(), "{}", never::<u8>());
    kymo::message!(stack: true, "{}", never::<u8>());
    kymo::event!("a.b", n = never::<u8>());
    kymo::debug_event!("c", category: "d");
    let span = kymo::span!("s", n = never::<u8>(), stack: never::<bool>());
    drop(kymo::task!("t", async {}, n = never::<u8>()));
    assert!(!zone.is_recording() && !span.is_recording());
}

#[test]
fn a_profiled_function_keeps_its_result() {
    assert_eq!((profiled(1), from_a_macro()), ("result", 3));
}

#[test]
#[cfg(not(feature = "enable"))]
fn locks_are_no_larger_than_those_of_std() {
    use std::sync;

    assert_eq!(size_of::<kymo::Mutex<u8>>(), size_of::<sync::Mutex<u8>>());
    assert_eq!(size_of::<kymo::RwLockReadGuard<'_, u8>>(), size_of::<sync::RwLockReadGuard<'_, u8>>());
}
