//! Drives each of kymo's parsers with any bytes, through the real ingest and store, and reads the result back.
//!
//! The fuzzer in `fuzz/` and this crate's seeded tests both call [`Target::run`], which panics on any fault. Changed
//! bytes seldom get past a checksum or a decompressor, so a format that has one also has a *plain* form without it.

mod reading;
mod ring;
mod store;
mod stream;
mod tracy;
mod unreal;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use kymo_formats::{Fault, fxt, json, mps, perfetto};
use kymo_ingest::Ingest;
use kymo_model::Ending;
use kymo_store::Tuning;
use kymo_testkit::{Loaded, Scratch};

type Decoded = Result<Option<Ending>, Fault>;
type Decode = fn(&[u8], &Path, &mut Ingest) -> Decoded;

/// One parser.
pub struct Target {
    /// What the fuzzer and the folder of its seeds call it.
    pub name: &'static str,
    /// None for the store, which needs no converting.
    decode: Option<Decode>,
    /// The plain form of a file.
    plain: fn(&[u8]) -> Vec<u8>,
    /// Other crates' fixtures that are seeds too: their folder, and how their names end.
    fixtures: &'static [(&'static str, &'static str)],
}

const IMPORTED: &str = "kymo-import/tests/fixtures";

/// Every parser.
pub const TARGETS: [Target; 10] = [
    Target {
        name: "json",
        decode: Some(|it, at, to| json::decode(recognising(it, json::recognises), at, to)),
        plain: <[u8]>::to_vec,
        fixtures: &[],
    },
    Target {
        name: "fxt",
        decode: Some(|it, at, to| fxt::decode(recognising(it, fxt::recognises), at, to)),
        plain: <[u8]>::to_vec,
        fixtures: &[],
    },
    Target {
        name: "perfetto",
        decode: Some(|it, at, to| perfetto::decode(recognising(it, perfetto::recognises), at, to)),
        plain: <[u8]>::to_vec,
        fixtures: &[],
    },
    Target {
        name: "mps",
        decode: Some(|it, at, to| mps::decode(it, at, to)),
        plain: |log| log[..log.len().min(MPS_SEED_BYTES)].to_vec(),
        fixtures: &[("kymo-import/tests/fixtures/mps", ".log.gz")],
    },
    Target {
        name: "unreal",
        decode: Some(|it, at, to| kymo_formats::unreal::decode(it, at, to)),
        plain: unreal::plain,
        fixtures: &[(IMPORTED, ".utrace")],
    },
    Target {
        name: "tracy-file",
        decode: Some(tracy::decode_file),
        plain: kymo_formats::tracy_file::body_of,
        fixtures: &[(IMPORTED, "crash-v0.14.0.tracy")],
    },
    Target {
        name: "tracy-stream",
        decode: Some(tracy::decode_stream),
        plain: tracy::plain_stream,
        fixtures: &[("kymo-tracy-tests/fixtures", ".stream")],
    },
    Target { name: "ring", decode: Some(ring::decode), plain: ring::plain, fixtures: &[] },
    Target { name: "stream", decode: Some(stream::decode), plain: stream::plain, fixtures: &[] },
    Target {
        name: "store",
        decode: None,
        plain: <[u8]>::to_vec,
        fixtures: &[("kymo-analysis/tests/fixtures", ".kymo")],
    },
];

/// A recogniser that looks at more than a magic number is a parser too. The input is decoded whatever it says.
fn recognising(input: &[u8], recognises: fn(&[u8]) -> bool) -> &[u8] {
    recognises(input);
    input
}

/// A log is a run of records, so its start is a log too.
const MPS_SEED_BYTES: usize = 48 << 10;

/// Lies between the pieces of a plain form. Unlike a length, it stays right when a piece grows or shrinks.
const SEPARATOR: &[u8] = b"\xF7|\xF7|";

fn pieces(plain: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memmem::find_iter(plain, SEPARATOR).chain([plain.len()]);
    ends.scan(0, |start, end| Some(&plain[std::mem::replace(start, end + SEPARATOR.len())..end]))
}

/// Pages so small that a few events make a tree with summaries.
fn small_pages() -> Tuning {
    Tuning { page_rows: 256, leaf_pages: 2, least_summary_gain: 0, ..Tuning::default() }
}

impl Target {
    /// The target of this name.
    pub fn named(name: &str) -> Option<&'static Target> {
        TARGETS.iter().find(|target| target.name == name)
    }

    /// Reads a file or its plain form, and gives the trace. A decoder's refusal becomes its ending, since what came
    /// before must be sound too.
    pub fn run(&self, input: &[u8]) -> Option<Loaded> {
        let scratch = Scratch::default();
        let Some(decode) = self.decode else { return store::open(input, &scratch) };
        let mut ingest = Ingest::create_tuned(&scratch.path, small_pages()).expect("the trace can be created");
        match decode(input, scratch.folder.path(), &mut ingest) {
            Ok(ending) => ending.into_iter().for_each(|ending| ingest.set_ending(ending)),
            Err(Fault::Input(reason)) => ingest.set_ending(Ending::Failed(reason)),
            Err(Fault::Output(error)) => panic!("the scratch folder failed: {error}"),
        }
        Some(reading::check_written(&scratch.path, &ingest.finish().expect("the trace can be written")))
    }

    /// The plain form of a sound file.
    pub fn seed_from(&self, path: &Path) -> Vec<u8> {
        (self.plain)(&content_of(path))
    }

    /// The sound files that changes start from.
    pub fn seeds(&self) -> Vec<PathBuf> {
        let borrowed = self.fixtures.iter().flat_map(|(folder, end)| files(&format!("../{folder}"), end));
        files(&format!("seeds/{}", self.name), "").into_iter().chain(borrowed).collect()
    }

    /// The inputs that once showed a fault.
    pub fn findings(&self) -> Vec<PathBuf> {
        files(&format!("findings/{}", self.name), "")
    }
}

/// A file's bytes, with any gzip undone.
pub fn content_of(path: &Path) -> Vec<u8> {
    let file = fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    let mut unpacked = Vec::new();
    if flate2::read::GzDecoder::new(&file[..]).read_to_end(&mut unpacked).is_ok() { unpacked } else { file }
}

fn files(folder: &str, end: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|it| it.path()).filter(|it| it.to_string_lossy().ends_with(end)).collect();
    paths.sort();
    paths
}
