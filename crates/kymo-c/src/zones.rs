//! Zones, spans, flows and fibers.

use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kymo::{Flow, Span, Zone, raw};

use crate::described::{Name, Site, recorded};
use crate::value::{Text, Value, colour};

#[inline]
fn open_zone(token: u32) -> ManuallyDrop<Zone> {
    ManuallyDrop::new(if kymo::is_recording() { Zone::from_raw(token) } else { Zone::none() })
}

fn open_span(id: u64) -> ManuallyDrop<Span> {
    ManuallyDrop::new(Span::with_id(id))
}

api! {
    fn kymo_zone_begin(site: Option<&Site>) -> u32 {
        recorded(site).and_then(Site::get).map_or(0, |site| site.enter().into_raw())
    }

    fn kymo_zone_begin_named(site: Option<&Site>, name: Value) -> u32 {
        recorded(site).and_then(Site::get).map_or(0, |site| site.begin_named(name).into_raw())
    }

    fn kymo_zone_begin_at(name: Value, function: Text, file: Text, line: u32) -> u32 {
        raw::Site::begin_once(name, function.bytes(), file.bytes(), line, None).into_raw()
    }

    fn kymo_zone_end(zone: u32) {
        drop(Zone::from_raw(zone));
    }

    fn kymo_zone_field(zone: u32, key: Option<&Name>, value: Value) {
        if let Some(key) = recorded(key).and_then(Name::get) {
            open_zone(zone).field(key, value);
        }
    }

    fn kymo_zone_text(zone: u32, text: Value) {
        open_zone(zone).text(text);
    }

    fn kymo_zone_label(zone: u32, label: Value) {
        open_zone(zone).label(label);
    }

    fn kymo_zone_tint(zone: u32, rgb: u32) {
        colour(rgb).inspect(|&rgb| open_zone(zone).tint(rgb));
    }

    fn kymo_zone_stack(zone: u32) {
        open_zone(zone).stack();
    }

    fn kymo_new_id() -> u64 {
        // Above any address, and below the ids that the client makes.
        static NEXT: AtomicU64 = AtomicU64::new(1 << 62);
        NEXT.fetch_add(1, Relaxed)
    }

    fn kymo_span_begin(site: Option<&Site>, id: u64) {
        recorded(site).and_then(Site::get).inspect(|site| site.begin_span_with_id(id).leave_open());
    }

    fn kymo_span_end(id: u64) {
        drop(Span::with_id(id));
    }

    fn kymo_span_field(id: u64, key: Option<&Name>, value: Value) {
        if let Some(key) = recorded(key).and_then(Name::get) {
            open_span(id).field(key, value);
        }
    }

    fn kymo_span_text(id: u64, text: Value) {
        open_span(id).text(text);
    }

    fn kymo_span_label(id: u64, label: Value) {
        open_span(id).label(label);
    }

    fn kymo_span_tint(id: u64, rgb: u32) {
        colour(rgb).inspect(|&rgb| open_span(id).tint(rgb));
    }

    fn kymo_span_stack(id: u64) {
        open_span(id).stack();
    }

    fn kymo_flow_begin(id: u64) {
        Flow::begin_with_id(id);
    }

    fn kymo_flow_step(id: u64) {
        Flow::with_id(id).step();
    }

    fn kymo_flow_end(id: u64) {
        Flow::with_id(id).end();
    }

    fn kymo_fiber_enter(name: Option<&Name>) {
        recorded(name).and_then(Name::get).inspect(|name| kymo::enter_fiber(name));
    }

    fn kymo_fiber_leave() {
        kymo::leave_fiber();
    }
}
