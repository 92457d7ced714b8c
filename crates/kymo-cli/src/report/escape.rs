//! Keeps a user's text from acting as anything but text, wherever it is printed.

use std::borrow::Cow;

/// Controls, and the marks that reorder or break the text around them.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether it is printable ASCII, as nearly all text is, and so needs no closer look.
pub fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn replace(text: &str, is_unsafe: impl Fn(char) -> bool, spell: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len() + 8);
    text.chars()
        .for_each(|character| if is_unsafe(character) { spell(character, &mut safe) } else { safe.push(character) });
    safe.into()
}

fn spell_out(character: char, out: &mut String) {
    out.extend(character.escape_default());
}

pub fn for_terminal(text: &str) -> Cow<'_, str> {
    if is_plain(text) { text.into() } else { replace(text, is_active, spell_out) }
}

pub fn for_markdown(text: &str) -> String {
    replace(
        &for_terminal(text),
        |character| r"\|<>&*_[]`~$@#:".contains(character),
        |character, out| out.extend(['\\', character]),
    )
    .into_owned()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe goes first.
pub fn for_csv(text: &str) -> Cow<'_, str> {
    if text.starts_with(|first: char| first.is_ascii_alphanumeric()) && is_plain(text) {
        return text.into();
    }
    let safe = replace(text, |character| is_active(character) && !"\t\n".contains(character), spell_out);
    let is_formula =
        safe.trim_start().starts_with(['=', '+', '-', '@']) && !safe.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{safe}").into() } else { safe }
}

/// Appends a JSON string. It reads back exactly.
pub fn for_json(text: &str, out: &mut String) {
    if is_plain(text) && !text.contains(['"', '\\']) {
        return out.extend(["\"", text, "\""]);
    }
    let quoted = serde_json::Value::from(text).to_string();
    out.push_str(&replace(&quoted, is_active, |character, out| {
        out.push_str(&format!("\\u{:04x}", u32::from(character)))
    }));
}
