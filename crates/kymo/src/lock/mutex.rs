use std::sync::{LockResult, TryLockResult};

use super::Access::Exclusive;
use super::wrappers::{guard, lock};
use super::{Hold, Lock};

lock! {
    /// A [`std::sync::Mutex`] whose waits and holds are recorded.
    ///
    /// ```
    /// static SCORE: kymo::Mutex<u32> = kymo::Mutex::named("score", 0);
    /// *SCORE.lock().unwrap() += 1;
    /// ```
    Mutex
}

guard! {
    /// A hold of a [`Mutex`].
    MutexGuard, DerefMut
}

impl<T: ?Sized> Mutex<T> {
    /// As [`std::sync::Mutex::lock`].
    #[inline]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        self.lock.acquire(Exclusive, || self.inner.try_lock(), || self.inner.lock(), MutexGuard::new)
    }

    /// As [`std::sync::Mutex::try_lock`]. An attempt that fails is not recorded.
    #[inline]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        self.lock.attempted(Exclusive, self.inner.try_lock(), MutexGuard::new)
    }
}
