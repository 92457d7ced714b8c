//! What `/proc` and `/sys` know of things that began before the recording.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use kymo_model::code::Image;
use kymo_model::system::CpuPlace;

use super::record::Ids;

fn number<T: std::str::FromStr>(path: &str) -> Option<T> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

pub fn paranoia() -> Option<i32> {
    number("/proc/sys/kernel/perf_event_paranoid")
}

pub fn is_in_pid_namespace() -> bool {
    const OUTERMOST: u64 = 0xEFFF_FFFC;
    fs::metadata("/proc/self/ns/pid").is_ok_and(|namespace| namespace.ino() != OUTERMOST)
}

/// There is at least one.
pub fn online_cpus() -> Vec<u32> {
    let list = fs::read_to_string("/sys/devices/system/cpu/online").unwrap_or_default();
    let ranges = list.trim().split(',').map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    });
    // SAFETY: the call touches no memory.
    let guess = || (0..unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as u32).collect();
    ranges.collect::<Option<Vec<_>>>().map_or_else(guess, |ranges| ranges.into_iter().flatten().collect())
}

pub fn place(cpu: u32) -> Option<CpuPlace> {
    let id = |name| number(&format!("/sys/devices/system/cpu/cpu{cpu}/topology/{name}_id"));
    Some(CpuPlace { package: id("physical_package")?, die: id("die").unwrap_or(0), core: id("core")? })
}

/// A process's folder; none if `/proc` is another pid namespace's, where the number means another process.
pub fn folder(pid: u32) -> Option<PathBuf> {
    static IS_OURS: LazyLock<bool> =
        LazyLock::new(|| fs::read_link("/proc/self").is_ok_and(|own| own == *std::process::id().to_string()));
    IS_OURS.then(|| format!("/proc/{pid}").into())
}

pub fn name(Ids { pid, tid }: Ids) -> Option<Vec<u8>> {
    let mut name = fs::read(folder(pid)?.join(format!("task/{tid}/comm"))).ok()?;
    name.pop().map(|_| name)
}

/// The threads of a process and of its descendants, but for the recorder.
pub fn family(root: u32) -> Vec<Ids> {
    let (mut pending, mut threads) = (vec![root], Vec::new());
    while let Some(pid) = pending.pop() {
        let tasks = folder(pid).and_then(|folder| fs::read_dir(folder.join("task")).ok());
        for task in tasks.into_iter().flatten().flatten() {
            threads.extend(task.file_name().to_str().and_then(|tid| tid.parse().ok()).map(|tid| Ids { pid, tid }));
            let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
            let children = children.split_whitespace().filter_map(|child| child.parse::<u32>().ok());
            pending.extend(children.filter(|&child| child != std::process::id()));
        }
    }
    if threads.is_empty() { vec![Ids { pid: root, tid: root }] } else { threads }
}

/// The code that a thread's process has mapped now.
pub fn images(Ids { pid, tid }: Ids) -> Vec<Image> {
    let maps = folder(pid).and_then(|folder| fs::read(folder.join(format!("task/{tid}/maps"))).ok());
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let image = |line: &[u8]| {
        let fields: Vec<&[u8]> = line.splitn(6, |&byte| byte == b' ').collect();
        let &[addresses, [_, _, b'x', _], offset, _, _, path] = &fields[..] else { return None };
        let (start, end) = str::from_utf8(addresses).ok()?.split_once('-')?;
        Some(Image {
            path: std::ffi::OsStr::from_bytes(path.trim_ascii_start()).into(),
            build_id: Vec::new(),
            addresses: hex(start)?..hex(end)?,
            file_offset: hex(str::from_utf8(offset).ok()?)?,
        })
    };
    maps.unwrap_or_default().split(|&byte| byte == b'\n').filter_map(image).collect()
}
