//! The last words of a program.

use std::fmt;

use kymo_ring::word::Kind;

use crate::instants::now;
use crate::payload::Payload;
use crate::{Value, stack};

/// Records a crash with the caller's stack or, in a signal handler, that of the code which was interrupted.
/// It does not allocate.
#[inline(never)]
pub(crate) fn record(reason: fmt::Arguments<'_>) {
    // Unwinding a smashed stack can fault again, so the reason goes first by itself.
    for has_stack in [false, true] {
        let mut payload = Payload::new(Kind::Crash, has_stack.into(), now());
        if has_stack {
            stack::write(&mut payload, true);
        } else {
            payload.words(&[0]);
        }
        payload.text(Value::Format(reason));
    }
}
