//! Protobuf's fields, borrowed from their bytes. Decoding into structs would allocate several times for each event.

const VARINT: u8 = 0;
const FIXED_64: u8 = 1;
pub(super) const DELIMITED: u8 = 2;
const FIXED_32: u8 = 5;
const ABSENT: u8 = u8::MAX;

/// The bytes are not the message that they should be.
pub(super) struct Malformed;

pub(super) type Parsed<T = ()> = Result<T, Malformed>;

/// A field. Read as the wrong type, or when it is absent, it is zero or empty.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub number: u32,
    pub wire_type: u8,
    pub value: u64,
    pub bytes: &'a [u8],
}

impl Default for Field<'_> {
    #[inline(always)]
    fn default() -> Self {
        Field { number: 0, wire_type: ABSENT, value: 0, bytes: &[] }
    }
}

#[inline(always)]
pub(super) fn varint(bytes: &mut &[u8]) -> Parsed<u64> {
    let mut value = 0;
    for (index, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7F) << (7 * index);
        if byte < 0x80 {
            *bytes = &bytes[index + 1..];
            return Ok(value);
        }
    }
    Err(Malformed)
}

#[inline(always)]
fn scalar(wire_type: u8, bytes: &mut &[u8]) -> Parsed<u64> {
    match wire_type {
        VARINT => varint(bytes),
        FIXED_64 => {
            bytes.split_off(..8).and_then(<[u8]>::first_chunk).map(|it| u64::from_le_bytes(*it)).ok_or(Malformed)
        }
        FIXED_32 => {
            bytes.split_off(..4).and_then(<[u8]>::first_chunk).map(|it| u32::from_le_bytes(*it).into()).ok_or(Malformed)
        }
        _ => Err(Malformed),
    }
}

/// Takes the next field of a message.
#[inline(always)]
pub(super) fn next<'a>(message: &mut &'a [u8]) -> Parsed<Option<Field<'a>>> {
    if message.is_empty() {
        return Ok(None);
    }
    let tag = varint(message)?;
    let mut field = Field { number: (tag >> 3) as u32, wire_type: tag as u8 & 7, ..Field::default() };
    if field.number == 0 {
        return Err(Malformed);
    } else if field.wire_type == DELIMITED {
        let length = usize::try_from(varint(message)?).map_err(|_| Malformed)?;
        field.bytes = message.split_off(..length).ok_or(Malformed)?;
    } else {
        field.value = scalar(field.wire_type, message)?;
    }
    Ok(Some(field))
}

/// The last field with each of these numbers.
#[inline]
pub(super) fn pick<const N: usize>(mut message: &[u8], numbers: [u32; N]) -> Parsed<[Field<'_>; N]> {
    let mut picked = [Field::default(); N];
    while let Some(field) = next(&mut message)? {
        if let Some(index) = numbers.iter().position(|&number| number == field.number) {
            picked[index] = field;
        }
    }
    Ok(picked)
}

/// Every field with one number, in a message that has been read through once.
pub(super) fn repeated(mut message: &[u8], number: u32) -> impl Iterator<Item = Field<'_>> {
    std::iter::from_fn(move || next(&mut message).ok()?).filter(move |field| field.number == number)
}

impl<'a> Field<'a> {
    #[inline]
    pub fn is_present(self) -> bool {
        self.wire_type != ABSENT
    }

    #[inline]
    pub fn get(self) -> Option<u64> {
        self.is_present().then_some(self.value)
    }

    #[inline]
    pub fn message(self) -> Option<&'a [u8]> {
        (self.wire_type == DELIMITED).then_some(self.bytes)
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.bytes).into_owned()
    }

    /// A process or thread id, which has 32 bits.
    pub fn id(self) -> u64 {
        (self.value as u32).into()
    }

    #[inline]
    fn elements(self, wire_type: u8) -> impl Iterator<Item = u64> {
        let (mut packed, mut single) = (self.bytes, self.get().filter(|_| self.wire_type != DELIMITED));
        std::iter::from_fn(move || single.take().or_else(|| scalar(wire_type, &mut packed).ok()))
    }

    /// What it adds to a repeated field of varints, packed or not.
    #[inline]
    pub fn varints(self) -> impl Iterator<Item = u64> {
        self.elements(VARINT)
    }

    /// The same, for 64-bit words.
    #[inline]
    pub fn words(self) -> impl Iterator<Item = u64> {
        self.elements(FIXED_64)
    }
}
