//! What `/proc` and `/sys` know of things that began before the recording.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use kymo_model::code::Image;
use kymo_model::system::CpuPlace;

use super::record::Ids;
use crate::descendants::{self, Process, folder};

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

pub fn name(Ids { pid, tid }: Ids) -> Option<Vec<u8>> {
    let mut name = fs::read(folder(pid)?.join(format!("task/{tid}/comm"))).ok()?;
    name.pop().map(|_| name)
}

/// The threads of a process and of its descendants, but for the recorder.
pub fn family(root: u32) -> Vec<Ids> {
    let ids = |Process { pid, threads, .. }| {
        threads.into_iter().filter_map(move |thread| Some(Ids { pid, tid: thread.file_name()?.to_str()?.parse().ok()? }))
    };
    let threads: Vec<_> = descendants::of(root, usize::MAX).flat_map(ids).collect();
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
