//! The Fuchsia trace format: records of 64-bit words, with tables of strings and threads.

use kymo_formats::fxt::layout::*;
use kymo_model::event::Scope;
use kymo_model::system::{CoreStay, Sample, Switch, ThreadState};
use kymo_model::{Catalog, Message, Severity, Value};

use super::switches::Switches;
use super::threads::Thread;
use super::words::{Word, Words};
use super::{Argument, Item, Out, Shape, Writer};

/// A record names at most its category, itself and its arguments.
const MOST_WORDS_A_RECORD: usize = 2 + MOST_ARGUMENTS;
/// What a record's texts may take together, so that the rest fits whatever it is.
const TEXT_ROOM: usize = (MOST_RECORD_WORDS - 8 - 2 * MOST_ARGUMENTS) * 8;
const MOST_CALLS: usize = 255;

/// A record in the making. Its size is filled in when it is dropped.
struct Record<'a> {
    out: &'a mut Out,
    start: usize,
    header: u64,
    text_room: usize,
}

impl<'a> Record<'a> {
    #[inline]
    fn new(out: &'a mut Out, header: u64) -> Record<'a> {
        let mut record = Record { start: out.bytes.len(), out, header, text_room: TEXT_ROOM };
        record.word(0);
        record
    }

    #[inline]
    fn word(&mut self, word: u64) {
        self.out.bytes.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    fn time(&mut self, time: kymo_model::Time) {
        self.word(self.out.stamp(time));
    }

    /// Adds as much as there is room for, and gives its length.
    fn text(&mut self, text: &str) -> u64 {
        let kept = &text.as_bytes()[..text.floor_char_boundary(self.text_room)];
        if kept.len() < text.len() {
            self.out.left_out.add("ends of texts past 32 KB", 1);
        }
        self.text_room -= kept.len();
        self.out.bytes.extend_from_slice(kept);
        self.out.bytes.resize(self.out.bytes.len() + kept.len().next_multiple_of(8) - kept.len(), 0);
        kept.len() as u64
    }

    /// Adds a thread's ids, unless the table has them, and gives the reference to it.
    #[inline]
    fn thread(&mut self, thread: Thread) -> u64 {
        table_index(thread).unwrap_or_else(|| {
            self.word(thread.pid);
            self.word(thread.tid);
            0
        })
    }

    /// An argument is laid out like a record.
    fn argument(&mut self, kind: u64, key: u64) -> Record<'_> {
        let text_room = self.text_room;
        let mut argument = Record::new(self.out, kind | key << 16);
        argument.text_room = text_room;
        argument
    }

    fn value(&mut self, key: u64, value: Value<'_>) {
        match value {
            Value::Bool(value) => self.argument(argument::BOOL, key).header |= u64::from(value) << 32,
            Value::Int(value) => self.argument(argument::INT64, key).word(value as u64),
            Value::Uint(value) => self.argument(argument::UINT64, key).word(value),
            Value::Float(value) => self.argument(argument::DOUBLE, key).word(value.to_bits()),
            Value::Pointer(value) => self.argument(argument::POINTER, key).word(value),
            Value::Text(text) => {
                let mut argument = self.argument(argument::STRING, key);
                let length = argument.text(&String::from_utf8_lossy(text));
                argument.header |= inline_string(length) << 32;
                drop(argument);
                self.text_room -= length as usize;
            }
        }
    }
}

impl Drop for Record<'_> {
    #[inline]
    fn drop(&mut self) {
        let bytes = &mut self.out.bytes[self.start..];
        let header = self.header | (bytes.len() as u64 / 8) << 4;
        bytes[..8].copy_from_slice(&header.to_le_bytes());
    }
}

fn inline_string(length: u64) -> u64 {
    if length == 0 { 0 } else { INLINE_STRING | length }
}

#[inline]
fn table_index(thread: Thread) -> Option<u64> {
    (thread.index < MOST_THREADS).then(|| thread.index as u64 + 1)
}

pub struct Fxt<'a> {
    catalog: &'a Catalog,
    /// Each word's index in the table of strings, or 0.
    indexes: Vec<u16>,
    /// The words that are in the table.
    table: Vec<usize>,
    switches: Switches,
}

impl<'a> Fxt<'a> {
    pub fn new(catalog: &'a Catalog) -> Fxt<'a> {
        Fxt { catalog, indexes: vec![0; Words::new(catalog).count()], table: Vec::new(), switches: Switches::default() }
    }

    /// Starts the table afresh if it might fill during one record.
    #[inline]
    fn make_room(&mut self) {
        if self.table.len() + MOST_WORDS_A_RECORD > MOST_STRINGS {
            self.table.drain(..).for_each(|id| self.indexes[id] = 0);
        }
    }

    #[inline]
    fn string(&mut self, word: Word<'_>, out: &mut Out) -> u64 {
        if self.indexes[word.id] == 0 && !word.text.is_empty() {
            self.table.push(word.id);
            self.indexes[word.id] = self.table.len() as u16;
            let mut record = Record::new(out, record::STRING | (self.table.len() as u64) << 16);
            record.header |= record.text(word.text) << 32;
        }
        self.indexes[word.id].into()
    }

    fn lone_string(&mut self, word: Word<'_>, out: &mut Out) -> u64 {
        self.make_room();
        self.string(word, out)
    }

    fn switch(&mut self, switch: Switch, out: &mut Out) {
        let state = match switch.state {
            ThreadState::Runnable => state::RUNNING,
            ThreadState::Sleeping | ThreadState::Uninterruptible | ThreadState::Unknown => state::BLOCKED,
            ThreadState::Stopped => state::SUSPENDED,
            ThreadState::Dead => state::DEAD,
        };
        let is_vague = matches!(switch.state, ThreadState::Uninterruptible | ThreadState::Unknown);
        out.left_out.add("reasons for waits", (is_vague || switch.wait_reason.is_some()).into());
        let idle = [(switch.from, Word::OUTGOING_WEIGHT), (switch.to, Word::INCOMING_WEIGHT)];
        let idle = idle.into_iter().find(|(tid, _)| tid.is_none()).map(|(_, key)| self.lone_string(key, out));
        let mut record = scheduling(scheduling::SWITCH, switch.cpu, idle.is_some(), out);
        record.header |= state << 36;
        record.time(switch.time);
        [switch.from, switch.to].into_iter().for_each(|tid| record.word(tid.unwrap_or(0)));
        if let Some(key) = idle {
            record.argument(argument::INT32, key).header |= u64::from(IDLE_WEIGHT as u32) << 32;
        }
    }
}

fn scheduling(kind: u64, cpu: u32, has_argument: bool, out: &mut Out) -> Record<'_> {
    Record::new(out, record::SCHEDULING | u64::from(has_argument) << 16 | u64::from(cpu as u16) << 20 | kind << 60)
}

fn kernel_object<'a>(kind: u64, id: u64, name: &str, out: &'a mut Out) -> Record<'a> {
    let mut record = Record::new(out, record::KERNEL_OBJECT | kind << 16);
    record.word(id);
    record.header |= inline_string(record.text(name)) << 24;
    record
}

impl Writer for Fxt<'_> {
    const HAS_SCHEDULING: bool = true;

    fn start(&mut self, out: &mut Out) {
        out.bytes.extend_from_slice(&MAGIC.to_le_bytes());
        Record::new(out, record::INITIALIZATION).word(1_000_000_000);
    }

    fn process(&mut self, pid: u64, name: &str, out: &mut Out) {
        kernel_object(object::PROCESS, pid, name, out);
    }

    fn thread(&mut self, thread: Thread, name: &str, out: &mut Out) {
        let key = self.lone_string(Word::PROCESS, out);
        let mut record = kernel_object(object::THREAD, thread.tid, name, out);
        record.header |= 1 << 40;
        record.argument(argument::KOID, key).word(thread.pid);
        drop(record);
        if let Some(index) = table_index(thread) {
            let mut record = Record::new(out, record::THREAD | index << 16);
            [thread.pid, thread.tid].into_iter().for_each(|id| record.word(id));
        }
    }

    #[inline]
    fn item(&mut self, item: &Item<'_>, out: &mut Out) {
        let (kind, trailer) = match item.shape {
            Shape::Whole(end) => (event::COMPLETE, Some(out.stamp(end))),
            Shape::Begin => (event::BEGIN, None),
            Shape::End => (event::END, None),
            Shape::Instant(scope) => {
                out.left_out.add("scopes of events", (scope != Scope::Thread).into());
                (event::INSTANT, None)
            }
            Shape::Counter => (event::COUNTER, Some(0)),
            Shape::FlowBegin(id) => (event::FLOW_BEGIN, Some(id)),
            Shape::FlowEnd(id) => (event::FLOW_END, Some(id)),
        };
        let (arguments, surplus): (&[Argument<'_>], _) =
            item.arguments.split_at(item.arguments.len().min(MOST_ARGUMENTS));
        out.left_out.add("fields past the 15th", surplus.len() as u64);
        self.make_room();
        let (name, category) = (self.string(item.name, out), item.category.map_or(0, |word| self.string(word, out)));
        arguments.iter().for_each(|&(key, _)| _ = self.string(key, out));

        let header = record::EVENT | kind << 16 | (arguments.len() as u64) << 20 | category << 32 | name << 48;
        let mut record = Record::new(out, header);
        record.time(item.time);
        record.header |= record.thread(item.thread) << 24;
        arguments.iter().for_each(|&(key, value)| record.value(self.indexes[key.id].into(), value));
        trailer.inspect(|&word| record.word(word));
    }

    fn message(&mut self, thread: Thread, message: &Message, out: &mut Out) {
        out.left_out.add("severities of messages", (message.severity != Severity::Info).into());
        let mut record = Record::new(out, record::LOG);
        record.time(message.time);
        record.header |= record.thread(thread) << 32;
        record.header |= record.text(&String::from_utf8_lossy(&message.text)) << 16;
    }

    fn sample(&mut self, thread: Thread, sample: &Sample, out: &mut Out) {
        let addresses = || self.catalog.stack(sample.stack).map(|code| code.address);
        if addresses().any(|address| address == 0) {
            return out.left_out.add("samples that have no addresses", 1);
        }
        out.left_out.add("function names of samples", 1);
        out.left_out.add("calls past the 255th of a sample", addresses().skip(MOST_CALLS).count() as u64);
        let count = addresses().take(MOST_CALLS).count() as u64;
        let mut record = Record::new(out, record::PROFILER | profiler::BACKTRACE << 16 | count << 28);
        record.time(sample.time);
        record.header |= record.thread(thread) << 20;
        addresses().take(MOST_CALLS).for_each(|address| record.word(address));
    }

    fn stay(&mut self, stay: CoreStay, out: &mut Out) {
        let (before, start) = self.switches.add(stay);
        before.for_each(|switch| self.switch(switch, out));
        if let Some(wakeup) = stay.wakeup {
            let waker = wakeup.waker.map(|waker| (self.lone_string(Word::WAKER, out), waker));
            let mut record = scheduling(scheduling::WAKEUP, stay.cpu, waker.is_some(), out);
            record.time(wakeup.time);
            record.word(stay.tid);
            waker.inspect(|&(key, waker)| record.argument(argument::KOID, key).word(waker));
        }
        self.switch(start, out);
    }

    fn finish(&mut self, out: &mut Out) {
        std::mem::take(&mut self.switches).finish().for_each(|switch| self.switch(switch, out));
    }
}
