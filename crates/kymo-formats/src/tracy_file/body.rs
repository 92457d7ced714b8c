//! Reads a file's unpacked body, and checks what it claims.

use std::sync::mpsc::{Receiver, Sender};

use kymo_model::Time;

use super::Refusal;
use super::record::Record;

/// Tracy counts a list of events in 32 bits.
const MOST_EVENTS: u64 = u32::MAX as u64;
/// Tracy numbers strings and stacks in 24 bits, and nothing else that is distinct comes near that.
const MOST_ENTRIES: u64 = 1 << 24;
const MOST_BYTES: u64 = 64 << 20;
/// Tracy saves zones by recursion, so its own stack ends long before.
const MOST_DEPTH: u64 = 1 << 20;

/// The end of something that had not ended when the file was saved.
pub(super) const NEVER: Time = -1;

/// Why nothing more can be read.
pub(super) enum Stop {
    /// The file is whole, and all of it has been read.
    End,
    Cut,
    /// A block does not decompress.
    Damaged,
    Refused(Box<Refusal>),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Stop {
        Stop::Refused(refusal.into())
    }
}

pub(super) type Step<T> = Result<T, Stop>;

#[inline]
pub(super) fn within(claimed: u64, limit: u64, what: &'static str) -> Step<u64> {
    if claimed <= limit { Ok(claimed) } else { Err(Refusal::Claim { what, claimed, limit }.into()) }
}

#[inline]
pub(super) fn check_depth(depth: usize) -> Step<()> {
    within(depth as u64, MOST_DEPTH, "levels of zones").map(drop)
}

pub(super) struct Body {
    chunks: Receiver<Step<Vec<u8>>>,
    spent: Sender<Vec<u8>>,
    chunk: Vec<u8>,
    at: usize,
}

impl Body {
    pub fn new(chunks: Receiver<Step<Vec<u8>>>, spent: Sender<Vec<u8>>) -> Body {
        Body { chunks, spent, chunk: Vec::new(), at: 0 }
    }

    /// Hands the next `count` bytes to `visit`, in pieces.
    fn pieces(&mut self, mut count: u64, mut visit: impl FnMut(&[u8])) -> Step<()> {
        loop {
            let length = count.min((self.chunk.len() - self.at) as u64) as usize;
            visit(&self.chunk[self.at..self.at + length]);
            (self.at, count) = (self.at + length, count - length as u64);
            if count == 0 {
                return Ok(());
            }
            let next = self.chunks.recv().map_err(|_| Stop::Cut)??;
            drop(self.spent.send(std::mem::replace(&mut self.chunk, next)));
            self.at = 0;
        }
    }

    #[inline(never)]
    fn fill(&mut self, bytes: &mut [u8]) -> Step<()> {
        let mut filled = 0;
        self.pieces(bytes.len() as u64, |piece| {
            bytes[filled..filled + piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })
    }

    #[inline(always)]
    pub fn record<const N: usize>(&mut self) -> Step<Record<N>> {
        if let Some(bytes) = self.chunk[self.at..].first_chunk() {
            self.at += N;
            return Ok(Record::new(*bytes));
        }
        self.short_record(N)
    }

    /// A record of which only the first `length` bytes are in the file. The rest are zeros.
    #[inline(always)]
    pub fn short_record<const N: usize>(&mut self, length: usize) -> Step<Record<N>> {
        let mut bytes = [0; N];
        self.fill(&mut bytes[..length])?;
        Ok(Record::new(bytes))
    }

    pub fn skip(&mut self, count: u64) -> Step<()> {
        self.pieces(count, |_| {})
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Step<u32> {
        Ok(self.record::<4>()?.u32())
    }

    pub fn u64(&mut self) -> Step<u64> {
        Ok(self.record::<8>()?.u64())
    }

    /// Moves a running time by the next field, and reads it.
    #[inline(always)]
    pub fn advance(&mut self, clock: &mut Time) -> Step<Time> {
        Ok(self.record::<8>()?.advance(clock))
    }

    /// The length of a list of events.
    pub fn events(&mut self, what: &'static str) -> Step<u64> {
        within(self.u64()?, MOST_EVENTS, what)
    }

    /// The length of a list of distinct things, which may be held in memory.
    pub fn entries(&mut self, what: &'static str) -> Step<u64> {
        within(self.u64()?, MOST_ENTRIES, what)
    }

    /// Skips a list whose items take `bytes` each.
    pub fn skip_list(&mut self, bytes: u64, what: &'static str) -> Step<()> {
        let count = self.events(what)?;
        self.skip(count * bytes)
    }

    /// A list of 64-bit numbers.
    pub fn numbers(&mut self, what: &'static str) -> Step<Vec<u64>> {
        (0..self.entries(what)?).map(|_| self.u64()).collect()
    }

    /// Replaces `bytes` with the next `length`.
    pub fn bytes_into(&mut self, length: u64, bytes: &mut Vec<u8>) -> Step<()> {
        bytes.clear();
        self.pieces(within(length, MOST_BYTES, "bytes in one text or image")?, |piece| bytes.extend_from_slice(piece))
    }

    pub fn bytes(&mut self, length: u64) -> Step<Vec<u8>> {
        let mut bytes = Vec::new();
        self.bytes_into(length, &mut bytes).map(|()| bytes)
    }

    /// Checks that nothing is left. A body that fills its last block looks as if it were cut there.
    pub fn expect_end(&mut self) -> Step<()> {
        match self.skip(1) {
            Ok(()) => Err(Refusal::Inconsistent.into()),
            Err(Stop::End | Stop::Cut) => Ok(()),
            Err(stop) => Err(stop),
        }
    }
}
