//! An event as it waits to be sorted.

use std::cmp::Reverse;

use kymo_model::{SiteId, Time};

use super::Category;

/// The end of a zone that is unfinished.
pub const NEVER: Time = Time::MAX;
pub const NO_SITE: u32 = u32::MAX;
const NO_TAIL: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Complete,
    Begin,
    End,
    Instant,
    SpanBegin,
    SpanInstant,
    SpanEnd,
    Flow,
    FlowToNext,
    Counter,
    Message,
    Sample,
    Switch,
    Wakeup,
    /// An end that was found to have no begin.
    StrayEnd,
    /// A begin that was found to be too deep.
    TooDeep,
}

impl Kind {
    /// Every kind. `kind as usize` indexes it.
    const ALL: [Kind; 16] = {
        use Kind::*;
        [
            Complete,
            Begin,
            End,
            Instant,
            SpanBegin,
            SpanInstant,
            SpanEnd,
            Flow,
            FlowToNext,
            Counter,
            Message,
            Sample,
            Switch,
            Wakeup,
            StrayEnd,
            TooDeep,
        ]
    };
}

/// What `value`, `owner` and `site` hold depends on the kind: see the call of [`Slices`](super::Slices) that makes it.
#[derive(Clone, Copy)]
pub struct Entry {
    pub time: Time,
    pub value: u64,
    /// A track, a plot or a CPU.
    pub owner: u32,
    pub site: u32,
    /// Where its batch has the rest of it, after a length.
    pub tail_at: u32,
    pub category: Category,
    pub kind: Kind,
}

impl Entry {
    #[inline(always)]
    pub fn new(kind: Kind, owner: u32, time: Time, value: u64) -> Entry {
        Entry { time, value, owner, site: NO_SITE, tail_at: NO_TAIL, category: Category::NONE, kind }
    }

    #[inline]
    pub fn site(&self) -> Option<SiteId> {
        (self.site != NO_SITE).then_some(SiteId(self.site))
    }

    #[inline]
    pub fn order(&self) -> (Time, Reverse<Time>) {
        (self.time, Reverse(if self.kind == Kind::Complete { self.value as Time } else { Time::MIN }))
    }
}

/// Entries, and the parts of them that vary in size.
#[derive(Default)]
pub struct Batch {
    pub entries: Vec<Entry>,
    pub tails: Vec<u8>,
}

impl Batch {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.tails.clear();
    }

    /// Adds an entry, whose tail is `head` and then `rest`.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry, head: &[u8], rest: &[u8]) {
        let length = head.len() + rest.len();
        self.entries.push(Entry { tail_at: if length == 0 { NO_TAIL } else { self.tails.len() as u32 }, ..entry });
        if length > 0 {
            self.tails.extend_from_slice(&(length as u32).to_le_bytes());
            self.tails.extend_from_slice(head);
            self.tails.extend_from_slice(rest);
        }
    }

    #[inline(always)]
    pub fn tail(&self, entry: &Entry) -> &[u8] {
        if entry.tail_at == NO_TAIL {
            return &[];
        }
        let mut bytes = &self.tails[entry.tail_at as usize..];
        let length = u32::from_le_bytes(take(&mut bytes));
        &bytes[..length as usize]
    }

    /// Appends one of its entries to a block.
    #[inline(always)]
    pub fn encode(&self, entry: &Entry, block: &mut Vec<u8>) {
        let (tail, mut bytes) = (self.tail(entry), [0; 28]);
        bytes[..8].copy_from_slice(&entry.time.to_le_bytes());
        bytes[8..16].copy_from_slice(&entry.value.to_le_bytes());
        bytes[16..20].copy_from_slice(&entry.owner.to_le_bytes());
        bytes[20..24].copy_from_slice(&entry.site.to_le_bytes());
        bytes[24..26].copy_from_slice(&entry.category.0.to_le_bytes());
        (bytes[26], bytes[27]) = (entry.kind as u8, (!tail.is_empty()).into());
        block.extend_from_slice(&bytes);
        if !tail.is_empty() {
            block.extend_from_slice(&(tail.len() as u32).to_le_bytes());
            block.extend_from_slice(tail);
        }
    }

    /// Finds the entries of a block that has been read into `tails`.
    pub fn decode(&mut self) {
        self.entries.clear();
        let mut rest = &self.tails[..];
        while let Some((fixed, after)) = rest.split_first_chunk::<28>() {
            let (bytes, has_tail) = (&mut &fixed[..], fixed[27] != 0);
            self.entries.push(Entry {
                time: Time::from_le_bytes(take(bytes)),
                value: u64::from_le_bytes(take(bytes)),
                owner: u32::from_le_bytes(take(bytes)),
                site: u32::from_le_bytes(take(bytes)),
                category: Category(u16::from_le_bytes(take(bytes))),
                kind: Kind::ALL[usize::from(fixed[26]) % Kind::ALL.len()],
                tail_at: if has_tail { (self.tails.len() - after.len()) as u32 } else { NO_TAIL },
            });
            rest = after;
            if has_tail {
                let length = u32::from_le_bytes(take(&mut rest));
                rest = &rest[length as usize..];
            }
        }
    }
}

/// The next bytes of something that this module wrote.
#[inline(always)]
pub fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("what was written is read back whole");
    *bytes = rest;
    *first
}

pub fn pack_ids(first: Option<u64>, second: Option<u64>) -> [u8; 18] {
    let mut bytes = [0; 18];
    for (id, bytes) in [first, second].into_iter().zip(bytes.as_chunks_mut::<9>().0) {
        bytes[0] = id.is_some().into();
        bytes[1..].copy_from_slice(&id.unwrap_or(0).to_le_bytes());
    }
    bytes
}

pub fn unpack_ids(mut bytes: &[u8]) -> [Option<u64>; 2] {
    [(); 2].map(|()| (take(&mut bytes) == [1]).then_some(u64::from_le_bytes(take(&mut bytes))))
}
