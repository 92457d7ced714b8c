//! The words of one record. Whatever would lie past its end is none.

use kymo_model::Value;

use super::layout::argument;
use super::tables::Tables;

#[derive(Clone, Copy)]
pub struct Header(pub u64);

impl Header {
    /// The bits from `first` to `last`, both included.
    #[inline(always)]
    pub fn bits(self, first: u32, last: u32) -> u64 {
        self.0 << (63 - last) >> (63 - last + first)
    }
}

#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [u8]);

pub enum Argument<'a> {
    Value(Value<'a>),
    Blob(&'a [u8]),
    Unknown,
}

impl<'a> Words<'a> {
    #[inline(always)]
    pub fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*word))
    }

    /// Bytes that are padded to whole words.
    #[inline]
    pub fn bytes(&mut self, length: u64) -> Option<&'a [u8]> {
        let padded = self.0.split_off(..usize::try_from(length.checked_next_multiple_of(8)?).ok()?)?;
        Some(&padded[..length as usize])
    }

    /// The next argument, and its name.
    #[inline]
    pub fn argument<'t>(&mut self, tables: &'t Tables) -> Option<(&'t [u8], Argument<'t>)>
    where
        'a: 't,
    {
        let header = Header(self.word()?);
        let mut words = Words(self.bytes(8 * header.bits(4, 15).checked_sub(1)?)?);
        let (name, small) = (tables.text(header.bits(16, 31), &mut words)?, header.bits(32, 63));
        let value = match header.bits(0, 3) {
            argument::NULL => Value::Text(b"null"),
            argument::INT32 => Value::Int((small as i32).into()),
            argument::UINT32 => Value::Uint(small),
            argument::INT64 => Value::Int(words.word()? as i64),
            argument::UINT64 | argument::KOID => Value::Uint(words.word()?),
            argument::DOUBLE => Value::Float(f64::from_bits(words.word()?)),
            argument::STRING => Value::Text(tables.text(header.bits(32, 47), &mut words)?),
            argument::POINTER => Value::Pointer(words.word()?),
            argument::BOOL => Value::Bool(small & 1 == 1),
            argument::BLOB => return Some((name, Argument::Blob(words.bytes(small)?))),
            _ => return Some((name, Argument::Unknown)),
        };
        Some((name, Argument::Value(value)))
    }

    /// The values of the whole-number arguments that have these names, among the next `count`.
    pub fn integers<const N: usize>(
        &mut self,
        count: u64,
        tables: &Tables,
        names: [&str; N],
    ) -> Option<[Option<u64>; N]> {
        let mut found = [None; N];
        for _ in 0..count {
            let (name, value) = self.argument(tables)?;
            match (names.iter().position(|wanted| wanted.as_bytes() == name), value) {
                (Some(place), Argument::Value(Value::Int(value))) => found[place] = Some(value as u64),
                (Some(place), Argument::Value(Value::Uint(value))) => found[place] = Some(value),
                _ => {}
            }
        }
        Some(found)
    }
}
