//! Typed events.

use kymo_ring::word::Kind;

use crate::entry::EntryId;
use crate::instants::now;
use crate::payload::{Fields, Payload};
use crate::raw::Site;
use crate::{Category, ToValue, is_recording};

/// Records an instant with typed fields, which are written as for [`note!`](crate::note).
///
/// Its [`Category`](crate::Category) is the part of its name before the first dot, unless one is given. While that is
/// switched off, no argument is evaluated.
///
/// ```
/// # let key = 7;
/// kymo::event!("cache.miss", key = key);
/// kymo::event!("flip", category: "gc", generation = 2, why = %"full");
/// ```
#[macro_export]
macro_rules! event {
    (@in $category:expr, $name:expr, $($fields:tt)*) => {
        if $crate::__private::ENABLE && $crate::is_recording() {
            let event = {
                fn __kymo_marker() -> &'static str {
                    ::core::any::type_name_of_val(&__kymo_marker)
                }
                static __KYMO_EVENT: $crate::raw::Event = $crate::raw::Event::new(
                    $crate::raw::Site::beside(__kymo_marker, $name, ::core::file!(), ::core::line!(), ::core::option::Option::None),
                    $category,
                );
                &__KYMO_EVENT
            };
            if event.is_on() {
                let _fields = &mut event.emit();
                $crate::__notes!(_fields, $($fields)*);
            }
        }
    };
    ($name:literal, category: $category:expr $(, $($fields:tt)*)?) => {
        $crate::event!(@in $category, $name, $($($fields)*)?)
    };
    ($name:literal $(, $($fields:tt)*)?) => {
        $crate::event!(@in $crate::__private::category_of($name), $name, $($($fields)*)?)
    };
}

/// An [`event!`](crate::event) that is compiled only with debug assertions.
#[macro_export]
macro_rules! debug_event {
    ($($arguments:tt)+) => {
        if ::core::cfg!(debug_assertions) {
            $crate::event!($($arguments)+);
        }
    };
}

/// Declares events once, each as a function with typed parameters and a category. With `debug` after its category,
/// one does nothing without debug assertions.
///
/// ```
/// kymo::events! {
///     /// An arena has its memory.
///     pub fn arena_create(arena: *const u8, size: usize, pinned: bool) in "arena";
///     fn segment_scan(ratio: f64, rank: &kymo::Name) in "trace", debug;
/// }
///
/// arena_create(std::ptr::null(), 4096, false);
/// segment_scan(0.5, kymo::name!("exact"));
/// ```
#[macro_export]
macro_rules! events {
    (@wanted) => { true };
    (@wanted debug) => { ::core::cfg!(debug_assertions) };
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident($($key:ident: $type:ty),* $(,)?) in $category:literal $(, $debug:ident)?;
    )*) => {$(
        $(#[$attribute])*
        #[inline]
        $visibility fn $name($($key: $type),*) {
            if $crate::events!(@wanted $($debug)?) {
                $crate::event!(@in $category, ::core::stringify!($name), $($key = $key,)*);
            }
        }
    )*};
}

/// The part of a name before its first dot, or nothing if it has none.
pub const fn category_of(name: &str) -> &str {
    let mut dot = 0;
    while dot < name.len() && name.as_bytes()[dot] != b'.' {
        dot += 1;
    }
    if dot < name.len() { name.split_at(dot).0 } else { "" }
}

/// A kind of instant: its name, its place and its category.
#[derive(Debug)]
pub struct Event {
    site: Site,
    category: Option<Category>,
    id: EntryId,
}

impl Event {
    /// An event whose category is empty has none, and is always on.
    pub const fn new(site: Site, category: &'static str) -> Event {
        let category = if category.is_empty() { None } else { Some(Category::new(category)) };
        Event { site, category, id: EntryId::new() }
    }

    /// Whether it is being recorded.
    #[inline]
    pub fn is_on(&self) -> bool {
        self.category.as_ref().map_or_else(is_recording, Category::is_on)
    }

    /// Records that it happens now, if it is on.
    #[inline]
    pub fn emit(&self) -> Fields {
        Fields(self.is_on().then(|| Payload::new(Kind::Event, self.id().into(), now())))
    }

    fn id(&self) -> u32 {
        self.id.get(|| {
            let mut entry = self.site.description().entry();
            entry.numbers[2] = self.category.as_ref().map_or(0, |category| category.id().into());
            entry
        })
    }
}

/// Names an address from now on. Pointer fields that hold it show the name.
#[inline]
pub fn label_address<T: ?Sized>(address: *const T, name: impl ToValue) {
    if is_recording() {
        let mut payload = Payload::new(Kind::AddressLabel, 0, now());
        payload.words(&[address.addr() as u64]);
        payload.text(name.to_value());
    }
}
