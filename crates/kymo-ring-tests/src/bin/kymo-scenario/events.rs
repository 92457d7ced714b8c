//! What one thread can say.

use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use kymo::raw::Site;
use kymo::{PlotStyle, PlotUnit, Severity};

use crate::{Scenarios, pause};

pub const SCENARIOS: Scenarios = &[
    ("zones", zones),
    ("notes", notes),
    ("instants", instants),
    ("timed", timed),
    ("long-text", long_text),
    ("formatters", formatters),
    ("many-sites", many_sites),
    ("recursion", || recurse(5_000)),
    ("quiet", quiet),
    ("flood", flood),
];

#[kymo::profile]
fn profiled() -> u32 {
    #![allow(unused_mut)]
    let mut closure = || {
        kymo::zone!("in closure");
    };
    closure();
    7
}

#[kymo::profile("renamed", input = input)]
fn profiled_with_name<T>(input: u32, _: T) {}

fn zones() {
    kymo::zone!("outer", colour: 0x102030);
    profiled_with_name(profiled(), ());
    for name in ["a.lua", "b.lua", "a.lua"] {
        kymo::zone!(format_args!("script {name}"));
    }
    let first = kymo::zone_guard!(String::from("first"));
    let second = kymo::zone_guard!(String::from("second"));
    kymo::note!(first, late = true);
    drop(first);
    std::thread::sleep(Duration::from_millis(1));
    drop(second);
}

fn notes() {
    let owned = String::from("text");
    kymo::zone!(
        "noted",
        int = i64::MIN,
        uint = u64::MAX,
        float = 1.5f32,
        yes = true,
        string = owned,
        path = Path::new("/a/b"),
        pointer = 0x1234 as *const u8,
        shown = %format_args!("{}!", 3),
        debugged = ?Some(owned.len()),
        text: "one",
        text: 2,
        label: owned,
        tint: 0xabcdef,
    );
}

fn instants() {
    for value in [1.0, f64::NAN, f64::INFINITY, 2.0] {
        kymo::frame!();
        kymo::plot!("plain", value);
    }
    kymo::frame!("audio");
    kymo::frame!("audio");
    kymo::frame_begin!("load");
    kymo::frame_end!("load");
    kymo::plot!(format_args!("heap {}", 1), 4096usize, style: PlotStyle::new(PlotUnit::Bytes).stepped().colour(0));
    let name = "harbour";
    kymo::message!("loaded {name}");
    kymo::message!(severity: Severity::Fatal, colour: 0xff0000, "{} left", 0);
    kymo::message!(colour: 0x00ff00, text: b"caf\xe9");
}

/// Brackets a zone from inside and outside with the OS's clock.
fn timed() {
    kymo::zone!("start");
    let before = Instant::now();
    let zone = kymo::zone_guard!("timed");
    let begun = Instant::now();
    std::thread::sleep(Duration::from_millis(50));
    let inside = begun.elapsed();
    drop(zone);
    println!("{} {}", inside.as_nanos(), before.elapsed().as_nanos());
}

fn long_text() {
    let text = format!("{}é{}", "a".repeat(65_534), "z".repeat(4_464));
    kymo::zone!(text, field = text);
    kymo::message!("{text}");
    kymo::message!(text: vec![0xff; 17 << 20]);
    kymo::message!("");
}

struct Instrumented;

impl fmt::Display for Instrumented {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&"<".repeat(300))?;
        kymo::zone!("formatting", text: "i".repeat(300));
        f.write_str(&">".repeat(300))
    }
}

fn formatters() {
    kymo::zone!("outer", value = %Instrumented);
    kymo::message!("{Instrumented}");
    let failing = fmt::from_fn(|_| std::panic::resume_unwind(Box::new(())));
    let outcome = std::panic::catch_unwind(|| kymo::message!("{:300}{failing}", "cut short"));
    kymo::message!("panicked: {}", outcome.is_err());
}

/// More static sites than the ring's table holds, and as many run-time names. Each is used twice.
fn many_sites() {
    let site = |number| Site::new(format!("static {number}").leak(), "generated", file!(), number, None);
    let sites: Vec<Site> = (0..100_000).map(site).collect();
    for (number, site) in sites.iter().enumerate().chain(sites.iter().enumerate()) {
        kymo::zone!(format_args!("dynamic {number}"));
        drop(site.begin());
    }
}

#[kymo::profile]
fn recurse(levels: u32) {
    if levels > 1 {
        recurse(levels - 1);
    }
}

fn quiet() {
    kymo::zone!("outer");
    drop(kymo::zone_guard!("before"));
    pause("idle");
    kymo::zone!("after");
}

/// Writes more than the ring holds.
fn flood() {
    kymo::zone!("across");
    pause("ready");
    println!("flooding");
    for _ in 0..10 {
        kymo::zone!("step");
        for _ in 0..1_000 {
            kymo::zone!("filler", text: [b'x'; 4_000]);
        }
    }
    pause("flooded");
    kymo::zone!("after");
}
