//! What events mean, whichever tag a protocol gives them, and how to take one apart.

use kymo_model::Colour;

/// How a zone's time is written, as ticks since the thread's previous event.
/// Each wider form starts counting where the narrower one stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    U16,
    U32,
    I64,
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

/// A group of events that are not stored, and are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Allocations,
    CallStacks,
    ContextSwitches,
    FrameImages,
    Gpu,
    HardwareSamples,
    Locks,
    Parameters,
    Power,
    Samples,
    Sections,
    Vsync,
}

impl Family {
    /// The subject of each family's anomaly. `family as usize` indexes it.
    pub const SUBJECTS: [&str; 12] = [
        "allocations",
        "call stacks",
        "context switches",
        "frame images",
        "GPU events",
        "hardware samples",
        "locks",
        "parameters",
        "power readings",
        "samples",
        "sections",
        "vsync marks",
    ];
}

/// What the decoder does with an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    ZoneBegin(Width),
    /// Its site is the latest [`Kind::InlineLocation`].
    ZoneBeginInline,
    ZoneEnd(Width),
    ZoneText,
    ZoneName,
    ZoneColour,
    ZoneValue,
    /// Which zone the thread's next zone event is about.
    ZoneId,
    Message {
        literal: bool,
        coloured: bool,
    },
    Frame(FrameEdge),
    PlotPoint(Number),
    PlotStyle,
    /// Which thread the following events are from.
    Thread,
    FiberEnter,
    FiberLeave,
    AppInfo,
    CpuLoad,
    CpuTopology,
    CrashReport,
    /// The program is exiting, and waits for the recorder to hang up.
    Terminate,
    /// Text for the event that follows.
    Text,
    /// A site for the event that follows.
    InlineLocation,
    LocationAnswer,
    TextAnswer,
    ThreadNameAnswer,
    Skipped(Family),
    /// Skipped, but it starts with a step of the thread's clock, on which later zones build.
    SkippedOnThreadClock(Family),
    /// Says nothing by itself: a keep-alive, or a declaration or payload for events that are counted.
    Chatter,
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

impl Fields<'_> {
    readers!(u8 u16 u32 u64 i64 f32 f64);

    #[inline]
    fn try_bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    #[inline]
    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        self.try_bytes().unwrap_or([0; N])
    }

    /// Three bytes: blue, green, red.
    #[inline]
    pub fn rgb(&mut self) -> u32 {
        let [blue, green, red] = self.bytes();
        u32::from_le_bytes([blue, green, red, 0])
    }

    /// A step of a thread's clock, in ticks.
    #[inline]
    pub fn step(&mut self, width: Width) -> i64 {
        match width {
            Width::U16 => self.u16().into(),
            Width::U32 => i64::from(self.u32()) + (1 << 16),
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

/// A colour where 0 means that the program chose none.
pub(super) fn chosen_colour(rgb: u32) -> Option<Colour> {
    (rgb != 0).then_some(Colour(rgb & 0xFF_FFFF))
}

/// Bytes as a name, whether or not they are UTF-8.
pub(super) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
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
