//! Numbers, read as the decimals that they are written as.

use kymo_model::{Time, Value};

/// The digits at the start, which wrap if there are over 19, and the rest.
#[inline(always)]
fn leading_digits(text: &[u8]) -> (u64, usize, &[u8]) {
    let (mut value, mut count) = (0u64, 0);
    while let Some(digit) = text.get(count).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10) {
        (value, count) = (value.wrapping_mul(10).wrapping_add(digit.into()), count + 1);
    }
    (value, count, &text[count..])
}

/// A number times ten to the power of `shift`, rounded, and whether that is exact.
fn scaled(text: &[u8], shift: i64) -> Option<(i128, bool)> {
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text.strip_prefix(b"+").unwrap_or(text)), |rest| (-1, rest));
    let (whole, rest) = text.split_at(leading_digits(text).1);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), |it| it.split_at(leading_digits(it).1));
    let exponent: i16 = match rest {
        _ if whole.is_empty() && fraction.is_empty() => return None,
        [] => 0,
        [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse().ok()?,
        _ => return None,
    };
    let point = whole.len() as i64 + i64::from(exponent) + shift;
    let mut digits = whole.iter().chain(fraction).map(|digit| u64::from(digit - b'0'));
    let places = point.min((whole.len() + fraction.len()) as i64 + 20);
    let value =
        (0..places).try_fold(0u64, |value, _| value.checked_mul(10)?.checked_add(digits.next().unwrap_or(0)))?;
    let is_exact = digits.clone().all(|digit| digit == 0);
    Some((sign * (i128::from(value) + i128::from(point >= 0 && digits.next() >= Some(5))), is_exact))
}

/// Microseconds, to the nearest nanosecond.
#[inline(always)]
pub fn time(text: &[u8]) -> Option<Time> {
    let plain = match leading_digits(text) {
        (whole, 1..=16, []) => Some(whole * 1000),
        (whole, 1..=16, [b'.', fraction @ ..]) => match leading_digits(fraction) {
            (fraction, count @ 1..=3, []) => Some(whole * 1000 + fraction * [0, 100, 10, 1][count]),
            _ => None,
        },
        _ => None,
    };
    plain.map(i128::from).or_else(|| Some(scaled(text, 3)?.0))?.try_into().ok()
}

/// A whole number, however it is spelled.
#[inline(always)]
pub fn integer(text: &[u8]) -> Option<i128> {
    match leading_digits(text) {
        (value, 1..=19, []) => Some(value.into()),
        _ => scaled(text, 0).and_then(|(value, is_exact)| is_exact.then_some(value)),
    }
}

pub fn float(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// JSON has one type of number, so a whole one is an integer even if it is written as `2.0`.
#[inline]
pub fn value(text: &[u8]) -> Option<Value<'static>> {
    let whole = |value| i64::try_from(value).map(Value::Int).or(u64::try_from(value).map(Value::Uint)).ok();
    integer(text).and_then(whole).or_else(|| float(text).map(Value::Float))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_exact() {
        for text in
            ["1670000000000000.125", "1.670000000000000125e15", "16700000000000001245E-4", "+1670000000000000.12549"]
        {
            assert_eq!(time(text.as_bytes()), Some(1_670_000_000_000_000_125), "{text}");
        }
        let small = ["-1.5", ".5", "5.", "0e9999", "4e-4", "5e-4", "5e-5"].map(|text| time(text.as_bytes()));
        assert_eq!(small, [-1500, 500, 5000, 0, 0, 1, 0].map(Some));
        assert!(
            ["", "-", "1e", "1x", "1e16", "9999999999999999", "NaN"].iter().all(|it| time(it.as_bytes()).is_none())
        );
    }
}
