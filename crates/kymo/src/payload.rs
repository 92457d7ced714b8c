use std::fmt::{self, Write};

use kymo_ring::word::{Kind, PIECE_BYTES, Record};

use crate::{Value, thread};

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

    pub fn bytes(&mut self, mut bytes: &[u8]) {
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
        // Only a value's own formatter can fail, and what it wrote until then is kept.
        let _ = match value {
            Value::Text(bytes) => return self.bytes(bytes),
            Value::Format(arguments) => self.write_fmt(arguments),
            Value::Bool(value) => write!(self, "{value}"),
            Value::Int(value) => write!(self, "{value}"),
            Value::Uint(value) => write!(self, "{value}"),
            Value::Float(value) => write!(self, "{value}"),
            Value::Pointer(address) => write!(self, "{address:#x}"),
        };
    }
}

impl Write for Payload {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes(text.as_bytes());
        Ok(())
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        thread::record(self.record, &self.piece[..self.length]);
    }
}
