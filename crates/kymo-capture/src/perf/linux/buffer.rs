//! The ring in which the kernel leaves one CPU's records.

use std::io;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use perf_event_open_sys::bindings::perf_event_mmap_page as Head;

use super::event::Event;
use crate::perf::Counter;

/// What a buffer's samples are of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// Tracepoints. This buffer also has the switches, threads and mappings.
    Scheduling,
    Timer,
    Leaving,
    Counter(&'static Counter),
}

pub struct Buffer {
    pub cpu: u32,
    pub content: Content,
    /// Those that write to it. It is the first one's.
    pub events: Vec<Event>,
    /// A page of bookkeeping, and then `bytes` of records.
    map: MmapRaw,
    bytes: usize,
    /// How much had been written at the last look, and how much has been read.
    head: u64,
    tail: u64,
    /// A copy of a record that lies across the end.
    joined: Vec<u8>,
}

impl Buffer {
    /// `bytes` is a power of two. There must be an event.
    pub fn new(cpu: u32, content: Content, mut events: Vec<Event>, bytes: usize) -> io::Result<Buffer> {
        // SAFETY: the call touches no memory.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let (bytes, others) = (bytes.max(page), events.split_off(1));
        let map = MmapOptions::new().len(page + bytes).map_raw(&events[0].0)?;
        let mut buffer = Buffer { cpu, content, events, map, bytes, head: 0, tail: 0, joined: Vec::new() };
        others.into_iter().try_for_each(|event| buffer.add(event))?;
        Ok(buffer)
    }

    pub fn add(&mut self, event: Event) -> io::Result<()> {
        event.write_to(&self.events[0])?;
        self.events.push(event);
        Ok(())
    }

    pub fn enable(&self, is_enabled: bool) {
        self.events.iter().for_each(|event| event.enable(is_enabled));
    }

    fn position(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: the offset is that of an aligned word in the first page, which lives as long as `self`.
        unsafe { AtomicU64::from_ptr(self.map.as_mut_ptr().add(offset).cast()) }
    }

    /// Gives back the room of what has been read, and finds what has been written.
    pub fn synchronise(&mut self) {
        self.position(offset_of!(Head, data_tail)).store(self.tail, Ordering::Release);
        self.head = self.position(offset_of!(Head, data_head)).load(Ordering::Acquire);
    }

    /// The oldest unread record, with its header.
    pub fn peek(&mut self) -> Option<&[u8]> {
        let unread = (self.head - self.tail) as usize;
        let (start, first) = (self.tail as usize & (self.bytes - 1), self.map.len() - self.bytes);
        // SAFETY: each call below is for written bytes that lie within the ring, and the kernel leaves those alone
        // until `synchronise`, which cannot be called while they are borrowed.
        let part = |start, length| unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(first + start), length) };
        let before_end = part(start, unread.min(self.bytes - start));
        // Records are whole words, so a header is never split.
        let &[.., low, high] = before_end.first_chunk::<8>()?;
        let length = usize::from(u16::from_ne_bytes([low, high])).clamp(8, unread);
        if length <= before_end.len() {
            return Some(&before_end[..length]);
        }
        self.joined.clear();
        self.joined.extend_from_slice(before_end);
        self.joined.extend_from_slice(part(0, length - before_end.len()));
        Some(&self.joined)
    }

    /// Passes over the record that was peeked at.
    pub fn consume(&mut self, length: usize) {
        self.tail += length as u64;
    }
}
