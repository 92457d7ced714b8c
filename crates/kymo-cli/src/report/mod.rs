//! Prints rows to stdout as a table, CSV, JSON or Markdown, without holding them all.

mod escape;

use std::borrow::Cow;
use std::io::{self, BufWriter, StdoutLock, Write};

use unicode_width::UnicodeWidthStr;

use crate::units;

/// A table's columns are as wide as these first rows need.
const MEASURED_ROWS: usize = 10_000;
/// A longer cell pushes the rest of its own row along, instead of every row's.
const WIDEST_COLUMN: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Markdown,
}

#[derive(clap::Args)]
pub struct FormatOption {
    /// How to print it. CSV and JSON give times as integer nanoseconds
    #[arg(long, value_enum, default_value = "table")]
    pub format: Format,
}

/// Prints a line to stderr. It may quote a trace, so it is made safe for a terminal.
pub fn tell(message: std::fmt::Arguments<'_>) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "kymo: {}", escape::for_terminal(&message.to_string()));
}

#[derive(Clone, Debug, PartialEq)]
pub enum Datum<'a> {
    Null,
    #[cfg(feature = "sql")]
    Bool(bool),
    Text(Cow<'a, str>),
    Int(i128),
    Float(f64),
    /// Nanoseconds, which people see to three digits.
    Duration(u64),
    /// Nanoseconds, which people see exactly.
    Time(i128),
}

impl<'a> From<&'a String> for Datum<'a> {
    fn from(text: &'a String) -> Datum<'a> {
        Datum::Text(text.into())
    }
}

impl Datum<'_> {
    fn for_machines(&self) -> Cow<'_, str> {
        match self {
            Datum::Null => "".into(),
            #[cfg(feature = "sql")]
            Datum::Bool(value) => value.to_string().into(),
            Datum::Text(text) => text.as_ref().into(),
            Datum::Int(value) | Datum::Time(value) => value.to_string().into(),
            Datum::Duration(ns) => ns.to_string().into(),
            Datum::Float(value) => format!("{value:?}").into(),
        }
    }

    fn for_people(&self) -> Cow<'_, str> {
        match self {
            Datum::Duration(ns) => units::duration(*ns).into(),
            Datum::Time(ns) => units::exact_time(*ns).into(),
            other => other.for_machines(),
        }
    }
}

/// JSON has no NaN or infinity, so those are null.
pub fn json<'a>(datum: &'a Datum<'_>) -> Cow<'a, str> {
    match datum {
        Datum::Null => "null".into(),
        Datum::Float(value) if !value.is_finite() => "null".into(),
        Datum::Text(text) => escape::for_json(text).into(),
        number => number.for_machines(),
    }
}

pub struct Column {
    name: String,
    is_number: bool,
}

impl Column {
    pub fn text(name: impl Into<String>) -> Column {
        Column { name: name.into(), is_number: false }
    }

    pub fn number(name: impl Into<String>) -> Column {
        Column { name: name.into(), is_number: true }
    }
}

type Out = BufWriter<StdoutLock<'static>>;

/// A table for people. It holds its first rows back, to size the columns.
struct Aligned {
    out: Out,
    is_markdown: bool,
    columns: Vec<Column>,
    held: Vec<Vec<String>>,
    widths: Option<Vec<usize>>,
}

impl Aligned {
    fn escaped(&self, text: &str) -> String {
        if self.is_markdown { escape::for_markdown(text) } else { escape::for_terminal(text).into_owned() }
    }

    fn row(&mut self, data: &[Datum<'_>]) -> io::Result<()> {
        self.held.push(data.iter().map(|datum| self.escaped(&datum.for_people())).collect());
        if self.held.len() >= MEASURED_ROWS { self.release() } else { Ok(()) }
    }

    fn add_heading(&mut self) -> Vec<usize> {
        self.held.insert(0, self.columns.iter().map(|column| self.escaped(&column.name)).collect());
        let least = if self.is_markdown { 3 } else { 1 };
        let width =
            |index: usize| self.held.iter().map(|row| row[index].width().min(WIDEST_COLUMN)).fold(least, usize::max);
        let widths: Vec<usize> = (0..self.columns.len()).map(width).collect();
        let rule = |(column, &width): (&Column, &usize)| match (self.is_markdown, column.is_number) {
            (true, true) => "-".repeat(width - 1) + ":",
            _ => "-".repeat(width),
        };
        self.held.insert(1, self.columns.iter().zip(&widths).map(rule).collect());
        widths
    }

    fn release(&mut self) -> io::Result<()> {
        let widths = self.widths.take().unwrap_or_else(|| self.add_heading());
        for row in self.held.drain(..) {
            let cells = row.into_iter().zip(&self.columns).zip(&widths).map(|((text, column), width)| {
                let padding = " ".repeat(width.saturating_sub(text.width()));
                if column.is_number { padding + &text } else { text + &padding }
            });
            let cells: Vec<String> = cells.collect();
            if self.is_markdown {
                writeln!(self.out, "| {} |", cells.join(" | "))?;
            } else {
                writeln!(self.out, "{}", cells.join("  ").trim_end())?;
            }
        }
        self.widths = Some(widths);
        self.out.flush()
    }
}

enum Printer {
    Aligned(Aligned),
    Csv(Box<csv::Writer<StdoutLock<'static>>>),
    Json { out: Out, keys: Vec<String>, rows: u64 },
}

/// A table on its way to stdout.
pub struct Report(Printer);

/// Gives back the I/O error itself, so that a closed pipe is recognised.
fn csv_failure(error: csv::Error) -> anyhow::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => anyhow::anyhow!("cannot write CSV: {other:?}"),
    }
}

impl Report {
    pub fn start(format: Format, columns: Vec<Column>) -> anyhow::Result<Report> {
        let out = || BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let names = columns.iter().map(|column| column.name.as_str());
        Ok(Report(match format {
            Format::Csv => {
                let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(io::stdout().lock());
                writer.write_record(names.map(|name| escape::for_csv(name).into_owned())).map_err(csv_failure)?;
                Printer::Csv(writer.into())
            }
            Format::Json => Printer::Json { out: out(), keys: names.map(escape::for_json).collect(), rows: 0 },
            Format::Table | Format::Markdown => {
                let is_markdown = format == Format::Markdown;
                Printer::Aligned(Aligned { out: out(), is_markdown, columns, held: Vec::new(), widths: None })
            }
        }))
    }

    pub fn row(&mut self, data: &[Datum<'_>]) -> anyhow::Result<()> {
        match &mut self.0 {
            Printer::Aligned(table) => table.row(data)?,
            Printer::Csv(writer) => {
                for datum in data {
                    let field =
                        if let Datum::Text(text) = datum { escape::for_csv(text) } else { datum.for_machines() };
                    writer.write_field(field.as_bytes()).map_err(csv_failure)?;
                }
                writer.write_record(None::<&[u8]>).map_err(csv_failure)?;
            }
            Printer::Json { out, keys, rows } => {
                out.write_all(if *rows == 0 { b"[\n" } else { b",\n" })?;
                for (index, (key, datum)) in keys.iter().zip(data).enumerate() {
                    write!(out, "{}{key}:{}", if index == 0 { "{" } else { "," }, json(datum))?;
                }
                out.write_all(b"}")?;
                *rows += 1;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> anyhow::Result<()> {
        match self.0 {
            Printer::Aligned(mut table) => table.release()?,
            Printer::Csv(mut writer) => writer.flush()?,
            Printer::Json { mut out, rows, .. } => {
                out.write_all(if rows == 0 { b"[]\n" } else { b"\n]\n" })?;
                out.flush()?;
            }
        }
        Ok(())
    }
}
