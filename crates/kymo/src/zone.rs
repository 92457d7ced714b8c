use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use kymo_ring::site::Description;
use kymo_ring::word::{Kind, NoteTarget, Record};

use crate::__private::ENABLE;
use crate::payload::Payload;
use crate::{ToValue, Value, process, thread};

/// No site has this id.
const NONE: u32 = 0;

/// A zone's place in the source. Its text is copied to the recorder, so its library may be unloaded.
pub struct Site {
    id: AtomicU32,
    name: &'static str,
    /// Gives the path of an item declared in the function that holds the site.
    marker_path: fn() -> &'static str,
    file: &'static str,
    line: u32,
    colour: Option<u32>,
}

impl Site {
    /// A site that is not yet registered.
    pub const fn new(
        name: &'static str,
        marker_path: fn() -> &'static str,
        file: &'static str,
        line: u32,
        colour: Option<u32>,
    ) -> Site {
        Site { id: AtomicU32::new(NONE), name, marker_path, file, line, colour }
    }

    /// Begins a zone that has the site's name.
    #[inline]
    pub fn begin(&self) -> Zone {
        match self.id.load(Acquire) {
            NONE => self.register_and_begin(),
            id => Zone::begin(id),
        }
    }

    /// Begins a zone whose name is known only now.
    pub fn begin_named(&self, name: Value<'_>) -> Zone {
        let id = thread::next_inline_site();
        let mut payload = Payload::new(Kind::Site, id.into(), 0);
        Description { name: &[], ..self.description() }.write(|part| payload.bytes(part));
        payload.text(name);
        drop(payload);
        Zone::begin(id)
    }

    /// Threads that race here each add an entry, and the recorder merges the two.
    #[cold]
    fn register_and_begin(&self) -> Zone {
        match process::current().and_then(|process| process.ring.sites().insert(&self.description().entry())) {
            Some(id) => {
                self.id.store(id, Release);
                Zone::begin(id)
            }
            None => self.begin_named(self.name.to_value()),
        }
    }

    fn description(&self) -> Description<'static> {
        let function = (self.marker_path)().rsplit_once("::").unwrap_or_default().0.trim_end_matches("::{{closure}}");
        Description {
            line: self.line,
            colour: self.colour,
            function: function.as_bytes(),
            file: self.file.as_bytes(),
            name: self.name.as_bytes(),
        }
    }
}

/// An open zone, which ends when this is dropped. [`zone_guard!`](crate::zone_guard) makes one.
///
/// A zone is a stretch of one thread's time, so it cannot go to another:
///
/// ```compile_fail,E0277
/// let zone = kymo::zone_guard!("here");
/// std::thread::spawn(move || drop(zone));
/// ```
#[must_use = "the zone ends when this is dropped"]
#[derive(Debug)]
pub struct Zone {
    site: u32,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Zone {
    /// A zone that records nothing.
    #[inline]
    pub const fn none() -> Zone {
        Zone { site: NONE, stays_on_its_thread: PhantomData }
    }

    #[inline]
    fn begin(site: u32) -> Zone {
        Zone { site: if thread::begin(site) { site } else { NONE }, stays_on_its_thread: PhantomData }
    }

    /// Whether this zone is being recorded.
    #[inline]
    pub fn is_recording(&self) -> bool {
        ENABLE && self.site != NONE
    }

    /// Sets a typed field. The last value of a key wins.
    #[inline]
    pub fn field(&self, key: &str, value: impl ToValue) {
        if self.is_recording() {
            write_field(self.site, key, value.to_value());
        }
    }

    /// Adds a line of text.
    #[inline]
    pub fn text(&self, text: impl ToValue) {
        if self.is_recording() {
            Payload::new(Kind::Text, self.target(), 0).text(text.to_value());
        }
    }

    /// Gives this one instance a name of its own. Statistics still go by the site's.
    #[inline]
    pub fn label(&self, label: impl ToValue) {
        if self.is_recording() {
            Payload::new(Kind::Label, self.target(), 0).text(label.to_value());
        }
    }

    /// Gives this one instance a colour of its own, as `0xRRGGBB`.
    #[inline]
    pub fn tint(&self, colour: u32) {
        if self.is_recording() {
            thread::record(Record::new(Kind::Tint, self.target(), colour.into()), &[]);
        }
    }

    fn target(&self) -> u64 {
        NoteTarget { site: self.site, key_length: 0 }.pack()
    }
}

impl Drop for Zone {
    #[inline]
    fn drop(&mut self) {
        if self.is_recording() {
            thread::end(self.site);
        }
    }
}

fn write_field(site: u32, key: &str, value: Value<'_>) {
    let (kind, word) = match value {
        Value::Bool(value) => (Kind::BoolField, value.into()),
        Value::Int(value) => (Kind::IntField, value as u64),
        Value::Uint(value) => (Kind::UintField, value),
        Value::Float(value) => (Kind::FloatField, value.to_bits()),
        Value::Pointer(address) => (Kind::PointerField, address as u64),
        Value::Text(_) | Value::Format(_) => (Kind::TextField, 0),
    };
    let key_length = u16::try_from(key.len()).unwrap_or(u16::MAX);
    let mut payload = Payload::new(kind, NoteTarget { site, key_length }.pack(), word);
    payload.bytes(&key.as_bytes()[..key_length.into()]);
    if kind == Kind::TextField {
        payload.text(value);
    }
}
