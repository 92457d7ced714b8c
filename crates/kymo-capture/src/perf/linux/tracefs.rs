//! The scheduler's tracepoints. Their numbers and layouts differ between kernels, and tracefs tells them.

use std::fs;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::ptr::null;

use kymo_model::system::ThreadState;

const MOUNT_POINTS: [&str; 2] = ["/sys/kernel/tracing", "/sys/kernel/debug/tracing"];
/// Of `common_flags`: in a hard interrupt, a soft one, or a non-maskable one.
const IN_INTERRUPT: u8 = 0x08 | 0x10 | 0x40;

/// What a tracepoint says. Its thread ids are those of the outermost pid namespace.
pub enum Traced<'a> {
    Leaving { tid: u32, name: &'a [u8], state: ThreadState },
    Waking { tid: u32, in_interrupt: bool },
}

/// Each one's number, and the offsets of its fields.
pub struct Tracepoints {
    /// `prev_pid`, `prev_comm` and `prev_state`.
    switch: (u16, [usize; 3]),
    /// `pid` and `common_flags`.
    waking: (u16, [usize; 2]),
}

impl Tracepoints {
    pub fn find() -> io::Result<Tracepoints> {
        Tracepoints::find_mounted().or_else(|_| {
            let mount = mount_nowhere()?;
            Tracepoints::read(Path::new(&format!("/proc/self/fd/{}", mount.as_raw_fd())))
        })
    }

    fn find_mounted() -> io::Result<Tracepoints> {
        Tracepoints::read(MOUNT_POINTS[0].as_ref()).or_else(|_| Tracepoints::read(MOUNT_POINTS[1].as_ref()))
    }

    fn read(root: &Path) -> io::Result<Tracepoints> {
        Ok(Tracepoints {
            switch: layout(root, "sched_switch", ["prev_pid", "prev_comm", "prev_state"])?,
            waking: layout(root, "sched_waking", ["pid", "common_flags"])?,
        })
    }

    pub fn ids(&self) -> [u16; 2] {
        [self.switch.0, self.waking.0]
    }

    pub fn decode<'a>(&self, raw: &'a [u8]) -> Option<Traced<'a>> {
        let word = |offset: usize| raw.get(offset..)?.first_chunk().copied().map(u32::from_ne_bytes);
        if u16::from_ne_bytes(*raw.first_chunk()?) == self.waking.0 {
            let [tid, flags] = self.waking.1;
            return Some(Traced::Waking { tid: word(tid)?, in_interrupt: raw.get(flags)? & IN_INTERRUPT != 0 });
        }
        let [tid, name, state] = self.switch.1;
        let state = match word(state)? {
            0x02 => ThreadState::Uninterruptible,
            0x04 | 0x08 => ThreadState::Stopped,
            0x10 | 0x20 => ThreadState::Dead,
            _ => ThreadState::Sleeping,
        };
        Some(Traced::Leaving { tid: word(tid)?, name: raw.get(name..name + 16)?, state })
    }
}

/// Reads `ID: 361`, and lines like `field:char comm[16]; offset:8; size:16;`.
fn layout<const N: usize>(root: &Path, event: &str, fields: [&str; N]) -> io::Result<(u16, [usize; N])> {
    let format = fs::read_to_string(root.join("events/sched").join(event).join("format"))?;
    let unknown = || io::Error::other(format!("the tracepoint {event} has an unknown layout"));
    let id = format.lines().find_map(|line| line.strip_prefix("ID: ")?.parse().ok()).ok_or_else(unknown)?;
    let mut offsets = [0; N];
    for (offset, field) in offsets.iter_mut().zip(fields) {
        let found = format.lines().find_map(|line| {
            let (declaration, rest) = line.split_once(";\toffset:")?;
            let name = declaration.rsplit(' ').next()?.split('[').next()?;
            // Such a field only says where its content is.
            (name == field && !declaration.contains("__data_loc")).then(|| rest.split(';').next()?.parse().ok())?
        });
        *offset = found.ok_or_else(unknown)?;
    }
    Ok((id, offsets))
}

/// A mount that is in no folder, so that no other process sees it. It ends with its descriptor.
fn mount_nowhere() -> io::Result<OwnedFd> {
    const CLOSE_ON_EXEC: libc::c_uint = 1;
    const CREATE: libc::c_uint = 6;
    let checked = |status: libc::c_long| if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status as i32) };
    // SAFETY: the one pointer that is not null is to a C string, and each descriptor is new and owned by nothing else.
    unsafe {
        let opened = checked(libc::syscall(libc::SYS_fsopen, c"tracefs".as_ptr(), CLOSE_ON_EXEC))?;
        let _context = OwnedFd::from_raw_fd(opened);
        checked(libc::syscall(libc::SYS_fsconfig, opened, CREATE, null::<u8>(), null::<u8>(), 0))?;
        Ok(OwnedFd::from_raw_fd(checked(libc::syscall(libc::SYS_fsmount, opened, CLOSE_ON_EXEC, 0))?))
    }
}

/// The command that lets this user's group read tracefs, unless it can.
pub fn command_to_allow() -> Option<String> {
    Tracepoints::find_mounted().err()?;
    let mounts = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    let how = if mounts.contains(&format!(" {} ", MOUNT_POINTS[0])) { "-o remount," } else { "-t tracefs -o " };
    Some(format!("sudo mount {how}gid=$(id -g),mode=750 tracefs {}", MOUNT_POINTS[0]))
}
