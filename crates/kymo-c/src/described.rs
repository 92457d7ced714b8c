//! What C describes in a static, and the client's own form of each.

use std::cell::Cell;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use kymo::{Stacks, raw};

use crate::value::{Text, colour};

thread_local! {
    /// Making a handle allocates, and the program's `malloc` may report to a pool that has no handle yet.
    static IS_MAKING: Cell<bool> = const { Cell::new(false) };
}

/// Null, or leaked: the library that holds it may be unloaded, and never says so.
#[repr(transparent)]
pub(crate) struct Handle<T>(AtomicPtr<T>);

impl<T> Handle<T> {
    #[inline]
    fn get(&self, make: impl FnOnce() -> T) -> Option<&'static T> {
        let known = self.0.load(Acquire);
        // SAFETY: the pointer is null, or came from `make` and is never freed or written through.
        unsafe { if known.is_null() { self.make(make) } else { known }.as_ref() }
    }

    /// Threads that race each make one. A lock would stay shut in a child forked at that moment.
    #[cold]
    fn make(&self, make: impl FnOnce() -> T) -> *mut T {
        if IS_MAKING.replace(true) {
            return ptr::null_mut();
        }
        let made = Box::into_raw(Box::new(make()));
        IS_MAKING.set(false);
        self.0.compare_exchange(ptr::null_mut(), made, AcqRel, Acquire).err().unwrap_or(made)
    }
}

/// Whether an allocation is this library's own.
pub(crate) fn is_making() -> bool {
    IS_MAKING.get()
}

pub(crate) struct Place {
    site: raw::Site,
    lock: OnceLock<kymo::Lock>,
}

#[repr(C)]
pub(crate) struct Site {
    pub name: Text,
    pub function: Text,
    pub file: Text,
    pub line: u32,
    pub colour: u32,
    pub handle: Handle<Place>,
}

impl Site {
    fn copy(&self, name: &'static str) -> raw::Site {
        raw::Site::new(name, self.function.leak(), self.file.leak(), self.line, colour(self.colour))
    }

    #[inline]
    fn place(&self) -> Option<&'static Place> {
        self.handle.get(|| Place { site: self.copy(self.name.leak()), lock: OnceLock::new() })
    }

    #[inline]
    pub fn get(&self) -> Option<&'static raw::Site> {
        Some(&self.place()?.site)
    }

    #[inline]
    pub fn lock(&self) -> Option<&'static kymo::Lock> {
        self.place().map(|place| place.lock.get_or_init(|| kymo::Lock::at(&place.site)))
    }
}

#[repr(C)]
pub(crate) struct Name {
    pub text: Text,
    pub handle: Handle<kymo::Name>,
}

impl Name {
    #[inline]
    pub fn get(&self) -> Option<&'static kymo::Name> {
        self.handle.get(|| kymo::Name::new(self.text.leak()))
    }
}

#[repr(C)]
pub(crate) struct Pool {
    pub name: Text,
    pub stack_every_bytes: usize,
    pub handle: Handle<kymo::Pool>,
}

impl Pool {
    #[inline]
    pub fn get(&self) -> Option<&'static kymo::Pool> {
        self.handle.get(|| {
            kymo::Pool::new(self.name.leak()).with_stacks(match self.stack_every_bytes {
                0 => Stacks::None,
                1 => Stacks::All,
                bytes => Stacks::EveryBytes(bytes),
            })
        })
    }
}

pub(crate) struct Declared {
    pub event: raw::Event,
    pub keys: Vec<kymo::Name>,
}

#[repr(C)]
pub(crate) struct Event {
    pub site: Site,
    pub category: Text,
    pub keys: Text,
    pub handle: Handle<Declared>,
}

impl Event {
    #[inline]
    pub fn get(&self) -> Option<&'static Declared> {
        self.handle.get(|| {
            let name = self.site.name.leak();
            let category = match self.category.0.is_null() {
                true => name.split_once('.').unwrap_or_default().0,
                false => self.category.leak(),
            };
            let keys = self.keys.leak().split_terminator(',').map(|key| kymo::Name::new(key.trim())).collect();
            Declared { event: raw::Event::new(self.site.copy(name), category), keys }
        })
    }
}

#[repr(C)]
pub(crate) struct Parameter {
    pub name: Text,
    pub kind: u32,
    pub initial: i32,
    pub handle: Handle<kymo::Parameter>,
}

impl Parameter {
    pub fn get(&self) -> Option<&'static kymo::Parameter> {
        self.handle.get(|| match self.kind {
            1 => kymo::Parameter::switch(self.name.leak(), self.initial != 0),
            2 => kymo::Parameter::trigger(self.name.leak()),
            _ => kymo::Parameter::integer(self.name.leak(), self.initial),
        })
    }
}

/// What C passed, unless that is null or recording is off.
#[inline]
pub(crate) fn recorded<T>(described: Option<&T>) -> Option<&T> {
    described.filter(|_| kymo::is_recording())
}
