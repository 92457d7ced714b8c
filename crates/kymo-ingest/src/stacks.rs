//! Gives out ids for code and call stacks.

use kymo_model::code::{Call, Code, MAX_STACK_DEPTH, SourceLine};
use kymo_model::{CodeId, StackId};
use kymo_store::{Definition, Writer};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Stacks {
    addresses: FxHashMap<(u64, u64), CodeId>,
    script_lines: FxHashMap<SourceLine, CodeId>,
    calls: FxHashMap<Call, StackId>,
    code_count: u32,
    stack_count: u32,
}

impl Stacks {
    pub fn add_code(&mut self, writer: &mut Writer, code: Code) -> CodeId {
        let id = CodeId(self.code_count);
        self.code_count += 1;
        writer.define(Definition::Code(id, code));
        id
    }

    pub fn code(&mut self, writer: &mut Writer, pid: u64, address: u64) -> (CodeId, bool) {
        if let Some(&id) = self.addresses.get(&(pid, address)) {
            return (id, false);
        }
        let id = self.add_code(writer, Code { address, ..Code::default() });
        self.addresses.insert((pid, address), id);
        (id, true)
    }

    pub fn script_code(&mut self, writer: &mut Writer, line: &SourceLine) -> CodeId {
        self.script_lines.get(line).copied().unwrap_or_else(|| {
            let id = self.add_code(writer, Code { lines: vec![line.clone()], ..Code::default() });
            self.script_lines.insert(line.clone(), id);
            id
        })
    }

    pub fn reserve(&mut self) -> StackId {
        self.stack_count += 1;
        StackId(self.stack_count - 1)
    }

    pub fn stack(&mut self, writer: &mut Writer, calls: &[CodeId]) -> Option<StackId> {
        calls.iter().take(MAX_STACK_DEPTH).rfold(None, |caller, &code| {
            let call = Call { code, caller };
            Some(self.calls.get(&call).copied().unwrap_or_else(|| {
                let id = self.reserve();
                self.calls.insert(call, id);
                writer.define(Definition::Stack(id, call));
                id
            }))
        })
    }
}
