//! Splits JSON into its parts, without copying them.

use std::borrow::Cow;

/// Why scanning stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// It needs more bytes.
    Short,
    /// The next byte is not JSON.
    Syntax,
}

/// A value as it is written, with its quotes or brackets. Empty if there is none.
#[derive(Clone, Copy, Default)]
pub struct Token<'a>(pub &'a [u8]);

impl<'a> Token<'a> {
    #[inline(always)]
    pub fn is_absent(self) -> bool {
        matches!(self.0, b"" | b"null")
    }

    /// Without its quotes, but with its escapes.
    #[inline(always)]
    pub fn bare(self) -> &'a [u8] {
        match self.0 {
            [b'"', inner @ .., _] => inner,
            other => other,
        }
    }

    /// What it says. A faulty escape stays as it is written.
    #[inline(always)]
    pub fn text(self) -> Cow<'a, [u8]> {
        if self.bare().contains(&b'\\') { unescaped(self.bare()).into() } else { self.bare().into() }
    }

    pub fn string(self) -> String {
        String::from_utf8_lossy(&self.text()).into_owned()
    }

    /// The keys and values of an object. Anything else has none.
    pub fn members(self) -> impl Iterator<Item = (Token<'a>, Token<'a>)> {
        let mut scanner = Scanner(self.0.strip_prefix(b"{").unwrap_or_default());
        std::iter::from_fn(move || Some((scanner.key().ok()??, scanner.value().ok()?)))
    }

    /// The values of an array. Anything else has none.
    pub fn elements(self) -> impl Iterator<Item = Token<'a>> {
        let mut scanner = Scanner(self.0.strip_prefix(b"[").unwrap_or_default());
        std::iter::from_fn(move || scanner.next_item().and_then(|_| scanner.value()).ok())
    }

    pub fn member(self, name: &str) -> Token<'a> {
        self.members().find(|(key, _)| *key.text() == *name.as_bytes()).unwrap_or_default().1
    }
}

/// Takes a `\uXXXX` from the start.
fn code_unit(text: &mut &[u8]) -> Option<u16> {
    let (digits, rest) = text.strip_prefix(b"\\u")?.split_at_checked(4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().inspect(|_| *text = rest)
}

#[cold]
fn unescaped(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        for decoded in char::decode_utf16(std::iter::from_fn(|| code_unit(&mut text)).fuse()) {
            bytes.extend(decoded.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).bytes());
        }
        let Some(&first) = text.split_off_first() else { return bytes };
        let escape = br#""\/bfnrt"#.iter().position(|mark| first == b'\\' && text.first() == Some(mark));
        bytes.push(escape.map_or(first, |place| b"\"\\/\x08\x0C\n\r\t"[place]));
        text = &text[usize::from(escape.is_some())..];
    }
}

/// The bytes that are still to be scanned.
#[derive(Clone, Copy)]
pub struct Scanner<'a>(pub &'a [u8]);

/// The place of the first quote or backslash.
#[inline(always)]
fn find_string_mark(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    // Most strings are so short that a call of `memchr2` would cost more than the search.
    for (index, word) in bytes.as_chunks::<8>().0.iter().take(4).enumerate() {
        let zeros = |mark: u8| {
            let word = u64::from_le_bytes(*word) ^ (ONES * u64::from(mark));
            word.wrapping_sub(ONES) & !word
        };
        let found = (zeros(b'"') | zeros(b'\\')) & (ONES << 7);
        if found != 0 {
            return Some(8 * index + found.trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr2(b'"', b'\\', bytes)
}

/// The bytes of numbers, and of words such as `true` and `NaN`.
const IS_BARE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        byte += 1;
    }
    table
};

impl<'a> Scanner<'a> {
    #[inline(always)]
    fn take(&mut self, length: usize) -> Token<'a> {
        let (token, rest) = self.0.split_at(length);
        self.0 = rest;
        Token(token)
    }

    /// Passes white space, and gives the byte after it.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match *self.0 {
                [] => return Err(Stop::Short),
                [byte, ref rest @ ..] if byte <= b' ' && byte.is_ascii_whitespace() => self.0 = rest,
                [byte, ..] => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.peek()? != byte {
            return Err(Stop::Syntax);
        }
        self.take(1);
        Ok(())
    }

    /// Passes commas, which writers are careless with, and gives the byte after them.
    #[inline(always)]
    pub fn next_item(&mut self) -> Result<u8, Stop> {
        loop {
            match self.peek()? {
                b',' => self.take(1),
                byte => return Ok(byte),
            };
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Token<'a>, Stop> {
        let mut length = 1;
        loop {
            length += self.0.get(length..).and_then(find_string_mark).ok_or(Stop::Short)?;
            if self.0[length] == b'"' {
                return Ok(self.take(length + 1));
            }
            length += 2;
        }
    }

    /// Passes an object's next key and its colon, or else the object's end.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Option<Token<'a>>, Stop> {
        match self.next_item()? {
            b'"' => self.string().and_then(|key| self.expect(b':').map(|()| Some(key))),
            _ => self.expect(b'}').map(|()| None),
        }
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Token<'a>, Stop> {
        match self.peek()? {
            b'"' => self.string(),
            b'{' | b'[' => self.nested(),
            _ => match self.0.iter().position(|&byte| !IS_BARE[usize::from(byte)]) {
                None => Err(Stop::Short),
                Some(0) => Err(Stop::Syntax),
                Some(length) => Ok(self.take(length)),
            },
        }
    }

    fn nested(&mut self) -> Result<Token<'a>, Stop> {
        let length = Extent::default().end_in(self.0).ok_or(Stop::Short)?;
        Ok(self.take(length))
    }
}

/// Finds where a string, an object or an array ends, however deep it is and in however many pieces it comes.
#[derive(Default)]
pub struct Extent {
    depth: u64,
    is_in_string: bool,
    is_escaped: bool,
}

impl Extent {
    /// Takes the next byte, and says whether it is white space outside any string.
    #[inline(always)]
    pub fn is_blank(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.is_in_string ^= true,
            _ if self.is_in_string => self.is_escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => return byte.is_ascii_whitespace(),
        }
        false
    }

    /// How much of the next piece belongs to it, if it ends there.
    pub fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        let last = bytes.iter().position(|&byte| !self.is_blank(byte) && self.depth == 0 && !self.is_in_string);
        last.map(|last| last + 1)
    }
}
