//! The last words of a program.

use std::fmt;

use kymo_ring::word::Kind;

use crate::Value;
use crate::instants::now;
use crate::payload::Payload;

/// Records a crash with the caller's stack or, in a signal handler, that of the code which was interrupted.
/// It does not allocate.
#[allow(dead_code)]
pub(crate) fn record(reason: fmt::Arguments<'_>) {
    Payload::new(Kind::Crash, 0, now()).text(Value::Format(reason));
}
