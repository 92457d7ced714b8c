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

const SITE_BITS: u32 = 20;
const TICKS_SHIFT: u32 = SITE_BITS + 2;

/// A begin or an end lies fewer ticks than this after its chunk's base.
pub const TICKS_LIMIT: u64 = 1 << (64 - TICKS_SHIFT);

/// Sites below this are in the [table](crate::site). The others are defined by a [`Kind::Site`] record, on one
/// thread and until the end of one zone.
pub const FIRST_INLINE_SITE: u32 = 1 << (SITE_BITS - 1);

/// The most bytes that a writer puts in one record.
pub const PIECE_BYTES: usize = 256;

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

kinds! {
    /// Defines the inline site in the argument. Payload: a [`Description`](crate::site::Description).
    Site,
    /// A zone's text. Argument: a [`NoteTarget`]. Payload: the text.
    Text,
    /// A zone's own name, as for `Text`.
    Label,
    /// A zone's own colour. Argument: a [`NoteTarget`]. Value: the colour.
    Tint,
    /// A field. Argument: a [`NoteTarget`]. Value: the field's. Payload: the key.
    BoolField,
    /// As `BoolField`.
    IntField,
    /// As `BoolField`.
    UintField,
    /// As `BoolField`.
    FloatField,
    /// As `BoolField`.
    PointerField,
    /// A field. Argument: a [`NoteTarget`]. Payload: the key, then the text.
    TextField,
    /// A continuous set's mark. Value: ticks. Payload: the set's name, empty for the default set.
    FrameMark,
    /// A discontinuous frame's begin, as for `FrameMark`.
    FrameBegin,
    /// A discontinuous frame's end, as for `FrameMark`.
    FrameEnd,
    /// A plot's point. Argument: a [`PlotLook`], or 0. Value: ticks. Payload: an `f64`, then the plot's name.
    Plot,
    /// A message. Argument: a [`MessageLook`]. Value: ticks. Payload: the text.
    Message,
    /// The thread is exiting, though its destructors may still say more. Value: ticks.
    Exit,
    /// The program has crashed. Value: ticks. Payload: the reason.
    Crash,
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
}

/// The zone that a note is for.
#[derive(Clone, Copy, Debug)]
pub struct NoteTarget {
    /// The zone's site.
    pub site: u32,
    /// For a field, how many bytes of the payload are its key.
    pub key_length: u16,
}

impl NoteTarget {
    /// It as a record's argument.
    #[inline]
    pub const fn pack(self) -> u64 {
        self.site as u64 | (self.key_length as u64) << SITE_BITS
    }

    /// The inverse of [`NoteTarget::pack`].
    pub const fn unpack(argument: u64) -> NoteTarget {
        NoteTarget { site: bits(argument, 0, SITE_BITS) as u32, key_length: (argument >> SITE_BITS) as u16 }
    }
}

/// How a message is shown.
#[derive(Clone, Copy, Debug)]
pub struct MessageLook {
    /// From 0 for trace to 5 for fatal.
    pub severity: u8,
    /// Its colour.
    pub colour: Option<u32>,
}

impl MessageLook {
    /// It as a record's argument.
    pub const fn pack(self) -> u64 {
        self.severity as u64 | (pack_colour(self.colour) as u64) << 8
    }

    /// The inverse of [`MessageLook::pack`].
    pub const fn unpack(argument: u64) -> MessageLook {
        MessageLook { severity: argument as u8, colour: unpack_colour((argument >> 8) as u32) }
    }
}

/// How a plot is drawn. It travels with every point, so that it outlives a wrap of the ring.
#[derive(Clone, Copy, Debug)]
pub struct PlotLook {
    /// From 0: a number, bytes, a percentage, watts.
    pub unit: u8,
    /// Whether a value holds until the next.
    pub stepped: bool,
    /// Whether the area under the line is empty.
    pub hollow: bool,
    /// Its colour.
    pub colour: Option<u32>,
}

impl PlotLook {
    /// It as a record's argument, which is never 0.
    pub const fn pack(self) -> u64 {
        let flags = 1 | (self.stepped as u64) << 1 | (self.hollow as u64) << 2;
        flags | (self.unit as u64) << 3 | (pack_colour(self.colour) as u64) << 8
    }

    /// The inverse of [`PlotLook::pack`]; none for a point that has no style.
    pub fn unpack(argument: u64) -> Option<PlotLook> {
        (argument & 1 != 0).then_some(PlotLook {
            unit: bits(argument, 3, 5) as u8,
            stepped: argument & 2 != 0,
            hollow: argument & 4 != 0,
            colour: unpack_colour((argument >> 8) as u32),
        })
    }
}

/// An optional `0xRRGGBB` in 25 bits.
pub const fn pack_colour(colour: Option<u32>) -> u32 {
    match colour {
        Some(rgb) => 1 << 24 | rgb & 0xff_ffff,
        None => 0,
    }
}

/// The inverse of [`pack_colour`].
pub const fn unpack_colour(packed: u32) -> Option<u32> {
    if packed & 1 << 24 != 0 { Some(packed & 0xff_ffff) } else { None }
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
