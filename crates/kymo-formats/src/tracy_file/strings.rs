//! The pool of every distinct text, and the three ways in which a file points into it.

use std::rc::Rc;

use kymo_model::{AnomalyKind, Sink};
use rustc_hash::FxHashMap;

use super::body::{Body, Step};
use super::record::Record;
use super::spill::{Records, Scratch, Spill};
use crate::reuse::Reuse;
use crate::tracy::meaning::{lossy, placeholder};

/// A string, by its place in the pool or its address in the program.
#[derive(Clone, Copy, Default)]
pub(super) enum Text {
    #[default]
    Absent,
    Pooled(u64),
    Literal(u64),
}

impl Text {
    /// Reads the 3-byte form, which is one more than a place.
    #[inline]
    pub fn short<const N: usize>(record: &mut Record<N>) -> Text {
        record.u24().checked_sub(1).map_or(Text::Absent, |place| Text::Pooled(place.into()))
    }

    /// Reads the 9-byte form: a number, and flags that say what it is.
    pub fn long<const N: usize>(record: &mut Record<N>) -> Text {
        match (record.u64(), record.u8() & 0b11) {
            (address, 0b10) => Text::Literal(address),
            (place, 0b11) => Text::Pooled(place),
            _ => Text::Absent,
        }
    }
}

pub(super) struct Strings {
    texts: Spill,
    /// Each text's offset and length, and the address that it had in the writer.
    pool: Records<20>,
    literals: FxHashMap<u64, Text>,
    /// By thread id: the names that the program gave.
    pub thread_names: FxHashMap<u64, Text>,
    /// By thread id: the names that the OS gave, of the process and of the thread.
    pub os_names: FxHashMap<u64, [Text; 2]>,
    buffer: Vec<u8>,
    unresolved: u64,
    reuse: Reuse,
}

/// Reads a list of keys, each with the writer's addresses of `N` texts.
fn read_map<const N: usize>(body: &mut Body, map: &mut Vec<(u64, [u64; N])>) -> Step<()> {
    for _ in 0..body.entries("names")? {
        let (key, mut addresses) = (body.u64()?, [0; N]);
        for address in &mut addresses {
            *address = body.u64()?;
        }
        map.push((key, addresses));
    }
    Ok(())
}

impl Strings {
    pub fn new(scratch: &Rc<Scratch>) -> Strings {
        Strings {
            texts: Spill::new(scratch),
            pool: Records::new(scratch),
            literals: FxHashMap::default(),
            thread_names: FxHashMap::default(),
            os_names: FxHashMap::default(),
            buffer: Vec::new(),
            unresolved: 0,
            reuse: Reuse::default(),
        }
    }

    pub fn read(&mut self, body: &mut Body) -> Step<()> {
        for _ in 0..body.events("strings")? {
            let mut head = body.record::<16>()?;
            let (address, length) = (head.take::<8>(), head.u64());
            body.bytes_into(length, &mut self.buffer)?;
            let offset = self.texts.len().to_le_bytes();
            self.pool.push(Record::BLANK.put(offset).put((length as u32).to_le_bytes()).put(address));
            self.reuse.define(self.buffer.len());
            self.texts.append(&self.buffer);
        }

        let (mut literals, mut threads, mut os) = (Vec::new(), Vec::new(), Vec::new());
        let outcome = read_map::<1>(body, &mut literals)
            .and_then(|()| read_map::<1>(body, &mut threads))
            .and_then(|()| read_map::<2>(body, &mut os));

        // Looking for the few addresses that are wanted needs no table of the whole pool.
        let single = literals.iter().chain(&threads).map(|(_, [address])| *address);
        let wanted = single.chain(os.iter().flat_map(|(_, addresses)| *addresses));
        let mut found: FxHashMap<u64, Text> = wanted.map(|address| (address, Text::Absent)).collect();
        for place in 0..self.pool.len() {
            if let Some(text) = found.get_mut(&self.pool.get(place).skip(12).u64()) {
                *text = Text::Pooled(place);
            }
        }
        self.literals = literals.into_iter().map(|(key, [address])| (key, found[&address])).collect();
        self.thread_names = threads.into_iter().map(|(key, [address])| (key, found[&address])).collect();
        self.os_names = os.into_iter().map(|(key, pair)| (key, pair.map(|address| found[&address]))).collect();
        outcome
    }

    /// Empty if the text is absent, and a placeholder if the file lacks it.
    pub fn bytes(&mut self, text: Text) -> &[u8] {
        let (key, resolved) = match text {
            Text::Absent => return &[],
            Text::Pooled(place) => (place, text),
            Text::Literal(address) => (address, self.literals.get(&address).copied().unwrap_or_default()),
        };
        match resolved {
            Text::Pooled(place) if place < self.pool.len() => {
                let mut entry = self.pool.get(place);
                let offset = entry.u64();
                self.buffer.resize(self.reuse.grant(entry.u32() as usize), 0);
                self.texts.read(offset, &mut self.buffer);
            }
            _ => {
                self.unresolved += 1;
                self.buffer = placeholder(key).into_bytes();
            }
        }
        &self.buffer
    }

    pub fn string(&mut self, text: Text) -> String {
        lossy(self.bytes(text))
    }

    pub fn finish(&self, sink: &mut impl Sink) {
        self.reuse.report(sink);
        if self.unresolved > 0 {
            sink.anomaly(AnomalyKind::UnresolvedName, "texts that the file lacks", self.unresolved, None);
        }
    }
}
