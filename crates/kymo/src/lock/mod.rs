//! Locks. One is known by its place in the source and its address, so making and dropping one records nothing.

mod condvar;
mod mutex;
mod rw_lock;
mod wrappers;

#[cfg(feature = "enable")]
use std::panic::Location;
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

pub use condvar::Condvar;
use kymo_ring::word::{Kind, Subject};
pub use mutex::{Mutex, MutexGuard};
pub use rw_lock::{RwLock, RwLockReadGuard, RwLockWriteGuard};

#[cfg(feature = "enable")]
use crate::entry::EntryId;
use crate::raw::Site;
use crate::{is_recording, span, thread};

/// How a lock is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// By one thread alone.
    Exclusive,
    /// By any number of readers.
    Shared,
}

/// The name and place of a lock of any kind. Keep one in the lock, and call its [hooks](Lock::hooks).
///
/// ```
/// use std::sync::atomic::{AtomicBool, Ordering::*};
/// use kymo::Access::Exclusive;
///
/// let (taken, lock) = (AtomicBool::new(false), kymo::Lock::named("spin"));
/// if taken.swap(true, Acquire) {
///     lock.hooks().waiting(Exclusive);
///     while taken.swap(true, Acquire) {}
/// }
/// lock.hooks().obtained(Exclusive);
///
/// lock.hooks().releasing(Exclusive);
/// taken.store(false, Release);
/// ```
#[derive(Debug)]
pub struct Lock {
    #[cfg(feature = "enable")]
    place: Place,
    #[cfg(feature = "enable")]
    id: EntryId,
}

#[cfg(feature = "enable")]
#[derive(Debug)]
enum Place {
    Caller(&'static Location<'static>, &'static str),
    Site(&'static Site),
}

#[cfg_attr(not(feature = "enable"), allow(unused_variables))]
impl Lock {
    /// A lock that is shown as `name` or, if that is empty, by the caller's file and line.
    #[track_caller]
    pub const fn named(name: &'static str) -> Lock {
        Lock {
            #[cfg(feature = "enable")]
            place: Place::Caller(Location::caller(), name),
            #[cfg(feature = "enable")]
            id: EntryId::new(),
        }
    }

    /// A lock that has a site's name and place.
    pub const fn at(site: &'static Site) -> Lock {
        Lock {
            #[cfg(feature = "enable")]
            place: Place::Site(site),
            #[cfg(feature = "enable")]
            id: EntryId::new(),
        }
    }

    /// The hooks of this lock, which must not move while it is held or waited for.
    #[inline]
    pub fn hooks(&self) -> LockHooks {
        self.hooks_for(std::ptr::from_ref(self).addr())
    }

    /// The hooks of one of many locks that share this name and place, and are told apart by their addresses.
    #[inline]
    pub fn hooks_for(&self, address: usize) -> LockHooks {
        LockHooks {
            #[cfg(feature = "enable")]
            lock: is_recording().then(|| (self.site(), address as u64)),
        }
    }

    #[cfg(feature = "enable")]
    #[inline]
    fn site(&self) -> u32 {
        self.id.get(|| match self.place {
            Place::Caller(at, name) => Site::new(name, "", at.file(), at.line(), None).description().entry(),
            Place::Site(site) => site.description().entry(),
        })
    }

    /// Takes a lock of std's. Trying it first spares an uncontended lock a wait, and so a reading of the clock.
    #[inline]
    fn acquire<G, T>(
        &self,
        access: Access,
        attempt: impl FnOnce() -> TryLockResult<G>,
        wait: impl FnOnce() -> LockResult<G>,
        wrap: impl FnOnce(Hold, G) -> T,
    ) -> LockResult<T> {
        let hooks = self.hooks();
        let result = match hooks.lock().map(|_| attempt()) {
            Some(Ok(guard)) => Ok(guard),
            Some(Err(TryLockError::Poisoned(poisoned))) => Err(poisoned),
            Some(Err(TryLockError::WouldBlock)) => hooks.wait_for(access, wait),
            None => wait(),
        };
        map_guard(result, |guard| wrap(hooks.hold(access), guard))
    }

    #[inline]
    fn attempted<G, T>(
        &self,
        access: Access,
        result: TryLockResult<G>,
        wrap: impl FnOnce(Hold, G) -> T,
    ) -> TryLockResult<T> {
        let result = match result {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
            Err(TryLockError::WouldBlock) => return Err(TryLockError::WouldBlock),
        };
        Ok(map_guard(result, |guard| wrap(self.hooks().hold(access), guard))?)
    }
}

/// Reports what the calling thread does with one lock.
#[derive(Clone, Copy, Debug)]
pub struct LockHooks {
    /// Its site and address, if recording was on.
    #[cfg(feature = "enable")]
    lock: Option<(u32, u64)>,
}

impl LockHooks {
    /// Call this before blocking until the lock is obtained. Leave it out for an attempt that may give up.
    #[inline]
    pub fn waiting(self, access: Access) {
        self.record(Kind::LockWait, access);
    }

    /// Call this once the lock is held.
    #[inline]
    pub fn obtained(self, access: Access) {
        self.record(Kind::LockObtain, access);
    }

    /// Call this before letting go.
    #[inline]
    pub fn releasing(self, access: Access) {
        self.record(Kind::LockRelease, access);
    }

    #[inline]
    fn lock(self) -> Option<(u32, u64)> {
        #[cfg(feature = "enable")]
        return self.lock;
        #[cfg(not(feature = "enable"))]
        None
    }

    #[inline]
    fn record(self, kind: Kind, access: Access) {
        if let Some((site, address)) = self.lock().filter(|_| is_recording()) {
            stamp(kind, Subject { id: site, detail: access as u32 }.pack(), address);
        }
    }

    #[cold]
    fn wait_for<T>(self, access: Access, wait: impl FnOnce() -> T) -> T {
        self.waiting(access);
        let result = wait();
        span::keep_order();
        result
    }

    #[inline]
    fn hold(self, access: Access) -> Hold {
        self.obtained(access);
        Hold {
            hooks: self,
            #[cfg(feature = "enable")]
            access,
        }
    }
}

/// Inlining it would add a hundred bytes to every use of a lock.
#[inline(never)]
fn stamp(kind: Kind, subject: u64, address: u64) {
    thread::stamp(kind, subject, [address]);
}

/// Reports a release when it is dropped. In a guard it comes first, so that the report is out before the lock is free.
struct Hold {
    hooks: LockHooks,
    #[cfg(feature = "enable")]
    access: Access,
}

impl Hold {
    #[inline]
    fn release(self) -> LockHooks {
        self.hooks
    }
}

#[cfg(feature = "enable")]
impl Drop for Hold {
    #[inline]
    fn drop(&mut self) {
        self.hooks.releasing(self.access);
    }
}

#[inline]
fn map_guard<G, T>(result: LockResult<G>, wrap: impl FnOnce(G) -> T) -> LockResult<T> {
    match result {
        Ok(guard) => Ok(wrap(guard)),
        Err(poisoned) => Err(PoisonError::new(wrap(poisoned.into_inner()))),
    }
}
