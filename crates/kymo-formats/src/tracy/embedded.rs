//! Source files and machine code, which are asked for only if the user wants them in the trace.

use kymo_model::Sink;
use kymo_model::code::{Blob, BlobKind, Code};
use rustc_hash::{FxHashMap, FxHashSet};

use super::queries::Queries;

/// A function's code must fit in one block.
const MAX_FUNCTION_BYTES: u32 = 128 << 10;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Embedded {
    files: FxHashSet<String>,
    functions: FxHashSet<u64>,
    /// The names of the files that have yet to come, by the id in their query.
    awaited_files: FxHashMap<u64, String>,
    /// The same for functions, by their address.
    awaited_functions: FxHashMap<u64, String>,
}

impl Embedded {
    /// Asks for a file, unless that has been done.
    pub fn want_file(&mut self, path: &str, queries: &mut Queries) {
        if (1..=MAX_PATH_BYTES).contains(&path.len()) && !self.files.contains(path) {
            let id = self.files.len() as u64;
            self.files.insert(path.to_owned());
            self.awaited_files.insert(id, path.to_owned());
            queries.ask_source(path, id);
        }
    }

    /// Asks for the files that an address lies in, and for the `length` bytes of its function.
    pub fn want_code(&mut self, code: &Code, length: u32, queries: &mut Queries) {
        code.lines.iter().for_each(|line| self.want_file(&line.file, queries));
        if let Some(outermost) = code.lines.last()
            && code.symbol != 0
            && (1..=MAX_FUNCTION_BYTES).contains(&length)
            && self.functions.insert(code.symbol)
        {
            self.awaited_functions.insert(code.symbol, outermost.function.clone());
            queries.text_bytes += outermost.function.len();
            queries.ask_machine_code(code.symbol, length);
        }
    }

    /// Takes an answer, if it was asked for.
    pub fn store(&mut self, kind: BlobKind, key: u64, bytes: &[u8], sink: &mut impl Sink) {
        let (name, address) = match kind {
            BlobKind::Source => (self.awaited_files.remove(&key), 0),
            BlobKind::MachineCode | BlobKind::Data => (self.awaited_functions.remove(&key), key),
        };
        if let Some(name) = name {
            sink.blob(Blob { kind, name, address, bytes: bytes.to_vec() });
        }
    }
}
