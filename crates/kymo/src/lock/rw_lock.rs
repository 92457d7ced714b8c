use std::sync::{LockResult, TryLockResult};

use super::Access::{Exclusive, Shared};
use super::wrappers::{guard, lock};
use super::{Hold, Lock};

lock! {
    /// A [`std::sync::RwLock`] whose waits and holds are recorded.
    RwLock
}

guard! {
    /// A shared hold of a [`RwLock`].
    RwLockReadGuard
}

guard! {
    /// An exclusive hold of a [`RwLock`].
    RwLockWriteGuard, DerefMut
}

impl<T: ?Sized> RwLock<T> {
    /// As [`std::sync::RwLock::read`].
    #[inline]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        self.lock.acquire(Shared, || self.inner.try_read(), || self.inner.read(), RwLockReadGuard::new)
    }

    /// As [`std::sync::RwLock::try_read`].
    #[inline]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        self.lock.attempted(Shared, self.inner.try_read(), RwLockReadGuard::new)
    }

    /// As [`std::sync::RwLock::write`].
    #[inline]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        self.lock.acquire(Exclusive, || self.inner.try_write(), || self.inner.write(), RwLockWriteGuard::new)
    }

    /// As [`std::sync::RwLock::try_write`].
    #[inline]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        self.lock.attempted(Exclusive, self.inner.try_write(), RwLockWriteGuard::new)
    }
}

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    /// As [`std::sync::RwLockWriteGuard::downgrade`].
    pub fn downgrade(guard: RwLockWriteGuard<'a, T>) -> RwLockReadGuard<'a, T> {
        RwLockReadGuard::new(guard.hold.release().hold(Shared), std::sync::RwLockWriteGuard::downgrade(guard.inner))
    }
}
