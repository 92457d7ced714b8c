//! Debug annotations become fields. What is nested in one gets keys such as `request.headers[0]`.

use kymo_model::{Sink, Value};
use smallvec::SmallVec;

use super::output::Output;
use super::sequence::{Sequence, Table};
use super::wire::{self, Field, Parsed, pick, repeated};

/// Each level of nesting lengthens the key, so this bounds the depth too.
const LONGEST_KEY: usize = 256;

type Path = SmallVec<[u8; 64]>;

struct Walk<'a, 's, S, F> {
    sequence: &'a Sequence,
    out: &'a mut Output<'s, S>,
    visit: F,
}

fn member(path: &[u8], name: &[u8]) -> Path {
    path.iter().chain(b".").chain(name.iter().take(LONGEST_KEY)).copied().collect()
}

fn element(path: &[u8], index: usize) -> Path {
    path.iter().copied().chain(format!("[{index}]").bytes()).collect()
}

impl<'a, 's, S: Sink, F: FnMut(&mut Output<'s, S>, &[u8], Value<'_>)> Walk<'a, 's, S, F> {
    #[inline]
    fn name<'b>(&mut self, annotation: &'b [u8]) -> Parsed<&'b [u8]>
    where
        'a: 'b,
    {
        let [id, name] = pick(annotation, [1, 10])?;
        Ok(self.sequence.either(Table::AnnotationNames, id.value, name.bytes, self.out.sink))
    }

    fn has_room(&mut self, path: &[u8]) -> bool {
        if path.len() > LONGEST_KEY {
            self.out.skip("annotations whose keys pass 256 bytes");
        }
        path.len() <= LONGEST_KEY
    }

    fn annotation(&mut self, path: &[u8], mut annotation: &[u8]) -> Parsed {
        if !self.has_room(path) {
            return Ok(());
        }
        let mut indices = 0..;
        while let Some(Field { number, value, bytes, .. }) = wire::next(&mut annotation)? {
            let value = match number {
                2 => Value::Bool(value != 0),
                3 => Value::Uint(value),
                4 => Value::Int(value as i64),
                5 => Value::Float(f64::from_bits(value)),
                6 | 9 => Value::Text(bytes),
                7 => Value::Pointer(value),
                17 => Value::Text(self.sequence.interned(Table::Strings, value, self.out.sink)),
                _ => {
                    match number {
                        8 => self.nested(path, bytes)?,
                        11 => self.name(bytes).and_then(|name| self.annotation(&member(path, name), bytes))?,
                        12 => self.annotation(&element(path, indices.next().unwrap_or_default()), bytes)?,
                        14 => self.out.skip("typed arguments"),
                        _ => {}
                    }
                    continue;
                }
            };
            (self.visit)(self.out, path, value);
        }
        Ok(())
    }

    /// The older form of nesting, `NestedValue`.
    fn nested(&mut self, path: &[u8], mut nested: &[u8]) -> Parsed {
        if !self.has_room(path) {
            return Ok(());
        }
        let (mut keys, mut indices) = (repeated(nested, 2), 0..);
        while let Some(Field { number, value, bytes, .. }) = wire::next(&mut nested)? {
            match number {
                3 => self.nested(&member(path, keys.next().unwrap_or_default().bytes), bytes)?,
                4 => self.nested(&element(path, indices.next().unwrap_or_default()), bytes)?,
                5 => (self.visit)(self.out, path, Value::Int(value as i64)),
                6 => (self.visit)(self.out, path, Value::Float(f64::from_bits(value))),
                7 => (self.visit)(self.out, path, Value::Bool(value != 0)),
                8 => (self.visit)(self.out, path, Value::Text(bytes)),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Visits each key and value in a track event's annotations.
#[inline]
pub(super) fn visit_annotations<'s, S: Sink>(
    event: &[u8],
    sequence: &Sequence,
    out: &mut Output<'s, S>,
    visit: impl FnMut(&mut Output<'s, S>, &[u8], Value<'_>),
) -> Parsed {
    let mut walk = Walk { sequence, out, visit };
    repeated(event, 4).try_for_each(|it| walk.name(it.bytes).and_then(|name| walk.annotation(name, it.bytes)))
}
