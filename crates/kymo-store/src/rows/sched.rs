//! Scheduling is stored twice, so that the index finds it either way: as each core's stays, and as each thread's turns.

use kymo_model::system::{CoreStay, ThreadState, Turn, Wakeup};
use kymo_model::{NameId, Span, Time};

use super::{ColumnReader, ColumnWriter, Row};
use crate::bytes::{Decoded, ensure};
use crate::index::Table;
use crate::summary::{Cell, Pen};

/// Its key is its CPU, and its tag its thread's id.
impl Row for CoreStay {
    const TABLE: Table = Table::STAYS;

    #[inline]
    fn key(&self) -> u32 {
        self.cpu
    }

    #[inline]
    fn span(&self) -> Span {
        self.span
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        let waker = self.wakeup.and_then(|wakeup| wakeup.waker);
        columns.uint(self.cpu);
        columns.span(self.span);
        columns.uint(self.tid);
        columns.uint(self.end_state as u8);
        columns.optional(self.wait_reason.map(|reason| reason.0));
        columns.flags([self.wakeup.is_some(), waker.is_some()]);
        columns.uint(self.wakeup.map_or(0, |wakeup| Span::new(wakeup.time, self.span.start).duration()));
        columns.uint(waker.unwrap_or(0));
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<CoreStay> {
        let (cpu, span, tid) = (columns.uint()?, columns.span()?, columns.uint()?);
        let (end_state, wait_reason) = (columns.one_of(&ThreadState::ALL)?, columns.optional()?.map(NameId));
        let [was_woken, has_waker] = columns.flags()?;
        let (time, waker) = (span.start.saturating_sub_unsigned(columns.uint()?), columns.uint()?);
        let wakeup = was_woken.then_some(Wakeup { time, waker: has_waker.then_some(waker) });
        Ok(CoreStay { cpu, tid, span, end_state, wait_reason, wakeup })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        pen.add(0, Cell::of_span(self.span, self.tid));
    }
}

/// Its key is the low half of its thread's id. Row 0 has the time running, tagged with the CPU; row 1 the time runnable;
/// and row 2 the time blocked, tagged with the state.
impl Row for Turn {
    const TABLE: Table = Table::TURNS;

    #[inline]
    fn key(&self) -> u32 {
        self.tid as u32
    }

    #[inline]
    fn span(&self) -> Span {
        Span::new(self.left, self.running.end)
    }

    #[inline(always)]
    fn write(&self, columns: &mut ColumnWriter<'_>) {
        columns.rising(self.tid);
        columns.adjoining(self.span());
        columns.uint(self.blocked().duration());
        columns.uint(self.runnable().duration());
        columns.uint(self.state as u8);
        columns.optional(self.wait_reason.map(|reason| reason.0));
        columns.flags([self.cause.is_some(), self.migrated]);
        columns.uint(self.cause.unwrap_or(0));
        columns.optional(self.cpu);
    }

    #[inline]
    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<Turn> {
        let (tid, span) = (columns.rising()?, columns.adjoining()?);
        let (blocked, runnable): (u64, u64) = (columns.uint()?, columns.uint()?);
        ensure(blocked.saturating_add(runnable) <= span.duration())?;
        let (state, wait_reason) = (columns.one_of(&ThreadState::ALL)?, columns.optional()?.map(NameId));
        let [has_cause, migrated] = columns.flags()?;
        let (cause, cpu) = (has_cause.then_some(columns.uint()?), columns.optional()?);
        let ready = span.start + blocked as Time;
        let running = Span::new(ready + runnable as Time, span.end);
        Ok(Turn { tid, left: span.start, state, wait_reason, ready, cause, running, cpu, migrated })
    }

    #[inline]
    fn draw(&self, pen: &mut Pen<'_>) {
        let parts = [(self.running, self.cpu.unwrap_or(0)), (self.runnable(), 0), (self.blocked(), self.state as u32)];
        for (row, (span, tag)) in (0..).zip(parts).filter(|(_, (span, _))| span.duration() > 0) {
            pen.add(row, Cell::of_span(span, tag.into()));
        }
    }
}

/// A turn that lasted long. These stand apart so that a sleeper widens no other page's span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LongTurn(pub Turn);

impl Row for LongTurn {
    const TABLE: Table = Table::LONG_TURNS;

    fn key(&self) -> u32 {
        self.0.key()
    }

    fn span(&self) -> Span {
        self.0.span()
    }

    fn write(&self, columns: &mut ColumnWriter<'_>) {
        self.0.write(columns);
    }

    fn read(columns: &mut ColumnReader<'_, '_>) -> Decoded<LongTurn> {
        Turn::read(columns).map(LongTurn)
    }

    fn draw(&self, pen: &mut Pen<'_>) {
        self.0.draw(pen);
    }
}
