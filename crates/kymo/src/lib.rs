//! Instrumentation for the kymo tracing profiler.
