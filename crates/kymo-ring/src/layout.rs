use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::{MmapOptions, MmapRaw};

use crate::chunk::NAME_WORDS;
use crate::clock::Clock;
use crate::site::{TABLE_WORDS, Table};
use crate::{Chunk, ShortName, os};

/// Its last byte is the version of everything that this crate lays out.
const MAGIC: u64 = u64::from_le_bytes(*b"kymorng\x01");

const MIN_CHUNKS: usize = 16;
pub(crate) const MAX_CHUNKS: usize = 896;

/// Why a program could not keep something. The ring counts each.
#[derive(Clone, Copy, Debug)]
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

/// The process that writes a ring.
#[derive(Clone, Copy, Debug)]
pub struct Owner {
    /// The OS's id of it.
    pub pid: u64,
    /// Its name.
    pub name: ShortName,
    /// The clock that its ticks come from.
    pub clock: Clock,
}

/// The start of a ring, which its chunks follow.
#[repr(C, align(4096))]
pub(crate) struct Header {
    magic: AtomicU64,
    pid: AtomicU64,
    uses_counter: AtomicU64,
    name: [AtomicU64; NAME_WORDS],
    losses: [AtomicU64; Loss::ALL.len()],
    /// The generation of the latest claim.
    pub(crate) claims: AtomicU64,
    /// How many chunks the recorder has freed.
    pub(crate) freed: AtomicU64,
    pub(crate) states: [AtomicU64; MAX_CHUNKS],
    sites: [AtomicU64; TABLE_WORDS],
}

/// One process's shared memory. Every word of it is atomic and valid with any bits, so nothing that the other side
/// writes can make this side unsound.
pub struct Ring {
    /// Long enough for the header and `chunk_count` chunks.
    memory: MmapRaw,
    chunk_count: usize,
}

impl Ring {
    /// Makes a ring of at most 32 MiB in an empty file, within `budget` bytes if a useful ring fits in that.
    pub(crate) fn create(file: &File, budget: u64, owner: Owner) -> io::Result<Ring> {
        let chunks = chunks_within(budget).max(MIN_CHUNKS);
        os::allocate(file, (size_of::<Header>() + chunks * size_of::<Chunk>()) as u64)?;
        // A page fault would cost a thread as much as dozens of zones.
        let ring = Ring::map(MmapOptions::new().populate(), file)?;
        let header = ring.header();
        header.magic.store(MAGIC, Relaxed);
        header.pid.store(owner.pid, Relaxed);
        header.uses_counter.store((owner.clock == Clock::Counter).into(), Relaxed);
        for (slot, word) in header.name.iter().zip(owner.name.0) {
            slot.store(word, Relaxed);
        }
        Ok(ring)
    }

    /// Maps a ring that a program has made.
    pub(crate) fn open(file: &File) -> io::Result<Ring> {
        let ring = Ring::map(&MmapOptions::new(), file)?;
        if ring.header().magic.load(Relaxed) == MAGIC { Ok(ring) } else { Err(foreign()) }
    }

    fn map(options: &MmapOptions, file: &File) -> io::Result<Ring> {
        let memory = options.map_raw(file)?;
        let chunk_count = chunks_within(memory.len() as u64);
        if chunk_count < MIN_CHUNKS { Err(foreign()) } else { Ok(Ring { memory, chunk_count }) }
    }

    pub(crate) fn header(&self) -> &Header {
        // SAFETY: the mapping starts on a page, is long enough (see `map`) and lives as long as `self`. A `Header` is
        // only atomics, which may hold any bits and change at any time.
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

    /// The process that writes it.
    pub fn owner(&self) -> Owner {
        let header = self.header();
        Owner {
            pid: header.pid.load(Relaxed),
            name: ShortName(header.name.each_ref().map(|word| word.load(Relaxed))),
            clock: if header.uses_counter.load(Relaxed) != 0 { Clock::Counter } else { Clock::Os },
        }
    }

    /// Its static sites.
    pub fn sites(&self) -> Table<'_> {
        Table(&self.header().sites)
    }

    /// Adds to the count of a loss.
    pub fn count_loss(&self, loss: Loss, count: u64) {
        self.header().losses[loss as usize].fetch_add(count, Relaxed);
    }

    /// How often a loss has happened since the last call.
    pub fn take_losses(&self, loss: Loss) -> u64 {
        self.header().losses[loss as usize].swap(0, Relaxed)
    }

    /// How many chunks the recorder has freed: its sign of life.
    pub fn freed(&self) -> u64 {
        self.header().freed.load(Relaxed)
    }
}

fn chunks_within(bytes: u64) -> usize {
    (bytes.saturating_sub(size_of::<Header>() as u64) / size_of::<Chunk>() as u64).min(MAX_CHUNKS as u64) as usize
}

fn foreign() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it links another version of the kymo crate")
}
