//! Lists that can outgrow memory.

use std::rc::Rc;

use super::record::Record;
pub(super) use crate::spill::{Scratch, Spill};

/// A spill of records of one size.
pub(super) struct Records<const N: usize>(Spill);

impl<const N: usize> Records<N> {
    pub fn new(scratch: &Rc<Scratch>) -> Records<N> {
        Records(Spill::new(scratch))
    }

    pub fn len(&self) -> u64 {
        self.0.len() / N as u64
    }

    #[inline]
    pub fn push(&mut self, record: Record<N>) {
        self.0.append(&record.bytes);
    }

    /// Past the end, it is blank.
    #[inline]
    pub fn get(&mut self, index: u64) -> Record<N> {
        let mut record = Record::BLANK;
        self.0.read(index.saturating_mul(N as u64), &mut record.bytes);
        record
    }

    /// Replaces a record that was pushed.
    pub fn set(&mut self, index: u64, record: Record<N>) {
        self.0.overwrite(index * N as u64, &record.bytes);
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const COUNT: u64 = 600_000;

    fn record(number: u64) -> Record<11> {
        Record::BLANK.put([7; 3]).put(number.to_le_bytes())
    }

    #[test]
    fn records_read_back_from_the_file_and_the_tail() {
        let scratch = Scratch::new(&std::env::temp_dir());
        let mut records = Records::new(&scratch);
        (0..COUNT).for_each(|number| records.push(record(number)));
        (0..COUNT).step_by(372).for_each(|number| records.set(number, record(!number)));
        for number in (0..COUNT).rev() {
            assert_eq!(records.get(number).skip(3).u64(), if number % 372 == 0 { !number } else { number });
        }
        assert_eq!(records.get(COUNT).bytes, [0; 11]);
        assert!(scratch.take_failure().is_none());
    }

    #[test]
    fn a_folder_that_cannot_be_written_is_reported() {
        let scratch = Scratch::new(Path::new("no such folder"));
        let mut records = Records::new(&scratch);
        (0..COUNT).for_each(|number| records.push(record(number)));
        assert_eq!(records.get(1).bytes, [0; 11]);
        assert!(scratch.take_failure().is_some());
    }
}
