//! Call stacks, and the client's answers about the addresses in them.

use kymo_model::code::{Code, SourceLine};
use kymo_model::{AnomalyKind, CodeId, Sink, StackId};
use rustc_hash::FxHashMap;

use super::event::Fields;
use super::meaning::{lossy, source_line};
use super::queries::Queries;

/// The sink knows every stack too, so forgetting them only costs time.
const MAX_KNOWN_BYTES: usize = 16 << 20;
/// About what a known stack takes besides its payloads.
const ENTRY_BYTES: usize = 48;

/// An address whose lines are still coming.
struct Answer {
    id: CodeId,
    code: Code,
    lines_left: u8,
}

#[derive(Default)]
pub(super) struct Stacks {
    pid: u64,
    /// The addresses of the next stack, innermost first.
    pub native: Vec<u8>,
    /// The lines of a script, which lie inside those.
    pub script: Vec<u8>,
    /// By both payloads, and the length of the first.
    known: FxHashMap<Box<[u8]>, Option<StackId>>,
    known_bytes: usize,
    unresolved: FxHashMap<u64, CodeId>,
    answer: Option<Answer>,
}

impl Stacks {
    pub fn new(pid: u64) -> Stacks {
        Stacks { pid, ..Stacks::default() }
    }

    /// The stack of the latest payloads, which are used up.
    pub fn take(&mut self, queries: &mut Queries, sink: &mut impl Sink) -> Option<StackId> {
        let mut key = std::mem::take(&mut self.native);
        let native_bytes = key.len();
        key.append(&mut self.script);
        let payload_bytes = key.len();
        key.extend((native_bytes as u32).to_le_bytes());
        let stack = self.known.get(key.as_slice()).copied().unwrap_or_else(|| {
            let (native, script) = key[..payload_bytes].split_at(native_bytes);
            let stack = self.add(native, script, queries, sink);
            self.remember(&key, stack);
            stack
        });
        key.clear();
        self.native = key;
        stack
    }

    fn add(&mut self, native: &[u8], script: &[u8], queries: &mut Queries, sink: &mut impl Sink) -> Option<StackId> {
        let mut calls: Vec<CodeId> = script_lines(script).map(|line| sink.script_code(&line)).collect();
        let (addresses, _) = native.as_chunks();
        calls.extend(addresses.iter().map(|&address| self.code(u64::from_le_bytes(address), queries, sink)));
        sink.stack(&calls)
    }

    fn remember(&mut self, key: &[u8], stack: Option<StackId>) {
        if self.known_bytes > MAX_KNOWN_BYTES {
            self.known.clear();
            self.known_bytes = 0;
        }
        self.known_bytes += key.len() + ENTRY_BYTES;
        self.known.insert(key.into(), stack);
    }

    /// The id of an address, which is asked about if it is new.
    pub fn code(&mut self, address: u64, queries: &mut Queries, sink: &mut impl Sink) -> CodeId {
        let (id, is_new) = sink.code(self.pid, address);
        if is_new && address != 0 {
            self.unresolved.insert(address, id);
            queries.ask_code(address);
        }
        id
    }

    /// Takes the start of an answer: an address in `image`, and how many lines follow.
    pub fn begin_answer(&mut self, mut fields: Fields<'_>, image: &[u8], queries: &mut Queries) {
        let (address, lines_left) = (fields.u64(), fields.u8());
        let image = if image == b"[unknown]" { String::new() } else { lossy(image) };
        let code = Code { address, image, ..Code::default() };
        self.answer = self.unresolved.get(&address).map(|&id| Answer { id, code, lines_left });
        if lines_left == 0 && self.answer.take().is_some() {
            queries.symbol_answered();
        }
    }

    /// Takes the next line of an answer, from the innermost inlined function outwards. With the last, it gives what
    /// the address resolves to, and the length of its function.
    pub fn continue_answer(
        &mut self,
        mut fields: Fields<'_>,
        function: &[u8],
        file: &[u8],
    ) -> Option<(CodeId, Code, u32)> {
        let answer = self.answer.as_mut()?;
        let line = source_line(function, file, fields.u32());
        answer.lines_left -= 1;
        if answer.lines_left == 0 || !answer.code.lines.is_empty() || !is_in_tracy_header(&line) {
            answer.code.lines.push(line);
        }
        let Answer { id, code, .. } = self.answer.take_if(|answer| answer.lines_left == 0)?;
        self.unresolved.remove(&code.address);
        Some((id, Code { symbol: fields.u64(), ..code }, fields.u32()))
    }

    pub fn finish(self, sink: &mut impl Sink) {
        if !self.unresolved.is_empty() {
            sink.anomaly(AnomalyKind::UnresolvedName, "addresses in stacks", self.unresolved.len() as u64, None);
        }
    }
}

/// A count, and then a line, a function and a file for each call.
fn script_lines(payload: &[u8]) -> impl Iterator<Item = SourceLine> {
    let mut fields = Fields(payload);
    (0..fields.u8()).map_while(move |_| {
        let line = fields.u32();
        Some(source_line(fields.counted()?, fields.counted()?, line))
    })
}

/// The client's code for taking a stack is inlined into the function that wants one.
fn is_in_tracy_header(line: &SourceLine) -> bool {
    line.file.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("Tracy") && name.ends_with(".hpp"))
}
