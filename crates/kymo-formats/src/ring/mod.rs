//! The chunks that the `kymo` crate writes.
