//! How a family of processes shares one file, and never touches the file of a run that is over.
//!
//! Each writer locks one byte of the file, its *seat*, for as long as it lives. A file with a seat taken belongs to a
//! running family, and can be joined. Streams are appended to it, and rings lie in it one after another, by seat.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{process, thread};

use crate::directory::Attached;
use crate::{Owner, Ring, os, stream};

/// How many rings a file can hold.
pub const MOST_RINGS: u64 = 32;
/// How many processes can append to a file at once.
const MOST_SEATS: u64 = 4096;
/// A recorder that follows a ring locks the byte this far beyond its seat.
const FOLLOWER: u64 = MOST_SEATS;
const MOST_NAMES: u32 = 1000;

/// The start of a stream or a ring.
#[derive(Clone, Copy, Debug)]
pub struct Preface {
    /// Which of the two it is, with the version in the last byte.
    pub magic: [u8; 8],
    /// The writer's [machine](os::machine).
    pub machine: u64,
    /// The size of each ring, or 0 for a stream.
    pub stride: u64,
}

impl Preface {
    /// Its size.
    pub const BYTES: usize = 24;

    /// That of a stream from this machine.
    pub fn of_stream() -> Preface {
        Preface { magic: stream::MAGIC, machine: os::machine(), stride: 0 }
    }

    pub(crate) fn pack(self) -> [u64; 3] {
        [u64::from_le_bytes(self.magic), self.machine, self.stride]
    }

    /// Writes it, all at once.
    pub fn write(self, mut output: impl Write) -> io::Result<()> {
        output.write_all(self.pack().map(u64::to_le_bytes).as_flattened())
    }

    /// The one at `offset`, unless the file ends first or has a hole there.
    pub fn read(mut file: &File, offset: u64) -> Option<Preface> {
        let mut words = [[0; 8]; 3];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(words.as_flattened_mut())).ok()?;
        let [magic, machine, stride] = words;
        (magic != [0; 8]).then_some(Preface {
            magic,
            machine: u64::from_le_bytes(machine),
            stride: u64::from_le_bytes(stride),
        })
    }

    /// The size of each ring, if it starts a ring of this version.
    pub fn ring_bytes(self) -> Option<u64> {
        (self.magic == Ring::MAGIC && self.stride == Ring::bytes_within(self.stride)).then_some(self.stride)
    }
}

/// A process's place in a file.
pub struct Seat {
    /// The file.
    pub file: File,
    /// Where that is, which is not the path asked for if an earlier run has used that.
    pub path: PathBuf,
    /// The process that began the file has seat 0.
    pub number: u64,
    stride: u64,
}

impl Seat {
    /// Takes a seat in a stream, whose file appends.
    pub fn in_stream(path: &Path) -> io::Result<Seat> {
        Seat::take(path, Preface::of_stream())
    }

    /// Takes a seat in a flight recorder's file, and makes its ring. A new file's rings are within `budget` bytes.
    pub fn with_ring(path: &Path, budget: u64, owner: Owner) -> io::Result<(Seat, Ring)> {
        let seat = Seat::take(
            path,
            Preface { magic: Ring::MAGIC, machine: owner.machine, stride: Ring::bytes_within(budget) },
        )?;
        let ring = match os::free_bytes(&seat.file) / 2 >= seat.stride {
            true => Ring::create(&seat.file, seat.number * seat.stride, seat.stride, owner),
            false => Err(ErrorKind::StorageFull.into()),
        };
        if ring.is_err() && seat.number == 0 && !is_in_use(&seat.file) {
            let _ = fs::remove_file(&seat.path);
        }
        Ok((seat, ring?))
    }

    /// Whether a recorder is following its ring.
    pub fn is_followed(&self) -> bool {
        is_taken(&self.file, FOLLOWER + self.number)
    }

    fn take(path: &Path, preface: Preface) -> io::Result<Seat> {
        let pid = process::id();
        // An ancestor that found the path used has put its own pid in the name. So has another copy of the crate.
        let family = [pid].into_iter().chain(os::ancestors()).map(|pid| renamed(path, pid, 1));
        let fresh = (1..=MOST_NAMES).map(|attempt| renamed(path, pid, attempt));
        let existing = family.filter(|path| path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0));
        for path in existing.chain([path.to_owned()]).chain(fresh) {
            if let Some(seat) = Seat::try_at(path, preface)? {
                return Ok(seat);
            }
        }
        Err(ErrorKind::AlreadyExists.into())
    }

    /// Begins a file that is new or empty, or joins one that is in use.
    fn try_at(path: PathBuf, preface: Preface) -> io::Result<Option<Seat>> {
        let is_new = match os::create_private_file(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
            created => created.map(|_| true)?,
        };
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        // Somebody else's file or link is never written.
        if !is_new && !path.symlink_metadata().is_ok_and(|found| os::is_own(&found)) {
            return Ok(None);
        }
        let opened = File::options().read(true).write(true).append(preface.stride == 0).open(&path);
        let Some(file) = opened.ok().filter(|file| is_new || file.metadata().is_ok_and(|it| os::is_own(&it))) else {
            return Ok(None);
        };
        let is_empty = || file.metadata().is_ok_and(|found| found.len() == 0);
        if is_empty() && os::hold(&file, 0) && is_empty() {
            if os::free_bytes(&file) < Preface::BYTES as u64 {
                let _ = is_new.then(|| fs::remove_file(&path));
                return Err(ErrorKind::StorageFull.into());
            }
            // Some file systems have no permissions to set.
            let _ = os::make_private(&file);
            let stride = preface.stride.min(Ring::bytes_within(os::free_bytes(&file) / 2));
            Preface { stride, ..preface }.write(&file)?;
            return Ok(Some(Seat { file, path, number: 0, stride }));
        }
        Ok(join(&file, preface).map(|(number, stride)| Seat { file, path, number, stride }))
    }
}

/// Gives a seat in a file that is in use, and the file's stride.
fn join(file: &File, ours: Preface) -> Option<(u64, u64)> {
    // Its founder may be between taking its seat and writing.
    let mut attempts = (0..1000).take_while(|_| is_in_use(file));
    let theirs =
        attempts.find_map(|_| Preface::read(file, 0).ok_or_else(|| thread::sleep(Duration::from_millis(1))).ok())?;
    if (theirs.magic, theirs.machine) != (ours.magic, ours.machine) {
        return None;
    }
    if ours.stride == 0 {
        return (1..MOST_SEATS).find(|&number| os::hold(file, number)).map(|number| (number, 0));
    }
    let stride = theirs.ring_bytes()?;
    let is_unused = |number| Preface::read(file, number * stride).is_none();
    (1..MOST_RINGS).find(|&number| is_unused(number) && os::hold(file, number) && is_unused(number)).zip(Some(stride))
}

/// `game.ring` becomes `game.PID.ring`, and then `game.PID-2.ring`.
fn renamed(path: &Path, pid: u32, attempt: u32) -> PathBuf {
    let stem = path.with_extension(if attempt == 1 { pid.to_string() } else { format!("{pid}-{attempt}") });
    stem.with_added_extension(path.extension().unwrap_or_default())
}

/// Whether a living process, other than through this opening of the file, has this seat.
pub fn is_taken(file: &File, number: u64) -> bool {
    os::is_held(file, number..number + 1)
}

/// The same, for any seat.
pub fn is_in_use(file: &File) -> bool {
    os::is_held(file, 0..MOST_SEATS)
}

/// Follows the ring at a seat, through an opening of the file that no other ring shares. None if it is not ready.
pub fn follow(file: File, number: u64) -> Option<io::Result<Attached>> {
    let offset = number * Preface::read(&file, 0)?.ring_bytes()?;
    // Its process allocates all of it before it says that it is ready.
    Ring::inspect(&file, offset).ok().filter(Ring::is_ready)?;
    if !os::hold(&file, FOLLOWER + number) {
        return Some(Err(io::Error::other("another recorder is following its ring")));
    }
    Some(Ring::open(&file, offset).map(|ring| Attached { ring, file, seat: Some(number) }))
}
