//! The answers about messages, memory, locks, collections and code, against plain lists of the same rows.

#![allow(clippy::unwrap_used)]

mod code;
mod rows;

use std::convert::Infallible;

/// A progress that never stops the work.
fn go_on<Answer>(_: f64, _: &Answer) -> Result<(), Infallible> {
    Ok(())
}
