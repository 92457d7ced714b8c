//! Opening files of other formats.

#![allow(clippy::unwrap_used)]

mod cache;
mod corpus;
mod expected;
mod faults;
mod fxt;
mod json;
mod layouts;
mod mps;
mod perfetto;
mod unreal;
mod writer;

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use kymo_import::{Cache, ImportError};
use kymo_testkit::Loaded;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

fn load(path: &Path, cache: Option<&Cache>) -> Result<Loaded, ImportError> {
    kymo_import::open(path, cache, &|_, _| {}).map(|opened| Loaded::of(opened.reader.trace()))
}

/// Loads a file whose name says nothing of its content. An error gives its message, with `FILE` for the path.
fn load_bytes(bytes: &[u8]) -> Result<Loaded, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    std::fs::write(&path, bytes).unwrap();
    load(&path, None).map_err(|error| error.to_string().replace(path.to_str().unwrap(), "FILE"))
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
