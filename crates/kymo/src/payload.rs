use std::fmt::{self, Write};

use kymo_ring::field::{self, Tag};
use kymo_ring::word::{Kind, PIECE_BYTES, Record};

use crate::{ToValue, Value, thread};

/// A record of any length, gathered on the stack and sent in pieces. The last piece goes when it is dropped.
///
/// The ring is not held between pieces, so the code that formats a value may record events of its own, or panic.
pub(crate) struct Payload {
    record: Record,
    piece: [u8; PIECE_BYTES],
    length: usize,
}

impl Payload {
    #[inline]
    pub fn new(kind: Kind, argument: u64, value: u64) -> Payload {
        Payload { record: Record::new(kind, argument, value), piece: [0; PIECE_BYTES], length: 0 }
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        match self.piece.get_mut(self.length..self.length + bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.length += bytes.len();
            }
            None => self.spill(bytes),
        }
    }

    #[inline]
    pub fn words(&mut self, words: &[u64]) {
        words.iter().for_each(|word| self.bytes(&word.to_le_bytes()));
    }

    fn spill(&mut self, mut bytes: &[u8]) {
        loop {
            let (now, later) = bytes.split_at(bytes.len().min(PIECE_BYTES - self.length));
            self.piece[self.length..][..now.len()].copy_from_slice(now);
            self.length += now.len();
            if later.is_empty() {
                return;
            }
            thread::record(Record { last: false, ..self.record }, &self.piece);
            (self.record.first, self.length, bytes) = (false, 0, later);
        }
    }

    /// Appends any value as text.
    pub fn text(&mut self, value: Value<'_>) {
        write_text(value, |part| self.bytes(part));
    }

    /// Appends a value with its type.
    pub fn value(&mut self, value: Value<'_>) {
        if let Some((tag, word)) = value.scalar() {
            self.bytes(&[tag as u8]);
            return self.words(&[word]);
        }
        self.bytes(&[Tag::Text as u8]);
        write_text(value, |part| field::write_runs(part, |bytes| self.bytes(bytes)));
        self.bytes(&field::LAST_RUN);
    }
}

fn write_text(value: Value<'_>, write: impl FnMut(&[u8])) {
    let mut parts = Parts(write);
    // Only a value's own formatter can fail, and what it wrote until then is kept.
    let _ = match value {
        Value::Text(bytes) => return parts.0(bytes),
        Value::Interned(name) => parts.write_str(name.text()),
        Value::Format(arguments) => parts.write_fmt(arguments),
        Value::Bool(value) => write!(parts, "{value}"),
        Value::Int(value) => write!(parts, "{value}"),
        Value::Uint(value) => write!(parts, "{value}"),
        Value::Float(value) => write!(parts, "{value}"),
        Value::Pointer(address) => write!(parts, "{address:#x}"),
    };
}

struct Parts<F>(F);

impl<F: FnMut(&[u8])> Write for Parts<F> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0(text.as_bytes());
        Ok(())
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        thread::record(self.record, &self.piece[..self.length]);
    }
}

/// Takes the fields of an event or a collection, which is sent when this is dropped.
pub struct Fields(pub(crate) Option<Payload>);

impl Fields {
    /// Adds a field. A [`Name`](crate::Name) is the cheapest key.
    #[inline]
    pub fn field(&mut self, key: impl ToValue, value: impl ToValue) -> &mut Fields {
        if let Some(payload) = &mut self.0 {
            payload.value(key.to_value());
            payload.value(value.to_value());
        }
        self
    }
}
