//! Fills in the `printf` formats of log messages and bookmarks, whose arguments travel apart from them.

use super::record::{float, little_endian, signed, text};

/// No width or precision counts for more than this.
const MOST_PADDING: usize = 256;

enum Argument<'a> {
    Integer(&'a [u8]),
    Float(f64),
    Text(String),
}

/// A count, a type byte for each argument, and then their values.
fn arguments(bytes: &[u8]) -> impl Iterator<Item = Argument<'_>> {
    let split = bytes.split_first().and_then(|(&count, rest)| rest.split_at_checked(count.into()));
    let (types, mut values) = split.unwrap_or_default();
    types.iter().map_while(move |code| {
        let size = Some(usize::from(code & 0x3F)).filter(|size| (1..=8).contains(size))?;
        match code >> 6 {
            1 => values.split_off(..size).map(Argument::Integer),
            2 => values.split_off(..size).map(float).map(Argument::Float),
            3 => {
                let length = size * values.chunks_exact(size).position(|unit| little_endian(unit) == 0)?;
                Some(Argument::Text(text(&values.split_off(..length + size)?[..length], size)))
            }
            _ => None,
        }
    })
}

/// Takes the characters that `format` starts with, while they are among `set`.
fn take_among<'a>(format: &mut &'a str, set: &str) -> &'a str {
    let (taken, rest) = format.split_at(format.find(|letter| !set.contains(letter)).unwrap_or(format.len()));
    *format = rest;
    taken
}

/// A width or a precision: digits, or a star for the next argument.
fn take_count<'a>(format: &mut &str, arguments: &mut impl Iterator<Item = Argument<'a>>) -> Option<i64> {
    if take_among(format, "*").is_empty() {
        return Some(take_among(format, "0123456789").parse().unwrap_or(0));
    }
    if let Argument::Integer(bytes) = arguments.next()? { Some(signed(bytes)) } else { None }
}

/// Takes one conversion, after its percent sign.
fn convert<'a>(format: &mut &str, arguments: &mut impl Iterator<Item = Argument<'a>>) -> Option<String> {
    let (flags, width) = (take_among(format, "-+ #0"), take_count(format, arguments)?);
    let has_precision = !take_among(format, ".").is_empty();
    let precision = if has_precision { usize::try_from(take_count(format, arguments)?).ok() } else { None };
    take_among(format, "hlLqjztI3264");
    let letter = format.chars().next()?;
    *format = &format[letter.len_utf8()..];
    if letter == '%' {
        return Some("%".into());
    }
    let (argument, digits) = (arguments.next()?, precision.map(|digits| digits.min(MOST_PADDING)));
    let pads_with_zeros = flags.contains('0') && !matches!(argument, Argument::Text(_));
    let mut body = match argument {
        Argument::Text(text) => text.chars().take(precision.unwrap_or(usize::MAX)).collect(),
        Argument::Float(value) => match (letter, digits.unwrap_or(6)) {
            ('e', digits) => format!("{value:.digits$e}"),
            ('E', digits) => format!("{value:.digits$E}"),
            ('g' | 'G', _) => value.to_string(),
            (_, digits) => format!("{value:.digits$}"),
        },
        Argument::Integer(bytes) => match (letter, little_endian(bytes), digits.unwrap_or(0)) {
            ('u', value, digits) => format!("{value:0digits$}"),
            ('x', value, digits) => format!("{value:0digits$x}"),
            ('X', value, digits) => format!("{value:0digits$X}"),
            ('o', value, digits) => format!("{value:0digits$o}"),
            ('p', value, _) => format!("{value:016X}"),
            ('c', ..) => text(bytes, bytes.len()),
            (_, _, digits) => format!("{:0digits$}", signed(bytes)),
        },
    };
    let prefix = match letter {
        'x' | 'X' if flags.contains('#') => format!("0{letter}"),
        's' | 'S' | 'c' => String::new(),
        _ if body.starts_with('-') => body.remove(0).into(),
        _ => ["+", " "].into_iter().find(|sign| flags.contains(sign)).unwrap_or_default().into(),
    };
    let room = (width.unsigned_abs().min(MOST_PADDING as u64) as usize).saturating_sub(prefix.len());
    Some(if flags.contains('-') || width < 0 {
        format!("{prefix}{body:<room$}")
    } else if pads_with_zeros {
        format!("{prefix}{body:0>room$}")
    } else {
        format!("{:>1$}", format!("{prefix}{body}"), room + prefix.len())
    })
}

/// The text. From a conversion that has no argument on, the format stays as it is.
pub(super) fn printf(mut format: &str, encoded_arguments: &[u8]) -> String {
    let (mut text, mut arguments) = (String::new(), arguments(encoded_arguments));
    while let Some((literal, mut rest)) = format.split_once('%')
        && let Some(converted) = convert(&mut rest, &mut arguments)
    {
        text.extend([literal, &converted]);
        format = rest;
    }
    text + format
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_read_as_in_c() {
        let minus_two = [&[1, 0x44][..], &(-2i32).to_le_bytes()].concat();
        let float = [&[1, 0x84][..], &1.5f32.to_le_bytes()].concat();
        let starred = [2, 0x41, 0xC2, 2, 0xE9, 0, b'b', 0, b'c', 0, 0, 0];
        let cases: [(&str, &[u8], &str); 9] = [
            ("%d%%", &minus_two, "-2%"),
            ("%u", &minus_two, "4294967294"),
            ("%05lld", &minus_two, "-0002"),
            ("%#x", &minus_two, "0xfffffffe"),
            ("[%-4d]", &minus_two, "[-2  ]"),
            ("[%+7.2f]", &float, "[  +1.50]"),
            ("%.*s!", &starred, "éb!"),
            ("%f and %s", &float, "1.500000 and %s"),
            ("100%", &[], "100%"),
        ];
        cases.into_iter().for_each(|(format, arguments, text)| assert_eq!(printf(format, arguments), text));
    }
}
