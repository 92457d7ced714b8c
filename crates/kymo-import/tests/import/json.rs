//! Opening Chrome JSON files.
