//! What the stand-ins for std's locks have in common.

/// Declares a lock that wraps std's of the same name, with all but the methods that take it.
macro_rules! lock {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub struct $name<T: ?Sized> {
            lock: Lock,
            inner: std::sync::$name<T>,
        }

        impl<T> $name<T> {
            /// A lock that is shown by the caller's file and line.
            #[track_caller]
            #[inline]
            pub const fn new(value: T) -> $name<T> {
                $name::named("", value)
            }

            /// A lock that is shown as `name`.
            #[track_caller]
            #[inline]
            pub const fn named(name: &'static str, value: T) -> $name<T> {
                $name { lock: Lock::named(name), inner: std::sync::$name::new(value) }
            }

            /// Gives up the lock for its value.
            pub fn into_inner(self) -> std::sync::LockResult<T> {
                self.inner.into_inner()
            }
        }

        impl<T: ?Sized> $name<T> {
            /// The value, with no locking.
            pub fn get_mut(&mut self) -> std::sync::LockResult<&mut T> {
                self.inner.get_mut()
            }

            /// Whether a thread panicked while it held the lock exclusively.
            pub fn is_poisoned(&self) -> bool {
                self.inner.is_poisoned()
            }

            /// Forgets any such panic.
            pub fn clear_poison(&self) {
                self.inner.clear_poison();
            }
        }

        impl<T: Default> Default for $name<T> {
            #[track_caller]
            fn default() -> $name<T> {
                $name::new(T::default())
            }
        }

        impl<T> From<T> for $name<T> {
            #[track_caller]
            fn from(value: T) -> $name<T> {
                $name::new(value)
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $name<T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.fmt(formatter)
            }
        }
    };
}

/// Declares a guard that wraps std's of the same name.
macro_rules! guard {
    ($(#[$doc:meta])* $name:ident $(, $mutable:ident)?) => {
        $(#[$doc])*
        #[must_use = "the lock is released when this is dropped"]
        pub struct $name<'a, T: ?Sized> {
            #[allow(dead_code)] // Some guards only drop it.
            pub(super) hold: Hold,
            pub(super) inner: std::sync::$name<'a, T>,
        }

        impl<'a, T: ?Sized> $name<'a, T> {
            #[inline]
            pub(super) fn new(hold: Hold, inner: std::sync::$name<'a, T>) -> $name<'a, T> {
                $name { hold, inner }
            }
        }

        impl<T: ?Sized> std::ops::Deref for $name<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                &self.inner
            }
        }

        $(impl<T: ?Sized> std::ops::$mutable for $name<'_, T> {
            #[inline]
            fn deref_mut(&mut self) -> &mut T {
                &mut self.inner
            }
        })?

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $name<'_, T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.fmt(formatter)
            }
        }

        impl<T: ?Sized + std::fmt::Display> std::fmt::Display for $name<'_, T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.fmt(formatter)
            }
        }
    };
}

pub(super) use {guard, lock};
