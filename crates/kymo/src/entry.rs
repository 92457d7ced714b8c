//! What is described to the recorder once, and then goes by an id.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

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

    /// The name of some text that is known only at run time. This hashes the text, so keep the result.
    /// Each distinct text stays in memory for good.
    pub fn intern(text: &str) -> &'static Name {
        /// A tree that only grows, and is walked by a text's hash. A lock could stay shut in a forked child.
        struct Node(Name, [AtomicPtr<Node>; 4]);
        static ROOT: AtomicPtr<Node> = AtomicPtr::new(ptr::null_mut());

        let (mut link, mut path) = (&ROOT, BuildHasherDefault::<DefaultHasher>::new().hash_one(text));
        loop {
            // SAFETY: a link is null or came from `Box::into_raw`, and no node is ever freed.
            match unsafe { link.load(Acquire).as_ref() } {
                Some(Node(name, _)) if name.text == text => return name,
                Some(Node(_, children)) => (link, path) = (&children[path as usize % 4], path.rotate_right(2)),
                None => {
                    let node = Box::new(Node(Name::new(Box::leak(text.into())), Default::default()));
                    // If another thread was first, this node is left unused.
                    _ = link.compare_exchange(ptr::null_mut(), Box::into_raw(node), Release, Relaxed);
                }
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_intern_at_once_get_the_same_names() {
        let intern_all = || (0..2000).map(|number| Name::intern(&number.to_string())).collect::<Vec<_>>();
        let (other, own) = (std::thread::spawn(intern_all), intern_all());
        for (number, (theirs, ours)) in other.join().expect("it does not panic").into_iter().zip(own).enumerate() {
            assert!(ptr::eq(theirs, ours) && ours.text() == number.to_string());
        }
    }
}
