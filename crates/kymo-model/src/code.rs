//! Call stacks, and the code that they pass through.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{CodeId, StackId};

/// A stack keeps at most this many of its innermost calls.
pub const MAX_STACK_DEPTH: usize = 1024;

/// A line of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// The function's demangled name.
    pub function: String,
    /// The source file, or empty.
    pub file: String,
    /// The line in that file, or 0.
    pub line: u32,
}

/// One instruction of the traced program, or one line of a script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    /// Its address in the program; 0 in a script.
    pub address: u64,
    /// The executable or library that holds it, or empty.
    pub image: String,
    /// The address at which its function starts, which is also its [machine code](BlobKind::MachineCode)'s; or 0.
    pub symbol: u64,
    /// The functions that it lies in: the innermost inlined one first, the real one last. Empty until it is resolved.
    pub lines: Vec<SourceLine>,
}

/// Executable code that a process has mapped from a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Image {
    /// The file, on the machine that ran the process.
    pub path: PathBuf,
    /// What tells this build of it from others, or empty.
    pub build_id: Vec<u8>,
    /// Where it lies in the process.
    pub addresses: Range<u64>,
    /// Where the first of those addresses lies in the file.
    pub file_offset: u64,
}

/// [Native code](crate::SystemSink::native_code) that is still to be described.
#[derive(Clone, Debug)]
pub struct Unresolved {
    /// Its id.
    pub id: CodeId,
    /// Its address in the program.
    pub address: u64,
    /// The image that holds it.
    pub image: Arc<Image>,
}

/// The innermost call of a stack. Stacks share their outer calls, so each takes only this much.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// Where it is.
    pub code: CodeId,
    /// The rest of the stack. Its id is the lower, unless this stack's was
    /// [reserved](crate::SystemSink::reserve_stack).
    pub caller: Option<StackId>,
}

/// What a [`Blob`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlobKind {
    /// A source file.
    Source,
    /// One function's instructions.
    MachineCode,
    /// Bytes that a program attached, such as an FXT blob.
    Data,
}

impl BlobKind {
    /// Every kind. `kind as usize` indexes it.
    pub const ALL: [BlobKind; 3] = [BlobKind::Source, BlobKind::MachineCode, BlobKind::Data];

    /// The word for it in SQL.
    pub fn as_str(self) -> &'static str {
        ["source", "code", "data"][self as usize]
    }
}

/// Named bytes that travel with a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    /// What it holds.
    pub kind: BlobKind,
    /// The file's path, or the name of the function or the data.
    pub name: String,
    /// The address of machine code, or the place of data among its source's; otherwise 0.
    pub address: u64,
    /// The content.
    pub bytes: Vec<u8>,
}
