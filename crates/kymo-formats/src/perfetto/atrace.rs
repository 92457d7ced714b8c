//! What programs write to the kernel's trace marker, in Android's notation: a letter, a pid, and more, between bars.

use kymo_model::event::Scope;
use kymo_model::{PlotStyle, Severity, Sink, Time, TrackId};

use super::output::{Output, key_in};
use crate::slices::{Category, Notes, Slice};

fn split(text: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b'|', text).map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}

fn split_last(text: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memrchr(b'|', text).map(|at| (&text[..at], &text[at + 1..]))
}

fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.trim().parse().ok()
}

/// The process that a marker says it is from.
pub(super) fn marker_pid(text: &[u8]) -> Option<u64> {
    let [b'A'..=b'Z', b'|', rest @ ..] = text else { return None };
    number(split(rest).0)
}

/// None if it is not in the notation.
fn read_notation(text: &[u8], pid: u64, track: TrackId, time: Time, out: &mut Output<'_, impl Sink>) -> Option<()> {
    let (&[letter], rest) = split(text) else { return None };
    let (rest, Output { sink, slices, .. }) = (split(rest).1, out);
    if letter == b'E' {
        slices.end(track, time, None, Notes::NONE);
        return Some(());
    }
    marker_pid(text)?;
    // Async slices pair up by their name and cookie, or by their track's name and cookie.
    let (group, name, cookie) = match letter {
        b'B' | b'I' => (rest, rest, 0),
        b'S' | b'F' => split_last(rest).and_then(|(name, cookie)| Some((name, name, number::<i64>(cookie)?)))?,
        b'G' | b'H' => split_last(rest).and_then(|(names, cookie)| {
            let (group, name) = split(names);
            Some((group, name, number(cookie)?))
        })?,
        b'N' => (split(rest).0, split(rest).1, 0),
        b'C' => {
            let (name, rest) = split(rest);
            let (value, plot) = (number(split(rest).0)?, sink.plot(pid, &String::from_utf8_lossy(name)));
            sink.style_plot(plot, PlotStyle { stepped: true, ..PlotStyle::default() });
            slices.counter(plot, time, value);
            return Some(());
        }
        _ => return None,
    };
    let key = || key_in((pid, group), cookie as u64);
    if matches!(letter, b'F' | b'H') {
        slices.span_end(key(), time, None, Notes::NONE);
        return Some(());
    }
    let slice = Slice { site: slices.site(*sink, name), category: Category::NONE, notes: Notes::NONE };
    let mut lanes = || sink.async_lanes(pid, &String::from_utf8_lossy(group));
    match letter {
        b'B' => slices.begin(track, time, slice),
        b'I' => slices.instant(track, time, Scope::Thread, slice),
        b'N' => slices.instant(lanes(), time, Scope::Thread, slice),
        _ => slices.span_begin(key(), lanes(), time, slice),
    }
    Some(())
}

/// Any other text is a message.
pub(super) fn read_marker(text: &[u8], pid: u64, track: TrackId, time: Time, out: &mut Output<'_, impl Sink>) {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    if read_notation(text, pid, track, time, out).is_none() {
        out.slices.message(track, time, Severity::Info, text);
    }
}
