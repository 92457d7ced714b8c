use kymo_model::event::{Collection, Event, Field, FlowStep, Key, Pause};
use kymo_model::zone::MAX_TEXT_BYTES;
use kymo_model::{AnomalyKind, EventSink, NameId, SiteId, Time, TrackId, ZoneId};
use kymo_store::{Definition, WithFields};

use crate::Ingest;

impl Ingest {
    fn with_fields<T: Copy>(&mut self, row: T, fields: &[Field<'_>]) -> WithFields<T> {
        Some(WithFields::new(row, fields)).filter(|row| row.field_bytes() <= MAX_TEXT_BYTES).unwrap_or_else(|| {
            self.anomalies.add(AnomalyKind::TextTooLong, "an event's fields", 1, None, None);
            WithFields::new(row, &[])
        })
    }
}

impl EventSink for Ingest {
    fn event(&mut self, event: Event, fields: &[Field<'_>]) {
        let time = self.in_range(event.time, Some(event.track));
        let row = self.with_fields(Event { time, ..event }, fields);
        self.push(row);
    }

    fn label_address(&mut self, pid: u64, address: u64, time: Time, name: NameId) {
        self.writer.define(Definition::Label { pid, address, time, name });
    }

    fn async_lanes(&mut self, pid: u64, group: &str) -> TrackId {
        self.first_lane(pid, group)
    }

    fn span_begin(&mut self, key: Key, lanes: TrackId, time: Time, site: SiteId) -> Option<TrackId> {
        self.begin_span(key, lanes, time, site)
    }

    fn span_lane(&self, key: Key) -> Option<TrackId> {
        self.spans.lane(key)
    }

    fn span_end(&mut self, key: Key, time: Time, site: Option<SiteId>) {
        self.end_span(key, time, site);
    }

    fn open_zone(&self, track: TrackId) -> Option<ZoneId> {
        self.tracks[track.0 as usize].innermost()
    }

    fn flow(&mut self, key: Key, step: FlowStep, zone: ZoneId, time: Time) {
        let time = self.in_range(time, Some(zone.track));
        if let Some(flow) = self.flows.step(key, step, (zone, time), &mut self.anomalies) {
            self.push(flow);
        }
    }

    fn collection(&mut self, collection: Collection, fields: &[Field<'_>]) {
        let span = self.span_in_range(collection.span, Some(collection.track));
        let row = self.with_fields(Collection { span, ..collection }, fields);
        self.push(row);
    }

    fn pause(&mut self, pause: Pause) {
        let span = self.span_in_range(pause.span, Some(pause.track));
        self.writer.push(Pause { span, ..pause });
    }
}
