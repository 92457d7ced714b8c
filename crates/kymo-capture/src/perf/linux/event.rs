//! Describes and opens perf events.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};

use perf_event_open_sys::bindings::{self as sys, perf_event_attr as Attributes};
use perf_event_open_sys::ioctls;

use super::unwind::REGISTERS;
use crate::perf::Counter;

/// The threads to watch. Those that they start are watched too.
pub struct Target {
    pub tids: Vec<u32>,
    starts_at_exec: bool,
}

impl Target {
    pub fn before_exec(pid: u32) -> Target {
        Target { tids: vec![pid], starts_at_exec: true }
    }

    pub fn running(tids: Vec<u32>) -> Target {
        Target { tids, starts_at_exec: false }
    }

    /// Opens the event for each thread that allows it. It fails if none does, or if descriptors run out.
    pub fn open(&self, mut attributes: Attributes, cpu: u32) -> io::Result<Vec<Event>> {
        attributes.set_inherit(1);
        attributes.set_disabled(self.starts_at_exec.into());
        attributes.set_enable_on_exec(self.starts_at_exec.into());
        let (mut events, mut refusal) = (Vec::new(), io::Error::from_raw_os_error(libc::ESRCH));
        for &tid in &self.tids {
            match Event::open(attributes, Some(tid), Some(cpu)) {
                Ok(event) => events.push(event),
                Err(error) if matches!(error.raw_os_error(), Some(libc::ESRCH | libc::EACCES)) => refusal = error,
                Err(error) => return Err(error),
            }
        }
        if events.is_empty() { Err(refusal) } else { Ok(events) }
    }
}

/// Every record has its thread and its time, in that order, on the clock of the zones.
fn base(kind: u32, config: u64, period: u64) -> Attributes {
    let mut attributes = Attributes { type_: kind, size: size_of::<Attributes>() as u32, config, ..Default::default() };
    attributes.sample_period = period;
    attributes.sample_type = (sys::PERF_SAMPLE_TID | sys::PERF_SAMPLE_TIME).into();
    attributes.read_format = sys::PERF_FORMAT_LOST.into();
    attributes.clockid = libc::CLOCK_MONOTONIC_RAW;
    attributes.set_use_clockid(1);
    attributes.set_sample_id_all(1);
    attributes
}

/// An event that counts nothing, and with `switches` reports context switches.
pub fn dummy(switches: bool) -> Attributes {
    let mut attributes = base(sys::PERF_TYPE_SOFTWARE, sys::PERF_COUNT_SW_DUMMY.into(), 0);
    attributes.set_exclude_kernel(1);
    attributes.set_context_switch(switches.into());
    attributes
}

/// Reports threads, their names, and the code that they map.
pub fn lives(switches: bool) -> Attributes {
    let mut attributes = dummy(switches);
    attributes.set_task(1);
    attributes.set_comm(1);
    attributes.set_comm_exec(1);
    attributes.set_mmap(1);
    attributes.set_mmap2(1);
    attributes.set_build_id(1);
    attributes
}

fn stacks(config: u32, period: u64, stack_bytes: u32) -> Attributes {
    let mut attributes = base(sys::PERF_TYPE_SOFTWARE, config.into(), period);
    let parts = sys::PERF_SAMPLE_CALLCHAIN | sys::PERF_SAMPLE_REGS_USER | sys::PERF_SAMPLE_STACK_USER;
    attributes.sample_type |= u64::from(parts);
    (attributes.sample_regs_user, attributes.sample_stack_user) = (REGISTERS, stack_bytes);
    attributes.set_exclude_callchain_user(1);
    attributes
}

pub fn timer(period_ns: u64, stack_bytes: u32, in_kernel: bool) -> Attributes {
    let mut attributes = stacks(sys::PERF_COUNT_SW_CPU_CLOCK, period_ns, stack_bytes);
    attributes.set_exclude_kernel((!in_kernel).into());
    attributes.set_exclude_callchain_kernel((!in_kernel).into());
    attributes
}

/// Samples a thread each time that it leaves a core.
pub fn leaving(stack_bytes: u32) -> Attributes {
    stacks(sys::PERF_COUNT_SW_CONTEXT_SWITCHES, 1, stack_bytes)
}

pub fn counter(counter: &Counter) -> Attributes {
    let kind = if counter.is_hardware { sys::PERF_TYPE_HARDWARE } else { sys::PERF_TYPE_SOFTWARE };
    let mut attributes = base(kind, counter.number, counter.period);
    attributes.sample_type |= u64::from(sys::PERF_SAMPLE_IP);
    attributes.set_exclude_kernel(1);
    attributes.set_exclude_hv(1);
    attributes
}

pub fn tracepoint(id: u16) -> Attributes {
    let mut attributes = base(sys::PERF_TYPE_TRACEPOINT, id.into(), 1);
    attributes.sample_type |= u64::from(sys::PERF_SAMPLE_RAW);
    attributes
}

/// Opens the least of events, on this thread.
pub fn probe() -> io::Result<Event> {
    Event::open(dummy(false), Some(0), None)
}

/// An open event.
pub struct Event(pub File);

impl Event {
    /// For one thread or for all, on one CPU or on all.
    pub fn open(mut attributes: Attributes, tid: Option<u32>, cpu: Option<u32>) -> io::Result<Event> {
        let [tid, cpu] = [tid, cpu].map(|id| id.map_or(-1, |id| id as i32));
        loop {
            let flags = sys::PERF_FLAG_FD_CLOEXEC.into();
            // SAFETY: the pointer is to live attributes, of the size that they state.
            let descriptor = unsafe { perf_event_open_sys::perf_event_open(&mut attributes, tid, cpu, -1, flags) };
            if descriptor >= 0 {
                // SAFETY: the descriptor is new, and nothing else owns it.
                return Ok(Event(unsafe { File::from_raw_fd(descriptor) }));
            }
            let error = io::Error::last_os_error();
            // Linux has counted losses since 6.0, and given build ids since 5.12.
            match error.raw_os_error() {
                Some(libc::EINVAL) if attributes.read_format != 0 => attributes.read_format = 0,
                Some(libc::EINVAL) if attributes.build_id() != 0 => attributes.set_build_id(0),
                _ => return Err(error),
            }
        }
    }

    /// Sends its records to the buffer of another event of the same CPU.
    pub fn write_to(&self, owner: &Event) -> io::Result<()> {
        // SAFETY: both descriptors are open, and the request touches no memory.
        let status = unsafe { ioctls::SET_OUTPUT(self.0.as_raw_fd(), owner.0.as_raw_fd()) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    /// Starts or stops it, in every thread that has inherited it.
    pub fn enable(&self, is_enabled: bool) {
        let request = if is_enabled { ioctls::ENABLE } else { ioctls::DISABLE };
        // SAFETY: the descriptor is open, and the request touches no memory.
        unsafe { request(self.0.as_raw_fd(), 0) };
    }

    /// How many of its records have found no room; 0 if the kernel does not say.
    pub fn lost(&self) -> u64 {
        let mut count_and_lost = [[0; 8]; 2];
        (&self.0).read(count_and_lost.as_flattened_mut()).map_or(0, |_| u64::from_ne_bytes(count_and_lost[1]))
    }
}
