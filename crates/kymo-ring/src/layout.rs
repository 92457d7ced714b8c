use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use memmap2::{MmapOptions, MmapRaw};

use crate::base::MAX_CHUNKS;
use crate::clock::Reading;
use crate::owner::OWNER_WORDS;
use crate::seat::Preface;
use crate::site::{TABLE_WORDS, Table};
use crate::truncation::Guard;
use crate::{Chunk, Fate, Owner, handover, os};

const MIN_CHUNKS: usize = 16;
/// How many of the latest readings of the clocks a ring keeps.
const READINGS: usize = 1024;

/// Why a program could not keep something. The ring counts each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// A chunk was overwritten before a recorder had taken it.
    Overwritten,
    /// An event found every chunk in use.
    NoChunk,
    /// An event interrupted another of its own thread.
    Reentered,
}

impl Loss {
    /// Every reason. `loss as usize` indexes it.
    pub const ALL: [Loss; 3] = [Loss::Overwritten, Loss::NoChunk, Loss::Reentered];
}

/// The start of a ring, which its chunks follow.
#[repr(C, align(4096))]
pub(crate) struct Header {
    preface: [AtomicU64; 3],
    owner: [AtomicU64; OWNER_WORDS],
    fate: AtomicU64,
    losses: [AtomicU64; Loss::ALL.len()],
    /// The generation of the latest claim.
    pub(crate) claims: AtomicU64,
    /// Moves whenever the recorder makes room.
    pub(crate) freed: AtomicU64,
    /// A peeking recorder has read every chunk that was sealed before this generation.
    pub(crate) read_before: AtomicU64,
    pub(crate) states: [AtomicU64; MAX_CHUNKS],
    /// For each sealed chunk, the latest generation when it was sealed.
    pub(crate) sealed_at: [AtomicU64; MAX_CHUNKS],
    /// How many readings have been noted. The first is noted once the header is whole.
    noted: AtomicU64,
    readings: [[AtomicU64; 2]; READINGS],
    sites: [AtomicU64; TABLE_WORDS],
}

// Files and older programs have this layout.
const _: () = assert!(size_of::<Header>() == (3 << 20) + (32 << 10) && size_of::<Chunk>() == 32 << 10);

/// One process's shared memory. Every word of it is atomic and valid with any bits, so nothing that the other side
/// writes can make this side unsound.
pub struct Ring {
    /// A reader's. It comes first, so that it is dropped while the memory is still mapped.
    guard: Option<Guard>,
    /// Starts on a page, and is long enough for the header and `chunk_count` chunks.
    memory: MmapRaw,
    chunk_count: usize,
}

impl Ring {
    /// How a ring starts. Its last byte is the version of the header and the hand-over.
    pub const MAGIC: [u8; 8] = *b"kymorng\x02";

    /// The size of the largest ring within `budget` bytes, or else of the smallest. None is over 32 MiB.
    pub fn bytes_within(budget: u64) -> u64 {
        (size_of::<Header>() + chunks_within(budget).max(MIN_CHUNKS) * size_of::<Chunk>()) as u64
    }

    /// Makes a ring that only this process sees. `bytes` comes from [`Ring::bytes_within`].
    pub fn in_memory(bytes: u64, owner: Owner) -> io::Result<Ring> {
        Ring::start(MmapOptions::new().len(bytes as usize).map_anon()?.into(), owner)
    }

    /// Makes a ring in a part of a file that nobody has used.
    pub(crate) fn create(file: &File, offset: u64, bytes: u64, owner: Owner) -> io::Result<Ring> {
        os::allocate(file, offset..offset + bytes)?;
        Ring::start(MmapOptions::new().offset(offset).len(bytes as usize).populate().map_raw(file)?, owner)
    }

    fn start(memory: MmapRaw, owner: Owner) -> io::Result<Ring> {
        let preface = Preface { magic: Ring::MAGIC, machine: owner.machine, stride: memory.len() as u64 };
        let ring = Ring::of(memory)?;
        // A page fault would cost a thread as much as dozens of zones.
        os::fault_in(&ring.memory, size_of::<Header>()..ring.memory.len());
        let header = ring.header();
        for (slot, word) in
            header.preface.iter().chain(&header.owner).zip(preface.pack().into_iter().chain(owner.pack()))
        {
            slot.store(word, Relaxed);
        }
        ring.note_reading();
        Ok(ring)
    }

    /// Maps a ring that a program has made, to drain it.
    pub(crate) fn open(file: &File, offset: u64) -> io::Result<Ring> {
        Ring::of(mapping(file, offset)?.map_raw(file)?).map(Ring::guarded)
    }

    /// Maps a ring, or as much as a cut file has of it, in a way that cannot change the file.
    pub fn inspect(file: &File, offset: u64) -> io::Result<Ring> {
        // SAFETY: the memory is used only through atomics, so it may change.
        Ring::of(unsafe { mapping(file, offset)?.map_copy(file)? }.into()).map(Ring::guarded)
    }

    fn guarded(mut self) -> Ring {
        let start = self.memory.as_ptr().addr();
        self.guard = Guard::over(start..start + self.memory.len());
        self
    }

    /// Whether this reader has met a part that its file no longer has. Such parts read as zeros.
    pub fn is_truncated(&self) -> bool {
        self.guard.as_ref().is_some_and(Guard::was_hit)
    }

    fn of(memory: MmapRaw) -> io::Result<Ring> {
        if memory.len() < size_of::<Header>() || !memory.as_ptr().cast::<Header>().is_aligned() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "its ring is cut short"));
        }
        Ok(Ring { guard: None, chunk_count: chunks_within(memory.len() as u64), memory })
    }

    pub(crate) fn header(&self) -> &Header {
        // SAFETY: the mapping is aligned and long enough (see `of`), and lives as long as `self`. A `Header` is only
        // atomics, which may hold any bits and change at any time.
        unsafe { &*self.memory.as_ptr().cast() }
    }

    pub(crate) fn chunks(&self) -> &[Chunk] {
        // SAFETY: as for the header, after which `chunk_count` chunks fit.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().add(size_of::<Header>()).cast(), self.chunk_count) }
    }

    /// How many chunks it has.
    pub fn chunk_count(&self) -> usize {
        self.chunk_count
    }

    /// Whether an address lies in it.
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.memory.as_ptr().addr()) < self.memory.len()
    }

    /// Whether its process got as far as filling in the header.
    pub fn is_ready(&self) -> bool {
        self.header().noted.load(Acquire) > 0
    }

    /// The process that writes it.
    pub fn owner(&self) -> Owner {
        Owner::unpack(self.header().owner.each_ref().map(|word| word.load(Relaxed)))
    }

    /// What that process has said of its end. Whatever it recorded before is published.
    pub fn fate(&self) -> Fate {
        Fate::unpack(self.header().fate.load(Acquire))
    }

    /// States how this process is ending.
    pub fn set_fate(&self, fate: Fate) {
        self.header().fate.store(fate.pack(), Release);
    }

    /// Its static sites.
    pub fn sites(&self) -> Table<'_> {
        Table(&self.header().sites)
    }

    /// Adds to the count of a loss.
    pub fn count_loss(&self, loss: Loss, count: u64) {
        self.header().losses[loss as usize].fetch_add(count, Relaxed);
    }

    /// How often a loss has happened.
    pub fn losses(&self, loss: Loss) -> u64 {
        self.header().losses[loss as usize].load(Relaxed)
    }

    /// The generation of the latest claim, which is about how many there have been.
    pub fn claims(&self) -> u64 {
        self.header().claims.load(Relaxed)
    }

    /// The recorder's sign of life.
    pub fn freed(&self) -> u64 {
        self.header().freed.load(Relaxed)
    }

    /// Keeps a reading of the clocks for whoever opens the ring later. Only one thread may call it.
    pub fn note_reading(&self) {
        let (header, Reading { ticks, ns }) = (self.header(), Reading::now());
        let noted = header.noted.load(Relaxed);
        for (slot, word) in header.readings[noted as usize % READINGS].iter().zip([ticks, ns]) {
            slot.store(word, Relaxed);
        }
        header.noted.store(noted.wrapping_add(1), Release);
    }

    /// The readings that it keeps, oldest first, without those that may be half overwritten.
    pub fn readings(&self) -> Vec<Reading> {
        let (header, noted) = (self.header(), self.header().noted.load(Acquire));
        let slots =
            (noted.saturating_sub(READINGS as u64 - 64)..noted).map(|at| &header.readings[at as usize % READINGS]);
        slots.map(|[ticks, ns]| Reading { ticks: ticks.load(Relaxed), ns: ns.load(Relaxed) }).collect()
    }

    /// Takes the faults that a thread would take in the next chunks to be claimed: a page that has been written back
    /// to disk is read-only until its next write.
    pub fn warm(&self, chunks: usize) {
        let mut next: Vec<_> = handover::claimable(self).collect();
        next.sort_unstable();
        for (_, _, index) in next.into_iter().take(chunks) {
            let start = size_of::<Header>() + index * size_of::<Chunk>();
            os::fault_in(&self.memory, start..start + size_of::<Chunk>());
        }
    }
}

fn chunks_within(bytes: u64) -> usize {
    (bytes.saturating_sub(size_of::<Header>() as u64) / size_of::<Chunk>() as u64).min(MAX_CHUNKS as u64) as usize
}

/// Covers the ring at `offset`, and nothing beyond the file's end.
fn mapping(file: &File, offset: u64) -> io::Result<MmapOptions> {
    let foreign = || io::Error::new(io::ErrorKind::InvalidData, "it links another version of the kymo crate");
    let stride = Preface::read(file, offset).and_then(|preface| preface.ring_bytes()).ok_or_else(foreign)?;
    let mut options = MmapOptions::new();
    options.offset(offset).len(stride.min(file.metadata()?.len().saturating_sub(offset)) as usize);
    Ok(options)
}
