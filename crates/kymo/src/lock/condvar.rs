use std::sync::{LockResult, WaitTimeoutResult};
use std::time::Duration;

use super::Access::Exclusive;
use super::{LockHooks, MutexGuard, map_guard};

/// A [`std::sync::Condvar`] for a [`Mutex`](super::Mutex). A thread that waits on it neither holds the lock nor is
/// shown as waiting for it.
#[derive(Debug, Default)]
pub struct Condvar(std::sync::Condvar);

type Timed<'a, T> = LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>;

impl Condvar {
    /// As [`std::sync::Condvar::new`].
    pub const fn new() -> Condvar {
        Condvar(std::sync::Condvar::new())
    }

    /// As [`std::sync::Condvar::notify_one`].
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// As [`std::sync::Condvar::notify_all`].
    pub fn notify_all(&self) {
        self.0.notify_all();
    }

    /// As [`std::sync::Condvar::wait`].
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let hooks = guard.hold.release();
        map_guard(self.0.wait(guard.inner), |inner| regain(hooks, inner))
    }

    /// As [`std::sync::Condvar::wait_while`].
    pub fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// As [`std::sync::Condvar::wait_timeout`].
    pub fn wait_timeout<'a, T>(&self, guard: MutexGuard<'a, T>, limit: Duration) -> Timed<'a, T> {
        let hooks = guard.hold.release();
        map_guard(self.0.wait_timeout(guard.inner, limit), |(inner, result)| (regain(hooks, inner), result))
    }

    /// As [`std::sync::Condvar::wait_timeout_while`]. Each test of the condition is a hold of its own.
    pub fn wait_timeout_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> Timed<'a, T> {
        let hooks = guard.hold.release();
        let result = self.0.wait_timeout_while(guard.inner, limit, |value| {
            let _hold = hooks.hold(Exclusive);
            condition(value)
        });
        map_guard(result, |(inner, result)| (regain(hooks, inner), result))
    }
}

fn regain<T>(hooks: LockHooks, inner: std::sync::MutexGuard<'_, T>) -> MutexGuard<'_, T> {
    MutexGuard::new(hooks.hold(Exclusive), inner)
}
