//! Where zones are declared. A static site is described once, in a table that is never overwritten.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::word::{self, FIRST_INLINE_SITE};

/// The size of a ring's table. A site's id is the index of its entry: a length in bytes, then its description.
pub const TABLE_WORDS: usize = (3 << 20) / 8;
const _: () = assert!(TABLE_WORDS <= FIRST_INLINE_SITE as usize);

/// A longer description travels inline, which bounds what a reader makes of a damaged table.
const ENTRY_BYTES: usize = 2048;

/// A site, as four 32-bit numbers (line, colour and two lengths) followed by its function, file and name.
#[derive(Clone, Copy, Debug)]
pub struct Description<'a> {
    /// The line in the file.
    pub line: u32,
    /// The colour that the program chose.
    pub colour: Option<u32>,
    /// The function that holds it.
    pub function: &'a [u8],
    /// The source file.
    pub file: &'a [u8],
    /// What it is shown as. It comes last, so that a name can be formatted onto the end.
    pub name: &'a [u8],
}

impl<'a> Description<'a> {
    /// Gives its bytes to `write`, in several parts.
    pub fn write(&self, mut write: impl FnMut(&[u8])) {
        let numbers = [self.line, word::pack_colour(self.colour), self.function.len() as u32, self.file.len() as u32];
        for part in [numbers.map(u32::to_le_bytes).as_flattened(), self.function, self.file, self.name] {
            write(part);
        }
    }

    /// The inverse of [`Description::write`].
    pub fn parse(bytes: &'a [u8]) -> Option<Description<'a>> {
        let [line, colour, function_length, file_length] = bytes.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
        let (function, rest) = bytes[16..].split_at_checked(function_length as usize)?;
        let (file, name) = rest.split_at_checked(file_length as usize)?;
        Some(Description { line, colour: word::unpack_colour(colour), function, file, name })
    }
}

/// A view of a ring's static sites. Its first word counts the words in use after it, so no site has the id 0.
#[derive(Clone, Copy)]
pub struct Table<'a>(pub &'a [AtomicU64]);

impl Table<'_> {
    /// Adds a site and gives its id, unless there is no room. It takes no lock, so a signal handler may call it.
    pub fn insert(self, site: &Description<'_>) -> Option<u32> {
        let (mut bytes, mut length) = ([0; ENTRY_BYTES], 0);
        site.write(|part| {
            if let Some(room) = bytes.get_mut(length..length + part.len()) {
                room.copy_from_slice(part);
            }
            length += part.len();
        });
        let bytes = bytes.get(..length)?;
        let words = 1 + length.div_ceil(8) as u64;
        let grow = |used: u64| used.checked_add(words).filter(|&used| used < self.0.len() as u64);
        let id = 1 + self.0.first()?.fetch_update(Relaxed, Relaxed, grow).ok()?;
        for (slot, word) in self.0[id as usize..].iter().zip([length as u64].into_iter().chain(word::from_bytes(bytes)))
        {
            slot.store(word, Relaxed);
        }
        Some(id as u32)
    }

    /// The bytes of a site's description. The entry is whole once a published word has mentioned it.
    pub fn get(self, id: u32) -> Option<Vec<u8>> {
        let (length, words) = self.0.get(id as usize..).filter(|_| id != 0)?.split_first()?;
        let length = usize::try_from(length.load(Relaxed)).ok().filter(|&length| length <= ENTRY_BYTES)?;
        let mut bytes = Vec::new();
        word::append_bytes(words.iter().map(|word| word.load(Relaxed)), length, &mut bytes);
        Some(bytes)
    }

    /// Copies a parent's sites into this empty table: a forked child inherits their ids.
    pub fn inherit(self, parent: Table<'_>) {
        let Some((count, parent_count)) = self.0.first().zip(parent.0.first()) else { return };
        let used = parent_count.load(Relaxed);
        count.store(used, Relaxed);
        for (slot, word) in self.0.iter().zip(parent.0).skip(1).take(used as usize) {
            slot.store(word.load(Relaxed), Relaxed);
        }
    }
}
