//! The tables of events, flows, collections and turns.

use kymo_model::event::*;
use kymo_model::system::{Switch, ThreadState};
use kymo_model::*;
use kymo_testkit::{record, site};

use crate::rows;

#[test]
fn events_show_their_fields_and_labelled_addresses() {
    let loaded = record(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "alloc"));
        let [pool, size, name, category] = ["pool", "size", "Control", "memory"].map(|name| sink.name(name));
        for time in [5, 15] {
            let event = Event { track, time, site, category: Some(category), scope: Scope::Thread };
            sink.event(event, &[(pool, Value::Pointer(0x40)), (size, Value::Uint(8))]);
        }
        sink.label_address(1, 0x40, 10, name);
    });
    let query = "SELECT name, category, ts_ns, field(fields, 'pool'), field_int(fields, 'pool') FROM events ORDER BY 3";
    assert_eq!(rows(&loaded.trace, query), ["alloc|memory|5|0x40|64", "alloc|memory|15|Control (0x40)|64"]);
}

#[test]
fn flows_join_zones_and_collections_have_pauses() {
    let loaded = record(|sink| {
        for (tid, name, step) in [(1, "send", FlowStep::Begin), (2, "receive", FlowStep::End)] {
            let (track, site, time) = (sink.thread(1, tid), site(sink, name), 10 * tid as i64);
            sink.begin(track, time, site);
            sink.flow(Key { space: 0, id: 7 }, step, sink.open_zone(track).unwrap(), time + 1);
            sink.end(track, time + 5);
        }
        let (track, reason, span) = (sink.thread(1, 1), sink.name("full"), Span::new(30, 40));
        sink.collection(Collection { track, span, reason, pause_ns: 4, condemned_bytes: 9, survived_bytes: 2 }, &[]);
        sink.pause(Pause { track, span: Span::new(31, 35), kind: reason });
    });
    let query = "SELECT a.name, b.name, to_ns - from_ns FROM flows, zones a, zones b WHERE a.id = from_zone_id AND b.id = to_zone_id";
    assert_eq!(rows(&loaded.trace, query), ["send|receive|10"]);
    let query = "SELECT start_ns, dur_ns, reason, pause_ns, condemned_bytes, survived_bytes FROM collections";
    assert_eq!(rows(&loaded.trace, query), ["30|10|full|4|9|2"]);
    assert_eq!(rows(&loaded.trace, "SELECT start_ns, dur_ns, kind FROM pauses"), ["31|4|full"]);
}

#[test]
fn a_zone_knows_its_time_on_a_core() {
    let loaded = record(|sink| {
        let (track, site) = (sink.thread(1, 1), site(sink, "work"));
        for (start, end) in [(-5, 2), (5, 900_000_050)] {
            sink.begin(track, start, site);
            sink.end(track, end);
        }
        let switch =
            |time, from, to| Switch { cpu: 0, time, from, state: ThreadState::Sleeping, wait_reason: None, to };
        sink.switch(switch(0, None, Some(1)));
        sink.switch(switch(10, Some(1), None));
        sink.wakeup_by(1, 900_000_000, Some(2));
        sink.switch(switch(900_000_020, None, Some(1)));
    });
    assert_eq!(rows(&loaded.trace, "SELECT on_cpu_ns FROM zones ORDER BY id"), ["NULL", "35"]);
    let query = "SELECT blocked_ns, runnable_ns, running_ns, waker_tid FROM turns ORDER BY start_ns";
    assert_eq!(rows(&loaded.trace, query), ["0|0|10|NULL", "899999990|20|30|2"]);
}
