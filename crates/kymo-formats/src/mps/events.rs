//! Every record as a typed event, and the labels that name addresses.

use std::rc::Rc;

use kymo_model::event::{Event, Scope};
use kymo_model::{AnomalyKind, NameId, Sink, Site, SiteId, Time, TrackId, Value};
use rustc_hash::FxHashMap;

use super::PID;
use super::records::Record;
use super::table::{Definition, KINDS, MOST_PARAMETERS};

/// The string that MPS interns first, which names its release, platform and variety.
const VERSION_STRING: u64 = 1;

pub fn site(sink: &mut impl Sink, name: &str) -> SiteId {
    sink.site(&Site { name: name.to_owned(), ..Site::default() })
}

/// What the sink knows an event's names by.
struct Names {
    site: SiteId,
    category: NameId,
    keys: Vec<NameId>,
}

impl Names {
    fn of(event: &Definition, sink: &mut impl Sink) -> Names {
        let keys = event.parameters.iter().map(|parameter| sink.name(parameter.name)).collect();
        Names { site: site(sink, event.name), category: sink.name(KINDS[event.kind]), keys }
    }
}

pub struct Events {
    /// A log names no thread, so all its events are on this one.
    pub track: TrackId,
    names: Vec<Option<Names>>,
    strings: FxHashMap<u64, Rc<str>>,
    labels: FxHashMap<u64, Rc<str>>,
}

impl Events {
    pub fn new(sink: &mut impl Sink) -> Events {
        let track = sink.thread(PID, 1);
        sink.name_track(track, "MPS");
        let names = (0..=u8::MAX).map(|_| None).collect();
        Events { track, names, strings: FxHashMap::default(), labels: FxHashMap::default() }
    }

    pub fn label(&self, address: u64) -> Option<&str> {
        self.labels.get(&address).map(|label| &**label)
    }

    pub fn add(&mut self, record: &Record<'_>, time: Time, sink: &mut impl Sink) {
        let names = self.names[usize::from(record.event.code)].get_or_insert_with(|| Names::of(record.event, sink));
        let mut fields = [(NameId(0), Value::Bool(false)); MOST_PARAMETERS];
        let fields = &mut fields[..names.keys.len()];
        for ((field, &key), parameter) in fields.iter_mut().zip(&names.keys).zip(&record.event.parameters) {
            *field = (key, parameter.value(record.bytes));
        }
        let (site, category) = (names.site, Some(names.category));
        sink.event(Event { track: self.track, time, site, category, scope: Scope::Thread }, fields);

        match record.event.name {
            "Intern" => self.intern(record, sink),
            "Label" => self.add_label(record.get("address"), record, time, sink),
            "LabelPointer" => self.add_label(record.get("pointer"), record, time, sink),
            "PoolFinish" => self.end_label(record.get("pool"), time, sink),
            "GenFinish" => self.end_label(record.get("gen"), time, sink),
            "BufferFinish" => self.end_label(record.get("buffer"), time, sink),
            "ArenaDestroy" => self.end_label(record.get("arena"), time, sink),
            _ => {}
        }
    }

    fn intern(&mut self, record: &Record<'_>, sink: &mut impl Sink) {
        let (id, string) = (record.get("stringId"), record.value("string").map(|string| string.to_string()));
        let string = string.unwrap_or_default();
        if id == VERSION_STRING {
            sink.property("MPS version", string.trim_start_matches("@(#)"));
        }
        self.strings.insert(id, string.into());
    }

    fn add_label(&mut self, address: u64, record: &Record<'_>, time: Time, sink: &mut impl Sink) {
        let Some(label) = self.strings.get(&record.get("stringId")) else {
            return sink.anomaly(AnomalyKind::UnresolvedName, "labels", 1, Some((self.track, time)));
        };
        let name = sink.name(label);
        sink.label_address(PID, address, time, name);
        self.labels.insert(address, Rc::clone(label));
    }

    /// The address will be used again, for something else.
    fn end_label(&mut self, address: u64, time: Time, sink: &mut impl Sink) {
        if self.labels.remove(&address).is_some() {
            let none = sink.name("");
            sink.label_address(PID, address, time + 1, none);
        }
    }
}
