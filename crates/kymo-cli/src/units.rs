//! Times, sizes and counts as people type and read them.

use kymo_model::{Span, TIME_LIMIT, Time};

const TIME_UNITS: [(&str, u64); 4] = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000), ("ns", 1)];
const OTHER_TIME_UNITS: [(&str, u64); 5] =
    [("h", 3_600_000_000_000), ("min", 60_000_000_000), ("m", 60_000_000_000), ("µs", 1_000), ("μs", 1_000)];

/// The options that choose a range of time.
#[derive(clap::Args)]
pub struct Range {
    /// Start at this time from the trace's origin, such as 1.5s, 200ms or 40us
    #[arg(long, value_name = "T", value_parser = parse_time, allow_hyphen_values = true)]
    from: Option<Time>,
    /// Stop just before this time
    #[arg(long, value_name = "T", value_parser = parse_time, allow_hyphen_values = true)]
    to: Option<Time>,
}

impl Range {
    pub fn span(&self) -> anyhow::Result<Span> {
        let span = Span::new(self.from.unwrap_or(Span::ALL.start), self.to.map_or(Span::ALL.end, |to| to - 1));
        anyhow::ensure!(!span.is_empty(), "--to must be later than --from");
        Ok(span)
    }
}

/// Reads the decimal exactly: a float would lose nanoseconds beyond 104 days.
fn parse_time(text: &str) -> Result<Time, String> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (whole, fraction) = number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
    let digits = format!("{whole}{fraction}").parse::<i64>().ok().filter(|_| !fraction.starts_with(['+', '-']));
    let scale = TIME_UNITS.iter().chain(&OTHER_TIME_UNITS).find(|(name, _)| *name == unit).map(|(_, scale)| *scale);
    match (digits, scale, 10i128.checked_pow(fraction.len() as u32)) {
        (Some(0), None, _) if unit.is_empty() => Ok(0),
        (Some(digits), Some(scale), Some(divisor)) => Time::try_from(i128::from(digits) * i128::from(scale) / divisor)
            .ok()
            .filter(|time| time.unsigned_abs() < TIME_LIMIT.unsigned_abs())
            .ok_or_else(|| "a time must be within 73 years of the trace's origin".into()),
        _ => Err("give a number and a unit (h, min, s, ms, us or ns), such as 1.5s".into()),
    }
}

pub fn parse_seconds(text: &str) -> Result<std::time::Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "give a number of seconds, such as 10 or 0.5".into())
}

/// `value` in the largest unit that it reaches, to three digits or more.
fn rounded(value: u64, units: &[(&str, u64)]) -> String {
    let reaches = |(_, scale): &&(&str, u64)| value >= scale - scale / 2000;
    match units.iter().find(reaches) {
        Some(&(unit, scale)) if scale > 1 => {
            let value = value as f64 / scale as f64;
            let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
            format!("{value:.decimals$}{unit}")
        }
        _ => format!("{value}{}", units[units.len() - 1].0),
    }
}

/// A length of time, to three digits.
pub fn duration(ns: u64) -> String {
    rounded(ns, &TIME_UNITS)
}

/// A time to the nanosecond, in a form that `--from` takes.
pub fn exact_time(ns: i128) -> String {
    let (sign, ns) = (if ns < 0 { "-" } else { "" }, ns.unsigned_abs());
    let (unit, scale) = TIME_UNITS.into_iter().find(|(_, scale)| ns >= u128::from(*scale)).unwrap_or(("ns", 1));
    let number = format!("{}.{:02$}", ns / u128::from(scale), ns % u128::from(scale), scale.ilog10() as usize);
    format!("{sign}{}{unit}", number.trim_end_matches('0').trim_end_matches('.'))
}

pub fn bytes(bytes: u64) -> String {
    rounded(bytes, &[(" TB", 1_000_000_000_000), (" GB", 1_000_000_000), (" MB", 1_000_000), (" kB", 1_000), (" B", 1)])
}

/// A count with its noun, such as `1 zone` or `12,000 zones`.
pub fn count(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_type_them() {
        let typed = ["1.5s", "200ms", "40us", "40 µs", "7ns", "2min", ".5h", "-3ms", "0", "1670000000.000000001s"];
        let expected = [1_500_000_000, 200_000_000, 40_000, 40_000, 7, 120e9 as i64, 1800e9 as i64, -3_000_000, 0];
        assert_eq!(typed.map(|text| parse_time(text).unwrap())[..9], expected);
        assert_eq!(parse_time(typed[9]), Ok(1_670_000_000_000_000_001));
        for wrong in ["15", "s", "1,5s", "1.2.3s", "5 days", ".-5s", "9000000000s", ""] {
            assert!(parse_time(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn times_are_printed_as_people_say_them() {
        let lengths = [0, 999, 1_000, 40_049, 999_499, 999_500, 16_666_667, 3_600_000_000_000];
        assert_eq!(lengths.map(duration), ["0ns", "999ns", "1.00us", "40.0us", "999us", "1.00ms", "16.7ms", "3600s"]);
        for (time, text) in [(0, "0ns"), (100, "100ns"), (-1_500, "-1.5us"), (10_000_000_001, "10.000000001s")] {
            assert_eq!((exact_time(time.into()).as_str(), parse_time(text)), (text, Ok(time)));
        }
    }
}
