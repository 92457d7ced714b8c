//! What is described to the recorder once, and then goes by an id.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, PoisonError};

use kymo_ring::site::{Entry, EntryKind};

use crate::process;

/// No entry has this id.
pub(crate) const NONE: u32 = 0;

/// Finds entries by their content. It has more slots than the table has room for entries.
static INDEX: [AtomicU64; 1 << 17] = [const { AtomicU64::new(0) }; 1 << 17];

/// The id of an entry, once it has one.
#[derive(Debug)]
pub(crate) struct EntryId(AtomicU32);

impl EntryId {
    pub const fn new() -> EntryId {
        EntryId(AtomicU32::new(NONE))
    }

    /// The id, or [`NONE`] if the entry is new and recording is off or the table is full. Equal entries share one.
    #[inline]
    pub fn get<'a>(&self, describe: impl FnOnce() -> Entry<'a>) -> u32 {
        match self.known() {
            NONE => self.register(describe),
            id => id,
        }
    }

    #[inline]
    pub fn known(&self) -> u32 {
        self.0.load(Acquire)
    }

    #[cold]
    #[inline(never)]
    fn register<'a>(&self, describe: impl FnOnce() -> Entry<'a>) -> u32 {
        let id = process::current().and_then(|process| process.ring.sites().intern(&describe(), &INDEX));
        id.inspect(|&id| self.0.store(id, Release)).unwrap_or(NONE)
    }
}

/// An interned string: it is sent once, and then costs no more than a number. It can be a field's key or its value.
///
/// [`name!`](crate::name) makes one of a literal.
#[derive(Debug)]
pub struct Name {
    text: &'static str,
    id: EntryId,
}

impl Name {
    /// A name to keep in a static.
    pub const fn new(text: &'static str) -> Name {
        Name { text, id: EntryId::new() }
    }

    /// The name of some text that is known only at run time. This takes a lock, so keep the result.
    /// Each distinct text stays in memory for good.
    pub fn intern(text: &str) -> &'static Name {
        static NAMES: Mutex<BTreeMap<&str, &Name>> = Mutex::new(BTreeMap::new());
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        names.get(text).copied().unwrap_or_else(|| {
            let name: &Name = Box::leak(Box::new(Name::new(Box::leak(text.into()))));
            names.insert(name.text, name);
            name
        })
    }

    /// Its text.
    pub const fn text(&self) -> &'static str {
        self.text
    }

    #[inline]
    pub(crate) fn id(&self) -> u32 {
        self.id.get(|| Entry::named(EntryKind::Name, self.text.as_bytes(), [0; 3]))
    }
}

/// Interns a constant string, as a `&'static` [`Name`](crate::Name).
///
/// ```
/// kymo::event!("door.open", state = kymo::name!("locked"));
/// ```
#[macro_export]
macro_rules! name {
    ($text:expr $(,)?) => {{
        static __KYMO_NAME: $crate::Name = $crate::Name::new($text);
        &__KYMO_NAME
    }};
}
