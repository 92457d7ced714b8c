//! The kernel's records, as `linux/perf_event.h` lays them out for the events in `event.rs`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use kymo_model::code::Image;
use perf_event_open_sys::bindings as sys;

use super::buffer::Content;
use super::unwind::REGISTERS;
use crate::perf::Counter;

/// A thread, as the recorder's pid namespace knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ids {
    pub pid: u32,
    pub tid: u32,
}

impl Ids {
    /// None for an idle core and for a thread outside the namespace, which are 0, and for a reaped one, which is -1.
    pub fn known(self) -> Option<Ids> {
        (self.tid as i32 > 0 && self.pid as i32 > 0).then_some(self)
    }
}

/// Where a thread was.
pub struct Snapshot<'a> {
    /// Its calls in the kernel, innermost first, after a marker.
    pub kernel: &'a [[u8; 8]],
    /// Those of [`REGISTERS`]; none if it has no 64-bit user half.
    pub registers: &'a [[u8; 8]],
    /// From the stack pointer up.
    pub stack: &'a [u8],
}

pub enum Record<'a> {
    /// The one that comes is known only where the whole machine is watched.
    Out { is_preempted: bool, next: Option<Ids> },
    /// So is the one that left.
    In { previous: Option<Ids> },
    Fork { child: Ids, parent: Ids },
    Exit(Ids),
    Name { thread: Ids, name: &'a [u8], is_exec: bool },
    Map(Image),
    Lost(u64),
    Throttled,
    Traced(&'a [u8]),
    Stack(Snapshot<'a>),
    Counted(&'static Counter, u64),
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_ne_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_ne_bytes)
    }

    fn words(&mut self, count: u64) -> Option<&'a [[u8; 8]]> {
        Some(self.bytes(count.checked_mul(8)? as usize)?.as_chunks().0)
    }

    fn ids(&mut self) -> Option<Ids> {
        Some(Ids { pid: self.u32()?, tid: self.u32()? })
    }
}

pub fn until_nul(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// The thread that was running when a record was made, and the time.
pub fn stamp(record: &[u8], content: Content) -> Option<(Ids, u64)> {
    let start = match (Fields(record).u32()?, content) {
        (sys::PERF_RECORD_SAMPLE, Content::Counter(_)) => 16,
        (sys::PERF_RECORD_SAMPLE, _) => 8,
        _ => record.len().checked_sub(16)?,
    };
    let mut fields = Fields(record.get(start..)?);
    Some((fields.ids()?, fields.u64()?))
}

/// None for a kind that is of no use.
pub fn parse(record: &[u8], content: Content) -> Option<Record<'_>> {
    let mut fields = Fields(record);
    let (kind, flags) = (fields.u32()?, u32::from(u16::from_ne_bytes(fields.array()?)));
    fields.bytes(2)?;
    Some(match kind {
        sys::PERF_RECORD_SAMPLE => sample(fields, content)?,
        sys::PERF_RECORD_SWITCH | sys::PERF_RECORD_SWITCH_CPU_WIDE => {
            let other = fields.ids().filter(|_| kind == sys::PERF_RECORD_SWITCH_CPU_WIDE).and_then(Ids::known);
            if flags & sys::PERF_RECORD_MISC_SWITCH_OUT == 0 {
                Record::In { previous: other }
            } else {
                Record::Out { is_preempted: flags & sys::PERF_RECORD_MISC_SWITCH_OUT_PREEMPT != 0, next: other }
            }
        }
        sys::PERF_RECORD_FORK | sys::PERF_RECORD_EXIT => {
            let [pid, parent_pid, tid, parent_tid] = [fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?];
            let (child, parent) = (Ids { pid, tid }.known()?, Ids { pid: parent_pid, tid: parent_tid });
            if kind == sys::PERF_RECORD_FORK { Record::Fork { child, parent } } else { Record::Exit(child) }
        }
        sys::PERF_RECORD_COMM => {
            let is_exec = flags & sys::PERF_RECORD_MISC_COMM_EXEC != 0;
            Record::Name { thread: fields.ids()?.known()?, name: until_nul(fields.0), is_exec }
        }
        sys::PERF_RECORD_MMAP2 => Record::Map(image(fields, flags & sys::PERF_RECORD_MISC_MMAP_BUILD_ID != 0)?),
        sys::PERF_RECORD_LOST => Record::Lost(fields.u64().and_then(|_id| fields.u64())?),
        sys::PERF_RECORD_THROTTLE => Record::Throttled,
        _ => return None,
    })
}

fn image(mut fields: Fields<'_>, has_build_id: bool) -> Option<Image> {
    let (_thread, start, length, file_offset) = (fields.ids()?, fields.u64()?, fields.u64()?, fields.u64()?);
    let ([id_length, _, _, _, id @ ..], _protection) = (fields.array::<24>()?, fields.u64()?);
    let build_id = if has_build_id { id.get(..id_length.into())?.to_vec() } else { Vec::new() };
    let path = OsStr::from_bytes(until_nul(fields.0)).into();
    Some(Image { path, build_id, addresses: start..start.checked_add(length)?, file_offset })
}

fn sample(mut fields: Fields<'_>, content: Content) -> Option<Record<'_>> {
    if let Content::Counter(counter) = content {
        return Some(Record::Counted(counter, fields.u64()?));
    }
    let _stamp = fields.bytes(16)?;
    if content == Content::Scheduling {
        return fields.u32().and_then(|length| fields.bytes(length as usize)).map(Record::Traced);
    }
    let kernel = fields.u64().and_then(|count| fields.words(count))?;
    let abi = fields.u64()?;
    let registers = fields.words(if abi == 0 { 0 } else { REGISTERS.count_ones().into() })?;
    let room = fields.u64().and_then(|length| fields.bytes(length as usize))?;
    let stack = room.get(..fields.u64().unwrap_or(0) as usize)?;
    let registers = if abi == u64::from(sys::PERF_SAMPLE_REGS_ABI_64) { registers } else { &[] };
    Some(Record::Stack(Snapshot { kernel, registers, stack }))
}
