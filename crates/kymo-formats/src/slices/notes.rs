//! What comes with a slice: fields, text and steps of flows.

use kymo_model::event::{FlowStep, Key};
use kymo_model::zone::MAX_TEXT_BYTES;
use kymo_model::{NameId, Note, StackId, Value};

use super::entry::take;

const BOOL: u8 = 0;
const INT: u8 = 1;
const UINT: u8 = 2;
const FLOAT: u8 = 3;
const POINTER: u8 = 4;
const TEXT_FIELD: u8 = 5;
const TEXT: u8 = 6;
const STACK: u8 = 7;
const FLOW: u8 = 8;
const TOO_LONG: u8 = 9;

const STEPS: [FlowStep; 4] = [FlowStep::Begin, FlowStep::Step, FlowStep::End, FlowStep::Branch];

/// The fields, text, stack and flows of one event. Clear it and fill it again for the next.
#[derive(Clone, Default)]
pub struct Notes {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Notes {
    /// For an event that has none.
    pub const NONE: &Notes = &Notes { bytes: Vec::new(), is_cut: false };

    /// Empties it.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.is_cut = false;
    }

    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    fn add(&mut self, head: &[u8], text: &[u8]) {
        if self.bytes.len() + text.len() <= MAX_TEXT_BYTES {
            self.bytes.extend_from_slice(head);
            self.bytes.extend_from_slice(text);
        } else if !std::mem::replace(&mut self.is_cut, true) {
            self.bytes.extend_from_slice(&item(TOO_LONG, 0, 0));
        }
    }

    /// Adds a field whose key has an id. [`Slices::field`](super::Slices::field) takes any key.
    #[inline]
    pub fn field(&mut self, key: NameId, value: Value<'_>) {
        let (tag, word, text): (_, _, &[u8]) = match value {
            Value::Bool(value) => (BOOL, value.into(), &[]),
            Value::Int(value) => (INT, value as u64, &[]),
            Value::Uint(value) => (UINT, value, &[]),
            Value::Float(value) => (FLOAT, value.to_bits(), &[]),
            Value::Pointer(value) => (POINTER, value, &[]),
            Value::Text(text) => (TEXT_FIELD, text.len() as u64, text),
        };
        self.add(&item(tag, key.0, word), text);
    }

    /// Adds a line of text. An instant gets its lines as the field `text`.
    pub fn text(&mut self, text: &[u8]) {
        self.add(&item(TEXT, 0, text.len() as u64), text);
    }

    /// Adds the call stack at a zone's begin. An instant has no place for one.
    pub fn stack(&mut self, stack: StackId) {
        self.add(&item(STACK, stack.0, 0), &[]);
    }

    /// Puts the zone in a flow.
    pub fn flow(&mut self, key: Key, step: FlowStep) {
        self.add(&flow_bytes(key, step), &[]);
    }
}

#[inline]
fn item(tag: u8, id: u32, word: u64) -> [u8; 13] {
    let mut bytes = [tag; 13];
    bytes[1..5].copy_from_slice(&id.to_le_bytes());
    bytes[5..].copy_from_slice(&word.to_le_bytes());
    bytes
}

pub(super) fn flow_bytes(key: Key, step: FlowStep) -> [u8; 21] {
    let mut bytes = [0; 21];
    bytes[..13].copy_from_slice(&item(FLOW, step as u32, key.id));
    bytes[13..].copy_from_slice(&key.space.to_le_bytes());
    bytes
}

pub(super) enum Item<'a> {
    Note(Note<'a>),
    Flow(Key, FlowStep),
    /// Some were left out.
    TooLong,
}

#[inline(always)]
fn next_item<'a>(bytes: &mut &'a [u8]) -> Option<Item<'a>> {
    let tag = *bytes.split_off_first()?;
    let (id, word) = (u32::from_le_bytes(take(bytes)), u64::from_le_bytes(take(bytes)));
    let field = |value| Item::Note(Note::Field(NameId(id), value));
    Some(match tag {
        BOOL => field(Value::Bool(word != 0)),
        INT => field(Value::Int(word as i64)),
        UINT => field(Value::Uint(word)),
        FLOAT => field(Value::Float(f64::from_bits(word))),
        POINTER => field(Value::Pointer(word)),
        TEXT_FIELD => field(Value::Text(bytes.split_off(..word as usize)?)),
        TEXT => Item::Note(Note::Text(bytes.split_off(..word as usize)?)),
        STACK => Item::Note(Note::Stack(StackId(id))),
        FLOW => Item::Flow(Key { space: u64::from_le_bytes(take(bytes)), id: word }, STEPS[id as usize]),
        _ => Item::TooLong,
    })
}

/// What the bytes of one or more [`Notes`] hold, each item with its own bytes.
#[inline]
pub(super) fn items(mut bytes: &[u8]) -> impl Iterator<Item = (Item<'_>, &[u8])> {
    std::iter::from_fn(move || {
        let before = bytes;
        next_item(&mut bytes).map(|item| (item, &before[..before.len() - bytes.len()]))
    })
}
