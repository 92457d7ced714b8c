//! What the ring needs from Linux.

use std::ffi::CStr;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::ShortName;

/// The kernel cuts a thread's name to this many bytes.
const KERNEL_NAME_BYTES: usize = 15;

/// Nanoseconds on a steady clock that all processes share: `CLOCK_MONOTONIC_RAW`, which perf events can use too.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The calling thread's id.
pub fn thread_id() -> u64 {
    // SAFETY: the call has no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}

/// The calling thread's name, which is empty if it has only inherited that of `process`.
///
/// It comes from the kernel, which std tells, because `thread::current` may allocate and panics late in a thread's
/// exit. std is asked only for the rest of a name that the kernel has cut, and only if `may_allocate`.
pub fn thread_name(process: &str, may_allocate: bool) -> ShortName {
    if thread_id() == u64::from(std::process::id()) {
        return ShortName::new("main");
    }
    let mut buffer = [0u8; KERNEL_NAME_BYTES + 1];
    // SAFETY: PR_GET_NAME writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, buffer.as_mut_ptr()) };
    let name = CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_bytes();
    if name.iter().eq(process.as_bytes().iter().take(KERNEL_NAME_BYTES)) {
        return ShortName::default();
    }
    if name.len() == KERNEL_NAME_BYTES
        && may_allocate
        && let Ok(Some(whole)) = std::panic::catch_unwind(|| std::thread::current().name().map(ShortName::new))
    {
        return whole;
    }
    ShortName::new(name.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
}

/// Has `handler` called in the child of every later `fork`.
pub fn after_fork(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function, and glibc forgets it if its library is unloaded. musl unloads nothing.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// The kernel withdraws the counter as a clock when it sees cores disagree.
#[cfg(target_arch = "x86_64")]
pub(crate) fn trusts_tsc() -> bool {
    fs::read_to_string("/sys/devices/system/clocksource/clocksource0/available_clocksource")
        .map_or(true, |sources| sources.contains("tsc"))
}

pub(crate) fn memory_directory() -> PathBuf {
    // SAFETY: the path is a C string.
    let is_usable = unsafe { libc::access(c"/dev/shm".as_ptr(), libc::W_OK) } == 0;
    if is_usable { PathBuf::from("/dev/shm") } else { std::env::temp_dir() }
}

pub(crate) fn create_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Makes a file that only its owner can read, and fails if there is one.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    fs::OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(path)
}

pub(crate) fn make_private(file: &File) -> io::Result<()> {
    file.set_permissions(fs::Permissions::from_mode(0o600))
}

pub(crate) fn is_own(metadata: &Metadata) -> bool {
    // SAFETY: the call has no arguments and cannot fail.
    metadata.uid() == unsafe { libc::geteuid() }
}

/// How large `file` can grow. Passing the process's limit on file size would raise SIGXFSZ.
pub fn free_bytes(file: &File) -> u64 {
    let mut stats = MaybeUninit::<libc::statvfs64>::zeroed();
    // SAFETY: the pointer is to a live `statvfs64`, which is all integers and so valid as zeros if the call fails.
    let stats = unsafe {
        libc::fstatvfs64(file.as_raw_fd(), stats.as_mut_ptr());
        stats.assume_init()
    };
    let free = if stats.f_blocks == 0 { u64::MAX } else { stats.f_bavail.saturating_mul(stats.f_frsize as _) };
    free.min(file_size_limit())
}

fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
    // SAFETY: the pointer is to a live `rlimit64`.
    unsafe { libc::getrlimit64(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

/// Takes the memory now: a write to a hole in a full file system would raise SIGBUS.
pub(crate) fn allocate(file: &File, bytes: Range<u64>) -> io::Result<()> {
    if bytes.end > file_size_limit() {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // Older kernels start over at any signal, so one long call might never finish beside a fast timer.
    const STEP: u64 = 256 << 10;
    let mut done = bytes.start;
    while done < bytes.end {
        let step = STEP.min(bytes.end - done);
        // SAFETY: the call takes only integers.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), done as libc::off_t, step as libc::off_t) } {
            0 => done += step,
            libc::EINTR => {}
            code => return Err(io::Error::from_raw_os_error(code)),
        }
    }
    Ok(())
}

/// The mapping keeps the lock, so the program is left with no descriptor that it might close.
pub(crate) fn keep_lock(file: File) {
    drop(file);
}

/// The same for all processes that share [`now`]'s clock, and different after a reboot.
pub fn machine() -> u64 {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    boot.chars().filter_map(|digit| digit.to_digit(16)).fold(0, |id, digit| id.rotate_left(4) ^ u64::from(digit))
}

/// The ids of this process's parent, its parent's parent and so on.
pub(crate) fn ancestors() -> impl Iterator<Item = u32> {
    let parent = |pid: &u32| {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent).take_while(|&pid| pid > 0).take(64)
}

/// These locks belong to the open file, not the process, and last until its last descriptor and mapping have gone.
fn range_lock(file: &File, command: libc::c_int, bytes: Range<u64>) -> io::Result<libc::flock> {
    // SAFETY: a `flock` is all integers.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    (lock.l_type, lock.l_start, lock.l_len) = (libc::F_WRLCK as _, bytes.start as _, (bytes.end - bytes.start) as _);
    // SAFETY: the pointer is to a live `flock`, which is what both commands take.
    if unsafe { libc::fcntl(file.as_raw_fd(), command, &mut lock) } == 0 {
        Ok(lock)
    } else {
        Err(io::Error::last_os_error())
    }
}

/// Locks one byte, and says whether it was free. Where there are no locks, every byte is.
pub(crate) fn hold(file: &File, byte: u64) -> bool {
    let error = range_lock(file, libc::F_OFD_SETLK, byte..byte + 1).err().and_then(|error| error.raw_os_error());
    !matches!(error, Some(libc::EAGAIN | libc::EACCES))
}

/// Whether any of these bytes is locked through another opening of the file.
pub(crate) fn is_held(file: &File, bytes: Range<u64>) -> bool {
    range_lock(file, libc::F_OFD_GETLK, bytes).is_ok_and(|lock| lock.l_type != libc::F_UNLCK as _)
}

/// Takes the faults that writing to these bytes would. Kernels before 5.14 refuse, and leave them to the writer.
pub(crate) fn fault_in(memory: &memmap2::MmapRaw, bytes: Range<usize>) {
    let _ = memory.advise_range(memmap2::Advice::PopulateWrite, bytes.start, bytes.len());
}
