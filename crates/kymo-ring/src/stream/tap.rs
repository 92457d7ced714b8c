//! The two ways in which a ring becomes items: drained as it fills, or copied as it stands.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::Item;
use crate::clock::{Clock, Reading};
use crate::site::Table;
use crate::{Batch, ChunkHead, Fate, Loss, Reader, Ring, os};

/// The most words of the table in one item.
const TABLE_PIECE: usize = 1024;

/// Sends a table from the entry `from` on, and gives the first entry that may not have been whole.
fn send_table(table: Table<'_>, from: u32, mut send: impl FnMut(Item<'_>) -> io::Result<()>) -> io::Result<u32> {
    let end = table.0[0].load(Relaxed).saturating_add(1).min(table.0.len() as u64) as usize;
    let whole = std::iter::successors(Some(from), |&id| table.after(id).filter(|&next| next as usize <= end)).last();
    let pieces = table.0.get(from as usize..end).unwrap_or_default().chunks(TABLE_PIECE);
    for (piece, index) in pieces.zip((u64::from(from)..).step_by(TABLE_PIECE)) {
        // An entry's head is read before its body, so a copy that has the head has all of it.
        let mut copy = [0; TABLE_PIECE];
        copy.iter_mut().zip(piece).for_each(|(word, slot)| *word = slot.load(Acquire));
        send(Item::Table(index, &copy[..piece.len()]))?;
    }
    Ok(whole.unwrap_or(from))
}

/// Drains a ring from within its process.
#[derive(Default)]
pub struct Tap {
    reader: Reader,
    /// The first entry of the table that is still to be sent; none before the hello.
    table_from: Option<u32>,
    losses: [u64; Loss::ALL.len()],
    fate: Fate,
    had_news: bool,
}

impl Tap {
    /// Makes the next [`Tap::drain`] start over, for a reader that may know nothing yet.
    pub fn restart(&mut self) {
        (self.table_from, self.fate) = Default::default();
    }

    /// Sends what is new. If nothing is, and nothing was last time, it sends nothing unless `must_mark`.
    pub fn drain(
        &mut self,
        ring: &Ring,
        must_mark: bool,
        mut send: impl FnMut(Item<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        let (fate, before) = (ring.fate(), os::now());
        self.reader.scan(ring);
        let has_news = self.reader.has_unread() || fate != self.fate || self.table_from.is_none();
        // The decoder holds back the latest events until a later mark.
        if !(std::mem::replace(&mut self.had_news, has_news) || has_news || must_mark) {
            return Ok(());
        }
        if self.table_from.is_none() {
            send(Item::Hello(ring.owner(), os::now()))?;
        }
        send(Item::Reading(Reading::now()))?;
        self.table_from = Some(send_table(ring.sites(), self.table_from.unwrap_or(Table::FIRST), &mut send)?);
        while let Some(batch) = self.reader.take(ring) {
            send(Item::Batch(batch))?;
        }
        for (loss, sent) in Loss::ALL.into_iter().zip(&mut self.losses) {
            if let count @ 1.. = ring.losses(loss).wrapping_sub(*sent) {
                *sent += count;
                send(Item::Lost(loss, count))?;
            }
        }
        send(Item::CaughtUp(before))?;
        if std::mem::replace(&mut self.fate, fate) == fate { Ok(()) } else { send(Item::Fate(fate)) }
    }
}

/// A copy of the latest events of a flight recorder, which may be running.
pub struct Window<'a> {
    ring: &'a Ring,
    chunks: Vec<(ChunkHead, Vec<u64>)>,
    is_cut_to_size: bool,
    fate: Fate,
}

impl Window<'_> {
    /// Copies the chunks up to generation `newest`: as many of the latest as fit in `bytes` beside the table.
    pub fn copy(ring: &Ring, newest: u64, bytes: usize) -> Window<'_> {
        let words = (bytes / 8).saturating_sub(ring.sites().0[0].load(Relaxed) as usize);
        let fate = ring.fate();
        let (chunks, is_cut_to_size) = Reader::window(ring, newest, words);
        Window { ring, chunks, is_cut_to_size, fate }
    }

    /// Sends it all. `now` is for a ring on this machine's present clock.
    pub fn send(&self, now: Option<Reading>, mut send: impl FnMut(Item<'_>) -> io::Result<()>) -> io::Result<()> {
        let (ring, owner) = (self.ring, self.ring.owner());
        let readings: Vec<_> = [owner.started].into_iter().chain(ring.readings()).chain(now).collect();
        let latest = readings[readings.len() - 1];
        send(Item::Hello(owner, latest.ns))?;
        let guess = extrapolate(&readings).filter(|_| now.is_none() && owner.clock == Clock::Counter);
        readings.into_iter().chain(guess).try_for_each(|reading| send(Item::Reading(reading)))?;
        send_table(ring.sites(), Table::FIRST, &mut send)?;
        self.wrapped_at().into_iter().try_for_each(|ticks| send(Item::Wrapped(ticks)))?;
        for (head, words) in &self.chunks {
            send(Item::Batch(Batch { head: *head, offset: 0, words }))?;
        }
        for loss in [Loss::NoChunk, Loss::Reentered].into_iter().filter(|&loss| ring.losses(loss) > 0) {
            send(Item::Lost(loss, ring.losses(loss)))?;
        }
        send(Item::CaughtUp(latest.ns))
    }

    /// What the process had said of its end before the copy was made.
    pub fn fate(&self) -> Fate {
        self.fate
    }

    /// The ticks from which every surviving thread is whole, if anything is missing.
    fn wrapped_at(&self) -> Option<u64> {
        let mut seen = BTreeSet::new();
        let firsts = self.chunks.iter().map(|(head, _)| head).filter(|head| seen.insert(head.serial));
        let has_lost_any = self.is_cut_to_size || self.ring.losses(Loss::Overwritten) > 0;
        let oldest = self.chunks.first().filter(|_| has_lost_any).map(|(head, _)| head.base);
        firsts.filter(|head| head.position > 0).map(|head| head.base).chain(oldest).max()
    }
}

/// A reading far beyond the last, at the counter's latest rate: a killed process has events after its last reading.
fn extrapolate(readings: &[Reading]) -> Option<Reading> {
    const AHEAD_NS: u64 = 3_600_000_000_000;
    let (from, last) = (readings.get(readings.len().saturating_sub(8))?, readings.last()?);
    let (ticks, ns) = (last.ticks.checked_sub(from.ticks)?, last.ns.checked_sub(from.ns)?);
    let ahead = (u128::from(ticks) * u128::from(AHEAD_NS)).checked_div(ns.into())?;
    Some(Reading { ticks: last.ticks.checked_add(ahead.try_into().ok()?)?, ns: last.ns.checked_add(AHEAD_NS)? })
}
