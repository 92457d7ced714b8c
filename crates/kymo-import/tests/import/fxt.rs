//! Opening FXT files.
