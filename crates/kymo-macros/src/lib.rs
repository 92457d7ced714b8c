//! The profile attribute of the kymo tracing profiler.
