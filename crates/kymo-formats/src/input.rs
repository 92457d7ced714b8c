//! The two ways to read an input. A packed stream that stops short is a cut, and no fault.

use std::io::{BufRead, ErrorKind, Read};

use crate::Fault;

const READ_BYTES: usize = 256 << 10;

/// Gives `take` all of an input, piece by piece, and says whether it was cut.
pub fn feed(mut input: impl BufRead, mut take: impl FnMut(&[u8]) -> Result<(), Fault>) -> Result<bool, Fault> {
    loop {
        let length = match input.fill_buf() {
            Ok([]) => return Ok(false),
            Ok(bytes) => take(bytes).map(|()| bytes.len())?,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(true),
            Err(error) => return Err(Fault::Input(error.to_string())),
        };
        input.consume(length);
    }
}

/// The unread start of an input, as one slice that can be made longer.
pub struct Window<R> {
    input: R,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    passed: u64,
    has_ended: bool,
    /// Whether the input is a packed stream that stopped short.
    pub is_cut: bool,
}

impl<R: Read> Window<R> {
    pub fn new(input: R) -> Window<R> {
        Window { input, buffer: Vec::new(), start: 0, end: 0, passed: 0, has_ended: false, is_cut: false }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    #[inline(always)]
    pub fn consume(&mut self, count: usize) {
        self.start += count;
    }

    /// How much has been consumed.
    pub fn position(&self) -> u64 {
        self.passed + self.start as u64
    }

    /// Reads more, and says whether there was any. It at least doubles, so that parsing anew each time stays linear.
    pub fn grow(&mut self) -> Result<bool, Fault> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.passed, self.start, self.end) = (self.position(), 0, self.end - self.start);
        let (before, wanted) = (self.end, self.end + self.end.max(READ_BYTES));
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        while !self.has_ended && self.end < wanted {
            match self.input.read(&mut self.buffer[self.end..wanted]) {
                Ok(count) => (self.end, self.has_ended) = (self.end + count, count == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => (self.has_ended, self.is_cut) = (true, true),
                Err(error) => return Err(Fault::Input(error.to_string())),
            }
        }
        Ok(self.end > before)
    }

    /// Makes it hold `count` bytes, and says whether the input has that many.
    #[inline(always)]
    pub fn hold(&mut self, count: usize) -> Result<bool, Fault> {
        while self.end - self.start < count {
            if !self.grow()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Consumes `count` bytes without holding them, and says whether the input had that many.
    pub fn skip(&mut self, mut count: usize) -> Result<bool, Fault> {
        while count > 0 && self.hold(1)? {
            let part = count.min(self.bytes().len());
            self.consume(part);
            count -= part;
        }
        Ok(count == 0)
    }
}
