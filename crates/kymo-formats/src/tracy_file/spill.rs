//! Lists that can outgrow memory. Each holds its newest bytes and a cache, and has the rest in a temporary file.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::record::Record;

const PAGE_BYTES: usize = 4 << 10;
const TAIL_BYTES: usize = 2 << 20;
const CACHED_PAGES: usize = 1 << 10;

/// Where temporary files go. After a failure spills read as zeros, so that it need be checked only once, at the end.
pub(super) struct Scratch {
    folder: PathBuf,
    failure: Cell<Option<io::Error>>,
}

impl Scratch {
    pub fn new(folder: &Path) -> Rc<Scratch> {
        Rc::new(Scratch { folder: folder.to_owned(), failure: Cell::new(None) })
    }

    pub fn take_failure(&self) -> Option<io::Error> {
        self.failure.take()
    }
}

pub(super) struct Spill {
    scratch: Rc<Scratch>,
    file: Option<File>,
    /// How much is in the file: whole pages.
    stored: u64,
    tail: Vec<u8>,
    /// Direct-mapped: the number of the page in each slot, and its bytes.
    cache: Vec<Option<(u64, Box<[u8]>)>>,
}

impl Spill {
    pub fn new(scratch: &Rc<Scratch>) -> Spill {
        Spill { scratch: Rc::clone(scratch), file: None, stored: 0, tail: Vec::new(), cache: Vec::new() }
    }

    pub fn len(&self) -> u64 {
        self.stored + self.tail.len() as u64
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(bytes);
        if self.tail.len() >= TAIL_BYTES {
            self.store_tail();
        }
    }

    #[cold]
    fn store_tail(&mut self) {
        let mut tail = std::mem::take(&mut self.tail);
        let length = tail.len() - tail.len() % PAGE_BYTES;
        self.use_file(self.stored, |file| file.write_all(&tail[..length]));
        tail.drain(..length);
        (self.stored, self.tail) = (self.stored + length as u64, tail);
        self.cache.resize(CACHED_PAGES, None);
    }

    fn use_file(&mut self, offset: u64, work: impl FnOnce(&mut File) -> io::Result<()>) {
        let outcome =
            self.file.take().map_or_else(|| tempfile::tempfile_in(&self.scratch.folder), Ok).and_then(|file| {
                let file = self.file.insert(file);
                file.seek(SeekFrom::Start(offset)).and_then(|_| work(file))
            });
        if let Err(error) = outcome {
            self.scratch.failure.set(self.scratch.failure.take().or(Some(error)));
        }
    }

    /// Some of the bytes from `offset` on, which must be in the spill.
    #[inline]
    fn piece(&mut self, offset: u64) -> &mut [u8] {
        if offset >= self.stored {
            return &mut self.tail[(offset - self.stored) as usize..];
        }
        let number = offset / PAGE_BYTES as u64;
        let slot = number as usize % CACHED_PAGES;
        let page = match self.cache[slot].take() {
            Some((cached, page)) if cached == number => page,
            old => {
                let mut page = old.map_or_else(|| vec![0; PAGE_BYTES].into(), |(_, page)| page);
                page.fill(0);
                self.use_file(number * PAGE_BYTES as u64, |file| file.read_exact(&mut page));
                page
            }
        };
        &mut self.cache[slot].insert((number, page)).1[offset as usize % PAGE_BYTES..]
    }

    /// Fills `bytes` from `offset` on, unless that runs past the end.
    #[inline]
    pub fn read(&mut self, mut offset: u64, mut bytes: &mut [u8]) {
        if offset.saturating_add(bytes.len() as u64) > self.len() {
            return;
        }
        while !bytes.is_empty() {
            let piece = self.piece(offset);
            let (filled, rest) = bytes.split_at_mut(piece.len().min(bytes.len()));
            filled.copy_from_slice(&piece[..filled.len()]);
            (offset, bytes) = (offset + filled.len() as u64, rest);
        }
    }

    fn overwrite(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let piece = self.piece(offset);
            let (written, rest) = bytes.split_at(piece.len().min(bytes.len()));
            piece[..written.len()].copy_from_slice(written);
            if offset < self.stored {
                self.use_file(offset, |file| file.write_all(written));
            }
            (offset, bytes) = (offset + written.len() as u64, rest);
        }
    }
}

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
        assert!(records.0.file.is_some() && records.0.tail.len() < TAIL_BYTES && scratch.take_failure().is_none());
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
