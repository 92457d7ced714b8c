//! Call stacks: written in an event, or as ids in `stackFrames`, which may come after the events.

use kymo_model::code::{MAX_STACK_DEPTH, SourceLine};
use kymo_model::{AnomalyKind, CodeId, Sink, StackId};
use rustc_hash::FxHashMap;

use super::event::Event;
use super::ids;
use super::scanner::Token;
use crate::late_stack;

#[derive(Default)]
pub struct Stacks {
    /// Each frame's code, and its parent's id.
    frames: FxHashMap<u64, (CodeId, Option<u64>)>,
    reserved: FxHashMap<u64, StackId>,
}

fn function(sink: &mut impl Sink, function: String) -> CodeId {
    sink.script_code(&SourceLine { function, ..SourceLine::default() })
}

impl Stacks {
    pub fn define(&mut self, sink: &mut impl Sink, id: Token<'_>, frame: Token<'_>) {
        let frame = (function(sink, frame.member("name").string()), ids::id(frame.member("parent")));
        self.frames.extend(ids::id(id).map(|id| (id, frame)));
    }

    pub fn of(&mut self, sink: &mut impl Sink, event: &Event<'_>) -> Option<StackId> {
        if let Some(id) = ids::id(event.sf) {
            return Some(*self.reserved.entry(id).or_insert_with(|| sink.reserve_stack()));
        }
        // The outermost call is written first.
        let mut calls: Vec<CodeId> = event.stack.elements().map(|call| function(sink, call.string())).collect();
        calls.reverse();
        sink.stack(&calls)
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        for (id, &stack) in &self.reserved {
            let frames = std::iter::successors(self.frames.get(id), |(_, parent)| self.frames.get(parent.as_ref()?));
            let mut frames: Vec<_> = frames.take(MAX_STACK_DEPTH + 1).collect();
            if frames.len() > MAX_STACK_DEPTH {
                // Stacks share their callers only if they end at the same frame, so neighbours must pick the same.
                let last = (MAX_STACK_DEPTH / 2..MAX_STACK_DEPTH).min_by_key(|&at| ids::hash(frames[at].1));
                frames.truncate(last.unwrap_or_default() + 1);
            }
            let calls: Vec<CodeId> = frames.into_iter().map(|&(code, _)| code).collect();
            sink.anomaly(AnomalyKind::UnresolvedName, "stack frames", calls.is_empty().into(), None);
            late_stack::define(stack, &calls, sink);
        }
    }
}
