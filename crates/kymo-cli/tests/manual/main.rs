//! The README and the pages under docs/: their commands run, their code is tested and their links lead somewhere.
//!
//! kymo-sql's tests and `cli/import.rs` run the queries, and kymo-adapter-tests builds the C++.

#![cfg(all(target_os = "linux", feature = "sql"))]
#![allow(clippy::unwrap_used)]

mod commands;
mod pages;
mod text;

const KYMO: &str = env!("CARGO_BIN_EXE_kymo");
