//! Chrome's Trace Event format, an event a line.

use kymo_model::event::Scope;
use kymo_model::system::Sample;
use kymo_model::{Catalog, Message, Value};

use super::threads::Thread;
use super::words::{Word, Words};
use super::{Item, Out, Shape, Writer};
use crate::calls::Calls;

/// Appends each piece.
macro_rules! put {
    ($bytes:expr, $($piece:expr),+) => {{ $($bytes.extend_from_slice(AsRef::<[u8]>::as_ref($piece));)+ }};
}

fn put_text(bytes: &mut Vec<u8>, text: &str) {
    // Nothing can fail in writing a string to memory.
    let _ = serde_json::to_writer(bytes, text);
}

#[inline]
fn put_integer(bytes: &mut Vec<u8>, number: impl itoa::Integer) {
    put!(bytes, itoa::Buffer::new().format(number));
}

/// In exact decimals.
#[inline]
fn put_microseconds(bytes: &mut Vec<u8>, ns: u64) {
    put_integer(bytes, ns / 1000);
    let digit = |place: u64| b'0' + (ns % 1000 / place % 10) as u8;
    put!(bytes, &[b'.', digit(100), digit(10), digit(1)]);
}

fn put_value(bytes: &mut Vec<u8>, value: Value<'_>) {
    match value {
        Value::Bool(value) => put!(bytes, if value { "true" } else { "false" }),
        Value::Int(value) => put_integer(bytes, value),
        Value::Uint(value) => put_integer(bytes, value),
        Value::Float(value) if value.is_finite() => _ = serde_json::to_writer(bytes, &value),
        Value::Text(text) => put_text(bytes, &String::from_utf8_lossy(text)),
        Value::Float(_) | Value::Pointer(_) => put_text(bytes, &value.to_string()),
    }
}

pub struct Json<'a> {
    catalog: &'a Catalog,
    /// Each word as a string, or nothing before its first use.
    words: Vec<Vec<u8>>,
    /// For each thread, from its ids to the key of a time.
    threads: Vec<Vec<u8>>,
    calls: Calls<'a>,
    separator: &'static [u8; 2],
}

impl<'a> Json<'a> {
    pub fn new(catalog: &'a Catalog) -> Json<'a> {
        let words = vec![Vec::new(); Words::new(catalog).count()];
        Json { catalog, words, threads: Vec::new(), calls: Calls::default(), separator: b" \n" }
    }

    #[inline]
    fn word(&mut self, word: Word<'_>) -> &[u8] {
        let spelled = &mut self.words[word.id];
        if spelled.is_empty() {
            put_text(spelled, word.text);
        }
        spelled
    }

    #[inline]
    fn open(&mut self, phase: &[u8; 1], bytes: &mut Vec<u8>) {
        put!(bytes, std::mem::replace(&mut self.separator, b",\n"), br#"{"ph":""#, phase, b"\"");
    }

    fn name(&mut self, what: &str, ids: &str, name: &str, out: &mut Out) {
        self.open(b"M", &mut out.bytes);
        put!(out.bytes, r#","name":""#, what, "\",", ids, r#","args":{"name":"#);
        put_text(&mut out.bytes, name);
        put!(out.bytes, "}}");
    }
}

impl Writer for Json<'_> {
    const HAS_DATE: bool = true;

    fn start(&mut self, out: &mut Out) {
        put!(out.bytes, r#"{"displayTimeUnit":"ns","#);
        if let Some(origin) = self.catalog.origin_unix_ns {
            put!(out.bytes, &format!(r#""baseTimeNanoseconds":{},"#, origin.saturating_sub(out.shift)));
        }
        put!(out.bytes, r#""traceEvents":["#);
    }

    fn process(&mut self, pid: u64, name: &str, out: &mut Out) {
        self.name("process_name", &format!(r#""pid":{pid}"#), name, out);
    }

    fn thread(&mut self, Thread { pid, tid, .. }: Thread, name: &str, out: &mut Out) {
        let ids = format!(r#""pid":{pid},"tid":{tid}"#);
        self.name("thread_name", &ids, name, out);
        self.threads.push(format!(r#",{ids},"ts":"#).into());
    }

    #[inline]
    fn item(&mut self, item: &Item<'_>, out: &mut Out) {
        let phase = match item.shape {
            Shape::Whole(_) => b"X",
            Shape::Begin => b"B",
            Shape::End => b"E",
            Shape::Instant(_) => b"i",
            Shape::Counter => b"C",
            Shape::FlowBegin(_) => b"s",
            Shape::FlowEnd(_) => b"f",
        };
        let (time, bytes) = (out.stamp(item.time), &mut out.bytes);
        self.open(phase, bytes);
        if !matches!(item.shape, Shape::End) {
            put!(bytes, br#","name":"#, self.word(item.name));
        }
        if let Some(category) = item.category {
            put!(bytes, br#","cat":"#, self.word(category));
        }
        put!(bytes, &self.threads[item.thread.index]);
        put_microseconds(bytes, time);
        match item.shape {
            Shape::Whole(end) => {
                put!(bytes, br#","dur":"#);
                put_microseconds(bytes, end.abs_diff(item.time));
            }
            Shape::Instant(scope) => put!(bytes, br#","s":""#, ["t", "p", "g"][scope as usize], b"\""),
            Shape::FlowBegin(id) | Shape::FlowEnd(id) => {
                put!(bytes, if phase == b"f" { r#","bp":"e","id":"# } else { r#","id":"# });
                put_integer(bytes, id);
            }
            Shape::Begin | Shape::End | Shape::Counter => {}
        }
        for (place, &(key, value)) in item.arguments.iter().enumerate() {
            put!(bytes, if place == 0 { r#","args":{"# } else { "," }, self.word(key), b":");
            put_value(bytes, value);
        }
        bytes.extend((!item.arguments.is_empty()).then_some(b'}'));
        bytes.push(b'}');
    }

    fn message(&mut self, thread: Thread, message: &Message, out: &mut Out) {
        let severity = Value::Text(message.severity.as_str().as_bytes());
        let arguments = &[(Word::TEXT, Value::Text(&message.text)), (Word::SEVERITY, severity)];
        let item = Item::new(Shape::Instant(Scope::Thread), thread, message.time, Word::MESSAGE);
        self.item(&Item { category: Some(Word::MESSAGE), arguments, ..item }, out);
    }

    fn sample(&mut self, thread: Thread, sample: &Sample, out: &mut Out) {
        let (time, bytes) = (out.stamp(sample.time), &mut out.bytes);
        self.open(b"P", bytes);
        put!(bytes, r#","name":"sample""#, &self.threads[thread.index]);
        put_microseconds(bytes, time);
        put!(bytes, r#","sf":"#);
        put_integer(bytes, self.calls.stack(self.catalog, sample.stack));
        put!(bytes, "}");
    }

    fn finish(&mut self, Out { bytes, .. }: &mut Out) {
        put!(bytes, "\n]");
        for (id, node) in self.calls.nodes.iter().enumerate() {
            let routine = &self.calls.routines[node.routine as usize];
            let mut frame = serde_json::json!({ "name": routine.name, "category": routine.file });
            node.caller.inspect(|caller| frame["parent"] = caller.to_string().into());
            put!(bytes, if id == 0 { r#","stackFrames":{"# } else { "," }, &format!("\n\"{id}\":{frame}"));
        }
        put!(bytes, if self.calls.nodes.is_empty() { "}\n" } else { "\n}}\n" });
    }
}
