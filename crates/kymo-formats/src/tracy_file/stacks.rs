//! Call stacks. They come after the events that use them, and what their addresses resolve to comes later still.

use std::rc::Rc;

use kymo_model::code::{Code, SourceLine};
use kymo_model::{AnomalyKind, CodeId, Sink, StackId};
use rustc_hash::FxHashMap;

use super::body::{Body, Step};
use super::spill::{Records, Scratch};
use super::strings::{Strings, Text};
use crate::late_stack::{define, unknown_code};
use crate::tracy::meaning::{external_name, source_line};

/// A call's key has 62 bits of an address, unless this bit says that it is the number of a script's line.
const SCRIPT_BIT: u64 = 1 << 62;
const ADDRESS_BITS: u64 = SCRIPT_BIT - 1;

/// What a call resolves to.
#[derive(Clone, Copy)]
struct Resolved {
    image: Text,
    first_line: u64,
    lines: u8,
}

pub(super) struct Stacks {
    /// By their number in the file: the stacks that are used, and not yet defined.
    reserved: FxHashMap<u32, StackId>,
    /// The stacks that have been read, and how many of `calls` each takes.
    listed: Vec<(StackId, u16)>,
    calls: Records<8>,
    resolved: FxHashMap<u64, Resolved>,
    /// Function, file, line and the function's address.
    lines: Records<18>,
}

impl Stacks {
    pub fn new(scratch: &Rc<Scratch>) -> Stacks {
        Stacks {
            reserved: FxHashMap::default(),
            listed: Vec::new(),
            calls: Records::new(scratch),
            resolved: FxHashMap::default(),
            lines: Records::new(scratch),
        }
    }

    /// Stacks count from 1. This must come before [`Stacks::read`].
    #[inline]
    pub fn id(&mut self, number: u32, sink: &mut impl Sink) -> Option<StackId> {
        (number != 0).then(|| *self.reserved.entry(number).or_insert_with(|| sink.reserve_stack()))
    }

    pub fn read(&mut self, body: &mut Body) -> Step<()> {
        for number in 1..=body.events("stacks")? as u32 {
            let depth = body.record::<2>()?.u16();
            let Some(&id) = self.reserved.get(&number) else {
                body.skip(u64::from(depth) * 8)?;
                continue;
            };
            for _ in 0..depth {
                self.calls.push(body.record()?);
            }
            self.reserved.remove(&number);
            self.listed.push((id, depth));
        }
        for _ in 0..body.entries("addresses")? {
            let mut head = body.record::<12>()?;
            let (key, lines, image) = (head.u64(), head.u8(), Text::short(&mut head));
            let first_line = self.lines.len();
            for _ in 0..lines {
                self.lines.push(body.record()?);
            }
            self.resolved.insert(key, Resolved { image, first_line, lines });
        }
        Ok(())
    }

    /// A line, and the address of its function.
    fn line(&mut self, index: u64, strings: &mut Strings) -> (SourceLine, u64) {
        let mut line = self.lines.get(index);
        let function = strings.bytes(Text::short(&mut line)).to_vec();
        (source_line(&function, strings.bytes(Text::short(&mut line)), line.u32()), line.u64())
    }

    pub fn code_at(&mut self, pid: u64, address: u64, strings: &mut Strings, sink: &mut impl Sink) -> CodeId {
        let (id, is_new) = sink.code(pid, address);
        if is_new && let Some(&Resolved { image, first_line, lines }) = self.resolved.get(&(address & ADDRESS_BITS)) {
            let (lines, symbols): (_, Vec<_>) =
                (first_line..first_line + u64::from(lines)).map(|index| self.line(index, strings)).unzip();
            let image = external_name(strings.bytes(image)).unwrap_or_default();
            sink.describe_code(id, Code { address, image, symbol: symbols.last().copied().unwrap_or(0), lines });
        }
        id
    }

    fn call(&mut self, pid: u64, key: u64, strings: &mut Strings, sink: &mut impl Sink) -> CodeId {
        if key & SCRIPT_BIT == 0 {
            // The two bits that the key lacks repeat the two below them.
            return self.code_at(pid, (key & ADDRESS_BITS) | (key >> 60 & 0b11) << 62, strings, sink);
        }
        match self.resolved.get(&key) {
            Some(resolved) => sink.script_code(&self.line(resolved.first_line, strings).0),
            None => unknown_code(sink),
        }
    }

    /// Defines every stack that was used. Those that the file lacks have one unknown call.
    pub fn finish(mut self, pid: u64, strings: &mut Strings, sink: &mut impl Sink) {
        let (mut next, mut calls) = (0, Vec::new());
        for (id, depth) in std::mem::take(&mut self.listed) {
            calls.clear();
            for index in next..next + u64::from(depth) {
                let key = self.calls.get(index).u64();
                calls.push(self.call(pid, key, strings, sink));
            }
            next += u64::from(depth);
            define(id, &calls, sink);
        }
        if !self.reserved.is_empty() {
            sink.anomaly(AnomalyKind::UnresolvedName, "stacks that the file lacks", self.reserved.len() as u64, None);
        }
        self.reserved.into_values().for_each(|id| define(id, &[], sink));
    }
}
