//! What a chunk holds: a zone's begin or end in one word, and anything else in a record. From the lowest bit up:
//!
//! ```text
//! begin    0  0  site:20                         ticks since the chunk's base:42
//! end      0  1  site:20                         ticks since the chunk's base:42
//! record   1  first  last  kind:7  length:14     argument:40
//!          value:64
//!          `length` bytes, padded to whole words
//! ```
//!
//! A long payload is a run of records, from one marked `first` to one marked `last`, and may cross chunks. Other
//! events may come in between, and so may whole payloads: code that formats a value can itself be instrumented.

mod argument;

pub use argument::*;

const SITE_BITS: u32 = 20;
const TICKS_SHIFT: u32 = SITE_BITS + 2;

/// A begin or an end lies fewer ticks than this after its chunk's base.
pub const TICKS_LIMIT: u64 = 1 << (64 - TICKS_SHIFT);

/// Sites below this are in the [table](crate::site). The others are defined by a [`Kind::Site`] record, on one
/// thread and until the end of one zone.
pub const FIRST_INLINE_SITE: u32 = 1 << (SITE_BITS - 1);

/// The most bytes that a writer puts in one record.
pub const PIECE_BYTES: usize = 256;

#[inline]
pub(crate) const fn bits(word: u64, from: u32, count: u32) -> u64 {
    (word >> from) & ((1 << count) - 1)
}

/// Whether `word` starts a [`Record`]. Otherwise it is an [`Edge`].
#[inline]
pub const fn is_record(word: u64) -> bool {
    word & 1 != 0
}

/// The begin or the end of a zone.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// Whether it is the end.
    pub is_end: bool,
    /// The zone's site.
    pub site: u32,
    /// Ticks since the chunk's base, below [`TICKS_LIMIT`].
    pub ticks: u64,
}

impl Edge {
    /// Its word.
    #[inline]
    pub const fn pack(self) -> u64 {
        self.ticks << TICKS_SHIFT | (self.site as u64) << 2 | (self.is_end as u64) << 1
    }

    /// The inverse of [`Edge::pack`].
    #[inline]
    pub const fn unpack(word: u64) -> Edge {
        Edge { is_end: word & 2 != 0, site: bits(word, 2, SITE_BITS) as u32, ticks: word >> TICKS_SHIFT }
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// What a record says, and so what its argument, value and payload are.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
        }

        const KINDS: &[Kind] = &[$(Kind::$kind,)*];
    };
}

// A kind's number is its place here, so new ones go at the end.
kinds! {
    /// Defines the inline site in the argument. Payload: a [`Description`](crate::site::Description).
    Site,
    /// A zone's text. Argument: a [`Subject`], with its site. Payload: the text.
    ///
    /// For a span, the subject's detail is 1, the value is ticks, and the payload starts with the span's id.
    Text,
    /// A zone's own name, as for `Text`.
    Label,
    /// A zone's own colour, as for `Text`. Payload: a word.
    Tint,
    /// A zone's [fields](crate::field), as for `Text`.
    Fields,
    /// A zone's [stack](crate::native), as for `Text`.
    Stack,
    /// The short form of one scalar field. Argument: a [`Subject`], with the zone's site and the value's
    /// [tag](crate::field::Tag). Value: the field's. Payload: the id of its key.
    Field,
    /// A continuous set's mark. Value: ticks. Payload: the set's name, empty for the default set.
    FrameMark,
    /// A discontinuous frame's begin, as for `FrameMark`.
    FrameBegin,
    /// A discontinuous frame's end, as for `FrameMark`.
    FrameEnd,
    /// A plot's point. Argument: a [`PlotLook`], or 0. Value: ticks. Payload: an `f64`, then the plot's name.
    Plot,
    /// A message. Argument: a [`MessageLook`]. Value: ticks. Payload: perhaps a stack, then the text.
    Message,
    /// The thread is exiting, though its destructors may still say more. Value: ticks.
    Exit,
    /// The program has crashed. It says so with an empty stack and the argument 0, and then in full with 1.
    /// Value: ticks. Payload: a stack, then the reason.
    Crash,
    /// A thread asks for a lock. Argument: a [`Subject`], with its site, and 1 if it is shared. Value: ticks.
    /// Payload: its address.
    LockWait,
    /// A thread has a lock, as for `LockWait`.
    LockObtain,
    /// A thread is about to let go of a lock, as for `LockWait`.
    LockRelease,
    /// Memory has been allocated. Argument: a [`Subject`], with the pool's name, and 1 for a global allocator.
    /// Value: ticks. Payload: the address, the size, and perhaps a stack.
    Allocate,
    /// Memory is about to be freed, as for `Allocate` but with no size.
    Free,
    /// A whole pool is about to be freed, as for `Free`. The address is 0.
    Discard,
    /// Argument: a [`Subject`], with the site and a [`SpanStep`]. Value: ticks. Payload: the span's id.
    Span,
    /// The innermost zone is in a flow. Argument: 0 to begin it, 1 to continue, 2 to end. Value: ticks. Payload: its id.
    Flow,
    /// The thread now runs a fiber. Argument: its name, or 0 for none. Value: ticks.
    Fiber,
    /// A typed event. Argument: its site. Value: ticks. Payload: its fields.
    Event,
    /// An address gets a name. Value: ticks. Payload: the address, then the name.
    AddressLabel,
    /// A collector's pause is over. Value: ticks. Payload: its length in nanoseconds, then its kind.
    Pause,
    /// A garbage collection is over. Value: ticks. Payload: its length and that of its pauses in nanoseconds, the
    /// bytes condemned and those that survived, its reason as a value, and fields.
    Collection,
    /// A setting has a new value. Argument: its entry. Value: the setting's.
    Control,
    /// Argument: a GPU queue. Value: ticks. Payload: a reading of its counter, how many nanoseconds ago that was
    /// taken, and how many came before it. It is repeated, so that it outlives a wrap of the ring.
    GpuClock,
    /// Argument: a [`Subject`], with a GPU queue and a site. Value: ticks. Payload: a query, and a command list.
    GpuBegin,
    /// As `GpuBegin`, with no site.
    GpuEnd,
    /// Argument: a GPU queue. Value: ticks. Payload: a query, and its reading of the counter.
    GpuTime,
    /// A picture. Argument: how many frames ago it was drawn. Value: ticks. Payload: its width, its height, 1 if it
    /// runs from the bottom up, its frame set as a value, and DXT1 blocks.
    FrameImage,
}

/// The two words that start a record.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// What it says.
    pub kind: Kind,
    /// Whether it starts its payload.
    pub first: bool,
    /// Whether it completes its payload.
    pub last: bool,
    /// How many bytes follow.
    pub length: usize,
    /// 40 bits, whose meaning depends on the kind.
    pub argument: u64,
    /// A word, whose meaning depends on the kind.
    pub value: u64,
}

impl Record {
    /// A record with no payload.
    #[inline]
    pub const fn new(kind: Kind, argument: u64, value: u64) -> Record {
        Record { kind, first: true, last: true, length: 0, argument, value }
    }

    /// Its words.
    #[inline]
    pub const fn pack(self) -> [u64; 2] {
        let flags = 1 | (self.first as u64) << 1 | (self.last as u64) << 2;
        [flags | (self.kind as u64) << 3 | (self.length as u64) << 10 | self.argument << 24, self.value]
    }

    /// The inverse of [`Record::pack`], unless the kind is unknown.
    #[inline]
    pub fn unpack([head, value]: [u64; 2]) -> Option<Record> {
        Some(Record {
            kind: *KINDS.get(bits(head, 3, 7) as usize)?,
            first: head & 2 != 0,
            last: head & 4 != 0,
            length: bits(head, 10, 14) as usize,
            argument: head >> 24,
            value,
        })
    }

    /// The words that follow the record at the start of `words`, even if its kind is unknown.
    pub fn words_after(words: &[u64]) -> Option<&[u64]> {
        words.get(2 + (bits(*words.first()?, 10, 14) as usize).div_ceil(8)..)
    }
}

/// `bytes` as words, the last one padded with zeros.
#[inline]
pub fn from_bytes(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let (whole, rest) = bytes.as_chunks();
    let padded = (!rest.is_empty()).then(|| rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
    whole.iter().map(|&word| u64::from_le_bytes(word)).chain(padded)
}

/// Appends the first `length` bytes of `words` to `bytes`.
#[inline]
pub fn append_bytes(words: impl IntoIterator<Item = u64>, length: usize, bytes: &mut Vec<u8>) {
    let end = bytes.len() + length;
    for word in words.into_iter().take(length.div_ceil(8)) {
        bytes.extend_from_slice(&word.to_le_bytes());
    }
    bytes.truncate(end);
}
