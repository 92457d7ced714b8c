//! Whatever is static, such as a zone's site, is described once, in a table that is never overwritten.
//!
//! ```text
//! head     id:20  mark:7  kind:4  three lengths:11 each       never 0, and stored last
//!          three numbers
//!          three texts, each padded to whole words
//! ```

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::word::{self, FIRST_INLINE_SITE, bits};

/// The size of a ring's table. An entry's id is the index of its head.
pub const TABLE_WORDS: usize = (3 << 20) / 8;
const _: () = assert!(TABLE_WORDS <= FIRST_INLINE_SITE as usize);

/// The longest text of an entry.
pub const TEXT_BYTES: usize = (1 << 11) - 1;
const ID_BITS: u32 = 20;
/// With the id, it tells a head from any other word.
const MARK: u64 = 0x5b << ID_BITS;
/// How many slots of an index are tried for one entry.
const MOST_PROBES: usize = 256;

/// What an entry describes, and so what its numbers and texts are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// Nothing: room that was taken and not needed.
    Void,
    /// A [`Description`]. The last number of an event's site is the id of its category, or 0.
    Site,
    /// The first text: a field's key, an interned string, or the name of a pool or a fiber.
    Name,
    /// An [`Image`](crate::native::Image).
    Image,
    /// A setting. Numbers: its value, which either side may change, and its [`ControlKind`]. Text: its name.
    Control,
    /// A GPU queue. Numbers: nanoseconds a tick, as an `f64`, and a serial number. Text: its name.
    Gpu,
}

/// What a setting is. `kind as usize` indexes [`ControlKind::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlKind {
    /// Any `i32`.
    Integer,
    /// 0 or 1.
    Switch,
    /// A count of the times that it was pulled.
    Trigger,
    /// Whether a category of events is recorded.
    Category,
}

impl ControlKind {
    /// Every kind.
    pub const ALL: [ControlKind; 4] =
        [ControlKind::Integer, ControlKind::Switch, ControlKind::Trigger, ControlKind::Category];
}

/// One static thing.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// What it describes.
    pub kind: EntryKind,
    /// Its kind says what they mean. Those that it does not use are 0.
    pub numbers: [u64; 3],
    /// The same, and empty if unused.
    pub texts: [&'a [u8]; 3],
}

impl<'a> Entry<'a> {
    /// An entry with one text.
    pub fn named(kind: EntryKind, name: &'a [u8], numbers: [u64; 3]) -> Entry<'a> {
        Entry { kind, numbers, texts: [name, &[], &[]] }
    }

    fn head(&self, id: u32) -> u64 {
        let lengths = self.texts.iter().rfold(0, |lengths, text| lengths << 11 | text.len() as u64);
        u64::from(id) | MARK | (self.kind as u64) << 27 | lengths << 31
    }

    fn body(&self) -> impl Iterator<Item = u64> {
        self.numbers.into_iter().chain(self.texts.into_iter().flat_map(word::from_bytes))
    }

    /// How many words at the start of its body are no part of what it is.
    fn incidental_words(&self) -> usize {
        matches!(self.kind, EntryKind::Control | EntryKind::Image).into()
    }

    fn identity(&self) -> impl Iterator<Item = u64> {
        self.body().skip(self.incidental_words())
    }
}

fn lengths(head: u64) -> [usize; 3] {
    [31, 42, 53].map(|from| bits(head, from, 11) as usize)
}

/// How many words an entry takes, its head included.
fn size(head: u64) -> usize {
    if bits(head, 27, 4) == EntryKind::Void as u64 {
        return 1 + lengths(head)[0];
    }
    4 + lengths(head).iter().map(|length| length.div_ceil(8)).sum::<usize>()
}

fn void(id: u32, size: usize) -> u64 {
    u64::from(id) | MARK | (size as u64 - 1) << 31
}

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

    /// It as an entry of the table.
    pub fn entry(&self) -> Entry<'a> {
        let numbers = [self.line.into(), word::pack_colour(self.colour).into(), 0];
        Entry { kind: EntryKind::Site, numbers, texts: [self.name, self.function, self.file] }
    }

    /// The inverse of [`Description::entry`].
    pub fn of(entry: &Entry<'a>) -> Description<'a> {
        let Entry { numbers: [line, colour, _], texts: [name, function, file], .. } = *entry;
        Description { line: line as u32, colour: word::unpack_colour(colour as u32), function, file, name }
    }
}

/// A view of a ring's entries. Its first word counts the words in use after it, so no entry has the id 0.
///
/// Nothing here takes a lock, so a signal handler may call it.
#[derive(Clone, Copy)]
pub struct Table<'a>(pub &'a [AtomicU64]);

impl Table<'_> {
    /// The id of the first entry.
    pub const FIRST: u32 = 1;

    /// Adds an entry and gives its id, unless there is no room or a text is too long.
    pub fn insert(self, entry: &Entry<'_>) -> Option<u32> {
        let id = self.write_body(entry)?;
        self.0[id as usize].store(entry.head(id), Release);
        Some(id)
    }

    /// The same, unless `index` knows of an equal entry. An index starts as zeros, and is private to the writer.
    pub fn intern(self, entry: &Entry<'_>, index: &[AtomicU64]) -> Option<u32> {
        let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(0xf135_7aea_2e62_a9c5);
        let hash = mix(entry.identity().fold(mix(0, entry.head(0)), mix), 0) >> ID_BITS;
        let mut written = None;
        let found = (0..MOST_PROBES).find_map(|probe| {
            let slot = &index[((hash >> 16) as usize + probe) % index.len()];
            let mut seen = slot.load(Acquire);
            if seen == 0 {
                written = written.or_else(|| self.write_body(entry));
                let Some(id) = written else { return Some(None) };
                let ours = hash << ID_BITS | u64::from(id);
                seen = slot.compare_exchange(0, ours, AcqRel, Acquire).err().unwrap_or(ours);
            }
            let id = bits(seen, 0, ID_BITS) as u32;
            (seen >> ID_BITS == hash && self.has_body(id, entry)).then_some(Some(id))
        });
        let found = found.flatten();
        if let Some(spare) = written.filter(|_| written != found) {
            self.0[spare as usize].store(void(spare, size(entry.head(spare))), Release);
        }
        // Whoever finds it first makes it whole, as the thread that wrote it may have been preempted.
        let (id, head) = (found?, self.0.get(found? as usize)?);
        if head.load(Acquire) == 0 {
            head.store(entry.head(id), Release);
        }
        found
    }

    /// Whether a whole entry is equal to `entry`.
    pub fn holds(self, id: u32, entry: &Entry<'_>) -> bool {
        self.head(id) == Some(entry.head(id)) && self.has_body(id, entry)
    }

    fn has_body(self, id: u32, entry: &Entry<'_>) -> bool {
        let words = self.0.get(id as usize + 1 + entry.incidental_words()..).unwrap_or_default();
        entry.identity().zip(words).all(|(word, slot)| word == slot.load(Relaxed))
    }

    fn write_body(self, entry: &Entry<'_>) -> Option<u32> {
        if entry.texts.iter().any(|text| text.len() > TEXT_BYTES) {
            return None;
        }
        let words = size(entry.head(0)) as u64;
        let grow = |used: u64| used.checked_add(words).filter(|&used| used < self.0.len() as u64);
        let id = 1 + self.0.first()?.fetch_update(Relaxed, Relaxed, grow).ok()?;
        for (slot, word) in self.0[id as usize + 1..].iter().zip(entry.body()) {
            slot.store(word, Relaxed);
        }
        Some(id as u32)
    }

    fn head(self, id: u32) -> Option<u64> {
        Some(self.0.get(id as usize)?.load(Acquire)).filter(|&head| bits(head, 0, 27) == u64::from(id) | MARK)
    }

    /// The id that follows a whole entry. An entry is whole before a published word mentions it, but the ones before
    /// it may not be yet.
    pub fn after(self, id: u32) -> Option<u32> {
        Some(id + size(self.head(id)?) as u32).filter(|&next| next as usize <= self.0.len())
    }

    /// The kind and numbers of a whole entry.
    pub fn numbers(self, id: u32) -> Option<(EntryKind, [u64; 3])> {
        use EntryKind::*;
        let kind = *[Void, Site, Name, Image, Control, Gpu].get(bits(self.head(id)?, 27, 4) as usize)?;
        Some((kind, self.0.get(id as usize + 1..)?.first_chunk()?.each_ref().map(|word| word.load(Relaxed))))
    }

    /// A whole entry, whose texts are copied to `bytes`.
    pub fn get<'b>(self, id: u32, bytes: &'b mut Vec<u8>) -> Option<Entry<'b>> {
        let (head, (kind, numbers)) = (self.head(id)?, self.numbers(id)?);
        let mut words = self.0.get(id as usize + 4..id as usize + size(head))?.iter().map(|word| word.load(Relaxed));
        bytes.clear();
        for length in lengths(head) {
            word::append_bytes(&mut words, length, bytes);
        }
        let (first, rest) = bytes.split_at_checked(lengths(head)[0])?;
        let (second, third) = rest.split_at_checked(lengths(head)[1])?;
        Some(Entry { kind, numbers, texts: [first, second, third] })
    }

    /// The value of a [control](EntryKind::Control) that this side has added.
    #[inline]
    pub fn control(self, entry: u32) -> u64 {
        self.0.get(entry as usize + 1).map_or(0, |value| value.load(Relaxed))
    }

    /// Changes the value of a control. Any other entry is left alone.
    pub fn set_control(self, entry: u32, value: u64) {
        if self.numbers(entry).is_some_and(|(kind, _)| kind == EntryKind::Control) {
            self.0[entry as usize + 1].store(value, Relaxed);
        }
    }

    /// Copies a parent's entries into this empty table: a forked child inherits their ids.
    pub fn inherit(self, parent: Table<'_>) {
        let Some((count, parent_count)) = self.0.first().zip(parent.0.first()) else { return };
        let used = parent_count.load(Relaxed).min(self.0.len() as u64 - 1);
        count.store(used, Relaxed);
        let mut id = Table::FIRST;
        while u64::from(id) <= used {
            // Nobody here would finish an entry that is half written.
            let Some(next) = parent.after(id) else {
                self.0[id as usize].store(void(id, 1), Release);
                id += 1;
                continue;
            };
            for (slot, word) in self.0.iter().zip(parent.0).take(next as usize).skip(id as usize).rev() {
                slot.store(word.load(Relaxed), Release);
            }
            id = next;
        }
    }
}
