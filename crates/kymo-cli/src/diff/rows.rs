//! The rows of a diff, as people and programs read them.

use kymo_analysis::diff::{Diff, Interval, Kind, Level, Measure, Row, Verdict};

use crate::report::{Column, Datum, Format, Report};
use crate::units;

fn verdict(row: &Row) -> &'static str {
    match (row.verdict, row.kind) {
        (Verdict::Worse, Kind::Memory) => "larger",
        (Verdict::Better, Kind::Memory) => "smaller",
        (Verdict::Worse, _) => "slower",
        (Verdict::Better, _) => "faster",
        (Verdict::New, _) => "new",
        (Verdict::Vanished, _) => "vanished",
        (Verdict::Absorbed, _) => "absorbed",
        (Verdict::Same, _) => "same",
        (Verdict::TooFew, _) => "unknown",
    }
}

fn text<'a>(text: Option<impl Into<std::borrow::Cow<'a, str>>>) -> Datum<'a> {
    text.map_or(Datum::Null, |text| Datum::Text(text.into()))
}

fn percent(value: f64) -> String {
    match value.abs() {
        ..99.95 => format!("{value:+.1}%"),
        ..1e6 => format!("{value:+.0}%"),
        _ => format!("{value:+.0e}%"),
    }
}

fn calls(row: &Row) -> Option<String> {
    let count = |level: Level| format!("{:.2}", level.calls).trim_end_matches('0').trim_end_matches('.').to_owned();
    match (row.base.map(count), row.new.map(count), row.calls_change.filter(|change| change.is_beyond_noise())) {
        _ if row.kind == Kind::Memory => None,
        (Some(base), Some(new), Some(change)) => Some(format!("{base} to {new} ({})", percent(change.percent()))),
        (Some(base), Some(new), None) if base != new => Some(format!("{base} to {new}")),
        (base, new, _) => base.or(new),
    }
}

fn source(row: &Row) -> Option<String> {
    match row.file.as_str() {
        _ if row.is_merged => Some("several sites".into()),
        "" => None,
        file => Some(format!("{file}:{}", row.line)),
    }
}

pub fn for_people(rows: &[Row], format: Format) -> anyhow::Result<()> {
    let numbers = ["change", "99% interval", "effect", "base", "new", "calls"].map(Column::number);
    let columns = ["name", "kind", "verdict"].map(Column::text).into_iter().chain(numbers);
    let mut report = Report::start(format, columns.chain([Column::text("source")]).collect())?;
    for row in rows {
        let amount = |value: f64| {
            let unit = if row.kind == Kind::Memory { units::bytes } else { units::duration };
            unit(value.abs().round() as u64)
        };
        let by_mean = if row.measure == Measure::Mean && row.change.is_some() { " (mean)" } else { "" };
        let effect = format!("{}{}", if row.effect < 0.0 { '-' } else { '+' }, amount(row.effect));
        report.row(&[
            Datum::from(&row.name),
            text(Some(row.kind.as_str())),
            text(Some(format!("{}{by_mean}", verdict(row)))),
            text(row.change.map(|change| percent(change.percent()))),
            text(row.change.map(|change| change.bounds().map(percent).join(" to "))),
            text((row.verdict != Verdict::TooFew).then_some(effect)),
            text(row.base.map(|level| amount(level.value))),
            text(row.new.map(|level| amount(level.value))),
            text(calls(row)),
            text(source(row)),
        ])?;
    }
    report.finish()
}

const WORDS: [&str; 6] = ["name", "kind", "verdict", "measure", "unit", "file"];
const NUMBERS: [&str; 14] = [
    "line",
    "effect",
    "change_percent",
    "low_percent",
    "high_percent",
    "calls_change_percent",
    "calls_low_percent",
    "calls_high_percent",
    "base",
    "new",
    "base_calls",
    "new_calls",
    "base_mean_ns",
    "new_mean_ns",
];

pub fn for_machines(diff: &Diff, format: Format) -> anyhow::Result<()> {
    let columns = WORDS.map(Column::text).into_iter().chain(NUMBERS.map(Column::number));
    let mut report = Report::start(format, columns.collect())?;
    let whole = |value: Option<f64>| value.map_or(Datum::Null, |value| Datum::Int(value.round() as i128));
    let fraction = |value: Option<f64>| value.map_or(Datum::Null, |value| Datum::Float((value * 1e4).round() / 1e4));
    let interval = |change: Option<Interval>| {
        [change.map(Interval::percent), change.map(|it| it.bounds()[0]), change.map(|it| it.bounds()[1])].map(fraction)
    };
    for row in &diff.rows {
        let unit = match row.kind {
            Kind::Memory => "bytes",
            Kind::Common | Kind::Zone if diff.frame_set.is_none() => "ns_per_call",
            _ => "ns_per_frame",
        };
        let words = [&row.name, row.kind.as_str(), verdict(row), row.measure.as_str(), unit, &row.file];
        let sides = |of: fn(Level) -> f64| [row.base.map(of), row.new.map(of)];
        let mut data = Vec::from(words.map(|word| text(Some(word))));
        data.extend([Datum::Int(row.line.into()), whole(Some(row.effect))]);
        data.extend([row.change, row.calls_change].into_iter().flat_map(interval));
        data.extend(sides(|level| level.value).map(whole));
        data.extend(sides(|level| level.calls).map(fraction));
        data.extend(sides(|level| level.mean_ns).map(|mean| whole(mean.filter(|_| row.kind != Kind::Memory))));
        report.row(&data)?;
    }
    report.finish()
}
