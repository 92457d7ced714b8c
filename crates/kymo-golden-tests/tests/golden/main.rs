//! Opens the files in `tests/fixtures`, and compares all that they hold with the text beside them.

#![allow(clippy::unwrap_used)]

mod listing;
mod streams;
mod trace;

use std::fs;
use std::path::{Path, PathBuf};

use kymo_testkit::{Loaded, Scratch};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// A fixture's bytes, unpacked.
fn bytes(name: &str) -> Vec<u8> {
    let stored = fs::read(fixture(name)).unwrap();
    if name.ends_with(".zst") { zstd::decode_all(&stored[..]).unwrap() } else { stored }
}

/// Opens a file of these bytes, as every command does.
fn open(bytes: &[u8]) -> Result<Loaded, String> {
    let scratch = Scratch::default();
    fs::write(&scratch.path, bytes).unwrap();
    let opened = kymo_import::open(&scratch.path, None, &|_, _| {});
    let as_named = |error: kymo_import::ImportError| error.to_string().replace(scratch.path.to_str().unwrap(), "FILE");
    opened.map(|opened| Loaded::of(opened.reader.trace())).map_err(as_named)
}

#[track_caller]
fn assert_listed_in(name: &str, lines: &[String]) {
    let expected = fs::read_to_string(fixture(name)).unwrap_or_default();
    if !expected.lines().eq(lines) {
        let found = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::write(&found, lines.join("\n") + "\n").unwrap();
        let first = expected.lines().zip(lines).find(|(expected, line)| expected != line);
        panic!("{} is not {name}, from {first:#?} on", found.display());
    }
}
