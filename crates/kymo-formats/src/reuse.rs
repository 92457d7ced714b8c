//! A file can define a long text once and use it millions of times, which would fill the disk as surely as a file that
//! unpacks without end.

use std::cell::Cell;

use kymo_model::{AnomalyKind, Sink};

/// A text of up to this length may be used any number of times.
const FREE_BYTES: usize = 4096;
/// All uses of longer ones may come to this, and to some times the length of their definitions.
const ALLOWANCE_BYTES: u64 = 1 << 30;
const USES_A_DEFINITION: u64 = 16;

#[derive(Default)]
pub struct Reuse {
    defined_bytes: u64,
    used_bytes: Cell<u64>,
    denials: Cell<u64>,
}

impl Reuse {
    #[inline]
    pub fn define(&mut self, bytes: usize) {
        self.defined_bytes += bytes as u64;
    }

    /// How many of these bytes can be used once more.
    #[inline(always)]
    pub fn grant(&self, bytes: usize) -> usize {
        if bytes <= FREE_BYTES { bytes } else { self.grant_long(bytes) }
    }

    #[cold]
    fn grant_long(&self, bytes: usize) -> usize {
        let used = self.used_bytes.get() + bytes as u64;
        if used > ALLOWANCE_BYTES + USES_A_DEFINITION * self.defined_bytes {
            self.denials.update(|count| count + 1);
            return FREE_BYTES;
        }
        self.used_bytes.set(used);
        bytes
    }

    pub fn text<'a>(&self, text: &'a str) -> &'a str {
        &text[..text.floor_char_boundary(self.grant(text.len()))]
    }

    pub fn report(&self, sink: &mut impl Sink) {
        sink.anomaly(AnomalyKind::TextTooLong, "long texts that repeat for over 1 GiB", self.denials.get(), None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_once_its_uses_pass_the_allowance() {
        let (mut reuse, long) = (Reuse::default(), 1 << 20);
        reuse.define(long);
        assert_eq!((0..2000).filter(|_| reuse.grant(long) == long).count(), 1024 + 16);
        assert_eq!((reuse.grant(long), reuse.grant(FREE_BYTES), reuse.denials.get()), (FREE_BYTES, FREE_BYTES, 961));
    }
}
