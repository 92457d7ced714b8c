use std::array;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::base::{AtomicU64, CHUNK_WORDS, HeadWord};
use crate::word::{self, Record};

pub(crate) const NAME_WORDS: usize = 16;
pub(crate) const HEAD_WORDS: usize = 7 + NAME_WORDS;
const BODY_WORDS: usize = CHUNK_WORDS - 1 - HEAD_WORDS;

/// The name of a thread or a process, cut to 128 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShortName(pub(crate) [u64; NAME_WORDS]);

impl ShortName {
    /// As much of `name` as fits.
    pub fn new(name: &str) -> ShortName {
        let mut words = word::from_bytes(&name.as_bytes()[..name.floor_char_boundary(NAME_WORDS * 8)]);
        ShortName(array::from_fn(|_| words.next().unwrap_or(0)))
    }

    /// The name as text.
    pub fn text(&self) -> String {
        let bytes = self.0.map(u64::to_le_bytes);
        String::from_utf8_lossy(bytes.as_flattened()).trim_end_matches('\0').to_owned()
    }
}

/// All that a reader needs in order to decode a chunk without the ones before it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChunkHead {
    /// The OS's id of the thread.
    pub tid: u64,
    /// Tells apart the threads that have had that id.
    pub serial: u64,
    /// How many words the thread had written or dropped before this chunk. A jump in it is a loss.
    pub position: u64,
    /// How many of the thread's zones were open.
    pub depth: u64,
    /// The clock when the chunk was claimed.
    pub base: u64,
    /// For how many ticks before that the thread had waited for the recorder.
    pub waited: u64,
    /// Whether the thread had already said that it was exiting.
    pub exiting: bool,
    /// The thread's name.
    pub name: ShortName,
}

impl ChunkHead {
    pub(crate) fn pack(&self) -> impl Iterator<Item = u64> + use<> {
        let numbers = [self.tid, self.serial, self.position, self.depth, self.base, self.waited, self.exiting.into()];
        numbers.into_iter().chain(self.name.0)
    }

    pub(crate) fn unpack(words: [u64; HEAD_WORDS]) -> ChunkHead {
        let [tid, serial, position, depth, base, waited, exiting, name @ ..] = words;
        ChunkHead { tid, serial, position, depth, base, waited, exiting: exiting != 0, name: ShortName(name) }
    }
}

/// 32 KiB of one thread's events. Only the holder of its [`Lease`](crate::Lease) may write it.
#[repr(C)]
pub struct Chunk {
    /// How many words of the body are published. It only ever covers whole events.
    used: AtomicU64,
    head: [HeadWord; HEAD_WORDS],
    body: [AtomicU64; BODY_WORDS],
}

impl Chunk {
    /// Appends and publishes one word, if there is room.
    #[inline]
    pub fn push(&self, word: u64) -> bool {
        let used = self.used.load(Relaxed);
        let Some(slot) = self.body.get(used as usize) else { return false };
        prefetch_after(slot);
        slot.store(word, Relaxed);
        self.used.store(used + 1, Release);
        true
    }

    /// Appends and publishes a record with its bytes, if there is room.
    #[inline]
    pub fn push_record(&self, record: Record, bytes: &[u8]) -> bool {
        let used = self.used();
        let end = used + 2 + bytes.len().div_ceil(8);
        let Some([head, value, slots @ ..]) = self.body.get(used..end) else { return false };
        let words = Record { length: bytes.len(), ..record }.pack();
        head.store(words[0], Relaxed);
        value.store(words[1], Relaxed);
        for (slot, word) in slots.iter().zip(word::from_bytes(bytes)) {
            slot.store(word, Relaxed);
        }
        self.used.store(end as u64, Release);
        true
    }

    /// Appends and publishes a record whose payload is `words`, if there is room.
    #[inline]
    pub fn push_words<const N: usize>(&self, record: Record, words: [u64; N]) -> bool {
        let used = self.used.load(Relaxed) as u16 as usize;
        let Some([head, value, slots @ ..]) = self.body.get(used..used + 2 + N) else { return false };
        prefetch_after(head);
        let start = Record { length: N * 8, ..record }.pack();
        head.store(start[0], Relaxed);
        value.store(start[1], Relaxed);
        for (slot, word) in slots.iter().zip(words) {
            slot.store(word, Relaxed);
        }
        self.used.store((used + 2 + N) as u64, Release);
        true
    }

    /// How many words are published.
    #[inline]
    pub fn used(&self) -> usize {
        self.used.load(Acquire).min(BODY_WORDS as u64) as usize
    }

    pub(crate) fn reset(&self, head: &ChunkHead) {
        for (slot, word) in self.head.iter().zip(head.pack()) {
            slot.store(word, Relaxed);
        }
        self.used.store(0, Relaxed);
    }

    pub(crate) fn head(&self) -> ChunkHead {
        ChunkHead::unpack(self.head.each_ref().map(|word| word.load(Relaxed)))
    }

    pub(crate) fn body(&self) -> &[AtomicU64] {
        &self.body
    }
}

/// The recorder's core last read a chunk's memory, and stores would queue up behind fetching it back line by line.
#[inline]
fn prefetch_after(_slot: &AtomicU64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes nothing and never faults, whatever the address. Processors since 2006 that lack
    // this one ignore it.
    unsafe {
        std::arch::asm!("prefetchw [{} + 512]", in(reg) _slot, options(readonly, nostack, preserves_flags));
    }
}
