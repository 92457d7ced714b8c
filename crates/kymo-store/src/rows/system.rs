//! The columns of locks, memory and samples, and how their rows show in a sketch.

use kymo_model::system::*;
use kymo_model::{SiteId, Span, StackId, Time, TrackId};

use super::{ColumnReader, ColumnWriter, Row};
use crate::bytes::{Decoded, ensure};
use crate::index::Table;
use crate::summary::{Cell, Pen};

/// Drawn with its track: row 0 has the waits that met a holder or never ended, and row 1 the holds. The tag is the lock.
impl Row for LockHold {
    const TABLE: Table = Table::LOCKS;

    #[inline]
    fn key(&self) -> u32 {
        self.track.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::new(self.asked, self.until)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.track.0);
        columns.rising(self.lock.0.into());
        columns.flags([self.access == Access::Shared, self.obtained.is_some(), self.released]);
        columns.span(self.span());
        columns.uint(self.wait().duration());
        columns.optional(self.blocker.map(|track| track.0));
        columns.optional(self.mark.map(|site| site.0));
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<LockHold> {
        let (track, lock) = (columns.id()?, (columns.rising()? as u32).into());
        let [shared, obtained, released] = columns.flags()?;
        let (span, wait): (Span, u64) = (columns.span()?, columns.uint()?);
        ensure(wait <= span.duration())?;
        Ok(LockHold {
            lock,
            track,
            access: if shared { Access::Shared } else { Access::Exclusive },
            asked: span.start,
            obtained: obtained.then(|| span.start + wait as Time),
            until: span.end,
            released,
            blocker: columns.optional()?.map(TrackId),
            mark: columns.optional()?.map(SiteId),
        })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        if self.blocker.is_some() || self.obtained.is_none() {
            pen.add(0, Cell::of_span(self.wait(), self.lock.0.into()));
        }
        if let Some(hold) = self.hold() {
            pen.add(1, Cell::of_span(hold, self.lock.0.into()));
        }
    }
}

/// One that was freed soon. Allocations are drawn as their pool's plot, not by themselves.
impl Row for Allocation {
    const TABLE: Table = Table::ALLOCATIONS;

    #[inline]
    fn key(&self) -> u32 {
        self.pool.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::new(self.allocated.time, self.freed.unwrap_or(self.allocated).time)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.pool.0);
        columns.span(self.span());
        columns.rising(self.address.rotate_right(3));
        columns.uint(self.size);
        columns.uint(self.allocated.track.0);
        columns.optional(self.allocated.stack.map(|stack| stack.0));
        columns.optional(self.freed.map(|freed| freed.track.0));
        columns.optional(self.freed.and_then(|freed| freed.stack).map(|stack| stack.0));
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Allocation> {
        let (pool, span) = (columns.id()?, columns.span()?);
        let (address, size) = (columns.rising()?.rotate_left(3), columns.uint()?);
        let allocated = MemoryCall { time: span.start, track: columns.id()?, stack: columns.optional()?.map(StackId) };
        let (track, stack) = (columns.optional()?, columns.optional()?.map(StackId));
        let freed = track.map(|track| MemoryCall { time: span.end, track: TrackId(track), stack });
        Ok(Allocation { pool, address, size, allocated, freed })
    }
}

/// An allocation that lived on. It is stored once while it is live, so that a killed recorder does not lose exactly the
/// leaks, and again, whole, if it is freed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LongAllocation(pub Allocation);

impl Row for LongAllocation {
    const TABLE: Table = Table::LONG_ALLOCATIONS;

    #[inline]
    fn key(&self) -> u32 {
        self.0.key()
    }

    #[inline]
    fn span(&self) -> Span {
        self.0.span()
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        self.0.write(columns);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<LongAllocation> {
        Allocation::read(columns).map(LongAllocation)
    }

    /// Only to count them: row 0 has the live rows, and row 1 the freed ones.
    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(self.0.freed.is_some().into(), Cell::of_span(Span::at(self.span().end), 0));
    }
}

/// Row 0 has those taken by a timer, and row 1 those taken at blocking. The tag is the stack.
impl Row for Sample {
    const TABLE: Table = Table::SAMPLES;

    #[inline]
    fn key(&self) -> u32 {
        self.track.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(self.time)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.track.0);
        columns.time(self.time);
        columns.uint(self.stack.0);
        columns.flags([self.blocking]);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Sample> {
        Ok(Sample {
            track: columns.id()?,
            time: columns.time()?,
            stack: columns.id()?,
            blocking: columns.flags::<1>()?[0],
        })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(self.blocking.into(), Cell::of_span(self.span(), self.stack.0.into()));
    }
}

/// Its key is its counter's name, and its tag its code.
impl Row for HardwareSample {
    const TABLE: Table = Table::HARDWARE_SAMPLES;

    #[inline]
    fn key(&self) -> u32 {
        self.counter.0
    }

    #[inline]
    fn span(&self) -> Span {
        Span::at(self.time)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.uint(self.counter.0);
        columns.time(self.time);
        columns.uint(self.code.0);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<HardwareSample> {
        Ok(HardwareSample { counter: columns.id()?, time: columns.time()?, code: columns.id()? })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::of_span(self.span(), self.code.0.into()));
    }
}
