//! What the ring needs from Windows.

use std::ffi::c_void;
use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use crate::ShortName;

#[link(name = "kernel32")]
// SAFETY: these are the documented signatures. Those marked safe take only references, or nothing.
unsafe extern "system" {
    safe fn QueryPerformanceCounter(count: &mut u64) -> i32;
    safe fn QueryPerformanceFrequency(frequency: &mut u64) -> i32;
    safe fn GetCurrentThreadId() -> u32;
    safe fn GetCurrentThread() -> *mut c_void;
    fn GetThreadDescription(thread: *mut c_void, description: &mut *mut u16) -> i32;
    fn LockFile(file: *mut c_void, low: u32, high: u32, count_low: u32, count_high: u32) -> i32;
    fn UnlockFile(file: *mut c_void, low: u32, high: u32, count_low: u32, count_high: u32) -> i32;
    fn lstrlenW(text: *const u16) -> i32;
    fn LocalFree(memory: *mut c_void) -> *mut c_void;
}

/// Nanoseconds on a steady clock that all processes share: the performance counter.
pub fn now() -> u64 {
    let (mut count, mut frequency) = (0, 1);
    QueryPerformanceCounter(&mut count);
    QueryPerformanceFrequency(&mut frequency);
    count / frequency * 1_000_000_000 + count % frequency * 1_000_000_000 / frequency
}

/// The calling thread's id.
pub fn thread_id() -> u64 {
    GetCurrentThreadId().into()
}

/// The calling thread's description, which std sets to its name.
pub fn thread_name(_process: &str, _may_allocate: bool) -> ShortName {
    let mut text = std::ptr::null_mut();
    // SAFETY: the handle is the calling thread's. On success `text` is a terminated string, which is ours to free.
    unsafe {
        if GetThreadDescription(GetCurrentThread(), &mut text) < 0 {
            return ShortName::default();
        }
        let name = String::from_utf16_lossy(std::slice::from_raw_parts(text, lstrlenW(text) as usize));
        LocalFree(text.cast());
        ShortName::new(&name)
    }
}

/// Windows has no `fork`.
pub fn after_fork(_handler: extern "C" fn()) {}

#[cfg(target_arch = "x86_64")]
pub(crate) fn trusts_tsc() -> bool {
    true
}

/// The user's own temporary folder, whose permissions everything in it inherits.
pub(crate) fn memory_directory() -> PathBuf {
    std::env::temp_dir()
}

pub(crate) fn create_private_directory(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// Makes a file, and fails if there is one.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    /// Keeps the file in memory while there is enough.
    const TEMPORARY: u32 = 0x100;
    File::options().read(true).write(true).create_new(true).attributes(TEMPORARY).open(path)
}

pub(crate) fn is_own(_metadata: &Metadata) -> bool {
    true
}

/// How large a file can grow, as far as is known.
pub fn free_bytes(_file: &File) -> u64 {
    u64::MAX
}

pub(crate) fn allocate(file: &File, bytes: Range<u64>) -> io::Result<()> {
    // Unlike setting the length, this cannot cut off a ring that another process has just added.
    std::os::windows::fs::FileExt::seek_write(file, &[0], bytes.end - 1).map(drop)
}

/// The lock lasts as long as the handle.
pub(crate) fn keep_lock(file: File) {
    std::mem::forget(file);
}

pub(crate) fn make_private(_file: &File) -> io::Result<()> {
    Ok(())
}

pub(crate) fn ancestors() -> impl Iterator<Item = u32> {
    std::iter::empty()
}

pub(crate) fn fault_in(_memory: &memmap2::MmapRaw, _bytes: Range<usize>) {}

/// The same for all processes that share [`now`]'s clock.
pub fn machine() -> u64 {
    let name = std::env::var("COMPUTERNAME").unwrap_or_default();
    name.bytes().fold(0, |id, byte| id.rotate_left(7) ^ u64::from(byte))
}

type RangeCall = unsafe extern "system" fn(*mut c_void, u32, u32, u32, u32) -> i32;

fn on_range(call: RangeCall, file: &File, Range { start, end }: Range<u64>) -> bool {
    // SAFETY: both calls take a live handle and integers.
    unsafe { call(file.as_raw_handle(), start as u32, (start >> 32) as u32, (end - start) as u32, 0) != 0 }
}

/// Locks one byte, and says whether it was free. A lock bars reading, so the byte lies far beyond the file's end.
pub(crate) fn hold(file: &File, byte: u64) -> bool {
    on_range(LockFile, file, FAR + byte..FAR + byte + 1)
}

pub(crate) fn is_held(file: &File, bytes: Range<u64>) -> bool {
    let bytes = FAR + bytes.start..FAR + bytes.end;
    !(on_range(LockFile, file, bytes.clone()) && on_range(UnlockFile, file, bytes))
}

const FAR: u64 = 1 << 62;
