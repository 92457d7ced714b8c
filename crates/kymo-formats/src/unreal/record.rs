//! One event, read through its declaration. A field that this trace lacks reads as zero or empty.

use std::borrow::Cow;

use itertools::Itertools;
use kymo_model::catalog::clipped;
use kymo_model::event::Field;
use kymo_model::{NameId, Value};

use super::schema::{EventType, Key, Slot};

const AUX_HEADER_BYTES: usize = 4;

/// An unsigned number of up to eight bytes.
#[inline]
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)),
    }
}

/// A signed number of one to eight bytes.
pub(super) fn signed(bytes: &[u8]) -> i64 {
    let unused = 64 - 8 * bytes.len() as u32;
    (little_endian(bytes) as i64).wrapping_shl(unused).wrapping_shr(unused)
}

/// A float of four or eight bytes.
pub(super) fn float(bytes: &[u8]) -> f64 {
    let bits = little_endian(bytes);
    if bytes.len() == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// A string whose characters are `width` bytes wide.
pub(super) fn text(bytes: &[u8], width: usize) -> String {
    let units = bytes.chunks_exact(width).map(little_endian);
    match width {
        1 => String::from_utf8_lossy(bytes).into_owned(),
        2 => String::from_utf16_lossy(&units.map(|unit| unit as u16).collect_vec()),
        _ => units.map(|unit| char::from_u32(unit as u32).unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
    }
}

/// The first aux block, once it is whole: its field's index, its data, and what follows it.
#[inline]
pub(super) fn split_aux_block(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (header, rest) = bytes.split_first_chunk::<AUX_HEADER_BYTES>()?;
    let (data, rest) = rest.split_at_checked((u32::from_le_bytes(*header) >> 13) as usize)?;
    Some((header[1] & 0x1F, data, rest))
}

/// A value that outlives its event.
#[derive(Clone)]
pub(super) enum Held {
    Number(Value<'static>),
    Text(String),
}

pub(super) type HeldField = (NameId, Held);

pub(super) fn borrow((name, held): &HeldField) -> Field<'_> {
    match held {
        Held::Number(number) => (*name, *number),
        Held::Text(text) => (*name, Value::Text(text.as_bytes())),
    }
}

/// About how much memory they take.
pub(super) fn held_bytes(fields: &[HeldField]) -> usize {
    let texts = fields.iter().map(|(_, held)| if let Held::Text(text) = held { text.len() } else { 0 });
    size_of_val(fields) + texts.sum::<usize>()
}

fn number(slot: Slot, bytes: &[u8]) -> Value<'static> {
    if slot.is_float() {
        Value::Float(float(bytes))
    } else if slot.is_signed() {
        Value::Int(signed(bytes))
    } else {
        Value::Uint(little_endian(bytes))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub kind: &'a EventType,
    /// The fixed part, then the aux blocks.
    pub bytes: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    fn scalar(self, slot: Slot) -> &'a [u8] {
        let bytes = self.bytes.get(slot.offset.into()..self.kind.fixed_bytes).filter(|_| !slot.is_array());
        bytes.and_then(|bytes| bytes.get(..slot.width())).unwrap_or(&[0])
    }

    fn array(self, slot: Slot) -> Cow<'a, [u8]> {
        let (mut joined, mut blocks) =
            (Cow::<[u8]>::default(), self.bytes.get(self.kind.fixed_bytes..).unwrap_or_default());
        while let Some((index, data, rest)) = split_aux_block(blocks) {
            if index == slot.index && joined.is_empty() {
                joined = Cow::Borrowed(data);
            } else if index == slot.index {
                joined.to_mut().extend_from_slice(data);
            }
            blocks = rest;
        }
        joined
    }

    #[inline]
    pub fn uint_at(self, slot: Slot) -> u64 {
        little_endian(self.scalar(slot))
    }

    #[inline]
    pub fn get(self, key: Key) -> Option<u64> {
        self.kind.slot(key).map(|slot| self.uint_at(slot))
    }

    #[inline]
    pub fn uint(self, key: Key) -> u64 {
        self.get(key).unwrap_or(0)
    }

    /// A float, or an integer that may be negative: not every engine marks those as signed.
    pub fn real(self, key: Key) -> f64 {
        let read =
            |slot: Slot| if slot.is_float() { float(self.scalar(slot)) } else { signed(self.scalar(slot)) as f64 };
        self.kind.slot(key).map_or(0.0, read)
    }

    #[inline]
    pub fn data(self, key: Key) -> Cow<'a, [u8]> {
        self.kind.slot(key).map(|slot| self.array(slot)).unwrap_or_default()
    }

    pub fn text(self, key: Key) -> String {
        self.kind.slot(key).map(|slot| text(&self.array(slot), slot.width())).unwrap_or_default()
    }

    /// A text that will be copied into many others.
    pub fn name(self, key: Key) -> String {
        clipped(&self.text(key)).to_owned()
    }

    pub fn uints(self, key: Key) -> Vec<u64> {
        let read = |slot: Slot| self.array(slot).chunks_exact(slot.width()).map(little_endian).collect();
        self.kind.slot(key).map(read).unwrap_or_default()
    }

    /// Any field. An array of numbers becomes text, as in `[1,2]`.
    pub fn value(self, slot: Slot) -> Held {
        if !slot.is_array() {
            return Held::Number(number(slot, self.scalar(slot)));
        }
        let bytes = self.array(slot);
        Held::Text(if slot.is_string() {
            text(&bytes, slot.width())
        } else {
            format!("[{}]", bytes.chunks_exact(slot.width()).map(|element| number(slot, element)).format(","))
        })
    }
}
