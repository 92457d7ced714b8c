//! On any other OS an instrumented program builds and runs, but no ring can be made, so it is never recorded.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::ShortName;

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "the kymo crate records only on Linux and Windows"))
}

/// Always 0.
pub fn now() -> u64 {
    0
}

/// Always 0.
pub fn thread_id() -> u64 {
    0
}

/// Always empty.
pub fn thread_name(_process: &str, _may_allocate: bool) -> ShortName {
    ShortName::default()
}

/// Does nothing.
pub fn after_fork(_handler: extern "C" fn()) {}

#[cfg(target_arch = "x86_64")]
pub(crate) fn trusts_tsc() -> bool {
    false
}

pub(crate) fn memory_directory() -> PathBuf {
    PathBuf::new()
}

pub(crate) fn create_private_directory(_path: &Path) -> io::Result<()> {
    unsupported()
}

/// Makes a file, and fails if there is one.
pub fn create_private_file(_path: &Path) -> io::Result<File> {
    unsupported()
}

pub(crate) fn is_own(_metadata: &Metadata) -> bool {
    false
}

/// How large a file can grow, as far as is known.
pub fn free_bytes(_file: &File) -> u64 {
    0
}

pub(crate) fn allocate(_file: &File, _bytes: Range<u64>) -> io::Result<()> {
    unsupported()
}

pub(crate) fn keep_lock(_file: File) {}

pub(crate) fn make_private(_file: &File) -> io::Result<()> {
    Ok(())
}

pub(crate) fn ancestors() -> impl Iterator<Item = u32> {
    std::iter::empty()
}

pub(crate) fn fault_in(_memory: &memmap2::MmapRaw, _bytes: Range<usize>) {}

/// Always 0.
pub fn machine() -> u64 {
    0
}

pub(crate) fn hold(_file: &File, _byte: u64) -> bool {
    true
}

pub(crate) fn is_held(_file: &File, _bytes: Range<u64>) -> bool {
    false
}
