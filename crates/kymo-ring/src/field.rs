//! Typed values, as payloads hold them. A list of fields is a run of values: a key, its value, the next key.
//!
//! ```text
//! scalar   tag:8  word:64
//! text     tag:8  then runs of length:16 and bytes, the last of them empty
//! ```
//!
//! Text comes in runs because its length is not known until it has been formatted.

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// 0 or 1.
    Bool,
    /// An `i64`.
    Int,
    /// A `u64`.
    Uint,
    /// The bits of an `f64`.
    Float,
    /// An address.
    Pointer,
    /// The id of a [name](crate::site::EntryKind::Name).
    Name,
    /// Bytes, which need not be UTF-8.
    Text,
}

impl Tag {
    /// The inverse of `tag as u8`.
    #[inline]
    pub fn of(byte: u8) -> Option<Tag> {
        [Tag::Bool, Tag::Int, Tag::Uint, Tag::Float, Tag::Pointer, Tag::Name, Tag::Text].get(usize::from(byte)).copied()
    }
}

/// Gives `write` the runs of a part of a text.
pub fn write_runs(text: &[u8], mut write: impl FnMut(&[u8])) {
    for run in text.chunks(u16::MAX.into()) {
        write(&(run.len() as u16).to_le_bytes());
        write(run);
    }
}

/// What ends a text.
pub const LAST_RUN: [u8; 2] = [0; 2];

/// Takes a value off the front of `bytes`. Text is appended to `text`, and has no word. A text that was cut short
/// keeps what it has.
pub fn read(bytes: &mut &[u8], text: &mut Vec<u8>) -> Option<(Tag, u64)> {
    let tag = Tag::of(*bytes.split_off_first()?)?;
    if tag != Tag::Text {
        return Some((tag, take_word(bytes)?));
    }
    while let Some((&length, rest)) = std::mem::take(bytes).split_first_chunk() {
        let run;
        (run, *bytes) = rest.split_at(rest.len().min(u16::from_le_bytes(length).into()));
        if run.is_empty() {
            break;
        }
        text.extend_from_slice(run);
    }
    Some((tag, 0))
}

/// Takes a word off the front of `bytes`.
pub fn take_word(bytes: &mut &[u8]) -> Option<u64> {
    let word;
    (word, *bytes) = bytes.split_first_chunk()?;
    Some(u64::from_le_bytes(*word))
}
