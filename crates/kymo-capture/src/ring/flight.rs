//! The flight recorders of a process that is running already.

use std::fs::{self, File};
use std::io;

use kymo_ring::directory::Attached;
use kymo_ring::seat::{self, MOST_RINGS, Preface};

use crate::descendants::{self, Process, entries};

/// A file of rings, to which a family's later processes add theirs.
pub(super) struct RingFile {
    file: File,
    /// A bit for each seat that has been dealt with.
    seen: u64,
}

impl RingFile {
    /// The files that a process and its descendants have open.
    pub fn of(pid: u32) -> Vec<RingFile> {
        let (mut names, mut files) = (Vec::new(), Vec::new());
        for Process { folder, .. } in descendants::of(pid, usize::MAX) {
            for descriptor in entries(folder.join("fd")) {
                // Opening a device or a pipe can have effects, so only a locked file is looked into.
                let about = folder.join("fdinfo").join(descriptor.file_name().unwrap_or_default());
                if fs::read_to_string(about).is_ok_and(|about| about.contains("OFDLCK"))
                    && descriptor.metadata().is_ok_and(|found| found.is_file())
                    && let (Ok(name), Ok(file)) = (descriptor.read_link(), File::open(&descriptor))
                    && Preface::read(&file, 0)
                        .is_some_and(|preface| kymo_formats::ring_file::recognises(&preface.magic))
                    && !names.contains(&name)
                {
                    names.push(name);
                    files.push(RingFile { file, seen: 0 });
                }
            }
        }
        files
    }

    /// Follows the rings that have appeared since the last call. At the first, that means those in use.
    pub fn accept(&mut self) -> Vec<io::Result<Attached>> {
        let Some(stride) = Preface::read(&self.file, 0).and_then(Preface::ring_bytes) else {
            let is_news = std::mem::replace(&mut self.seen, u64::MAX) == 0;
            return is_news
                .then(|| Err(io::Error::other("it links another version of the kymo crate")))
                .into_iter()
                .collect();
        };
        let (is_first, count) = (self.seen == 0, self.file.metadata().map_or(0, |found| found.len() / stride));
        let mut offers = Vec::new();
        for number in (0..count.min(MOST_RINGS)).filter(|number| self.seen & 1 << number == 0).collect::<Vec<_>>() {
            let is_past = is_first && !seat::is_taken(&self.file, number);
            let follow = || self.reopen().map_or_else(|error| Some(Err(error)), |file| seat::follow(file, number));
            let offer = if is_past { None } else { follow() };
            self.seen |= u64::from(is_past || offer.is_some()) << number;
            offers.extend(offer);
        }
        offers
    }

    /// An opening with locks of its own, even if the file has lost its name.
    #[cfg(unix)]
    fn reopen(&self) -> io::Result<File> {
        File::options()
            .read(true)
            .write(true)
            .open(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file)))
    }

    #[cfg(not(unix))]
    fn reopen(&self) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
