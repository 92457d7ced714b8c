//! A program that numbers its zones and tells how far it has got, so that a test knows what a trace must hold.

use std::thread;
use std::time::Duration;

const ZONES_A_LINE: u64 = 20;

/// Prints its pid, and then every millisecond or so how often it has called `zone`, until its stdin ends.
pub fn count(zone: impl Fn(u64)) {
    println!("pid {}", std::process::id());
    let input = thread::spawn(|| std::io::stdin().lines().count());
    for first in (0..).step_by(ZONES_A_LINE as usize).take_while(|_| !input.is_finished()) {
        (first..first + ZONES_A_LINE).for_each(&zone);
        println!("count {}", first + ZONES_A_LINE);
        thread::sleep(Duration::from_millis(1));
    }
}

/// [`count`], through the C API of one release of Tracy's client.
#[macro_export]
macro_rules! count_with_tracy {
    ($client:ident) => {{
        let (name, file) = (c"step".as_ptr(), c"counter".as_ptr());
        let site = Box::new($client::___tracy_source_location_data { name, function: name, file, line: 1, color: 0 });
        let site = &*Box::leak(site);
        // SAFETY: the site and its strings last for good, and the zone is ended once, on its own thread.
        $crate::count(|number| unsafe {
            let zone = $client::___tracy_emit_zone_begin(site, 1);
            $client::___tracy_emit_zone_value(zone, number);
            $client::___tracy_emit_zone_end(zone);
        })
    }};
}
