//! Arguments become fields. An object's members get dotted keys, and an array stays JSON.

use kymo_model::{Sink, Value};

use super::numbers;
use super::reader::Reader;
use super::scanner::{Extent, Scanner, Stop, Token};

/// An object that is deeper than this, or whose key is longer, stays JSON.
const MOST_LEVELS: usize = 4;
const LONGEST_PATH: usize = 256;

impl<S: Sink> Reader<'_, S> {
    pub fn arguments(&mut self, scanner: &mut Scanner<'_>) -> Result<(), Stop> {
        self.path.clear();
        self.members(scanner, 1)
    }

    fn members(&mut self, scanner: &mut Scanner<'_>, level: usize) -> Result<(), Stop> {
        scanner.expect(b'{')?;
        let prefix = self.path.len();
        while let Some(key) = scanner.key()? {
            self.path.truncate(prefix);
            self.path.extend_from_slice(&key.text());
            let is_filled = scanner.peek()? == b'{' && Scanner(&scanner.0[1..]).peek()? != b'}';
            if is_filled && level < MOST_LEVELS && self.path.len() < LONGEST_PATH {
                self.path.push(b'.');
                self.members(scanner, level + 1)?;
            } else {
                self.argument(scanner.value()?);
            }
        }
        Ok(())
    }

    #[inline]
    fn argument(&mut self, token: Token<'_>) {
        let mut add = |value: Value<'_>| self.slices.field(self.sink, &mut self.notes, &self.path, value);
        match token.0 {
            [b'"', ..] => add(Value::Text(&token.text())),
            [b'{' | b'[', ..] => {
                let mut extent = Extent::default();
                add(Value::Text(&token.0.iter().copied().filter(|&byte| !extent.is_blank(byte)).collect::<Vec<u8>>()));
            }
            b"true" | b"false" => add(Value::Bool(token.0 == b"true")),
            word => add(numbers::value(word).unwrap_or(Value::Text(word))),
        }
    }
}
