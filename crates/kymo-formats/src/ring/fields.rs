//! Reads [lists of fields](kymo_ring::field).

use std::io::Write;
use std::ops::Range;

use kymo_model::event::Field;
use kymo_model::zone::MAX_TEXT_BYTES;
use kymo_model::{AnomalyKind, NameId, Sink, Value};
use kymo_ring::field::{self, Tag};
use kymo_ring::site::Table;
use smallvec::SmallVec;

use super::entries::Entries;

/// Buffers that are used again for each list.
#[derive(Default)]
pub(super) struct Fields {
    text: Vec<u8>,
    name: Vec<u8>,
    /// Each key, with a scalar or a part of `text`.
    list: Vec<(NameId, Option<Value<'static>>, Range<usize>)>,
}

impl Fields {
    /// Reads all of `bytes`. A last field that lacks its value is left out: the code that computed it panicked.
    pub fn read(
        &mut self,
        mut bytes: &[u8],
        entries: &mut Entries,
        table: Table<'_>,
        sink: &mut impl Sink,
    ) -> Option<SmallVec<[Field<'_>; 8]>> {
        self.text.clear();
        self.list.clear();
        while !bytes.is_empty() {
            let start = self.text.len();
            let key = match bytes.split_first() {
                Some((&tag, rest)) if tag == Tag::Name as u8 => {
                    bytes = rest;
                    entries.key(field::take_word(&mut bytes)?, table, sink)
                }
                _ => {
                    self.append_as_text(&mut bytes, table)?;
                    sink.name(&String::from_utf8_lossy(self.text.drain(start..).as_slice()))
                }
            };
            if bytes.is_empty() {
                break;
            }
            let value = self.append(&mut bytes, table)?;
            if self.text.len() > MAX_TEXT_BYTES {
                sink.anomaly(AnomalyKind::TextTooLong, "interned fields", 1, None);
                break;
            }
            self.list.push((key, value, start..self.text.len()));
        }
        let value = |scalar: Option<_>, text| scalar.unwrap_or(Value::Text(&self.text[text]));
        Some(self.list.iter().map(|(key, scalar, text)| (*key, value(*scalar, Range::clone(text)))).collect())
    }

    /// Takes one value of any type off the front of `bytes`, as text.
    pub fn read_text(&mut self, bytes: &mut &[u8], table: Table<'_>) -> Option<&[u8]> {
        self.text.clear();
        self.append_as_text(bytes, table)?;
        Some(&self.text)
    }

    /// Gives a scalar, or else appends to the text.
    fn append(&mut self, bytes: &mut &[u8], table: Table<'_>) -> Option<Option<Value<'static>>> {
        let (tag, word) = field::read(bytes, &mut self.text)?;
        if tag == Tag::Name {
            self.text.extend_from_slice(name(word, table, &mut self.name)?);
        }
        Some(scalar(tag, word))
    }

    fn append_as_text(&mut self, bytes: &mut &[u8], table: Table<'_>) -> Option<()> {
        self.append(bytes, table)?.map_or(Some(()), |scalar| write!(self.text, "{scalar}").ok())
    }
}

/// The value of a word, unless it stands for text.
#[inline]
pub(super) fn scalar(tag: Tag, word: u64) -> Option<Value<'static>> {
    match tag {
        Tag::Bool => Some(Value::Bool(word != 0)),
        Tag::Int => Some(Value::Int(word as i64)),
        Tag::Uint => Some(Value::Uint(word)),
        Tag::Float => Some(Value::Float(f64::from_bits(word))),
        Tag::Pointer => Some(Value::Pointer(word)),
        Tag::Name | Tag::Text => None,
    }
}

/// The text of an interned string.
pub(super) fn name<'a>(id: u64, table: Table<'_>, buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    Some(table.get(id.try_into().ok()?, buffer)?.texts[0])
}
