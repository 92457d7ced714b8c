//! Prints rows to stdout as a table, CSV, JSON or Markdown, without holding them all.

mod escape;
mod json;

use std::borrow::Cow;
use std::io::{self, BufWriter, StdoutLock, Write};

use unicode_width::UnicodeWidthStr;

pub use self::json::Json;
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

/// Many rows go through here, and `Display` is several times slower.
fn push_integer(value: i128, out: &mut String) {
    let Ok(mut rest) = u64::try_from(value) else { return out.push_str(&value.to_string()) };
    let mut digits = [0; 20];
    let digits = &mut digits[..=rest.checked_ilog10().unwrap_or(0) as usize];
    for digit in digits.iter_mut().rev() {
        (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
    }
    out.push_str(str::from_utf8(digits).unwrap_or_default());
}

/// Each of these appends the datum to `out`.
impl Datum<'_> {
    fn for_machines(&self, out: &mut String) {
        match self {
            Datum::Null => {}
            #[cfg(feature = "sql")]
            Datum::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Datum::Text(text) => out.push_str(text),
            Datum::Int(value) | Datum::Time(value) => push_integer(*value, out),
            Datum::Duration(ns) => push_integer((*ns).into(), out),
            Datum::Float(value) => out.push_str(&format!("{value:?}")),
        }
    }

    fn for_people(&self, is_markdown: bool, out: &mut String) {
        match self {
            Datum::Text(text) if is_markdown => out.push_str(&escape::for_markdown(text)),
            Datum::Text(text) => out.push_str(&escape::for_terminal(text)),
            Datum::Duration(ns) => out.push_str(&units::duration(*ns)),
            Datum::Time(ns) => out.push_str(&units::exact_time(*ns)),
            other => other.for_machines(out),
        }
    }

    fn for_csv(&self, out: &mut String) {
        match self {
            Datum::Text(text) => out.push_str(&escape::for_csv(text)),
            other => other.for_machines(out),
        }
    }

    /// JSON has no NaN or infinity, so those are null.
    fn for_json(&self, out: &mut String) {
        match self {
            Datum::Null => out.push_str("null"),
            Datum::Float(value) if !value.is_finite() => out.push_str("null"),
            Datum::Text(text) => escape::for_json(text, out),
            other => other.for_machines(out),
        }
    }
}

/// A user's text, made safe for a terminal or for Markdown.
pub fn for_people(text: &str, is_markdown: bool) -> String {
    let mut safe = String::new();
    Datum::Text(text.into()).for_people(is_markdown, &mut safe);
    safe
}

fn json(datum: &Datum<'_>) -> String {
    let mut text = String::new();
    datum.for_json(&mut text);
    text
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
    /// Known once the held rows are printed.
    widths: Option<Vec<usize>>,
    /// The row at hand. It and its line are kept for their memory.
    cells: Vec<String>,
    line: String,
}

fn width(text: &str) -> usize {
    if escape::is_plain(text) { text.len() } else { text.width() }
}

impl Aligned {
    fn new(out: Out, is_markdown: bool, columns: Vec<Column>) -> Aligned {
        let cells = vec![String::new(); columns.len()];
        let mut heading = cells.clone();
        columns
            .iter()
            .zip(&mut heading)
            .for_each(|(column, cell)| Datum::from(&column.name).for_people(is_markdown, cell));
        Aligned { out, is_markdown, columns, held: vec![heading], widths: None, cells, line: String::new() }
    }

    fn row(&mut self, data: &[Datum<'_>]) -> io::Result<()> {
        for (datum, cell) in data.iter().zip(&mut self.cells) {
            cell.clear();
            datum.for_people(self.is_markdown, cell);
        }
        if self.widths.is_some() {
            return self.print_cells();
        }
        self.held.push(self.cells.clone());
        if self.held.len() >= MEASURED_ROWS { self.release() } else { Ok(()) }
    }

    fn print_cells(&mut self) -> io::Result<()> {
        let (first, between, last) = if self.is_markdown { ("| ", " | ", " |") } else { ("", "  ", "") };
        self.line.clear();
        for (index, (text, room)) in self.cells.iter().zip(self.widths.iter().flatten()).enumerate() {
            let padding = room.saturating_sub(width(text));
            let before = if self.columns[index].is_number { padding } else { 0 };
            self.line.push_str(if index == 0 { first } else { between });
            self.line.extend(std::iter::repeat_n(' ', before));
            self.line.push_str(text);
            self.line.extend(std::iter::repeat_n(' ', padding - before));
        }
        self.line.push_str(last);
        writeln!(self.out, "{}", self.line.trim_end())
    }

    fn measure(&mut self) {
        let least = if self.is_markdown { 3 } else { 1 };
        let widest =
            |index: usize| self.held.iter().map(|row| width(&row[index]).min(WIDEST_COLUMN)).fold(least, usize::max);
        let widths: Vec<usize> = (0..self.columns.len()).map(widest).collect();
        let rule = |(column, &width): (&Column, &usize)| match (self.is_markdown, column.is_number) {
            (true, true) => "-".repeat(width - 1) + ":",
            _ => "-".repeat(width),
        };
        self.held.insert(1, self.columns.iter().zip(&widths).map(rule).collect());
        self.widths = Some(widths);
    }

    fn release(&mut self) -> io::Result<()> {
        if self.widths.is_none() {
            self.measure();
        }
        for row in std::mem::take(&mut self.held) {
            self.cells = row;
            self.print_cells()?;
        }
        self.out.flush()
    }
}

enum Printer {
    Aligned(Aligned),
    Csv { writer: Box<csv::Writer<StdoutLock<'static>>>, record: csv::ByteRecord },
    Json { out: Out, keys: Vec<String>, rows: u64 },
}

/// A table on its way to stdout.
pub struct Report {
    printer: Printer,
    /// Kept for its memory.
    text: String,
}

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
        let names = columns.iter().map(|column| &column.name);
        let printer = match format {
            Format::Csv => {
                let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(io::stdout().lock());
                writer.write_record(names.map(|name| escape::for_csv(name).into_owned())).map_err(csv_failure)?;
                Printer::Csv { writer: writer.into(), record: csv::ByteRecord::new() }
            }
            Format::Json => {
                Printer::Json { out: out(), keys: names.map(|name| json(&name.into()) + ":").collect(), rows: 0 }
            }
            Format::Table | Format::Markdown => {
                Printer::Aligned(Aligned::new(out(), format == Format::Markdown, columns))
            }
        };
        Ok(Report { printer, text: String::new() })
    }

    pub fn row(&mut self, data: &[Datum<'_>]) -> anyhow::Result<()> {
        let text = &mut self.text;
        match &mut self.printer {
            Printer::Aligned(table) => table.row(data)?,
            Printer::Csv { writer, record } => {
                record.clear();
                for datum in data {
                    text.clear();
                    datum.for_csv(text);
                    record.push_field(text.as_bytes());
                }
                writer.write_byte_record(record).map_err(csv_failure)?;
            }
            Printer::Json { out, keys, rows } => {
                text.clear();
                text.push_str(if *rows == 0 { "[\n" } else { ",\n" });
                for (index, (key, datum)) in keys.iter().zip(data).enumerate() {
                    text.push(if index == 0 { '{' } else { ',' });
                    text.push_str(key);
                    datum.for_json(text);
                }
                text.push('}');
                out.write_all(text.as_bytes())?;
                *rows += 1;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> anyhow::Result<()> {
        match self.printer {
            Printer::Aligned(mut table) => table.release()?,
            Printer::Csv { mut writer, .. } => writer.flush()?,
            Printer::Json { mut out, rows, .. } => {
                out.write_all(if rows == 0 { b"[]\n" } else { b"\n]\n" })?;
                out.flush()?;
            }
        }
        Ok(())
    }
}
