//! Drains the rings of programs that link the `kymo` crate.
