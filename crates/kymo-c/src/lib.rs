//! The kymo tracing profiler's client, as a library for C and C++. `include/kymo.h` documents every function.
//!
//! That header's rule, that a pointer is null or valid, is what makes the types of the parameters here true.

/// Defines functions for C. One that panics gives zero.
macro_rules! api {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)+) => {
        $(
            // SAFETY: the prefix `kymo_` keeps the name apart from other libraries'.
            #[unsafe(no_mangle)]
            extern "C" fn $name($($parameter: $type),*) $(-> $result)? {
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || $body)).unwrap_or_default()
            }
        )+

        /// Each function's name, parameters and result.
        #[cfg(test)]
        pub(crate) const FUNCTIONS: &[(&str, &[&str], &str)] =
            &[$((stringify!($name), &[$(stringify!($type)),*], stringify!($($result)?))),+];
    };
}

#[cfg(all(test, unix))]
mod agreement;
mod described;
mod instants;
mod recording;
mod resources;
mod value;
mod zones;
