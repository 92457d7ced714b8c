//! Call stacks. A trace has no symbols, so an address is shown as a module and an offset.

use std::collections::BTreeMap;

use kymo_model::code::{Code, MAX_STACK_DEPTH, SourceLine};
use kymo_model::{AnomalyKind, CodeId, Sink, StackId};
use rustc_hash::FxHashMap;

use super::record::Record;
use super::schema::Key;
use crate::late_stack;

#[derive(Default)]
pub(super) struct Stacks {
    pub base_shift: u32,
    /// Each module's size and path, by its base.
    modules: BTreeMap<u64, (u64, String)>,
    by_id: FxHashMap<u64, Option<StackId>>,
    /// Those that one thread used before another defined them.
    reserved: FxHashMap<u64, StackId>,
}

impl Stacks {
    fn base(&self, record: Record<'_>) -> u64 {
        record.uint(Key::Base).unbounded_shl(self.base_shift)
    }

    pub fn load(&mut self, record: Record<'_>) {
        self.modules.insert(self.base(record), (record.uint(Key::Size), record.name(Key::Name)));
    }

    pub fn unload(&mut self, record: Record<'_>) {
        self.modules.remove(&self.base(record));
    }

    fn code(&self, pid: u64, address: u64, sink: &mut impl Sink) -> CodeId {
        let (id, is_new) = sink.code(pid, address);
        if is_new
            && let Some((base, (size, path))) = self.modules.range(..=address).next_back()
            && address - base < *size
        {
            let function = format!("{}+{:#x}", path.rsplit(['/', '\\']).next().unwrap_or(path), address - base);
            let lines = vec![SourceLine { function, ..SourceLine::default() }];
            sink.describe_code(id, Code { address, image: path.clone(), symbol: 0, lines });
        }
        id
    }

    pub fn calls(&self, pid: u64, addresses: &[u64], sink: &mut impl Sink) -> Vec<CodeId> {
        addresses.iter().take(MAX_STACK_DEPTH).map(|&address| self.code(pid, address, sink)).collect()
    }

    pub fn define(&mut self, pid: u64, record: Record<'_>, sink: &mut impl Sink) {
        let id = record.get(Key::CallstackId).unwrap_or_else(|| record.uint(Key::Id));
        let calls = self.calls(pid, &record.uints(Key::Frames), sink);
        match self.reserved.remove(&id) {
            Some(stack) => late_stack::define(stack, &calls, sink),
            None => drop(self.by_id.insert(id, sink.stack(&calls))),
        }
    }

    /// The stack that an event names, if any.
    #[inline]
    pub fn of(&mut self, record: Record<'_>, sink: &mut impl Sink) -> Option<StackId> {
        let id = record.get(Key::CallstackId).filter(|&id| id != 0)?;
        *self.by_id.entry(id).or_insert_with(|| {
            let stack = sink.reserve_stack();
            late_stack::define(stack, &[], sink);
            self.reserved.insert(id, stack);
            Some(stack)
        })
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        if !self.reserved.is_empty() {
            sink.anomaly(AnomalyKind::UnresolvedName, "call stacks", self.reserved.len() as u64, None);
        }
    }
}
