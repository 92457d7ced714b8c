//! Call stacks, a function to a line.

use kymo_model::code::Code;
use kymo_model::{Catalog, StackId};
use serde::Serialize;
use ts_rs::TS;

use super::abridged;

/// Template instances have names of kilobytes.
const FUNCTION_CHARS: usize = 300;

#[derive(Hash, Serialize, TS)]
pub(super) struct StackLine {
    /// Its name, or its address in hex if it was not resolved.
    function: String,
    /// The source file, or else the executable or library.
    file: String,
    line: u32,
    /// Whether it was inlined into the next.
    inlined: bool,
    /// The instruction's address, in decimal.
    address: String,
}

/// The functions that one instruction lies in, innermost first.
pub(super) fn code_lines(code: &Code) -> Vec<StackLine> {
    let unresolved = [Default::default()];
    let lines = if code.lines.is_empty() { &unresolved[..] } else { &code.lines };
    let lines = lines.iter().enumerate().map(|(index, line)| StackLine {
        function: if line.function.is_empty() {
            format!("{:#x}", code.address)
        } else {
            abridged(&line.function, FUNCTION_CHARS)
        },
        file: if line.file.is_empty() { code.image.clone() } else { line.file.clone() },
        line: line.line,
        inlined: index + 1 < lines.len(),
        address: code.address.to_string(),
    });
    lines.collect()
}

/// Innermost first; empty if there is no stack.
pub(super) fn stack_lines(catalog: &Catalog, stack: Option<StackId>) -> Vec<StackLine> {
    stack.into_iter().flat_map(|stack| catalog.stack(stack)).flat_map(code_lines).collect()
}
