//! Writes a trace in the formats of other tools, in memory that does not grow with the count of events.
//!
//! Chrome JSON and FXT are *timelines*, which one walk of the trace feeds. Folded stacks and pprof are *profiles*, which
//! hold only a weight for each stack.

mod calls;
mod omissions;
mod profile;
mod timeline;

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use kymo_model::{Span, Time};
use kymo_store::Trace;

pub use self::omissions::Omissions;

/// The extensions that [`Target::of`] knows, for a message.
pub const EXTENSIONS: &str = ".json, .fxt, .folded or .pprof";

/// What an export holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Chrome's Trace Event format.
    Json,
    /// The Fuchsia trace format.
    Fxt,
    /// A line for each stack, as flame graph tools take it.
    Folded,
    /// pprof's `profile.proto`.
    Pprof,
}

impl Format {
    /// Whether it holds stacks and their weights, and no times.
    pub fn is_profile(self) -> bool {
        matches!(self, Format::Folded | Format::Pprof)
    }
}

/// How an export is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Not at all.
    Plain,
    /// With gzip.
    Gzip,
    /// With zstd.
    Zstd,
}

/// A kind of file to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// What it holds.
    pub format: Format,
    /// How that is compressed.
    pub packing: Packing,
}

impl Target {
    /// What a file's extensions ask for, in any case.
    pub fn of(path: &Path) -> Option<Target> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let packed = |suffix, packing| name.strip_suffix(suffix).map(|name| (name, packing));
        let (name, packing) =
            packed(".gz", Packing::Gzip).or(packed(".zst", Packing::Zstd)).unwrap_or((&name, Packing::Plain));
        let (format, packing) = match (name.rsplit_once('.')?.1, packing) {
            ("json", _) => (Format::Json, packing),
            ("fxt", _) => (Format::Fxt, packing),
            ("folded", _) => (Format::Folded, packing),
            // pprof's files are gzipped, whatever their names.
            ("pprof", Packing::Plain | Packing::Gzip) | ("pb", Packing::Gzip) => (Format::Pprof, Packing::Gzip),
            _ => return None,
        };
        Some(Target { format, packing })
    }
}

/// What to export.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A timeline has whatever overlaps this, whole. A profile has the time and the samples inside it.
    pub span: Span,
    /// Whether a profile is made of zones even if the trace has samples.
    pub prefers_zones: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { span: Span::ALL, prefers_zones: false }
    }
}

/// How an export differs from its trace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// What the format cannot hold.
    pub left_out: Omissions,
    /// How much later every time is, as other tools take none before 0.
    pub shift: Time,
}

/// Writes a trace to `out`, in large pieces.
pub fn export(trace: &Trace, options: Options, target: Target, mut out: impl Write) -> io::Result<Report> {
    let write = |out: &mut dyn Write| match target.format {
        Format::Json => timeline::write(trace, options.span, timeline::Json::new(trace.catalog()), out),
        Format::Fxt => timeline::write(trace, options.span, timeline::Fxt::new(trace.catalog()), out),
        Format::Folded => profile::write(trace, options, profile::folded, out).map(|mut report| {
            report.left_out.add_date(trace);
            report
        }),
        Format::Pprof => profile::write(trace, options, profile::pprof, out),
    };
    let report = match target.packing {
        Packing::Plain => write(&mut out)?,
        Packing::Gzip => {
            let mut packer = GzEncoder::new(&mut out, Compression::new(2));
            write(&mut packer).and_then(|report| packer.finish().map(|_| report))?
        }
        Packing::Zstd => {
            let mut packer = zstd::Encoder::new(&mut out, 1)?;
            packer.include_checksum(true)?;
            write(&mut packer).and_then(|report| packer.finish().map(|_| report))?
        }
    };
    out.flush().map(|()| report)
}
