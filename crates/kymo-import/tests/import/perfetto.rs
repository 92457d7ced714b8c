//! Opening Perfetto files.
