//! Typed fields as a flat JSON object, which keeps their types and which every SQL engine can read.

use std::borrow::Cow;
use std::io::Write;

use kymo_model::{Catalog, Time, TrackId, Value};
use kymo_store::zones::Notes;

/// Appends the object, unless there are no fields. Pointers, and floats that JSON has no number for, become strings.
pub fn write<'a>(out: &mut Vec<u8>, fields: impl Iterator<Item = (&'a str, Value<'a>)>) -> Option<()> {
    let mut separator = b'{';
    for (key, value) in fields {
        out.push(std::mem::replace(&mut separator, b','));
        serde_json::to_writer(&mut *out, key).ok()?;
        out.push(b':');
        match value {
            Value::Bool(value) => serde_json::to_writer(&mut *out, &value).ok(),
            Value::Int(value) => serde_json::to_writer(&mut *out, &value).ok(),
            Value::Uint(value) => serde_json::to_writer(&mut *out, &value).ok(),
            Value::Float(value) if value.is_finite() => serde_json::to_writer(&mut *out, &value).ok(),
            Value::Text(text) => serde_json::to_writer(&mut *out, &String::from_utf8_lossy(text)).ok(),
            Value::Float(_) | Value::Pointer(_) => write!(out, "\"{value}\"").ok(),
        }?;
    }
    (separator == b',').then(|| out.push(b'}'))
}

/// The same for the fields of a track's zone or event. An address that has a label shows it.
pub fn write_notes(
    out: &mut Vec<u8>,
    catalog: &Catalog,
    (track, time): (TrackId, Time),
    notes: Notes<'_>,
) -> Option<()> {
    let fields = notes.fields();
    let labelled = |&(_, value): &(_, Value<'_>)| {
        catalog.label(track, time, value).map(|_| catalog.field_text(track, time, value))
    };
    let labels: Vec<Option<String>> =
        if catalog.labels.is_empty() { Vec::new() } else { fields.iter().map(labelled).collect() };
    let shown = fields.iter().enumerate().map(|(index, &(key, value))| {
        let label = labels.get(index).and_then(Option::as_ref);
        (catalog.names[key].as_str(), label.map_or(value, |label| Value::Text(label.as_bytes())))
    });
    write(out, shown)
}

/// Takes one key or value off the front, with the punctuation after it.
fn take_token<'a>(rest: &mut &'a str) -> Option<Cow<'a, str>> {
    let bytes = rest.as_bytes();
    let (token, len) = if bytes.first() == Some(&b'"') {
        let (mut end, mut has_escapes) = (1, false);
        while *bytes.get(end)? != b'"' {
            has_escapes |= bytes[end] == b'\\';
            end += 1 + usize::from(bytes[end] == b'\\');
        }
        (if has_escapes { Cow::Owned(serde_json::from_str(&rest[..=end]).ok()?) } else { rest[1..end].into() }, end + 1)
    } else {
        let end = bytes.iter().position(|byte| matches!(byte, b',' | b'}'))?;
        (rest[..end].into(), end)
    };
    *rest = rest.get(len + 1..)?;
    Some(token)
}

/// One value of an object that [`write`] made, as text.
pub fn read<'a>(object: &'a str, key: &str) -> Option<Cow<'a, str>> {
    let mut rest = object.strip_prefix('{')?;
    loop {
        let (found, value) = (take_token(&mut rest)?, take_token(&mut rest)?);
        if found == key {
            return Some(value);
        }
    }
}
