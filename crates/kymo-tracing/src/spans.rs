//! The live spans. A registry could keep them, but reaching its extensions costs more than all the rest.

use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use kymo::Zone;
use kymo::raw::{Message, Site};
use rustc_hash::FxHashMap;
use spin::mutex::{SpinMutex, SpinMutexGuard};
use tracing_core::span::{Attributes, Current, Id, Record};

use crate::callsite::{Callsite, bucket};
use crate::entered::{self, Entry, Key};
use crate::event::severity;
use crate::fields::{Fields, Kept, each};

const SHARDS: usize = 1 << 10;
const SPINS: usize = 200;
const PAUSE: Duration = Duration::from_micros(20);
/// A registry counts the uses of a slot in this many top bits of an id. Leaving them out keeps a thread to the shards
/// that are in its cache.
const GENERATION_BITS: u32 = 13;

struct Span {
    id: u64,
    callsite: &'static Callsite,
    site: &'static Site,
    fields: Fields,
    handles: usize,
    /// Whether a field was set that no zone has been given.
    has_news: bool,
}

impl Span {
    /// Gives an open zone the fields, and leaves it open.
    #[inline(always)]
    fn describe(&mut self, zone: Zone) -> u32 {
        for (key, value) in &self.fields {
            zone.field(*key, value);
        }
        self.has_news = false;
        zone.into_raw()
    }

    /// A value that came after the last exit has no zone to go on.
    #[cold]
    fn tell_news(&self) {
        let metadata = self.callsite.metadata;
        let mut message = Message::new(severity(*metadata.level()), None);
        message.text(format_args!("{}: {} closed", metadata.target(), metadata.name()));
        self.fields.iter().for_each(|(key, value)| _ = message.field(*key, value));
    }
}

#[derive(Default)]
struct Slots {
    /// Most shards hold one span at a time.
    first: Option<Span>,
    others: FxHashMap<u64, Span>,
}

impl Slots {
    #[inline]
    fn get(&mut self, id: &Id) -> Option<&mut Span> {
        match &mut self.first {
            Some(span) if span.id == id.into_u64() => Some(span),
            _ => self.others.get_mut(&id.into_u64()),
        }
    }
}

#[derive(Default)]
#[repr(align(64))]
struct Shard {
    /// Unlike std's lock, it is released by a plain store, which halves its cost.
    slots: SpinMutex<Slots>,
    /// Counts changes to its spans' fields, so that an exit need not take the lock.
    changes: AtomicU32,
}

impl Shard {
    #[inline]
    fn lock(&self) -> SpinMutexGuard<'_, Slots> {
        self.slots.try_lock().unwrap_or_else(|| self.wait())
    }

    /// It sleeps before long, since the holder may be preempted or waiting for the recorder.
    #[cold]
    fn wait(&self) -> SpinMutexGuard<'_, Slots> {
        loop {
            for _ in 0..SPINS {
                std::hint::spin_loop();
                if !self.slots.is_locked()
                    && let Some(slots) = self.slots.try_lock()
                {
                    return slots;
                }
            }
            std::thread::sleep(PAUSE);
        }
    }
}

/// No lock is held while a value is formatted, since that may make spans of its own.
pub(crate) struct Spans(Box<[Shard]>);

impl Default for Spans {
    fn default() -> Spans {
        Spans((0..SHARDS).map(|_| Shard::default()).collect())
    }
}

impl Spans {
    #[inline]
    fn shard(&self, id: &Id) -> &Shard {
        &self.0[bucket(id.into_u64() & u64::MAX >> GENERATION_BITS, SHARDS)]
    }

    #[inline]
    fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }

    #[inline]
    fn key(&self, id: &Id) -> Key {
        (self.address(), id.into_u64())
    }

    #[inline]
    pub fn open(&self, id: &Id, attributes: &Attributes<'_>) {
        let callsite = Callsite::of(attributes.metadata());
        let (mut site, mut fields) = (&callsite.site, Fields::new());
        attributes.record(&mut each(|field, value| match Kept::of(value) {
            Kept::Text(name) if callsite.naming_field == Some(field.index()) => site = callsite.site_named(&name),
            value => {
                if let Some(key) = callsite.keys.get(field.index()) {
                    fields.push((*key, value));
                }
            }
        }));
        let slots = &mut *self.shard(id).lock();
        // Made in its place, it need not be copied.
        let span = || Span { id: id.into_u64(), callsite, site, fields, handles: 1, has_news: false };
        match &mut slots.first {
            Some(_) => drop(slots.others.insert(id.into_u64(), span())),
            empty @ None => _ = empty.get_or_insert_with(span),
        }
    }

    pub fn record(&self, id: &Id, values: &Record<'_>) {
        let (shard, mut news) = (self.shard(id), smallvec::SmallVec::<[_; 2]>::new());
        values.record(&mut each(|field, value| news.push((field.index(), Kept::of(value)))));
        let mut slots = shard.lock();
        let Some(span) = slots.get(id) else { return };
        for (index, value) in news {
            let Some(&key) = span.callsite.keys.get(index) else { continue };
            span.fields.retain(|field| !ptr::eq(field.0, key));
            span.fields.push((key, value));
            span.has_news = true;
        }
        let changes = shard.changes.fetch_add(1, Relaxed).wrapping_add(1);
        // Any other zone of the span waits for its exit: until then, one inside it may have the same site.
        entered::with_innermost(self.address(), |entry| {
            if entry.key == self.key(id) {
                (entry.zone, entry.changes) = (span.describe(Zone::from_raw(entry.zone)), changes);
            }
        });
    }

    #[inline]
    pub fn enter(&self, id: &Id) {
        let shard = self.shard(id);
        entered::push(|| {
            let mut slots = shard.lock();
            let span = slots.get(id)?;
            Some(Entry {
                key: self.key(id),
                zone: span.describe(span.site.begin()),
                changes: shard.changes.load(Relaxed),
            })
        });
    }

    #[inline]
    pub fn exit(&self, id: &Id) {
        let shard = self.shard(id);
        let Some(entry) = entered::remove(self.key(id)) else {
            let is_known = shard.lock().get(id).is_some();
            if is_known {
                entered::report_stray(self.key(id));
            }
            return;
        };
        if entry.changes != shard.changes.load(Relaxed)
            && let Some(span) = shard.lock().get(id)
        {
            span.describe(Zone::from_raw(entry.zone));
        }
        drop(Zone::from_raw(entry.zone));
    }

    pub fn add_handle(&self, id: &Id) {
        if let Some(span) = self.shard(id).lock().get(id) {
            span.handles += 1;
        }
    }

    /// Says whether that was the last, so that the span is gone.
    #[inline]
    pub fn drop_handle(&self, id: &Id) -> bool {
        let slots = &mut *self.shard(id).lock();
        let Some(span) = slots.get(id) else { return false };
        span.handles -= 1;
        if span.handles > 0 {
            return false;
        }
        if span.has_news {
            span.tell_news();
        }
        match &slots.first {
            Some(span) if span.id == id.into_u64() => slots.first = None,
            _ => drop(slots.others.remove(&id.into_u64())),
        }
        true
    }

    pub fn current(&self) -> Current {
        let id = entered::with_innermost(self.address(), |entry| Id::from_u64(entry.key.1));
        id.and_then(|id| Some((self.shard(&id).lock().get(&id)?.callsite.metadata, id)))
            .map_or_else(Current::none, |(metadata, id)| Current::new(id, metadata))
    }
}
