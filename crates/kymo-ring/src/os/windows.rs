//! What the ring needs from Windows.

use std::ffi::c_void;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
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
pub fn thread_name(_process: &str) -> ShortName {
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

pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    /// Keeps the file in memory while there is enough.
    const TEMPORARY: u32 = 0x100;
    File::options().read(true).write(true).create_new(true).attributes(TEMPORARY).open(path)
}

pub(crate) fn is_own(_metadata: &Metadata) -> bool {
    true
}

pub(crate) fn free_bytes(_file: &File) -> u64 {
    u64::MAX
}

pub(crate) fn allocate(file: &File, bytes: u64) -> io::Result<()> {
    file.set_len(bytes)
}

/// The lock lasts as long as the handle.
pub(crate) fn keep_lock(file: File) {
    std::mem::forget(file);
}
