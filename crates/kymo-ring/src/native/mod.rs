//! Call stacks, and the images that they pass through. A program takes only addresses, and the recorder resolves them.
//!
//! In a payload, a stack is a [`Subject`](crate::word::Subject) and then its addresses, innermost first. The subject
//! has their count and the latest image at that moment. Each image names the one before it.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod os;

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

pub use os::walk;

use crate::site::{Entry, EntryKind, Table};

/// A stack keeps this many of its innermost calls.
pub const MAX_CALLS: usize = 128;

const PREVIOUS_BITS: u32 = 20;

/// Executable code that a process has mapped from a file.
#[derive(Clone, Debug)]
pub struct Image<'a> {
    /// The id of the image that was noted before it, or 0.
    pub previous: u32,
    /// Where it lies in the process.
    pub addresses: Range<u64>,
    /// Where the first of those addresses lies in the file.
    pub file_offset: u64,
    /// The file.
    pub path: &'a [u8],
    /// What tells this build of it from others, or empty.
    pub build_id: &'a [u8],
}

impl<'a> Image<'a> {
    fn entry(&self) -> Entry<'a> {
        let first = u64::from(self.previous) | self.file_offset << PREVIOUS_BITS;
        let numbers = [first, self.addresses.start, self.addresses.end];
        Entry { kind: EntryKind::Image, numbers, texts: [self.path, self.build_id, &[]] }
    }

    /// The image that an entry describes, if it is one.
    pub fn of(entry: &Entry<'a>) -> Option<Image<'a>> {
        let Entry { kind, numbers: [first, start, end], texts: [path, build_id, _] } = *entry;
        let (previous, file_offset) = (first as u32 % (1 << PREVIOUS_BITS), first >> PREVIOUS_BITS);
        (kind == EntryKind::Image).then_some(Image { previous, addresses: start..end, file_offset, path, build_id })
    }

    /// Whether the two have an address in common.
    pub fn overlaps(&self, addresses: &Range<u64>) -> bool {
        self.addresses.start < addresses.end && addresses.start < self.addresses.end
    }
}

/// What a process has noted of its images.
pub struct Images {
    latest: AtomicU32,
    /// The loader's count of loads and unloads at the last look.
    changes: AtomicU64,
}

impl Images {
    /// Nothing yet.
    pub const fn none() -> Images {
        Images { latest: AtomicU32::new(0), changes: AtomicU64::new(u64::MAX) }
    }

    /// Adds to `table` whatever has been loaded since the last call, and gives the id of the latest image.
    /// It does not allocate.
    pub fn note(&self, table: Table<'_>) -> u32 {
        let changes = os::visit_images(self.changes.load(Acquire), &mut |mut image| {
            // The loader's lock keeps other threads out.
            image.previous = self.latest.load(Relaxed);
            if !is_current(&image, table)
                && let Some(id) = table.insert(&image.entry())
            {
                self.latest.store(id, Release);
            }
        });
        self.changes.store(changes, Release);
        self.latest.load(Acquire)
    }
}

/// Whether the last image that was noted at its addresses is the same.
fn is_current(image: &Image<'_>, table: Table<'_>) -> bool {
    let mut id = image.previous;
    while let Some((kind, numbers)) = table.numbers(id)
        && let Some(earlier) = Image::of(&Entry::named(kind, &[], numbers)).filter(|earlier| earlier.previous < id)
    {
        if earlier.overlaps(&image.addresses) {
            return table.holds(id, &image.entry());
        }
        id = earlier.previous;
    }
    false
}
