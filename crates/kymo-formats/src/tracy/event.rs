//! What events mean, whichever tag a protocol gives them, and how to take one apart.

use kymo_model::code::BlobKind;
use kymo_model::system::Access;

/// How a time is written, as ticks since the previous event on its clock.
/// Each wider form starts counting where the narrower one stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    U16,
    U32,
    I64,
    /// 64 bits, where there are no narrower forms.
    Only,
}

/// The type of a plot's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    I64,
    F32,
    F64,
}

/// What a frame event does to its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FrameEdge {
    Mark,
    Begin,
    End,
}

/// Where an event's source location is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    /// At an address in the program, which is its last field.
    Static,
    /// In the latest [`Kind::InlineLocation`].
    Inline,
}

/// Which of the client's queues an event went through. Each has its own running clock and pending stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queue {
    Thread,
    Serial,
}

/// What the decoder does with an event. One that is `stacked` takes the stack that its queue sent last, and one that is
/// `pooled` is about the latest [`Kind::PoolName`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Kind {
    ZoneBegin {
        width: Width,
        location: Location,
        stacked: bool,
    },
    ZoneEnd(Width),
    ZoneText,
    ZoneName,
    ZoneColour,
    ZoneValue,
    /// Which zone the thread's next zone event is about.
    ZoneId,
    SectionEnter,
    SectionLeave,
    SectionCategory,
    Message {
        literal: bool,
        coloured: bool,
        stacked: bool,
    },
    Frame(FrameEdge),
    Vsync,
    FrameImage,
    PlotPoint(Number),
    PlotStyle,

    /// Which thread the following events are from.
    Thread,
    FiberEnter,
    FiberLeave,

    LockMade,
    LockDestroyed,
    LockName,
    LockWait(Access),
    LockObtain(Access),
    LockRelease(Access),
    LockMark,
    Allocate {
        pooled: bool,
        stacked: bool,
    },
    Free {
        pooled: bool,
        stacked: bool,
    },
    Discard {
        stacked: bool,
    },
    Gpu(GpuEvent),

    /// The latest stack payloads are for the next stacked event in this queue.
    Stack(Queue),
    Sample {
        width: Width,
        blocking: bool,
    },
    /// By the index of its counter.
    HardwareSample(u8),
    Switch,
    Wakeup {
        has_cpu: bool,
    },
    CpuTopology {
        has_die: bool,
    },

    AppInfo,
    CpuLoad,
    Power,
    Parameter,
    CrashReport,
    /// The program is exiting, and waits for the recorder to hang up.
    Terminate,

    // Payloads, each for the event that follows.
    Text,
    SecondText,
    InlineLocation,
    NativeStack,
    ScriptStack,
    PoolName,
    Pixels,

    Answers(Answer),
    /// Adds nothing to a trace.
    Chatter,
}

/// An event of a GPU context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GpuEvent {
    Context,
    ContextName,
    Begin { queue: Queue, location: Location, stacked: bool },
    End(Queue),
    Time,
    Calibration,
    Sync,
    Note,
    NoteName,
}

/// The client's answer to a query, or a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Location,
    Text,
    ThreadName,
    /// An address, and how many lines follow for it.
    Code,
    CodeLine,
    ThreadProcess,
    ExternalThreadName,
    /// It comes after the two above, and completes their answer.
    ExternalProcessName,
    Blob(BlobKind),
    /// To a query that has no result.
    Empty,
}

/// How the length of the bytes that follow an event's fields is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tail {
    None,
    U8,
    U16,
    U16Plus256,
    U32,
}

/// The meaning and the size of the events with one tag.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub kind: Kind,
    /// Bytes of fixed fields after the tag.
    pub size: u8,
    pub tail: Tail,
}

impl Layout {
    /// Splits the bytes after a tag into the event, and what follows it.
    #[inline]
    pub fn split(self, bytes: &[u8]) -> Option<(Event<'_>, &[u8])> {
        let (fields, rest) = bytes.split_at_checked(self.size.into())?;
        let mut rest = Fields(rest);
        let length = match self.tail {
            Tail::None => 0,
            Tail::U8 => u8::from_le_bytes(rest.try_bytes()?).into(),
            Tail::U16 => u16::from_le_bytes(rest.try_bytes()?).into(),
            Tail::U16Plus256 => usize::from(u16::from_le_bytes(rest.try_bytes()?)) + 256,
            Tail::U32 => u32::from_le_bytes(rest.try_bytes()?) as usize,
        };
        let (tail, rest) = rest.0.split_at_checked(length)?;
        Some((Event { kind: self.kind, fields: Fields(fields), tail }, rest))
    }
}

/// One whole event.
pub(super) struct Event<'a> {
    pub kind: Kind,
    pub fields: Fields<'a>,
    pub tail: &'a [u8],
}

/// Reads packed little-endian fields in order. Lengths are checked beforehand; past the end it reads zeros.
pub(super) struct Fields<'a>(pub &'a [u8]);

macro_rules! readers {
    ($($type:ident)*) => {$(
        #[inline]
        pub fn $type(&mut self) -> $type {
            $type::from_le_bytes(self.bytes())
        }
    )*};
}

impl<'a> Fields<'a> {
    readers!(u8 u16 u32 i32 u64 i64 f32 f64);

    #[inline]
    pub fn try_bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    #[inline]
    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        self.try_bytes().unwrap_or([0; N])
    }

    /// A 16-bit length, and that many bytes.
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let length = u16::from_le_bytes(self.try_bytes()?);
        self.0.split_off(..length.into())
    }

    /// Six bytes.
    #[inline]
    pub fn u48(&mut self) -> u64 {
        u64::from(self.u32()) | u64::from(self.u16()) << 32
    }

    /// Three bytes: blue, green, red.
    #[inline]
    pub fn rgb(&mut self) -> u32 {
        let [blue, green, red] = self.bytes();
        u32::from_le_bytes([blue, green, red, 0])
    }

    /// A step of a running clock, in ticks.
    #[inline]
    pub fn step(&mut self, width: Width) -> i64 {
        match width {
            Width::U16 => self.u16().into(),
            Width::U32 => i64::from(self.u32()) + (1 << 16),
            Width::Only => self.i64(),
            Width::I64 => match self.i64() {
                backwards @ ..0 => backwards,
                forwards => forwards.wrapping_add((1 << 16) + (1 << 32)),
            },
        }
    }

    #[inline]
    pub fn number(&mut self, number: Number) -> f64 {
        match number {
            Number::I64 => self.i64() as f64,
            Number::F32 => self.f32().into(),
            Number::F64 => self.f64(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_width_of_step_starts_where_the_narrower_stops() {
        assert_eq!(Fields(&[0xFF; 2]).step(Width::U16) + 1, Fields(&[0; 4]).step(Width::U32));
        assert_eq!(Fields(&[0xFF; 4]).step(Width::U32) + 1, Fields(&[0; 8]).step(Width::I64));
        assert_eq!(Fields(&(-5i64).to_le_bytes()).step(Width::I64), -5);
    }
}
