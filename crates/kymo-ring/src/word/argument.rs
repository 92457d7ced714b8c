//! What records' arguments hold.

use super::{SITE_BITS, bits};

/// What a record is about.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    /// A site, or another entry of the table. It is 0 if the table had no room.
    pub id: u32,
    /// 20 bits, whose meaning depends on the kind.
    pub detail: u32,
}

impl Subject {
    /// It as a record's argument.
    #[inline]
    pub const fn pack(self) -> u64 {
        self.id as u64 | (self.detail as u64) << SITE_BITS
    }

    /// The inverse of [`Subject::pack`].
    #[inline]
    pub const fn unpack(argument: u64) -> Subject {
        Subject { id: bits(argument, 0, SITE_BITS) as u32, detail: bits(argument, SITE_BITS, SITE_BITS) as u32 }
    }
}

/// What happens to a span, or to a task, which is a span with polls and waits in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanStep {
    /// A span begins.
    Begin,
    /// A span ends, or a task that is not waiting.
    End,
    /// A task is made.
    Spawn,
    /// Its first poll begins.
    FirstPoll,
    /// Its wait ends, and a poll begins.
    Poll,
    /// Its poll ends, and a wait begins.
    Pending,
    /// Its poll ends, or its wait, and so does the task.
    Finish,
}

impl SpanStep {
    /// The inverse of `step as u32`.
    pub fn of(number: u32) -> Option<SpanStep> {
        use SpanStep::*;
        [Begin, End, Spawn, FirstPoll, Poll, Pending, Finish].get(number as usize).copied()
    }
}

/// What the [depth](crate::ChunkHead::depth) in a chunk's head says.
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    /// The name of the fiber that the thread is running, or 0.
    pub fiber: u32,
    /// How many of the thread's own zones are open.
    pub zones: u64,
}

impl Depth {
    /// Its word. On a fiber, the begins and ends that are counted into it move only its low bits, and never make it 0.
    pub fn pack(self) -> u64 {
        match self.fiber {
            0 => self.zones,
            fiber => u64::from(fiber) << 44 | self.zones.min(0xf_ffff) << 24 | 1 << 23,
        }
    }

    /// The inverse of [`Depth::pack`].
    pub fn unpack(word: u64) -> Depth {
        let fiber = (word >> 44) as u32;
        Depth { fiber, zones: if fiber == 0 { word } else { bits(word, 24, 20) } }
    }
}

/// How a message is shown.
#[derive(Clone, Copy, Debug)]
pub struct MessageLook {
    /// From 0 for trace to 5 for fatal.
    pub severity: u8,
    /// Its colour.
    pub colour: Option<u32>,
    /// Whether it has a stack.
    pub has_stack: bool,
}

impl MessageLook {
    /// It as a record's argument.
    pub const fn pack(self) -> u64 {
        self.severity as u64 | (self.has_stack as u64) << 7 | (pack_colour(self.colour) as u64) << 8
    }

    /// The inverse of [`MessageLook::pack`].
    pub const fn unpack(argument: u64) -> MessageLook {
        let colour = unpack_colour((argument >> 8) as u32);
        MessageLook { severity: argument as u8 & 0x7f, colour, has_stack: argument & 0x80 != 0 }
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
