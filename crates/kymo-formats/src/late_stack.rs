//! Stacks that a file uses before it gives their calls.

use kymo_model::code::SourceLine;
use kymo_model::{CodeId, Sink, StackId};

/// Stands in for a call that the file lacks.
pub fn unknown_code(sink: &mut impl Sink) -> CodeId {
    sink.script_code(&SourceLine { function: "(unknown)".into(), ..SourceLine::default() })
}

/// Gives a reserved stack its calls, innermost first. With none, it has one unknown call.
pub fn define(id: StackId, calls: &[CodeId], sink: &mut impl Sink) {
    let (innermost, caller) = match calls.split_first() {
        Some((&innermost, callers)) => (innermost, sink.stack(callers)),
        None => (unknown_code(sink), None),
    };
    sink.define_stack(id, innermost, caller);
}
