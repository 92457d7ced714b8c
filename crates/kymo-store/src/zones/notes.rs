//! A zone's notes, as a tag and a value each, in the order in which they came.

use kymo_model::{Colour, NameId, Note, StackId, Time, TrackId, Value};

use crate::bytes::{Cursor, Decoded, Malformed, Put};

const TEXT: u8 = 0;
const LABEL: u8 = 1;
const COLOUR: u8 = 2;
const STACK: u8 = 3;
const BOOL: u8 = 4;
const INT: u8 = 5;
const UINT: u8 = 6;
const FLOAT: u8 = 7;
const POINTER: u8 = 8;
const STRING: u8 = 9;
const SUBMITTED: u8 = 10;

/// Appends a note to those of one zone.
#[inline]
pub fn encode_note(out: &mut Vec<u8>, note: Note<'_>) {
    #[inline(always)]
    fn tagged(out: &mut Vec<u8>, tag: u8, key: Option<NameId>) -> &mut Vec<u8> {
        out.push(tag);
        key.inspect(|key| out.put_uint(key.0.into()));
        out
    }
    match note {
        Note::Text(text) => tagged(out, TEXT, None).put_bytes(text),
        Note::Label(label) => tagged(out, LABEL, None).put_bytes(label),
        Note::Colour(colour) => tagged(out, COLOUR, None).put_uint(colour.0.into()),
        Note::Stack(stack) => tagged(out, STACK, None).put_uint(stack.0.into()),
        Note::Submitted(track, time) => {
            tagged(out, SUBMITTED, None).put_uint(track.0.into());
            out.put_int(time);
        }
        Note::Field(key, value) => match value {
            Value::Bool(value) => tagged(out, BOOL, Some(key)).push(value.into()),
            Value::Int(value) => tagged(out, INT, Some(key)).put_int(value),
            Value::Uint(value) => tagged(out, UINT, Some(key)).put_uint(value),
            Value::Float(value) => tagged(out, FLOAT, Some(key)).put_uint(value.to_bits().swap_bytes()),
            Value::Pointer(value) => tagged(out, POINTER, Some(key)).put_uint(value),
            Value::Text(text) => tagged(out, STRING, Some(key)).put_bytes(text),
        },
    }
}

fn decode_note<'a>(cursor: &mut Cursor<'a>) -> Decoded<Note<'a>> {
    Ok(match cursor.byte()? {
        TEXT => Note::Text(cursor.bytes()?),
        LABEL => Note::Label(cursor.bytes()?),
        COLOUR => Note::Colour(Colour(cursor.small()?)),
        STACK => Note::Stack(StackId(cursor.small()?)),
        SUBMITTED => Note::Submitted(TrackId(cursor.small()?), cursor.int()?),
        tag => Note::Field(
            NameId(cursor.small()?),
            match tag {
                BOOL => Value::Bool(cursor.byte()? != 0),
                INT => Value::Int(cursor.int()?),
                UINT => Value::Uint(cursor.uint()?),
                FLOAT => Value::Float(f64::from_bits(cursor.uint()?.swap_bytes())),
                POINTER => Value::Pointer(cursor.uint()?),
                STRING => Value::Text(cursor.bytes()?),
                _ => return Err(Malformed),
            },
        ),
    })
}

/// The notes of one zone.
#[derive(Clone, Copy, Debug)]
pub struct Notes<'a>(&'a [u8]);

impl<'a> Notes<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Notes<'a> {
        Notes(bytes)
    }

    pub(super) fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Each note, in the order in which they came.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Note<'a>> {
        let mut cursor = Cursor(self.0);
        std::iter::from_fn(move || decode_note(&mut cursor).ok())
    }

    /// This instance's own name.
    pub fn label(self) -> Option<&'a [u8]> {
        self.iter().filter_map(|note| if let Note::Label(label) = note { Some(label) } else { None }).last()
    }

    /// This instance's own colour.
    pub fn colour(self) -> Option<Colour> {
        self.iter().filter_map(|note| if let Note::Colour(colour) = note { Some(colour) } else { None }).last()
    }

    /// The call stack at its begin.
    pub fn stack(self) -> Option<StackId> {
        self.iter().filter_map(|note| if let Note::Stack(stack) = note { Some(stack) } else { None }).last()
    }

    /// Of a GPU zone: the track that submitted it, and when.
    pub fn submitted(self) -> Option<(TrackId, Time)> {
        self.iter().find_map(|note| if let Note::Submitted(track, time) = note { Some((track, time)) } else { None })
    }

    /// Its texts, joined by newlines, with bytes that are not UTF-8 replaced.
    pub fn text(self) -> Option<String> {
        self.iter()
            .filter_map(|note| if let Note::Text(text) = note { Some(String::from_utf8_lossy(text)) } else { None })
            .reduce(|joined, text| joined + "\n" + text)
            .map(String::from)
    }

    /// The last value of one field.
    pub fn field(self, key: NameId) -> Option<Value<'a>> {
        self.all_fields().filter(|(name, _)| *name == key).last().map(|(_, value)| value)
    }

    /// The last value of each field, in the order of their first mention.
    pub fn fields(self) -> Vec<(NameId, Value<'a>)> {
        let mut fields: Vec<(NameId, Value<'a>)> = Vec::new();
        for (key, value) in self.all_fields() {
            match fields.iter_mut().find(|(name, _)| *name == key) {
                Some(field) => field.1 = value,
                None => fields.push((key, value)),
            }
        }
        fields
    }

    fn all_fields(self) -> impl Iterator<Item = (NameId, Value<'a>)> {
        self.iter().filter_map(|note| if let Note::Field(key, value) = note { Some((key, value)) } else { None })
    }
}
