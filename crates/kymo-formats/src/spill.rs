//! Bytes that can outgrow memory. A spill holds its newest bytes and a cache, and has the rest in a temporary file.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

const PAGE_BYTES: usize = 4 << 10;
const TAIL_BYTES: usize = 2 << 20;
const CACHED_PAGES: usize = 1 << 10;

/// Where temporary files go. After a failure spills read as zeros, so that it need be checked only once, at the end.
pub struct Scratch {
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

pub struct Spill {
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

    /// Like [`Spill::read`], for a long stretch that is not worth caching. It must be in the spill.
    pub fn read_once(&mut self, offset: u64, bytes: &mut [u8]) {
        let stored = self.stored.saturating_sub(offset).min(bytes.len() as u64);
        let (in_file, in_tail) = bytes.split_at_mut(stored as usize);
        if stored > 0 {
            self.use_file(offset, |file| file.read_exact(in_file));
        }
        self.read(offset + stored, in_tail);
    }

    pub fn overwrite(&mut self, mut offset: u64, mut bytes: &[u8]) {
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
