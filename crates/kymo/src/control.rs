//! Settings that the viewer can change. While recording is on, their values live in the ring's table.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::{Mutex, PoisonError};
use std::{env, mem};

use kymo_ring::site::{ControlKind, Entry, EntryKind};
use kymo_ring::word::{Kind, Record};

use crate::__private::ENABLE;
use crate::entry::{EntryId, NONE};
use crate::{is_recording, process, thread};

#[derive(Debug)]
struct Control {
    name: &'static str,
    kind: ControlKind,
    id: EntryId,
}

impl Control {
    const fn new(name: &'static str, kind: ControlKind) -> Control {
        Control { name, kind, id: EntryId::new() }
    }

    /// Its value, if it is in the table. It starts at `initial`.
    #[inline]
    fn get(&self, initial: impl FnOnce() -> i32) -> Option<i32> {
        let table = process::current()?.ring.sites();
        let id = match self.id.known() {
            NONE => self.declare(initial())?,
            id => id,
        };
        Some(table.control(id) as i32)
    }

    #[cold]
    fn declare(&self, initial: i32) -> Option<u32> {
        let numbers = [initial as u64, self.kind as u64, 0];
        let id = self.id.get(|| Entry::named(EntryKind::Control, self.name.as_bytes(), numbers));
        let table = process::current().filter(|_| id != NONE)?.ring.sites();
        // The recorder looks at the table when it has a chunk to decode.
        thread::record(Record::new(Kind::Control, id.into(), table.control(id)), &[]);
        Some(id)
    }

    fn set(&self, value: i32) {
        if self.get(|| value).is_some_and(|old| old != value)
            && let Some(process) = process::current()
        {
            process.ring.sites().set_control(self.id.known(), value as u64);
            thread::record(Record::new(Kind::Control, self.id.known().into(), value as u64), &[]);
        }
    }
}

/// A setting that the viewer can change while the program runs. It appears there once it has been read.
///
/// ```
/// static QUALITY: kymo::Parameter = kymo::Parameter::integer("shadow quality", 2);
/// static RELOAD: kymo::Parameter = kymo::Parameter::trigger("reload shaders");
///
/// assert_eq!(QUALITY.get(), 2);
/// assert!(!RELOAD.take());
/// ```
#[derive(Debug)]
pub struct Parameter {
    control: Control,
    /// Its value while recording is off or, for a trigger, the count at the last [`Parameter::take`].
    own: AtomicI32,
}

impl Parameter {
    /// A number.
    pub const fn integer(name: &'static str, value: i32) -> Parameter {
        Parameter { control: Control::new(name, ControlKind::Integer), own: AtomicI32::new(value) }
    }

    /// A switch, whose value is 0 or 1.
    pub const fn switch(name: &'static str, is_on: bool) -> Parameter {
        Parameter { control: Control::new(name, ControlKind::Switch), own: AtomicI32::new(is_on as i32) }
    }

    /// A button, whose value counts its presses.
    pub const fn trigger(name: &'static str) -> Parameter {
        Parameter { control: Control::new(name, ControlKind::Trigger), own: AtomicI32::new(0) }
    }

    /// Its value.
    #[inline]
    pub fn get(&self) -> i32 {
        let own = || self.own.load(Relaxed);
        self.control.get(own).unwrap_or_else(own)
    }

    /// Whether its value is not 0.
    #[inline]
    pub fn is_on(&self) -> bool {
        self.get() != 0
    }

    /// Whether a trigger has been pressed since the last call.
    #[inline]
    pub fn take(&self) -> bool {
        let count = self.get();
        count != self.own.load(Relaxed) && count != self.own.swap(count, Relaxed)
    }

    /// Changes its value.
    pub fn set(&self, value: i32) {
        self.own.store(value, Relaxed);
        self.control.set(value);
    }
}

/// Changes to categories that wait for recording to start.
static DEFERRED: Mutex<Vec<(&str, bool)>> = Mutex::new(Vec::new());
static HAS_DEFERRED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Settling a category allocates, and an allocator may have events of its own.
    static IS_SETTLING: Cell<bool> = const { Cell::new(false) };
}

/// Events that are switched on and off together: by `KYMO_CATEGORIES`, from code, or in the viewer.
/// All that have one name are the same.
///
/// ```
/// kymo::Category::new("cache").set(false);
/// ```
#[derive(Debug)]
pub struct Category(Control);

impl Category {
    /// The category of this name.
    pub const fn new(name: &'static str) -> Category {
        Category(Control::new(name, ControlKind::Category))
    }

    /// Whether its events are being recorded.
    #[inline]
    pub fn is_on(&self) -> bool {
        is_recording()
            && match self.0.id.known() == NONE || HAS_DEFERRED.load(Relaxed) {
                true => self.settle(),
                false => self.0.get(|| 1) != Some(0),
            }
    }

    /// Switches it, whatever `KYMO_CATEGORIES` says. Recording need not have started.
    pub fn set(&self, is_on: bool) {
        if is_recording() {
            self.settle();
            self.0.set(is_on.into());
        } else if ENABLE {
            let mut deferred = DEFERRED.lock().unwrap_or_else(PoisonError::into_inner);
            deferred.retain(|(name, _)| *name != self.0.name);
            deferred.push((self.0.name, is_on));
            HAS_DEFERRED.store(true, Relaxed);
        }
    }

    pub(crate) fn id(&self) -> u32 {
        self.0.id.known()
    }

    /// Puts it in the table, after any deferred changes, and says whether it is on.
    #[cold]
    fn settle(&self) -> bool {
        if IS_SETTLING.replace(true) {
            return false;
        }
        if HAS_DEFERRED.load(Relaxed) {
            let mut deferred = DEFERRED.lock().unwrap_or_else(PoisonError::into_inner);
            for (name, is_on) in mem::take(&mut *deferred) {
                Category::new(name).0.set(is_on.into());
            }
            HAS_DEFERRED.store(false, Relaxed);
        }
        let is_wanted = || is_listed(self.0.name, &env::var("KYMO_CATEGORIES").unwrap_or_default());
        let is_on = self.0.get(|| is_wanted().into()).map_or_else(is_wanted, |value| value != 0);
        IS_SETTLING.set(false);
        is_on
    }
}

/// The last item that matches decides. If none does, it is on unless the list starts by switching something on.
fn is_listed(category: &str, list: &str) -> bool {
    let items = || list.split([',', ' ']).filter(|item| !item.is_empty());
    let matches = |item: &&str| {
        let pattern = item.trim_start_matches('-');
        pattern.strip_suffix('*').map_or(pattern == category, |prefix| category.starts_with(prefix))
    };
    match items().rfind(matches) {
        Some(item) => !item.starts_with('-'),
        None => items().next().is_none_or(|first| first.starts_with('-')),
    }
}

#[cfg(test)]
mod tests {
    use super::is_listed;

    #[test]
    fn the_last_match_decides() {
        let on = |list| ["gc", "gc-detail", "net"].map(|category| is_listed(category, list));
        assert_eq!(on(""), [true, true, true]);
        assert_eq!(on("gc"), [true, false, false]);
        assert_eq!(on("-gc"), [false, true, true]);
        assert_eq!(on("gc*, -gc-detail"), [true, false, false]);
        assert_eq!(on("-*,net"), [false, false, true]);
    }
}
